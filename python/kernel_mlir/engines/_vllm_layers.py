"""vLLM's gated activations and unquantised linear layers. `torch.compile` traces these."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from torch import Tensor

from ..tools._inspect import warmup
from ._hooks import Hook, Unsupported, instead, require, require_floats
from ._patching import Function
from ._shared import linear
from ._warmed import gated_activation

_GATES: dict[str, Callable[[Any], dict[str, Any]]] = {
    "SiluAndMul": lambda layer: {},
    "GeluAndMul": lambda layer: {"activation": "gelu_tanh" if layer.approximate == "tanh" else "gelu"},
    "SiluAndMulWithClamp": lambda layer: {"limit": layer.swiglu_limit, "slope": layer.alpha, "shift": layer.beta},
    "SwigluOAIAndMul": lambda layer: {"interleaved": True, "limit": layer.limit, "slope": layer.alpha, "shift": 1.0},
}


def _noting_quantisation(initialise: Function) -> Function:
    """vLLM's configuration can be read only while it builds the model."""

    def replacement(layer: Any, *arguments: Any, **keywords: Any) -> None:
        from vllm.config import get_current_vllm_config_or_none

        initialise(layer, *arguments, **keywords)
        config = get_current_vllm_config_or_none()
        layer.kernel_mlir_is_quantised = config is not None and config.quant_config is not None

    return replacement


def _activation_hooks(name: str, gate: Callable[[Any], dict[str, Any]]) -> list[Hook]:
    def forward(layer: Any, x: Tensor) -> Tensor:
        require(type(layer).__name__ == name, "a subclass may compute something else")
        is_quantised = getattr(layer, "kernel_mlir_is_quantised", False)
        require(not is_quantised, "in a quantised model, vLLM can fuse it with the quantisation that follows")
        require_floats(x)
        result: Tensor = gated_activation(x, **gate(layer))
        return result

    module = "vllm.model_executor.layers.activation"
    return [
        Hook("activation", module, f"{name}.__init__", _noting_quantisation),
        Hook("activation", module, f"{name}.forward", instead("activation", forward)),
    ]


def _warming_up(prepare: Function) -> Function:
    """A compiled graph calls our op directly, so its first call would build only the variant for its own rows."""

    def replacement(method: Any, layer: Any) -> None:
        prepare(method, layer)
        weight = getattr(layer, "weight", None)
        # A convolution's weight is stored in a linear layer too. A refusal is reported if the call is ever made.
        if weight is not None and weight.dim() == 2:
            with contextlib.suppress(Unsupported, TypeError, ValueError):
                # Ranks but the first leave out a row-parallel layer's bias, and some layers return it.
                for bias in {None, getattr(layer, "bias", None)}:
                    warmup(linear, method, layer, weight.new_empty(2, weight.shape[1]), bias)

    return replacement


_LINEAR = "vllm.model_executor.layers.linear"

HOOKS = [
    *(hook for name, gate in _GATES.items() for hook in _activation_hooks(name, gate)),
    Hook("gemm", _LINEAR, "UnquantizedLinearMethod.apply", instead("gemm", linear)),
    Hook("gemm", _LINEAR, "UnquantizedLinearMethod.process_weights_after_loading", _warming_up),
]
