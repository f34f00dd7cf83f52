"""`tl.dot`. The pass `tile-stage-products` chooses the instructions, and pipelines the loads."""

from __future__ import annotations

from ._refusals import Unsupported
from ._ttir import Op
from ._writer import Tile, Writer, names, types

_PRECISIONS = ("tf32", "tf32x3", "ieee", "bf16x3", "bf16x6")


def buffers(stages: int, capability: int) -> int:
    """For Triton's `num_stages`. Before Hopper it keeps one stage in registers, and kernels are tuned to just fit."""
    return max(1, stages - 1 if capability < 90 and stages > 2 else stages)


def _repeated(w: Writer, x: Tile, axis: int, least: int) -> Tile:
    return x if x.shape[axis] >= least else w.concat([x] * (least // x.shape[axis]), axis)


def _on_tensor_cores(w: Writer, lhs: Tile, rhs: Tile, total: Tile) -> Tile:
    """A product smaller than one instruction's is repeated to fill it."""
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


def dot(w: Writer, op: Op, operands: list[Tile], capability: int) -> Tile:
    lhs, rhs, total = operands
    precision = _PRECISIONS[op.integer("inputPrecision")] if lhs.element == "f32" else None
    if len(total.shape) != 2:
        raise Unsupported("of batches of matrices")
    if lhs.element.startswith("i"):
        raise Unsupported("of integers")
    if precision not in (None, "tf32", "ieee"):
        raise Unsupported(f'with input_precision="{precision}", rather than "tf32" or "ieee",')
    multiply = _in_full_precision if precision == "ieee" or (precision and capability < 80) else _on_tensor_cores
    return w.resize(multiply(w, lhs, rhs, w.resize(total, "f32")), total.element)
