"""Places the barriers that make a block's loads and stores take effect in the order of its program.

Threads share a tile out between them, and several may hold one element. So a barrier must part two accesses that can
meet, unless both are loads. If they meet only in place, the barrier is tentative: once the tiles have layouts,
`_native.lay_out_tiles` drops it if the same thread makes both accesses. An atomic acquires or releases only for its own
thread, so a barrier also parts an acquire from all that follows, and a release from all that went before.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ._addresses import Address, Meeting, meeting
from ._ttir import Value

_MOST_UNORDERED = 128
"""Each access is compared with all since the last barrier, so a longer run gets one that it may not need."""


@dataclasses.dataclass(eq=False)
class Access:
    line: int
    is_store: bool
    roots: frozenset[str]
    address: Address | None
    call: int
    """The calls of one function share their values, so addresses compare only within a call."""
    acquires: bool = False
    releases: bool = False


class Barrier:
    """One that the kernel asks for."""


class Branch(NamedTuple):
    """One of its arms runs."""

    arms: list[list[Event]]


class Loop(NamedTuple):
    line: int
    body: list[Event]
    values: frozenset[Value]
    """Those that each iteration computes anew."""


Event = Access | Barrier | Branch | Loop
Barriers = dict[int, set[tuple[int, int]] | None]
"""By the line that each precedes: the lines of the accesses that a tentative one parts, or None."""
_Unordered = dict[Access, frozenset[Value]]
"""The accesses since the last barrier, with the values that may have changed since each."""


def accesses(events: Sequence[Event]) -> Iterator[Access]:
    for event in events:
        if isinstance(event, Access):
            yield event
        elif not isinstance(event, Barrier):
            for inner in event.arms if isinstance(event, Branch) else [event.body]:
                yield from accesses(inner)


def _joined(parts: Sequence[_Unordered]) -> _Unordered:
    joined: _Unordered = {}
    for part in parts:
        for access, changed in part.items():
            joined[access] = joined[access] | changed if access in joined else changed
    return joined


def place_barriers(events: Sequence[Event], may_share: Callable[[frozenset[str], frozenset[str]], bool]) -> Barriers:
    """`may_share` says whether addresses that follow from two sets of pointer arguments can lie in one tensor."""
    barriers: Barriers = {}

    def conflict(first: Access, second: Access, changed: frozenset[Value]) -> Meeting:
        if first.acquires or second.releases:
            return Meeting.ANYWHERE
        if not (first.is_store or second.is_store) or not may_share(first.roots, second.roots):
            return Meeting.NEVER
        return meeting(first.address, second.address, changed) if first.call == second.call else Meeting.ANYWHERE

    def order(unordered: _Unordered, line: int, later: Sequence[Access]) -> _Unordered:
        """Puts what `later` needs before `line`, and returns what is still unordered."""
        pairs = barriers.get(line, set())
        if pairs is None or len(unordered) >= _MOST_UNORDERED:
            barriers[line] = None
            return {}
        for second in later:
            for first, changed in unordered.items():
                how = conflict(first, second, changed)
                if how is Meeting.ANYWHERE:
                    barriers[line] = None
                    return {}
                if how is Meeting.IN_PLACE:
                    pairs.add((first.line, second.line))
                    barriers[line] = pairs
        return unordered

    def walk(events: Sequence[Event], unordered: _Unordered) -> _Unordered:
        for event in events:
            if isinstance(event, Access):
                unordered = _joined([order(unordered, event.line, [event]), {event: frozenset()}])
            elif isinstance(event, Barrier):
                unordered = {}
            elif isinstance(event, Branch):
                unordered = _joined([walk(arm, unordered) for arm in event.arms])
            else:
                # One barrier before the loop serves every iteration, and lets the loop's loads run ahead.
                unordered = order(unordered, event.line, list(accesses(event.body)))
                # The second walk is an iteration after another.
                left: _Unordered = {}
                for _ in range(2):
                    left = {access: changed | event.values for access, changed in walk(event.body, left).items()}
                unordered = _joined([unordered, left])
        return unordered

    walk(events, {})
    return barriers


def with_barriers(lines: Sequence[str], barriers: Barriers) -> list[str]:
    result = list(lines)
    for line in {line for pairs in barriers.values() for pair in pairs or () for line in pair}:
        result[line] = result[line].replace("{}", f"{{triton.access = {line}}}", 1)
    for line, pairs in sorted(barriers.items(), reverse=True):
        between = ", ".join(f"{first}, {second}" for first, second in sorted(pairs or ()))
        result.insert(line, f"tile.barrier {{triton.between = array<i64: {between}>}}" if between else "tile.barrier")
    return result
