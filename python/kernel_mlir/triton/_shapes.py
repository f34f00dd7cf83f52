"""The ops that make or rearrange tiles."""

from __future__ import annotations

from ._ttir import Op
from ._writer import Tile, Writer


def translate(w: Writer, op: Op, operands: list[Tile]) -> list[Tile] | None:
    """None if the op is not one of them."""

    def whole() -> list[Tile]:
        return [w.broadcast(tile, value.type.shape) for tile, value in zip(operands, op.operands)]

    shape = op.results[0].type.shape if op.results else ()
    match op.name:
        case "tt.make_range":
            counter, start = w.iota(shape, 0), op.integer("start")
            return [w.apply("arith.addi", counter, w.constant(start, "i32")) if start else counter]
        case "tt.splat" | "tt.broadcast":
            return operands
        case "tt.expand_dims" | "tt.trans" | "tt.reshape" | "tt.unsplat" if not operands[0].shape:
            return operands
        case "tt.expand_dims":
            own, axis = operands[0].shape, op.integer("axis")
            return [w.reshape(operands[0], (*own[:axis], 1, *own[axis:]))]
        case "tt.trans":
            order = op.integers("order")
            return [w.rearrange("transpose", operands[0], tuple(operands[0].shape[d] for d in order), str(order))]
        case "tt.reshape" | "tt.unsplat":
            return [w.reshape(whole()[0], shape)]
        case "tt.cat":
            return [w.concat(whole(), 0)]
        case "tt.join":
            return [w.concat([w.reshape(half, (*shape[:-1], 1)) for half in whole()], len(shape) - 1)]
        case "tt.split":
            (pairs,) = whole()
            halves = (w.rearrange("slice", pairs, (*shape, 1), str([0] * len(shape) + [side])) for side in (0, 1))
            return [w.reshape(half, shape) for half in halves]
    return None
