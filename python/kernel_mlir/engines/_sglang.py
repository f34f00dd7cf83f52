"""SGLang, as the plugin sees it."""

from __future__ import annotations

import sys
from typing import Any

import torch
from torch import Tensor

from . import _convolution, _sglang_delta_rule, _sglang_experts
from ._hooks import Engine, Hook, instead, require, require_floats
from ._patching import Function
from ._shared import gated_norm, linear, packed_decode
from ._warmed import gated_activation


def _capability() -> tuple[int, int] | None:
    """SGLang spawns its workers, so starting CUDA here does no harm."""
    return torch.cuda.get_device_capability() if torch.version.cuda and torch.cuda.is_available() else None


def _activate(x: Tensor, activation: str) -> Tensor:
    require_floats(x)
    result: Tensor = gated_activation(x, activation=activation)
    return result


def _silu(layer: Any, x: Tensor) -> Tensor:
    return _activate(x, "silu")


def _gelu(layer: Any, x: Tensor) -> Tensor:
    require(layer.approximate in ("none", "tanh"), "the approximation is neither none nor tanh")
    return _activate(x, "gelu_tanh" if layer.approximate == "tanh" else "gelu")


def _decode(*arguments: Any, **keywords: Any) -> tuple[Tensor, Tensor]:
    return packed_decode(*arguments, **keywords, pad_index=-1)


def _hook(kernel: str, module: str, path: str, ours: Function) -> Hook:
    def unless_deterministic(*arguments: Any, **keywords: Any) -> Any:
        # SGLang turns the mode on after it has loaded its plugins.
        modes = sys.modules.get("sglang.srt.batch_invariant_ops.batch_invariant_ops")
        is_on = modes is not None and modes.is_batch_invariant_mode_enabled()
        require(not is_on, "deterministic inference promises the bits of SGLang's own kernels")
        return ours(*arguments, **keywords)

    return Hook(kernel, f"sglang.{module}", path, instead(kernel, unless_deterministic))


_FLASHINFER = "srt.layers.attention.linear.kernels.gdn_flashinfer"
_BACKEND = "srt.layers.attention.linear.gdn_backend"
_TRITON = "srt.layers.attention.linear.kernels.gdn_triton"

ENGINE = Engine(
    title="SGLang",
    versions=("1.0",),
    hooks=[
        _hook("prefill", _FLASHINFER, "FlashInferGDNKernel.extend", _sglang_delta_rule.flashinfer_extend),
        _hook("prefill", _FLASHINFER, "FlashInferGDNKernel.prewarm_extend", _sglang_delta_rule.prewarm_extend),
        _hook("prefill", _TRITON, "TritonGDNKernel.extend", _sglang_delta_rule.triton_extend),
        _hook("decode", _TRITON, "fused_recurrent_gated_delta_rule_packed_decode", _decode),
        _hook("convolution", _BACKEND, "causal_conv1d_fn", _convolution.sglang_prefill),
        _hook("convolution", _BACKEND, "causal_conv1d_fn_triton", _convolution.sglang_prefill),
        _hook("convolution", _BACKEND, "causal_conv1d_update", _convolution.sglang_decode),
        _hook("gated norm", "kernels.ops.attention.fla.layernorm_gated", "RMSNorm.forward_cuda", gated_norm),
        _hook("experts", "srt.layers.moe.moe_runner.triton_utils.fused_moe", "fused_experts_impl", _sglang_experts.run),
        _hook("activation", "srt.layers.activation", "SiluAndMul.forward_cuda", _silu),
        _hook("activation", "srt.layers.activation", "GeluAndMul.forward_cuda", _gelu),
        _hook("gemm", "srt.layers.quantization.unquant", "UnquantizedLinearMethod.apply", linear),
    ],
    impossible={"speculation": "SGLang writes its steps to a second pool"},
    capability=_capability,
)
