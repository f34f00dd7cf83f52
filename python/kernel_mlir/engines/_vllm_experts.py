"""vLLM's experts. Ours stand in for its Triton ones, which leave the weights as checkpoints store them."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from ._hooks import Hook, instead, require
from ._patching import Function
from ._warmed import fused_experts

_PACKAGE = "vllm.model_executor.layers.fused_moe"
_ACTIVATIONS = {"silu": "silu", "gelu": "gelu", "gelu_tanh": "gelu_tanh", "swigluoai_uninterleave": "silu"}
_BLOCK = [128, 128]


def _gate(activation: str, config: Any) -> dict[str, Any]:
    """vLLM clamps only these two, and only the second has a slope and a shift."""
    require(activation in _ACTIVATIONS, f"the activation is {activation}")
    if activation == "swigluoai_uninterleave":
        return {"limit": config.clamp_limit, "slope": config.alpha, "shift": config.beta}
    return {"activation": _ACTIVATIONS[activation], "limit": config.clamp_limit if activation == "silu" else None}


def _scales(config: Any) -> dict[str, Any]:
    if config.quant_dtype is None and config.w1_scale is None:
        return {}
    require(config.use_fp8_w8a8 and config.block_shape == _BLOCK, "the weights are not e4m3 in blocks of 128 by 128")
    require(config.a1_scale is None and config.a2_scale is None, "the activations have fixed scales")
    return {"w13_scale": config.w1_scale, "w2_scale": config.w2_scale}


def _apply(
    kernel: Any,
    hidden_states: Tensor,
    w1: Tensor,
    w2: Tensor,
    topk_weights: Tensor,
    topk_ids: Tensor,
    activation: Any,
    global_num_experts: int,
    expert_map: Tensor | None,
    apply_router_weight_on_input: bool,
    shared_experts: object = None,
    shared_experts_input: Tensor | None = None,
) -> Tensor:
    """vLLM runs `shared_experts` here only to overlap an exchange of tokens. With none, its caller runs them."""
    experts, exchange = kernel.fused_experts, type(kernel.prepare_finalize).__name__
    require(type(experts).__name__ == "TritonExperts", f"vLLM chose {type(experts).__name__}")
    require(exchange == "MoEPrepareAndFinalizeNoDPEPModular", f"ranks exchange tokens through {exchange}")
    require(not experts.moe_config.is_lora_enabled, "LoRA is on")
    require(experts.w1_bias is None and experts.w2_bias is None, "the experts have biases")
    is_deferred = getattr(experts, "defer_finalize", False) or getattr(experts, "post_gemm2_hook", None)
    require(not is_deferred, "the model sums its experts itself")
    settings = _gate(activation.value, experts.activation_config) | _scales(experts.quant_config)
    if expert_map is not None:
        topk_ids = torch.where(topk_ids < 0, -1, expert_map[topk_ids])
    if apply_router_weight_on_input:
        require(topk_ids.shape[1] == 1, "several routing weights apply to one input")
        hidden_states, topk_weights = (
            hidden_states * topk_weights.to(hidden_states.dtype),
            torch.ones_like(topk_weights),
        )
    result: Tensor = fused_experts(hidden_states, w1, w2, topk_weights, topk_ids, **settings)
    return result


def _suits_us(config: Any, weight_key: Any = None, activation_key: Any = None) -> bool:
    from vllm.model_executor.layers.quantization.utils.quant_utils import kFp8Dynamic128Sym, kFp8Static128BlockSym

    return (
        (weight_key, activation_key) in ((None, None), (kFp8Static128BlockSym, kFp8Dynamic128Sym))
        and config.activation.value in _ACTIVATIONS
        and config.in_dtype in (torch.float16, torch.bfloat16)
        and not (config.has_bias or config.is_lora_enabled)
        and not (config.moe_parallel_config.use_all2all_kernels or config.moe_parallel_config.dp_size > 1)
    )


def _triton_first(priorities: Function) -> Function:
    """Other backends repack the weights as they load. `--moe-backend` overrides this order."""

    def replacement(*arguments: Any) -> list[Any]:
        backends: list[Any] = priorities(*arguments)
        return sorted(backends, key=lambda backend: backend.name != "TRITON") if _suits_us(*arguments) else backends

    return replacement


HOOKS = [
    Hook("experts", f"{_PACKAGE}.modular_kernel", "FusedMoEKernel.apply", instead("experts", _apply)),
    Hook("experts", f"{_PACKAGE}.oracle.unquantized", "_get_priority_backends", _triton_first),
    Hook("experts", f"{_PACKAGE}.oracle.fp8", "_get_priority_backends", _triton_first),
]
