"""What a plugin replaces, and how a call that we do not support gets the engine's own kernel."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch

from ..runtime import _options
from ._patching import Function

Wrap = Callable[[Function], Function]


class Hook(NamedTuple):
    kernel: str
    """A row of `_choice.KERNELS`."""
    module: str
    path: str
    wrap: Wrap
    """Makes the replacement from the engine's function."""


@dataclasses.dataclass(frozen=True)
class Engine:
    title: str
    versions: tuple[str, ...]
    """The `major.minor` releases whose source the hooks were checked against."""
    hooks: Sequence[Hook]
    impossible: Mapping[str, str]
    """Why each kernel with no hook has none."""
    capability: Callable[[], tuple[int, int] | None]
    """Of the NVIDIA GPU that it will use, if any."""
    objection: Callable[[], str | None] = lambda: None
    """Why its settings allow no replacement at all."""
    note_choice: Callable[[str], None] = lambda choice: None


class Unsupported(Exception):
    """Ours would not compute what the engine's kernel does for this call."""


logger = logging.getLogger("kernel_mlir")
"""The plugin moves this under the engine's logger, for its format and its handlers."""
_warned: set[str] = set()


def warn_once(subject: str, reason: str) -> None:
    if subject not in _warned:
        _warned.add(subject)
        logger.warning("kernel-mlir: the engine keeps its own %s: %s", subject, reason)


# As for `support._warn.warn`: Dynamo calls this while it traces, and the graph is not broken.
vars(warn_once)["_dynamo_marked_constant"] = True


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Unsupported(reason)


def require_floats(x: torch.Tensor) -> None:
    """Our ops check these too, but under `torch.compile` their errors cannot be caught."""
    require(isinstance(x, torch.Tensor), "the input is not a plain tensor")
    require(x.dtype in (torch.float16, torch.bfloat16, torch.float32), "the input is not f16, bf16 or f32")
    require(x.is_cuda or _options.defaults.backend is not None, "the input is not on a GPU")


def _kind(arguments: Sequence[Any], keywords: Mapping[str, Any]) -> tuple[object, ...]:
    """What calls of one layer have in common, whatever their rows."""
    values = (*arguments, *keywords.values())
    tensors = ((x.dtype, x.shape[-1:] if x.dim() > 1 else ()) if torch.is_tensor(x) else type(x) for x in values)
    return (*keywords, *tensors)


def instead(kernel: str, ours: Function, when: Callable[..., bool] | None = None) -> Wrap:
    """Runs `ours` in a function's place, for the calls that `when` accepts.

    `ours` has the function's signature, so an argument that we do not know is a TypeError. Our ops raise that or
    ValueError before they launch anything, which leaves the engine's function untouched operands.
    """

    def wrap(original: Function) -> Function:
        # A refusal by the compiler takes milliseconds, so it is not asked for twice.
        refused: set[tuple[object, ...]] = set()

        def replacement(*arguments: Any, **keywords: Any) -> Any:
            is_traced = torch.compiler.is_compiling()
            is_refused = not is_traced and refused and _kind(arguments, keywords) in refused
            if not is_refused and (when is None or when(*arguments, **keywords)):
                try:
                    return ours(*arguments, **keywords)
                except Unsupported as error:
                    warn_once(f"{kernel} kernel for some calls", error.args[0])
                except (TypeError, ValueError) as error:
                    if is_traced:
                        raise
                    refused.add(_kind(arguments, keywords))
                    warn_once(f"{kernel} kernel for some calls", str(error))
            return original(*arguments, **keywords)

        return replacement

    return wrap
