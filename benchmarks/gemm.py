"""Matrix products, beside cuBLAS as PyTorch calls it."""

import itertools

import kernel_mlir as km
import torch

from .harness import Case, Contender

BF16, FP8 = torch.bfloat16, torch.float8_e4m3fn
CUBE = (4096, 4096, 4096)
SHAPES = [
    *((n, n, n) for n in (1024, 2048, 4096, 8192)),
    *[(4096, 6144, 4096), (4096, 28672, 4096), (4096, 4096, 14336)],
    *[(512, 4096, 4096), (128, 4096, 14336), (16, 6144, 4096), (1, 28672, 4096)],
]
UNALIGNED = [(4095, 4097, 4099), (1000, 50257, 768)]
TOLERANCES = {torch.float16: 5e-4, BF16: 4e-3, FP8: 4e-3, torch.float32: 1e-5}


def matrix(rows, columns, dtype, order):
    x = torch.randn((rows, columns) if order == "row" else (columns, rows)).to(dtype)
    return x if order == "row" else x.T


def case(shape, group="gemm", label="", dtype=BF16, orders=("row", "column"), target=None):
    """By default `x @ w.T`."""
    m, n, k = shape

    def make_inputs():
        scales = {name: torch.ones(()) for name in ("scale_a", "scale_b")} if dtype == FP8 else {}
        return matrix(m, k, dtype, orders[0]), matrix(k, n, dtype, orders[1]), scales

    def cublas(inputs):
        a, b, scales = inputs
        return torch._scaled_mm(a, b, **scales, out_dtype=BF16) if scales else torch.mm(a, b)

    return Case(
        group=group,
        name=f"{label} {m}x{n}x{k}".strip(),
        make_inputs=make_inputs,
        expected=lambda inputs: [inputs[0].double() @ inputs[1].double()],
        tolerance=TOLERANCES[dtype],
        ours=lambda inputs, config: km.gemm(*inputs[:2], **inputs[2], config=config),
        peers=lambda: {"cuBLAS": Contender(cublas)},
        bytes_moved=dtype.itemsize * (m + n) * k + max(dtype.itemsize, 2) * m * n,
        flops=2 * m * n * k,
        options={"target": target} if target else {},
    )


def cases():
    layouts = itertools.product(("row", "column"), repeat=2)
    return [
        *map(case, SHAPES),
        *(case(shape, "unaligned gemm") for shape in UNALIGNED),
        *(case(CUBE, "other gemm", "-".join(orders), orders=orders) for orders in layouts),
        case(CUBE, "other gemm", "f32", torch.float32),
        *(case((n, n, n), "other gemm", "e4m3", FP8) for n in (4096, 8192)),
        case(CUBE, "sm_80 gemm", "f16", torch.float16, target="sm_80"),
        case(CUBE, "sm_75 gemm", "f16", torch.float16, target="sm_75"),
    ]
