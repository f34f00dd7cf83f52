"""Finds a module's code, and loads it on a backend.

Code comes from this process's memory, else a prebuilt bundle, else the disk cache,
else the compiler. Plans come first; each kernel follows when a call needs it.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import NamedTuple

from ..ir._tensor import Device
from ..support._errors import LaunchError, NotCompiledError
from . import _cache, _first_gpu, _native, _options
from ._native import Handle, Image, Plan, Program, Runner
from ._options import Options

SIMULATED_TARGET = "sm_90a"
_SERVED_BY = {"sm_86": ("sm_80",), "sm_89": ("sm_86", "sm_80")}
"""Older targets with the same tensor cores and copies, whose prebuilt code is used in place of compiling."""

_counts: collections.Counter[str] = collections.Counter(prebuilt=0, cache=0, compiled=0)
_lock = threading.Lock()
# Nothing is ever unloaded, since a captured CUDA graph may still launch it.
_loaded: dict[Hashable, dict[str, Function]] = {}
_modules: dict[Hashable, Module] = {}


def statistics() -> dict[str, int]:
    """How many kernels this process has taken from `prebuilt` bundles or the `cache`, or `compiled`."""
    return dict(_counts)


class Backend(NamedTuple):
    name: str
    target: str | None = None
    driver: Handle = None


cuda_driver = functools.cache(_native.cuda_driver)
_simulator = functools.cache(_native.simulator)


def choose_backend(options: Options, device: Device) -> Backend:
    if device.kind not in ("cpu", "cuda"):
        raise ValueError(f"the tensors are on {device}; they must be on the host or a CUDA device")
    name = options.backend or ("cuda" if device.kind == "cuda" else "reference")
    if (name == "cuda") != (device.kind == "cuda"):
        needed = "a GPU" if name == "cuda" else "the host"
        raise ValueError(f"the tensors are on {device}; backend {name!r} needs them on {needed}")
    if name == "reference":
        return Backend(name)
    if name == "simulator":
        target = options.target or SIMULATED_TARGET
        settings = options.ordering, options.seed, options.sm_count, options.largest_cluster, bool(options.global_races)
        return Backend(name, target, _simulator(target, *settings))
    driver = cuda_driver(device.ordinal)
    return Backend(name, options.target or _native.device_info(driver).target, driver)


def likely_target(options: Options) -> str | None:
    """What calls will run, before any tensor says where. None means the reference. This does not start CUDA."""
    if options.backend == "reference":
        return None
    if options.backend and options.target:
        return options.target
    if options.backend != "simulator" and (capability := _first_gpu.capability()):
        with contextlib.suppress(LaunchError):  # A GPU that is too old counts as none.
            return options.target or _native.target_of(capability)
    return SIMULATED_TARGET if options.backend else None


def bundle_suffix(source: str) -> str:
    """How the file name of a module's prebuilt bundle ends."""
    return f"-{_cache.digest(source)}.bundle"


class Module:
    """The code of one module for one target."""

    def __init__(self, source: str, target: str, options: Options) -> None:
        self.source, self.target = source, target
        self.origins: dict[str, str] = {}
        self._images: dict[str, Image] = {}
        self._lock = threading.Lock()
        self._kernel_locks: dict[str, threading.Lock] = {}
        self._compilation: _native.Compilation | None = None
        self._line_info = bool(options.line_info)
        prebuilt = [] if self._line_info else self._prebuilt(options)
        limit = _native.shared_bytes(target)
        fitting = [each for each in prebuilt if all(i.shared_bytes <= limit for p in each for i in p.images)]
        self._is_prebuilt = bool(fitting)
        try:
            self.programs = fitting[0] if fitting else self._fetch(options, "the plans", self._build_plans)
        except NotCompiledError:
            if not prebuilt:
                raise
            # Some of its kernels may fit. A call that needs another is refused, with the sizes.
            self.programs, self._is_prebuilt = prebuilt[0], True

    def _prebuilt(self, options: Options) -> list[list[Program]]:
        """The module's programs for each target that could serve ours, best first."""
        targets = [self.target, *_SERVED_BY.get(self.target, ())]
        found: dict[str, list[Program]] = {}
        for folder in map(Path, options.prebuilt):
            if not folder.is_dir():
                raise ValueError(f"prebuilt names {folder}, which is not a folder")
            for path in sorted(folder.glob("*" + bundle_suffix(self.source))):
                try:
                    programs = _native.read_bundle(path.read_bytes(), path)
                except ValueError as error:
                    raise ValueError(f"{path}: {error}") from None
                for target in {program.target for program in programs} - found.keys():
                    found[target] = [program for program in programs if program.target == target]
                if self.target in found:
                    return [found[self.target]]
        return [found[target] for target in targets if target in found]

    def _fetch(self, options: Options, item: str, build: Callable[[], _cache.Built]) -> list[Program]:
        def permitted() -> _cache.Built:
            if not options.compile:
                raise NotCompiledError(
                    f"compiling is forbidden, and neither a prebuilt bundle nor the cache has {item} "
                    f"for {self.target} of:\n{self.source}"
                )
            return build()

        key = item + " with line info" * self._line_info
        return _cache.fetch(self.source, self.target, key, permitted) if options.cache else permitted()[0]

    def compilation(self) -> _native.Compilation:
        with self._lock:
            self._compilation = self._compilation or _native.Compilation(self.source, self.target, self._line_info)
            return self._compilation

    def _build_plans(self) -> _cache.Built:
        return self.compilation().programs(), {".source": f"// {self.target}\n{self.source}"}

    def image(self, kernel: str) -> Image:
        def build() -> _cache.Built:
            image, origin[0] = self.compilation().image(kernel), "compiled"
            texts = {".ptx": image.ptx, ".mlir": self.compilation().tile_ir(kernel)}
            return [Program(self.target, Plan.empty(kernel), (image,))], texts

        with self._kernel_locks.setdefault(kernel, threading.Lock()):
            if kernel not in self._images:
                origin = ["prebuilt" if self._is_prebuilt else "cache"]
                holders = self.programs
                if not self._is_prebuilt:
                    holders = self._fetch(_options.current(), f"kernel {kernel}", build)
                found = [image for program in holders for image in program.images if image.name == kernel]
                if not found:
                    raise ValueError(f"the prebuilt bundle has no code for kernel {kernel}")
                self._images[kernel], self.origins[kernel] = found[0], origin[0]
                with _lock:
                    _counts[origin[0]] += 1
            return self._images[kernel]


class Function(NamedTuple):
    """One function of a module, on one backend."""

    source: str
    backend: Backend
    runner: Runner
    plan: Plan
    module: Module | None = None
    """The reference backend has none."""


def find_module(source: str, target: str, options: Options) -> Module:
    key = (source, target, (options.prebuilt, options.line_info))
    return _modules.get(key) or _modules.setdefault(key, Module(source, target, options))


def load(source: str, backend: Backend, options: Options) -> dict[str, Function]:
    """A module's public functions, by name."""
    key = (source, backend.target, id(backend.driver), options.prebuilt, options.line_info, options.edit_ptx)
    if key not in _loaded:
        _loaded.setdefault(key, {function.plan.name: function for function in _load(source, backend, options)})
    return _loaded[key]


def _load(source: str, backend: Backend, options: Options) -> list[Function]:
    if backend.target is None:
        return [Function(source, backend, runner, plan) for plan, runner in _native.reference(source)]
    module = find_module(source, backend.target, options)

    def find_image(kernel: str) -> Image:
        image = module.image(kernel)
        return image._replace(ptx=options.edit_ptx(kernel, image.ptx), cubin=b"") if options.edit_ptx else image

    def runner(program: Program) -> Runner:
        # The user's function is called in the user's thread, once for each kernel.
        return _native.executable(backend.driver, program._replace(images=()), find_image, not options.edit_ptx)

    return [Function(source, backend, runner(program), program.plan, module) for program in module.programs]
