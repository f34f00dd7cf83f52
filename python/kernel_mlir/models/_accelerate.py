"""Switches a Hugging Face transformers model to our kernels."""

from __future__ import annotations

import warnings
from typing import TypeVar

from ..frameworks._frameworks import torch
from . import _switch_delta_rule, _switch_experts, _switch_mlp, _switch_norm
from ._switching import LeftAlone, Module

Model = TypeVar("Model")

_KINDS = (_switch_delta_rule, _switch_experts, _switch_mlp, _switch_norm)


def accelerate(model: Model) -> Model:
    """Switches the model's gated MLPs, experts, norms and gated delta-rule layers, in place, and returns it.

    Weights are neither copied nor repacked, and other models are not affected. One
    warning names the layers of those kinds that are left alone, and says why.

    A switched layer behaves as the original. Where our ops would not, as under an
    adapter, a hook or autograd, that call runs the original code, with a warning.
    """
    if torch is None or not isinstance(model, torch.nn.Module):
        raise TypeError(f"model has type {type(model).__name__}; it must be a torch.nn.Module")
    layers: dict[str, Module] = dict(model.named_modules())
    left_alone: dict[str, list[str]] = {}
    for name, layer in layers.items():
        kind = next((kind for kind in _KINDS if kind.is_candidate(layer)), None)
        if kind is None or "uses_kernel_mlir" in vars(layer):
            continue
        try:
            kind.switch(layer)
            layer.uses_kernel_mlir = True
        except LeftAlone as reason:
            left_alone.setdefault(str(reason), []).append(name or type(layer).__name__)

    lines = [f"left alone {', '.join(names)}: {reason}" for reason, names in left_alone.items()]
    if not any("uses_kernel_mlir" in vars(layer) for layer in layers.values()):
        lines.insert(0, f"{type(model).__name__} has no layer that kernel-mlir can switch")
    elif lines:
        lines.insert(0, f"{type(model).__name__} has layers that kernel-mlir cannot switch")
    if lines:
        warnings.warn("\n  ".join(lines), stacklevel=2)
    return model
