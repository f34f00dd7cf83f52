"""Switches a Hugging Face transformers model to our kernels."""

from __future__ import annotations

import importlib
import operator
import types
import warnings
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from . import fla
from ._frameworks import Array, torch
from ._gemm import gated_gemm

Model = TypeVar("Model")
Module = Any
"""A `torch.nn.Module`."""

_ACTIVATIONS = {
    "SiLU": "silu",
    "SiLUActivation": "silu",
    "ReLU": "relu",
    "GELUActivation": "gelu",
    "GELUTanh": "gelu_tanh",
    "NewGELUActivation": "gelu_tanh",
    "PytorchGELUTanh": "gelu_tanh",
}
# Where a delta-rule layer finds its kernels: in attributes up to transformers 4,
# and then in its module's globals.
_DELTA_RULE_ATTRIBUTES = ("chunk_gated_delta_rule", "recurrent_gated_delta_rule")
_DELTA_RULE_GLOBALS = ("torch_chunk_gated_delta_rule", "torch_recurrent_gated_delta_rule")


def accelerate(model: Model) -> Model:
    """Switches the model's gated MLPs and gated delta-rule layers, in place, and returns it.

    Weights are neither copied nor repacked, and other models are not affected. An
    MLP is switched only if its `forward` is exactly `down(act(gate(x)) * up(x))`
    over plain linear layers. The model is then for inference only.
    """
    if torch is None or not isinstance(model, torch.nn.Module):
        raise TypeError(f"model has type {type(model).__name__}; it must be a torch.nn.Module")
    modules: list[Module] = list(model.modules())
    for module in modules:
        if _switch_mlp(module) or _switch_delta_rule(module):
            module.uses_kernel_mlir = True
    if not any("uses_kernel_mlir" in vars(module) for module in modules):
        warnings.warn(f"{type(model).__name__} has no layer that kernel-mlir can switch", stacklevel=2)
    return model


def _is_unpatched(module: Module) -> bool:
    """Offloading and adapters replace `forward` or add hooks, which we would skip."""
    return not ("forward" in vars(module) or module._forward_hooks or module._forward_pre_hooks)


def _is_plain_linear(module: Module) -> bool:
    plain = type(module) is torch.nn.Linear and module.bias is None
    return plain and type(module.weight) is torch.nn.Parameter and _is_unpatched(module)


def _formula(module: Module) -> str | None:
    """What `forward` computes from its children, as an expression. Products list their factors sorted."""
    fx = importlib.import_module("torch.fx")
    tracer = fx.Tracer()
    tracer.is_leaf_module = lambda *_: True

    def spell(value: Any) -> str:
        if not isinstance(value, fx.Node):
            return repr(value)
        operands = [spell(operand) for operand in (*value.args, *value.kwargs.values())]
        if value.op in ("placeholder", "output"):
            return "x" if value.op == "placeholder" else operands[0]
        name = getattr(value.target, "__name__", value.target)
        return f"{name}({', '.join(sorted(operands) if value.target is operator.mul else operands)})"

    try:
        nodes = list(tracer.trace(module).nodes)
    except Exception:
        return None
    # An unused result could be an in-place change, and a second input is no plain MLP.
    if any(not node.users for node in nodes[:-1]) or sum(node.op == "placeholder" for node in nodes) != 1:
        return None
    return spell(nodes[-1])


def _switch_mlp(module: Module) -> bool:
    children = dict(module.named_children())
    act = next((name for name in ("act_fn", "activation_fn") if name in children), None)
    if act is None or "forward" in vars(module) or not _is_unpatched(children[act]):
        return False
    activation = _ACTIVATIONS.get(type(children[act]).__name__)
    if type(children[act]) is torch.nn.GELU:
        activation = "gelu" if children[act].approximate == "none" else "gelu_tanh"

    if "gate_up_proj" in children:
        linears, forward = ["gate_up_proj"], _packed_mlp
        gate, up = (f"getitem(chunk(gate_up_proj(x), 2, -1), {half})" for half in range(2))
    else:
        linears, forward = ["gate_proj", "up_proj"], _paired_mlp
        gate, up = "gate_proj(x)", "up_proj(x)"
    if not activation or not all(_is_plain_linear(children.get(name)) for name in linears):
        return False
    if _formula(module) != f"down_proj(mul({act}({gate}), {up}))":
        return False
    module.kernel_mlir_activation = activation
    module.forward = types.MethodType(forward, module)
    return True


def _paired_mlp(self: Module, x: Array) -> Array:
    return self.down_proj(gated_gemm(x, (self.gate_proj.weight, self.up_proj.weight), self.kernel_mlir_activation))


def _packed_mlp(self: Module, x: Array) -> Array:
    return self.down_proj(gated_gemm(x, self.gate_up_proj.weight, self.kernel_mlir_activation))


def _delta_rule(q: Array, k: Array, v: Array, g: Array, beta: Array, **kwargs: Any) -> tuple[Array, Array | None]:
    # The convolution before this leaves tokens innermost, where the strides'
    # alignment, and so the kernel, would change with the prompt's length.
    q, k, v = (x if x.stride(-1) == 1 else x.contiguous() for x in (q, k, v))
    return fla.chunk_gated_delta_rule(q, k, v, g, beta, **kwargs)


def _switch_delta_rule(module: Module) -> bool:
    if all(name in vars(module) for name in _DELTA_RULE_ATTRIBUTES):
        for name in _DELTA_RULE_ATTRIBUTES:
            setattr(module, name, _delta_rule)
        return True
    # The hooks of a model that is spread over devices keep the real `forward` here.
    slot = "_old_forward" if "_old_forward" in vars(module) else "forward"
    function = getattr(getattr(module, slot), "__func__", None)
    forward = _with_globals(function, dict.fromkeys(_DELTA_RULE_GLOBALS, _delta_rule))
    if forward:
        setattr(module, slot, types.MethodType(forward, module))
    return forward is not None


def _with_globals(function: object, changes: Mapping[str, object]) -> Callable[..., Any] | None:
    """A copy of the function, through its decorators, that sees other globals. None if it uses none of them."""
    if not isinstance(function, types.FunctionType):
        return None
    scope, cells = function.__globals__, function.__closure__ or ()
    if wrapped := getattr(function, "__wrapped__", None):
        inner = _with_globals(wrapped, changes)
        if inner is None or not any(cell.cell_contents is wrapped for cell in cells):
            return None
        cells = tuple(types.CellType(inner) if cell.cell_contents is wrapped else cell for cell in cells)
    elif any(name in function.__code__.co_names and scope.get(name) is not new for name, new in changes.items()):
        # Given the module's name, Dynamo would look globals up in the module itself.
        scope = {name: value for name, value in {**scope, **changes}.items() if name != "__name__"}
    else:
        return None
    copy = types.FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy
