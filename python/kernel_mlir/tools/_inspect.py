"""Preparing calls without running them: to warm up, or to see what they would launch."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from ..frameworks._frameworks import torch
from ..runtime import _options, _programs
from ..runtime._calls import Step

_warming_up = ContextVar("kernel_mlir.warming_up", default=False)


def is_warming_up() -> bool:
    """For switched layers, which then prepare their other calls too, and give zeros, on which sampling cannot fail."""
    return not torch.compiler.is_compiling() and _warming_up.get()


def steps_of(op: Callable[..., object], *args: Any, **kwargs: Any) -> list[Step]:
    """Calls `op` with every launch of ours left out."""
    steps: list[Step] = []
    observed = dataclasses.replace(_options.current(), observer=lambda prepared: steps.extend(prepared.steps))
    with _options.using(observed):
        op(*args, **kwargs)
    return steps


def warmup(op: Callable[..., object], /, *args: Any, **kwargs: Any) -> None:
    """Builds and loads every variant that these arguments could need at any row count.

    `op` is one of our ops, or any callable that calls them, such as a layer. Our
    ops launch nothing meanwhile, so their results are uninitialised. A model
    from `accelerate` is prepared for all that `generate` calls, at any batch size.
    """
    token = _warming_up.set(True)
    try:
        # With gradients, a switched layer would run its original code, and prepare nothing.
        with torch.no_grad() if torch else contextlib.nullcontext():
            steps = steps_of(op, *args, **kwargs)
    finally:
        _warming_up.reset(token)
    for step in steps:
        step.function.runner.load(step.function.plan.kernels)


@dataclasses.dataclass(frozen=True)
class KernelReport:
    """One launch of a call."""

    name: str
    origin: str
    """`prebuilt`, `cache` or `compiled`."""
    block: tuple[int, ...]
    cluster: tuple[int, ...]
    shared_bytes: int
    dependent: bool
    """Whether it may start before the stream's previous kernel ends."""
    ptx: str = dataclasses.field(repr=False)
    _module: _programs.Module = dataclasses.field(repr=False)

    @property
    def tile_ir(self) -> str:
        return self._module.compilation().tile_ir(self.name)


@dataclasses.dataclass(frozen=True)
class CallReport:
    """What a call would run."""

    backend: str
    target: str | None
    workspace_bytes: int
    kernels: list[KernelReport]
    mlir: str = dataclasses.field(repr=False)

    @property
    def ptx(self) -> str:
        return "\n".join(kernel.ptx for kernel in self.kernels)

    @property
    def remarks(self) -> str:
        """What the compiler said, such as which ops got a plain kernel."""
        modules = dict.fromkeys(kernel._module for kernel in self.kernels)
        return "".join(module.compilation().remarks() for module in modules)


def inspect(op: Callable[..., object], /, *args: Any, **kwargs: Any) -> CallReport:
    """The IR, kernels and PTX of a call, which is not run. `op` is as for `warmup`."""
    steps = steps_of(op, *args, **kwargs)
    if not steps:
        raise ValueError("op is a callable that calls no kernel_mlir op")
    backend = steps[0].function.backend
    return CallReport(
        backend.name,
        backend.target,
        max(step.workspace_bytes for step in steps),
        [_report(step.function, name) for step in steps for name in step.kernels],
        "\n".join(dict.fromkeys(step.function.source for step in steps)),
    )


def _report(function: _programs.Function, name: str) -> KernelReport:
    module = function.module
    assert module
    image = module.image(name)
    dependent = function.plan.kernels[name]
    return KernelReport(
        name, module.origins[name], image.block, image.cluster, image.shared_bytes, dependent, image.ptx, module
    )
