"""Every tile of the block-scaled and grouped products, and wrong offsets, ids and shapes."""

import random
from itertools import pairwise

import kernel_mlir as km
import pytest
import torch
from oracle import BF16, F16, F32, FP8, Guarded, assert_close, gated

HOPPER_TILES = [(64, 64), (64, 128), (64, 256), (128, 128), (128, 256)]
TILES = [("sm_90a", *tile) for tile in HOPPER_TILES] + [("sm_89", 16, 64), ("sm_89", 64, 128), ("sm_89", 128, 128)]


def integers(*shape, dtype=F16):
    return torch.randint(-2, 3, shape).to(dtype)


def with_scales(*shape, rows=128):
    """e4m3 integers, a power of two for each block, and their product."""
    x = integers(*shape, dtype=FP8)
    scales = 2.0 ** torch.randint(-2, 2, (*shape[:-2], -(-shape[-2] // rows), -(-shape[-1] // 128)))
    spread = scales.repeat_interleave(rows, -2).repeat_interleave(128, -1)[..., : shape[-2], : shape[-1]]
    return x, scales, x.double() * spread


def simulator(target="sm_90a", sm_count=3, **options):
    return km.options(backend="simulator", target=target, sm_count=sm_count, **options)


def mixture(tokens, count=5, top=3, k=200, n=136):
    weights, ids = (torch.rand(tokens, count) * torch.linspace(1, 0.3, count)).topk(top)
    return [integers(tokens, k) / 4, integers(count, 2 * n, k) / 8, integers(count, k, n) / 8, weights, ids]


def reference(*operands, **keywords):
    with km.options(backend="reference"):
        return km.fused_experts(*operands, **keywords).double()


@pytest.mark.parametrize(
    "config",
    [
        {"m": 128, "n": 256, "swap": 0, "cluster": 2},
        {"m": 192, "n": 64, "swap": 0},
        {"m": 128, "n": 64, "swap": 0, "warps_m": 4, "ping_pong": 1},
        {"m": 128, "n": 128, "swap": 0, "stream_k": 1},
        {"m": 64, "n": 32, "swap": 0, "split_k": 2},
        {"m": 192, "n": 24, "swap": 1, "warps_m": 4, "cluster_n": 2},
        {"m": 128, "n": 8, "swap": 1, "split_k": 8},
        {"m": 128, "n": 176, "swap": 0},
        {"m": 128, "n": 224, "swap": 0},
        {"m": 192, "n": 128, "swap": 0, "cluster_n": 2},
        {"m": 128, "n": 160, "swap": 1, "least_n": 128},
    ],
    ids=str,
)
def test_block_scales_follow_every_kind_of_tile(config):
    draw = random.Random(str(config))
    w, scale_w, real_w = with_scales(328, 704)
    for rows in (draw.randint(1, 60), draw.randint(130, 300)):
        x, scale_x, real_x = with_scales(rows, 704, rows=1)
        bias = integers(328, dtype=F32)
        with simulator(sm_count=draw.choice([4, 7]), ordering="random"):
            actual = km.gemm(x, w.T, scale_a=scale_x, scale_b=scale_w.T, bias=bias, out_dtype=F32, config=config)
        assert torch.equal(actual.double(), real_x @ real_w.T + bias)


@pytest.mark.parametrize(
    ("config", "launches"), [({"m": 128, "n": 256, "swap": 0}, 1), ({"m": 128, "n": 16, "swap": 1}, 2)], ids=str
)
def test_quantising_gives_what_quantize_blocks_would(config, launches):
    (x, scale_x, _), (w, scale_w, _) = with_scales(150, 256, rows=1), with_scales(512, 256)
    keywords = {"scale_x": scale_x / 64, "scale_w": scale_w, "config": config}
    with simulator():
        assert len(km.inspect(km.gated_gemm, x, w, quantize=True, **keywords).kernels) == launches
        values, scales = km.gated_gemm(x, w, quantize=True, **keywords)
        expected = km.quantize_blocks(km.gated_gemm(x, w, **keywords))
    assert torch.equal(values.float(), expected[0].float())
    assert torch.equal(scales, expected[1])


@pytest.mark.parametrize(("target", "m", "n"), TILES)
def test_groups_with_block_scales(target, m, n):
    ends = torch.tensor([0, 70, 71, 71, 210])
    (a, scale_a, real_a), (b, scale_b, real_b) = with_scales(215, 320, rows=1), with_scales(5, 264, 320)
    out = torch.zeros(215, 264)
    with simulator(target, ordering="late"):
        km.grouped_gemm(a, b.mT, ends, scale_a=scale_a, scale_b=scale_b.mT, out=out, config={"m": m, "n": n})
    parts = [real_a[i:j] @ matrix.T for matrix, (i, j) in zip(real_b, pairwise([0, *ends.tolist()]))]
    assert torch.equal(out[:210].double(), torch.cat(parts))
    assert not out[210:].any()


@pytest.mark.parametrize(("target", "m", "n"), [*TILES, ("sm_75", 16, 64), ("sm_75", 128, 128)])
def test_experts_with_each_tile(target, m, n):
    p = mixture(90)
    with simulator(target, ordering="late"):
        assert_close(km.fused_experts(*p, config={"m": m, "n": n}), reference(*p), 1e-3)


@pytest.mark.parametrize("stages", [2, 3])
def test_gathered_rows_with_few_stages(stages):
    p = mixture(70, k=72)
    with simulator(ordering="late", sm_count=2):
        assert_close(km.fused_experts(*p, config={"m": 64, "stages": stages}), reference(*p), 1e-3)


@pytest.mark.parametrize(("m", "n"), [(64, 64), (128, 256)])
def test_scaled_experts_round_as_the_reference_does(m, n):
    x, _, _, weights, ids = mixture(80, k=256)
    (w13, w13_scale, _), (w2, w2_scale, _) = with_scales(5, 256, 256), with_scales(5, 256, 128)
    p, scales = (x.to(BF16), w13, w2, weights, ids), {"w13_scale": w13_scale / 8, "w2_scale": w2_scale}
    with simulator():
        assert_close(km.fused_experts(*p, **scales, config={"m": m, "n": n}), reference(*p, **scales), 1e-2)


@pytest.mark.parametrize("target", ["sm_80", "sm_90a"])
def test_any_offsets_stay_inside_the_tensors(target):
    """The simulator reports any access outside them, and any two blocks that write one element."""
    draw = random.Random(target)
    a, b = integers(100, 40), integers(300, 40, 24)
    for _ in range(3):
        ends = torch.tensor([draw.randint(-50, group // 2) for group in range(300)])
        ends[draw.randrange(300)] = draw.choice([-(2**40), 2**40, 2**31, 0])
        actual, expected = torch.zeros(24, 100).T, torch.zeros(100, 24)
        with simulator(target):
            km.grouped_gemm(a, b, ends, out=actual)
        bounds = [0, *ends.clamp(0, 100).cummax(0).values.tolist()]
        for matrix, (i, j) in zip(b, pairwise(bounds)):
            expected[i:j] = a[i:j].float() @ matrix.float()
        assert torch.equal(actual, expected)
        with km.options(backend="reference"):
            assert torch.equal(km.grouped_gemm(a, b, ends, out=torch.zeros(100, 24)), expected)


@pytest.mark.parametrize("target", ["sm_80", "sm_90a"])
def test_any_id_that_names_no_expert_is_skipped(target):
    p = mixture(30, k=36, n=20)
    skipped = p[4].clone()
    for token, wrong in enumerate([5, -2, 2**32, 2**32 + 1, -(2**63)]):
        p[4][token, token % 3], skipped[token, token % 3] = wrong, -1
    out = Guarded((30, 36), F16)
    with simulator(target):
        km.fused_experts(*p, out=out.tensor)
    assert_close(out.tensor, reference(*p[:4], skipped), 1e-3)
    out.assert_margins_intact()


def test_the_result_may_replace_the_input_and_the_gate_has_its_settings():
    x, w13, w2, weights, ids = mixture(9, top=1)
    gate, up = torch.einsum("tnk,tk->tn", w13[ids[:, 0]].double(), x.double()).chunk(2, 1)
    hidden = gated(torch.cat([gate.clamp(max=0.5), up.clamp(-0.5, 0.5) + 1], 1), "silu")
    expected = weights * torch.einsum("tkn,tn->tk", w2[ids[:, 0]].double(), hidden)
    with simulator():
        km.fused_experts(x, w13, w2, weights, ids, limit=0.5, shift=1.0, out=x)
    assert_close(x, expected, 1.5e-3)


def test_no_tokens_and_no_choices():
    x, w13, w2, weights, ids = mixture(4)
    with simulator():
        assert km.fused_experts(x[:0], w13, w2, weights[:0], ids[:0]).shape == (0, 200)
        assert not km.fused_experts(x, w13, w2, weights[:, :0], ids[:, :0]).any()


def test_a_new_token_count_compiles_nothing_after_warmup():
    with simulator():
        km.warmup(km.fused_experts, *mixture(4, k=64, n=32))
        before = km.statistics()
        km.fused_experts(*mixture(333, k=64, n=32))
    assert km.statistics() == before


def test_wrong_offsets_are_found_when_asked():
    with simulator(check=True), pytest.raises(ValueError, match=r"offsets\[1\] is 2; it must be from 3"):
        km.grouped_gemm(integers(4, 16), integers(2, 16, 16), torch.tensor([3, 2]))


@pytest.mark.parametrize(
    ("position", "wrong", "message"),
    [
        (1, lambda w13: w13[:, 1:], "w13 has shape"),
        (1, lambda w13: w13[0], "w13 has shape"),
        (2, lambda w2: w2.mT, "w2 has shape"),
        (2, lambda w2: w2.bfloat16(), "w2 has type"),
        (3, lambda weights: weights[1:], "topk_weights has shape"),
        (4, lambda ids: ids.float(), "topk_ids has type"),
        (0, lambda x: x.float(), "x has type"),
    ],
)
def test_wrong_operands_of_experts_are_named(position, wrong, message):
    p = mixture(4)
    p[position] = wrong(p[position])
    with simulator(), pytest.raises((TypeError, ValueError), match=message):
        km.fused_experts(*p)


def test_wrong_scales_and_targets_are_named():
    (x, scale_x, _), (w, scale_w, _) = with_scales(4, 256, rows=1), with_scales(384, 256)
    with simulator():
        with pytest.raises(ValueError, match=r"scale_b has shape \[3, 2\]; it must be \[2, 3\]"):
            km.gemm(x, w.T, scale_a=scale_x, scale_b=scale_w)
        with pytest.raises(ValueError, match="scale_a is None"):
            km.gemm(x, w.T, scale_b=scale_w.T)
        with pytest.raises(ValueError, match="d is a multiple of 128"):
            km.gated_gemm(x, w, scale_x=scale_x, scale_w=scale_w)
        with pytest.raises(ValueError, match="needs both scale_a and scale_b"):
            km.grouped_gemm(x, w.T[None], torch.tensor([4]), scale_a=scale_x)
        with pytest.raises(km.CompileError, match="only m, n and stages"):
            km.fused_experts(*mixture(4), config={"swap": 1})
    with simulator("sm_80"), pytest.raises(km.CompileError, match="sm_80 has no tensor cores for e4m3"):
        km.gemm(x, w.T, scale_a=scale_x, scale_b=scale_w.T)
