"""Norms, experts, block scales, decoding and column gates, on drawn sizes, types, views, targets and cards.

KERNEL_MLIR_FUZZ_ROUNDS adds seeds.
"""

import os
import random
from collections.abc import Iterator
from itertools import pairwise

import kernel_mlir as km
import pytest
import torch
from oracle import BF16, F16, F32, FP8, assert_close, delta_rule, gated, l2norm, offsets
from views import assert_nothing_else_written, draw_filled, draw_integers, draw_view

TOLERANCES = {F32: 1e-5, F16: 1.5e-3, BF16: 9e-3}


@pytest.fixture(params=range(int(os.environ.get("KERNEL_MLIR_FUZZ_ROUNDS", 6))))
def rng(request: pytest.FixtureRequest) -> Iterator[random.Random]:
    rng = random.Random(f"{request.node.originalname} {request.param}")
    torch.manual_seed(request.param)
    target = rng.choice(["sm_80", "sm_86", "sm_89", "sm_90a", "sm_90a", "sm_90a"])
    with km.options(backend="simulator", target=target, sm_count=rng.choice([1, 3, 8]), seed=request.param):
        yield rng


def test_norms(rng: random.Random) -> None:
    shape = (*rng.choice([(1,), (7,), (3, 5), (40,)]), rng.choice([1, 24, 127, 128, 520, 2048]))
    x, gate, residual, weight = (
        draw_filled(rng, torch.randn(each).to(rng.choice([*TOLERANCES]))) for each in (shape, shape, shape, shape[-1:])
    )
    extras = {name: each for name, each in (("gate", gate), ("residual", residual)) if rng.random() < 0.5}
    total = (x.float() + residual.float()).to(residual.dtype) if "residual" in extras else x.clone()
    out, shift = draw_view(rng, shape, x.dtype), rng.choice([0.0, 1.0])
    km.rms_norm(x, weight, **extras, weight_shift=shift, out=out)
    expected = torch.rms_norm(total.double(), shape[-1:], weight.double() + shift, 1e-6)
    expected *= torch.nn.functional.silu(gate.double()) if "gate" in extras else 1
    assert_close(out, expected, TOLERANCES[x.dtype])
    assert "residual" not in extras or torch.equal(residual, total)
    assert_nothing_else_written(out)


def test_groups(rng: random.Random) -> None:
    sizes = [rng.choice([0, 0, 1, 5, 64, 70]) for _ in range(rng.randint(1, 6))] + [3]
    k, n, dtype = rng.choice([8, 64, 200]), rng.choice([8, 72, 264]), rng.choice([F16, BF16])
    a, b = draw_integers(rng, (sum(sizes), k), dtype), torch.randint(-2, 3, (len(sizes), n, k)).to(dtype).mT
    ends = offsets(sizes, rng.choice([torch.int32, torch.int64]))
    out = draw_view(rng, (len(a), n), F32)
    km.grouped_gemm(a, b, ends[1:], out=out)
    assert torch.equal(out, torch.cat([a[i:j].float() @ w.float() for w, (i, j) in zip(b, pairwise(ends))]))
    assert_nothing_else_written(out)


def test_experts(rng: random.Random) -> None:
    tokens, count, k, n = (rng.choice(each) for each in ([1, 2, 19, 140], [1, 4, 33], [64, 200], [8, 136]))
    dtype, activation = rng.choice([F16, BF16]), rng.choice(["silu", "gelu", "gelu_tanh"])
    x = draw_filled(rng, torch.randn(tokens, k).to(dtype))
    w13, w2 = (torch.randn(count, *shape).div(8).to(dtype) for shape in ((2 * n, k), (k, n)))
    # A few experts may take most of the tokens.
    scores = torch.rand(tokens, count) * torch.linspace(1, 0.01, count) ** rng.choice([0, 8])
    weights, ids = scores.topk(rng.randint(1, min(count, 4)))
    hidden = gated(torch.einsum("tk,tenk->ten", x.double(), w13.double()[ids]), activation)
    expected = torch.einsum("te,ten,tekn->tk", weights.double(), hidden, w2.double()[ids])
    result = km.fused_experts(
        x, w13, w2, weights, ids.to(rng.choice([torch.int32, torch.int64])), activation=activation
    )
    assert_close(result, expected, TOLERANCES[dtype])


def test_block_scales(rng: random.Random) -> None:
    m, n, k = (rng.choice(each) for each in ([1, 9, 70, 200], [16, 136, 384], [128, 160, 640]))
    a, b = (torch.randint(-2, 3, (rows, k)).to(FP8) for rows in (m, n))
    of_a, of_b = (2.0 ** torch.randint(-2, 2, (rows, -(-k // 128))) for rows in (m, -(-n // 128)))
    real_a = a.float() * of_a.repeat_interleave(128, 1)[:, :k]
    real_b = b.float() * of_b.repeat_interleave(128, 0).repeat_interleave(128, 1)[:n, :k]
    out = draw_view(rng, (m, n), F32)
    with km.options(target=rng.choice(["sm_89", "sm_90a"])):
        km.gemm(a, b.T, scale_a=draw_filled(rng, of_a), scale_b=draw_filled(rng, of_b).T, out=out)
    assert torch.equal(out, real_a @ real_b.T)
    assert_nothing_else_written(out)


@pytest.mark.parametrize("by_columns", [False, True])
def test_batches_of_steps_and_prompts(rng: random.Random, by_columns: bool) -> None:
    lengths = [rng.choice([0, 1, 1, 2, 17, 70][: rng.choice([4, 6])]) for _ in range(rng.randint(0, 4))] + [1]
    keys, values, heads, dtype = (rng.choice(each) for each in ([32, 64, 128], [32, 96], [1, 2], [F16, BF16]))
    tokens, slots = sum(lengths), torch.randperm(6)[: len(lengths)]
    q, k, v = (draw_filled(rng, torch.randn(tokens, *s).to(dtype)) for s in ((1, keys), (1, keys), (heads, values)))
    g, beta = torch.rand(tokens, heads, *[keys] * by_columns) ** rng.choice([0.01, 1]), torch.rand(tokens, heads)
    pool = torch.randn(6, heads, values, keys)
    expected, after = delta_rule(l2norm(q), l2norm(k), v, g, beta, None, pool[slots], offsets(lengths))
    wanted = pool.double().index_copy(0, slots, after)
    states = {"initial_state": pool, "output_state": pool, "state_indices": slots, "cu_seqlens": offsets(lengths)}
    o = km.chunk_gated_delta_rule(q, k, v, g, beta, use_qk_l2norm_in_kernel=True, **states)
    assert_close(o, expected, TOLERANCES[dtype])
    assert_close(pool, wanted, TOLERANCES[dtype])
