"""Starts an engine that has none of its GPU libraries, with our plugin in it.

With a GPU, our kernels and the engine's Triton ones run there. With none, they run on the simulator and in Triton's
interpreter. Triton chooses for the whole process, so each engine's tests need a process of their own.
"""

import atexit
import contextlib
import functools
import importlib.util
import inspect
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import tomllib
import torch
import triton_support

from benchmarks import triton_interpreter

ROOT = Path(__file__).resolve().parents[2]
ENGINES = Path(
    os.environ.get("KERNEL_ENGINES_DIR", Path(os.environ.get("KERNEL_BUILD_DIR", ROOT / "build"), "engines"))
).absolute()
EVERY_PART = "delta_rule,experts,activation,gemm"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Triton's interpreter has no bf16 arithmetic.
HALF = torch.bfloat16 if DEVICE == "cuda" else torch.float16


def _install_entry_points(folder: Path) -> None:
    """Those of pyproject.toml, as pip would record them."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    record = folder / f"kernel_mlir-{project['version']}.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    groups = (
        f"[{group}]\n{name} = {to}\n" for group, each in project["entry-points"].items() for name, to in each.items()
    )
    (record / "entry_points.txt").write_text("".join(groups))
    (folder / "kernel_mlir_tools").symlink_to(ROOT / "python/kernel_mlir_tools")


def prepare_process() -> None:
    if not (ENGINES / "engines.txt").exists():
        raise RuntimeError(f"the engines are not installed; run: python scripts/engines.py {ENGINES}")
    if other := {"vllm", "sglang", "triton"} & sys.modules.keys():
        raise RuntimeError(f"{min(other)} is imported already; run one folder of test/engines at a time, by itself")
    folder = Path(tempfile.mkdtemp(prefix="kernel-mlir-engines-"))
    atexit.register(shutil.rmtree, folder)
    _install_entry_points(folder)
    sys.path += [str(folder), str(ENGINES)]
    os.environ.update(KERNEL_MLIR_REPLACE=EVERY_PART, VLLM_CACHE_ROOT=str(folder), HF_HUB_OFFLINE="1")
    if DEVICE == "cpu":
        # vLLM keeps Triton with no driver only if the devices are hidden.
        os.environ.update(TRITON_INTERPRET="1", CUDA_VISIBLE_DEVICES="")
        triton_interpreter.mend()
        importlib.import_module("kernel_mlir").set_options(backend="simulator")
    triton_support.skip_tuning()
    # Unless the machine has its own, only torchvision's Python is installed, and it expects these of its library.
    if ENGINES in Path(importlib.util.find_spec("torchvision").origin).parents:
        for name in ("nms", "qnms"):
            torch.library.define(f"torchvision::{name}", "(Tensor boxes, Tensor scores, float threshold) -> Tensor")


class Log(logging.Handler):
    def __init__(self, engine: str) -> None:
        super().__init__()
        self.lines: list[str] = []
        logging.getLogger(f"{engine}.kernel_mlir").addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(record.getMessage())


@contextlib.contextmanager
def own_kernels(engine: str) -> Iterator[None]:
    """Undoes the plugin for a while."""
    with contextlib.ExitStack() as stack:
        for hook in importlib.import_module(f"kernel_mlir.engines._{engine}").ENGINE.hooks:
            if hook.module in sys.modules:
                *owners, name = hook.path.split(".")
                owner = functools.reduce(getattr, owners, sys.modules[hook.module])
                own = inspect.unwrap(getattr(owner, name), stop=lambda f: "kernel_mlir" not in f.__code__.co_filename)
                stack.enter_context(mock.patch.object(owner, name, own))
        with counting_ours() as calls:
            yield
    assert not calls


@contextlib.contextmanager
def counting_ours() -> Iterator[list[None]]:
    """Gives a list that grows with each call of an op of ours, but for warm-ups."""
    from kernel_mlir.dispatch import _op

    calls: list[None] = []
    repeat = _op._repeat

    def counted(prepared: Any, resizable: Any, settings: Any, options: Any, *others: Any) -> Any:
        if not options.observer:
            calls.append(None)
        return repeat(prepared, resizable, settings, options, *others)

    with mock.patch.object(_op, "_repeat", counted):
        yield calls


def run_ours(step: Callable[[], Any], *written: torch.Tensor, calls: int = 1) -> Any:
    """Runs a step that must make so many calls of ours. On a GPU, the result is that of a graph's replay."""
    before = [x.clone() for x in written]
    with counting_ours() as counted:
        result = step()
    assert len(counted) == calls
    if DEVICE == "cuda":
        import kernel_mlir as km

        graph, compiled = torch.cuda.CUDAGraph(), km.statistics()
        with torch.cuda.graph(graph):
            result = step()
        assert km.statistics() == compiled
        for x, old in zip(written, before):
            x.copy_(old)
        graph.replay()
    return result


def assert_close(ours: torch.Tensor, own: torch.Tensor, roundings: float = 2) -> None:
    """Within so many of the 16-bit type's epsilons, in relative L2 error."""
    assert (ours.shape, ours.dtype) == (own.shape, own.dtype)
    error = (ours.double() - own.double()).norm() / own.double().norm()
    assert error <= roundings * torch.finfo(HALF).eps


def randn(*shape: int, dtype: torch.dtype = HALF, scale: float = 1.0) -> torch.Tensor:
    return (torch.randn(shape, device=DEVICE) * scale).to(dtype)


def integers(values: Any, dtype: torch.dtype = torch.int32) -> torch.Tensor:
    return torch.tensor(values, dtype=dtype, device=DEVICE)


def in_blocks(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """`[E, N, K]` as a checkpoint has it: e4m3 values and their scales. And what those stand for."""
    experts, rows, columns = weight.shape
    blocks = weight.float().view(experts, rows // 128, 128, columns // 128, 128)
    # Each block has a size of its own, so that a misplaced scale shows.
    blocks = blocks * (0.5 + 1.5 * torch.rand_like(blocks[:, :, :1, :, :1]))
    scales = blocks.abs().amax((2, 4), keepdim=True) / 448
    values = (blocks / scales).to(torch.float8_e4m3fn)
    return values.view(weight.shape), scales[:, :, 0, :, 0].contiguous(), (values.float() * scales).view(weight.shape)
