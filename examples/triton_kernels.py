"""Seven ordinary Triton kernels, and a function that launches each.

Every launcher takes `through`, which turns a `@triton.jit` function into what is launched:
`kernel_mlir.triton.compile` for our compiler, or the identity for Triton's.
Running this file checks each against PyTorch, on the GPU or else on the simulator.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import kernel_mlir as km
import kernel_mlir.triton
import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice

Through = Callable[[Any], Any]
translated: Through = functools.cache(kernel_mlir.triton.compile)

LOG2_E = tl.constexpr(1.4426950408889634)


@triton.jit
def add_kernel(x, y, out, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < count
    tl.store(out + at, tl.load(x + at, inside) + tl.load(y + at, inside), inside)


def add(x: torch.Tensor, y: torch.Tensor, through: Through = translated) -> torch.Tensor:
    out = torch.empty_like(x)
    through(add_kernel)[(triton.cdiv(x.numel(), 1024),)](x, y, out, x.numel(), BLOCK=1024)
    return out


def _whole_rows(width: int) -> dict[str, int]:
    """A block for one row, with about 32 elements a thread."""
    block = triton.next_power_of_2(width)
    return {"BLOCK": block, "num_warps": min(max(block // 1024, 1), 16)}


@triton.jit
def softmax_kernel(x, out, width, BLOCK: tl.constexpr):
    start, columns = tl.program_id(0) * width, tl.arange(0, BLOCK)
    row = tl.load(x + start + columns, columns < width, other=-float("inf")).to(tl.float32)
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(out + start + columns, weights / tl.sum(weights, 0), columns < width)


def softmax(x: torch.Tensor, through: Through = translated) -> torch.Tensor:
    out = torch.empty_like(x)
    through(softmax_kernel)[(len(x),)](x, out, x.shape[1], **_whole_rows(x.shape[1]))
    return out


@triton.jit
def rms_norm_kernel(x, weight, out, width, epsilon, BLOCK: tl.constexpr):
    start, columns = tl.program_id(0) * width, tl.arange(0, BLOCK)
    inside = columns < width
    row = tl.load(x + start + columns, inside, other=0.0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(row * row, 0) / width + epsilon)
    tl.store(out + start + columns, row * scale * tl.load(weight + columns, inside), inside)


def rms_norm(x: torch.Tensor, weight: torch.Tensor, through: Through = translated) -> torch.Tensor:
    out = torch.empty_like(x)
    through(rms_norm_kernel)[(len(x),)](x, weight, out, x.shape[1], 1e-6, **_whole_rows(x.shape[1]))
    return out


@triton.jit
def softcap_kernel(x, out, count, cap, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    logits = tl.load(x + at, at < count).to(tl.float32)
    tl.store(out + at, cap * libdevice.tanh(logits / cap), at < count)


def softcap(x: torch.Tensor, cap: float, through: Through = translated) -> torch.Tensor:
    out = torch.empty_like(x)
    through(softcap_kernel)[(triton.cdiv(x.numel(), 2048),)](x, out, x.numel(), cap, BLOCK=2048)
    return out


@triton.jit
def silu(x):
    return x * tl.sigmoid(x)


@triton.jit
def gated_kernel(x, out, width, ACTIVATION: tl.constexpr, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    inside = columns < width
    gates = x + 2 * row * width + columns
    gate, up = tl.load(gates, inside).to(tl.float32), tl.load(gates + width, inside).to(tl.float32)
    tl.store(out + row * width + columns, ACTIVATION(gate) * up, inside)


def silu_and_mul(x: torch.Tensor, through: Through = translated) -> torch.Tensor:
    rows, width = len(x), x.shape[1] // 2
    out = x.new_empty(rows, width)
    through(gated_kernel)[rows, triton.cdiv(width, 1024)](x, out, width, silu, BLOCK=1024)
    return out


@triton.jit
def tile_corner(m, n, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    """Blocks go down a band of eight tiles and then across, which keeps operands in L2."""
    per_band = 8 * tl.cdiv(n, COLUMNS)
    top, place = tl.program_id(0) // per_band * 8, tl.program_id(0) % per_band
    height = min(tl.cdiv(m, ROWS) - top, 8)
    return (top + place % height) * ROWS, place // height * COLUMNS


@triton.jit
def matmul_kernel(
    a, b, out, m, n, k, a_row, a_column, b_row, b_column, ROWS: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr
):
    top, left = tile_corner(m, n, ROWS, COLUMNS)
    rows, columns, depth = top + tl.arange(0, ROWS), left + tl.arange(0, COLUMNS), tl.arange(0, DEPTH)
    lhs = a + (rows % m)[:, None] * a_row + depth[None, :] * a_column
    rhs = b + depth[:, None] * b_row + (columns % n)[None, :] * b_column
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for done in range(0, k, DEPTH):
        inside = depth < k - done
        total += tl.dot(tl.load(lhs, inside[None, :], other=0.0), tl.load(rhs, inside[:, None], other=0.0))
        lhs += DEPTH * a_column
        rhs += DEPTH * b_row
    tl.store(out + rows[:, None] * n + columns[None, :], total, (rows < m)[:, None] & (columns < n)[None, :])


def matmul(
    a: torch.Tensor,
    b: torch.Tensor,
    through: Through = translated,
    tile: tuple[int, int, int] = (128, 256, 64),
    warps: int = 8,
    stages: int = 3,
) -> torch.Tensor:
    (m, k), n = a.shape, b.shape[1]
    out = a.new_empty(m, n)
    launch = through(matmul_kernel)[(triton.cdiv(m, tile[0]) * triton.cdiv(n, tile[1]),)]
    launch(a, b, out, m, n, k, *a.stride(), *b.stride(), *tile, num_warps=warps, num_stages=stages)
    return out


@triton.jit
def attend(state, queries, k, v, rows, first, last, length, scale, KEYS: tl.constexpr, CAUSAL: tl.constexpr):
    """Adds the keys from `first` to `last` to a running softmax."""
    total, peak, mass = state
    size: tl.constexpr = queries.shape[1]
    for start in range(first, last, KEYS):
        keys = start + tl.arange(0, KEYS)
        at, inside = keys[:, None] * size + tl.arange(0, size)[None, :], (keys < length)[:, None]
        scores = tl.dot(queries, tl.trans(tl.load(k + at, inside, other=0.0))) * scale
        if CAUSAL:
            scores = tl.where(keys[None, :] <= rows[:, None], scores, -float("inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - higher[:, None]), tl.exp2(peak - higher)
        values = tl.load(v + at, inside, other=0.0)
        total = tl.dot(weights.to(values.dtype), values, total * fade[:, None])
        peak, mass = higher, mass * fade + tl.sum(weights, 1)
    return total, peak, mass


@triton.jit
def attention_kernel(q, k, v, out, length, scale, SIZE: tl.constexpr, QUERIES: tl.constexpr, KEYS: tl.constexpr):
    # The last queries have the most keys, so they start first.
    top = (tl.num_programs(1) - 1 - tl.program_id(1)) * QUERIES
    head = tl.program_id(0).to(tl.int64) * length * SIZE
    rows = top + tl.arange(0, QUERIES)
    at, inside = head + rows[:, None] * SIZE + tl.arange(0, SIZE)[None, :], (rows < length)[:, None]
    queries = tl.load(q + at, inside, other=0.0)
    nothing = tl.zeros((QUERIES,), tl.float32)
    state = tl.zeros((QUERIES, SIZE), tl.float32), tl.full((QUERIES,), -float("inf"), tl.float32), nothing
    k, v, scale = k + head, v + head, scale * LOG2_E
    state = attend(state, queries, k, v, rows, 0, top, length, scale, KEYS, False)
    total, _, mass = attend(state, queries, k, v, rows, top, top + QUERIES, length, scale, KEYS, True)
    tl.store(out + at, total / mass[:, None], inside)


def causal_attention(
    q: torch.Tensor,
    k: torch.Tensor,
    v: torch.Tensor,
    through: Through = translated,
    tile: tuple[int, int] = (128, 64),
    warps: int = 8,
    stages: int = 3,
) -> torch.Tensor:
    """Tensors are contiguous `[heads, length, size]`."""
    heads, length, size = q.shape
    out = torch.empty_like(q)
    launch = through(attention_kernel)[heads, triton.cdiv(length, tile[0])]
    launch(q, k, v, out, length, size**-0.5, size, *tile, num_warps=warps, num_stages=stages)
    return out


def main() -> None:
    on_gpu, functional = torch.cuda.is_available(), torch.nn.functional
    x, y, z = torch.randn(3, 160, 64, dtype=torch.float16, device="cuda" if on_gpu else "cpu")
    a, b, c = x.float(), y.float(), z.float()
    with km.options(backend="cuda" if on_gpu else "simulator"):
        results = {
            "add": (add(x, y), a + b),
            "softmax": (softmax(x), a.softmax(1)),
            "rms_norm": (rms_norm(x, y[0]), functional.rms_norm(a, [64], b[0], 1e-6)),
            "softcap": (softcap(x, 2.0), 2 * (a / 2).tanh()),
            "silu_and_mul": (silu_and_mul(x), functional.silu(a[:, :32]) * a[:, 32:]),
            "matmul": (matmul(x, y.T, tile=(64, 64, 32), warps=4), a @ b.T),
            "causal_attention": (
                causal_attention(x[None], y[None], z[None], tile=(64, 64), warps=4),
                functional.scaled_dot_product_attention(a[None], b[None], c[None], is_causal=True),
            ),
        }
    for name, (actual, expected) in results.items():
        error = float((actual - expected).norm() / expected.norm())
        print(f"{name}: relative error {error:.1e}")
        if not error < 1e-3:
            raise SystemExit(f"{name} disagrees with PyTorch")


if __name__ == "__main__":
    main()
