"""The experts of SGLang's Triton runner, which leaves the weights as checkpoints store them."""

from __future__ import annotations

from typing import Any

from torch import Tensor

from ._hooks import require
from ._warmed import fused_experts

_BLOCK = (128, 128)


def run(
    hidden_states: Tensor,
    w1: Tensor,
    w2: Tensor,
    topk_weights: Tensor,
    topk_ids: Tensor,
    b1: Tensor | None = None,
    b2: Tensor | None = None,
    inplace: bool = False,
    activation: str = "silu",
    is_gated: bool = True,
    apply_router_weight_on_input: bool = False,
    use_fp8_w8a8: bool = False,
    use_int8_w8a8: bool = False,
    use_int8_w8a16: bool = False,
    use_int4_w4a16: bool = False,
    per_channel_quant: bool = False,
    w1_scale: Tensor | None = None,
    w2_scale: Tensor | None = None,
    w1_zp: Tensor | None = None,
    w2_zp: Tensor | None = None,
    a1_scale: Tensor | None = None,
    a2_scale: Tensor | None = None,
    block_shape: list[int] | None = None,
    no_combine: bool = False,
    routed_scaling_factor: float | None = None,
    gemm1_alpha: float | None = None,
    gemm1_limit: float | None = None,
    filter_expert: bool = True,
    swiglu_limit: float | None = None,
    gate_up_interleaved: bool = True,
    a1_q: Tensor | None = None,
    fuse_swiglu_interleaved: bool = False,
    defer_sum: bool = False,
    no_combine_keep_router_weight: bool = False,
    w2_block_shape: list[int] | None = None,
) -> Tensor:
    """Ours always skips an id of -1, as `filter_expert` asks. SGLang reads `gate_up_interleaved` only with an alpha."""
    require(b1 is None and b2 is None, "the experts have biases")
    require(is_gated and activation in ("silu", "gelu", "gelu_tanh"), "the activation is not a gated silu or gelu")
    require(gemm1_alpha is None and gemm1_limit is None, "the gate has an alpha or a limit of its own")
    require(not fuse_swiglu_interleaved, "the gate's rows are interleaved")
    require(not (no_combine or defer_sum), "the model sums its experts itself")
    require(not apply_router_weight_on_input, "the routing weights apply to the input")
    require(not (use_int8_w8a8 or use_int8_w8a16 or use_int4_w4a16), "the weights are integers")
    require(w1_zp is None and w2_zp is None, "the weights have zero points")
    scales: dict[str, Any] = {}
    if use_fp8_w8a8:
        blocks = {tuple(block_shape or ()), tuple(w2_block_shape or _BLOCK)}
        require(blocks == {_BLOCK} and not per_channel_quant, "the weights are not e4m3 in blocks of 128 by 128")
        require(a1_scale is None and a2_scale is None and a1_q is None, "the activations come with scales")
        scales = {"w13_scale": w1_scale, "w2_scale": w2_scale}
    if routed_scaling_factor is not None and routed_scaling_factor != 1:
        topk_weights = topk_weights.float() * routed_scaling_factor
    limit, out = swiglu_limit if activation == "silu" else None, hidden_states if inplace else None
    result: Tensor = fused_experts(
        hidden_states, w1, w2, topk_weights, topk_ids, activation=activation, limit=limit, out=out, **scales
    )
    return result
