"""Reads settings as people type them. Container and service files pass them on with no shell to expand them."""

from __future__ import annotations

import math
import os
import re

_FLAGS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)
_DEFAULT_CACHE_MEGABYTES = 1024


def _read(variable: str) -> str:
    """Without surrounding blanks or quotes. Empty means unset."""
    text = os.environ.get(variable, "").strip()
    return text[1:-1].strip() if re.fullmatch(r"""(["']).*\1""", text) else text


def flag(variable: str, default: bool) -> bool:
    text = _read(variable)
    if text and text.lower() not in _FLAGS:
        raise ValueError(f"{variable} is {text!r}; it must be one of {', '.join(_FLAGS)}")
    return _FLAGS.get(text.lower(), default)


def words(variable: str) -> list[str]:
    """In lower case. Commas or blanks separate them."""
    return _read(variable).lower().replace(",", " ").split()


def expanded(path: str | os.PathLike[str], name: str) -> str:
    """With `~` and `$VARIABLE` replaced. `name` says where the path came from."""
    text = os.fsdecode(path)
    result = os.path.expanduser(os.path.expandvars(text))
    if (unknown := re.search(r"^~[^/]*|\$\{?\w+\}?", result)) and not os.path.exists(result):
        raise ValueError(f"{name} is {text!r}, but {unknown[0]} names no known user or variable")
    return result


def folder(variable: str) -> str:
    return expanded(_read(variable), variable)


def folders(variable: str) -> tuple[str, ...]:
    return tuple(expanded(part.strip(), variable) for part in _read(variable).split(os.pathsep) if part.strip())


def cache_bytes() -> int:
    text = _read("KERNEL_MLIR_CACHE_MB")
    try:
        size = float(text or _DEFAULT_CACHE_MEGABYTES) * 2**20
    except ValueError:
        size = math.nan
    if not 0 <= size < math.inf:
        raise ValueError(f"KERNEL_MLIR_CACHE_MB is {text!r}; it must be a number of megabytes, 0 or more, with no unit")
    return int(size)
