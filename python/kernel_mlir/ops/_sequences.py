"""The arguments that say where packed sequences start, and where the states that they update in place are."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..frameworks._frameworks import Array
from ..ir._ir import Function, clause
from ..ir._tensor import Tensor
from ._delta_rule_checks import Checks


class Sequences(NamedTuple):
    cu_seqlens: Tensor | None
    state_indices: Tensor | None
    has_initial_state: Tensor | None
    pad_index: int

    @property
    def padding(self) -> int | None:
        """The op's attribute `pad_index`."""
        return int(self.pad_index) if self.state_indices and self.pad_index != -1 else None

    def check(self) -> None:
        if not -(2**63) <= self.pad_index < 2**63:
            raise ValueError(f"pad_index is {self.pad_index}; it must fit 64 bits")
        # In the IR, bool and int8 are one type.
        if self.has_initial_state:
            self.has_initial_state.require_type(["bool"])

    def check_values(self, arrays: Mapping[str, Array], tokens: Tensor, states: Iterable[Tensor | None]) -> None:
        pools = list(filter(None, states))
        given = filter(None, (tokens, self.cu_seqlens, self.state_indices, *pools))
        Checks(given, arrays, self.pad_index, tokens.name).updated_slots([pool.name for pool in pools])

    def clauses(self, function: Function) -> list[str]:
        given = filter(None, (self.cu_seqlens, self.state_indices, self.has_initial_state))
        return [clause(x.name, function.tensor(x, [0] if self.cu_seqlens else [], wide=False)) for x in given]

    def state_clause(self, function: Function, keyword: str, state: Tensor | None) -> str:
        by_slot = [0] if self.cu_seqlens or self.state_indices else []
        return clause(keyword, function.tensor(state, by_slot) if state else None)
