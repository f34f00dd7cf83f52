"""Our ops, each of which builds its variants for all row counts at a layer's first call.

An engine makes that call while it starts. Otherwise a request with a new row count could wait for the compiler.
"""

from __future__ import annotations

from typing import Any

import torch

from ..ops import _activation, _convolution, _delta_rule, _experts, _gemm, _norm
from ..tools._inspect import warmup
from ._patching import Function

_LEADING_OPERANDS = 5
"""In every op, the last extents of these are fixed by the model."""


def _warmed(op: Function) -> Function:
    seen: set[tuple[object, ...]] = set()

    def call(*arguments: Any, **keywords: Any) -> Any:
        if not torch.compiler.is_compiling():
            widths = [(x.dtype, x.shape[-1]) for x in arguments[:_LEADING_OPERANDS] if isinstance(x, torch.Tensor)]
            settings = [x.dtype if isinstance(x, torch.Tensor) else x for x in keywords.values()]
            if (layer := (*widths, *settings)) not in seen:
                warmup(op, *arguments, **keywords)
                seen.add(layer)
        return op(*arguments, **keywords)

    return call


causal_conv1d = _warmed(_convolution.causal_conv1d)
chunk_gated_delta_rule = _warmed(_delta_rule.chunk_gated_delta_rule)
fused_experts = _warmed(_experts.fused_experts)
gated_activation = _warmed(_activation.gated_activation)
gemm = _warmed(_gemm.gemm)
rms_norm = _warmed(_norm.rms_norm)
