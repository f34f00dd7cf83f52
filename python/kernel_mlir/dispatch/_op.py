"""How a call gets from its arguments to a launch.

An op is a dataclass of its arguments that sizes its outputs and writes its IR. That
runs once for each distinct set of shapes, strides and settings. A repeated call
only finds what was prepared, allocates its outputs and launches. So does one that
differs from earlier ones only in its rows: see `_resize`.

The rules on operands are in the op's verifier and its plan, not here. A wrong call
fails to compile or to bind, and the verifier is then asked to say why.
"""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..frameworks import _exchange, _frameworks, _torch_tensors
from ..frameworks._frameworks import Array, torch
from ..ir._ir import Function
from ..ir._tensor import Tensor, compact_strides, read_signature, require_one_device
from ..runtime import _native, _options, _programs
from ..runtime._calls import Prepared, Step
from ..runtime._options import Options
from ..support._errors import CompileError
from ..tuning import _autotune
from . import _resize, _verify

Output = Tensor | None
"""As an annotation, it marks a tensor that the op writes, and allocates if it is not given."""

Dispatch = Callable[[Sequence[Array], tuple[Any, ...]], list[Array]]
"""Takes an op's tensors and settings, and returns its outputs."""

_REMEMBERED_CALLS = 16384
_MOST_RESIZABLES = 32
"""Among calls that differ only in each tensor's first extent."""
_SETTING_TYPES: dict[str, type] = {"float": numbers.Real, "int": numbers.Integral, "bool": int, "str": str}


class Shape(NamedTuple):
    """What an output must be."""

    extents: tuple[int, ...]
    dtype: str


class Arguments:
    """The base of an op's dataclass, whose fields are inputs, then outputs, then settings."""

    def outputs(self) -> dict[str, Shape]:
        """Also checks what the IR does not show. It reads no strides: `torch.compile` calls it too.

        This and `functions` run before the verifier, so they must take operands of any type and shape.
        """
        raise NotImplementedError

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterable[Function]:
        """The functions to run, which is nearly always one."""
        raise NotImplementedError

    def for_verifier(self) -> Arguments | None:
        """This call, changed so that its IR holds any argument that it leaves unread. None skips the verifier."""
        return self

    def words(self) -> Mapping[str, str]:
        """The caller's names for what the verifier calls otherwise. Operands that are given name themselves."""
        return {}

    def check_values(self, arrays: Mapping[str, Array]) -> None:
        """Refuses wrong values on the device, under `options(check=True)`."""

    def allows_overlap(self) -> bool:
        """Whether launches may start before the stream's previous kernel ends."""
        return True

    def is_tunable(self) -> bool:
        """Whether the autotuner may choose the last setting, which holds the op's attributes."""
        return False

    def is_resizable(self) -> bool:
        """Whether the plan checks all that matters about the extents that the IR leaves dynamic.

        Calls that differ only in those may then skip `outputs` and `functions`.
        """
        return False


class Op:
    """Dispatches calls of one op."""

    def __init__(self, name: str, arguments: Any) -> None:
        self.name = name
        self.arguments: Callable[..., Arguments] = arguments
        self.annotations = {field.name: str(field.type) for field in dataclasses.fields(arguments)}
        self.inputs = [name for name, kind in self.annotations.items() if kind.startswith("Tensor")]
        self.outputs = [name for name, kind in self.annotations.items() if kind == "Output"]
        self.tensors = self.inputs + self.outputs
        self.settings = list(self.annotations)[len(self.tensors) :]
        self._first_output = len(self.inputs)
        self._prepared: dict[tuple[object, ...], Prepared] = {}
        self._resizable: dict[tuple[object, ...], list[_resize.Resizable]] = {}

    def run(self, arrays: Sequence[Array], settings: tuple[Any, ...], special: Dispatch | None = None) -> list[Array]:
        """Returns the outputs, with None for those not asked for. This is the hot path.

        A call with a tensor subclass goes to `special` instead, if that is given.
        """
        if _is_grad_enabled():
            self.refuse_gradients(arrays)
        if _in_dual_level():
            for name, array in zip(self.tensors, arrays):
                _torch_tensors.refuse_tangent(name, array, self.name)
        options = _options.scoped.get() or _options.defaults
        try:
            outputs = _repeat(self._prepared, self._resizable, settings, options, self._first_output, *arrays)
        except _native.MissingImage:
            outputs = None
        if outputs is not None:
            return outputs
        if special and any(map(_torch_tensors.is_special, arrays)):
            return special(arrays, settings)
        return self._run_checked(arrays, settings, options)

    def refuse_gradients(self, arrays: Sequence[Array]) -> None:
        for array in arrays:
            if array is not None and getattr(array, "requires_grad", False) is True:
                name = self.tensors[[each is array for each in arrays].index(True)]
                raise _torch_tensors.gradient_error(name, self.name)

    def resolved(self, arrays: Sequence[Array]) -> list[Array]:
        """With a copy in place of any input whose memory holds minus its values."""
        return [_torch_tensors.resolved(name, x, name not in self.outputs) for name, x in zip(self.tensors, arrays)]

    def _run_checked(self, arrays: Sequence[Array], settings: tuple[Any, ...], options: Options) -> list[Array]:
        named, given = dict(zip(self.tensors, arrays)), arrays[self._first_output :]
        for name, array in zip(self.outputs, given):
            if _frameworks.is_read_only(array):
                raise ValueError(f"{name} is read-only; it must be writable")
        _torch_tensors.check_memory(named)
        values = [*self.resolved(arrays), None]
        with _exchange.exchanging(named) as exchange:
            exported = [*map(exchange.export, self.tensors, values), None]
            like = next((array for array in arrays if array is not None), None)
            run, allocations, *_ = self._find(like, exported[:-1], settings, options)
            for position, allocate in allocations:
                values[position] = allocate()
                exported[position] = exchange.export("an output", values[position])
            if options.check:
                exchange.wait()
            run(*exported)
            if not (options.observer or options.collector):
                exchange.launched(given)
                _torch_tensors.mark_written(given)
        return values[self._first_output : -1]

    def _find(self, like: Array, arrays: Sequence[Array], settings: tuple[Any, ...], options: Options) -> Prepared:
        signature = signature_of(dict(zip(self.tensors, arrays)))
        self.check_settings(settings)
        key = (signature, settings, options) + (() if _frameworks.is_torch(like) else (type(like),))
        if prepared := self._prepared.get(key):
            return prepared
        tensors = list(read_signature(signature, self.tensors))
        prepared = self._prepare(like, tensors, settings, options)
        if options.observer:
            options.observer(prepared)
            return prepared._replace(run=_run_each([]), address=0)
        if len(self._prepared) >= _REMEMBERED_CALLS:
            self._prepared.clear()
        self._prepared[key] = prepared
        if prepared.address and prepared.steps[0].function.module and _frameworks.is_torch(like):
            self._generalise(like, signature, tensors, settings, options, prepared.steps[0].function)
        return prepared

    def _generalise(
        self,
        like: Array,
        signature: bytes,
        tensors: Sequence[Tensor | None],
        settings: tuple[Any, ...],
        options: Options,
        function: _programs.Function,
    ) -> None:
        arguments = self.arguments(*tensors, *settings)
        if not arguments.is_resizable() or arguments.for_verifier() not in (arguments, None):
            return
        # Each range of rows has its own tuned tile.
        if arguments.is_tunable() and (options.autotune or _autotune.prebuilt_winners(function.backend, options)):
            return
        if len(self._resizable) >= _REMEMBERED_CALLS:
            self._resizable.clear()
        key = (_native.without_rows(signature), settings, options)
        known = self._resizable.get(key)
        if known is None:
            # Probing costs several calls, so it waits until the rows are seen to change.
            self._resizable[key] = []
        elif len(known) < _MOST_RESIZABLES:
            sketch = functools.partial(self._sketch, settings)
            found = _resize.generalise(like, tensors, sketch, function.runner, arguments.allows_overlap())
            if found and all(found.fixed != each.fixed for each in known):
                known.append(found)

    def _sketch(self, settings: Sequence[Any], tensors: Sequence[Tensor | None]) -> _resize.Sketch | None:
        try:
            arguments, shapes = self.describe(tensors, settings)
            self.check_outputs(tensors, shapes)
            outputs = self._outputs(tensors, shapes)
            function, *others = itertools.islice(arguments.functions(outputs), 2)
        except (TypeError, ValueError):
            return None
        allocated = [output for output in outputs.values() if tensors[output.source] is None]
        return None if others else _resize.Sketch(function.text(), function.operands, allocated)

    def _outputs(self, tensors: Sequence[Tensor | None], shapes: Mapping[str, Shape]) -> dict[str, Tensor]:
        """The caller's, or those that would be allocated."""
        outputs = {}
        for name, (extents, dtype) in shapes.items():
            position = self.tensors.index(name)
            outputs[name] = tensors[position] or Tensor(name, dtype, extents, compact_strides(extents), position)
        return outputs

    def check_settings(self, settings: Sequence[object], also: tuple[type, ...] = ()) -> None:
        for name, value in zip(self.settings, settings):
            kind, _, optional = self.annotations[name].partition(" | ")
            if not (isinstance(value, (_SETTING_TYPES[kind], *also)) or (optional and value is None)):
                raise TypeError(f"{name} has type {type(value).__name__}; it must be {self.annotations[name]}")

    def describe(self, tensors: Sequence[Tensor | None], settings: Sequence[Any]) -> tuple[Arguments, dict[str, Shape]]:
        for name, tensor in zip(self.tensors, tensors):
            if tensor is None and self.annotations[name] == "Tensor":
                raise TypeError(f"{name} is None; it must be a tensor")
        arguments = self.arguments(*tensors, *settings)
        return arguments, arguments.outputs()

    def check_outputs(self, tensors: Sequence[Tensor | None], shapes: Mapping[str, Shape]) -> None:
        """Those that the caller gave must be what would have been allocated, and where."""
        for tensor in filter(None, tensors[self._first_output :]):
            tensor.require_type([shapes[tensor.name].dtype])
            tensor.require_shape(*shapes[tensor.name].extents)
        require_one_device(filter(None, tensors))

    def verify(self, tensors: Sequence[Tensor | None], settings: Sequence[Any]) -> None:
        """Raises what the op's verifier finds wrong with a call, whose extents must be plain integers."""
        known = {tensor.name: tensor for tensor in tensors if tensor}
        shapes = self.describe(tensors, settings)[1]
        known |= {name: Tensor(name, dtype, extents) for name, (extents, dtype) in shapes.items()}
        fixed = {name: _verify.stand_in(name, tensor.dtype, tensor.shape) for name, tensor in known.items()}
        # What is wrong with a `config` is a CompileError, which the compiler raises.
        plain = (None if name == "config" else value for name, value in zip(self.settings, settings))
        if arguments := self.arguments(*(tensor and fixed[tensor.name] for tensor in tensors), *plain).for_verifier():
            for function in arguments.functions({name: fixed[name] for name in shapes}):
                _verify.require_valid(function.text(), known, arguments.words())

    def _prepare(
        self, like: Array, tensors: Sequence[Tensor | None], settings: Sequence[Any], options: Options
    ) -> Prepared:
        arguments, shapes = self.describe(tensors, settings)
        try:
            self.check_outputs(tensors, shapes)
            prepared = self._bind(like, tensors, settings, options, arguments, shapes)
        except Exception:
            self.verify(tensors, settings)
            raise
        # Binding to a plan has checked every operand, and costs less than verifying would at each new row count.
        has_plan = prepared.steps and prepared.steps[0].function.module
        if not has_plan or arguments.for_verifier() not in (arguments, None):
            self.verify(tensors, settings)
        return prepared

    def _bind(
        self,
        like: Array,
        tensors: Sequence[Tensor | None],
        settings: Sequence[Any],
        options: Options,
        arguments: Arguments,
        shapes: Mapping[str, Shape],
    ) -> Prepared:
        first = next(filter(None, tensors))

        outputs = self._outputs(tensors, shapes)
        allocations = [
            (output.source, _frameworks.allocator(like, output.shape, output.dtype, name))
            for name, output in outputs.items()
            if tensors[output.source] is None
        ]

        def modules_with(config: str | None) -> dict[str, str]:
            changed, _ = self.describe(tensors, (*settings[:-1], config))
            return {function.text(): function.name for function in changed.functions(outputs)}

        is_tunable = arguments.is_tunable() and not outputs["out"].is_empty
        if options.collector:
            for function in arguments.functions(outputs):
                options.collector(function.name, function.text())
            if options.tuned_collector and options.autotune and is_tunable:
                options.tuned_collector(next(iter(modules_with(None))), modules_with)
            return Prepared(_run_each([]), allocations, [])
        if all(output.is_empty for output in outputs.values()) and not options.observer:
            return Prepared(_run_each([]), allocations, [])

        backend, steps, config = _programs.choose_backend(options, first.device), [], None
        if is_tunable and (options.autotune or _autotune.prebuilt_winners(backend, options)):
            config = _autotune.best_config(
                next(iter(arguments.functions(outputs))).text(),
                math.prod(outputs["out"].shape[:-1]),
                tensors,
                lambda arrays, config: self.run(arrays, (*settings[:-1], config))[0],
                options,
            )
            arguments, _ = self.describe(tensors, (*settings[:-1], config))

        for function in arguments.functions(outputs):
            try:
                loaded = _programs.load(function.text(), backend, options)[function.name]
            except CompileError as error:
                if config is None:
                    raise
                table = _autotune.table_holding(config, backend, options)
                raise CompileError(
                    f"the tuning file {table} holds an illegal tile; mend or delete it\n{error}"
                ) from None
            operands = [x.for_binding() if isinstance(x, Tensor) else x for x in function.operands]
            steps.append(Step(loaded, *_native.bind(loaded.runner, operands, arguments.allows_overlap())))
        workspace_bytes = max((step.workspace_bytes for step in steps), default=0)
        # For a framework that cannot allocate one, the driver lends the workspace.
        if workspace_bytes and _frameworks.namespace(like):
            allocations.append((-1, _frameworks.allocator(like, (workspace_bytes,), "uint8", "a workspace")))

        runs = [step.run for step in steps]
        if options.check:
            runs.insert(0, lambda *arrays: arguments.check_values(dict(zip(self.tensors, arrays))))
        if len(runs) == len(steps) == 1:
            return Prepared(runs[0], allocations, steps, steps[0].address)
        return Prepared(_run_each(runs), allocations, steps)


_is_grad_enabled: Callable[[], bool] = torch.is_grad_enabled if torch else bool
_in_dual_level = _torch_tensors.in_dual_level
_repeat, plain_signature = _native.repeaters(torch, _torch_tensors.plain_types)


def _run_each(runs: Sequence[Callable[..., None]]) -> Callable[..., None]:
    def run_each(*arrays: Array) -> None:
        for run in runs:
            run(*arrays)

    return run_each


def signature_of(exported: Mapping[str, Array]) -> bytes:
    """As `_native.signature`, but an error names the array."""
    try:
        return _native.signature(*exported.values())
    except (BufferError, RuntimeError):
        for name, array in exported.items():
            try:
                _native.signature(array)
            except (BufferError, RuntimeError) as error:
                raise _exchange.not_exportable(name, error) from None
        raise
