"""Random calls of every schedule, each large enough to fill a GPU."""

import math
import random
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import kernel_mlir as km
import oracle
import torch
from oracle import BF16, F16, F32, FP8, gated, l2norm, offsets


class Case(NamedTuple):
    name: str
    call: Callable
    """Returns a tensor, or a tuple of them."""
    expected: Callable
    """The first of those, found another way."""
    tolerance: float


class Schedule(NamedTuple):
    draw: Callable
    """Takes a `random.Random` and the target's 16-bit type, and returns a Case."""
    kernel: str
    """A pattern for the last kernel that each call launches."""
    targets: tuple[str, ...] = ("sm_75", "sm_80", "sm_86", "sm_89", "sm_90a")


def between(draw, low, high):
    """Uniform in the logarithm."""
    return round(math.exp(draw.uniform(math.log(low), math.log(high))))


def activation(draw, dtype, width=2048, by_columns=False, rows=(1000, 6000)):
    rows = between(draw, *rows)
    x = torch.randn(2 * width, rows, dtype=dtype).T if by_columns else torch.randn(rows, 2 * width, dtype=dtype)
    return Case(f"{rows}x{width}", partial(km.silu_and_mul, x), partial(gated, x, "silu"), 4e-3)


def block_quant(draw, dtype):
    x = torch.randn(between(draw, 1000, 6000), 4096, dtype=dtype)

    def expected():
        y = gated(x, "silu").unflatten(1, (-1, 128))
        return (448 * y / y.abs().amax(-1, keepdim=True)).flatten(1)

    return Case(f"{len(x)} rows", partial(km.silu_and_mul_block_quant, x), expected, 4e-2)


def rms_norm(draw: random.Random, dtype: torch.dtype, width: int = 4096) -> Case:
    x, gate = torch.randn(2, between(draw, 1000, 6000) * 4096 // width, width, dtype=dtype)
    weight = torch.randn(width, dtype=dtype)

    def expected() -> torch.Tensor:
        return torch.rms_norm(x.double(), (width,), weight.double(), 1e-6) * torch.nn.functional.silu(gate.double())

    return Case(f"{len(x)}x{width}", partial(km.rms_norm, x, weight, gate=gate), expected, 4e-3)


def gemm(draw, dtype, rows=(600, 4000), n=4096, k=1024, config=None, element=None, residual=False):
    m, k = between(draw, *rows), k + 128 * draw.randrange(4)
    x, w = (torch.randn(count, k).to(element or dtype) for count in (m, n))
    extras = {"c": torch.randn(m, n, dtype=dtype), "beta": 1.0} if residual else {}

    def expected():
        return x.double() @ w.double().T + extras.get("c", 0)

    return Case(f"{m}x{n}x{k}", partial(km.gemm, x, w.T, config=config, **extras), expected, 4e-3)


def gated_gemm(draw, dtype, rows=3000):
    x, w = torch.randn(between(draw, 1, rows), 1024, dtype=dtype) / 32, torch.randn(2 * 4864, 1024, dtype=dtype)
    return Case(f"{len(x)} rows", partial(km.gated_gemm, x, w), lambda: gated(x.double() @ w.double().T, "silu"), 4e-3)


def in_blocks(*shape, rows=128):
    """e4m3 values, their scales, and the product of the two."""
    values = torch.randn(shape).to(FP8)
    scales = (0.5 + torch.rand(*shape[:-2], shape[-2] // rows, shape[-1] // 128)) / shape[-1] ** 0.25
    return values, scales, values.float() * scales.repeat_interleave(rows, -2).repeat_interleave(128, -1)


def scaled_gemm(draw, dtype, quantises=False, rows=5000):
    x, scale_x, real_x = in_blocks(between(draw, 1, rows), 1024, rows=1)
    w, scale_w, real_w = in_blocks(4096, 1024)
    if not quantises:
        call = partial(km.gemm, x, w.T, scale_a=scale_x, scale_b=scale_w.T)
        return Case(f"{len(x)} rows", call, lambda: real_x.double() @ real_w.double().T, 4e-3)

    def expected():
        y = gated(real_x.double() @ real_w.double().T, "silu").unflatten(1, (-1, 128))
        return (448 * y / y.abs().amax(-1, keepdim=True)).flatten(1)

    call = partial(km.gated_gemm, x, w, scale_x=scale_x, scale_w=scale_w, quantize=True)
    return Case(f"{len(x)} rows", call, expected, 4e-2)


def grouped_gemm(draw, dtype):
    sizes = [draw.choice([0, between(draw, 1, 600)]) for _ in range(23)] + [1]
    a, b = torch.randn(sum(sizes), 520, dtype=dtype), torch.randn(24, 1000, 520, dtype=dtype).mT
    call = partial(km.grouped_gemm, a, b, offsets(sizes, torch.int32)[1:])
    return Case(
        f"{len(a)} rows", call, lambda: torch.cat([x.double() @ w.double() for x, w in zip(a.split(sizes), b)]), 4e-3
    )


def experts(draw, dtype, is_scaled=False):
    x = torch.randn(between(draw, 1, 3000), 1024, dtype=dtype)
    weights, ids = (torch.rand(len(x), 16) * torch.linspace(1, 0.5, 16)).topk(4)
    (w13, w13_scale, real_13), (w2, w2_scale, real_2) = in_blocks(16, 768, 1024), in_blocks(16, 1024, 384)
    scales = {"w13_scale": w13_scale / 8, "w2_scale": w2_scale} if is_scaled else {}
    real_13 /= 8
    if not is_scaled:
        w13, w2 = real_13, real_2 = real_13.to(dtype), real_2.to(dtype)

    def expected():
        shares = torch.zeros(len(x), 16).scatter_(1, ids, weights).double()
        each = (gated(x.double() @ up.double().T, "silu") @ down.double().T for up, down in zip(real_13, real_2))
        return sum(share[:, None] * y for share, y in zip(shares.T, each))

    call = partial(km.fused_experts, x, w13, w2, weights, ids, **scales)
    return Case(f"{len(x)} tokens", call, expected, 7e-2 if is_scaled else 9e-3)


def chunked_delta_rule(q, k, v, g, beta, initial_state, cu_seqlens):
    """In f64, 256 tokens at a time: the oracle's token by token would take minutes."""
    q, k = (x.double().repeat_interleave(v.shape[1] // x.shape[1], dim=1) for x in (q, k))
    by_head = [x.double().transpose(0, 1) for x in (q, k, v, g[..., None], beta[..., None])]
    outputs, scale = [], q.shape[-1] ** -0.5
    for state, begin, end in zip(initial_state.double().mT, cu_seqlens.tolist(), cu_seqlens[1:].tolist()):
        for first in range(begin, end, 256):
            q, k, v, g, beta = (x[:, first : min(first + 256, end)] for x in by_head)
            total = g.cumsum(1)
            decay, last = (total - total.mT).tril().exp().tril(), total[:, -1:]
            wanted = beta * (v - total.exp() * (k @ state))
            update = torch.linalg.solve_triangular(beta * decay * (k @ k.mT), wanted, upper=False, unitriangular=True)
            outputs.append(total.exp() * (q @ state) + (decay * (q @ k.mT)) @ update)
            state = last.exp() * state + k.mT @ ((last - total).exp() * update)
    return scale * torch.cat(outputs, 1).transpose(0, 1)


def delta_rule(
    draw,
    dtype,
    sequences=(9, 40),
    tokens=(20, 500),
    heads=(8, 16),
    size=128,
    short=0,
    rates=(0, 0.01, 0.1),
    pauses=False,
    **options,
):
    lengths = [between(draw, *tokens) for _ in range(draw.randint(*sequences))]
    for _ in range(short):
        lengths.insert(draw.randint(0, len(lengths)), draw.choice([0, 1, 1, 4]))
    count, normalises = sum(lengths), draw.random() < 0.5
    dtype = draw.choice([F16, dtype])
    q, k = (l2norm(torch.randn(count, heads[0], size)).to(dtype) for _ in "qk")
    inputs = {
        "v": torch.randn(count, heads[1], 128, dtype=dtype),
        "g": -torch.tensor(draw.choice(rates)) * torch.rand(count, heads[1]),
        "beta": torch.rand(count, heads[1]),
        "initial_state": torch.randn(len(lengths), heads[1], 128, size),
        "cu_seqlens": offsets(lengths),
    }
    # Between its rare values a row is only what it remembers, which a warm-up from zero loses.
    if pauses:
        inputs["v"][torch.arange(count) % 700 != 0, ::2, 0] = 0
    options |= {"gate": "log", "output_final_state": True, "use_qk_l2norm_in_kernel": normalises}
    return Case(
        f"{dtype} {lengths}, l2norm={normalises}",
        partial(km.chunk_gated_delta_rule, q, k, **inputs, **options),
        lambda: chunked_delta_rule(*((l2norm(q), l2norm(k)) if normalises else (q, k)), **inputs),
        9e-3 if dtype == BF16 else 1.5e-3,
    )


def decode(draw, dtype, sequences=(40, 130), steps=0, by_columns=False):
    """From a pool that is only read, so that each call repeats the last. With `steps`, it speculates."""
    lengths = [draw.randint(1, steps or 1) for _ in range(draw.randint(*sequences))]
    count, state_dtype, shape = sum(lengths), draw.choice([F32, dtype]), (len(lengths), steps or 1)
    q, k = (torch.randn(count, 8, 128, dtype=dtype) for _ in "qk")
    inputs = {
        "v": torch.randn(count, 16, 128, dtype=dtype),
        "g": -torch.rand(count, 16),
        "beta": torch.rand(count, 16),
        "cu_seqlens": offsets(lengths),
    }
    slots, accepted = torch.randperm(math.prod(shape)).view(shape), torch.randint(shape[1], shape[:1]) + 1
    pool, written = (torch.randn(slots.numel(), 16, 128, 128, dtype=state_dtype) for _ in range(2))
    pool, written = (pool.mT, written.mT) if by_columns else (pool, written)
    options = {"state_indices": slots, "num_accepted_tokens": accepted} if steps else {"state_indices": slots[:, 0]}
    options |= {"gate": "log", "output_final_state": True, "use_qk_l2norm_in_kernel": True}
    starts = slots.gather(1, accepted[:, None] - 1)[:, 0]

    def call():
        output, states = km.chunk_gated_delta_rule(q, k, **inputs, initial_state=pool, output_state=written, **options)
        return output, states.clone()

    return Case(
        f"{len(lengths)} sequences, {state_dtype}",
        call,
        lambda: chunked_delta_rule(l2norm(q), l2norm(k), **inputs, initial_state=pool[starts]),
        4e-3 if dtype == BF16 else 5e-4,
    )


def convolved(x: torch.Tensor, weight: torch.Tensor, history: torch.Tensor, lengths: list[int]) -> torch.Tensor:
    padded = [torch.cat([before.T, rows]).double() for before, rows in zip(history, x.split(lengths))]
    sums = [sum(weight[:, j] * rows[j : len(rows) - 3 + j] for j in range(4)) for rows in padded]
    return torch.nn.functional.silu(torch.cat(sums))


def convolution(draw: random.Random, dtype: torch.dtype, longest: int = 1000) -> Case:
    """Each call starts from a copy of the history, so that it repeats the last."""
    lengths = [between(draw, 1, longest) for _ in range(draw.randint(20, 100))]
    x, weight, starts = torch.randn(sum(lengths), 2056, dtype=dtype), torch.randn(2056, 4), offsets(lengths)
    history = torch.randn(len(lengths), 2056, 3, dtype=dtype)
    history = draw.choice([history, history.mT.contiguous().mT])

    def call() -> tuple[torch.Tensor, ...]:
        updated = history.clone()
        return km.causal_conv1d(x, weight, cu_seqlens=starts, conv_state=updated), updated

    return Case(f"{lengths}", call, partial(convolved, x, weight, history, lengths), 4e-3)


def delta_layer(draw: random.Random, dtype: torch.dtype, sequences: tuple[int, int], longest: int = 1) -> Case:
    lengths = [draw.randint(1, longest) for _ in range(draw.randint(*sequences))]
    qkv, z, a, b = torch.randn(sum(lengths), 6176, dtype=dtype).split([4096, 2048, 16, 16], 1)
    z, starts = z.unflatten(1, (16, 128)), offsets(lengths)
    weight, a_log, dt_bias, norm = torch.randn(4096, 4) / 2, torch.randn(16) - 3, torch.randn(16), torch.randn(128)
    history, state = torch.randn(len(lengths), 4096, 3, dtype=dtype), torch.randn(len(lengths), 16, 128, 128)

    def call() -> tuple[torch.Tensor, ...]:
        states = {"conv_state": history.clone(), "state": state.clone()}
        result = km.gated_delta_layer(qkv, z, a, b, weight, a_log, dt_bias, norm, **states, cu_seqlens=starts)
        return result, *states.values()

    def expected() -> torch.Tensor:
        q, k, v = convolved(qkv, weight, history, lengths).unflatten(1, (32, 128)).split([8, 8, 16], 1)
        g = -a_log.exp() * torch.nn.functional.softplus(a.double() + dt_bias)
        o = chunked_delta_rule(l2norm(q), l2norm(k), v, g, b.double().sigmoid(), state, starts)
        return torch.rms_norm(o, (128,), norm.double(), 1e-6) * torch.nn.functional.silu(z.double())

    return Case(f"{lengths}", call, expected, 1.8e-2 if dtype == BF16 else 3e-3)


def column_gates(
    draw: random.Random,
    dtype: torch.dtype,
    tokens: tuple[int, int] = (1, 400),
    sequences: tuple[int, int] = (9, 24),
    is_bounded: bool = False,
) -> Case:
    lengths = [between(draw, *tokens) for _ in range(draw.randint(*sequences))]
    q, k, v = torch.randn(3, sum(lengths), 16, 128, dtype=dtype)
    g = -torch.rand(sum(lengths), 16, 128) * torch.where(torch.rand(16, 128) < 0.3, draw.choice([5, 60]), 0.02)
    rest = torch.rand(sum(lengths), 16), None, torch.randn(len(lengths), 16, 128, 128)
    given, options = g, {"gate": "log"}
    if is_bounded:
        given, bias = torch.randn_like(g), 6 * torch.randn(16, 128)
        g = -5 * torch.sigmoid(given + bias)
        options = {"gate": "raw", "A_log": torch.zeros(16), "dt_bias": bias, "lower_bound": -5.0}
    return Case(
        f"{lengths}",
        partial(km.chunk_gated_delta_rule, q, k, v, given, *rest, True, offsets(lengths), True, **options),
        lambda: oracle.delta_rule(l2norm(q), l2norm(k), v, g.double().exp(), *rest, offsets(lengths))[0],
        9e-3 if dtype == BF16 else 1.5e-3,
    )


HOPPER = ("sm_90a",)
FEW_ROWS = {"n": 12288, "k": 2048}
STREAM_K = {"m": 128, "n": 128, "swap": 1, "stream_k": 1}
PING_PONG = {"m": 128, "n": 128, "swap": 0, "ping_pong": 1}
SHARED_WEIGHTS = {"m": 192, "n": 88, "warps_m": 12, "swap": 1, "cluster_n": 2}
SHARED_ROWS = {"m": 64, "n": 96, "swap": 1, "cluster": 4}
NARROWING = {"m": 128, "n": 160, "swap": 1, "least_n": 128, "stream_k": 4}
READ_SPLIT = {"m": 64, "n": 24, "swap": 1, "split_k": 4}
LONG = {"sequences": (1, 1), "tokens": (3000, 9000), "heads": (4, 8)}
RAGGED = {"sequences": (2, 3), "tokens": (2100, 12000), "heads": (16, 32), "short": 3}
FORGETFUL = {"sequences": (1, 1), "tokens": (9000, 20000), "heads": (8, 16), "rates": (0.2, 1)}
UNEVEN = {"sequences": (1, 2), "tokens": (9000, 14000), "heads": (8, 16), "rates": ([1e-4, 0.2, 5, 0.05] * 4,)}
ONE_LONG = {"sequences": (1, 1), "tokens": (2048, 2600)}
SCHEDULES = {
    "activation": Schedule(activation, r"activation.*d2048$"),
    "small activation": Schedule(partial(activation, rows=(1, 300)), r"activation.*d2048$", HOPPER),
    "unaligned activation": Schedule(partial(activation, width=1711), r"activation.*d1711$"),
    "column-major activation": Schedule(partial(activation, by_columns=True), "by_columns"),
    "block quantisation": Schedule(block_quant, "activation.*e4m3", ("sm_89", "sm_90a")),
    "short rows": Schedule(partial(rms_norm, width=128), r"rows.*d128$"),
    "rows across warps": Schedule(rms_norm, r"rows.*d4096$"),
    "streamed rows": Schedule(partial(rms_norm, width=50257), r"rows.*d50257$"),
    "gemm": Schedule(gemm, r"^(sum_)?gemm_b?f16"),
    "decoding gemm": Schedule(partial(gemm, rows=(1, 128), k=3072), r"^(sum_)?gemm_bf16", HOPPER),
    "residual gemm": Schedule(partial(gemm, residual=True), "epilogue"),
    "unaligned gemm": Schedule(partial(gemm, n=4097, k=1027), r"^(sum_)?gemm_b?f16"),
    "direct gemm": Schedule(partial(gemm, rows=(1, 8), config={"stages": 0}, **FEW_ROWS), "direct"),
    "swapped gemm": Schedule(partial(gemm, rows=(9, 64), config={"swap": 1}, **FEW_ROWS), "swap", HOPPER),
    "split gemm": Schedule(partial(gemm, rows=(20, 300), k=4096, config={"split_k": 4}), "split4", HOPPER),
    "multicast gemm": Schedule(partial(gemm, config={"m": 128, "n": 256, "cluster": 2}), "128x256", HOPPER),
    "split gemm, few columns": Schedule(partial(gemm, rows=(9, 60), config=READ_SPLIT), "split4", HOPPER),
    "gemm with shared weights": Schedule(partial(gemm, config=SHARED_WEIGHTS), "192x88", HOPPER),
    "gemm with shared rows": Schedule(partial(gemm, config=SHARED_ROWS), "64x96", HOPPER),
    "stream-K gemm": Schedule(partial(gemm, rows=(130, 250), k=2048, config=STREAM_K), "^sum_", HOPPER),
    "narrowing gemm": Schedule(partial(gemm, config=NARROWING), r"128x(\d+of)?160x", HOPPER),
    "ping-pong gemm": Schedule(partial(gemm, residual=True, config=PING_PONG), "pingpong", HOPPER),
    "f32 router": Schedule(partial(gemm, rows=(40, 100), n=256, k=7168, element=F32), "^sum_.*fma"),
    "direct f32 gemm": Schedule(partial(gemm, rows=(1, 2), n=1024, k=7168, element=F32), "direct"),
    "e4m3 gemm": Schedule(partial(gemm, element=FP8), "gemm_e4m3", ("sm_89", "sm_90a")),
    "f32 gemm": Schedule(partial(gemm, rows=(500, 1500), k=128, element=F32), "fma"),
    "gated gemm": Schedule(gated_gemm, "gated_gemm"),
    "decoding gated gemm": Schedule(partial(gated_gemm, rows=64), "gated_gemm", HOPPER),
    "decoding block-scaled gemm": Schedule(partial(scaled_gemm, rows=64), "scaled_gemm", HOPPER),
    "block-scaled gemm": Schedule(scaled_gemm, "scaled_gemm", ("sm_89", "sm_90a")),
    "quantising gemm": Schedule(partial(scaled_gemm, quantises=True), "scaled_gated|quantise", ("sm_89", "sm_90a")),
    "grouped gemm": Schedule(grouped_gemm, "grouped_gemm"),
    "experts": Schedule(experts, "sum_choices"),
    "block-scaled experts": Schedule(partial(experts, is_scaled=True), "sum_choices", ("sm_89", "sm_90a")),
    "delta rule": Schedule(delta_rule, "delta_rule"),
    "narrow delta rule": Schedule(partial(delta_rule, config={"value_slice": 64}), "x64$", HOPPER),
    "unsplit delta rule": Schedule(partial(delta_rule, heads=(16, 32), batch_invariant=True), "x128$", HOPPER),
    "split delta rule": Schedule(partial(delta_rule, **LONG), "delta_rule"),
    "warmed-up delta rule": Schedule(partial(delta_rule, **FORGETFUL), "delta_redo", HOPPER),
    "redone delta rule": Schedule(partial(delta_rule, **FORGETFUL, pauses=True), "delta_redo", HOPPER),
    "delta rule with uneven heads": Schedule(partial(delta_rule, **UNEVEN), "delta_redo", HOPPER),
    "mixed delta rule": Schedule(partial(delta_rule, sequences=(1, 3), tokens=(300, 3000), short=60), "delta_short"),
    "planned delta rule": Schedule(partial(delta_rule, **RAGGED), "delta_narrow", HOPPER),
    "decode": Schedule(decode, "delta_decode"),
    "small decode": Schedule(partial(decode, sequences=(1, 2)), "delta_decode.*_16x4x16$"),
    "decode by columns": Schedule(partial(decode, by_columns=True), "delta_decode"),
    "speculation": Schedule(partial(decode, sequences=(20, 40), steps=4), "delta_decode"),
    "decode with column gates": Schedule(partial(column_gates, tokens=(1, 1)), "delta_decode"),
    "column gates": Schedule(column_gates, "delta_rule.*_16x"),
    "bounded column gates": Schedule(partial(column_gates, is_bounded=True), "delta_rule.*_16x"),
    "narrow column gates": Schedule(partial(column_gates, tokens=(100, 900), sequences=(2, 4)), "_16x64$", HOPPER),
    "split column gates": Schedule(partial(column_gates, **ONE_LONG), "_16x128$", HOPPER),
    "split bounded column gates": Schedule(partial(column_gates, **ONE_LONG, is_bounded=True), "_16x128$", HOPPER),
    "convolution": Schedule(convolution, "causal_conv1d"),
    "decoding convolution": Schedule(partial(convolution, longest=1), "causal_conv1d"),
    "decoding layer": Schedule(partial(delta_layer, sequences=(20, 100)), "delta_layer"),
    "layer": Schedule(partial(delta_layer, sequences=(3, 12), longest=600), "^rows"),
    "long-keyed delta rule": Schedule(partial(delta_rule, size=160), "k160", HOPPER),
    "longest-keyed delta rule": Schedule(partial(delta_rule, heads=(4, 8), size=256), "k256", HOPPER),
    "wide delta rule": Schedule(partial(delta_rule, heads=(4, 8), size=224), "k224", ("sm_80", "sm_90a")),
}
