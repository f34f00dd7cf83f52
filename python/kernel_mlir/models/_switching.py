"""What every kind of switched layer shares: its class, and the calls that must run the original code.

A switched layer gets a subclass of its class, and no `forward` of its own. A bound method kept in the layer would go on
pointing at that layer from a replica, and could not be pickled.
"""

from __future__ import annotations

import copy
import functools
import types
from collections.abc import Callable, Sequence
from typing import Any

from ..frameworks._frameworks import Array, torch
from ..runtime import _options
from ..support._warn import warn

Module = Any
"""A `torch.nn.Module`."""
Forward = Callable[..., Any]
Rewrite = Callable[[Any], Forward]
"""From a layer's class to its switched `forward`. It must be a global function, which pickles by name."""

# The last two stand for plain tensors while PyTorch traces. Any other subclass gives its own meaning to its data.
_PLAIN_TENSORS = ("Tensor", "Parameter", "FakeTensor", "FunctionalTensor")


class LeftAlone(Exception):
    """A layer cannot be switched. The argument says why."""


@functools.cache
def _switched_class(original: type, rewrite: Rewrite) -> type:
    def reduce(self: Module, protocol: int) -> tuple[object, ...]:
        return _new_layer, (original, rewrite), self.__getstate__()

    def for_torchscript(self: Module) -> Module:
        plain = copy.copy(self)
        plain.__class__ = original
        return plain

    # Device maps and sharding policies find layers by the names of their classes.
    members = {"__module__": original.__module__, "__qualname__": original.__qualname__, "__doc__": original.__doc__}
    methods = {"forward": rewrite(original), "__reduce_ex__": reduce, "__prepare_scriptable__": for_torchscript}
    return type(original.__name__, (original,), members | methods)


def _new_layer(original: type, rewrite: Rewrite) -> Module:
    """Pickles name this function."""
    return object.__new__(_switched_class(original, rewrite))


def switch(layer: Module, rewrite: Rewrite) -> None:
    # Hugging Face's device hooks wrap `forward`, and keep the real one as `_old_forward`. Removing them puts it back.
    slot = "_old_forward" if "_old_forward" in vars(layer) and "forward" in vars(layer) else "forward"
    own = vars(layer).get(slot)
    if own is not None and own != types.MethodType(type(layer).forward, layer):
        raise LeftAlone("its forward has been replaced")
    original: type = type(layer)
    layer.__class__ = _switched_class(original, rewrite)
    if own is not None:
        setattr(layer, slot, types.MethodType(type(layer).forward, layer))


def tensor_obstacle(tensor: object) -> str | None:
    """What about a tensor keeps our ops from reading it."""
    if not isinstance(tensor, torch.Tensor) or type(tensor).__name__ not in _PLAIN_TENSORS:
        return f"is a {type(tensor).__name__}"
    if tensor.layout != torch.strided or tensor.is_nested:
        return "is not dense"
    return None


def call_obstacle(tensors: Sequence[Array]) -> str | None:
    """Why a call on these tensors must run PyTorch's ops."""
    for tensor in tensors:
        if obstacle := tensor_obstacle(tensor):
            return f"an operand {obstacle}"
        if not (tensor.is_cuda or tensor.is_cpu):
            return f"an operand is on {tensor.device.type}"
        if tensor.requires_grad and torch.is_grad_enabled():
            return "a gradient is wanted, and our ops are forward only; for inference use torch.no_grad()"
    if torch._C._are_functorch_transforms_active() or torch.autograd.forward_ad._current_level >= 0:
        return "a function transform or forward-mode differentiation is active"
    return None


def hook_obstacle(layer: Module, names: Sequence[str]) -> str | None:
    """What would be lost if these children were not called."""
    for name in names:
        child = layer._modules[name]
        if child._forward_hooks or child._forward_pre_hooks:
            return f"{name} has a hook"
        # Removing a device hook leaves the child's own method behind as an attribute.
        if "forward" in child.__dict__ and child.forward != type(child).forward.__get__(child):
            return f"the forward of {name} has been replaced, as offloading does"
    return None


def global_hook_obstacle() -> str | None:
    modules = torch.nn.modules.module
    if modules._global_forward_hooks or modules._global_forward_pre_hooks:
        return "a global module hook must see its children run"
    return None


def lacks_bf16(x: Array) -> bool:
    target = None if torch.compiler.is_dynamo_compiling() else _options.current().target
    return target == "sm_75" or (x.is_cuda and torch.cuda.get_device_capability(x.device) < (8, 0))


def report_original(layer: str, obstacle: str) -> None:
    """Python shows each distinct warning once."""
    warn(f"{layer} runs its original code, not kernel-mlir's, because {obstacle}")
