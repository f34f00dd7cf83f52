"""Loads and stores, and the barriers that keep a block's own accesses in order."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

from ._elementwise import element_of
from ._refusals import Unsupported
from ._ttir import Op
from ._writer import Tile, Writer, spell


def _guard(masks: list[Tile]) -> str:
    return "".join(f" if ({mask.name} : {mask.type})" for mask in masks)


class Memory:
    """Another thread may load what one has stored, so a barrier parts the two if they share a pointer argument."""

    def __init__(self, writer: Writer) -> None:
        self._w = writer
        self.written: set[str] = set()
        self._unordered: set[str] = set()
        self._loads: list[frozenset[str]] = []

    def barrier(self) -> None:
        self._w.statement("tile.barrier")
        self._unordered = set()

    def load(self, op: Op, operands: list[Tile]) -> Tile:
        if op.attributes["isVolatile"] == "true":
            raise Unsupported("with volatile=True")
        w, shape, element = self._w, op.results[0].type.shape, element_of(op.results[0])
        address, masks, others = w.broadcast(operands[0], shape), operands[1:2], operands[2:]
        self._loads.append(address.roots)
        if address.roots & self._unordered:
            self.barrier()
        text = f"tile.load {address.name}{_guard(masks)} : {address.type} -> {spell(shape, element)}"
        loaded = w.value(text, shape, element)
        if others and not re.fullmatch(r"0(\.0*(e\+0+)?)?", others[0].literal or ""):
            return w.apply("arith.select", masks[0], loaded, others[0])
        return loaded

    def store(self, op: Op, operands: list[Tile]) -> None:
        address, value = (self._w.broadcast(x, op.operands[0].type.shape) for x in operands[:2])
        self._w.statement(
            f"tile.store {value.name}, {address.name}{_guard(operands[2:])} : {value.type}, {address.type}"
        )
        self.written |= address.roots
        self._unordered |= address.roots

    @contextlib.contextmanager
    def region(self, repeats: bool = False) -> Iterator[None]:
        """Code that may not run, or may run again."""
        before, first_load = set(self._unordered), len(self._loads)
        yield
        if repeats and any(roots & self._unordered for roots in self._loads[first_load:]):
            self.barrier()
        self._unordered |= before
