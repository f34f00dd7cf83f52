"""What a translation knows of each run-time parameter, and how that is spelt in a signature."""

from __future__ import annotations

import dataclasses
import re

from ._writer import BITS

ELEMENTS = {"fp8e4nv": "f8E4M3FN", "fp16": "f16", "bf16": "bf16", "fp32": "f32"} | {
    f"{sign}{bits}": f"i{bits}" for sign in "iu" for bits in (1, 8, 16, 32, 64)
}
"""From Triton's names to MLIR's."""

_SPELLING = re.compile(r"(?:(\*k?)?(\w+)|tensordesc<(\w+)\[(\d+(?:, ?\d+)*)\]>)(?::(\d+))?(:nan)?")


@dataclasses.dataclass(frozen=True)
class Parameter:
    name: str
    dtype: str
    """As Triton spells it. For a pointer or a descriptor, that of the elements."""
    is_pointer: bool = False
    multiple: int = 1
    """It divides an integer, a pointer's address, or the last extent of a descriptor."""
    block: tuple[int, ...] = ()
    """Only a descriptor has one."""
    pads_with_nan: bool = False
    rounds_to_tf32: bool = False

    @property
    def element(self) -> str:
        return ELEMENTS[self.dtype]

    @property
    def bytes(self) -> int:
        return max(1, BITS[self.element] // 8)

    @property
    def buffer_element(self) -> str:
        """The runtime has no type of 1 or 16 bits for integers, so it sees their bytes."""
        return "i8" if self.element in ("i1", "i16") else self.element

    @property
    def triton_type(self) -> str:
        if self.block:
            return f"tensordesc<{self.dtype}[{','.join(map(str, self.block))}]>"
        return "*" * self.is_pointer + self.dtype


def parse(name: str, spelling: object) -> Parameter:
    if not isinstance(spelling, str):
        raise TypeError(f"the type of {name} is {spelling!r}; it must be a str, such as '*fp16:16' or 'i32'")
    match = _SPELLING.fullmatch(spelling.strip())
    if not match or (match[2] or match[3]) not in ELEMENTS or (match[6] and not match[4]):
        raise ValueError(
            f"the type of {name} is {spelling!r}; it must be T, *T or tensordesc<T[64,64]>, perhaps followed by a "
            f"multiple such as :16, where T is one of {', '.join(ELEMENTS)}"
        )
    block, multiple = tuple(map(int, re.findall(r"\d+", match[4] or ""))), int(match[5] or 1)
    parameter = Parameter(name, match[2] or match[3], bool(match[1] or block), multiple, block, bool(match[6]))
    if not 1 <= multiple <= 2**30 or multiple & (multiple - 1):
        raise ValueError(f"the type of {name} promises a multiple of {multiple}; that must be a power of two")
    if match[5] and not parameter.is_pointer and not parameter.element.startswith("i"):
        raise ValueError(f"the type of {name} is {spelling!r}; only integers and pointers can promise a multiple")
    return parameter
