"""Measures what a call costs the host, and how long a kernel's first call takes."""

from __future__ import annotations

import argparse
import concurrent.futures
import json
import multiprocessing
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from unittest import mock

import kernel_mlir as km
import torch

from . import delta_rule, peers

# Few enough that the GPU's queue never fills, which would time the GPU instead.
CALLS_IN_A_ROW = 100
CACHES = ("KERNEL_MLIR_CACHE_DIR", "TRITON_CACHE_DIR", "CUDA_CACHE_PATH")

Result = TypeVar("Result")


def randn(*shape):
    return torch.randn(shape, dtype=torch.bfloat16, device="cuda")


def delta_rule_inputs(key_heads, heads, batch, length):
    with torch.device("cuda"):
        return delta_rule.make_inputs(delta_rule.Problem((key_heads, heads), (length,) * batch))


def host_costs(rounds: int) -> dict[str, float]:
    """Median microseconds of a call, its allocations included."""
    x, w, out, d = randn(128, 256), randn(256, 256), randn(128, 256), delta_rule_inputs(2, 4, 1, 64)
    w_t, long = w.T, delta_rule_inputs(2, 8, 1, 2048)
    calls = {
        "torch.mm": lambda: torch.mm(x, w_t),
        "gemm": lambda: km.gemm(x, w_t),
        "gemm with out": lambda: km.gemm(x, w_t, out=out),
        "gated_gemm": lambda: km.gated_gemm(x, w),
        "silu_and_mul": lambda: km.silu_and_mul(x),
        "chunk_gated_delta_rule": lambda: delta_rule.packed_call(km.chunk_gated_delta_rule, d),
        "chunk_gated_delta_rule, split": lambda: delta_rule.packed_call(km.chunk_gated_delta_rule, long),
    }
    samples = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            call()
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(CALLS_IN_A_ROW):
                call()
            samples[name].append((time.perf_counter() - start) / CALLS_IN_A_ROW)
    return {name: 1e6 * statistics.median(each) for name, each in samples.items()}


def new_row_costs(rounds: int) -> dict[str, list[float]]:
    """Median and worst microseconds of a call whose row count has not been seen before."""
    most = 2 + rounds * CALLS_IN_A_ROW
    x, w = randn(most, 256), randn(256, 256)
    q, k, v = (torch.nn.functional.normalize(randn(most, heads, 128), dim=-1) for heads in (2, 2, 4))
    w_t, (g, beta) = w.T, torch.rand(2, most, 4, device="cuda")
    calls = {
        "torch.mm": (torch.mm, lambda rows: (x[:rows], w_t)),
        "gemm": (km.gemm, lambda rows: (x[:rows], w_t)),
        "gated_gemm": (km.gated_gemm, lambda rows: (x[:rows], w)),
        "silu_and_mul": (km.silu_and_mul, lambda rows: (x[:rows],)),
        "chunk_gated_delta_rule": (km.chunk_gated_delta_rule, lambda rows: [t[:rows] for t in (q, k, v, g, beta)]),
    }
    counts = random.Random(0).sample(range(2, most), most - 2)
    samples = {name: [] for name in calls}
    for op, arguments in calls.values():
        # As a server does at its start: load every kernel, and fill the allocator's pool.
        km.warmup(op, *arguments(most))
        op(*arguments(most))
    for start in range(0, len(counts), CALLS_IN_A_ROW):
        for name, (op, arguments) in calls.items():
            batch = [arguments(rows) for rows in counts[start : start + CALLS_IN_A_ROW]]
            torch.cuda.synchronize()
            for each in batch:
                began = time.perf_counter()
                op(*each)
                samples[name].append(time.perf_counter() - began)
    return {name: [1e6 * statistics.median(each), 1e6 * max(each)] for name, each in samples.items()}


def first_call(family: str, ours: bool) -> float | None:
    """Seconds. Imports and CUDA's start are not counted."""
    if family == "delta_rule":
        arguments = [delta_rule_inputs(16, 32, 8, 1024)]
        peer = None if ours else delta_rule.peers().get("flash-linear-attention")
        call = (lambda x: delta_rule.packed_call(km.chunk_gated_delta_rule, x)) if ours else peer and peer.call
    else:
        triton = None if ours else peers.optional("benchmarks.triton_kernels")
        arguments = [randn(4096, 4096) for _ in range(2 if family == "gemm" else 1)]
        if family == "gemm":
            call = (lambda x, w: km.gemm(x, w.T)) if ours else triton and triton.linear
        else:
            call = km.silu_and_mul if ours else triton and triton.silu_and_mul
    if not call:
        return None
    torch.cuda.synchronize()
    start = time.perf_counter()
    call(*arguments)
    torch.cuda.synchronize()
    return time.perf_counter() - start


def cold_then_cached(measure: Callable[..., Result], *arguments: object) -> list[Result]:
    """Calls it in two new processes, the first of which starts with empty caches.

    They are named before it starts: an import may start CUDA, which then keeps its usual cache of assembled code.
    """
    results = []
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, {name: os.path.join(folder, name) for name in CACHES}),
    ):
        for _ in range(2):
            with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                results.append(process.submit(measure, *arguments).result())
    return results


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.overheads", description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("build/benchmarks"), help="the folder for results")
    parser.add_argument("--fla", action="store_true", help="also time flash-linear-attention's first call: minutes")
    args = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("PyTorch sees no GPU")

    costs = {"no_grad": torch.no_grad()(host_costs)(rounds=50), "gradients enabled": host_costs(rounds=50)}
    print(f"| Host microseconds | {' | '.join(costs)} |\n| --- | --- | --- |")
    for name in costs["no_grad"]:
        cells = (f"{mode[name]:.1f} ({mode['torch.mm'] / mode[name]:.2f}x)" for mode in costs.values())
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    new_rows = torch.no_grad()(new_row_costs)(rounds=50)
    print("\n| A new row count each call | Median microseconds | Worst |\n| --- | --- | --- |")
    for name, (median, worst) in new_rows.items():
        print(f"| {name} | {median:.1f} ({new_rows['torch.mm'][0] / median:.2f}x) | {worst:.0f} |", flush=True)

    tasks = [(family, ours, 3) for family in ("activation", "gemm") for ours in (True, False)]
    tasks += [("delta_rule", True, 3)] + [("delta_rule", False, 1)] * args.fla
    print("\n| First call | Empty caches, ms | From the disk caches, ms |\n| --- | --- | --- |")
    first = {}
    for family, ours, repeats in tasks:
        name = f"{family}, {'kernel-mlir' if ours else 'Triton'}"
        runs = [cold_then_cached(first_call, family, ours) for _ in range(repeats)]
        first[name] = [None if None in each else statistics.median(each) for each in zip(*runs)]
        cells = ("" if seconds is None else f"{1e3 * seconds:.0f}" for seconds in first[name])
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    args.output.mkdir(parents=True, exist_ok=True)
    results = {"device": torch.cuda.get_device_name(), "host_microseconds": costs, "first_call_seconds": first}
    results["new_row_count_microseconds"] = new_rows
    (args.output / "overheads.json").write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
