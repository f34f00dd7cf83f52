"""Plain Triton kernels, whose first calls ours are compared with."""

import torch
import triton
import triton.language as tl


@triton.jit
def _silu_and_mul(x, out, width, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    gate = tl.load(x + 2 * row * width + columns, columns < width).to(tl.float32)
    up = tl.load(x + (2 * row + 1) * width + columns, columns < width).to(tl.float32)
    tl.store(out + row * width + columns, gate * tl.sigmoid(gate) * up, columns < width)


def silu_and_mul(x):
    out = x.new_empty(len(x), x.shape[1] // 2)
    _silu_and_mul[len(x), triton.cdiv(out.shape[1], 1024)](x, out, out.shape[1], 1024)
    return out


@triton.jit
def _linear(x, w, out, n, k, ROWS: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(0, k, DEPTH):
        depth = start + tl.arange(0, DEPTH)
        total = tl.dot(tl.load(x + rows * k + depth[None, :]), tl.load(w + columns * k + depth[:, None]), total)
    tl.store(out + rows * n + columns, total)


def linear(x, w):
    """`x @ w.T`, for extents that the tile divides. It has one configuration, so it does not tune."""
    (m, k), n = x.shape, len(w)
    out = torch.empty(m, n, dtype=x.dtype, device=x.device)
    _linear[m // 128, n // 256](x, w, out, n, k, 128, 256, 64, num_warps=8, num_stages=3)
    return out
