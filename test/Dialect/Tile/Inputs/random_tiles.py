"""random_tiles.py COUNT SEED: random tile programs, in random layouts, give exact results on the simulator."""

import itertools
import math
import random
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

Index = tuple[int, ...]
Digit = tuple[int, int, int]
MOST_ELEMENTS = 1536
DATA = [(i * 7919 + 13) % 2003 - 1000 for i in range(MOST_ELEMENTS)]
COMBINERS: dict[str, Callable[[int, int], int]] = {"add": lambda a, b: wrap(a + b), "max": max, "min": min}


def wrap(value: int, bits: int = 32) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def indices(shape: Index) -> Iterator[Index]:
    return itertools.product(*map(range, shape))


def replaced(index: Index, d: int, value: int) -> Index:
    return (*index[:d], value, *index[d + 1 :])


def primes(n: int) -> list[int]:
    first = next((p for p in range(2, n + 1) if n % p == 0), None)
    return [first, *primes(n // first)] if first else []


def spell(shape: Index, element: str = "i32") -> str:
    return "x".join([*map(str, shape), element])


def merged(digits: list[Digit]) -> list[Digit]:
    result: list[Digit] = []
    for d, count, stride in digits:
        if result and result[-1][0] == d and result[-1][1] * result[-1][2] == stride:
            result[-1] = (d, result[-1][1] * count, result[-1][2])
        else:
            result.append((d, count, stride))
    return result


@dataclass
class Tile:
    name: str
    shape: Index
    values: dict[Index, int]

    @property
    def type(self) -> str:
        return f"tensor<{spell(self.shape)}>"


class Program:
    """Writes a kernel, and works out in Python what it should give."""

    def __init__(self, rng: random.Random) -> None:
        self.rng, self.lines = rng, list[str]()
        self.warps = rng.choice([1, 2, 3, 4, 4, 8])
        self.target = rng.choice(["sm_75", "sm_80", "sm_90a"])

    def emit(self, text: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def tile(self, text: str, shape: Index, value: Callable[[Index], int]) -> Tile:
        return Tile(self.emit(text), shape, {i: value(i) for i in indices(shape)})

    def change(self, op: str, x: Tile, shape: Index, value: Callable[[Index], int], options: str = "") -> Tile:
        return self.tile(f"tile.{op} {x.name} {options} : {x.type} -> tensor<{spell(shape)}>", shape, value)

    def constants(self, values: Index, type: str = "i32") -> str:
        return ", ".join(self.emit(f"arith.constant {value} : {type}") for value in values)

    def place(self, shape: Index, bounds: Index) -> str:
        strides = tuple(math.prod(shape[d + 1 :]) for d in range(len(shape)))
        return f"strides [{self.constants(strides, 'i64')}] bounds [{self.constants(bounds)}]"

    def layout(self, shape: Index) -> str:
        free: list[Digit] = []
        for d in reversed(range(len(shape))):
            factors = primes(shape[d])
            self.rng.shuffle(factors)
            free += [(d, count, math.prod(factors[:i])) for i, count in enumerate(factors)]

        def take(count: int) -> Digit:
            choices = [digit for digit in free if digit[1] == count]
            if not choices or self.rng.random() < 0.1:
                return (0, count, 0)
            return free.pop(free.index(self.rng.choice(choices)))

        lane, warp = ([take(count) for count in primes(threads)] for threads in (32, self.warps))
        return f"#tile.layout<reg = {merged(free)}, lane = {merged(lane)}, warp = {merged(warp)}>"

    def load(self) -> Tile:
        shape: Index = (MOST_ELEMENTS + 1,)
        while math.prod(shape) > MOST_ELEMENTS:
            shape = tuple(self.rng.choices([1, 2, 3, 4, 8, 16, 16, 24, 32, 32, 64], k=self.rng.choice([1, 2, 2, 2, 3])))
        bounds = tuple(self.rng.choice([extent, extent, self.rng.randint(1, extent)]) for extent in shape)
        data = dict(zip(indices(shape), DATA))
        text = f"tile.load %from {self.place(shape, bounds)} : i64 -> tensor<{spell(shape)}>"
        return self.tile(text, shape, lambda i: data[i] if all(map(int.__lt__, i, bounds)) else 0)

    def add(self, x: Tile, y: Tile) -> Tile:
        return self.tile(
            f"arith.addi {x.name}, {y.name} : {x.type}", x.shape, lambda i: wrap(x.values[i] + y.values[i])
        )

    def at_width(self, x: Tile, move: Callable[[str, int], str]) -> Tile:
        """Applies `move`, which changes no value, to `x` at some other width."""
        bits = self.rng.choice([8, 16, 32, 64])
        if bits == 32:
            return Tile(move(x.name, bits), x.shape, x.values)
        there, back = ("trunci", "extsi") if bits < 32 else ("extsi", "trunci")
        other = f"tensor<{spell(x.shape, f'i{bits}')}>"
        moved = move(self.emit(f"arith.{there} {x.name} : {x.type} to {other}"), bits)
        return self.tile(f"arith.{back} {moved} : {other} to {x.type}", x.shape, lambda i: wrap(x.values[i], bits))

    def relayout(self, x: Tile) -> Tile:
        hint = f"tile.with_layout {self.layout(x.shape)} on"
        return self.at_width(x, lambda name, bits: self.emit(f"{hint} {name} : tensor<{spell(x.shape, f'i{bits}')}>"))

    def through_shared(self, x: Tile) -> Tile:
        if len(x.shape) != 2:
            return x

        def move(name: str, bits: int) -> str:
            transposed = self.rng.random() < 0.5
            rows, columns = reversed(x.shape) if transposed else x.shape
            top, left = self.rng.choice([0, 3, 8]), self.rng.choice([0, 1, 16])
            whole = (
                f"!tile.shared<2x{(top + rows + 7) // 8 * 8}x{128 if bits == 8 or left + columns > 64 else 64}xi{bits}>"
            )
            if left + columns > 128 or rows > 24 * 64 // bits:
                return name
            part = spell(x.shape, f"i{bits}")
            buffer = self.emit(f"tile.alloc {{swizzle = {self.rng.choice([0, 32, 64, 128])}}} : {whole}")
            where = f"[{self.constants((1, top, left))}] {'{transposed}' * transposed}"
            view = self.emit(f"tile.view {buffer}{where} : {whole} -> !tile.shared<{part}>")
            self.lines.append(f"tile.write {name}, {view} : tensor<{part}>, !tile.shared<{part}>")
            return self.emit(f"tile.read {view} : !tile.shared<{part}> -> tensor<{part}>")

        return self.at_width(x, move)

    def add_iota(self, x: Tile) -> Tile:
        d = self.rng.randrange(len(x.shape))
        return self.add(x, self.tile(f"tile.iota {d} : {x.type}", x.shape, lambda i: i[d]))

    def transpose(self, x: Tile) -> Tile:
        order = self.rng.sample(range(len(x.shape)), len(x.shape))
        shape = tuple(x.shape[d] for d in order)
        moved = {tuple(i[d] for d in order): value for i, value in x.values.items()}
        return self.change("transpose", x, shape, moved.__getitem__, str(order))

    def reshape(self, x: Tile) -> Tile:
        shape = [1] * self.rng.randint(1, 4)
        for factor in primes(len(x.values)):
            shape[self.rng.randrange(len(shape))] *= factor
        moved = dict(zip(indices(tuple(shape)), x.values.values()))
        return self.change("reshape", x, tuple(shape), moved.__getitem__)

    def slice(self, x: Tile) -> Tile:
        d = self.rng.randrange(len(x.shape))
        size = self.rng.choice([max(1, x.shape[d] // 2), self.rng.randint(1, x.shape[d])])
        start = self.rng.choice([0, x.shape[d] - size])
        offsets = str(list(replaced((0,) * len(x.shape), d, start)))
        return self.change(
            "slice", x, replaced(x.shape, d, size), lambda i: x.values[replaced(i, d, i[d] + start)], offsets
        )

    def concat(self, x: Tile) -> Tile:
        if 2 * len(x.values) > MOST_ELEMENTS:
            return x
        d, y = self.rng.randrange(len(x.shape)), self.add_iota(x)
        size = x.shape[d]
        shape = replaced(x.shape, d, 2 * size)
        text = f"tile.concat {x.name}, {y.name} along {d} : {x.type}, {x.type} -> tensor<{spell(shape)}>"
        return self.tile(text, shape, lambda i: (x, y)[i[d] // size].values[replaced(i, d, i[d] % size)])

    def running(self, x: Tile, d: int, combiner: str) -> dict[Index, int]:
        result: dict[Index, int] = {}
        for i, value in x.values.items():
            result[i] = COMBINERS[combiner](result[replaced(i, d, i[d] - 1)], value) if i[d] else value
        return result

    def scan(self, x: Tile) -> Tile:
        d, combiner = self.rng.randrange(len(x.shape)), self.rng.choice(list(COMBINERS))
        return self.change("scan", x, x.shape, self.running(x, d, combiner).__getitem__, f"{combiner} along {d}")

    def reduce(self, x: Tile) -> Tile:
        d, combiner = self.rng.randrange(len(x.shape)), self.rng.choice(list(COMBINERS))
        running, last = self.running(x, d, combiner), x.shape[d] - 1
        total = self.change("reduce", x, replaced(x.shape, d, 1), lambda i: running[replaced(i, d, last)], combiner)
        return self.add(x, self.change("broadcast", total, x.shape, lambda i: total.values[replaced(i, d, 0)]))

    def multiply(self, x: Tile) -> Tile:
        """The low bits of `x`, times their own transpose."""
        if len(x.shape) != 2 or x.shape[0] not in (16, 32) or x.shape[1] % 16:
            return x
        m, k = x.shape
        a, b, c = (f"tensor<{spell(*form)}>" for form in (((m, k), "f16"), ((k, m), "f16"), ((m, m), "f32")))
        low = self.emit(f"arith.andi {x.name}, {self.emit(f'arith.constant dense<7> : {x.type}')} : {x.type}")
        lhs = self.emit(f"arith.sitofp {low} : {x.type} to {a}")
        rhs = self.emit(f"tile.transpose {lhs} [1, 0] : {a} -> {b}")
        product = self.emit(f"tile.mma {lhs}, {rhs}, {self.emit(f'arith.constant dense<1.0> : {c}')} : {a}, {b}, {c}")
        text = f"arith.fptosi {product} : {c} to tensor<{m}x{m}xi32>"
        return self.tile(
            text, (m, m), lambda i: 1 + sum(x.values[i[0], j] % 8 * (x.values[i[1], j] % 8) for j in range(k))
        )

    def loop(self, x: Tile) -> Tile:
        """Three rounds of a step that keeps the shape, and so must give the next round its layout."""
        zero, one, three = self.constants((0, 1, 3)).split(", ")
        carried = f"%carried{len(self.lines)}"
        result = self.emit(
            f"scf.for {carried}_i = {zero} to {three} step {one} iter_args({carried} = {x.name}) -> {x.type} : i32 {{"
        )
        d = self.rng.randrange(len(x.shape))
        moved = self.emit(f"tile.with_layout {self.layout(x.shape)} on {carried} : {x.type}")
        total = self.emit(f"tile.scan {moved} add along {d} : {x.type} -> {x.type}")
        self.lines += [f"scf.yield {total} : {x.type}", "}"]
        for _ in range(3):
            x = Tile(result, x.shape, self.running(x, d, "add"))
        return x

    def write(self) -> tuple[str, list[int]]:
        steps = [self.relayout, self.relayout, self.through_shared, self.through_shared, self.add_iota, self.transpose]
        steps += [
            self.reshape,
            self.slice,
            self.concat,
            self.scan,
            self.reduce,
            self.multiply,
            self.multiply,
            self.loop,
        ]
        x = self.load()
        for step in self.rng.choices(steps, k=self.rng.randint(2, 6)):
            x = step(x)
        self.lines.append(f"tile.store {x.name}, %to {self.place(x.shape, x.shape)} : {x.type}, i64")
        body = "\n  ".join(self.lines)
        source, destination = f"memref<{MOST_ELEMENTS}xi32>", f"memref<{len(x.values)}xi32>"
        text = f"""tile.kernel @random attributes {{target = "{self.target}", warps = {self.warps}}} {{
^bb0(%x: i64, %y: i64):
  %from = tile.multiple_of %x, {self.rng.choice([4, 16])} : i64
  %to = tile.multiple_of %y, {self.rng.choice([4, 16])} : i64
  {body}
}}
func.func @main(%x: {source}, %y: {destination}) {{
  %one = arith.constant 1 : i64
  %from = plan.address %x : {source}
  %to = plan.address %y : {destination}
  plan.launch @random grid(%one, %one, %one) (%from, %to : i64, i64)
  return
}}
"""
        return text, list(x.values.values())


def main(count: int, first_seed: int, folder: Path) -> None:
    header = f"{{'descr': '<i4', 'fortran_order': False, 'shape': ({len(DATA)},)}}".encode()
    data = folder / "data.npy"
    data.write_bytes(b"\x93NUMPY\1\0" + struct.pack(f"<H{len(header)}s{len(DATA)}i", len(header), header, *DATA))
    failures = []
    for seed in range(first_seed, first_seed + count):
        program = Program(random.Random(seed))
        text, expected = program.write()
        flags = ["--backend=simulator", f"--target={program.target}", f"--input=arg0={data}", "--output=arg1=-"]
        result = subprocess.run(["kernel-run", "-", *flags], input=text, capture_output=True, text=True, timeout=120)
        if result.returncode or [int(word) for word in result.stdout.split("arg1 =")[1].split()] != expected:
            failures.append(f"seed {seed}: {result.stderr or 'wrong values'}\n{text}")
    sys.exit("\n".join(failures) or None)


with tempfile.TemporaryDirectory() as name:
    main(int(sys.argv[1]), int(sys.argv[2]), Path(name))
