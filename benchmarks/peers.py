"""Importing peers, and compiling and tuning their kernels ahead of the measurements."""

from __future__ import annotations

import fcntl
import functools
import gc
import importlib
import importlib.metadata
import os
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

PACKAGES = ("torch", "triton", "fla-core", "flashinfer-python", "flash-qla", "vllm")

# What Triton's tuner spends on each candidate. Its defaults, five times these, would add minutes to a run.
_TUNING_MILLISECONDS = {"warmup": 5, "rep": 20}


@functools.cache
def optional(module: str):
    """The module, or None with a note. A peer may fail to import in any way."""
    try:
        return importlib.import_module(module)
    except Exception as error:
        print(f"skipping {module}: {type(error).__name__}: {error}", file=sys.stderr)
        return None


@functools.cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """With a kernel for each shape. Made on first use, since even importing Dynamo takes seconds."""
    torch._dynamo.config.recompile_limit = torch._dynamo.config.accumulated_recompile_limit = 1024
    return torch.compile(function, fullgraph=True, dynamic=False)


@functools.cache
def versions() -> dict[str, str]:
    first_last = reversed(list(importlib.metadata.distributions()))
    installed = {d.name.replace("_", "-"): d.version for d in first_last if d.name}
    return {name: installed[name] for name in PACKAGES if name in installed}


def use_cache(folder: Path, archives: list[Path]) -> None:
    """Points Triton, Inductor and DeepGEMM at one folder. Their entries hold its path, so keep that the same."""
    folder.mkdir(parents=True, exist_ok=True)
    os.environ.update(
        TRITON_CACHE_DIR=str(folder / "triton"),
        TORCHINDUCTOR_CACHE_DIR=str(folder / "inductor"),
        DG_JIT_CACHE_DIR=str(folder / "deep_gemm"),
        TRITON_STORE_BINARY_ONLY="1",
        TRITON_DISABLE_LINE_INFO="1",
        TORCHINDUCTOR_COMPILE_THREADS="1",
    )
    for archive in archives:
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")


def save_cache(folder: Path, archive: Path) -> None:
    with tarfile.open(archive, "w:xz", preset=2) as tar:
        tar.add(folder, ".")


def forget_tunings() -> None:
    """Makes every Triton kernel tune on its next inputs.

    flash-linear-attention would keep one tuning for each head count, which can be a third slower on another batch.
    """
    triton = sys.modules.get("triton")
    if not triton:
        return
    for tuner in gc.get_objects():
        # `isinstance` would wake lazy and deprecated objects.
        if issubclass(type(tuner), triton.runtime.Autotuner):
            tuner.cache.clear()
            tuner.cache_results = False
            tuner.do_bench = functools.partial(triton.testing.do_bench, **_TUNING_MILLISECONDS)


@functools.cache
def tune_one_at_a_time(lock_path: Path) -> None:
    """Processes may compile together, but a tuner that shared the GPU would choose badly.

    Each process does this once: a tuner that took the lock twice would wait for itself.
    """
    testing = optional("triton.testing")
    if not testing:
        return

    def alone(function):
        def locked(*args, **kwargs):
            with lock_path.open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                return function(*args, **kwargs)

        return locked

    bench = alone(testing.do_bench)

    def compile_then_bench(kernel, **kwargs):
        kernel()
        return bench(kernel, **_TUNING_MILLISECONDS | kwargs)

    testing.do_bench = compile_then_bench
    tuner = importlib.import_module("torch._inductor.runtime.triton_heuristics").CachingAutotuner
    tuner.benchmark_all_configs = alone(tuner.benchmark_all_configs)
