"""Switches transformers' blocks of routed experts to `fused_experts`.

That library marks each such class with how it stores its weights and gates, so that other code can stand in for it.
"""

from __future__ import annotations

import functools
import inspect
from typing import Any

from ..frameworks._frameworks import Array, torch
from ..ops._experts import fused_experts
from ..tools import _inspect
from . import _switching
from ._switch_mlp import activation_of
from ._switching import Forward, LeftAlone, Module

_MARKS = {"has_gate": True, "has_bias": False, "is_concatenated": True, "is_transposed": False}


def is_candidate(layer: Module) -> bool:
    return "down_proj" in layer._parameters and all(hasattr(layer, mark) for mark in _MARKS)


def _layer_obstacle(layer: Module) -> str | None:
    for mark, wanted in _MARKS.items():
        if getattr(layer, mark) != wanted:
            return f"its {mark} is {getattr(layer, mark)}"
    if getattr(getattr(layer, "_apply_gate", None), "__name__", None) != "_default_apply_gate":
        return "it has a gate of its own"
    act = layer._modules.get("act_fn")
    if activation_of(act) is None:
        return f"act_fn is a {type(getattr(layer, 'act_fn', None)).__name__}, not SiLU, GELU or ReLU"
    if act._forward_hooks or act._forward_pre_hooks:
        return "act_fn has a hook"
    if any(getattr(layer, name, None) is None for name in ("gate_up_proj", "down_proj")):
        return "it lacks gate_up_proj or down_proj"
    return None


def _obstacle(layer: Module, x: Array, ids: Array, weights: Array) -> str | None:
    if obstacle := _layer_obstacle(layer) or _switching.call_obstacle(
        [x, ids, weights, layer.gate_up_proj, layer.down_proj]
    ):
        return obstacle
    if x.dtype not in (torch.float16, torch.bfloat16):
        return f"its input has type {x.dtype}, not a 16-bit float"
    if not x.dtype == layer.gate_up_proj.dtype == layer.down_proj.dtype:
        return "its input and weights differ in type"
    if torch.is_autocast_enabled(x.device.type) and torch.get_autocast_dtype(x.device.type) != x.dtype:
        return "autocast asks for another type"
    return None


def _rewrite(original: Any) -> Forward:
    own = original.forward
    keywords = list(inspect.signature(own).parameters)[1:]

    @functools.wraps(own)
    def forward(self: Module, /, *args: Any, **kwargs: Any) -> Any:
        operands = [*args, *(kwargs[name] for name in keywords[len(args) :] if name in kwargs)]
        if original.forward is not own:
            obstacle: str | None = "the forward of its class has been replaced"
        elif not len(operands) == len(args) + len(kwargs) == 3:
            obstacle = "its arguments are not an input, ids and weights"
        else:
            obstacle = _obstacle(self, *operands)
        if obstacle is not None:
            _switching.report_original(original.__name__, obstacle)
            return original.forward(self, *args, **kwargs)
        x, ids, weights = operands
        activation = activation_of(self.act_fn)
        assert activation
        result = fused_experts(x, self.gate_up_proj, self.down_proj, weights, ids, activation=activation)
        return result.zero_() if _inspect.is_warming_up() else result

    return forward


def switch(layer: Module) -> None:
    if obstacle := _layer_obstacle(layer):
        raise LeftAlone(obstacle)
    _switching.switch(layer, _rewrite)
