"""Switches the RMSNorm classes of transformers' models to `rms_norm`."""

from __future__ import annotations

import copy
import functools
import inspect
from typing import Any

from ..frameworks._frameworks import Array, torch
from ..ops._norm import rms_norm
from ..tools import _inspect
from . import _switching
from ._switching import Forward, LeftAlone, Module

_EPS_NAMES = ("eps", "variance_epsilon")


def is_candidate(layer: Module) -> bool:
    return type(layer).__name__.endswith("RMSNorm") and type(layer).__module__.startswith("transformers.models.")


def _weight_shift(layer: Module, eps_name: str) -> float:
    """0 for Llama's kind and 1 for Gemma's, found by running a copy on rows of very different sizes."""
    columns = torch.arange(layer.weight.shape[0], dtype=torch.float32, device="cpu")
    x = torch.tensor([[[1e-2], [1.0], [1e4]]], dtype=torch.float32, device="cpu") * (columns.sin() + columns / 99 + 0.3)
    probe, weight, eps = copy.copy(layer), columns.cos(), 1e-3
    probe._parameters = {"weight": weight}
    setattr(probe, eps_name, eps)
    normalised = x * torch.rsqrt(x.square().mean(-1, keepdim=True) + eps)
    try:
        result = type(layer).forward(probe, x)
        matches = [shift for shift in (0.0, 1.0) if torch.allclose(result, normalised * (weight + shift), 1e-4, 1e-5)]
    except Exception as error:
        raise LeftAlone("its forward is not a function of one tensor") from error
    if not matches:
        raise LeftAlone("it is not a plain RMSNorm over the last dimension")
    return matches[0]


def _obstacle(layer: Module, x: Array) -> str | None:
    if obstacle := _switching.call_obstacle([x, layer.weight]):
        return obstacle
    if x.dtype not in (torch.float16, torch.bfloat16, torch.float32):
        return f"its input has type {x.dtype}"
    # The classes differ in the type that they then give.
    if x.dtype != layer.weight.dtype:
        return "its input and weight differ in type"
    return None if layer.weight.shape == x.shape[-1:] else "its weight is not of the size of a row"


def _rewrite(original: Any) -> Forward:
    own = original.forward
    keyword = list(inspect.signature(own).parameters)[1]

    @functools.wraps(own)
    def forward(self: Module, /, *args: Any, **kwargs: Any) -> Any:
        x = args[0] if args else kwargs.get(keyword)
        if original.forward is not own:
            obstacle: str | None = "the forward of its class has been replaced"
        elif len(args) + len(kwargs) != 1:
            obstacle = "it has more than one argument"
        else:
            obstacle = _obstacle(self, x)
        if obstacle is not None:
            _switching.report_original(original.__name__, obstacle)
            return original.forward(self, *args, **kwargs)
        eps_name, shift = self.kernel_mlir_norm
        result = rms_norm(x, self.weight, getattr(self, eps_name), weight_shift=shift)
        return result.zero_() if _inspect.is_warming_up() else result

    return forward


def switch(layer: Module) -> None:
    settings = [name for name in vars(layer) if not name.startswith("_") and name not in ("training", "forward")]
    if len(settings) != 1 or settings[0] not in _EPS_NAMES:
        raise LeftAlone(f"its settings are {settings}, not just eps")
    weight = layer._parameters.get("weight")
    if weight is None or weight.dim() != 1 or len(layer._parameters) != 1 or layer._modules or layer._buffers:
        raise LeftAlone("it holds more or less than one vector of weights")
    shift = _weight_shift(layer, settings[0])
    _switching.switch(layer, _rewrite)
    layer.kernel_mlir_norm = settings[0], shift
