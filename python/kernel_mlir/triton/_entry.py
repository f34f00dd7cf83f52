"""Both sides of a launch: the kernel's arguments, and the host function that checks and passes them."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from ._parameters import Parameter
from ._writer import BITS, Tile, Writer, quoted

HOST_FUNCTION = "launch"


class Entry:
    """The host function takes each parameter, and then the grid. A descriptor is a buffer, its extents, and every
    stride but the last."""

    def __init__(self, writer: Writer) -> None:
        self._device, self._host = writer, Writer()
        self._host_arguments: list[str] = []
        self._passed: list[tuple[Tile, Tile, str]] = []
        """The host's value, the kernel's, and their name."""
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
            self._grid_on_device[axis] = dataclasses.replace(extent, may_be_negative=False)
        return self._grid_on_device[axis]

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
        return dataclasses.replace(self._pass(address, parameter.name, alignment), roots=frozenset([parameter.name]))

    def _integer(self, name: str, element: str, multiple: int, is_negative: bool = False) -> Tile:
        host, value = self._host, self._argument(name, "i64")
        if multiple > 1:
            rest = host.apply("arith.andi", value, host.constant(multiple - 1, "i64"))
            holds = host.apply("arith.cmpi", rest, host.constant(0, "i64"), element="i1", attributes="predicate = 0")
            message = quoted(f"{name} is {{0}}; it must be a multiple of {multiple}")
            host.statement(f"plan.require {holds.name}, {message} ({value.name})")
        tile = self._pass(host.resize(value, "i64" if BITS[element] == 64 else "i32"), name, multiple)
        return dataclasses.replace(self._device.resize(tile, element), may_be_negative=is_negative)

    def _bind(self, parameter: Parameter) -> list[Tile]:
        w, name, rank = self._device, parameter.name, len(parameter.block)
        if rank:
            base = self._buffer(parameter, 16)
            multiples = [1] * (rank - 1) + [parameter.multiple]
            extents = [self._integer(f"{name}_extent{d}", "i64", multiple) for d, multiple in enumerate(multiples)]
            strides = [self._integer(f"{name}_stride{d}", "i64", 16 // parameter.bytes) for d in range(rank - 1)]
            strides.append(w.constant(1, "i64"))
            padding = w.constant(str(parameter.pads_with_nan).lower(), "i1")
            return [base, *extents, *strides, padding, *(w.resize(x, "i32") for x in extents), *strides]
        if parameter.is_pointer:
            return [self._buffer(parameter, parameter.multiple)]
        if parameter.element.startswith("i"):
            return [self._integer(name, parameter.element, parameter.multiple, parameter.is_negative)]
        return [w.resize(self._pass(self._argument(name, "f32"), name), parameter.element)]

    def module(self, name: str, target: str, warps: int, location: str) -> str:
        """The kernel may start while the one before it ends, but first waits for that one's results."""
        arguments = ", ".join(f"{tile.name}: {tile.type} loc({quoted(label)})" for _, tile, label in self._passed)
        values = [value for value, _, _ in self._passed]
        passed = f"({', '.join(x.name for x in values)} : {', '.join(x.type for x in values)})" if values else ""
        return "\n".join(
            [
                f'module attributes {{plan.target = "{target}"}} {{',
                f'tile.kernel @{name} attributes {{target = "{target}", warps = {warps}, blocks = 0}} {{',
                f"^bb0({arguments}):",
                "tile.await_prior_grid",
                "tile.allow_next_grid",
                *self._device.lines,
                f"}} {location}",
                f"func.func @{HOST_FUNCTION}({', '.join(self._host_arguments)}) {{",
                *self._host.lines,
                f"plan.launch @{name} grid({', '.join(x.name for x in self._grid)}) {passed} {{dependent}}",
                "return",
                "}",
                "}",
            ]
        )
