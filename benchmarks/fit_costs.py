"""Refits the GEMM's cost model for sm_90a.

python -m benchmarks.fit_costs time timings.csv   # on the card: adds to the table
python -m benchmarks.fit_costs fit timings.csv    # anywhere: rewrites the constants; then build again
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

import kernel_mlir as km
import numpy as np
import torch
from kernel_mlir.runtime import _native

from . import harness

ROOT = Path(__file__).resolve().parents[1]
CONSTANTS = ROOT / "lib/Family/Gemm/HopperCosts.inc"
LAYERS = [(4096, 4096), (1536, 4096), (12288, 4096), (4096, 14336), (4608, 3584), (3584, 4736), (2048, 1024)]
LAYERS += [(7168, 4096), (3072, 2048), (4096, 1024), (28672, 4096), (2304, 3584), (6144, 4096), (256, 32768)]
LAYERS += [(2048, 4096), (3584, 9472), (12288, 2048), (1152, 3584), (4096, 6144), (14336, 4096), (5120, 5120)]
LAYERS += [(3072, 4096)]
ROWS = [1, 8, 32, 64, 96, 128, 160, 200, 280, 400, 560, 800, 1100, 1700, 3000, 7000, 14000]
"""One row count is drawn between each two."""
SIZES = ("rows", "columns", "depth", "sm_count")
FIELDS = ("m", "n", "k", "warps_m", "warps_n", "stages", "cluster", "split_k", "swap")
FIELDS += ("stream_k", "ping_pong", "cluster_n")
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
        kind = (*map(tile.get, KIND), "stream_k" in tile, tile["stages"] == "0")
        seen[kind] += 1
        if len(chosen) < count // 4 or seen[kind] == 1 or (seen[kind] == 2 and draw.random() < 0.4):
            chosen.append(tuple(int(tile.get(field, field == "cluster_n")) for field in FIELDS))
    return chosen[:count]


def multiply(tile: Tile, operands: list[torch.Tensor]) -> torch.Tensor:
    return km.gemm(operands[0], operands[1].T, config=dict(zip(FIELDS, tile)))


def prepare(tile: Tile, operands: list[torch.Tensor]) -> int:
    """Compiles and loads a tile, and gives its blocks for each multiprocessor."""
    km.warmup(multiply, tile, operands)
    found = re.search(r"\.minnctapersm (\d+)", km.inspect(multiply, tile, operands).kernels[0].ptx)
    return int(found[1]) if found else 1


def time_layer(n: int, k: int, draw: random.Random, tiles: int, write: Callable) -> None:
    counts = [draw.randint(low, high) for low, high in itertools.pairwise(ROWS) if low * n * k < 3.5e11]
    weights = [torch.randn(n, k, dtype=torch.bfloat16, device="cuda") for _ in range(2 + 50_000_000 // (n * k))]
    inputs = {rows: torch.randn(rows, k, dtype=torch.bfloat16, device="cuda") for rows in counts}
    source = km.inspect(km.gemm, inputs[counts[-1]], weights[0].T).mlir
    chosen = {rows: candidates(source, rows, draw, tiles) for rows in counts}
    every = sorted({tile for each in chosen.values() for tile in each})
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        residents = dict(zip(every, pool.map(lambda tile: prepare(tile, [inputs[counts[-1]], weights[0]]), every)))
    sm_count = torch.cuda.get_device_properties().multi_processor_count
    for rows, x in inputs.items():
        sets = [[x.clone(), w] for w in weights]
        calls = {tile: functools.partial(multiply, tile) for tile in chosen[rows]}
        # A row of zeros stands for cuBLAS, which the fit leaves out.
        calls[(0,) * len(FIELDS)] = lambda operands: torch.mm(operands[0], operands[1].T)
        # Tiles rank differently on a card that is held back by its power limit, so both states are timed.
        for tile, seconds in harness.time_graphs(calls, sets, 5, 3e-4, rest=draw.choice([0, 1.5])).items():
            write([rows, n, k, sm_count, *tile, residents.get(tile, 0), round(1e6 * seconds, 2)])
        torch.cuda.empty_cache()


def time_tiles(table: Path, seed: int, tiles: int, seconds: float) -> None:
    draw, start = random.Random(seed), time.monotonic()
    with table.open("a", newline="") as file, harness.on_device("cuda"), km.options(cache=False):
        writer = csv.writer(file, lineterminator="\n")
        if not file.tell():
            writer.writerow(COLUMNS)
        for n, k in draw.sample(LAYERS, len(LAYERS)):
            if time.monotonic() - start < seconds:
                time_layer(n, k, draw, tiles, writer.writerow)
                file.flush()
                print(f"timed {n}x{k} after {time.monotonic() - start:.0f} s", flush=True)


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


def fit(table: Path, constants: Path) -> None:
    data = np.loadtxt(table, delimiter=",", skiprows=1, ndmin=2)
    data = data[data[:, COLUMNS.index("m")] > 0]
    rows, measured = np.ascontiguousarray(data[:, :-1], dtype=np.int64), data[:, -1]
    call = np.unique(rows[:, : len(SIZES)], axis=0, return_inverse=True)[1].ravel()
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
    parser.add_argument("table", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="for the row counts")
    parser.add_argument("--tiles", type=int, default=42, help="how many to time on each call")
    parser.add_argument("--seconds", type=float, default=math.inf, help="starts no layer after this long")
    parser.add_argument("--output", type=Path, default=CONSTANTS, help="where the constants go")
    args = parser.parse_args(argv)
    if args.action == "time":
        time_tiles(args.table, args.seed, args.tiles, args.seconds)
    else:
        fit(args.table, args.output)


if __name__ == "__main__":
    main()
