"""Every use of Triton's internals. Its own front end settles what the Python means, promotion rules included."""

from __future__ import annotations

import contextlib
import functools
import importlib
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ..support._errors import CompileError
from . import _ttir
from ._settings import Settings

JitFunction = Any
"""What `@triton.jit` returns."""

_VERSIONS = ("3.6", "3.7", "3.8", "3.9")
"""Its internals change with each release, so a later one is refused until it has been tested."""
_target_lock = threading.RLock()


@functools.cache
def _triton() -> SimpleNamespace:
    install = f"pip install 'triton>={_VERSIONS[0]},<={_VERSIONS[-1]}.99'"
    try:
        triton = importlib.import_module("triton")
    except ImportError as error:
        raise ImportError(f"kernel_mlir.triton needs Triton: {install}") from error
    if ".".join(triton.__version__.split(".")[:2]) not in _VERSIONS:
        known = f"{_VERSIONS[0]} to {_VERSIONS[-1]}"
        raise ImportError(f"Triton is {triton.__version__}; kernel_mlir.triton needs {known}: {install}")
    native = importlib.import_module("triton._C.libtriton")
    return SimpleNamespace(
        root=triton,
        ir=native.ir,
        passes=native.passes,
        target_info=importlib.import_module("triton.language.target_info"),
        Target=importlib.import_module("triton.backends.compiler").GPUTarget,
        Descriptor=importlib.import_module("triton.tools.tensor_descriptor").TensorDescriptor,
    )


def is_tuner(fn: object) -> bool:
    return isinstance(fn, _triton().root.runtime.Autotuner)


def is_wrapper(fn: object) -> bool:
    return is_tuner(fn) or isinstance(fn, _triton().root.runtime.Heuristics)


def unwrapped(fn: Any) -> JitFunction:
    """The kernel under any `triton.autotune` and `triton.heuristics`."""
    while is_wrapper(fn):
        fn = fn.fn
    if not isinstance(fn, _triton().root.runtime.JITFunction) or fn.is_gluon():
        raise TypeError(f"fn has type {type(fn).__name__}; it must be a @triton.jit function")
    return fn


def descriptor_type() -> type:
    kind: type = _triton().Descriptor
    return kind


def descriptors_can_round() -> bool:
    return hasattr(descriptor_type(), "round_f32_to_tf32")


def is_constant(value: object) -> bool:
    """Whether Triton compiles this argument into a kernel, however its parameter is declared."""
    triton = _triton().root
    return isinstance(value, triton.language.constexpr | triton.JITFunction)


def is_library(frame: _ttir.Frame) -> bool:
    """Whether the frame is in one of Triton's own functions, such as `tl.sum`."""
    return Path(frame.path).is_relative_to(Path(_triton().root.__file__).parent)


def check_globals(fn: JitFunction) -> None:
    """The globals that a kernel reads are compiled into it."""
    for (name, _), (value, scope) in fn.used_global_vals.items():
        if scope.get(name) is not value and scope.get(name) != value:
            raise RuntimeError(f"the global {name} was {value} when {fn.__name__} was compiled; it must not change")


def _refusal(fn: JitFunction, error: BaseException) -> CompileError:
    """Triton counts lines from each function's `def`, and chains one error to each call."""
    decorators = next(i for i, line in enumerate(fn.raw_src) if line.lstrip().startswith("def "))
    line = fn.starting_line_number + decorators + getattr(getattr(error, "node", None), "lineno", 1) - 1
    reasons = []
    cause: BaseException | None = error
    while cause:
        reasons.append(str(cause).strip())
        cause = cause.__cause__
    return CompileError(f"{fn.fn.__code__.co_filename}:{line}: error: Triton refuses this kernel " + "\n".join(reasons))


@contextlib.contextmanager
def _targeting(target: object) -> Iterator[None]:
    """`tl.target_info` asks Triton's driver about the current GPU. This thread is told of `target` instead."""
    info, thread = _triton().target_info, threading.get_ident()

    class Driver:
        @property
        def active(self) -> Any:
            return (
                SimpleNamespace(get_current_target=lambda: target) if threading.get_ident() == thread else real.active
            )

    with _target_lock:
        real, info.driver = info.driver, Driver()
        try:
            yield
        finally:
            info.driver = real


def read(
    fn: JitFunction,
    types: Mapping[str, str],
    constexprs: Mapping[str, object],
    capability: int,
    settings: Settings,
) -> dict[str, _ttir.Op]:
    """The kernel's IR, with calls inlined and descriptors spelt out as pointers."""
    triton = _triton()
    target = triton.Target("cuda", capability, 32)
    backend = triton.root.compiler.make_backend(target)
    options = backend.parse_options(
        {
            "num_warps": settings.num_warps,
            "num_stages": settings.num_stages,
            "enable_fp_fusion": bool(settings.enable_fp_fusion),
            "debug": bool(fn.debug or settings.debug),
            "sanitize_overflow": False,
            # Every target can convert e4m3, if only in software.
            "supported_fp8_dtypes": ("fp8e4nv", "fp8e5"),
        }
    )
    context = triton.ir.context()
    triton.ir.load_dialects(context)
    backend.load_dialects(context)
    source = triton.root.compiler.ASTSource(fn, dict(types), dict(constexprs))
    manager = triton.ir.pass_manager(context)
    common, ttir = triton.passes.common, triton.passes.ttir
    common.add_inliner(manager)
    # Later front ends spell block pointers out themselves.
    if hasattr(ttir, "add_rewrite_tensor_pointer"):
        ttir.add_rewrite_tensor_pointer(manager)
    ttir.add_rewrite_tensor_descriptor_to_pointer(manager)
    common.add_canonicalizer(manager)
    common.add_cse(manager)
    common.add_symbol_dce(manager)
    try:
        source.hash()  # This records the globals.
        with _targeting(target):
            module = source.make_ir(
                target, options, backend.get_codegen_implementation(options), backend.get_module_map(), context
            )
        manager.run(module, "kernel_mlir")
    except (triton.root.TritonError, RuntimeError) as error:
        raise _refusal(fn, error) from None
    # MLIR prints an invalid module in the generic form, and an attribute without a dialect makes it so.
    module.set_attr("generic", triton.ir.builder(context).get_unit_attr())
    return _ttir.parse(module.str())
