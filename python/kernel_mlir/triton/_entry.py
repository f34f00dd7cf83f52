"""Both sides of a launch: the kernel's arguments, and the host function that checks and passes them."""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Sequence

from . import _frontend
from ._assembly import Dependencies
from ._memory import Memory
from ._ordering import with_barriers
from ._parameters import Parameter
from ._signs import Prover
from ._writer import BITS, Origin, Tile, Writer, names, quoted, types

HOST_FUNCTION = "launch"
_LOWEST_ADDRESS = 8192
"""Below it lie only the stand-ins for a call that is prepared but not run, whose tensors count as separate."""


class Entry:
    """The host function takes each parameter, and then the grid. A descriptor is a buffer, its extents, and every
    stride but the last."""

    def __init__(self, writer: Writer, dependencies: Dependencies) -> None:
        self._device, self._host, self.dependencies = writer, Writer(), dependencies
        self._host_arguments: list[str] = []
        self._passed: list[tuple[Tile, Tile, str]] = []
        """The host's value, the kernel's, and their name."""
        self._buffers: dict[str, tuple[Tile, Tile, int]] = {}
        """Each pointer's buffer, its address, and the bytes of the buffer's elements."""
        self._grid: list[Tile] = []
        self._grid_on_device: dict[int, Tile] = {}

    def bind(self, parameters: Sequence[Parameter]) -> list[Tile]:
        """What Triton's IR takes as its arguments."""
        tiles = [tile for parameter in parameters for tile in self._bind(parameter)]
        self._grid = [self._argument(f"grid_{axis}", "i64") for axis in "xyz"]
        return tiles

    def grid(self, axis: int) -> Tile:
        if axis not in self._grid_on_device:
            extent = self._pass(self._host.resize(self._grid[axis], "i32"), f"grid_{'xyz'[axis]}")
            self._grid_on_device[axis] = dataclasses.replace(
                extent, origin=Origin("value", "i32", value=self._grid[axis])
            )
        return self._grid_on_device[axis]

    def block(self, axis: int) -> Tile:
        block = self._device.value(f"tile.block_id {axis}", (), "i32")
        return dataclasses.replace(block, origin=Origin.below(self._grid[axis]))

    def _argument(self, name: str, type: str, attributes: str = "") -> Tile:
        tile = self._host.fresh((), type)
        self._host_arguments.append(
            f"{tile.name}: {type} {{kernel.name = {quoted(name)}{attributes}}} loc({quoted(name)})"
        )
        return tile

    def _pass(self, value: Tile, name: str, multiple: int = 1) -> Tile:
        w = self._device
        tile = w.fresh((), value.element)
        self._passed.append((value, tile, name))
        if multiple == 1:
            return tile
        w.location = f"loc({quoted(name)})"
        return w.value(f"tile.multiple_of {tile.name}, {multiple} : {tile.type}", (), tile.element)

    def _buffer(self, parameter: Parameter, alignment: int) -> Tile:
        alignment = max(alignment, parameter.bytes)
        buffer = self._argument(
            parameter.name, f"memref<?x{parameter.buffer_element}>", f", kernel.align = {alignment}"
        )
        address = self._host.value(f"plan.address {buffer.name} : {buffer.type}", (), "i64")
        self._buffers[parameter.name] = buffer, address, BITS[parameter.buffer_element] // 8
        return dataclasses.replace(self._pass(address, parameter.name, alignment), roots=frozenset([parameter.name]))

    def _integer(self, name: str, element: str, multiple: int) -> Tile:
        host, value = self._host, self._argument(name, "i64")
        if multiple > 1:
            rest = host.apply("arith.andi", value, host.constant(multiple - 1, "i64"))
            holds = host.compare("eq", rest, host.constant(0, "i64"))
            message = quoted(f"{name} is {{0}}; it must be a multiple of {multiple}")
            host.statement(f"plan.require {holds.name}, {message} ({value.name})")
        tile = self._pass(host.resize(value, "i64" if BITS[element] == 64 else "i32"), name, multiple)
        return dataclasses.replace(self._device.resize(tile, element), origin=Origin("value", element, value=value))

    def _bind(self, parameter: Parameter) -> list[Tile]:
        w, name, rank = self._device, parameter.name, len(parameter.block)
        if rank:
            base = self._buffer(parameter, 16)
            multiples = [1] * (rank - 1) + [parameter.multiple]
            extents = [self._integer(f"{name}_extent{d}", "i64", multiple) for d, multiple in enumerate(multiples)]
            strides = [self._integer(f"{name}_stride{d}", "i64", 16 // parameter.bytes) for d in range(rank - 1)]
            strides.append(w.constant(1, "i64"))
            flags = [parameter.pads_with_nan, *[parameter.rounds_to_tf32] * _frontend.descriptors_can_round()]
            constants = [w.constant(str(bool(flag)).lower(), "i1") for flag in flags]
            return [base, *extents, *strides, *constants, *(w.resize(x, "i32") for x in extents), *strides]
        if parameter.is_pointer:
            return [self._buffer(parameter, parameter.multiple)]
        if parameter.element.startswith("i"):
            return [self._integer(name, parameter.element, parameter.multiple)]
        return [w.resize(self._pass(self._argument(name, "f32"), name), parameter.element)]

    def _bodies(self) -> tuple[list[str], list[str], Tile | None]:
        """The kernel's lines with every promise about a sign, those with only the promises that always hold, and the
        condition for the first."""
        prover, promised, general = Prover(self._host), list(self._device.lines), list(self._device.lines)
        needed: set[Tile] = set()
        for line, dividend in self._device.dividends.items():
            if (conditions := prover.conditions(dividend)) is not None:
                promised[line] = promised[line].replace("{}", "{tile.non_negative}", 1)
                general[line] = general[line] if conditions else promised[line]
                needed |= conditions
        return promised, general, prover.all_of(needed) if needed else None

    def _overlaps(self, memory: Memory) -> Tile | None:
        """Whether a buffer that the kernel stores to shares memory with another that it uses."""
        host, stored = self._host, memory.tensors(stored=True)
        ranges = {}
        for name in sorted(stored | memory.tensors(stored=False)):
            buffer, start, width = self._buffers[name]
            count = host.value(f"plan.extent {buffer.name}, 0 : {buffer.type}", (), "i64")
            size = host.apply("arith.muli", count, host.constant(width, "i64"))
            ranges[name] = start, host.apply("arith.addi", start, size)

        is_below = functools.partial(host.compare, "ult")
        found = None
        for a, b in itertools.combinations(ranges, 2):
            if a in stored or b in stored:
                (start, end), (other_start, other_end) = ranges[a], ranges[b]
                meet = host.apply("arith.andi", is_below(start, other_end), is_below(other_start, end))
                found = host.apply("arith.ori", found, meet) if found else meet
        return found and host.apply("arith.andi", found, is_below(host.constant(_LOWEST_ADDRESS, "i64"), start))

    def module(self, name: str, target: str, attributes: str, location: str, memory: Memory, dependent: bool) -> str:
        arguments = ", ".join(f"{tile.name}: {tile.type} loc({quoted(label)})" for _, tile, label in self._passed)
        values = [value for value, _, _ in self._passed]
        passed = f"({names(values)} : {types(values)})" if values else ""

        def kernel(symbol: str, body: list[str]) -> list[str]:
            return [
                f'tile.kernel @{symbol} attributes {{target = "{target}", {attributes}}} {{',
                f"^bb0({arguments}):",
                *self.dependencies.around(body),
                f"}} {location}",
            ]

        def launch(symbol: str) -> str:
            return f"plan.launch @{symbol} grid({names(self._grid)}) {passed}" + " {dependent}" * dependent

        promised, general, holds = self._bodies()
        usual, cautious = memory.barriers(overlapping=False), memory.barriers(overlapping=True)
        kernels, launches = kernel(name, with_barriers(promised, usual)), [launch(name)]
        if cautious != usual and (overlaps := self._overlaps(memory)):
            kernels += kernel(f"{name}_overlapping", with_barriers(promised, cautious))
            launches = [f"scf.if {overlaps.name} {{", launch(f"{name}_overlapping"), "} else {", *launches, "}"]
        if holds:
            kernels += kernel(f"{name}_general", with_barriers(general, cautious))
            launches = [f"scf.if {holds.name} {{", *launches, "} else {", launch(f"{name}_general"), "}"]
        return "\n".join(
            [
                f'module attributes {{plan.target = "{target}"}} {{',
                *kernels,
                f"func.func @{HOST_FUNCTION}({', '.join(self._host_arguments)}) {{",
                *self._host.lines,
                *launches,
                "return",
                "}",
                "}",
            ]
        )
