"""Writes the MLIR of a function that holds one `kernel` op.

The text is what calls are cached by. It holds what a model fixes, such as types
and widths, and nothing that changes from call to call.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ._tensor import BYTES, MLIR_TYPES, Tensor

Config = Mapping[str, int | bool | str | Sequence[int]] | str | None

LARGEST_F32 = (2 - 2**-23) * 2.0**127

_WIDEST_ACCESS = 16


class Memref(NamedTuple):
    name: str
    type: str


class Function:
    """A function's text, and the operands that one call passes to it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.operands: list[Tensor | float] = []
        self._parameters: list[str] = []
        self.body = ""

    def tensor(self, tensor: Tensor, dynamic: Iterable[int] = (), *, wide: bool = True) -> Memref:
        """Adds a parameter whose `dynamic` dimensions may have any extent.

        A small tensor is not `wide`, so that slicing it never asks for a new kernel.
        """
        dynamic = set() if tensor.is_fixed else set(dynamic)
        tensor = _with_plain_strides(tensor)
        width = BYTES[tensor.dtype]
        if tensor.alignment < width:
            raise ValueError(f"{tensor.name} is at an address that is not a multiple of its {width}-byte elements")
        stepped = [d for d in range(tensor.rank) if d in dynamic or tensor.shape[d] > 1]
        fallback = tensor.rank - 1 if tensor.rank - 1 not in stepped else None
        unit = next((d for d in reversed(stepped) if tensor.strides[d] == 1), fallback)
        if not wide and fallback is not None:
            unit = fallback
        steps = [tensor.strides[d] * width for d in stepped if d != unit]
        # Promising 16 bytes invites TMA, which cannot step backwards.
        forwards = all(step >= 0 for step in steps)
        alignment = math.gcd(_WIDEST_ACCESS, tensor.alignment, *steps) if wide and forwards else width

        extents = "".join("?x" if d in dynamic else f"{n}x" for d, n in enumerate(tensor.shape))
        strides = ", ".join("1" if d == unit else "?" for d in range(tensor.rank))
        memref = Memref(f"%{tensor.name}", f"memref<{extents}{MLIR_TYPES[tensor.dtype]}, strided<[{strides}]>>")
        self._parameters.append(
            f'{memref.name}: {memref.type} {{kernel.align = {alignment}, kernel.name = "{tensor.name}"}}'
        )
        self.operands.append(tensor)
        return memref

    def scalar(self, name: str, value: float) -> str:
        """Adds an f32 parameter: a new value needs no new kernel."""
        self._parameters.append(f'%{name}: f32 {{kernel.name = "{name}"}}')
        self.operands.append(float(value))
        return f"%{name}"

    def op(self, name: str, *parts: str) -> None:
        self.body = "\n      ".join([name, *filter(None, parts)])

    def text(self) -> str:
        parameters = ",\n    ".join(self._parameters)
        return f"func.func @{self.name}(\n    {parameters}) {{\n  {self.body}\n  return\n}}\n"


def _with_plain_strides(tensor: Tensor) -> Tensor:
    """Frameworks give any stride to a dimension of extent 1; give it what a longer one would have."""
    strides, reach = list(tensor.strides), 1
    for d in reversed(range(tensor.rank)):
        if tensor.shape[d] <= 1 or tensor.is_empty:
            strides[d] = max(strides[d], reach)
        reach = max(reach, abs(strides[d]) * tensor.shape[d])
    return tensor.viewed(tensor.shape, strides)


def clause(keyword: str, *memrefs: Memref | None) -> str:
    given = [memref for memref in memrefs if memref]
    if not given:
        return ""
    return f"{keyword}({', '.join(m.name for m in given)} : {', '.join(m.type for m in given)})"


def attributes(raw: str | None = None, **named: float | None) -> str:
    """An attribute dictionary. True is a unit attribute, and a float an f32; False and None are left out."""
    given = {name: value for name, value in named.items() if value is not None and value is not False}
    texts = {name: f"{_literal(x)} : f32" if isinstance(x, float) else x for name, x in given.items()}
    entries = [name if value is True else f"{name} = {texts[name]}" for name, value in given.items()]
    entries += [raw] if raw else []
    return f"{{{', '.join(entries)}}}" if entries else ""


def tile_attribute(config: Config, mnemonic: str) -> str | None:
    """The attributes that a `config` argument stands for."""
    if config is None or isinstance(config, str):
        return config
    if not isinstance(config, Mapping):
        raise TypeError(f"config is a {type(config).__name__}; it must be a dict, or a string of attributes")
    fields = []
    for key, value in config.items():
        if not (isinstance(key, str) and key.isidentifier()):
            raise TypeError(f"config has the key {key!r}; each must be the name of a field")
        if isinstance(value, int) or (isinstance(value, str) and value.isidentifier()):
            text = str(value).lower() if isinstance(value, bool) else str(value)
        elif isinstance(value, (list, tuple)) and all(isinstance(n, int) for n in value):
            text = f"[{', '.join([str(n) for n in value])}]"
        else:
            raise TypeError(f"config[{key!r}] is {value!r}; it must be an int, a bool, a name or a list of ints")
        fields.append(f"{key} = {text}")
    return f"tile = #kernel.{mnemonic}<{', '.join(fields)}>" if fields else None


class Region:
    """A scalar f32 region. Values are their SSA names, or Python floats for constants."""

    def __init__(self) -> None:
        self._arguments: list[str] = []
        self._lines: list[str] = []

    def argument(self, name: str) -> str:
        self._arguments.append(f"%{name}_value")
        return self._arguments[-1]

    def __call__(self, op: str, *operands: str | float, flags: str = "") -> str:
        names = [x if isinstance(x, str) else self("arith.constant", _literal(x)) for x in operands]
        return self._define(f"{op} {', '.join(names)}{f' fastmath<{flags}>' if flags else ''} : f32")

    def _define(self, op: str) -> str:
        result = f"%{len(self._lines)}"
        self._lines.append(f"{result} = {op}")
        return result

    def multiply(self, a: str | float, b: str | float) -> str:
        return self("arith.mulf", a, b)

    def divide(self, a: str, b: str) -> str:
        """By way of the reciprocal."""
        return self("arith.divf", a, b, flags="arcp")

    def rounded(self, x: str, dtype: str) -> str:
        """What `x` would be after a trip through a tensor of this type."""
        narrow = MLIR_TYPES[dtype]
        if narrow not in ("f16", "bf16"):
            return x
        x = self._define(f"arith.truncf {x} : f32 to {narrow}")
        return self._define(f"arith.extf {x} : {narrow} to f32")

    def row_sum(self, x: str) -> str:
        """Only in `kernel.rows`."""
        return self._define(f"kernel.reduce add {x}")

    def text(self, keyword: str, *results: str, terminator: str = "kernel.yield") -> str:
        header = f"^bb0({', '.join(f'{name}: f32' for name in self._arguments)}):"
        last = f"{terminator} {', '.join(results)} : {', '.join('f32' for _ in results)}"
        lines = "".join(f"    {line}\n" for line in [*self._lines, last])
        return f"{keyword} {{\n  {header}\n{lines}  }}"


def _literal(value: float) -> str:
    """Nine digits name one f32 exactly."""
    return f"{struct.unpack('f', struct.pack('f', value))[0]:.8e}"
