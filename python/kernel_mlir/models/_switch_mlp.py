"""Switches a gated MLP to `gated_gemm`. Each call looks at the layer as it is then."""

from __future__ import annotations

import functools
import inspect
from typing import Any

from ..frameworks._frameworks import Array, torch
from ..ops._gemm import gated_gemm
from ..tools import _inspect
from . import _formula, _switching
from ._switching import Forward, LeftAlone, Module

_PROJECTIONS = ("gate_proj", "up_proj", "gate_up_proj", "down_proj")
_NAME_ENDINGS = ("MLP", "Mlp", "FeedForward", "Experts")
_TRANSFORMERS_ACTIVATIONS = {
    "SiLUActivation": "silu",
    "GELUActivation": "gelu",
    "GELUTanh": "gelu_tanh",
    "NewGELUActivation": "gelu_tanh",
    "PytorchGELUTanh": "gelu_tanh",
}
_LINEAR_FORWARD = torch.nn.Linear.forward if torch else None


def is_candidate(layer: Module) -> bool:
    return type(layer).__name__.endswith(_NAME_ENDINGS) or any(hasattr(layer, name) for name in _PROJECTIONS)


def activation_of(child: Module) -> str | None:
    kind = type(child)
    if kind is torch.nn.GELU:
        return "gelu" if child.approximate == "none" else "gelu_tanh"
    if kind is torch.nn.SiLU or kind is torch.nn.ReLU:
        return "silu" if kind is torch.nn.SiLU else "relu"
    return _TRANSFORMERS_ACTIVATIONS.get(kind.__name__) if kind.__module__ == "transformers.activations" else None


def _children_obstacle(layer: Module, act: str, linears: tuple[str, ...]) -> str | None:
    """The fused op calls none of these children, so they must do nothing that it would leave out."""
    children = layer._modules
    if activation_of(children.get(act)) is None:
        return f"{act} is a {type(children.get(act)).__name__}, not SiLU, GELU or ReLU"
    for name in linears:
        child = children.get(name)
        if type(child) is not torch.nn.Linear:
            return f"{name} is a {type(child).__name__} from {type(child).__module__}, not a plain torch.nn.Linear"
        if child.bias is not None:
            return f"{name} has a bias"
        if obstacle := _switching.tensor_obstacle(child.weight):
            return f"the weight of {name} {obstacle}"
    return _switching.hook_obstacle(layer, (*linears, act))


def _obstacle(layer: Module, x: Array) -> str | None:
    act, linears, settings = layer.kernel_mlir_mlp
    for path, value in settings:
        if _formula.setting(layer, path) != value:
            return f"{'.'.join(path)} has changed since the switch"
    if obstacle := _switching.global_hook_obstacle():
        return obstacle
    if torch.nn.Linear.forward is not _LINEAR_FORWARD:
        return "Linear.forward has been replaced"
    if obstacle := _children_obstacle(layer, act, linears):
        return obstacle
    weights = [layer._modules[name].weight for name in linears]
    if obstacle := _switching.call_obstacle([x, *weights]):
        return obstacle
    autocasts = torch.is_autocast_enabled(x.device.type)
    for tensor in (x, *weights):
        if tensor.dtype not in (torch.float16, torch.bfloat16, torch.float32):
            return f"an operand has type {tensor.dtype}"
        if tensor.dtype != x.dtype and not autocasts:
            return "its input and weights differ in type"
    if weights[0].shape != weights[-1].shape:
        return "its gate and up projections differ in shape"
    return None


def _fused(layer: Module, x: Array) -> Array:
    act, linears, _ = layer.kernel_mlir_mlp
    weights = [layer._modules[name].weight for name in linears]
    if torch.is_autocast_enabled(x.device.type):
        dtype = torch.get_autocast_dtype(x.device.type)
        x, weights = x.to(dtype), [weight.to(dtype) for weight in weights]
    activation = activation_of(layer._modules[act])
    assert activation
    hidden = gated_gemm(x, tuple(weights) if len(weights) == 2 else weights[0], activation)
    return layer.down_proj(hidden.zero_() if _inspect.is_warming_up() else hidden)


def _rewrite(original: Any) -> Forward:
    traced, name = original.forward, original.__name__
    keyword = next(iter(list(inspect.signature(traced).parameters)[1:]), "")

    @functools.wraps(traced)
    def forward(self: Module, /, *args: Any, **kwargs: Any) -> Any:
        x = args[0] if args else kwargs.get(keyword)
        if original.forward is not traced:
            obstacle: str | None = "the forward of its class has been replaced"
        elif len(args) + len(kwargs) != 1:
            obstacle = "it has more than one argument"
        else:
            obstacle = _obstacle(self, x)
        if obstacle is None:
            return _fused(self, x)
        _switching.report_original(name, obstacle)
        return original.forward(self, *args, **kwargs)

    return forward


def switch(layer: Module) -> None:
    children = layer._modules
    act = next((name for name in ("act_fn", "activation_fn") if name in children), None)
    linears = ("gate_up_proj",) if "gate_up_proj" in children else ("gate_proj", "up_proj")
    if any(name in layer._parameters for name in _PROJECTIONS):
        raise LeftAlone("its projections are bare weights, with none of the marks of transformers' routed experts")
    if act is None or any(name not in children for name in (*linears, "down_proj")):
        raise LeftAlone("it lacks one of the children gate_proj and up_proj (or gate_up_proj), act_fn and down_proj")
    if obstacle := _children_obstacle(layer, act, linears):
        raise LeftAlone(obstacle)

    gate, up = "gate_proj(x)", "up_proj(x)"
    if len(linears) == 1:
        gate, up = (f"getitem(chunk(gate_up_proj(x), 2, -1), {half})" for half in range(2))
    formula = _formula.read(layer)
    if formula.text != f"down_proj(mul({act}({gate}), {up}))":
        raise LeftAlone(f"its forward is {formula.text}, not a plain gated product")
    _switching.switch(layer, _rewrite)
    layer.kernel_mlir_mlp = act, linears, formula.settings
