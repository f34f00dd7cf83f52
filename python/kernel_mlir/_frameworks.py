"""What differs between PyTorch, NumPy, CuPy and other DLPack producers."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import sys
from collections.abc import Sequence
from typing import Any

import tvm_ffi

Array = Any
"""A tensor of any framework."""

torch: Any = importlib.import_module("torch") if importlib.util.find_spec("torch") else None


def dtype_name(dtype: object) -> str:
    """`float16` from PyTorch's, NumPy's or MLIR's name for it."""
    name = dtype.__name__ if isinstance(dtype, type) else str(dtype).removeprefix("torch.")
    return {"f16": "float16", "bf16": "bfloat16", "f32": "float32"}.get(name, name)


def is_torch(array: Array) -> bool:
    return torch is not None and isinstance(array, torch.Tensor)


def _is_array_of(module: str, array: Array) -> bool:
    return module in sys.modules and isinstance(array, sys.modules[module].ndarray)


def namespace(array: Array) -> Any:
    """The module that makes arrays like this one, or None."""
    if is_torch(array):
        return torch
    return next((sys.modules[name] for name in ("numpy", "cupy") if _is_array_of(name, array)), None)


def element_type(like: Array, dtype: str, name: str) -> object:
    """The framework's own object for a type, which `name` is to be allocated with."""
    module = namespace(like)
    if module is None:
        raise TypeError(f"{name} must be given: only PyTorch, NumPy and CuPy arrays can be allocated here")
    if not hasattr(module, dtype):
        raise TypeError(f"{name} would have type {dtype}, which {module.__name__} lacks")
    return getattr(module, dtype)


def empty(like: Array, shape: Sequence[int], dtype: object) -> Array:
    if is_torch(like):
        return like.new_empty(shape, dtype=dtype)
    return namespace(like).empty(shape, dtype)


def on_device_of(like: Array) -> contextlib.ExitStack:
    """Makes a CuPy array's device current, and its current stream the one that we launch on."""
    stack = contextlib.ExitStack()
    if _is_array_of("cupy", like):
        stack.enter_context(like.device)
        stream = sys.modules["cupy"].cuda.get_current_stream().ptr
        stack.enter_context(tvm_ffi.use_raw_stream(tvm_ffi.device("cuda", like.device.id), stream))
    return stack


def exported(array: Array) -> Array:
    """What to pass to the C++ library in an array's place."""
    if _is_array_of("cupy", array):
        # We launch on CuPy's own stream, so it need not order another after it.
        return tvm_ffi.from_dlpack(array.__dlpack__(stream=-1))
    if _is_array_of("numpy", array) and not array.flags.writeable:
        return tvm_ffi.from_dlpack(array.__dlpack__(max_version=(1, 0)))
    return array


def is_read_only(array: Array) -> bool:
    return _is_array_of("numpy", array) and not array.flags.writeable


def readable(array: Array) -> Array:
    """An array with `tolist` and comparisons, over the memory of any DLPack tensor."""
    if namespace(array):
        return array
    return (torch or importlib.import_module("numpy")).from_dlpack(array)
