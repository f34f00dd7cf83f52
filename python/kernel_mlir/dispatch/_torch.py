"""Registers ops with `torch.library`, for tracers, modes and tensor subclasses.

Plain eager calls bypass these, since PyTorch's dispatcher costs more than all the
rest of a call. Each op has up to three overloads in `torch.ops.kernel_mlir`:

    default  takes inputs and settings, and returns new outputs
    into     also takes the outputs, and writes to them
    missing  takes the same, and returns zeros for those outputs that are None

`torch.func.functionalize` cannot rewrite `into`, and TorchScript, which tells
overloads apart by their arguments alone, takes it for `missing`. They get an op
whose name ends in `_copy`. It returns written copies of the given outputs, and
then the others.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from ..frameworks import _torch_tensors
from ..frameworks._frameworks import Array, dtype_name, is_torch, torch
from ..ir._tensor import Device, Tensor
from ._op import Dispatch, Op, Shape

_MOST_ARGUMENTS = 64
"""That PyTorch's dispatcher takes."""

_library = torch.library.Library("kernel_mlir", "DEF") if torch else None


def define(name: str, arguments: type, **fixed: object) -> Dispatch:
    """Makes an op of a dataclass, less its `fixed` fields, and returns the function that calls it."""
    return dispatcher(Op(name, arguments, **fixed), name)


def dispatcher(op: Op, name: str, integer: str = "int") -> Dispatch:
    """Registers `op` under `name`, with `integer` as the schema's type for its integer settings."""
    if torch is None:
        return op.run
    overloads = copying = None
    if len(op.annotations) <= _MOST_ARGUMENTS:
        _register(op, name, integer)
        overloads, copying = getattr(torch.ops.kernel_mlir, name), getattr(torch.ops.kernel_mlir, f"{name}_copy")
    run, is_dynamo, interceptor = op.run, torch.compiler.is_dynamo_compiling, _torch_tensors.interceptor
    checked = functools.partial(_check_and_trace, op, overloads, copying)

    def dispatch(arrays: Sequence[Array], settings: tuple[Any, ...]) -> list[Array]:
        if is_dynamo():
            if _torch_tensors.in_dual_level():
                # Dynamo's stand-ins for tensors have no tangents to refuse.
                return list(torch.compiler.disable(dispatch)(arrays, settings))
            return _trace(op, overloads, arrays, settings)
        return checked(arrays, settings) if interceptor() else run(arrays, settings, checked)

    return dispatch


def _check_and_trace(
    op: Op, overloads: Any, copying: Any, arrays: Sequence[Array], settings: tuple[Any, ...]
) -> list[Array]:
    """Names what is wrong with a call before the dispatcher sees it."""
    if not any(map(is_torch, arrays)):
        return op.run(arrays, settings)
    for name, array in zip(op.tensors, arrays):
        if is_torch(array):
            _torch_tensors.refuse_transforms(name, array, op.name)
        elif array is not None or op.annotations[name] == "Tensor":
            raise TypeError(f"{name} has type {type(array).__name__}; it must be a PyTorch tensor here")
    op.check_settings(settings, also=(torch.SymInt, torch.SymFloat, torch.SymBool))
    given = [array for array in arrays[len(op.inputs) :] if array is not None]
    try:
        if given and copying and _torch_tensors.needs_functional_ops(given):
            return _trace_copying(op, copying, op.resolved(arrays), settings)
        outputs = _trace(op, overloads, op.resolved(arrays), settings)
    except NotImplementedError as error:
        for name, array in zip(op.tensors, arrays):
            if _torch_tensors.is_special(array):
                raise TypeError(f"{name} is a {type(array).__name__}, which does not support {op.name}") from error
        raise
    # The op itself sees only what a wrapper holds.
    _torch_tensors.mark_written(filter(_torch_tensors.is_special, given))
    return outputs


def _trace(op: Op, overloads: Any, arrays: Sequence[Array], settings: tuple[Any, ...]) -> list[Array]:
    if overloads is None:
        raise TypeError(f"{op.name} has {len(op.annotations)} arguments; PyTorch traces at most {_MOST_ARGUMENTS}")
    if torch.is_grad_enabled():
        op.refuse_gradients(arrays)
    inputs, outputs = arrays[: len(op.inputs)], list(arrays[len(op.inputs) :])
    absent = [i for i, output in enumerate(outputs) if output is None]
    if len(absent) == len(outputs):
        made = overloads.default(*inputs, *settings)
        return [*made, *outputs[len(made) :]]
    if absent:
        for i, output in zip(absent, overloads.missing(*arrays, *settings)):
            outputs[i] = output
    overloads.into(*inputs, *outputs, *settings)
    return outputs


def _trace_copying(op: Op, copying: Any, arrays: Sequence[Array], settings: tuple[Any, ...]) -> list[Array]:
    outputs, made = arrays[len(op.inputs) :], iter(copying(*arrays, *settings))
    for output in filter(is_torch, outputs):
        output.copy_(next(made))
    return [next(made, None) if output is None else output for output in outputs]


def _run_into(op: Op, arrays: Sequence[Array], settings: tuple[Any, ...]) -> None:
    """Inductor may drop a clone, so that an output has an input's memory. If the op refuses, it is made here."""
    try:
        op.run(arrays, settings)
    except ValueError:
        inputs, outputs = arrays[: len(op.inputs)], arrays[len(op.inputs) :]
        written = {x.untyped_storage().data_ptr() for x in outputs if x is not None}
        is_shared = [x is not None and x.untyped_storage().data_ptr() in written for x in inputs]
        if not any(is_shared):
            raise
        op.run([*(x.clone() if shared else x for x, shared in zip(inputs, is_shared)), *outputs], settings)


def _register(op: Op, name: str, integer: str) -> None:
    def declare(field: str) -> str:
        if field in op.outputs:
            return f"Tensor(a{op.outputs.index(field)}!)? {field}"
        return f"{op.annotations[field].replace(' | None', '?').replace('int', integer)} {field}"

    def overload(suffix: str, parameters: list[str], returns: str, real: Any, fake: Any) -> None:
        assert _library
        _library.define(f"{name}{suffix}({', '.join(parameters)}) -> {returns}")
        _library.impl(name + suffix, real, "CompositeExplicitAutograd")
        torch.library.register_fake(f"kernel_mlir::{name}{suffix}", fake, lib=_library)

    def with_absent_outputs(values: Sequence[Any]) -> tuple[Any, ...]:
        return (*values[: len(op.inputs)], *[None] * len(op.outputs), *values[len(op.inputs) :])

    def into(*values: Any) -> None:
        _run_into(op, values[: len(op.tensors)], values[len(op.tensors) :])

    def fake_into(*values: Any) -> None:
        _verify_example(op, values)
        _missing_shapes(op, values)

    def missing(*values: Any) -> list[Array]:
        like = next(filter(is_torch, values))
        return [like.new_zeros(shape, dtype=getattr(torch, dtype)) for shape, dtype in _missing_shapes(op, values)]

    def fake_missing(*values: Any) -> list[Array]:
        _verify_example(op, values)
        return missing(*values)

    def default(*given: Any) -> list[Array]:
        values = with_absent_outputs(given)
        return [x for x in op.run(values[: len(op.tensors)], values[len(op.tensors) :]) if x is not None]

    def copy_given(values: Sequence[Any]) -> list[Array]:
        outputs = values[len(op.inputs) : len(op.tensors)]
        return [None if x is None else x.new_empty_strided(x.shape, x.stride()).copy_(x) for x in outputs]

    def copying(*values: Any) -> list[Array]:
        copies = copy_given(values)
        outputs = op.run([*values[: len(op.inputs)], *copies], values[len(op.tensors) :])
        return [*filter(is_torch, [*copies, *(new for new, copy in zip(outputs, copies) if copy is None)])]

    def fake_copying(*values: Any) -> list[Array]:
        return [*filter(is_torch, copy_given(values)), *fake_missing(*values)]

    inputs, outputs, settings = ([*map(declare, names)] for names in (op.inputs, op.outputs, op.settings))
    overload(".into", inputs + outputs + settings, "()", into, fake_into)
    if inputs:
        overload("", inputs + settings, "Tensor[]", default, lambda *given: fake_missing(*with_absent_outputs(given)))
    read_only = inputs + [f"Tensor? {each}" for each in op.outputs] + settings
    if len(outputs) > 1:
        overload(".missing", read_only, "Tensor[]", missing, fake_missing)
    overload("_copy", read_only, "Tensor[]", copying, fake_copying)


def _describe(op: Op, values: Sequence[Any]) -> list[Tensor | None]:
    def describe(name: str, array: Array) -> Tensor:
        device = Device(array.device.type, array.device.index or 0)
        return Tensor(name, dtype_name(array.dtype), tuple(array.shape), device=device)

    return [None if array is None else describe(name, array) for name, array in zip(op.tensors, values)]


def _verify_example(op: Op, values: Sequence[Any]) -> None:
    """Verifies the sizes that are being traced, which adds no guard. Other sizes are checked when the graph runs."""
    example: list[Tensor | None] = []
    for tensor in _describe(op, values):
        extents: Sequence[Any] = tensor.shape if tensor else ()
        sizes = [n if isinstance(n, int) else n.node.hint for n in extents]
        # An extent that depends on a tensor's values has no example.
        if None in sizes:
            return
        example.append(tensor and tensor.viewed(sizes, ()))
    op.verify(example, values[len(op.tensors) :])


def _missing_shapes(op: Op, values: Sequence[Any]) -> list[Shape]:
    tensors = _describe(op, values)
    _, shapes = op.describe(tensors, values[len(op.tensors) :])
    op.check_outputs(tensors, shapes)
    return [shape for name, shape in shapes.items() if tensors[op.tensors.index(name)] is None]
