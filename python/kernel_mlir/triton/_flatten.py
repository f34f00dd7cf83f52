"""Makes vectors of the tiles that have more dimensions than the `tile` dialect, as those of `tl.sort` do."""

from __future__ import annotations

import itertools
import math

from ._refusals import refusal
from ._ttir import Block, Op, Shape, Type, Value
from ._writer import around

_MOST_DIMENSIONS = 4
_NEED_DIMENSIONS = ("tt.cat", "tt.dot", "tt.gather", "tt.join", "tt.split", "tt.trans")


def _is_deep(value: Value) -> bool:
    return len(value.type.shape) > _MOST_DIMENSIONS


class _Steps:
    """The ops that take the place of one."""

    def __init__(self, op: Op) -> None:
        self._frames = op.frames
        self.ops: list[Op] = []

    def add(self, name: str, source: Value, result: Value) -> Value:
        result.owner = Op(name, [source], [result], frames=self._frames)
        self.ops.append(result.owner)
        return result

    def make(self, name: str, source: Value, shape: Shape) -> Value:
        return self.add(name, source, Value(Type(shape, source.type.element)))


def _broadcast(op: Op) -> list[Op]:
    """One run of new extents at a time."""
    (value,), (result,), steps = op.operands, op.results, _Steps(op)
    before, after = 1, math.prod(value.type.shape)
    for grows, run in itertools.groupby(zip(value.type.shape, result.type.shape), lambda pair: pair[0] != pair[1]):
        extent = math.prod(new for _, new in run)
        if grows:
            value = steps.make("tt.reshape", value, (before, 1, after))
            value = steps.make("tt.broadcast", value, (before, extent, after))
        else:
            after //= extent
        before *= extent
    steps.add("tt.reshape", value, result)
    return steps.ops


def _along_axis(op: Op) -> list[Op]:
    shape, axis, steps = op.operands[0].type.shape, op.integer("axis"), _Steps(op)
    before, after = around(shape, axis)
    folded = (before, shape[axis], after)
    op.operands = [steps.make("tt.reshape", value, folded) for value in op.operands]
    op.attributes["axis"] = "1"
    steps.ops.append(op)
    wanted, own = op.results, folded if op.name == "tt.scan" else (before, after)
    op.results = [Value(Type(own, value.type.element), op) for value in wanted]
    for value, result in zip(op.results, wanted):
        steps.add("tt.reshape", value, result)
    return steps.ops


def _replacement(op: Op, function: Op) -> list[Op]:
    if not any(map(_is_deep, op.operands + op.results)):
        return [op]
    if op.name in _NEED_DIMENSIONS:
        rank = max(len(value.type.shape) for value in op.operands + op.results)
        raise refusal(op, function, f"on a tile of {rank} dimensions, more than {_MOST_DIMENSIONS},")
    if op.name == "tt.expand_dims":
        op.name = "tt.reshape"
    if op.name == "tt.broadcast":
        return _broadcast(op)
    return _along_axis(op) if op.name in ("tt.reduce", "tt.scan") else [op]


def flatten(function: Op) -> None:
    blocks: list[Block] = [block for op in function.walk() for region in op.regions for block in region]
    for block in blocks:
        block.ops = [new for op in block.ops for new in _replacement(op, function)]
    for block in blocks:
        for value in filter(_is_deep, itertools.chain(block.arguments, *(op.results for op in block.ops))):
            value.type = Type((math.prod(value.type.shape),), value.type.element)
