"""The settings that choose a backend and say where code may come from."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypedDict

from typing_extensions import Unpack

from ..support import _settings
from . import _native

if TYPE_CHECKING:
    from ._calls import Prepared

Retile = Callable[[str | None], dict[str, str]]
"""Gives the modules of a call with some attributes, and their functions' names."""

_CHOICES = {"backend": (None, "cuda", "simulator", "reference"), "ordering": ("early", "late", "random")}
_NUMBERS = ("check", "compile", "cache", "autotune", "seed", "sm_count", "largest_cluster", "global_races", "line_info")


class Changes(TypedDict, total=False):
    backend: str | None
    target: str | None
    check: bool
    compile: bool
    prebuilt: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
    cache: bool
    autotune: bool
    ordering: str
    seed: int
    sm_count: int
    largest_cluster: int
    global_races: bool
    line_info: bool
    edit_ptx: Callable[[str, str], str] | None


@dataclasses.dataclass(frozen=True, eq=False)
class Options:
    """Equal options are usually one object, so that a call can hash them by identity."""

    backend: str | None = None
    target: str | None = None
    check: bool = False
    compile: bool = True
    prebuilt: tuple[str, ...] = ()
    cache: bool = True
    autotune: bool = False
    ordering: str = "random"
    seed: int = 0
    sm_count: int = 4
    largest_cluster: int = 8
    global_races: bool = True
    line_info: bool = False
    edit_ptx: Callable[[str, str], str] | None = None
    observer: Callable[[Prepared], None] | None = None
    """If set, it is shown each call, which then launches nothing."""
    collector: Callable[[str, str], object] | None = None
    """If set, it is given each call's function name and IR, and nothing is even compiled."""
    tuned_collector: Callable[[str, Retile], object] | None = None
    """Beside `collector`, it is given the untuned IR of each call that the autotuner would choose a tile for."""

    def changed(self, changes: Changes) -> Options:
        values: dict[str, Any] = {**vars(self), **changes}
        for name in changes.keys() - Changes.__annotations__.keys():
            raise TypeError(f"there is no option {name!r}; the options are {', '.join(Changes.__annotations__)}")
        for name, choices in _CHOICES.items():
            if values[name] not in choices:
                raise ValueError(f"{name} is {values[name]!r}; it must be one of {', '.join(map(repr, choices))}")
        for name in _NUMBERS:
            if not isinstance(values[name], int):
                kind = type(getattr(Options, name)).__name__
                raise TypeError(f"{name} is {values[name]!r}; it must be of type {kind}")
        if values["target"] is not None:
            values["target"] = _native.target_name(str(values["target"]))
        if "prebuilt" in changes:
            values["prebuilt"] = _folders(changes["prebuilt"])
        return _interned(**values)


def _folders(given: object) -> tuple[str, ...]:
    folders: list[Any] = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(folder, str | os.PathLike) for folder in folders):
        raise TypeError(f"prebuilt is {given!r}; it must be a path, or a sequence of paths")
    return tuple(_settings.expanded(folder, "prebuilt") for folder in folders if folder)


_interned = functools.lru_cache(maxsize=256)(Options)
scoped: ContextVar[Options | None] = ContextVar("kernel_mlir.options", default=None)
defaults = Options(
    compile=_settings.flag("KERNEL_MLIR_COMPILE", True),
    cache=_settings.flag("KERNEL_MLIR_CACHE", True),
    autotune=_settings.flag("KERNEL_MLIR_AUTOTUNE", False),
    prebuilt=_settings.folders("KERNEL_MLIR_PREBUILT"),
)
# The cache reads these at each use. A wrong one is refused now, and not after the first compilation.
_settings.folder("KERNEL_MLIR_CACHE_DIR")
_settings.cache_bytes()


def current() -> Options:
    return scoped.get() or defaults


@contextlib.contextmanager
def using(chosen: Options) -> Iterator[None]:
    token = scoped.set(chosen)
    try:
        yield
    finally:
        scoped.reset(token)


@contextlib.contextmanager
def as_defaults(chosen: Options) -> Iterator[None]:
    """For running a whole script, whose `set_options` must then take effect, and be undone afterwards."""
    global defaults
    before, defaults, token = defaults, chosen, scoped.set(None)
    try:
        yield
    finally:
        defaults = before
        scoped.reset(token)


@contextlib.contextmanager
def _changing(values: dict[str, Any]) -> Iterator[None]:
    """Of the options at the block's start, which may not be those of when it was made."""
    with using(_interned(**vars(current()) | values)):
        yield


def options(**changes: Unpack[Changes]) -> contextlib.AbstractContextManager[None]:
    """Changes options within a `with` block, for this thread or task.

    Args:
        backend: `cuda`, `simulator` or `reference`. By default GPU tensors take
            `cuda`, and host tensors `reference`.
        target: Such as `sm_80`. By default the GPU's own; `sm_90a` on the simulator.
        check: Copy lengths, indices and gates to the host, and refuse wrong ones.
        compile: If false, a kernel that is neither prebuilt nor cached raises.
        prebuilt: Folders of bundles from `python -m kernel_mlir build`.
        cache: Whether to use the disk cache.
        autotune: Search GEMM configurations on first use, and use stored winners.
        ordering: When the simulator's asynchronous work completes: `early`, `late`
            or `random`.
        seed: Of the simulator's random ordering.
        sm_count: The simulator's multiprocessors.
        largest_cluster: The most blocks in one of the simulator's clusters: 1, 2, 4 or 8.
        global_races: Whether the simulator reports races in global memory.
        line_info: Keep the IR's lines in the PTX, for profilers and the simulator's
            reports. Prebuilt bundles have none, so they are passed over.
        edit_ptx: Given a kernel's name and PTX, returns the PTX to load instead.
    """
    checked = current().changed(changes)
    return _changing({name: getattr(checked, name) for name in changes})


def set_options(**changes: Unpack[Changes]) -> None:
    """Changes the options of every thread, outside `options` blocks."""
    global defaults
    defaults = defaults.changed(changes)
