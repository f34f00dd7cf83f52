"""Mixtures of experts, in bf16 and in block-scaled e4m3. Every launch counts, on both sides."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from types import SimpleNamespace

import kernel_mlir as km
import torch
import torch.nn.functional as F

from . import workloads
from .harness import Case, Contender
from .peers import optional
from .scaled_gemm import BLOCK, in_blocks, widened
from .workloads import Experts

LISTED = [Experts(tokens, 256, 8, 512, 2048, 0.0) for tokens in (1, 64, 8192)]
VLLM = "vllm.model_executor.layers.fused_moe"


def routes(w: Experts) -> torch.Tensor:
    """The same for every set of inputs, so that the bytes to move are known."""
    odds = torch.arange(1, w.experts + 1, device="cpu").float() ** -w.skew
    generator = torch.Generator().manual_seed(w.tokens)
    return torch.multinomial(odds.expand(w.tokens, -1), w.top, generator=generator).int()


def make_inputs(w: Experts, is_scaled: bool) -> SimpleNamespace:
    p = SimpleNamespace(x=torch.randn(w.tokens, w.k, dtype=torch.bfloat16), w13_scale=None, w2_scale=None)
    p.weights, p.ids = torch.randn(w.tokens, w.top).softmax(-1), routes(w).to(p.x.device)
    shapes = (w.experts, 2 * w.n, w.k), (w.experts, w.k, w.n)
    if is_scaled:
        (p.w13, p.w13_scale), (p.w2, p.w2_scale) = (in_blocks(shape, BLOCK, shape[2] ** -0.5) for shape in shapes)
    else:
        p.w13, p.w2 = (torch.randn(shape, dtype=torch.bfloat16).mul_(shape[2] ** -0.5) for shape in shapes)
    return p


def expected(p: SimpleNamespace) -> list[torch.Tensor]:
    def real(weights: torch.Tensor, scales: torch.Tensor | None, expert: int) -> torch.Tensor:
        return weights[expert].double() if scales is None else widened(weights[expert], scales[expert])

    out = torch.zeros_like(p.x, dtype=torch.float64)
    for expert in p.ids.unique().tolist():
        tokens, choices = (p.ids == expert).nonzero(as_tuple=True)
        gate, up = (p.x[tokens].double() @ real(p.w13, p.w13_scale, expert).T).chunk(2, -1)
        results = (F.silu(gate) * up) @ real(p.w2, p.w2_scale, expert).T
        out.index_add_(0, tokens, p.weights[tokens, choices, None] * results)
    return [out]


def grouped_mm(p: SimpleNamespace) -> torch.Tensor:
    ids, order = p.ids.flatten().sort()
    experts = torch.arange(len(p.w13), dtype=ids.dtype, device=ids.device)
    ends = torch.searchsorted(ids, experts, right=True, out_int32=True)
    gate, up = torch._grouped_mm(p.x[order // p.ids.shape[1]], p.w13.mT, ends).chunk(2, -1)
    results = torch._grouped_mm(F.silu(gate) * up, p.w2.mT, ends)
    by_token = torch.empty_like(results).index_copy_(0, order, results).view(*p.ids.shape, -1)
    return torch.bmm(p.weights.to(results.dtype)[:, None], by_token)[:, 0]


def by_deep_gemm(p: SimpleNamespace) -> torch.Tensor:
    """The steps of vLLM's `DeepGemmExperts` on Hopper, whose class needs a whole model's configuration."""
    moves, library = optional(f"{VLLM}.deep_gemm_utils"), optional("vllm.utils.deep_gemm")
    fp8 = optional("vllm.model_executor.layers.quantization.utils.fp8_utils")
    quantised = fp8.per_token_group_quant_fp8(p.x, BLOCK, use_ue8m0=False)
    *rows, ends, places, alignment = moves.deepgemm_moe_permute(
        *quantised, p.ids, len(p.w13), None, None, use_psum_layout=True
    )

    def product(rows: Sequence[torch.Tensor], weights: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
        out = p.x.new_empty(len(rows[0]), weights.shape[1])
        with library.mk_alignment_scope(alignment):
            library.m_grouped_fp8_gemm_nt_contiguous(tuple(rows), (weights, scales), out, ends, use_psum_layout=True)
        return out

    hidden = fp8.silu_mul_per_token_group_quant_fp8_colmajor(
        product(rows, p.w13, p.w13_scale), use_ue8m0=False, expert_ends=ends, expert_alignment=alignment
    )
    out = torch.empty_like(p.x)
    moves.deepgemm_unpermute_and_reduce(product(hidden, p.w2, p.w2_scale), p.ids, p.weights, places, None, out)
    return out


def peers(is_scaled: bool) -> dict[str, Contender]:
    found = {} if is_scaled else {"torch._grouped_mm": Contender(grouped_mm, compiles=False)}
    if vllm := optional(f"{VLLM}.fused_moe"):

        def call(p: SimpleNamespace) -> torch.Tensor:
            scales = {"w1_scale": p.w13_scale, "w2_scale": p.w2_scale, "block_shape": [BLOCK, BLOCK]}
            keywords = scales | {"use_fp8_w8a8": True} if is_scaled else {}
            return vllm.fused_experts_impl(p.x, p.w13, p.w2, p.weights, p.ids, **keywords)

        found["vLLM"] = Contender(call)
        if is_scaled and optional("vllm.third_party.deep_gemm"):
            found["vLLM with DeepGEMM"] = Contender(by_deep_gemm)
    return found


def case(shape: tuple[float, ...], group: str = "experts", is_scaled: bool = False) -> Case:
    """`shape` is tokens, experts, top, N and K, and perhaps the skew."""
    tokens, experts, top, n, k = map(int, shape[:5])
    w = Experts(tokens, experts, top, n, k, sum(shape[5:]))
    return Case(
        group=f"{group}, {'e4m3' if is_scaled else 'bf16'}",
        name=f"{tokens} tokens, top {top} of {experts}, {n}x{k}, skew {w.skew}",
        make_inputs=lambda: make_inputs(w, is_scaled),
        expected=expected,
        tolerance=7e-2 if is_scaled else 9e-3,
        ours=lambda p, config: km.fused_experts(
            p.x, p.w13, p.w2, p.weights, p.ids, w13_scale=p.w13_scale, w2_scale=p.w2_scale, config=config
        ),
        peers=lambda: peers(is_scaled),
        bytes_moved=len(routes(w).unique()) * 3 * n * k * (1 if is_scaled else 2) + 4 * tokens * k,
        flops=6 * tokens * top * n * k,
        roofline_type=torch.float8_e4m3fn if is_scaled else torch.bfloat16,
        compiles_with=f"experts {experts} {n}x{k} {is_scaled}",
    )


def cases(seed: int) -> list[Case]:
    groups = {"experts": LISTED, "drawn experts": workloads.drawn(workloads.experts, seed)}
    return [
        case(dataclasses.astuple(w), group, is_scaled)
        for is_scaled in (False, True)
        for group, each in groups.items()
        for w in each
    ]
