"""Reads the setting, hooks an engine, and logs what was done."""

from __future__ import annotations

import functools
import importlib
import importlib.metadata
import logging
from types import ModuleType

from .. import __version__
from ..runtime import _options
from . import _choice, _hooks, _patching
from ._hooks import Engine, Hook

_plugged: set[str] = set()


def _target(engine: Engine) -> str | None:
    """None if there is nothing to run our kernels on."""
    options = _options.defaults
    if options.backend in ("simulator", "reference"):
        return options.target or _choice.MEASURED_TARGET
    capability = engine.capability()
    if capability is None or capability < (7, 5):
        return None
    return options.target or ("sm_90a" if capability == (9, 0) else "sm_{}{}".format(*capability))


def _install(hook: Hook, module: ModuleType) -> None:
    if not _patching.replace(module, hook.path, hook.wrap):
        _hooks.warn_once(f"{hook.kernel} kernel", f"{hook.module} has no {hook.path}")


def _hook(engine: Engine, version: str, names: list[str]) -> str:
    """Returns what was replaced, and what was not."""
    if ".".join(version.split(".")[:2]) not in engine.versions:
        return f"replaced nothing (the supported releases are {', '.join(engine.versions)})"
    if objection := engine.objection():
        return f"replaced nothing ({objection})"
    if (target := _target(engine)) is None:
        return "replaced nothing (there is no NVIDIA GPU from sm_75 on)"
    choice = _choice.choose(names, target, engine.impossible)
    engine.note_choice(f"{__version__}: {', '.join(choice.replaced)}")
    for hook in engine.hooks:
        if hook.kernel in choice.replaced:
            _patching.when_imported(hook.module, functools.partial(_install, hook))
    return str(choice)


def plug_into(name: str) -> None:
    """`name` is that of the engine's distribution and package. A second call does nothing."""
    names = _choice.requested()
    if not names or name in _plugged:
        return
    _plugged.add(name)
    engine: Engine = importlib.import_module(f"._{name}", __package__).ENGINE
    _hooks.logger = logging.getLogger(f"{name}.kernel_mlir")
    try:
        version = importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        version = "of unknown version"
    outcome = _hook(engine, version, names)
    # Both engines load their plugins before they set up logging, when nothing below a warning is shown.
    _hooks.logger.warning("kernel-mlir %s in %s %s: %s", __version__, engine.title, version, outcome)
