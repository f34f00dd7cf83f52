"""Reads the delta rule's lengths, indices and gates back, and refuses wrong ones, under `options(check=True)`."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence

from ..frameworks import _frameworks
from ..frameworks._frameworks import Array
from ..ir._tensor import Tensor

Entry = tuple[str, int]
"""How a message names an entry of an index tensor, and its value."""


class Checks:
    """`given` describes the tensors that the caller gave, and `arrays` holds at least those, by name."""

    def __init__(
        self, given: Iterable[Tensor], arrays: Mapping[str, Array], pad_index: int, by_token: str = "q"
    ) -> None:
        self._shapes = {tensor.name: tensor.shape for tensor in given}
        self._arrays = {name: arrays[name] for name in self._shapes}
        self._padding = sorted({-1, pad_index})
        tokens = self._rows(by_token)
        self._bounds: list[int] = self._read("cu_seqlens").tolist() if "cu_seqlens" in self._arrays else [0, tokens]
        for i, (previous, bound) in enumerate(itertools.pairwise([0, *self._bounds])):
            if not previous <= bound <= tokens:
                raise ValueError(f"cu_seqlens[{i}] is {bound}; it must be from {previous} to the {tokens} tokens")
        self._lengths = [end - begin for begin, end in itertools.pairwise(self._bounds)]

    def linear_gate(self) -> None:
        if "g" in self._arrays and (self._read("g")[self._bounds[0] : self._bounds[-1]] < 0).any():
            raise ValueError("g has a negative value; it must be in [0, 1], or pass gate='log' for logarithms")

    def slots(self) -> None:
        if "state_indices" not in self._arrays:
            return
        read = written = [] if "num_accepted_tokens" in self._arrays else self._entries("state_indices")
        pools = ["initial_state", "output_state"]
        if "num_accepted_tokens" in self._arrays:
            read, written = self._speculation()
        elif "output_state_indices" in self._arrays:
            written = list(itertools.compress(self._entries("output_state_indices"), self._lengths))
            pools = ["initial_state"]
        self._require_within(read, pools, self._padding)
        self._require_within(written, ["output_state"], self._padding)
        if "output_state" in self._arrays:
            _require_distinct(written, self._padding)

    def updated_slots(self, pools: Sequence[str]) -> None:
        """For an op that reads and writes each sequence's slot of these pools."""
        if "state_indices" in self._arrays:
            self._require_within(self._entries("state_indices"), pools, self._padding)
            _require_distinct(self._entries("state_indices") if pools else [], self._padding)

    def checkpoints(self, every: int) -> None:
        if not every:
            return
        is_pooled = "checkpoint_state_indices" in self._arrays
        name, unit = ("checkpoint_state_indices", "entries") if is_pooled else ("state_checkpoints", "rows")
        starts, room = self._read("checkpoint_cu_starts").tolist(), self._rows(name)
        used: list[int] = []
        for i, length in enumerate(self._lengths):
            count = length // every
            # A table, such as an engine's pages, need not be in the order of the sequences.
            if not 0 <= starts[i] <= (room if is_pooled else min(starts[i + 1], room)) - count:
                raise ValueError(
                    f"checkpoint_cu_starts[{i}:{i + 2}] is {starts[i : i + 2]}; it must leave room for "
                    f"{count} checkpoints within the {room} {unit} of {name}"
                )
            used += range(starts[i], starts[i] + count)
        if is_pooled:
            table = self._entries(name)
            pool = "state_checkpoints" if "state_checkpoints" in self._arrays else "output_state"
            self._require_within([table[i] for i in used], [pool], [-1])
            _require_distinct([table[i] for i in used], [-1])

    def _speculation(self) -> tuple[list[Entry], list[Entry]]:
        """The slots that the sequences start from, and those that they write."""
        read: list[Entry] = []
        written: list[Entry] = []
        rows, accepted = self._read("state_indices").tolist(), self._read("num_accepted_tokens").tolist()
        for n, (row, count, length) in enumerate(zip(rows, accepted, self._lengths)):
            entries = [(f"state_indices[{n}, {t}]", slot) for t, slot in enumerate(row)]
            if row and all(slot in self._padding for slot in row):
                continue
            if not 1 <= count <= len(row):
                raise ValueError(f"num_accepted_tokens[{n}] is {count}; it must be from 1 to the {len(row)} steps")
            if length > len(row):
                raise ValueError(f"state_indices has {len(row)} steps; sequence {n} needs {length}, one for each token")
            read.append(entries[count - 1])
            written += [] if row[count - 1] in self._padding else entries[:length]
        return read, written

    def _require_within(self, entries: Iterable[Entry], pools: Sequence[str], padding: Sequence[int]) -> None:
        sizes = [self._rows(name) for name in pools if name in self._arrays]
        for name, slot in entries:
            if slot not in padding and (slot < 0 or any(slot >= size for size in sizes)):
                allowed = ", ".join(map(str, padding))
                raise ValueError(f"{name} is {slot}; it must be {allowed} or a slot below {min(sizes, default=0)}")

    def _entries(self, name: str) -> list[Entry]:
        return [(f"{name}[{i}]", value) for i, value in enumerate(self._read(name).tolist())]

    def _read(self, name: str) -> Array:
        return _frameworks.readable(self._arrays[name])

    def _rows(self, name: str) -> int:
        return self._shapes[name][0]


def _require_distinct(entries: Iterable[Entry], padding: Sequence[int]) -> None:
    seen = set()
    for name, slot in entries:
        if slot in seen and slot not in padding:
            raise ValueError(f"{name} is {slot} again; each slot may be written once")
        seen.add(slot)
