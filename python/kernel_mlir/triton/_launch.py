"""Launching a Triton function as `kernel[grid](...)`."""

from __future__ import annotations

import functools
import numbers
import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from ..dispatch._op import _is_grad_enabled, plain_signature, signature_of
from ..frameworks import _exchange, _frameworks, _torch_tensors
from ..frameworks._frameworks import Array, torch
from ..ir._tensor import Tensor, read_signature, require_one_device
from ..runtime import _native, _options, _programs
from ..runtime._calls import Prepared, Step
from ..runtime._options import Options
from ..support._errors import GradientError
from . import _arguments, _frontend, _settings
from ._decorators import Decorated
from ._entry import HOST_FUNCTION
from ._frontend import JitFunction
from ._parameters import Parameter
from ._settings import Settings
from ._translate import Translation, specialise

Grid = Sequence[int] | Callable[[dict[str, Any]], Sequence[int]]

_REMEMBERED_CALLS = 4096


class _Call(NamedTuple):
    run: Callable[..., None]
    written: frozenset[str]


def _key(value: object) -> Hashable:
    """Tells apart what Python calls equal: 1, 1.0 and True, or 0.0 and -0.0."""
    if type(value) is int:
        return value
    if isinstance(value, tuple | list):
        return type(value), *map(_key, value)
    if type(value).__name__ == "constexpr":
        return _key(getattr(value, "value", None))
    return type(value), repr(value) if isinstance(value, numbers.Real) else value


def _extents(grid: object) -> tuple[int, ...]:
    """An extent may be anything that Python takes as an index, such as a tensor of one integer."""
    try:
        extents = [*map(operator.index, grid)] if isinstance(grid, tuple | list) else None
    except TypeError:
        extents = None
    if extents is None:
        raise TypeError(f"the grid is {grid!r}; it must be a tuple of integers, or a function that returns one")
    if not 1 <= len(extents) <= 3 or min(extents) < 0 or max(extents) >= 2**63:
        raise ValueError(f"the grid is {grid!r}; it must have one to three extents, none of them negative")
    return (*extents, 1, 1)[:3]


class Kernel:
    """A Triton function, compiled by kernel-mlir for each class of arguments on first use."""

    def __init__(self, fn: JitFunction) -> None:
        self._enter: Callable[..., None] = Decorated(fn, self._launch) if _frontend.is_wrapper(fn) else self._launch
        self._fn = fn = _frontend.unwrapped(fn)
        self._names: list[str] = fn.arg_names
        self._constexprs = {each.name for each in fn.params if each.is_constexpr}
        self._defaults = {each.name: each.default for each in fn.params if each.has_default}
        self._descriptor = _frontend.descriptor_type()
        self._translations: dict[Hashable, Translation] = {}
        self._calls: dict[Hashable, _Call] = {}

    def __getitem__(self, grid: Grid) -> Callable[..., None]:
        """The result takes the function's arguments, and the options of a launch, such as `num_warps`."""
        if torch and torch.compiler.is_dynamo_compiling():
            return functools.partial(torch.compiler.disable(self._enter), grid)
        return functools.partial(self._enter, grid)

    def __call__(self, *args: object, **kwargs: object) -> None:
        raise TypeError(f"{self._fn.__name__} needs a grid: launch it as kernel[grid](...)")

    def _bind(self, args: Sequence[object], kwargs: Mapping[str, object]) -> dict[str, Any]:
        if len(args) > len(self._names):
            raise TypeError(f"{self._fn.__name__} takes {len(self._names)} arguments, but got {len(args)}")
        values = dict(zip(self._names, args))
        left = self._names[len(args) :]
        for name in kwargs:
            if name in values:
                raise TypeError(f"{self._fn.__name__} got {name} twice")
            if name not in left and name not in Settings._fields:
                options = ", ".join(Settings._fields)
                raise TypeError(f"{name} is no parameter of {self._fn.__name__}; the launch options are {options}")
        for name in left:
            if name not in kwargs and name not in self._defaults:
                raise TypeError(f"{self._fn.__name__} needs a value for {name}")
            values[name] = kwargs[name] if name in kwargs else self._defaults[name]
        return values

    def _launch(self, grid: Grid, /, *args: object, **kwargs: Any) -> None:
        values = self._bind(args, kwargs)
        settings = _settings.among(kwargs, values)
        extents = _extents(grid(dict(values)) if callable(grid) else grid)
        arrays: dict[str, Array] = {}
        others: list[Hashable] = [extents, settings is _settings.DEFAULTS or _key(settings)]
        for name, value in values.items():
            if isinstance(value, self._descriptor):
                value = vars(value).copy()
                arrays[name] = value.pop("base")
                others.append(_key([*value.values()]))
            elif hasattr(value, "__dlpack__") and name not in self._constexprs:
                arrays[name] = value
                others.append(None)
            else:
                others.append(_key(value))
        if torch and _torch_tensors.interceptor() and (tracer := _torch_tensors.tracer(arrays.values())):
            raise TypeError(
                f"{self._fn.__name__} is launched under {tracer}, which cannot see a Triton kernel; "
                "launch it inside a torch.library.custom_op"
            )
        if not arrays:
            raise TypeError(f"{self._fn.__name__} must be given a tensor, which says where to run")
        if _is_grad_enabled():
            self._refuse_gradients(arrays)
        if _torch_tensors.in_dual_level():
            for name, array in arrays.items():
                _torch_tensors.refuse_tangent(name, array, self._fn.__name__)
        _frontend.check_globals(self._fn)

        if signature := plain_signature(*arrays.values()):
            call = self._find(values, arrays, signature, others, extents, settings)
            call.run(*arrays.values())
            _torch_tensors.mark_written(map(arrays.get, call.written))
            return
        self._check_tensors(arrays)
        with _exchange.exchanging(arrays) as exchange:
            exported = {name: exchange.export(name, array) for name, array in arrays.items()}
            call = self._find(values, exported, signature_of(exported), others, extents, settings)
            written = {name: array for name, array in arrays.items() if name in call.written}
            for name, array in written.items():
                if _frameworks.is_read_only(array):
                    raise ValueError(f"{name} is read-only; it must be writable")
            call.run(*exported.values())
            exchange.launched(written.values())
            _torch_tensors.mark_written(written.values())

    def _check_tensors(self, arrays: Mapping[str, Array]) -> None:
        """A kernel sees only memory, with strides that the caller has read, so no copy can stand in for a tensor."""
        for name, array in arrays.items():
            if _torch_tensors.is_special(array) and _torch_tensors.has_own_dispatch(array):
                raise TypeError(f"{name} is a {type(array).__name__}; a Triton kernel needs a plain tensor")
            _torch_tensors.resolved(name, array, may_copy=False)
        _torch_tensors.check_memory(arrays)

    def _refuse_gradients(self, arrays: Mapping[str, Array]) -> None:
        for name, array in arrays.items():
            if getattr(array, "requires_grad", False):
                raise GradientError(
                    f"{name} requires a gradient, but a launch records none; "
                    "launch under torch.no_grad(), or inside a torch.autograd.Function"
                )

    def _find(
        self,
        values: Mapping[str, Any],
        arrays: Mapping[str, Array],
        signature: bytes,
        others: Sequence[Hashable],
        grid: tuple[int, ...],
        settings: Settings,
    ) -> _Call:
        options = _options.current()
        key = signature, options, *others
        try:
            call = self._calls.get(key)
        except TypeError:
            for name, value in values.items():
                if name not in arrays and not isinstance(value, Hashable | list):
                    raise TypeError(f"{name} has type {type(value).__name__}, which no kernel can take") from None
            raise
        if not call:
            tensors = {tensor.name: tensor for tensor in read_signature(signature, list(arrays)) if tensor}
            call = self._prepare(values, tensors, grid, settings, options)
            if len(self._calls) >= _REMEMBERED_CALLS:
                self._calls.clear()
            if not options.observer:
                self._calls[key] = call
        return call

    def _classify(
        self, values: Mapping[str, Any], tensors: Mapping[str, Tensor]
    ) -> tuple[list[Parameter], dict[str, object], list[object]]:
        """The run-time parameters, the constants, and the operands of the host function."""
        parameters, constexprs, operands = [], {}, []
        for declaration in self._fn.params:
            name, value, found = declaration.name, values[declaration.name], None
            if isinstance(value, self._descriptor):
                found = _arguments.of_descriptor(value, tensors[name])
            elif name in tensors:
                found = _arguments.of_tensor(declaration, tensors[name])
            elif not (declaration.is_constexpr or value is None or _frontend.is_constant(value)):
                found = _arguments.of_number(declaration, value)
                value = 1
            if found:
                parameters.append(found[0])
                operands += found[1]
            else:
                constexprs[name] = value
        return parameters, constexprs, operands

    def _prepare(
        self,
        values: Mapping[str, Any],
        tensors: Mapping[str, Tensor],
        grid: tuple[int, ...],
        settings: Settings,
        options: Options,
    ) -> _Call:
        require_one_device(tensors.values())
        first = next(iter(tensors.values()))
        backend = _programs.choose_backend(options, first.device)
        if not backend.target:
            raise ValueError(
                f"{first.name} is on the host, where a Triton kernel has no reference backend; "
                'move it to a GPU, or use kernel_mlir.options(backend="simulator")'
            )
        parameters, constexprs, operands = self._classify(values, tensors)
        settings.check()
        simulated = backend.name == "simulator"
        variant = *parameters, _key([*constexprs.values()]), backend.target, settings, simulated
        if variant not in self._translations:
            self._translations[variant] = specialise(
                self._fn, parameters, constexprs, backend.target, settings, locations=True, simulated=simulated
            )
        text, written = self._translations[variant]
        function = _programs.load(text, backend, options)[HOST_FUNCTION]
        step = Step(function, *_native.bind(function.runner, [*operands, *grid], overlap=True))
        if options.observer:
            options.observer(Prepared(step.run, [], [step]))
            return _Call(lambda *arrays: None, frozenset())
        return _Call(step.run, written)


def compile(fn: JitFunction) -> Kernel:
    """Wraps a `@triton.jit` function, to be launched as `kernel[grid](...)` through kernel-mlir's compiler.

    As in Triton, a launch is specialised for its `tl.constexpr` values, its tensors' types, the integers that are 1,
    and the integers and addresses that are multiples of 16. It takes its backend from its tensors and the options.
    The function may be under `triton.autotune` and `triton.heuristics`.
    """
    return Kernel(fn)
