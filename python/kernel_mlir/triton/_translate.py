"""From a Triton function and its signature to a module of `tile` IR."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..runtime import _native, _options, _programs
from . import _frontend, _parameters, _products
from ._assembly import Dependencies
from ._entry import HOST_FUNCTION, Entry
from ._flatten import flatten
from ._frontend import JitFunction
from ._importer import Importer
from ._parameters import Parameter
from ._settings import DEFAULTS, Settings
from ._writer import Writer


class Translation(NamedTuple):
    text: str
    written: frozenset[str]
    """The parameters that the kernel stores through."""


def specialise(
    fn: JitFunction,
    parameters: Sequence[Parameter],
    constexprs: Mapping[str, object],
    target: str,
    settings: Settings,
    locations: bool,
    simulated: bool = False,
) -> Translation:
    """With `locations`, the text keeps its Python lines, so that the errors of later passes point at them."""
    settings.check()
    capability = int(target[3:5])
    types = dict.fromkeys(fn.arg_names, "constexpr") | {each.name: each.triton_type for each in parameters}
    functions = _frontend.read(fn, types, constexprs, capability, settings)
    for function in functions.values():
        flatten(function)
    kernel, writer = next(iter(functions.values())), Writer(fuses=settings.enable_fp_fusion)
    for frame in kernel.frames[:1]:
        writer.move_to(frame)
    dependencies = Dependencies.of(functions, settings.launch_pdl)
    location, entry = writer.location, Entry(writer, dependencies)
    importer = Importer(writer, functions, capability, entry)
    importer.call(kernel, entry.bind(parameters))
    name = re.sub(r"\W", "_", fn.__name__, flags=re.ASCII)
    name += "_kernel" * (name.strip("_") in ("", HOST_FUNCTION))
    attributes = f"warps = {settings.num_warps}, blocks = {settings.blocks(capability)}, opaque_thread_id"
    # The simulator would report every access before the kernel's own wait, since it cannot know what ran before.
    dependent = not (simulated and dependencies.waits)
    module = entry.module(name, target, attributes, location, importer.memory, dependent)
    text = _native.lay_out_tiles(module, _products.buffers(settings.num_stages, capability), locations)
    return Translation(text, importer.memory.tensors(stored=True))


def _default_target() -> str:
    options = _options.current()
    return options.target or _programs.likely_target(options) or _programs.SIMULATED_TARGET


def translate(
    fn: JitFunction,
    signature: Mapping[str, str] | Sequence[str],
    constexprs: Mapping[str, object] | None = None,
    *,
    target: str | None = None,
    num_warps: int = DEFAULTS.num_warps,
    num_stages: int = DEFAULTS.num_stages,
    maxnreg: int | None = DEFAULTS.maxnreg,
    launch_pdl: bool = DEFAULTS.launch_pdl,
    enable_fp_fusion: bool = DEFAULTS.enable_fp_fusion,
    debug: bool = DEFAULTS.debug,
) -> str:
    """Returns a module for `kernel-opt`: a `tile.kernel` with a layout on every tile, and a function that launches it.

    Args:
        fn: A `@triton.jit` function. What `triton.autotune` or `triton.heuristics` around it would choose must be in
            `constexprs`.
        signature: The types of the parameters that are not in `constexprs`, by name or in order, as Triton spells
            them: `*fp16`, `i32`, `tensordesc<bf16[64,64]>`. A suffix such as `:16` promises that an integer, an
            address or a descriptor's last extent is a multiple of it, which wide accesses depend on.
        constexprs: The values of the other parameters, unless they have defaults.
        target: Such as `sm_80`. By default that of the options, or of the first GPU, or else `sm_90a`.
        num_warps: The size of a block.
        num_stages: The depth of the pipeline of a loop's products.
        maxnreg: As many blocks must fit on an SM as would with this many registers a thread.
        launch_pdl: The kernel waits for the previous one only where it calls `gdc_wait`, if it does.
        enable_fp_fusion: A product and a sum may be rounded as one.
        debug: `tl.device_assert` is checked.

    Raises:
        CompileError: The kernel uses something that is not supported. The message gives its Python line.
    """
    fn = _frontend.unwrapped(fn)
    if not isinstance(constexprs, Mapping | None):
        raise TypeError(f"constexprs has type {type(constexprs).__name__}; it must be a dict")
    values = dict(constexprs or {})
    if isinstance(signature, list | tuple):
        left = [p.name for p in fn.params if not p.is_constexpr and p.name not in values]
        left = fn.arg_names if len(signature) == len(fn.arg_names) else left
        if len(signature) != len(left):
            raise ValueError(f"signature has {len(signature)} types; it needs one for each of {', '.join(left)}")
        signature = dict(zip(left, signature))
    if not isinstance(signature, Mapping):
        raise TypeError(f"signature has type {type(signature).__name__}; it must be a dict or a list")
    for name in {*signature, *values} - {*fn.arg_names}:
        raise ValueError(f"{fn.__name__} has no parameter {name!r}; it has {', '.join(fn.arg_names)}")

    parameters = []
    for each in fn.params:
        if each.name in values:
            continue
        if not each.is_constexpr and signature.get(each.name, "constexpr") != "constexpr":
            parameters.append(_parameters.parse(each.name, signature[each.name]))
        elif each.has_default:
            values[each.name] = each.default
        else:
            needs = "a value in constexprs" if each.is_constexpr else "a type in signature, or a value in constexprs"
            raise ValueError(f"{each.name} needs {needs}")
    target = _native.target_name(str(target)) if target else _default_target()
    settings = Settings(num_warps, num_stages, 1, maxnreg, launch_pdl, enable_fp_fusion, debug)
    return specialise(fn, parameters, values, target, settings, locations=False).text
