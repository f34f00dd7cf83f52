"""Runs each Triton kernel that flash-linear-attention launches through our translation too, and counts the matches.

python -m benchmarks.fla_kernels --output DIR

Both sides start each launch from the same bytes, with the same configuration. With a GPU the peer is Triton's own code.
Without one, ours runs on the simulator, and the peer is Triton's interpreter.
"""

from __future__ import annotations

import argparse
import collections
import concurrent.futures
import contextlib
import functools
import importlib
import importlib.metadata
import importlib.util
import json
import multiprocessing
import os
import random
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import kernel_mlir as km
import torch
import triton  # type: ignore[import-untyped]

from benchmarks import fla_calls, triton_interpreter

TOLERANCE = 1e-2
"""Of the relative L2 distance, over the elements of a tensor that either side changed."""
OUTCOMES = ("differs", "faults", "refused", "matches", "has no peer")
"""A kernel counts under the first that any of its launches had."""

Peer = Callable[[Any, Any, Sequence[Any], Mapping[str, Any]], None]
"""Takes a kernel, a grid and the arguments."""
_compile = functools.cache(km.triton.compile)


class Launch(NamedTuple):
    kernel: str
    call: str
    outcome: str
    detail: str


def _copies(values: Sequence[Any]) -> list[Any]:
    """Tensors that share memory still do."""
    storages: dict[int, torch.UntypedStorage] = {}

    def copy(x: Any) -> Any:
        if isinstance(x, tuple):
            return tuple(map(copy, x))
        if not isinstance(x, torch.Tensor):
            return x
        original = x.untyped_storage()
        if original.data_ptr() not in storages:
            storages[original.data_ptr()] = original.clone()  # type: ignore[no-untyped-call]
        return x.new_empty(0).set_(storages[original.data_ptr()], x.storage_offset(), x.shape, x.stride())

    return [copy(each) for each in values]


def _distance(before: torch.Tensor, ours: torch.Tensor, theirs: torch.Tensor) -> float:
    def same(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        return (a == b) | (a.isnan() & b.isnan())

    before, ours, theirs = (x.double() for x in (before, ours, theirs))
    changed = ~(same(before, ours) & same(before, theirs))
    error = (ours - theirs)[~same(ours, theirs)].norm()
    return float(error / theirs[changed & theirs.isfinite()].norm()) if error else 0.0


class Comparison:
    def __init__(self, peer: Peer, call: str) -> None:
        self._peer, self._call = peer, call
        self.launches: list[Launch] = []

    def _compare(self, fn: Any, grid: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[str, str]:
        """The caller's tensors get the peer's results, or else ours."""
        values = [*args, *kwargs.values()]
        before, ours = _copies(values), _copies(values)
        failure = peer_failure = None
        try:
            _compile(fn)[grid](*ours[: len(args)], **dict(zip(kwargs, ours[len(args) :])))
        except (km.LaunchError, TypeError, ValueError) as error:
            failure = "faults" if isinstance(error, km.LaunchError) else "refused", str(error)
        try:
            self._peer(fn, grid, args, kwargs)
        except triton.TritonError as error:
            peer_failure = "has no peer", str(error)
        names = [*fn.arg_names[: len(args)], *kwargs]
        tensors = {name: each for name, *each in zip(names, before, ours, values) if isinstance(each[0], torch.Tensor)}
        for _, our, their in tensors.values() if peer_failure else ():
            their.untyped_storage().copy_(our.untyped_storage())
        if found := failure or peer_failure:
            return found
        distances = {name: _distance(*each) for name, each in tensors.items()}
        if wrong := [f"{name} {distance:.1e}" for name, distance in distances.items() if not distance <= TOLERANCE]:
            return "differs", ", ".join(wrong)
        return "matches", f"{max(distances.values()):.1e}"

    def run(self, fn: Any, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> None:
        with torch.no_grad():
            outcome, detail = self._compare(fn, grid, args, kwargs)
        self.launches.append(Launch(f"{fn.__module__}.{fn.__name__}", self._call, outcome, detail))


@functools.cache
def _calls() -> dict[str, fla_calls.Call]:
    # The library may otherwise hand a call to another package, or remember the drawn configurations.
    os.environ.update(FLA_DISABLE_BACKEND_DISPATCH="1", FLA_CACHE_RESULTS="0")
    if not torch.cuda.is_available():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            utilities: Any = importlib.import_module("fla.utils")
        # It is to choose the code that it would on Hopper.
        for module in (utilities, utilities.hardware):
            module.IS_TF32_SUPPORTED = module.IS_BF16X3_SUPPORTED = True
            module.maxnreg_kwargs = {"maxnreg": 255}
            module.get_all_max_shared_mem = lambda: [232448]
    return fla_calls.calls()


@contextlib.contextmanager
def _comparing(call: str, seed: int) -> Iterator[Comparison]:
    """Meanwhile, every Triton launch is compared, and every autotuner draws a configuration instead of timing them."""
    runtime, on_gpu = triton.runtime, torch.cuda.is_available()
    launch, prune = runtime.JITFunction.run, runtime.Autotuner.prune_configs

    def compiled(fn: Any, grid: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        launch(fn, *args, grid=grid, warmup=False, **kwargs)

    def draw(tuner: Any, keywords: Any) -> list[Any]:
        return [random.Random(f"{seed} {tuner.base_fn.__name__}").choice(list(prune(tuner, keywords)))]

    comparison = Comparison(compiled if on_gpu else triton_interpreter.launch, call)
    with (
        mock.patch.object(runtime.JITFunction, "run", lambda *args, **kwargs: comparison.run(*args, **kwargs)),
        mock.patch.multiple(runtime.Autotuner, prune_configs=draw, _bench=lambda *args, **kwargs: [0.0]),
        torch.device("cuda") if on_gpu else km.options(backend="simulator"),
    ):
        yield comparison


def _run(name: str, dtype: torch.dtype, seed: int) -> tuple[list[Launch], str]:
    """Also returns the library's own error, if it has one."""
    call = _calls()[name]
    torch.manual_seed(seed)
    with _comparing(name, seed) as comparison:
        try:
            fla_calls.forward_and_backward(call, dtype)
        except Exception as error:
            return comparison.launches, f"{type(error).__name__}: {str(error)[:200]}"
    return comparison.launches, ""


def worst_of_each(launches: Sequence[Launch]) -> dict[str, Launch]:
    ordered = sorted(launches, key=lambda launch: OUTCOMES.index(launch.outcome), reverse=True)
    return {launch.kernel: launch for launch in ordered}


def report(launches: Sequence[Launch], failed_calls: Mapping[str, str], setting: str) -> str:
    kernels = worst_of_each(launches)
    counts = collections.Counter(launch.outcome for launch in kernels.values())
    lines = [
        f"{setting}: {len(kernels)} kernels in {len(launches)} launches.",
        ", ".join(f"{outcome}: {counts[outcome]}" for outcome in OUTCOMES),
        *(
            f"- {name} {each.outcome}, in {each.call}: {' '.join(each.detail.split())[:300]}"
            for name, each in sorted(kernels.items())
            if each.outcome != "matches"
        ),
        *(f"- The library itself failed in {name}: {error}" for name, error in failed_calls.items()),
    ]
    return "\n".join(lines) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output", type=Path, help="a folder for fla_kernels.md and .json")
    parser.add_argument("--only", type=re.compile, default="", help="a regular expression for the names of the calls")
    parser.add_argument("--dtype", choices=("float16", "bfloat16", "float32"), default="float16")
    parser.add_argument("--seed", type=int, default=0, help="for the inputs, and for each kernel's configuration")
    parser.add_argument("--jobs", type=int, default=1, help="processes, since most of the time goes on compiling")
    args = parser.parse_args()
    if args.jobs < 1:
        parser.error(f"--jobs is {args.jobs}; it must be at least 1")
    if not importlib.util.find_spec("fla"):
        parser.error("flash-linear-attention is missing: pip install fla-core")
    if args.dtype == "bfloat16" and not torch.cuda.is_available():
        parser.error("there is no GPU, and Triton's interpreter has no bf16 arithmetic")

    names = [name for name in _calls() if args.only.search(name)]
    if not names:
        parser.error(f"no call matches {args.only.pattern!r}")

    launches: list[Launch] = []
    failed_calls = {}
    run = functools.partial(_run, dtype=getattr(torch, args.dtype), seed=args.seed)
    with concurrent.futures.ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        for name, (found, error) in zip(names, (pool.map if args.jobs > 1 else map)(run, names)):
            print(name, *{each.outcome for each in found}, error, sep="; ", file=sys.stderr, flush=True)
            launches += found
            failed_calls |= {name: error} if error else {}
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "The simulator"
    versions = f"Triton {triton.__version__}, fla-core {importlib.metadata.version('fla-core')}"
    text = report(launches, failed_calls, f"{device}, {versions}, {args.dtype}, seed {args.seed}")
    print(text, end="")
    if args.output:
        args.output.mkdir(parents=True, exist_ok=True)
        (args.output / "fla_kernels.md").write_text(text)
        (args.output / "fla_kernels.json").write_text(json.dumps([x._asdict() for x in launches], indent=1))
    return int(any(launch.outcome == "differs" for launch in launches))


if __name__ == "__main__":
    sys.exit(main())
