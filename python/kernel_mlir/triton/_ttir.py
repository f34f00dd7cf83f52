"""Reads Triton's IR from MLIR's generic form, in which every op has one syntax and one line."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator
from typing import NamedTuple

Shape = tuple[int, ...]

_STRING = r'"((?:[^"\\]|\\.)*)"'
_OP = re.compile(r'(?:(%[^\s:]+)(?::(\d+))? = )?"([\w.]+)"\(([^)]*)\)(?:\[([^\]]*)\])?(.*)')
_ENDING = re.compile(r"(.*) : \(.*\) -> (.*) loc\((.*)\)")
_ATTRIBUTE = re.compile(rf"([\w.]+) = ((?:{_STRING}|<[^>]*>|[^,}}])*)")
_ARGUMENT = re.compile(r"(%[^\s:,]+): (\S+) loc\(")


class Type(NamedTuple):
    shape: Shape
    """Empty for a scalar."""
    element: str

    @property
    def pointee(self) -> str | None:
        match = re.fullmatch(r"!tt\.ptr<(\w+)>", self.element)
        return match[1] if match else None


class Frame(NamedTuple):
    """A place in Python source, and the variable that is assigned there."""

    path: str
    line: int
    column: int
    variable: str = ""


@dataclasses.dataclass(eq=False)
class Value:
    type: Type
    owner: Op | None = None


@dataclasses.dataclass(eq=False)
class Block:
    arguments: list[Value] = dataclasses.field(default_factory=list)
    ops: list[Op] = dataclasses.field(default_factory=list)


@dataclasses.dataclass(eq=False)
class Op:
    name: str
    operands: list[Value] = dataclasses.field(default_factory=list)
    results: list[Value] = dataclasses.field(default_factory=list)
    successors: list[Block] = dataclasses.field(default_factory=list)
    regions: list[list[Block]] = dataclasses.field(default_factory=list)
    attributes: dict[str, str] = dataclasses.field(default_factory=dict)
    frames: list[Frame] = dataclasses.field(default_factory=list)
    """The innermost call first."""

    def integers(self, attribute: str) -> list[int]:
        """The numbers of `3 : i32`, or of `array<i32: 1, 0>`."""
        return [int(word) for word in re.findall(r"(?<!\w)-?\d+", self.attributes[attribute])]

    def integer(self, attribute: str) -> int:
        return self.integers(attribute)[0]

    def text(self, attribute: str) -> str:
        """A string's contents, or a symbol's name."""
        return self.attributes[attribute].removeprefix("@").strip('"')

    def walk(self) -> Iterator[Op]:
        yield self
        for region in self.regions:
            for block in region:
                for op in block.ops:
                    yield from op.walk()


def _type(text: str) -> Type:
    match = re.fullmatch(r"tensor<((?:\d+x)*)(.*)>", text)
    return Type(tuple(map(int, match[1].split("x")[:-1])), match[2]) if match else Type((), text)


def _unescaped(text: str) -> str:
    def byte(match: re.Match[bytes]) -> bytes:
        return bytes.fromhex(match[1].decode()) if match[1] else match[2]

    return re.sub(rb"\\(?:([0-9A-F]{2})|(.))", byte, text.encode()).decode(errors="replace")


class _Parser:
    def __init__(self, text: str) -> None:
        self._aliases = dict(re.findall(r"^(#loc\d*) = loc\((.*)\)$", text, re.MULTILINE))
        self._lines = (line.strip() for line in text.split("\n") if not line.startswith("#"))
        self._values: dict[str, Value] = {}
        self._labels: dict[str, Block] = {}

    def _frames(self, location: str) -> list[Frame]:
        location = self._aliases.get(location, location)
        if match := re.fullmatch(r"callsite\((\S+) at (\S+)\)", location):
            return self._frames(match[1]) + self._frames(match[2])
        if match := re.match(r"fused\[(#loc\d*)", location):
            return self._frames(match[1])
        if match := re.fullmatch(rf"{_STRING}:(\d+):(\d+)", location):
            return [Frame(_unescaped(match[1]), int(match[2]), int(match[3]))]
        if match := re.fullmatch(rf"{_STRING}\((.*)\)", location):
            frames = self._frames(match[2])
            return [frame._replace(variable=_unescaped(match[1])) for frame in frames[:1]] + frames[1:]
        return []

    def _use(self, name: str) -> Value:
        """A block may be printed before the one that defines its operands."""
        return self._values.setdefault(name, Value(Type((), "")))

    def _define(self, name: str, type: str, owner: Op | None = None) -> Value:
        if name in self._values and self._values[name].type.element:
            del self._values[name]
        value = self._use(name)
        value.type, value.owner = _type(type), owner
        return value

    def _region(self) -> tuple[list[Block], str]:
        """Also returns the line that ends it."""
        outer = self._values, self._labels
        self._values, self._labels = dict(self._values), {}
        blocks: list[Block] = []
        while not (line := next(self._lines)).startswith("}"):
            if label := re.match(r"\^\w+", line):
                blocks.append(self._labels.setdefault(label[0], Block()))
                blocks[-1].arguments = [self._define(name, type) for name, type in _ARGUMENT.findall(line)]
            elif line:
                blocks = blocks or [Block()]
                blocks[-1].ops.append(self.op(line))
        self._values, self._labels = outer
        return blocks, line

    def op(self, line: str | None = None) -> Op:
        line = line or next(self._lines)
        match = _OP.fullmatch(line)
        if not match:
            raise ValueError(f"cannot read this line of Triton's IR: {line}")
        result, count, name, operands, successors, rest = match.groups(default="")
        op = Op(name, [self._use(each) for each in operands.split(", ") if each])
        op.successors = [self._labels.setdefault(label, Block()) for label in successors.split(", ") if label]
        while rest.endswith("{"):
            region, ending = self._region()
            op.regions.append(region)
            rest += ending
        attributes, types, location = _ENDING.findall(rest)[0]
        op.attributes = {key: value for key, value, _ in _ATTRIBUTE.findall(attributes)}
        op.frames = self._frames(location)
        names = [f"{result}#{i}" for i in range(int(count))] if count else [result] * bool(result)
        op.results = [self._define(each, type, op) for each, type in zip(names, types.strip("()").split(", "))]
        return op


def parse(text: str) -> dict[str, Op]:
    """A module's functions by name, with the kernel first."""
    functions = _Parser(text).op().regions[0][0].ops
    functions.sort(key=lambda function: function.text("sym_visibility") != "public")
    return {function.text("sym_name"): function for function in functions}
