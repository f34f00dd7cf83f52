"""Reductions and scans."""

from __future__ import annotations

from collections.abc import Callable

from ._shapes import gather, positions
from ._ttir import Op
from ._writer import BITS, Tile, Writer, around, replaced

Combine = Callable[[list[Tile]], list[Tile]]

_COMBINERS = {"arith.addf": "add", "arith.maxnumf": "max", "arith.minnumf": "min"}
_COMBINERS |= {"arith.addi": "add", "arith.maxsi": "max", "arith.minsi": "min"}


def _combiner(op: Op) -> str | None:
    """What the `tile` dialect calls the op's function, if it has it."""
    body = op.regions[0][0]
    if len(op.operands) > 1 or len(body.ops) != 2 or body.ops[1].operands != body.ops[0].results:
        return None
    return _COMBINERS.get(body.ops[0].name) if set(body.ops[0].operands) == set(body.arguments) else None


def _widened(w: Writer, x: Tile) -> Tile:
    return w.resize(x, "f32" if not x.element.startswith("i") else "i64" if x.element == "i64" else "i32")


def _half(w: Writer, pairs: Tile, side: int) -> Tile:
    """One side of `[a, b, 2, c]`. Unlike a slice, a sum of its bits and zero works in any layout."""
    integer = f"i{BITS[pairs.element]}"
    bits = _widened(w, w.bitcast(pairs, integer))
    wanted = w.compare("eq", w.iota((1, 1, 2, 1), 2), w.constant(side, "i32"))
    masked = w.apply("arith.select", wanted, bits, w.constant(0, bits.element))
    return w.bitcast(
        w.resize(w.rearrange("reduce", masked, replaced(pairs.shape, 2, 1), "add"), integer), pairs.element
    )


def reduce(w: Writer, op: Op, sources: list[Tile], combine: Combine) -> list[Tile]:
    """`combine` applies the op's function to tiles. Any but the usual three is applied to ever fewer neighbours."""
    shape, axis = sources[0].shape, op.integer("axis")
    if combiner := _combiner(op):
        total = w.rearrange("reduce", _widened(w, sources[0]), replaced(shape, axis, 1), combiner)
        sources = [w.resize(total, sources[0].element)]
    else:
        (before, after), extent = around(shape, axis), shape[axis]
        while extent := extent // 2:
            pairs = [w.reshape(x, (before, extent, 2, after)) for x in sources]
            combined = combine([_half(w, x, side) for side in (0, 1) for x in pairs])
            sources = [w.broadcast(x, (before, extent, 1, after)) for x in combined]
    return [w.reshape(x, op.results[0].type.shape) for x in sources]


def _doubling_scan(w: Writer, sources: list[Tile], axis: int, reverse: bool, combine: Combine) -> list[Tile]:
    """Each step joins every element's run with the run of equal length that comes before it."""
    shape = sources[0].shape
    for step in range((shape[axis] - 1).bit_length()):
        before = w.apply("arith.addi", positions(w, shape, axis), w.constant((1 if reverse else -1) << step, "i32"))
        exists = w.compare("ult", before, w.constant(shape[axis], "i32"))
        joined = combine([gather(w, x, before, axis, shape) for x in sources] + sources)
        sources = [w.apply("arith.select", exists, new, old) for new, old in zip(joined, sources)]
    return sources


def scan(w: Writer, op: Op, sources: list[Tile], combine: Combine) -> list[Tile]:
    combiner = _combiner(op)
    if not combiner:
        return _doubling_scan(w, sources, op.integer("axis"), op.attributes["reverse"] == "true", combine)
    options = f"{combiner} along {op.integer('axis')}" + " {reverse}" * (op.attributes["reverse"] == "true")
    return [w.resize(w.rearrange("scan", _widened(w, sources[0]), sources[0].shape, options), sources[0].element)]
