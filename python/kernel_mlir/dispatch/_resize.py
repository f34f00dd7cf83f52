"""Lets one prepared call serve every row count, so that a new one runs no Python.

A tensor's rows are its first extent above 1, and tensors that agree up to there form a group. An op's own code is asked
what it would do if a group had more rows. Where the IR stays the same, and only extents grow, in proportion, the
library can do that by itself. The plan still checks the operands of every call.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..frameworks import _frameworks
from ..frameworks._frameworks import Array
from ..ir._tensor import Tensor
from ..runtime import _native

_PROBE = 1009
"""Rows to add. It is a prime, so that growth which is not in proportion shows."""


class Sketch(NamedTuple):
    """What an op makes of its tensors, before anything is compiled."""

    text: str
    operands: Sequence[Tensor | float]
    allocated: Sequence[Tensor]


class Allocation(NamedTuple):
    """`native/Repeat.cpp` reads the fields of this and of `Resizable` by position."""

    position: int
    allocate: Callable[[int], Array]
    extent: int
    group: int
    per_row: int


class Resizable(NamedTuple):
    address: int
    outputs: list[Allocation]
    allocate_workspace: Callable[[int], Array]
    owner: _native.Handle
    fixed: tuple[object, ...]
    """Equal for two that serve the same calls."""


Sketcher = Callable[[Sequence[Tensor | None]], Sketch | None]
"""Gives None for tensors that the op refuses."""
_Growth = Mapping[tuple[int, int], int]
"""For a view of a sketch and one of its dimensions, the elements that it gains with each row."""


def _row_axis(tensor: Tensor | None) -> int | None:
    axis = next((d for d, extent in enumerate(tensor.shape) if extent != 1), None) if tensor else None
    return axis if tensor and axis is not None and tensor.shape[axis] > 1 else None


def _grown(tensors: Sequence[Tensor | None], gains: Mapping[int, int]) -> list[Tensor | None]:
    grown = list(tensors)
    for position, tensor in enumerate(tensors):
        if tensor and position in gains:
            axis = _row_axis(tensor)
            shape = [extent + gains[position] * (d == axis) for d, extent in enumerate(tensor.shape)]
            grown[position] = tensor.viewed(shape, tensor.strides)
    return grown


def _views(sketch: Sketch) -> list[Tensor | float]:
    return [*sketch.operands, *sketch.allocated]


def _gains(base: Sketch, other: Sketch | None) -> _Growth | None:
    """How much each extent has grown, if nothing else has changed."""

    def rest(view: Tensor | float) -> object:
        if not isinstance(view, Tensor):
            return view
        used = tuple(stride for extent, stride in zip(view.shape, view.strides) if extent != 1)
        return dataclasses.replace(view, shape=(view.rank,), strides=used)

    if other is None or other.text != base.text or [*map(rest, _views(base))] != [*map(rest, _views(other))]:
        return None
    return {
        (index, d): after - before
        for index, (old, new) in enumerate(zip(_views(base), _views(other)))
        if isinstance(old, Tensor) and isinstance(new, Tensor)
        for d, (before, after) in enumerate(zip(old.shape, new.shape))
        if after != before
    }


def _growing_groups(
    tensors: Sequence[Tensor | None], base: Sketch, sketch: Sketcher
) -> list[tuple[list[int], _Growth]]:
    """The positions of each group's tensors, and what one more row does."""
    groups: dict[tuple[int, ...], list[int]] = {}
    for position, tensor in enumerate(tensors):
        if tensor and (axis := _row_axis(tensor)) is not None:
            groups.setdefault(tensor.shape[: axis + 1], []).append(position)
    found: list[tuple[list[int], _Growth]] = []
    for members in groups.values():
        gains = _gains(base, sketch(_grown(tensors, dict.fromkeys(members, _PROBE))))
        if gains and all(gain % _PROBE == 0 for gain in gains.values()):
            found.append((members, {place: gain // _PROBE for place, gain in gains.items()}))
    return found


def generalise(
    like: Array, tensors: Sequence[Tensor | None], sketch: Sketcher, runner: _native.Runner, overlap: bool
) -> Resizable | None:
    """For a call that is bound to `runner`. None if other row counts need more than other extents."""
    base = sketch(tensors)
    groups = _growing_groups(tensors, base, sketch) if base else []
    if not base or not groups:
        return None
    steps = [3 * _PROBE + 2 * group for group in range(len(groups))]
    together = sketch(_grown(tensors, {at: step for step, (members, _) in zip(steps, groups) for at in members}))
    expected = {place: step * each for step, (_, growth) in zip(steps, groups) for place, each in growth.items()}
    if _gains(base, together) != expected:
        return None

    growths = [(*place, group, each) for group, (_, growth) in enumerate(groups) for place, each in growth.items()]
    outputs = []
    for index, output in enumerate(base.allocated, len(base.operands)):
        (axis, group, per_row), *others = [growth[1:] for growth in growths if growth[0] == index] or [(0, 0, 0)]
        if others or not output.rank:
            return None
        allocate = _frameworks.resizable_allocator(like, output.shape, output.dtype, axis)
        outputs.append(Allocation(output.source, allocate, output.shape[axis], group, per_row))

    group_of = {position: group for group, (members, _) in enumerate(groups) for position in members}
    rows = [
        (tensor.shape[axis] if tensor and axis is not None else 0, group_of.get(position, -1))
        for position, (tensor, axis) in enumerate(zip(tensors, map(_row_axis, tensors)))
    ]
    operands = [x.for_binding() if isinstance(x, Tensor) else x for x in base.operands]
    owner, address = _native.bind_resizable(
        runner, operands, overlap, rows, [growth for growth in growths if growth[0] < len(operands)]
    )
    fixed = tuple((count if group < 0 else None, group) for count, group in rows)
    return Resizable(address, outputs, _frameworks.resizable_allocator(like, (0,), "uint8", 0), owner, fixed)
