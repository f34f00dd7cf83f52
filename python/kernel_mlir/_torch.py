"""Registers ops with `torch.library`, for `torch.compile` and `torch.export`.

Eager calls bypass these, since PyTorch's dispatcher costs more than all the rest
of a call. Each op has up to three overloads in `torch.ops.kernel_mlir`:

    default  takes inputs and settings, and returns new outputs
    into     also takes the outputs, and writes to them
    missing  takes the same, and returns zeros for those outputs that are None
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ._frameworks import Array, dtype_name, torch
from ._op import Op, Shape
from ._tensor import Tensor

Dispatch = Callable[[Sequence[Array], tuple[Any, ...]], list[Array]]

_library = torch.library.Library("kernel_mlir", "DEF") if torch else None


def define(name: str, arguments: type) -> Dispatch:
    """Makes an op of a dataclass, and returns the function that calls it."""
    op = Op(name, arguments)
    if torch is None:
        return op.run
    _register(op)
    run, is_compiling = op.run, torch.compiler.is_compiling
    overloads = getattr(torch.ops.kernel_mlir, name)

    def dispatch(arrays: Sequence[Array], settings: tuple[Any, ...]) -> list[Array]:
        return _trace(op, overloads, arrays, settings) if is_compiling() else run(arrays, settings)

    return dispatch


def _trace(op: Op, overloads: Any, arrays: Sequence[Array], settings: tuple[Any, ...]) -> list[Array]:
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


def _register(op: Op) -> None:
    def declare(name: str) -> str:
        if name in op.outputs:
            return f"Tensor({chr(ord('a') + op.outputs.index(name))}!)? {name}"
        return f"{op.annotations[name].replace(' | None', '?')} {name}"

    def overload(suffix: str, parameters: list[str], returns: str, real: Any, fake: Any) -> None:
        assert _library
        _library.define(f"{op.name}{suffix}({', '.join(parameters)}) -> {returns}")
        _library.impl(op.name + suffix, real, "CompositeExplicitAutograd")
        torch.library.register_fake(f"kernel_mlir::{op.name}{suffix}", fake, lib=_library)

    def with_absent_outputs(values: Sequence[Any]) -> tuple[Any, ...]:
        return (*values[: len(op.inputs)], *[None] * len(op.outputs), *values[len(op.inputs) :])

    def into(*values: Any) -> None:
        op.run(values[: len(op.tensors)], values[len(op.tensors) :])

    def fake_into(*values: Any) -> None:
        _missing_shapes(op, values)

    def missing(*values: Any) -> list[Array]:
        return [values[0].new_zeros(shape, dtype=getattr(torch, dtype)) for shape, dtype in _missing_shapes(op, values)]

    def default(*given: Any) -> list[Array]:
        values = with_absent_outputs(given)
        return [x for x in op.run(values[: len(op.tensors)], values[len(op.tensors) :]) if x is not None]

    inputs, outputs, settings = ([*map(declare, names)] for names in (op.inputs, op.outputs, op.settings))
    overload(".into", inputs + outputs + settings, "()", into, fake_into)
    if inputs:
        overload("", inputs + settings, "Tensor[]", default, lambda *given: missing(*with_absent_outputs(given)))
    if len(outputs) > 1:
        overload(
            ".missing", inputs + [f"Tensor? {name}" for name in op.outputs] + settings, "Tensor[]", missing, missing
        )


def _missing_shapes(op: Op, values: Sequence[Any]) -> list[Shape]:
    tensors = [
        None if array is None else Tensor(name, dtype_name(array.dtype), tuple(array.shape))
        for name, array in zip(op.tensors, values)
    ]
    _, shapes = op.validate(tensors, values[len(op.tensors) :])
    return [shape for name, shape in shapes.items() if tensors[op.tensors.index(name)] is None]
