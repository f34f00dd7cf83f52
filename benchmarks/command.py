"""Runs kernel families beside every peer that imports, and writes a table, JSON and a chart."""

from __future__ import annotations

import argparse
import collections
import concurrent.futures
import dataclasses
import hashlib
import json
import multiprocessing
import os
import re
import sys
import time
from pathlib import Path

import kernel_mlir as km
import torch

from . import (
    activation,
    column_gates,
    convolution,
    delta_decode,
    delta_layer,
    delta_rule,
    experts,
    exported,
    gated_gemm,
    gemm,
    gemm_rows,
    harness,
    norm,
    peers,
    report,
    scaled_gemm,
)

FAMILIES = {
    "activation": activation,
    "gemm": gemm,
    "gated_gemm": gated_gemm,
    "delta_rule": delta_rule,
    "delta_decode": delta_decode,
    "column_gates": column_gates,
    "convolution": convolution,
    "norm": norm,
    "delta_layer": delta_layer,
    "exported": exported,
    "scaled_gemm": scaled_gemm,
    "experts": experts,
}


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("families", nargs="+", choices=[*FAMILIES, "all", "gemm_rows"], help="'all' leaves out gemm_rows")
    add("--seed", type=int, default=0, help="of the drawn cases (default 0)")
    add("--sm-count", type=int, metavar="N", help="run everything in a green context of about N SMs")
    add("--cases", default="", metavar="REGEX", help="only cases whose group and name match")
    add(
        "--shape",
        action="append",
        type=lambda text: tuple(map(int, text.split("x"))),
        help="in place of the usual cases: ROWSxD, MxNxK, MxDxK, KEY_HEADSxVALUE_HEADSxBATCHxLENGTH, NxK or "
        "ROWSxWIDTHxHIDDEN",
    )
    add("--peers", default="", metavar="REGEX", help="only peers whose names match; 'none' for none")
    add("--config", action="append", default=[], help="also time this: JSON, raw attributes, or @FILE of one a line")
    add("--autotune", action="store_true", help="also time the autotuner's choice")
    add("--rounds", type=int, default=15, help="graph replays of each contender (default 15)")
    add("--output", type=Path, default=Path("build/benchmarks"), help="the folder for results")
    add("--jobs", type=int, default=min(12, os.cpu_count() or 1), help="how many kernels compile at once")
    add("--peer-cache", type=Path, default=Path.home() / ".cache/kernel-mlir-peers", help="where those are kept")
    add("--peer-folder", type=Path, help="peers from `python -m benchmarks.gather_peers`; installed ones come first")
    add("--load-peer-cache", type=Path, action="append", default=[], metavar="ARCHIVE")
    add("--save-peer-cache", type=Path, metavar="ARCHIVE", help="a .tar.xz, to spare another machine the compiles")
    add("--device", choices=["cuda", "cpu"], default="cuda", help="cpu only tries the benchmark out")
    args = parser.parse_args(argv)
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch sees no GPU")
    if args.peer_folder:
        if not args.peer_folder.is_dir():
            parser.error(f"--peer-folder {args.peer_folder} is not a folder")
        sys.path.append(str(args.peer_folder.absolute()))
    if args.sm_count is not None:
        if args.device != "cuda":
            parser.error("--sm-count needs a GPU")
        if not 0 < args.sm_count <= (most := torch.cuda.get_device_properties().multi_processor_count):
            parser.error(f"--sm-count is {args.sm_count}; it must be 1 to {most}")
    try:
        if not select(args):
            parser.error(f"no case matches {args.cases!r}")
    except (ValueError, TypeError):
        parser.error("a --shape has the wrong number of extents for its family")
    return args


def select(args: argparse.Namespace) -> list[harness.Case]:
    cases = []
    for name in FAMILIES if "all" in args.families else filter(FAMILIES.get, args.families):
        cases += map(FAMILIES[name].case, args.shape) if args.shape else FAMILIES[name].cases(args.seed)
    if "gemm_rows" in args.families:
        cases += [case for layer in args.shape or gemm_rows.LAYERS for case in gemm_rows.sweep(layer)]
    return [case for case in cases if re.search(args.cases, f"{case.group} {case.name}")]


def read_configs(texts: list[str]) -> list:
    lines = [line for text in texts for line in (Path(text[1:]).read_text().splitlines() if text[0] == "@" else [text])]
    return [json.loads(line) if line.startswith("{") else line for line in map(str.strip, lines) if line]


def chosen_peers(case: harness.Case, args: argparse.Namespace) -> dict[str, harness.Contender]:
    if args.peers == "none":
        return {}
    return {name: peer for name, peer in case.peers().items() if re.search(args.peers, name)}


def warmed_marker(case: harness.Case, args: argparse.Namespace) -> Path:
    key = f"{case.group} {case.name} {args.peers} {args.sm_count} {peers.versions()}"
    return args.peer_cache / f"warm-{hashlib.sha256(key.encode()).hexdigest()[:16]}"


def warm(args: argparse.Namespace, indices: list[int]) -> None:
    """Runs in a process of its own."""
    peers.tune_one_at_a_time(args.peer_cache / "tuning.lock")
    cases = select(args)
    with harness.on_device(args.device, args.sm_count):
        for case in (cases[index] for index in indices):
            inputs = case.inputs_on(args.device)
            for name, peer in chosen_peers(case, args).items():
                try:
                    peer.call(inputs)
                except Exception as error:
                    print(f"{name} failed on {case.name}: {str(error)[:200]}", file=sys.stderr)
            warmed_marker(case, args).touch()


def warm_in_parallel(args: argparse.Namespace) -> None:
    tasks = collections.defaultdict(list)
    for index, case in enumerate(select(args)):
        is_cold = case.compiles_with and not warmed_marker(case, args).exists()
        if is_cold and any(peer.compiles for peer in chosen_peers(case, args).values()):
            tasks[case.compiles_with].append(index)
    if min(len(tasks), args.jobs) < 2:
        return
    start, context = time.monotonic(), multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(min(len(tasks), args.jobs), context) as pool:
        for done in [pool.submit(warm, args, indices) for indices in sorted(tasks.values(), key=len, reverse=True)]:
            if done.exception():
                print(f"a warm-up failed: {done.exception()}", file=sys.stderr)
    print(f"compiled the peers' kernels in {time.monotonic() - start:.0f} s", flush=True)


def save(run: dict, stem: Path) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".json").write_text(json.dumps(run, indent=1) + "\n")
    stem.with_suffix(".md").write_text(report.markdown(run))


def main(argv: list[str] | None = None) -> int:
    args = parse(argv)
    peers.use_cache(args.peer_cache, args.load_peer_cache)
    warm_in_parallel(args)
    on_gpu, stem = args.device == "cuda", args.output / "-".join(args.families)
    with harness.on_device(args.device, args.sm_count) as sm_count:
        cases, configs, start = select(args), read_configs(args.config), time.monotonic()
        harness.compile_ours(cases, configs, args.device, max(args.jobs, 1))
        print(f"compiled our kernels in {time.monotonic() - start:.0f} s", flush=True)
        run = {
            "device": torch.cuda.get_device_name() if on_gpu else "the host",
            "sm_count": sm_count,
            "seed": args.seed,
            "versions": {harness.OURS: km.__version__} | peers.versions(),
            "copy_bandwidth": harness.copy_bandwidth(args.rounds) if on_gpu else None,
            "configs": configs,
            "cases": [],
        }
        for case in cases:
            contenders = harness.our_contenders(case, run["configs"], args.autotune) | chosen_peers(case, args)
            peers.forget_tunings()
            results = harness.measure(case, contenders, args.rounds, args.device)
            record = {name: getattr(case, name) for name in ("group", "name", "bytes_moved", "flops")}
            if on_gpu and case.roofline_type:
                record["product_rate"] = harness.product_rate(case.roofline_type, args.rounds)
            run["cases"].append(record | {"results": {name: dataclasses.asdict(r) for name, r in results.items()}})
            print(report.progress(run["cases"][-1], run["copy_bandwidth"]), flush=True)
            save(run, stem)
            if on_gpu and torch.cuda.memory_reserved() > torch.cuda.get_device_properties().total_memory // 4:
                torch.cuda.empty_cache()
    print(report.summary(run), flush=True)
    if args.save_peer_cache:
        peers.save_cache(args.peer_cache, args.save_peer_cache)
    report.chart(run, stem.with_suffix(".png"))
    report.headline(run, stem.with_name(f"{stem.name}-headline.png"))
    report.against_rows(run, stem.with_name(f"{stem.name}-by-rows.png"))
    return int(any(case["results"][harness.OURS]["failure"] for case in run["cases"]))
