"""Switches a gated delta-rule layer: whole if it is a known one, and otherwise only its rule, to `kernel_mlir.fla`."""

from __future__ import annotations

import functools
import inspect
import itertools
import types
from typing import Any

from .. import fla
from ..fla import _fla_keywords
from ..frameworks._frameworks import Array, torch
from ..tools import _inspect
from . import _switch_delta_layer, _switching
from ._switching import Forward, LeftAlone, Module

# Where a layer finds its kernels: in attributes up to transformers 4, and then in its module's globals.
_ATTRIBUTES = ("chunk_gated_delta_rule", "recurrent_gated_delta_rule")
_GLOBALS = ("torch_chunk_gated_delta_rule", "torch_recurrent_gated_delta_rule")
_KEYWORDS = frozenset(inspect.signature(fla.chunk_gated_delta_rule).parameters) | _fla_keywords.HONOURED
_HEAD_SIZES = tuple(range(32, 257, 32))


def _innermost(layer_class: Any) -> Any:
    return inspect.unwrap(layer_class.forward)


def _uses_globals(layer: Module) -> bool:
    code = getattr(_innermost(type(layer)), "__code__", None)
    return code is not None and any(name in code.co_names for name in _GLOBALS)


def _uses_attributes(layer: Module) -> bool:
    return all(name in vars(layer) for name in _ATTRIBUTES)


def is_candidate(layer: Module) -> bool:
    name = type(layer).__name__
    if name.endswith(("DeltaNet", "DeltaAttention")) or _uses_attributes(layer):
        return True
    # The class of a scripted module has no `forward` to read.
    return not isinstance(layer, torch.jit.ScriptModule) and _uses_globals(layer)


def _obstacle(q: Array, k: Array, v: Array, keywords: dict[str, Any]) -> str | None:
    given = [keywords.get(name) for name in ("g", "beta", "initial_state")]
    floats = [x for x in given if x is not None]
    if obstacle := _switching.call_obstacle([q, k, v, *floats]):
        return obstacle
    if q.dtype not in (torch.float16, torch.bfloat16) or k.dtype != q.dtype or v.dtype != q.dtype:
        return f"q, k and v have types {q.dtype}, {k.dtype} and {v.dtype}, and ours are all f16 or all bf16"
    if q.dtype == torch.bfloat16 and _switching.lacks_bf16(q):
        return "sm_75 has no bf16"
    if any(x.dtype == torch.float64 for x in floats):
        return "a gate or the state is f64"
    if k.shape[-1] not in _HEAD_SIZES or v.shape[-1] not in _HEAD_SIZES:
        return "its head sizes are not multiples of 32 up to 256"
    if keywords.get("cu_seqlens") is not None and q.shape[0] != 1:
        return "cu_seqlens comes with a batch of several rows"
    for name, value in keywords.items():
        if _fla_keywords.is_refused(name, value):
            return f"{name} is given"
    return None


def _prepare_generation(q: Array, k: Array, v: Array, keywords: dict[str, Any]) -> None:
    """Makes the calls that `generate` would: prefill and decode, of one sequence and of several."""
    if keywords.get("state_v_first") or keywords.get("transpose_state_layout"):
        state = (v.shape[2], v.shape[3], k.shape[3])
    else:
        state = (v.shape[2], k.shape[3], v.shape[3])
    given = keywords.get("initial_state")
    # Some versions of transformers' cache keep the state in the model's type.
    state_types = {None, torch.float32, q.dtype} if given is None else {None, given.dtype}
    for batch, state_type in itertools.product((1, 2), state_types):
        tensors = {"q": q, "k": k, "v": v, "g": keywords.get("g"), "beta": keywords.get("beta")}
        call: dict[str, Any] = keywords | {"output_final_state": True, "cu_seqlens": None}
        call |= {name: None if x is None else x.new_zeros(batch, 1, *x.shape[2:]) for name, x in tensors.items()}
        call["initial_state"] = state_type and q.new_zeros(batch, *state, dtype=state_type)
        fla.chunk_gated_delta_rule(**call)


def _delta_rule(original: Forward, q: Array, k: Array, v: Array, /, *args: Any, **kwargs: Any) -> Any:
    """Pickles name this function."""
    keywords = {**dict(zip(("g", "beta"), args)), **kwargs}
    obstacle = "it passes more than five arguments by position" if len(args) > 2 else _obstacle(q, k, v, keywords)
    if obstacle:
        _switching.report_original("A gated delta rule", obstacle)
        return original(q, k, v, *args, **kwargs)

    # A layer passes on every keyword that its model was called with, and transformers drops those of other layers.
    keywords = {name: value for name, value in keywords.items() if name in _KEYWORDS}
    # The convolution before this leaves tokens innermost, where the strides'
    # alignment, and so the kernel, would change with the prompt's length.
    q, k, v = (x if x.stride(-1) == 1 else x.contiguous() for x in (q, k, v))
    output, state = fla.chunk_gated_delta_rule(q, k, v, **keywords)
    if not _inspect.is_warming_up():
        return output, state
    _prepare_generation(q, k, v, keywords)
    return output.zero_(), None if state is None else state.zero_()


def _with_our_kernels(function: Any) -> Forward:
    """A copy of the function, through its decorators, whose globals lead to our kernels."""
    if not isinstance(function, types.FunctionType):
        raise LeftAlone("its forward is wrapped in an object that cannot be copied")
    scope, cells = function.__globals__, function.__closure__ or ()
    if wrapped := getattr(function, "__wrapped__", None):
        if not any(cell.cell_contents is wrapped for cell in cells):
            raise LeftAlone("its forward has a decorator that cannot be copied")
        inner = _with_our_kernels(wrapped)
        cells = tuple(types.CellType(inner) if cell.cell_contents is wrapped else cell for cell in cells)
    else:
        # Given the module's name, Dynamo would look globals up in the module itself.
        scope = {name: value for name, value in scope.items() if name != "__name__"}
        scope |= {name: functools.partial(_delta_rule, scope[name]) for name in _GLOBALS if name in scope}
    copy = types.FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _rewrite(original: Any) -> Forward:
    first, name, inner = original.forward, original.__name__, _innermost(original)
    ours, scope = _with_our_kernels(first), inner.__globals__
    copied = tuple((each, scope[each]) for each in inner.__code__.co_names if each in scope)
    is_known = _switch_delta_layer.is_known(original)

    @functools.wraps(first)
    def forward(self: Module, /, *args: Any, **kwargs: Any) -> Any:
        obstacle = None if original.forward is first else "the forward of its class has been replaced"
        for each, value in copied:
            if scope[each] is not value:
                obstacle = f"{each} has been replaced in its module"
        if obstacle is None and is_known:
            result = _switch_delta_layer.forward(self, *args, **kwargs)
            if not isinstance(result, str):
                return result
            _switching.report_original(f"{name}, around its delta rule,", result)
        if obstacle is None:
            return ours(self, *args, **kwargs)
        _switching.report_original(name, obstacle)
        return original.forward(self, *args, **kwargs)

    return forward


def switch(layer: Module) -> None:
    for name in ("head_k_dim", "head_v_dim"):
        if (size := getattr(layer, name, _HEAD_SIZES[0])) not in _HEAD_SIZES:
            raise LeftAlone(f"{name} is {size}, not a multiple of 32 up to 256")
    if _uses_attributes(layer):
        for name in _ATTRIBUTES:
            setattr(layer, name, functools.partial(_delta_rule, getattr(layer, name)))
    elif _uses_globals(layer):
        _switching.switch(layer, _rewrite)
    else:
        raise LeftAlone("it does not call transformers' gated delta-rule functions")
