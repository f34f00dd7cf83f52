"""Triton's interpreter, as a reference where there is no GPU. Nothing here changes what a kernel computes."""

from __future__ import annotations

import functools
import importlib
import multiprocessing
import sys
import warnings
from collections.abc import Mapping, Sequence
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import torch

_LIBRARY = {name: getattr(np, name) for name in ("exp", "expm1", "log1p", "tanh")} | {
    "round": lambda x: np.trunc(x + np.copysign(np.float32(0.5), x)),
}


def _modules() -> tuple[Any, Any]:
    """Triton reads TRITON_INTERPRET when it is imported, so that is left to the last moment."""
    return importlib.import_module("triton.language"), importlib.import_module("triton.runtime.interpreter")


def mend() -> None:
    """Where Triton 3.6's interpreter refuses what its compiler takes."""
    tl, interpreter = _modules()
    patch_tensor, patch_language, initialise = (
        interpreter._patch_lang_tensor,
        interpreter._patch_lang,
        interpreter.GridExecutor.__init__,
    )

    def patch_tensor_for_new_numpy(tensor: Any, scope: Any) -> None:
        patch_tensor(tensor, scope)
        scope.set_attr(tensor, "__index__", lambda self: int(self.handle.data.item()))

    class Counter(int):
        """In the compiler, a loop's counter is a tensor."""

        def to(self, dtype: Any) -> Any:
            return tl.full([], int(self), dtype)

        def __mul__(self, other: Any) -> Any:
            return Counter(int(self) * other) if isinstance(other, int | tl.constexpr) else int(self) * other

    def typed_range(*bounds: Any) -> Any:
        return map(Counter, range(*bounds)) if sys._getframe(1).f_code.co_name in kernels else range(*bounds)

    kernels: set[str] = set()

    def call_by_name(name: str, /, *arguments: Any, **keywords: Any) -> Any:
        return getattr(tl, name)(*arguments, **keywords)

    def patch_aliases_too(function: Any) -> Any:
        """Such as `exp = tl.exp`, which keeps the compiler's function."""
        for name, value in function.__globals__.items():
            if tl.core.is_builtin(value) is True:
                function.__globals__[name] = functools.partial(call_by_name, value.__name__)
        kernels.add(function.__name__)
        function.__globals__.setdefault("range", typed_range)
        return patch_language(function)

    def shield_arguments(self: Any, function: Any, names: Any, grid: Any, *others: Any) -> None:
        """A grid function may write to the table of arguments, which the compiler gives it a copy of."""
        initialise(self, function, names, (lambda table: grid(dict(table))) if callable(grid) else grid, *others)

    interpreter._patch_lang_tensor = patch_tensor_for_new_numpy
    interpreter._patch_lang = patch_aliases_too
    interpreter.GridExecutor.__init__ = shield_arguments


def _interpret(fn: Any, grid: Any, args: Sequence[Any], kwargs: Mapping[str, Any], errors: Connection) -> None:
    tl, interpreter = _modules()
    mend()
    warnings.simplefilter("ignore")
    type(fn).__call__ = lambda own, *given, **named: interpreter.InterpretedFunction(own.fn)(*given, **named)
    builder = interpreter.interpreter_builder
    vars(builder.options)["allowed_dot_input_precisions"] += ("bf16x3", "bf16x6")
    library = importlib.import_module("triton.language.extra.libdevice")
    for name, function in _LIBRARY.items():
        setattr(library, name, lambda x, own=function: tl.tensor(builder.unary_op(x.handle, own), x.type))
    try:
        interpreter.InterpretedFunction(fn.fn).run(*args, grid=grid, warmup=False, **kwargs)
        errors.send("")
    except interpreter.InterpreterError as error:
        errors.send(str(error))


def launch(fn: Any, grid: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
    """In a child process, since the interpreter rewrites `triton.language`, and its compiler then fails."""
    for value in (*args, *kwargs.values()):
        for each in value if isinstance(value, tuple) else (value,):
            if isinstance(each, torch.Tensor):
                each.share_memory_()  # type: ignore[no-untyped-call]
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=_interpret, args=(fn, grid, args, kwargs, theirs))
    child.start()
    theirs.close()
    child.join()
    if error := f"the interpreter ended with status {child.exitcode}" if child.exitcode else ours.recv():
        raise _modules()[1].InterpreterError(error)
