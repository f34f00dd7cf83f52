"""All between a Qwen3.5 layer's projections, beside a call for each step. Its inputs are views of one projection."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import kernel_mlir as km
import torch
import torch.nn.functional as F
from torch import Tensor

from . import convolution, delta_decode, delta_rule, norm
from .harness import Case, Contender
from .peers import optional

SIZE = 128
HEADS = [(16, 32), (16, 48), (4, 8)]
BATCHES = [(1, 1), (8, 1), (32, 1), (128, 1), (256, 1), (1, 2048), (1, 8192), (8, 1024)]


def make_inputs(key_heads: int, heads: int, sequences: int, length: int) -> SimpleNamespace:
    channels = (2 * key_heads + heads) * SIZE
    x = convolution.make_inputs(sequences, length, channels)
    projected = torch.randn(sequences * length, channels + heads * SIZE, dtype=torch.bfloat16)
    x.x, x.z = projected[:, :channels], projected[:, channels:].unflatten(1, (heads, SIZE))
    x.a, x.b = torch.randn(2, sequences * length, heads, dtype=torch.bfloat16)
    x.a_log, x.dt_bias, x.norm_weight = torch.randn(heads) - 3, torch.randn(heads), torch.randn(SIZE).bfloat16()
    x.pool = torch.randn(1 + sequences, heads, SIZE, SIZE)
    x.gathered, x.gathered_history = x.pool[x.slots], F.pad(x.history[x.slots], (1, 0)).contiguous()
    return x


def split(mixed: Tensor, x: SimpleNamespace) -> list[Tensor]:
    heads = mixed.unflatten(-1, (-1, SIZE))
    return [*heads[..., : -len(x.a_log), :].chunk(2, -2), heads[..., -len(x.a_log) :, :]]


def expected(x: SimpleNamespace) -> list[Tensor]:
    q, k, v = split(convolution.expected(x)[0], x)
    rule = SimpleNamespace(q=delta_rule.l2norm(q), k=delta_rule.l2norm(k), v=v, beta=x.b.double().sigmoid())
    rule.log_gate = -x.a_log.double().exp() * F.softplus(x.a.double() + x.dt_bias)
    rule.state, rule.lengths = x.gathered, x.cu_seqlens.diff().tolist()
    rule.options = {"use_qk_l2norm_in_kernel": False}
    return [norm.rms_norm(delta_rule.expected(rule)[0], x.norm_weight.double(), x.z)]


def ours(x: SimpleNamespace, config: object) -> Any:
    if config is not None:
        raise ValueError("gated_delta_layer takes no config")
    states = {"conv_state": x.history, "state": x.pool, "state_indices": x.slots, "cu_seqlens": x.cu_seqlens}
    return km.gated_delta_layer(x.x, x.z, x.a, x.b, x.weight, x.a_log, x.dt_bias, x.norm_weight, **states)


def in_three_calls(x: SimpleNamespace) -> Any:
    options = {"gate": "raw", "A_log": x.a_log, "dt_bias": x.dt_bias, "beta_sigmoid": True}
    options |= {"initial_state": x.pool, "output_state": x.pool, "state_indices": x.slots, "cu_seqlens": x.cu_seqlens}
    q, k, v = split(convolution.ours(x, None), x)
    o = km.chunk_gated_delta_rule(q, k, v, x.a, x.b, use_qk_l2norm_in_kernel=True, **options)
    return km.rms_norm(o, x.norm_weight, gate=x.z, out=o)


def decoding_by_vllm(sequences: int) -> dict[str, Contender]:
    rule = optional(f"{delta_decode.VLLM}.fused_recurrent")
    convolve, normalise = convolution.by_vllm(sequences, 1), norm.by_vllm()
    if not (rule and convolve and normalise):
        return {}

    def call(x: SimpleNamespace) -> Any:
        o = x.z.new_empty(sequences, 1, *x.z.shape[1:])
        operands = (convolve(x), x.a, x.b, x.a_log, x.dt_bias, SIZE**-0.5, x.pool, o, x.slots, True)
        rule.fused_recurrent_gated_delta_rule_packed_decode(*operands)
        return normalise(o[:, 0], x.norm_weight, x.z)

    return {"vLLM": Contender(call)}


def prefill_by_vllm(key_heads: int, sequences: int, length: int) -> dict[str, Contender]:
    """Its steps on Hopper, where FlashInfer has the delta rule. The states come already gathered."""
    between, rule = optional(f"{delta_decode.VLLM}.fused_gdn_prefill_post_conv"), optional("flashinfer.gdn_prefill")
    convolve, normalise = convolution.by_vllm(sequences, length), norm.by_vllm()
    if not (between and rule and convolve and normalise):
        return {}

    def call(x: SimpleNamespace) -> Any:
        gates = (x.a, x.b, x.a_log, x.dt_bias)
        prepared = between.fused_post_conv_prep(convolve(x), *gates, key_heads, SIZE, SIZE, output_g_exp=True)
        p = SimpleNamespace(**dict(zip(("q", "k", "v", "gate", "beta"), prepared)), state=x.gathered)
        p.cu_seqlens = delta_rule.bounds_of((length,) * sequences, x.z.device)
        p.options = {"use_qk_l2norm_in_kernel": False}
        return normalise(delta_rule.packed_call(rule.chunk_gated_delta_rule, p)[0], x.norm_weight, x.z)

    return {"vLLM": Contender(call)}


def rule_cases() -> list[Case]:
    """These make the calls of FlashInfer that the layer's peer makes."""
    return [delta_rule.case((*heads, *batch)) for heads in HEADS for batch in BATCHES if batch[1] > 1]


def peers(key_heads: int, sequences: int, length: int) -> dict[str, Contender]:
    found = {"our three calls": Contender(in_three_calls, compiles=False)}
    found |= decoding_by_vllm(sequences) if length == 1 else prefill_by_vllm(key_heads, sequences, length)
    rule, gated = optional("fla.ops.gated_delta_rule"), optional("fla.modules.norm.fused_norm_gate")
    convolve = convolution.by_fla(sequences, length)
    if not (rule and gated and convolve):
        return found
    flags = ("output_final_state", "use_qk_l2norm_in_kernel", "use_gate_in_kernel", "use_beta_sigmoid_in_kernel")
    step = rule.fused_recurrent_gated_delta_rule if length == 1 else rule.chunk_gated_delta_rule

    def call(x: SimpleNamespace) -> Any:
        a, b, mixed = (each.unflatten(0, (sequences, length)) for each in (x.a, x.b, convolve(x)))
        given = {"g": a, "beta": b, "A_log": x.a_log, "dt_bias": x.dt_bias, "initial_state": x.gathered}
        o = step(*split(mixed, x), **given, **dict.fromkeys(flags, True), state_v_first=True)[0]
        return gated.rms_norm_gated(o.flatten(0, 1), x.z, x.norm_weight, None, "swish", eps=1e-6)

    return found | {"flash-linear-attention": Contender(call)}


def case(shape: tuple[int, ...]) -> Case:
    key_heads, heads, sequences, length = shape
    channels = (2 * key_heads + heads) * SIZE
    return Case(
        group="delta layer, decode" if length == 1 else "delta layer, prefill",
        name=f"({key_heads},{heads}) {sequences}x{length}",
        make_inputs=lambda: make_inputs(*shape),
        expected=expected,
        tolerance=2e-2,
        ours=ours,
        peers=lambda: peers(key_heads, sequences, length),
        bytes_moved=sequences * (2 * length * (channels + 2 * heads * SIZE) + 12 * channels + 8 * heads * SIZE**2),
        compiles_with=f"delta layer {key_heads} {heads}",
        writes_inputs=True,
        times_memory_limit=True,
    )


def cases(seed: int) -> list[Case]:
    return [case((*heads, *batch)) for heads in HEADS for batch in BATCHES]
