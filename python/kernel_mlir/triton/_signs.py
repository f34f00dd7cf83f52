"""Proves that the dividends of `//` and `%` are not negative, which wide accesses through them depend on.

The proof is interval arithmetic on the arguments and the grid. What is not constant is left for the host to evaluate.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import NamedTuple

from ._writer import BITS, Origin, Tile, Writer

Number = int | Tile
"""A constant, or a value of the host function."""

_DEEPEST = 100
_FOLDERS: dict[str, Callable[[int, int], int]] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "divsi": operator.floordiv,
    "minsi": min,
    "maxsi": max,
    "cmpi": operator.le,
}


class Range(NamedTuple):
    """If the conditions hold, the integer is within the ends and nothing wrapped around. Even if they do not,
    `0 <= low <= high <= _limit(its type)`, so the host's own arithmetic never overflows."""

    low: Number
    high: Number
    conditions: frozenset[Number]


def _limit(element: str) -> int:
    return (1 << min(BITS[element] - 1, 62)) - 1


class Prover:
    def __init__(self, host: Writer) -> None:
        self._host = host
        self._ranges: dict[Origin, Range | None] = {}
        self._numbers: dict[tuple[str, Number, Number], Tile] = {}

    def conditions(self, origin: Origin | None) -> set[Tile] | None:
        """What must hold at a launch for an integer not to be negative, or None if nothing proves it."""
        found = self._range(origin, 0)
        if found is None or 0 in found.conditions:
            return None
        return {each for each in found.conditions if isinstance(each, Tile)}

    def all_of(self, conditions: set[Tile]) -> Tile:
        ordered = sorted(conditions, key=lambda each: each.name)
        return functools.reduce(functools.partial(self._host.apply, "arith.andi"), ordered)

    def _do(self, op: str, a: Number, b: Number) -> Number:
        """`cmpi` is `a <= b`."""
        if isinstance(a, int) and isinstance(b, int):
            return _FOLDERS[op](a, b)
        if a == 0 and op in ("muli", "divsi", "minsi"):
            return 0
        if (op, a, b) not in self._numbers:
            x, y = (self._host.constant(each, "i64") if isinstance(each, int) else each for each in (a, b))
            element, attributes = ("i1", "predicate = 3") if op == "cmpi" else ("i64", "")
            self._numbers[op, a, b] = self._host.apply(f"arith.{op}", x, y, element=element, attributes=attributes)
        return self._numbers[op, a, b]

    def _at_least(self, x: Range, least: int) -> Range:
        low, high = (self._do("maxsi", end, least) for end in x[:2])
        return Range(low, high, x.conditions | {self._do("cmpi", least, x.low)})

    def _at_most(self, x: Range, most: Number) -> Range:
        low, high = (self._do("minsi", end, most) for end in x[:2])
        return Range(low, high, x.conditions | {self._do("cmpi", x.high, most)})

    def _ends(self, op: str, a: Range, b: Range) -> Range:
        ends = (b.high, b.low) if op in ("subi", "divsi") else (b.low, b.high)
        return Range(self._do(op, a.low, ends[0]), self._do(op, a.high, ends[1]), a.conditions | b.conditions)

    def _range(self, origin: Origin | None, depth: int) -> Range | None:
        if origin is None or origin.element == "i1" or depth > _DEEPEST:
            return None
        if origin not in self._ranges:
            self._ranges[origin] = self._find(origin, [self._range(each, depth + 1) for each in origin.operands])
        return self._ranges[origin]

    def _find(self, origin: Origin, operands: list[Range | None]) -> Range | None:
        op, limit = origin.op.removeprefix("arith."), _limit(origin.element)
        match op, operands:
            case "value", []:
                return self._at_most(self._at_least(Range(origin.value, origin.value, frozenset()), 0), limit)
            case "counter", [Range() as start, Range() as stop, Range() as step]:
                last = self._do("maxsi", self._do("subi", stop.high, 1), start.low)
                ends = self._at_most(self._ends("addi", Range(last, last, stop.conditions), step), limit)
                return Range(start.low, last, start.conditions | ends.conditions)
            case "extsi" | "extui", [a]:
                return a
            case "trunci", [Range() as a]:
                return self._at_most(a, limit)
            case "addi", [Range() as a, Range() as b]:
                return self._at_most(self._ends(op, a, b), limit)
            case "subi", [Range() as a, Range() as b]:
                return self._at_least(self._ends(op, a, b), 0)
            case "muli", [Range() as a, Range() as b]:
                return self._product(a, b, limit)
            case "divsi" | "divui", [Range() as a, Range() as b]:
                return self._ends("divsi", a, self._at_least(b, 1))
            case "remsi" | "remui", [Range() as a, Range() as b]:
                return self._ends("minsi", a._replace(low=0), b)
            case "shli" | "shrsi" | "shrui", [Range() as a, Range(int(low), int(high), conditions)] if high < 62:
                power = Range(1 << low, 1 << high, conditions)
                return self._product(a, power, limit) if op == "shli" else self._ends("divsi", a, power)
            case "remsi" | "remui" | "shrsi" | "shrui", [Range() as a, _]:
                return a._replace(low=0)
            case "minsi" | "maxsi", [Range() as a, Range() as b]:
                return self._ends(op, a, b)
            case "andi", [_, Range() as mask] | [Range() as mask, _]:
                return mask._replace(low=0)
            case "select", [_, Range() as a, Range() as b]:
                return self._ends("maxsi", a, b)._replace(low=self._do("minsi", a.low, b.low))
        return None

    def _product(self, a: Range, b: Range, limit: int) -> Range:
        return self._ends("muli", self._at_most(a, self._do("divsi", limit, self._do("maxsi", b.high, 1))), b)
