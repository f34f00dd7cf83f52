"""Replaces a function of an engine's when its module is imported.

An engine loads its plugins before it has chosen a device or forked its workers. Importing its layers then would start
CUDA too early, and would cost every process the import of layers that its model does not have.
"""

from __future__ import annotations

import functools
import importlib.abc
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Function = Callable[..., Any]
Action = Callable[[ModuleType], None]


class _Loader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec, actions: Sequence[Action]) -> None:
        self._spec, self._loader, self._actions = spec, spec.loader, actions

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert self._loader
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        for action in self._actions:
            action(module)


class _Finder(importlib.abc.MetaPathFinder):
    def __init__(self) -> None:
        self.actions: dict[str, list[Action]] = {}

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.actions:
            return None
        # Only those behind this one: a finder before it has passed, or is the caller.
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if spec := finder.find_spec(name, path, target):
                loader: Any = _Loader(spec, self.actions[name])
                spec.loader = loader
                return spec
        return None


_finder = _Finder()


def when_imported(module: str, action: Action) -> None:
    """Calls `action` now if the module is there, and otherwise before its first importer sees it."""
    if loaded := sys.modules.get(module):
        action(loaded)
        return
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    _finder.actions.setdefault(module, []).append(action)


def replace(module: ModuleType, path: str, wrap: Callable[[Function], Function]) -> bool:
    """Sets a function, or a `Class.method`, to `wrap` of itself. Returns whether there was one."""
    *owners, name = path.split(".")
    try:
        owner = functools.reduce(getattr, owners, module)
        original = getattr(owner, name)
    except AttributeError:
        return False
    setattr(owner, name, functools.wraps(original)(wrap(original)))
    return True
