"""A call that is ready to launch."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from . import _programs


class Step(NamedTuple):
    """One function, bound to a call."""

    function: _programs.Function
    run: Callable[..., None]
    workspace_bytes: int
    kernels: list[str]
    address: int
    """Of the bound call that `run` owns."""


class Prepared(NamedTuple):
    """`native/Repeat.cpp` reads the fields by position."""

    run: Callable[..., None]
    """Takes the op's tensors, and then the workspace."""
    allocations: list[tuple[int, Callable[[], Any]]]
    """The position of each of those that is to be allocated."""
    steps: list[Step]
    address: int = 0
    """Of the bound call, if that is all that `run` does."""

    def compile(self) -> None:
        """Makes the code of every kernel that the call launches."""
        for step in self.steps:
            if module := step.function.module:
                for kernel in step.kernels:
                    module.image(kernel)
