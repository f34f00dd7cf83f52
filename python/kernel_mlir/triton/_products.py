"""`tl.dot`. The pass `tile-stage-products` chooses the instructions, and pipelines the loads."""

from __future__ import annotations

import math

from ._refusals import Unsupported
from ._ttir import Op
from ._writer import BITS, Tile, Writer, names, types

_PRECISIONS = ("tf32", "tf32x3", "ieee", "bf16x3", "bf16x6")
_SMALL_TERMS = {
    "tf32x3": ((1, 0), (0, 1)),
    "bf16x3": ((1, 0), (0, 1)),
    "bf16x6": ((1, 1), (2, 0), (0, 2), (1, 0), (0, 1)),
}
"""Which parts of the two factors are multiplied, besides the largest of each."""
_DEEPEST_EXACT_SUM = 512
"""Of products of bytes, in f32."""


def buffers(stages: int, capability: int) -> int:
    """For Triton's `num_stages`. Before Hopper it keeps one stage in registers, and kernels are tuned to just fit."""
    return max(1, stages - 1 if capability < 90 and stages > 2 else stages)


def _repeated(w: Writer, x: Tile, axis: int, least: int) -> Tile:
    return x if x.shape[axis] >= least else w.concat([x] * (least // x.shape[axis]), axis)


def _deepened(w: Writer, x: Tile, axis: int) -> Tile:
    """With zeros, to the 32 bytes that one instruction sums over."""
    count = 256 // BITS[x.element] // x.shape[axis]
    return w.concat([x, *[w.broadcast(w.constant("0.0", x.element), x.shape)] * (count - 1)], axis) if count > 1 else x


def _on_tensor_cores(w: Writer, lhs: Tile, rhs: Tile, total: Tile) -> Tile:
    """A product smaller than one instruction's is repeated to fill it."""
    lhs, rhs = _deepened(w, lhs, 1), _deepened(w, rhs, 0)
    padded = _repeated(w, _repeated(w, total, 0, 16), 1, 8)
    operands = [_repeated(w, lhs, 0, 16), _repeated(w, rhs, 1, 8), padded]
    result = w.value(f"tile.mma {names(operands)} : {types(operands)}", padded.shape, "f32")
    return result if result.shape == total.shape else w.rearrange("slice", result, total.shape, "[0, 0]")


def _in_full_precision(w: Writer, lhs: Tile, rhs: Tile, total: Tile) -> Tile:
    """A sum of outer products, whose factors come from shared memory."""

    def shared(rows: int, columns: int) -> str:
        return f"!tile.shared<{rows}x{columns}xf32>"

    def share(x: Tile) -> str:
        buffer = w.value(f"tile.alloc : {shared(*x.shape)}", (), "").name
        w.statement(f"tile.write {x.name}, {buffer} : {x.type}, {shared(*x.shape)}")
        return buffer

    def read(x: Tile, buffer: str, at: list[Tile], rows: int, columns: int) -> Tile:
        view = w.value(f"tile.view {buffer}[{names(at)}] : {shared(*x.shape)} -> {shared(rows, columns)}", (), "")
        text = f"tile.read {view.name} : {shared(rows, columns)} -> tensor<{rows}x{columns}xf32>"
        return w.value(text, (rows, columns), "f32")

    left, right = share(lhs), share(rhs)
    zero, one, depth = (w.constant(n, "i32") for n in (0, 1, lhs.shape[1]))
    k, partial, result = w.fresh((), "i32"), w.fresh(total.shape, "f32"), w.fresh(total.shape, "f32")
    header = f"scf.for {k.name} = {zero.name} to {depth.name} step {one.name} iter_args({partial.name} = {total.name})"
    with w.nested(f"{header} -> ({total.type}) : i32", [result]):
        column, row = read(lhs, left, [zero, k], lhs.shape[0], 1), read(rhs, right, [k, zero], 1, rhs.shape[1])
        w.statement(f"scf.yield {w.apply('math.fma', column, row, partial).name} : {total.type}")
    return result


def _to_tf32(w: Writer, x: Tile) -> Tile:
    bits = w.apply("arith.addi", w.bitcast(x, "i32"), w.constant(0x1000, "i32"))
    rounded = w.bitcast(w.apply("arith.andi", bits, w.constant(-0x2000, "i32")), "f32")
    return w.apply("arith.select", w.compare("oeq", x, x), rounded, x)


def _parts(w: Writer, x: Tile, precision: str) -> list[Tile]:
    """Narrow numbers that add up to `x`, the largest first."""
    parts: list[Tile] = []
    for _ in range(3 if precision == "bf16x6" else 2):
        if parts:
            x = w.apply("arith.subf", x, w.resize(parts[-1], "f32"))
        parts.append(_to_tf32(w, x) if precision == "tf32x3" else w.resize(x, "bf16"))
    return parts


def _in_parts(w: Writer, lhs: Tile, rhs: Tile, total: Tile, precision: str) -> Tile:
    left, right, zero = _parts(w, lhs, precision), _parts(w, rhs, precision), w.constant("0.0", "f32")
    small = w.broadcast(zero, total.shape)
    for i, j in _SMALL_TERMS[precision]:
        small = _on_tensor_cores(w, left[i], right[j], small)
    # What is left of an infinity is NaN, which the largest parts alone would not give.
    small = w.apply("arith.select", w.compare("oeq", small, small), small, zero)
    # Tensor cores truncate their sums, so a running total stays out of them.
    return w.apply("arith.addf", _on_tensor_cores(w, left[0], right[0], small), total)


def _of_bytes(w: Writer, lhs: Tile, rhs: Tile, total: Tile) -> Tile:
    """As f16, which holds every byte."""
    if lhs.shape[1] > _DEEPEST_EXACT_SUM:
        raise Unsupported(f"of integers along more than {_DEEPEST_EXACT_SUM} elements")
    left, right = (w.apply("arith.sitofp", x, element="f16") for x in (lhs, rhs))
    product = _on_tensor_cores(w, left, right, w.broadcast(w.constant("0.0", "f32"), total.shape))
    return w.apply("arith.addi", w.apply("arith.fptosi", product, element=total.element), total)


def _product(w: Writer, lhs: Tile, rhs: Tile, total: Tile, precision: str, capability: int) -> Tile:
    if lhs.element == "i8":
        return _of_bytes(w, lhs, rhs, total)
    wide = w.resize(total, "f32")
    if lhs.element == "f32" and (precision == "ieee" or capability < 80):
        wide = _in_full_precision(w, lhs, rhs, wide)
    elif lhs.element == "f32" and precision in _SMALL_TERMS:
        wide = _in_parts(w, lhs, rhs, wide, precision)
    else:
        wide = _on_tensor_cores(w, lhs, rhs, wide)
    return w.resize(wide, total.element)


def dot(w: Writer, op: Op, operands: list[Tile], capability: int) -> Tile:
    precision = _PRECISIONS[op.integer("inputPrecision")]
    *batch, rows, columns = operands[2].shape
    count, products = math.prod(batch), []
    for index in range(count):
        matrices = [w.reshape(x, (count, *x.shape[-2:])) if batch else x for x in operands]
        if count > 1:
            matrices = [w.rearrange("slice", x, (1, *x.shape[1:]), f"[{index}, 0, 0]") for x in matrices]
        lhs, rhs, total = (w.reshape(x, x.shape[-2:]) for x in matrices)
        products.append(_product(w, lhs, rhs, total, precision, capability))
    joined = w.concat([w.reshape(x, (1, rows, columns)) for x in products], 0) if count > 1 else products[0]
    return w.reshape(joined, operands[2].shape)
