"""What a launch's arguments decide at compile time, by Triton's rules, and what they pass at run time."""

from __future__ import annotations

import math
import numbers
from typing import Any

from ..ir._tensor import Tensor
from ._parameters import ELEMENTS, Parameter

_DTYPES = {"float8_e4m3fn": "fp8e4nv", "float16": "fp16", "bfloat16": "bf16", "float32": "fp32", "bool": "u1"} | {
    f"{sign}int{bits}": f"{sign or 'i'}{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}

Declaration = Any
"""One of a Triton function's `params`."""


def _range_of(dtype: str) -> range:
    bits = int(dtype[1:])
    return range(2**bits) if dtype.startswith("u") or bits == 1 else range(-(2 ** (bits - 1)), 2 ** (bits - 1))


def _may_align(declaration: Declaration) -> bool:
    return not (declaration.do_not_specialize or declaration.do_not_specialize_on_alignment)


def of_number(declaration: Declaration, value: object) -> tuple[Parameter, list[object]] | None:
    """None if the number becomes a constant."""
    name, dtype = declaration.name, declaration.annotation_type
    if not isinstance(value, numbers.Real):
        raise TypeError(
            f"{name} has type {type(value).__name__}; it must be a tensor, a tensor descriptor, a number or None, "
            "unless it is a tl.constexpr"
        )
    if dtype and dtype not in ELEMENTS:
        raise TypeError(f"{name} is a number declared as {dtype}; that must be one of {', '.join(ELEMENTS)}")
    if not isinstance(value, numbers.Integral) or "f" in dtype:
        if dtype and "f" not in dtype:
            raise TypeError(f"{name} is {value!r}; it must be an integer, as it is declared {dtype}")
        return Parameter(name, dtype or "fp32"), [float(value)]

    whole = int(value)
    choices = [dtype] if dtype else ["u1"] if isinstance(value, bool) else ["i32", "i64", "u64"]
    fitting = [choice for choice in choices if whole in _range_of(choice)]
    if not fitting:
        raise ValueError(f"{name} is {whole}; it must fit in {' or '.join(choices)}")
    if whole == 1 and not dtype and fitting[0] != "u1" and not declaration.do_not_specialize:
        return None
    multiple = 16 if whole % 16 == 0 and fitting[0] != "u1" and _may_align(declaration) else 1
    return Parameter(name, fitting[0], multiple=multiple), [whole - (whole >= 2**63) * 2**64]


def _dtype(tensor: Tensor) -> str:
    tensor.require_type(_DTYPES)
    return _DTYPES[tensor.dtype]


def _buffer(parameter: Parameter, tensor: Tensor) -> tuple[object, ...]:
    """A kernel sees only an address, so its buffer is all from the first element to the last."""
    if any(stride < 0 and extent > 1 for stride, extent in zip(tensor.strides, tensor.shape)):
        raise ValueError(f"{tensor.name} has strides {list(tensor.strides)}; they must not be negative")
    span = 0 if tensor.is_empty else 1 + sum((n - 1) * stride for n, stride in zip(tensor.shape, tensor.strides))
    span *= parameter.bytes if parameter.buffer_element == "i8" else 1
    return parameter.buffer_element, tensor.source, 0, tensor.alignment, (span,), (1,)


def of_tensor(declaration: Declaration, tensor: Tensor) -> tuple[Parameter, list[object]]:
    aligned = tensor.alignment % 16 == 0 and _may_align(declaration)
    parameter = Parameter(tensor.name, _dtype(tensor), is_pointer=True, multiple=16 if aligned else 1)
    return parameter, [_buffer(parameter, tensor)]


def of_descriptor(descriptor: Any, base: Tensor) -> tuple[Parameter, list[object]]:
    extents, strides = [*map(int, descriptor.shape)], [*map(int, descriptor.strides)]
    if strides[-1] != 1:
        raise ValueError(f"{base.name} has strides {strides}; the last must be 1")
    parameter = Parameter(
        base.name,
        _dtype(base),
        is_pointer=True,
        multiple=math.gcd(extents[-1], 16),
        block=tuple(map(int, descriptor.block_shape)),
        pads_with_nan=descriptor.padding == "nan",
        rounds_to_tf32=getattr(descriptor, "round_f32_to_tf32", False),
    )
    return parameter, [_buffer(parameter, base), *extents, *strides[:-1]]
