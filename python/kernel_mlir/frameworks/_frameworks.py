"""What differs between PyTorch, NumPy, CuPy and other DLPack producers."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable
from typing import Any

from ..ir._tensor import compact_strides

Array = Any
"""A tensor of any framework."""
Allocator = Callable[[], Array]

torch: Any = importlib.import_module("torch") if importlib.util.find_spec("torch") else None


def dtype_name(dtype: object) -> str:
    """`float16` from PyTorch's, NumPy's or MLIR's name for it."""
    name = dtype.__name__ if isinstance(dtype, type) else str(dtype).removeprefix("torch.")
    return {"f16": "float16", "bf16": "bfloat16", "f32": "float32"}.get(name, name)


def is_torch(array: Array) -> bool:
    return torch is not None and isinstance(array, torch.Tensor)


def _is_array_of(module: str, array: Array) -> bool:
    return module in sys.modules and isinstance(array, sys.modules[module].ndarray)


def is_cupy(array: Array) -> bool:
    return _is_array_of("cupy", array)


def namespace(array: Array) -> Any:
    """The module that makes arrays like this one, or None."""
    if is_torch(array):
        return torch
    return next((sys.modules[name] for name in ("numpy", "cupy") if _is_array_of(name, array)), None)


def allocator(like: Array, shape: tuple[int, ...], dtype: str, name: str) -> Allocator:
    """For the array `name`, in the framework and on the device of `like`."""
    module = namespace(like)
    if module is None:
        raise TypeError(f"{name} must be given: only PyTorch, NumPy and CuPy arrays can be allocated here")
    if not hasattr(module, dtype):
        raise TypeError(f"{name} would have type {dtype}, which {module.__name__} lacks")
    if module is torch:
        return _torch_allocator(shape, getattr(torch, dtype), like.device)
    return functools.partial(module.empty, shape, getattr(module, dtype))


def resizable_allocator(like: Array, shape: tuple[int, ...], dtype: str, axis: int) -> Callable[[int], Array]:
    """For PyTorch tensors of `shape`, but with any extent along `axis`."""
    empty, kind = _torch_empty(like.device), getattr(torch, dtype)
    before, after, strides = shape[:axis], shape[axis + 1 :], compact_strides(shape)
    if axis == 0:
        return lambda extent: empty((extent, *after), strides, kind)
    outer, inner = compact_strides(before), strides[axis:]
    return lambda extent: empty((*before, extent, *after), (*[n * extent * inner[0] for n in outer], *inner), kind)


def _torch_allocator(shape: tuple[int, ...], dtype: object, device: Any) -> Allocator:
    return functools.partial(_torch_empty(device), shape, compact_strides(shape), dtype)


def _torch_empty(device: Any) -> Callable[[tuple[int, ...], tuple[int, ...], object], Array]:
    """`torch.empty` costs more than a launch, so where possible this allocates as Inductor's code does: from the same
    pool, but past the dispatcher, and only on the current device."""

    def general(shape: tuple[int, ...], _: tuple[int, ...], dtype: object) -> Array:
        return torch.empty(shape, dtype=dtype, device=device)

    try:
        direct: Callable[..., Array] = getattr(torch._C._dynamo.guards, f"_empty_strided_{device.type}")
    except AttributeError:
        return general
    if device.type == "cpu" or torch.cuda.device_count() == 1:
        return direct
    current, index = torch.cuda.current_device, device.index
    return lambda shape, strides, dtype: (direct if current() == index else general)(shape, strides, dtype)


def is_read_only(array: Array) -> bool:
    return _is_array_of("numpy", array) and not array.flags.writeable


def readable(array: Array) -> Array:
    """An array with `tolist` and comparisons, over the memory of any DLPack tensor."""
    if namespace(array):
        return array
    return (torch or importlib.import_module("numpy")).from_dlpack(array)
