"""Walks a kernel in Triton's IR: its control flow here, and each other op by its group's rules."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence

from . import _assembly, _elementwise, _products, _reductions, _shapes
from ._elementwise import byte_offset, element_of
from ._entry import Entry
from ._memory import ATOMICS, Memory
from ._refusals import Unsupported, refusal, user_frames
from ._ttir import Block, Op, Value
from ._writer import BITS, Origin, Tile, Writer, names, types

_MOST_LINES = 200_000
_TYPE_NAMES = {"f64": "tl.float64", "f8E5M2": "tl.float8e5"}


@functools.lru_cache(maxsize=1024)
def _always_reached(block: Block) -> tuple[Block, ...]:
    """The blocks on every path from this one to a return, in order. Only early returns make blocks, so none loop."""
    first, *others = [_always_reached(each) for each in block.ops[-1].successors] or [()]
    return (block, *(each for each in first if all(each in path for path in others)))


def _uniform_steps(argument: Value, passed: Value) -> list[Value] | None:
    """The scalars that an iteration adds to every element of a value, if that is all it does to it."""
    steps = []
    while passed is not argument:
        op = passed.owner
        if not op or op.name not in ("tt.addptr", "arith.addi"):
            return None
        passed, step = op.operands
        if not step.owner or step.owner.name not in ("tt.splat", "arith.constant"):
            return None
        steps.append(step)
    return steps


class Importer:
    def __init__(self, writer: Writer, functions: Mapping[str, Op], capability: int, entry: Entry):
        self._w, self._functions, self._capability, self._entry = writer, functions, capability, entry
        self._tiles: dict[Value, Tile] = {}
        self._placed = next(iter(functions.values()))
        self.memory = Memory(writer)

    def call(self, function: Op, arguments: Sequence[Tile]) -> list[Tile]:
        with self.memory.call():
            return self._run(function.regions[0][0], arguments)

    def _whole(self, values: Sequence[Value], tiles: Sequence[Tile] | None = None) -> list[Tile]:
        """In the shapes that Triton gives them."""
        tiles = [self._tiles[value] for value in values] if tiles is None else tiles
        return [self._w.broadcast(tile, value.type.shape) for tile, value in zip(tiles, values)]

    def _run(self, block: Block, arguments: Sequence[Tile], stop: Block | None = None) -> list[Tile]:
        """Returns what is passed to `stop`, or else yielded or returned."""
        while block is not stop:
            self._tiles.update(zip(block.arguments, arguments))
            *body, last = block.ops
            for op in body:
                self._translate(op)
            arguments = [self._tiles[value] for value in last.operands]
            if not last.successors:
                break
            if len(last.successors) == 1:
                block = last.successors[0]
                continue
            join = next(iter(_always_reached(block)[1:]), None)
            arguments = self._fork(last, arguments, join)
            if not join:
                break
            block = join
        return list(arguments)

    def _fork(self, branch: Op, operands: Sequence[Tile], join: Block | None) -> list[Tile]:
        """An `if` with a return in it. Code that only some paths share is repeated on each."""
        self._place(branch)
        if len(self._w.lines) > _MOST_LINES:
            raise refusal(dataclasses.replace(branch, name="return"), self._placed, "from so many nested conditions")
        end = branch
        while end.successors:
            end = end.successors[0].ops[-1]
        split = 1 + branch.integers("operandSegmentSizes")[1]
        arms = [
            functools.partial(self._run, block, passed, join)
            for block, passed in zip(branch.successors, (operands[1:split], operands[split:]))
        ]
        return self._choose(operands[0], join.arguments if join else end.operands, arms)

    def _choose(self, condition: Tile, like: Sequence[Value], arms: Sequence[Callable[[], list[Tile]]]) -> list[Tile]:
        w = self._w
        results = [w.fresh(value.type.shape, element_of(value)) for value in like]
        with w.nested(f"scf.if {condition.name} -> ({types(results)})", results):
            for index, (arm, side) in enumerate(zip(arms, self.memory.arms())):
                w.lines += ["} else {"] * index
                with side:
                    passed = self._whole(like, arm())
                results = [dataclasses.replace(x, roots=x.roots | y.roots) for x, y in zip(results, passed)]
                self._yield(passed)
        return results

    def _yield(self, tiles: Sequence[Tile]) -> None:
        self._w.statement(f"scf.yield {names(tiles)} : {types(tiles)}" if tiles else "scf.yield")

    def _loop(self, op: Op, operands: list[Tile]) -> list[Tile]:
        """A tile that only advances as a whole, as pointers do, is carried as the distance that it has gone."""
        w, body = self._w, op.regions[0][0]
        (start, stop, step), firsts, carried = operands[:3], operands[3:], body.arguments[1:]
        advances = [_uniform_steps(*pair) for pair in zip(carried, body.ops[-1].operands)]
        steps = [each if value.type.shape else None for value, each in zip(carried, advances)]
        initial = [
            w.broadcast(first, value.type.shape) if each is None else w.constant(0, first.element)
            for first, value, each in zip(firsts, carried, steps)
        ]

        self.memory.addresses.note_progression(body.arguments[0], op.operands[0], op.operands[2:3])
        for value, given, each in zip(carried, op.operands[3:], advances):
            if each is not None:
                self.memory.addresses.note_progression(value, given, each)
        # An iteration may pass on a pointer into another tensor, as when two buffers swap.
        stand_ins = [f"{len(w.lines)}.{index}" for index in range(len(initial))]

        def states() -> list[Tile]:
            fresh = [w.fresh(x.shape, x.element) for x in initial]
            return [dataclasses.replace(x, roots=frozenset([root])) for x, root in zip(fresh, stand_ins)]

        def meaning(state: list[Tile]) -> list[Tile]:
            return [
                x if each is None else w.apply("arith.addi", first, x) for x, first, each in zip(state, firsts, steps)
            ]

        def advanced(distance: Tile, value: Value, terms: list[Value]) -> Tile:
            for term in map(self._tiles.__getitem__, terms):
                distance = w.apply("arith.addi", distance, byte_offset(w, value, term) if value.type.pointee else term)
            return distance

        origin = Origin("counter", start.element, (start.origin, stop.origin, step.origin))
        counter = dataclasses.replace(w.fresh((), start.element), origin=origin)
        current, results = states(), states()
        header = f"scf.for {counter.name} = {start.name} to {stop.name} step {step.name}"
        if initial:
            pairs = ", ".join(f"{x.name} = {first.name}" for x, first in zip(current, initial))
            header += f" iter_args({pairs}) -> ({types(initial)})"
        stages = ""
        if "tt.num_stages" in op.attributes:
            stages = f" {{tile.stages = {_products.buffers(op.integer('tt.num_stages'), self._capability)}}}"
        with self.memory.loop(op), w.nested(f"{header} : {start.element}", results, stages):
            passed = self._run(body, [counter, *meaning(current)])
            for root, first, last in zip(stand_ins, firsts, passed):
                self.memory.inherit(root, first.roots | last.roots)
            self._yield(
                [
                    w.broadcast(x, old.shape) if each is None else advanced(old, value, each)
                    for x, old, value, each in zip(passed, current, carried, steps)
                ]
            )
        return meaning(results)

    def _while(self, op: Op, operands: list[Tile]) -> list[Tile]:
        w, (before,), (after,) = self._w, *op.regions
        initial, place = self._whole(op.operands, operands), len(w.lines)

        def states(values: Sequence[Value], side: str) -> list[Tile]:
            fresh = [w.fresh(value.type.shape, element_of(value)) for value in values]
            return [dataclasses.replace(x, roots=frozenset([f"{place}.{side}{i}"])) for i, x in enumerate(fresh)]

        tested = states(before.arguments, "tested")
        kept, results = states(op.results, "kept"), states(op.results, "kept")
        pairs = ", ".join(f"{x.name} = {first.name}" for x, first in zip(tested, initial))
        header = f"scf.while ({pairs}) : ({types(initial)}) -> ({types(results)})"
        with self.memory.loop(op), w.nested(header, results):
            goes_on, *passed = self._whole(before.ops[-1].operands, self._run(before, tested))
            w.statement(f"scf.condition({goes_on.name})" + (f" {names(passed)} : {types(passed)}" if passed else ""))
            w.lines += ["} do {", f"^bb0({', '.join(f'{x.name}: {x.type}' for x in kept)}):"]
            # The loop ends between its two parts.
            with self.memory.arms()[0]:
                again = self._whole(before.arguments, self._run(after, kept))
            self._yield(again)
        for state, *sources in (*zip(tested, initial, again), *zip(kept, passed)):
            (root,) = state.roots
            self.memory.inherit(root, frozenset().union(*(x.roots for x in sources)))
        return results

    def _combine(self, op: Op, arguments: list[Tile]) -> list[Tile]:
        """Applies a reduction's function of scalars to whole tiles."""
        body = op.regions[0][0]
        self._tiles.update(zip(body.arguments, arguments))
        for inner in body.ops[:-1]:
            result = _elementwise.translate(self._w, inner, [self._tiles[value] for value in inner.operands])
            if not result:
                raise Unsupported("with a function that is not plain arithmetic")
            self._tiles[inner.results[0]] = result
        return [self._tiles[value] for value in body.ops[-1].operands]

    def _results(self, op: Op, operands: list[Tile]) -> list[Tile]:
        w = self._w
        if call := _assembly.dependency_call(op):
            for line in self._entry.dependencies.at_call(call):
                w.statement(line)
            return [w.bitcast(w.constant(0, f"i{BITS[element_of(x)]}"), element_of(x)) for x in op.results]
        if op.name in ATOMICS:
            return self.memory.atomic(op, operands)
        match op.name:
            case "tt.get_program_id":
                return [self._entry.block(op.integer("axis"))]
            case "tt.get_num_programs":
                return [self._entry.grid(op.integer("axis"))]
            case "tt.call":
                return self.call(self._functions[op.text("callee")], operands)
            case "scf.for":
                return self._loop(op, operands)
            case "scf.while":
                return self._while(op, operands)
            case "scf.if":
                arms = [functools.partial(self._run, region[0], []) for region in op.regions if region]
                return self._choose(operands[0], op.results, arms)
            case "tt.load":
                return [self.memory.load(op, operands)]
            case "tt.store":
                self.memory.store(op, operands)
                return []
            case "gpu.barrier" | "ttg.barrier":
                self.memory.barrier()
                return []
            case "llvm.intr.assume":
                return []
            case "tt.elementwise_inline_asm":
                return _assembly.inline(w, self.memory, op, self._whole(op.operands))
            case "tt.print":
                _assembly.print_values(w, op, self._whole(op.operands))
                return []
            case "tt.assert":
                _assembly.check(w, op, operands[0])
                return []
            case "tt.dot":
                return [_products.dot(w, op, self._whole(op.operands), self._capability)]
            case "tt.reduce":
                return _reductions.reduce(w, op, self._whole(op.operands), functools.partial(self._combine, op))
            case "tt.scan":
                return _reductions.scan(w, op, self._whole(op.operands), functools.partial(self._combine, op))
        if result := _elementwise.translate(w, op, operands):
            return [result]
        if results := _shapes.translate(w, op, operands):
            return results
        raise Unsupported("")

    def _place(self, op: Op) -> None:
        if frames := user_frames(op):
            self._placed = op
            self._w.move_to(frames[0])

    def _translate(self, op: Op) -> None:
        self._place(op)
        self.memory.addresses.note(op)
        try:
            if len(self._w.lines) > _MOST_LINES:
                raise Unsupported(f"in a kernel that unrolls to more than {_MOST_LINES} ops")
            if op.name != "arith.constant":
                _check_types(op)
            elif not _is_held(op.results[0]):
                return  # Its first user is refused, at a line of its own.
            results = self._results(op, [self._tiles[value] for value in op.operands])
        except Unsupported as reason:
            raise refusal(op, self._placed, str(reason)) from None
        if "tt.divisibility" in op.attributes and results and not op.results[0].type.shape:
            x, factor = results[0], op.integer("tt.divisibility")
            if factor > 0 and x.element.startswith("i"):
                promised = self._w.value(f"tile.multiple_of {x.name}, {factor} : {x.type}", (), x.element)
                results[0] = dataclasses.replace(x, name=promised.name)
        self._tiles.update(zip(op.results, results))


def _is_held(value: Value) -> bool:
    return element_of(value) in BITS


def _check_types(op: Op) -> None:
    for value in op.operands + op.results:
        if not _is_held(value):
            raise Unsupported(f"on {_TYPE_NAMES.get(value.type.element, value.type.element)}")
