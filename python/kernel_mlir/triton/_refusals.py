"""Errors that point at the user's Python, and name what they wrote."""

from __future__ import annotations

import itertools
import linecache
import re

from ..support._errors import CompileError
from . import _frontend
from ._ttir import Frame, Op

_NAMES = {
    "scf.for": "for",
    "scf.while": "while",
    "tt.atomic_rmw": "an atomic",
    "tt.elementwise_inline_asm": "tl.inline_asm_elementwise",
    "tt.print": "tl.device_print",
    "tt.scan": "tl.associative_scan",
    "tt.mulhiui": "tl.umulhi",
}


class Unsupported(Exception):
    """Raised while translating an op. The argument continues its name: `on i8`."""


def user_frames(op: Op) -> list[Frame]:
    return [frame for frame in op.frames if not _frontend.is_library(frame)]


def _name(op: Op) -> str:
    """The function of `triton.language` that the user called."""
    if library := list(itertools.takewhile(_frontend.is_library, op.frames)):
        for line in reversed(linecache.getlines(library[-1].path)[: library[-1].line]):
            if match := re.match(r"def (\w+)", line):
                return f"tl.{match[1]}"
    if op.name == "tt.extern_elementwise":
        return f"the library function {op.text('symbol')}"
    if re.fullmatch(r"arith\.(ext|trunc|fpto|[su]ito)\w+|tt\.(fp_to_fp|bitcast)", op.name):
        return "a cast"
    return _NAMES.get(op.name) or re.sub(r"^(tt|math)\.", "tl.", op.name)


def refusal(op: Op, fallback: Op, detail: str) -> CompileError:
    """`fallback` gives the place if the op has none."""
    lines = []
    for depth, frame in enumerate(user_frames(op) or user_frames(fallback)):
        message = "note: called from here" if depth else f"error: {_name(op)} {detail}".rstrip() + " is not supported"
        lines += [f"{frame.path}:{frame.line}: {message}", "    " + linecache.getline(frame.path, frame.line).strip()]
    return CompileError("\n".join(lines) or f"error: {_name(op)} {detail} is not supported")
