"""A user's own module of `kernel` ops or linalg, as a callable."""

from __future__ import annotations

import dataclasses
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..dispatch import _torch
from ..dispatch._op import Arguments, Dispatch, Op, Shape
from ..frameworks._frameworks import Array
from ..ir._ir import Function
from ..ir._tensor import MLIR_TYPES, Tensor
from ..runtime import _cache, _native, _options, _programs

Parameter = dict[str, Any]
"""As a plan's JSON has it."""

_DYNAMIC = -(2**63)
_BYTECODE_MAGIC = b"ML\xefR"
_LONGEST_PLAIN_TEXT = 1 << 24

_lock = threading.Lock()
_dispatchers: dict[str, Dispatch] = {}
"""By their names in `torch.ops.kernel_mlir`, where each can be registered only once."""


class _GivenFunction(Function):
    def __init__(self, name: str, source: str) -> None:
        super().__init__(name)
        self._source = source

    def text(self) -> str:
        return self._source


class _Call(Arguments):
    """The plan checks nearly everything. Fields are named `arg0`, `arg1`... by position."""

    source: str
    name: str
    parameters: Sequence[Parameter]
    plan: _native.Plan

    def _values(self) -> Iterator[tuple[str, Parameter, Any]]:
        for index, parameter in enumerate(self.parameters):
            yield f"arg{index}", parameter, getattr(self, f"arg{index}")

    def outputs(self) -> dict[str, Shape]:
        known: dict[str, int] = {}
        for _, parameter, value in self._values():
            if isinstance(value, Tensor):
                value.require_type(_dtypes(parameter))
                value.require_shape(*("?" if n == _DYNAMIC else n for n in parameter["extents"]))
                for named, extent in zip(parameter["named_extents"], value.shape):
                    known.setdefault(named["name"], extent - named["offset"])
        shapes = [
            value.shape if isinstance(value, Tensor) else _named_extents(parameter, known)
            for _, parameter, value in self._values()
        ]
        # Names keep a tracer's extents symbolic, but cannot say that one is the product of two others.
        if any(map(_has_unknown, shapes)):
            inferred = self.plan.complete_extents([[int(n) for n in shape] for shape in shapes])
            shapes = [tuple(new) if _has_unknown(old) else old for old, new in zip(shapes, inferred)]
        return {
            field: Shape(shape, value.dtype) if value else _result_shape(parameter, shape)
            for (field, parameter, value), shape in zip(self._values(), shapes)
            if _is_output(parameter)
        }

    def for_verifier(self) -> None:
        """The text is the user's, and `compile` has verified it."""

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterator[Function]:
        function = _GivenFunction(self.name, self.source)
        for field, parameter, value in self._values():
            number = int if parameter["type"] == "i64" else float
            function.operands.append(number(value) if parameter["scalar"] else outputs.get(field, value))
        yield function


def _is_output(parameter: Parameter) -> bool:
    return bool(not parameter["scalar"] and (parameter["written"] or parameter["result"]))


def _kind(parameter: Parameter) -> str:
    if parameter["scalar"]:
        return "int" if parameter["type"] == "i64" else "float"
    return "Output" if _is_output(parameter) else "Tensor"


def _dtypes(parameter: Parameter) -> list[str]:
    if parameter["role"] == "bool":
        return ["bool"]
    return [dtype for dtype, spelling in MLIR_TYPES.items() if spelling == parameter["type"]]


def _named_extents(parameter: Parameter, known: Mapping[str, int]) -> tuple[int, ...]:
    extents = list(parameter["extents"])
    for d, named in enumerate(parameter["named_extents"]):
        if extents[d] == _DYNAMIC and named["name"] and named["name"] in known:
            extents[d] = known[named["name"]] + named["offset"]
    return tuple(extents)


def _has_unknown(extents: Sequence[int]) -> bool:
    return any(type(n) is int and n == _DYNAMIC for n in extents)


def _result_shape(parameter: Parameter, extents: tuple[int, ...]) -> Shape:
    if not parameter["result"] or _has_unknown(extents):
        raise TypeError(f"{parameter['name']} must be given: the other arguments do not determine it")
    return Shape(extents, _dtypes(parameter)[0])


class CompiledFunction:
    """One public function. It takes its arguments, then optionally tensors for its results."""

    def __init__(self, source: str, plan: _native.Plan) -> None:
        self.name: str = plan.name
        self._parameters: list[Parameter] = plan.parameters
        kinds = [_kind(parameter) for parameter in self._parameters]
        self._tensors = [i for kind in ("Tensor", "Output") for i, each in enumerate(kinds) if each == kind]
        self._scalars = [i for i, kind in enumerate(kinds) if kind in ("float", "int")]
        outputs = [i for i in self._tensors if kinds[i] == "Output"]
        self._results = [position for position, i in enumerate(outputs) if self._parameters[i]["result"]]
        arguments = dataclasses.make_dataclass(
            "Call",
            [(f"arg{i}", kinds[i]) for i in self._tensors + self._scalars],
            bases=(_Call,),
            namespace={
                "source": source,
                "name": self.name,
                "parameters": self._parameters,
                "plan": plan,
            },
        )
        # The name follows from the text, so an exported program finds its op in any process that compiles it.
        name = f"module_{re.sub(r'[^A-Za-z0-9]+', '_', self.name)}_{_cache.digest(source, self.name)}"
        with _lock:
            if name not in _dispatchers:
                _dispatchers[name] = _torch.dispatcher(Op(self.name, arguments), name, integer="SymInt")
        self._dispatch = _dispatchers[name]

    def __call__(self, *args: Any) -> Array | tuple[Array, ...] | None:
        most = len(self._parameters)
        least = most - len(self._results)
        if not least <= len(args) <= most:
            more = f", and optionally {most - least} for its results" if most > least else ""
            raise TypeError(f"{self.name} takes {least} arguments{more}, but got {len(args)}")
        values = [*args, *[None] * (most - len(args))]
        if all(values[i] is None for i in self._tensors):
            raise TypeError(f"{self.name} must be given a tensor, which says where to run")
        outputs = self._dispatch([values[i] for i in self._tensors], tuple(values[i] for i in self._scalars))
        results = tuple(outputs[position] for position in self._results)
        return results[0] if len(results) == 1 else results or None


class CompiledModule:
    """Call it if it has one public function; else call `module["name"]` or `module.name`."""

    def __init__(self, functions: Mapping[str, CompiledFunction]) -> None:
        self.functions = dict(functions)

    def __getitem__(self, name: str) -> CompiledFunction:
        return self.functions[name]

    def __getattr__(self, name: str) -> CompiledFunction:
        functions: dict[str, CompiledFunction] = vars(self).get("functions", {})
        if name not in functions:
            raise AttributeError(f"the module has no function {name!r}; it has {', '.join(functions)}")
        return functions[name]

    def __call__(self, *args: Any) -> Array | tuple[Array, ...] | None:
        if len(self.functions) != 1:
            raise TypeError(f"the module has the functions {', '.join(self.functions)}; call one by name")
        return next(iter(self.functions.values()))(*args)


def plain_text(text: str) -> str:
    """However its file was saved, a module has one text, by which its bundle and cache entry are found."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    return _native.Bulky.of(text.encode()) if len(text) > _LONGEST_PLAIN_TEXT else text


def compile(mlir_text: str | bytes) -> CompiledModule:
    """Turns a module of `kernel` ops or linalg into a callable, or raises `CompileError`.

    The module is text or MLIR bytecode, which suits one that holds weights.
    Like any op, each call takes its backend from its tensors and the options.
    """
    if isinstance(mlir_text, str):
        source = plain_text(mlir_text)
    elif isinstance(mlir_text, bytes) and mlir_text.startswith(_BYTECODE_MAGIC):
        source = _native.Bulky.of(mlir_text)
    else:
        raise TypeError(f"mlir_text has type {type(mlir_text).__name__}; it must be a str, or bytes of MLIR bytecode")
    options = _options.current()
    # Signatures are the same on every backend, so the likeliest one gives them.
    if target := _programs.likely_target(options):
        plans = [program.plan for program in _programs.find_module(source, target, options).programs]
    else:
        plans = [function.plan for function in _programs.load(source, _programs.Backend("reference"), options).values()]
    return CompiledModule({plan.name: CompiledFunction(source, plan) for plan in plans})
