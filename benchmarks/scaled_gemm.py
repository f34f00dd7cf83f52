"""Block-scaled e4m3 products at the drawn sizes."""

from __future__ import annotations

from types import SimpleNamespace

import kernel_mlir as km
import torch

from . import workloads
from .harness import Case, Contender
from .peers import optional

BLOCK = 128


def in_blocks(shape: tuple[int, ...], rows: int, size: float = 1.0) -> tuple[torch.Tensor, torch.Tensor]:
    """Random e4m3 values, and a scale near `size` for each `rows` x 128 of them."""
    values = torch.randn(shape, dtype=torch.bfloat16).to(torch.float8_e4m3fn)
    return values, size * (0.5 + torch.rand(*shape[:-2], -(-shape[-2] // rows), -(-shape[-1] // BLOCK)))


def widened(values: torch.Tensor, scales: torch.Tensor, rows: int = BLOCK) -> torch.Tensor:
    spread = scales.repeat_interleave(rows, -2).repeat_interleave(BLOCK, -1)
    return values.double() * spread[..., : values.shape[-2], : values.shape[-1]]


def make_inputs(m: int, n: int, k: int) -> SimpleNamespace:
    """The peers want `x`'s scales column by column, on 16 bytes, so all three get them so."""
    (x, by_rows), (w, scale_w) = in_blocks((m, k), 1), in_blocks((n, k), BLOCK)
    scale_x = torch.empty(by_rows.shape[1], -(-m // 4) * 4)[:, :m].T.copy_(by_rows)
    return SimpleNamespace(x=x, w=w, scale_x=scale_x, scale_w=scale_w)


def peers(rows: int) -> dict[str, Contender]:
    """cuBLAS takes block scales only for a multiple of four rows."""

    def cublas(p: SimpleNamespace) -> torch.Tensor:
        return torch._scaled_mm(p.x, p.w.T, p.scale_x, p.scale_w.T, out_dtype=torch.bfloat16)

    found = {} if rows % 4 else {"cuBLAS": Contender(cublas, compiles=False)}
    if deep_gemm := optional("vllm.third_party.deep_gemm") or optional("deep_gemm"):

        def call(p: SimpleNamespace) -> torch.Tensor:
            out = p.x.new_empty(len(p.x), len(p.w), dtype=torch.bfloat16)
            deep_gemm.fp8_gemm_nt((p.x, p.scale_x), (p.w, p.scale_w), out)
            return out

        found["DeepGEMM"] = Contender(call)
    return found


def case(shape: tuple[int, ...], group: str = "block-scaled gemm") -> Case:
    m, n, k = shape
    return Case(
        group=group,
        name=f"{m}x{n}x{k}",
        make_inputs=lambda: make_inputs(m, n, k),
        expected=lambda p: [widened(p.x, p.scale_x, 1) @ widened(p.w, p.scale_w).T],
        tolerance=4e-3,
        ours=lambda p, config: km.gemm(p.x, p.w.T, scale_a=p.scale_x, scale_b=p.scale_w.T, config=config),
        peers=lambda: peers(m),
        bytes_moved=(m + n) * k + 2 * m * n,
        flops=2 * m * n * k,
        roofline_type=torch.float8_e4m3fn,
        compiles_with=f"block-scaled {n}x{k}",
    )


def cases(seed: int) -> list[Case]:
    drawn = workloads.drawn(workloads.gemm, seed)
    return [case((8192, 12288, 4096)), *(case((x.m, x.n, x.k), "drawn block-scaled gemm") for x in drawn)]
