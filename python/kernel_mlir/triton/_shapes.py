"""The ops that make or rearrange tiles."""

from __future__ import annotations

import dataclasses

from ._ttir import Op, Shape
from ._writer import BITS, Tile, Writer, names, replaced, spell, types


def positions(w: Writer, shape: Shape, axis: int) -> Tile:
    """Each element's place along `axis`, not yet broadcast."""
    return w.iota(replaced((1,) * len(shape), axis, shape[axis]), axis)


def gather(w: Writer, source: Tile, index: Tile, axis: int, shape: Shape) -> Tile:
    """Through shared memory, which has at least two dimensions and holds no single bits."""
    indices = [w.resize(index, "i32") if d == axis else positions(w, shape, d) for d in range(len(shape))]
    stored = w.resize(source, "i8", signed=False) if source.element == "i1" else source
    if len(shape) == 1:
        stored, indices = w.reshape(stored, (1, *source.shape)), [w.constant(0, "i32"), *indices]
    rows, columns = stored.shape[-2:]
    swizzle = 0 if rows % 8 or columns * BITS[stored.element] % 1024 else 128
    shared = stored.type.replace("tensor", "!tile.shared")
    buffer = w.value(f"tile.alloc {{swizzle = {swizzle}}} : {shared}", (), "").name
    w.statement(f"tile.write {stored.name}, {buffer} : {stored.type}, {shared}")
    text = f"tile.read {buffer}[{names(indices)} : {types(indices)}] : {shared} -> {spell(shape, stored.element)}"
    return dataclasses.replace(w.resize(w.value(text, shape, stored.element), source.element), roots=source.roots)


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
        case "tt.gather":
            source = w.broadcast(operands[0], op.operands[0].type.shape)
            return [gather(w, source, operands[1], op.integer("axis"), shape)]
        case "tt.cat":
            return [w.concat(whole(), 0)]
        case "tt.join":
            return [w.concat([w.reshape(half, (*shape[:-1], 1)) for half in whole()], len(shape) - 1)]
        case "tt.split":
            (pairs,) = whole()
            halves = (w.rearrange("slice", pairs, (*shape, 1), str([0] * len(shape) + [side])) for side in (0, 1))
            return [w.reshape(half, shape) for half in halves]
    return None
