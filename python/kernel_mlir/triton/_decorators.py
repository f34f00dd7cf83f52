"""`triton.autotune` and `triton.heuristics`. Copies of them run as they would in Triton, around our launch."""

from __future__ import annotations

import copy
import dataclasses
import functools
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from ..runtime import _options
from ..runtime._calls import Prepared
from ..support._errors import CompileError
from . import _frontend
from ._frontend import JitFunction

Launch = Callable[..., None]
"""Takes the grid, and then the kernel's arguments."""


class _Innermost:
    """Stands where the `@triton.jit` function stood."""

    def __init__(self, fn: JitFunction, launch: Launch) -> None:
        self.fn, self._launch = fn, launch

    def run(self, *args: object, grid: object, warmup: bool, **kwargs: object) -> None:
        self._launch(grid, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.fn, name)


def _is_timed(arguments: Sequence[object]) -> bool:
    """Triton's timer needs PyTorch, and the simulator's times say nothing of a GPU's."""
    return any(getattr(getattr(each, "base", each), "is_cuda", False) for each in arguments)


def _compile_only(tuner: Any, args: Sequence[object], config: Any, meta: Mapping[str, object]) -> None:
    for name in meta.keys() & config.kwargs.keys():
        raise ValueError(f"{name} is chosen by triton.autotune, so the launch must not give it")
    keywords = {**meta, **config.all_kwargs()}
    if config.pre_hook:
        config.pre_hook({**tuner.nargs, **keywords})
    with _options.using(dataclasses.replace(_options.current(), observer=Prepared.compile)):
        tuner.fn.run(*args, **keywords)


def _rate(tuner: Any, timed: bool, /, *args: object, config: Any, **meta: object) -> list[float]:
    """A configuration's time. Where none is taken, all that compile tie, and so the first of them wins."""
    try:
        if timed:
            times: list[float] = type(tuner)._bench(tuner, *args, config=config, **meta)
            return times
        # `nargs` is a new dict at each launch. A warm-up is to compile every configuration.
        if tuner.settled is not tuner.nargs or _options.current().observer:
            _compile_only(tuner, args, config, meta)
            tuner.settled = tuner.nargs
            return [0.0]
    except CompileError:
        # If all fail, the launch of the first says why.
        pass
    return [math.inf]


def _copied(wrapper: Any, innermost: _Innermost, timed: bool, is_dry: bool = False) -> Any:
    """A dry copy knows the choices of `wrapper`, but adds none, and resets no tensor."""
    if not _frontend.is_wrapper(wrapper):
        return innermost
    own = copy.copy(wrapper)
    own.fn = _copied(wrapper.fn, innermost, timed, is_dry)
    if _frontend.is_tuner(own):
        # What was fastest under Triton need not be here.
        own.cache, own.cache_results, own.settled = dict(wrapper.cache if is_dry else {}), False, None
        own._bench = functools.partial(_rate, own, timed)
        if is_dry:
            own.pre_hook = lambda *args, **kwargs: None
    return own


class Decorated:
    def __init__(self, outermost: Any, launch: Launch) -> None:
        self._outermost, self._innermost = outermost, _Innermost(_frontend.unwrapped(outermost), launch)
        self._copies: dict[Hashable, Any] = {}

    def __call__(self, grid: object, /, *args: object, **kwargs: object) -> None:
        options, timed = _options.current(), _is_timed([*args, *kwargs.values()])
        key = options.target, timed
        if key not in self._copies:
            self._copies[key] = _copied(self._outermost, self._innermost, timed)
        chain = self._copies[key]
        if options.observer:
            chain = _copied(chain, self._innermost, timed=False, is_dry=True)
        chain.run(*args, grid=grid, warmup=False, **kwargs)
