"""Inline assembly, the grid dependency calls, which Triton long spelt as such, and printing and asserting."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping

from ._elementwise import element_of
from ._memory import Memory
from ._refusals import Unsupported
from ._ttir import Op
from ._writer import BITS, Tile, Writer, names, types


def dependency_call(op: Op) -> str | None:
    """`wait` or `launch_dependents`, if the op is one of those."""
    if op.name == "tt.elementwise_inline_asm":
        match = re.fullmatch(r"\s*griddepcontrol\.(\w+);\s*(//.*)?", op.text("asm_string"))
    else:
        match = re.fullmatch(r"tt\.grid_dependency_(\w+)", op.name)
    return match[1] if match and match[1] in ("wait", "launch_dependents") else None


@dataclasses.dataclass(frozen=True)
class Dependencies:
    """Which of the two calls stand where the kernel has them. The others stand at its start."""

    waits: bool
    allows: bool

    @staticmethod
    def of(functions: Mapping[str, Op], launch_pdl: bool) -> Dependencies:
        calls = {dependency_call(op) for function in functions.values() for op in function.walk()}
        return Dependencies(launch_pdl and "wait" in calls, "launch_dependents" in calls)

    def _wait(self) -> list[str]:
        return ["tile.await_prior_grid", *["tile.allow_next_grid"] * (not self.allows)]

    def at_call(self, call: str) -> list[str]:
        return self._wait() * self.waits if call == "wait" else ["tile.allow_next_grid"]

    def around(self, body: list[str]) -> list[str]:
        """The next launch waits only for this one, so this one must not end before the last, on any path."""
        return [*body, "tile.await_prior_grid"] if self.waits else [*self._wait(), *body]


def inline(w: Writer, memory: Memory, op: Op, operands: list[Tile]) -> list[Tile]:
    roots, is_pure = frozenset().union(*(x.roots for x in operands)), op.attributes["pure"] == "true"
    results = [dataclasses.replace(w.fresh(x.type.shape, element_of(x)), roots=roots) for x in op.results]
    if roots:
        memory.touch(roots, is_store=not is_pure)
    text = f"tile.inline_ptx {op.attributes['asm_string']}, {op.attributes['constraints'].replace(' ', '')}"
    text += f" ({names(operands)} : {types(operands)})" if operands else ""
    w.statement(f"{text} {{pack = {op.integer('packed_element')}{', pure' * is_pure}}} : {types(results)}", results)
    return results


def print_values(w: Writer, op: Op, operands: list[Tile]) -> None:
    if op.attributes["hex"] == "true":
        raise Unsupported("with hex=True")
    text = f"tile.print {op.attributes['prefix']}"
    if not operands:
        w.statement(text)
    for x, is_signed in zip(operands, op.integers("isSigned")):
        if x.element.startswith("i") and not is_signed and BITS[x.element] > 1:
            x = w.resize(x, "i64", signed=False)
        w.statement(f"{text} ({x.name} : {x.type})")


def check(w: Writer, op: Op, condition: Tile) -> None:
    w.statement(f"tile.assert {condition.name}, {op.attributes['message']} : {condition.type}")
