"""Loads, stores and atomics, and the record of them from which barriers are placed."""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
from collections.abc import Iterator

from . import _ordering
from ._addresses import Addresses
from ._elementwise import element_of
from ._ordering import Access, Barrier, Barriers, Branch, Event, Loop
from ._ttir import Op
from ._writer import ANY_TENSOR, Tile, Writer, names, spell, types

# By the numbers of Triton's enums.
_UPDATES = dict(enumerate(("andi", "ori", "xori", "add", "add", "max", "min", "umax", "umin", "exchange"), 1))
_ORDERS = dict(enumerate(("relaxed", "acquire", "release", "acq_rel"), 1))
_SCOPES = dict(enumerate(("gpu", "cta", "sys"), 1))
_KINDS = {"tt.atomic_cas": ("compare_exchange", 2), "tt.atomic_load": ("load", 0), "tt.atomic_store": ("store", 1)}
"""With the number of values that each takes."""
ATOMICS = {"tt.atomic_rmw", *_KINDS}


def _guard(masks: list[Tile]) -> str:
    """It ends with room for attributes."""
    return "".join(f" if ({mask.name} : {mask.type})" for mask in masks) + " {}"


class Memory:
    def __init__(self, writer: Writer) -> None:
        self._w = writer
        self.addresses = Addresses()
        self._events: list[Event] = []
        self._calls, self._call = itertools.count(1), 0
        self._inherited: dict[str, frozenset[str]] = {}

    def barrier(self) -> None:
        self._w.statement("tile.barrier")
        self._events.append(Barrier())

    def _record(self, op: Op, address: Tile, is_store: bool, order: str = "relaxed") -> None:
        form = self.addresses.address(op.operands[0])
        acquires, releases = order in ("acquire", "acq_rel"), order in ("release", "acq_rel")
        self._events.append(Access(len(self._w.lines), is_store, address.roots, form, self._call, acquires, releases))

    def touch(self, roots: frozenset[str], is_store: bool) -> None:
        """The next line may use any part of these tensors."""
        self._events.append(Access(len(self._w.lines), is_store, roots, None, self._call))

    def _atomic(self, op: Op, kind: str, order: str, scope: str, operands: list[Tile], masks: list[Tile]) -> Tile:
        w, shape = self._w, op.operands[0].type.shape
        address, *values = (w.broadcast(x, shape) for x in operands)
        element = values[0].element if values else element_of(op.results[0])
        self._record(op, address, kind != "load", order)
        text = f"tile.atomic {kind} {order} {scope} {address.name}"
        text += f" ({names(values)} : {types(values)})" if values else ""
        return w.value(f"{text}{_guard(masks)} : {address.type} -> {spell(shape, element)}", shape, element)

    def atomic(self, op: Op, operands: list[Tile]) -> list[Tile]:
        kind, count = _KINDS.get(op.name) or (_UPDATES[op.integer("atomic_rmw_op")], 1)
        order, scope = _ORDERS[op.integer("sem")], _SCOPES[op.integer("scope")]
        return [self._atomic(op, kind, order, scope, operands[: 1 + count], operands[1 + count :])][: len(op.results)]

    def load(self, op: Op, operands: list[Tile]) -> Tile:
        w, shape, element = self._w, op.results[0].type.shape, element_of(op.results[0])
        address, masks, others = w.broadcast(operands[0], shape), operands[1:2], operands[2:]
        if op.attributes.get("isVolatile") == "true":
            # Threads that each loaded a changing value could disagree on it.
            loaded = self._atomic(op, "load", "relaxed", "sys", [address], masks)
        else:
            self._record(op, address, is_store=False)
            text = f"tile.load {address.name}{_guard(masks)} : {address.type} -> {spell(shape, element)}"
            loaded = w.value(text, shape, element)
        if others and not re.fullmatch(r"0(\.0*(e\+0+)?)?", others[0].literal or ""):
            return w.apply("arith.select", masks[0], loaded, others[0])
        return loaded

    def store(self, op: Op, operands: list[Tile]) -> None:
        address, value = (self._w.broadcast(x, op.operands[0].type.shape) for x in operands[:2])
        self._record(op, address, is_store=True)
        self._w.statement(
            f"tile.store {value.name}, {address.name}{_guard(operands[2:])} : {value.type}, {address.type}"
        )

    @contextlib.contextmanager
    def _within(self, events: list[Event]) -> Iterator[None]:
        outer, self._events = self._events, events
        yield
        self._events = outer

    def arms(self) -> list[contextlib.AbstractContextManager[None]]:
        """For the two sides of an `if`. A side that is never entered has no accesses."""
        branch = Branch([[], []])
        self._events.append(branch)
        return [self._within(arm) for arm in branch.arms]

    def loop(self, op: Op) -> contextlib.AbstractContextManager[None]:
        """For the body of a loop whose header is the next line."""
        blocks = [block for each in op.walk() for region in each.regions for block in region]
        values = [x for block in blocks for x in itertools.chain(block.arguments, *(y.results for y in block.ops))]
        loop = Loop(len(self._w.lines), [], frozenset(values))
        self._events.append(loop)
        return self._within(loop.body)

    @contextlib.contextmanager
    def call(self) -> Iterator[None]:
        outer, self._call = self._call, next(self._calls)
        yield
        self._call = outer

    def inherit(self, root: str, roots: frozenset[str]) -> None:
        """`root` stands for a value that a loop carries, whose own roots are known only after the loop's body."""
        self._inherited[root] = roots

    def _arguments(self, roots: frozenset[str]) -> frozenset[str]:
        while more := frozenset().union(*(self._inherited.get(root, ()) for root in roots)) - roots:
            roots |= more
        return roots.difference(self._inherited)

    def tensors(self, stored: bool) -> frozenset[str]:
        """The pointer arguments that the kernel stores through, or loads through."""
        roots = (each.roots for each in _ordering.accesses(self._events) if each.is_store == stored)
        return self._arguments(frozenset().union(*roots)) - {ANY_TENSOR}

    def barriers(self, overlapping: bool) -> Barriers:
        """With `overlapping`, different pointer arguments may lead to the same memory."""
        arguments = functools.cache(self._arguments)

        def may_share(first: frozenset[str], second: frozenset[str]) -> bool:
            a, b = arguments(first), arguments(second)
            return overlapping or ANY_TENSOR in a | b or not a.isdisjoint(b)

        return _ordering.place_barriers(self._events, may_share)
