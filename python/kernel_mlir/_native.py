"""Typed access to the C++ library, whose sources are in `python/native`."""

from __future__ import annotations

import ctypes
import functools
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tvm_ffi

from ._errors import CompileError, LaunchError, NotCompiledError

Handle = object
"""A C++ object."""

_PATH = Path(__file__).with_name("libkernel_mlir.so")
if not _PATH.exists():
    raise ImportError(f"{_PATH} is missing: install the wheel, or build with scripts/run.sh")
for _error in (CompileError, LaunchError, NotCompiledError):
    tvm_ffi.register_error(f"kernel_mlir.{_error.__name__}", _error)
_library: Any = tvm_ffi.load_module(str(_PATH))

TARGETS: tuple[str, ...] = tuple(map(str, _library.targets()))
signature: Callable[..., bytes] = _library.signature_function()


class Image(NamedTuple):
    """The code of one kernel."""

    name: str
    ptx: str
    cubin: bytes
    block: tuple[int, ...]
    cluster: tuple[int, ...]
    shared_bytes: int


class Program(NamedTuple):
    """One function for one target. The plan is JSON."""

    target: str
    plan: str
    images: tuple[Image, ...] = ()

    @property
    def name(self) -> str:
        return str(json.loads(self.plan)["name"])

    @property
    def kernels(self) -> list[str]:
        """Every kernel that the plan may launch."""
        return list(dict.fromkeys(launch["kernel"] for launch in json.loads(self.plan)["launches"]))


class DeviceInfo(NamedTuple):
    name: str
    target: str
    sm_count: int
    driver_version: int


def _image(fields: Any) -> Image:
    name, ptx, cubin, block, cluster, shared_bytes = fields
    return Image(str(name), str(ptx), bytes(cubin), tuple(block), tuple(cluster), shared_bytes)


def _programs(programs: Any) -> list[Program]:
    return [Program(str(target), str(plan), tuple(map(_image, images))) for target, plan, images in programs]


class Compilation:
    """A module compiled as far as its plans. Each kernel is finished on request."""

    def __init__(self, source: str, target: str) -> None:
        self._handle = _library.compile(source, target)

    def programs(self) -> list[Program]:
        return _programs(_library.programs(self._handle))

    def image(self, kernel: str) -> Image:
        return _image(_library.image(self._handle, kernel))

    def tile_ir(self, kernel: str) -> str:
        return str(_library.kernel_ir(self._handle, kernel))


@functools.cache
def build_id() -> str:
    """The linker's hash of the library, from the ELF note near its start."""
    note = b"\x14\0\0\0\x03\0\0\0GNU\0"
    with _PATH.open("rb") as library:
        head = library.read(1 << 16)
    start = head.index(note) + len(note)
    return head[start : start + 20].hex()


def target_name(spelling: str) -> str:
    return str(_library.target_name(spelling))


def lay_out_tiles(source: str, stages: int, locations: bool) -> str:
    return str(_library.lay_out_tiles(source, stages, locations))


def assemble(ptx: str, target: str) -> bytes:
    return bytes(_library.assemble(ptx, target))


def read_bundle(data: bytes) -> list[Program]:
    return _programs(_library.read_bundle(data))


def write_bundle(programs: Iterable[Program]) -> bytes:
    return bytes(_library.write_bundle(list(programs)))


def cuda_driver(ordinal: int) -> Handle:
    return _library.cuda_driver(ordinal)


def simulator(target: str, ordering: str, seed: int, sm_count: int) -> Handle:
    return _library.simulator(target, ordering, seed, sm_count)


def _device(fields: Any) -> DeviceInfo:
    name, target, sm_count, driver_version = fields
    return DeviceInfo(str(name), str(target), sm_count, driver_version)


def device_info(driver: Handle) -> DeviceInfo:
    return _device(_library.device_info(driver))


def list_gpus() -> list[DeviceInfo]:
    """Opens none of them. The error says why there are none."""
    return [_device(fields) for fields in _library.list_gpus()]


def gpus() -> list[DeviceInfo]:
    try:
        return list_gpus()
    except LaunchError:
        return []


def executable(driver: Handle, program: Program, find_image: Callable[[str], Image]) -> Handle:
    return _library.executable(driver, program, lambda name: find_image(str(name)))


def reference(source: str) -> list[tuple[str, Handle]]:
    """Each function's signature, as a plan with no launches, and its runner."""
    return [(str(plan), runner) for plan, runner in _library.reference(source)]


def load_all(runner: Handle) -> None:
    _library.load_all(runner)


def bind(
    runner: Handle, operands: Sequence[object], exclusions: Sequence[tuple[int, int, int]], overlap: bool
) -> tuple[Callable[..., None], int, list[str], int]:
    """Returns a function of the call's tensors, its workspace's size, its kernels' names and its address."""
    run, workspace_bytes, kernels, address = _library.bind(runner, operands, exclusions, overlap)
    return run, workspace_bytes, [str(kernel) for kernel in kernels], address


def repeater(tensor_type: Any) -> Callable[..., list[Any] | None] | None:
    """`repeat` of `native/Repeat.cpp`, or None without CPython and DLPack's exchange interface."""
    pointer, anything = ctypes.c_void_p, ctypes.py_object
    try:
        unwrap = ctypes.PYFUNCTYPE(pointer, anything, ctypes.c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
        new = ctypes.PYFUNCTYPE(anything, pointer, anything, pointer)(("PyCFunction_NewEx", ctypes.pythonapi))
        exchange = unwrap(tensor_type.__dlpack_c_exchange_api__, b"dlpack_exchange_api")
        method = _library.repeat_method(pointer(id(tensor_type)), pointer(exchange))
    except (AttributeError, ImportError, ValueError):
        return None
    repeat: Callable[..., list[Any] | None] = new(method, _library.rethrow_failure, None)
    return repeat
