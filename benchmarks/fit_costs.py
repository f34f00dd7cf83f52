"""Refits the GEMM's cost model for sm_90a.

python -m benchmarks.fit_costs time timings.csv   # on the card: adds to the table
python -m benchmarks.fit_costs fit timings.csv    # anywhere, from one table or several: rewrites the constants
"""

from __future__ import annotations

import argparse
import collections
import concurrent.futures
import csv
import ctypes
import functools
import itertools
import math
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import kernel_mlir as km
import numpy as np
import torch
from kernel_mlir.runtime import _native

from . import harness, scaled_gemm

ROOT = Path(__file__).resolve().parents[1]
CONSTANTS = ROOT / "lib/Family/Gemm/HopperCosts.inc"
LAYERS = [(4096, 4096), (1536, 4096), (12288, 4096), (4096, 14336), (4608, 3584), (3584, 4736), (2048, 1024)]
LAYERS += [(7168, 4096), (3072, 2048), (4096, 1024), (28672, 4096), (2304, 3584), (6144, 4096), (256, 32768)]
LAYERS += [(2048, 4096), (3584, 9472), (12288, 2048), (1152, 3584), (4096, 6144), (14336, 4096), (5120, 5120)]
LAYERS += [(3072, 4096), (2048, 2048), (3584, 18944), (4096, 2048), (4096, 3072), (4096, 3584), (4096, 7168)]
LAYERS += [(6144, 2048), (8192, 8192), (10240, 5120), (2560, 9728), (9216, 3072), (18944, 3584), (896, 4864)]
SCALED_LAYERS = [(4096, 2048), (2048, 4096), (6144, 4096), (3584, 9472), (14336, 4096)]
"""Fewer, as block scales need static extents, and so kernels for each layer."""
ROWS = [0, 1, 8, 16, 32, 48, 64, 96, 128, 160, 200, 280, 400, 560, 800, 1100, 1700, 3000, 7000, 14000]
"""One row count is drawn between each two."""
SIZES = ("rows", "columns", "depth", "sm_count", "scaled")
FIELDS = ("m", "n", "k", "warps_m", "warps_n", "stages", "cluster", "split_k", "swap")
FIELDS += ("stream_k", "ping_pong", "cluster_n", "least_n")
KIND = ("m", "swap", "cluster", "cluster_n", "split_k", "ping_pong")
COLUMNS = (*SIZES, *FIELDS, "blocks_per_sm", "microseconds")
CYCLES_A_MICROSECOND = 1750
"""Any would do, but the unfitted coefficients of the other schedules are in about this unit."""

Tile = tuple[int, ...]


def candidates(source: str, rows: int, draw: random.Random, count: int) -> list[Tile]:
    """The model's favourites, and in case it is wrong, its best one or two of each other kind."""
    listed = [dict(re.findall(r"(\w+) = (\d+)", text)) for text in _native.candidates(source, "sm_90a", rows)]
    chosen: list[Tile] = []
    seen: collections.Counter[tuple] = collections.Counter()
    for tile in listed:
        m, n, k, stages = (int(tile[field]) for field in ("m", "n", "k", "stages"))
        leaves_room = stages * (m + n) * k < 56_000
        kind = (*map(tile.get, KIND), "stream_k" in tile, stages == 0, leaves_room)
        seen[kind] += 1
        if len(chosen) < count // 4 or seen[kind] == 1 or (seen[kind] == 2 and draw.random() < 0.4):
            chosen.append(tuple(int(tile.get(field, field == "cluster_n")) for field in FIELDS))
    return chosen[:count]


def source_of(is_scaled: bool, n: int | str = "?", k: int | str = "?", attributes: str = "") -> str:
    """With no extents, one kernel serves every layer. It is still told that TMA can store the output's rows."""
    element, by_rows, by_columns = "f8E4M3FN" if is_scaled else "bf16", "strided<[?, 1]>", "strided<[1, ?]>"
    a, b = f"memref<?x{k}x{element}, {by_rows}>", f"memref<{k}x{n}x{element}, {by_columns}>"
    out, scale_a, scale_b = f"memref<?x{n}xbf16, {by_rows}>", "", ""
    if is_scaled:
        scale_a = f"memref<?x{int(k) // 128}xf32, {by_columns}>"
        scale_b = f"memref<{int(k) // 128}x{int(n) // 128}xf32, {by_columns}>"
    aligned, width = "{kernel.align = 16}", "%n" if n == "?" else n
    return f"""
    func.func @gemm(%a: {a} {aligned}, %b: {b} {aligned}, %out: {out} {aligned}
        {f", %sa: {scale_a}, %sb: {scale_b}" * is_scaled}) {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %eight = arith.constant 8 : index
      %m = memref.dim %out, %zero : {out}
      %columns = memref.dim %out, %one : {out}
      %eights = arith.divui %columns, %eight : index
      %n = arith.muli %eights, %eight : index
      %whole = memref.subview %out[0, 0] [%m, {width}] [1, 1] : {out} to {out}
      kernel.{"scaled_" * is_scaled}gemm ins(%a, %b : {a}, {b})
          {f"scales(%sa, %sb : {scale_a}, {scale_b})" * is_scaled} outs(%whole : {out}) {attributes}
      return
    }}"""


def make_operands(rows: int, n: int, k: int, is_scaled: bool, device: str = "cuda") -> list[torch.Tensor]:
    with torch.device(device):
        out = torch.empty(rows, n, dtype=torch.bfloat16)
        if not is_scaled:
            return [torch.randn(rows, k, dtype=out.dtype), torch.randn(n, k, dtype=out.dtype).T, out]
        p = scaled_gemm.make_inputs(rows, n, k)
    return [p.x, p.w.T, out, p.scale_x, p.scale_w.T]


class Kernel(NamedTuple):
    tile: Tile
    is_scaled: bool
    n: int | str = "?"
    k: int | str = "?"


@functools.cache
def prepare(kernel: Kernel, device: str = "cuda") -> tuple[km.CompiledModule, int]:
    """Compiles and loads it, and gives it with its blocks for each multiprocessor."""
    tile, is_scaled, *extents = kernel
    fields = ", ".join(f"{name} = {value}" for name, value in zip(FIELDS, tile))
    module = km.compile(source_of(is_scaled, *extents, attributes=f"{{tile = #kernel.gemm_tile<{fields}>}}"))
    operands = make_operands(8, *(512 if each == "?" else each for each in extents), is_scaled, device)
    km.warmup(module, *operands)
    found = re.search(r"\.minnctapersm (\d+)", km.inspect(module, *operands).kernels[0].ptx)
    return module, int(found[1]) if found else 1


class Call(NamedTuple):
    rows: int
    n: int
    k: int
    is_scaled: bool
    tiles: list[Tile]

    def kernel(self, tile: Tile) -> Kernel:
        """A direct tile that is not told K loads single elements, unlike any that a model would get."""
        if self.is_scaled:
            return Kernel(tile, True, self.n, self.k)
        return Kernel(tile, False, k="?" if tile[FIELDS.index("stages")] else self.k)


def draw_calls(draw: random.Random, tiles: int) -> list[Call]:
    calls = []
    layers = [(*layer, False) for layer in LAYERS] + 2 * [(*layer, True) for layer in SCALED_LAYERS]
    for (n, k, is_scaled), (low, high) in itertools.product(layers, itertools.pairwise(ROWS)):
        if low * n * k < 3.5e11:
            rows = draw.randint(low + 1, high)
            calls.append(Call(rows, n, k, is_scaled, candidates(source_of(is_scaled, n, k), rows, draw, tiles)))
    # Compiling a tile takes longer than timing it on a hundred calls, so rare ones are left out, but for favourites.
    uses = collections.Counter(call.kernel(tile) for call in calls for tile in call.tiles + 8 * call.tiles[:2])
    for call in calls:
        call.tiles[:] = [tile for tile in call.tiles if uses[each := call.kernel(tile)] > (7 if each.k == "?" else 1)]
    return draw.sample(calls, len(calls))


def prepare_all(calls: list[Call]) -> None:
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(prepare, {call.kernel(tile) for call in calls for tile in call.tiles}))


def time_call(call: Call, rest: float, write: Callable) -> None:
    rows, n, k, is_scaled, tiles = call
    sets = [make_operands(rows, n, k, is_scaled)]
    sets += [[x.clone() for x in sets[0]] for _ in range(1 + 100_000_000 // sum(x.nbytes for x in sets[0]))]
    modules = {tile: prepare(call.kernel(tile))[0] for tile in tiles}
    calls = {tile: lambda operands, module=module: module(*operands) for tile, module in modules.items()}
    # A row of zeros stands for cuBLAS, which the fit leaves out.
    if not is_scaled:
        calls[(0,) * len(FIELDS)] = lambda operands: torch.mm(*operands[:2], out=operands[2])
    sizes = [rows, n, k, torch.cuda.get_device_properties().multi_processor_count, int(is_scaled)]
    for tile, seconds in harness.time_graphs(calls, sets, 3, 7e-4, rest).items():
        write([*sizes, *tile, prepare(call.kernel(tile))[1] if any(tile) else 0, round(1e6 * seconds, 2)])


def time_tiles(table: Path, seed: int, tiles: int, seconds: float) -> None:
    draw, start = random.Random(seed), time.monotonic()
    calls = draw_calls(draw, tiles)
    with table.open("a", newline="") as file, harness.on_device("cuda"):
        prepare_all(calls)
        writer = csv.writer(file, lineterminator="\n")
        if not file.tell():
            writer.writerow(COLUMNS)
        for call in itertools.takewhile(lambda _: time.monotonic() - start < seconds, calls):
            # Tiles rank differently on a card that is held back by its power limit, so both states are timed.
            time_call(call, draw.choice([0, 0, 1]), writer.writerow)
            file.flush()


def compile_model(folder: Path) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """The compiler's own formula, as a function of the constants and the table's rows."""
    library, source = folder / "model.so", Path(__file__).with_suffix(".cpp")
    flags = ["-std=c++20", "-O2", "-shared", "-fPIC", f"-I{ROOT}/include", f"-I{ROOT}/lib"]
    compiler = os.environ.get("CXX") or shutil.which("clang++-22") or "c++"
    subprocess.run([compiler, *flags, source, "-o", library], check=True)
    function = ctypes.CDLL(str(library)).predict

    def predict(constants: np.ndarray, rows: np.ndarray) -> np.ndarray:
        cycles = np.empty(len(rows))
        function(constants.ctypes, rows.ctypes, ctypes.c_int64(len(rows)), cycles.ctypes)
        return cycles / CYCLES_A_MICROSECOND

    return predict


def least_squares(errors: Callable[[np.ndarray], np.ndarray], start: np.ndarray) -> np.ndarray:
    """Levenberg and Marquardt's method. The model counts whole cycles, so its differences are wide."""
    best, damping = start, 1e-2
    for _ in range(30):
        now = errors(best)
        slopes = np.stack([(errors(best + d) - errors(best - d)) / 0.06 for d in 0.03 * np.eye(len(best))], axis=1)
        trial = best - np.linalg.solve(slopes.T @ slopes + damping * np.eye(len(best)), slopes.T @ now).clip(-0.5, 0.5)
        improves = (errors(trial) ** 2).sum() < (now**2).sum()
        best, damping = (trial, damping / 3) if improves else (best, damping * 5)
    return best


def fit(tables: list[Path], constants: Path) -> None:
    read = [np.loadtxt(table, delimiter=",", skiprows=1, ndmin=2) for table in tables]
    read = [each[each[:, COLUMNS.index("m")] > 0] for each in read]
    data, origin = np.concatenate(read), np.repeat(range(len(read)), list(map(len, read)))
    rows, measured = np.ascontiguousarray(data[:, :-1], dtype=np.int64), data[:, -1]
    call = np.unique(np.c_[origin, rows[:, : len(SIZES)]], axis=0, return_inverse=True)[1].ravel()
    quickest = np.array([measured[call == index].min() for index in range(call.max() + 1)])
    regret = np.minimum(np.log(measured / quickest[call]), 0.3)
    named = dict(re.findall(r"COST\((\w+), (.*)\)", CONSTANTS.read_text()))
    start = np.log([float(value) for value in named.values()])

    with tempfile.TemporaryDirectory() as folder:
        predict = compile_model(Path(folder))

    def errors(logs: np.ndarray) -> np.ndarray:
        """What matters is the order of the good tiles within a call, and most of all which comes first."""
        predicted = predict(np.exp(logs), rows)
        least = np.full(len(quickest), np.inf)
        np.minimum.at(least, call, predicted)
        # A tile counts if it is quick, or is taken to be.
        weights = np.maximum((quickest[call] / measured) ** 4, (least[call] / predicted) ** 8)
        error = np.log(predicted / measured)
        error -= 0.8 * (np.bincount(call, error.clip(-0.2, 0.2) * weights) / np.bincount(call, weights))[call]
        # Some tiles are quick on most calls and a fifth slower on a few, so optimism costs more than its opposite.
        loss = np.where(error < 0, 2 * (error.clip(-0.3) / 0.08) ** 2, np.log1p((error / 0.08) ** 2))
        misfit = np.sign(error) * np.sqrt(loss * weights / weights.sum())
        chance = (least[call] / predicted) ** 50
        lost = np.bincount(call, chance * regret) / np.bincount(call, chance)
        return np.concatenate([misfit, np.sqrt(4 * (lost + 10 * lost**2) / len(lost)), 0.02 * (logs - start)])

    fitted = np.exp(least_squares(errors, start))
    picks = collections.defaultdict(list)
    for index, predicted, time_taken in zip(call, predict(fitted, rows), measured):
        picks[index].append((predicted, time_taken / quickest[index]))
    losses = [min(each)[1] for each in picks.values()]
    print(f"{len(rows)} timings of {len(losses)} calls; the model's choice takes", end=" ")
    print(f"{statistics.geometric_mean(losses):.3f} of the quickest's time, and at worst {max(losses):.3f}")
    lines = [f"COST({name}, {value:.4g})\n" for name, value in zip(named, fitted) if math.isfinite(value)]
    constants.write_text(CONSTANTS.read_text().partition("COST(")[0] + "".join(lines))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["time", "fit"])
    parser.add_argument("tables", type=Path, nargs="+", metavar="table")
    parser.add_argument("--seed", type=int, default=0, help="for the row counts")
    parser.add_argument("--tiles", type=int, default=32, help="how many to time on each call")
    parser.add_argument("--seconds", type=float, default=math.inf, help="starts no call after this long")
    parser.add_argument("--output", type=Path, default=CONSTANTS, help="where the constants go")
    args = parser.parse_args(argv)
    if args.action == "fit":
        fit(args.tables, args.output)
    elif len(args.tables) > 1:
        parser.error("timings go to one table")
    else:
        time_tiles(args.tables[0], args.seed, args.tiles, args.seconds)


if __name__ == "__main__":
    main()
