"""Lets the engines' own Triton kernels serve as references. None of this changes what they compute."""

import sys
from typing import Any


def skip_tuning() -> None:
    """Tuning takes minutes on a GPU, and the interpreter cannot time anything."""
    from triton.runtime.autotuner import Autotuner

    prune = Autotuner.prune_configs
    Autotuner.prune_configs = lambda self, keywords: prune(self, keywords)[:1]
    Autotuner._bench = lambda *arguments, **keywords: [1.0] * 3


def mend_interpreter() -> None:
    """Where Triton 3.6's interpreter refuses what its compiler takes."""
    import triton.language as tl
    from triton.runtime import interpreter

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

    def typed_range(*bounds: Any) -> Any:
        return map(Counter, range(*bounds)) if sys._getframe(1).f_code.co_name in kernels else range(*bounds)

    kernels: set[str] = set()

    def patch_aliases_too(function: Any) -> Any:
        """Such as `exp = tl.exp`, which keeps the compiler's function."""
        for name, value in function.__globals__.items():
            if tl.core.is_builtin(value) is True:
                function.__globals__[name] = lambda *arguments, own=value.__name__: getattr(tl, own)(*arguments)
        kernels.add(function.__name__)
        function.__globals__.setdefault("range", typed_range)
        return patch_language(function)

    def shield_arguments(self: Any, function: Any, names: Any, grid: Any, *others: Any) -> None:
        """A grid function may write to the table of arguments, which the compiler gives it a copy of."""
        initialise(self, function, names, (lambda table: grid(dict(table))) if callable(grid) else grid, *others)

    interpreter._patch_lang_tensor = patch_tensor_for_new_numpy
    interpreter._patch_lang = patch_aliases_too
    interpreter.GridExecutor.__init__ = shield_arguments
