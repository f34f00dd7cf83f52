"""Writes the text of `tile` IR, without layouts."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import math
import re
from collections.abc import Iterator, Sequence

from ._ttir import Frame, Shape

BITS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "f8E4M3FN": 8, "f16": 16, "bf16": 16, "f32": 32}
ANY_TENSOR = "?"
"""A root of every pointer that was an integer."""
_PREDICATES = {"eq": ("arith.cmpi", 0), "ult": ("arith.cmpi", 6), "oeq": ("arith.cmpf", 1)}


def spell(shape: Shape, element: str) -> str:
    return f"tensor<{'x'.join(map(str, shape))}x{element}>" if shape else element


def quoted(text: str) -> str:
    plain = re.compile(r"[ !#-\[\]-~]")
    return '"' + "".join(chr(b) if plain.match(chr(b)) else f"\\{b:02X}" for b in text.encode(errors="replace")) + '"'


@dataclasses.dataclass(frozen=True, eq=False)
class Origin:
    """How an integer is computed, as far as its range depends on that."""

    op: str
    """An elementwise op; a `counter`, with a start, a stop and a step; or a `value`."""
    element: str
    operands: tuple[Origin | None, ...] = ()
    value: int | Tile = 0
    """A constant, or an argument of the host function."""

    @staticmethod
    def below(extent: int | Tile) -> Origin:
        return Origin("counter", "i32", tuple(Origin("value", "i32", value=each) for each in (0, extent, 1)))


@dataclasses.dataclass(frozen=True)
class Tile:
    """A tile or a scalar. It is broadcast only when it must be, so it may be smaller than in Triton."""

    name: str
    shape: Shape
    element: str
    literal: str | None = None
    """If it is a constant."""
    roots: frozenset[str] = frozenset()
    """The pointer arguments that it follows from."""
    origin: Origin | None = None

    @property
    def type(self) -> str:
        return spell(self.shape, self.element)


def names(tiles: Sequence[Tile]) -> str:
    return ", ".join(tile.name for tile in tiles)


def types(tiles: Sequence[Tile]) -> str:
    return ", ".join(tile.type for tile in tiles)


class Writer:
    def __init__(self, fuses: bool = False) -> None:
        self.fuses = fuses
        """Whether a product and a sum may be rounded as one."""
        self.lines: list[str] = []
        self.location = "loc(unknown)"
        self.dividends: dict[int, Origin | None] = {}
        """By line, for each signed quotient or remainder of a tile."""
        self._numbers = itertools.count()

    def move_to(self, frame: Frame) -> None:
        place = f"{quoted(frame.path)}:{frame.line}:{frame.column + 1}"
        self.location = f"loc({quoted(frame.variable)}({place}))" if frame.variable else f"loc({place})"

    def fresh(self, shape: Shape, element: str) -> Tile:
        return Tile(f"%v{next(self._numbers)}", shape, element)

    def statement(self, text: str, results: Sequence[Tile] = ()) -> None:
        self.lines.append(f"{names(results)}{' = ' * bool(results)}{text} {self.location}")

    @contextlib.contextmanager
    def nested(self, header: str, results: Sequence[Tile] = (), attributes: str = "") -> Iterator[None]:
        location = self.location
        self.lines.append(f"{names(results)}{' = ' * bool(results)}{header} {{")
        yield
        self.location = location
        self.statement("}" + attributes)

    def value(self, text: str, shape: Shape, element: str) -> Tile:
        result = self.fresh(shape, element)
        self.statement(text, [result])
        return result

    def constant(self, value: int | str, element: str) -> Tile:
        literal = "false" if element == "i1" and str(value) == "0" else str(value)
        tile = self.value(f"arith.constant {literal}{f' : {element}' * (element != 'i1')}", (), element)
        origin = Origin("value", element, value=int(literal)) if element[0] == "i" and literal.isdigit() else None
        return dataclasses.replace(tile, literal=literal, origin=origin)

    def iota(self, shape: Shape, dimension: int) -> Tile:
        tile = self.value(f"tile.iota {dimension} : {spell(shape, 'i32')}", shape, "i32")
        return dataclasses.replace(tile, origin=Origin.below(shape[dimension]))

    def rearrange(self, op: str, x: Tile, shape: Shape, options: str = "") -> Tile:
        moved = self.value(f"tile.{op} {x.name} {options} : {x.type} -> {spell(shape, x.element)}", shape, x.element)
        return dataclasses.replace(moved, roots=x.roots, origin=None if op in ("reduce", "scan") else x.origin)

    def broadcast(self, x: Tile, shape: Shape) -> Tile:
        return x if x.shape == shape else self.rearrange("broadcast", x, shape)

    def reshape(self, x: Tile, shape: Shape) -> Tile:
        """Either side may be a scalar."""
        if x.shape == shape:
            return x
        return self.rearrange("element" if not shape else "reshape" if x.shape else "broadcast", x, shape)

    def concat(self, parts: Sequence[Tile], axis: int) -> Tile:
        first = parts[0]
        shape = replaced(first.shape, axis, first.shape[axis] * len(parts))
        text = f"tile.concat {names(parts)} along {axis} : {types(parts)} -> {spell(shape, first.element)}"
        joined = self.value(text, shape, first.element)
        return dataclasses.replace(joined, roots=frozenset().union(*(part.roots for part in parts)))

    def apply(self, op: str, *operands: Tile, element: str = "", attributes: str = "") -> Tile:
        """An elementwise op, whose result has the last operand's type unless `element` is given."""
        shape = tuple(map(max, zip(*(x.shape for x in operands if x.shape))))
        element = element or operands[-1].element
        full = [self.broadcast(x, shape) for x in operands]
        text = f'"{op}"({names(full)}) {{{attributes}}} : ({types(full)}) -> {spell(shape, element)}'
        if op in ("arith.divsi", "arith.remsi") and operands[0].shape:
            self.dividends[len(self.lines)] = operands[0].origin
        return dataclasses.replace(
            self.value(text, shape, element),
            roots=frozenset().union(*(x.roots for x in operands)),
            origin=Origin(op, element, tuple(x.origin for x in operands)) if element[0] == "i" else None,
        )

    def compare(self, predicate: str, a: Tile, b: Tile) -> Tile:
        op, number = _PREDICATES[predicate]
        return self.apply(op, a, b, element="i1", attributes=f"predicate = {number}")

    def resize(self, x: Tile, element: str, signed: bool = True) -> Tile:
        """To another integer type, or another float type."""
        if x.element == element:
            return x
        widens = BITS[element] > BITS[x.element]
        if element.startswith("i"):
            return self.apply(
                "arith." + ("trunci" if not widens else "extsi" if signed else "extui"), x, element=element
            )
        if BITS[element] == BITS[x.element]:
            x = self.resize(x, "f32")
        return self.apply("arith.extf" if widens else "arith.truncf", x, element=element)

    def bitcast(self, x: Tile, element: str) -> Tile:
        return x if x.element == element else self.apply("arith.bitcast", x, element=element)


def replaced(shape: Shape, axis: int, extent: int) -> Shape:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def around(shape: Shape, axis: int) -> tuple[int, int]:
    """How many elements the dimensions before and after `axis` have."""
    return math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
