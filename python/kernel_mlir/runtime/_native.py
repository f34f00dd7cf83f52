"""Typed access to the C++ library, whose sources are in `python/native`."""

from __future__ import annotations

import ctypes
import functools
import hashlib
import json
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..support import _threads
from ..support._errors import CompileError, LaunchError
from ._ffi import tvm_ffi

Handle = object
"""A C++ object."""


class MissingImage(Exception):
    """The library needs the code of the kernel that the message names. It has launched nothing."""


_PATH = Path(__file__).parents[1] / "libkernel_mlir.so"
if not _PATH.exists():
    raise ImportError(f"{_PATH} is missing: install the wheel, or build with scripts/run.sh")
for _error in (CompileError, LaunchError, MissingImage):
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


class Plan(NamedTuple):
    """The host's part of a function. It may have thousands of instructions, so it stays in the library."""

    handle: Handle

    @staticmethod
    def empty(name: str) -> Plan:
        return Plan(_library.empty_plan(name))

    @property
    def name(self) -> str:
        return str(_library.plan_name(self.handle))

    @property
    def parameters(self) -> list[Any]:
        return list(json.loads(str(_library.plan_parameters(self.handle))))

    @property
    def kernels(self) -> dict[str, bool]:
        """Every kernel that it may launch, and whether as a dependent launch."""
        kernels: dict[str, bool] = {}
        for name, is_dependent in _library.plan_launches(self.handle):
            kernels[str(name)] = kernels.get(name, False) or is_dependent
        return kernels

    def complete_extents(self, extents: Sequence[Sequence[int]]) -> list[list[int]]:
        """Each parameter's extents, with those dynamic ones filled in that the checks fix."""
        return [list(shape) for shape in _library.complete_extents(self.handle, [list(x) for x in extents])]


class Program(NamedTuple):
    """One function for one target."""

    target: str
    plan: Plan
    images: tuple[Image, ...] = ()
    constants: tuple[Handle, ...] = ()
    """Weights that are part of the module. Their bytes stay in the library."""

    @property
    def constant_bytes(self) -> int:
        return sum(map(_library.constant_bytes, self.constants))

    def for_library(self) -> tuple[object, ...]:
        return self.target, self.plan.handle, self.images, self.constants


class DeviceInfo(NamedTuple):
    name: str
    target: str
    sm_count: int
    driver_version: int


def _image(fields: Any) -> Image:
    name, ptx, cubin, block, cluster, shared_bytes = fields
    return Image(str(name), str(ptx), bytes(cubin), tuple(block), tuple(cluster), shared_bytes)


def _programs(programs: Any) -> list[Program]:
    return [
        Program(str(target), Plan(plan), tuple(map(_image, images)), tuple(constants))
        for target, plan, images, constants in programs
    ]


class Bulky(str):
    """Stands for a module in bytecode, or one with weights. Its own text, by which it is cached, is only a digest."""

    data: bytes

    @staticmethod
    def of(data: bytes) -> Bulky:
        source = Bulky(f"// A module of {len(data)} bytes, with SHA-256 {hashlib.sha256(data).hexdigest()}\n")
        source.data = data
        return source


def _bytes(source: str) -> bytes:
    return source.data if isinstance(source, Bulky) else source.encode()


class Compilation:
    """A module compiled as far as its plans. Each kernel is finished on request."""

    def __init__(self, source: str, target: str, line_info: bool = False) -> None:
        self._handle = _library.compile(_bytes(source), target, line_info)

    def programs(self) -> list[Program]:
        return _programs(_library.programs(self._handle))

    def remarks(self) -> str:
        return str(_library.remarks(self._handle))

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


def refusal(source: str) -> str:
    """The verifier's first error and its notes, one a line. It is empty for a valid module."""
    return str(_library.refusal(source))


def target_name(spelling: str) -> str:
    return str(_library.target_name(spelling))


def shared_bytes(target: str) -> int:
    """The most that one block can have."""
    return int(_library.shared_bytes(target))


def lay_out_tiles(source: str, stages: int, locations: bool) -> str:
    return str(_library.lay_out_tiles(source, stages, locations))


def candidates(source: str, target: str, rows: int) -> list[str]:
    return [str(tile) for tile in _library.candidates(source, target, rows)]


def assemble(ptx: str, target: str) -> bytes:
    return bytes(_library.assemble(ptx, target))


def read_bundle(data: bytes, name: object = "") -> list[Program]:
    """Warns, under `name`, if the bundle's code has a known fault."""
    programs, warning = _library.read_bundle(data)
    if warning:
        warnings.warn(f"{name}: {warning}", RuntimeWarning, stacklevel=2)
    return _programs(programs)


def write_bundle(programs: Iterable[Program]) -> bytes:
    return bytes(_library.write_bundle([program.for_library() for program in programs]))


def cuda_driver(ordinal: int) -> Handle:
    """It launches in the calling thread's context, so one serves every context of its GPU."""
    return _library.cuda_driver(ordinal)


def synchronize(driver: Handle, stream: int) -> None:
    _library.synchronize(driver, stream)


def target_of(capability: int) -> str:
    """The best target for a GPU of this compute capability, such as 90."""
    return str(_library.target_of("the first GPU", capability))


def simulator(target: str, ordering: str, seed: int, sm_count: int, largest_cluster: int, global_races: bool) -> Handle:
    return _library.simulator(target, ordering, seed, sm_count, largest_cluster, global_races)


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


class Runner(NamedTuple):
    """A function on some backend."""

    handle: Handle
    find_image: Callable[[str], Image] | None = None
    may_use_threads: bool = True

    def load(self, kernels: Iterable[str]) -> None:
        """Compiles and assembles them side by side."""

        def load_one(kernel: str) -> None:
            assert self.find_image
            try:
                _library.load(self.handle, kernel)
            except MissingImage:
                pass
            else:
                return
            _library.provide(self.handle, kernel, self.find_image(kernel))
            _library.load(self.handle, kernel)

        if self.may_use_threads:
            _threads.for_each(load_one, dict.fromkeys(kernels))
        else:
            for kernel in kernels:
                load_one(kernel)

    def call(self, function: Callable[..., None], kernels: Sequence[str], *arguments: object) -> None:
        """Calls the library. If that lacks a kernel, it is loaded with `kernels`, which are likely to be next.

        No Python runs beneath the library, so whatever interrupts a compilation comes out as itself.
        """
        while True:
            try:
                return function(*arguments)
            except MissingImage as missing:
                kernel = str(missing)
            self.load([kernel, *kernels])


def executable(driver: Handle, program: Program, find_image: Callable[[str], Image], may_use_threads: bool) -> Runner:
    return Runner(_library.executable(driver, program.for_library()), find_image, may_use_threads)


def reference(source: str) -> list[tuple[Plan, Runner]]:
    """Each function's signature, as a plan with no launches, and its runner."""
    return [(Plan(plan), Runner(handle)) for plan, handle in _library.reference(_bytes(source))]


def bind(runner: Runner, operands: Sequence[object], overlap: bool) -> tuple[Callable[..., None], int, list[str], int]:
    """Returns a function of the call's tensors, its workspace's size, its kernels' names and its address."""
    run, workspace_bytes, kernels, address = _library.bind(runner.handle, operands, overlap)
    names = [str(kernel) for kernel in kernels]
    return functools.partial(runner.call, run, names), workspace_bytes, names, address


def without_rows(signature: bytes) -> bytes:
    """What calls have in common that differ only in each tensor's first extent above 1."""
    return bytes(_library.without_rows(signature))


def bind_resizable(
    runner: Runner,
    operands: Sequence[object],
    overlap: bool,
    rows: Sequence[Sequence[int]],
    growths: Sequence[Sequence[int]],
) -> tuple[Handle, int]:
    """Returns a `ResizableCall` of `native/Resize.h`, and its address."""
    owner, address = _library.bind_resizable(runner.handle, operands, overlap, rows, growths)
    return owner, address


def repeaters(
    torch: Any, plain_types: set[type]
) -> tuple[Callable[..., list[Any] | None], Callable[..., bytes | None]]:
    """`repeat` and `plain_signature` of `native/Repeat.cpp`.

    Without CPython, or something that they need of PyTorch, they decline every call.
    """
    pointer, anything = ctypes.c_void_p, ctypes.py_object
    try:
        unwrap = ctypes.PYFUNCTYPE(pointer, anything, ctypes.c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
        new = ctypes.PYFUNCTYPE(anything, pointer, anything, pointer)(("PyCFunction_NewEx", ctypes.pythonapi))
        repeat, plain_signature = _library.repeat_methods(
            pointer(ctypes.CDLL(torch._C.__file__)._handle),
            pointer(unwrap(torch.Tensor.__dlpack_c_exchange_api__, b"dlpack_exchange_api")),
            pointer(id(plain_types)),
            pointer(id(torch._C._increment_version)),
            _tensor_offset(torch),
        )
    except (AttributeError, ImportError, OSError, ValueError):
        return lambda *_: None, lambda *_: None
    return new(repeat, _library.rethrow_failure, None), new(plain_signature, _library.rethrow_failure, None)


def _tensor_offset(torch: Any) -> int:
    """Where a tensor's Python object holds its `at::Tensor`, which is one pointer: the one that `_cdata` gives."""
    sample, width = torch.empty(0, device="cpu"), ctypes.sizeof(ctypes.c_void_p)
    words = (ctypes.c_void_p * (torch._C.TensorBase.__basicsize__ // width)).from_address(id(sample))
    return list(words).index(sample._cdata) * width
