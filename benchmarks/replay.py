"""Makes a peer's recorded launches again, where the peer's compiler is not installed."""

from __future__ import annotations

import ctypes
import dataclasses
import functools
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import tvm_ffi
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map

RECORDINGS = "recordings.pickle"


@dataclasses.dataclass(frozen=True)
class Earlier:
    """A tensor, by its place among a call's arguments, its buffers and its steps' results."""

    index: int


class Stream:
    """Stands for the current one."""


@dataclasses.dataclass
class Step:
    name: str
    """An operator of ATen, as in `empty.memory_format`, or a kernel's library, as in `prefill.so`."""
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


@dataclasses.dataclass
class Recording:
    buffers: list[Step]
    """Make what the peer keeps from call to call."""
    steps: list[Step]
    result: Any


def tensors_in(tree: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def signature(function: str, arguments: Any) -> str:
    """All that a wrapper can decide by, unless it waits for the device."""
    leaves, structure = tree_flatten(arguments)
    return repr([function, structure, *((x.shape, x.stride(), x.dtype) if torch.is_tensor(x) else x for x in leaves)])


class Library:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.recordings: dict[str, Recording] = pickle.loads((folder / RECORDINGS).read_bytes())
        self.buffers: dict[str, list[torch.Tensor]] = {}
        self.load = functools.cache(self._load)

    def _load(self, name: str) -> Callable[..., Any]:
        if name.endswith(".so"):
            return tvm_ffi.load_module(str(self.folder / name))[Path(name).stem]
        return functools.reduce(getattr, name.split("."), torch.ops.aten)

    def run(self, steps: list[Step], tensors: list[torch.Tensor], result: Any = None) -> Any:
        """Adds the steps' results to `tensors`."""

        def real(x: Any) -> Any:
            if isinstance(x, Stream):
                return ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
            return tensors[x.index] if isinstance(x, Earlier) else x

        for step in steps:
            arguments, keywords = tree_map(real, (step.arguments, step.keywords))
            tensors += tensors_in(self.load(step.name)(*arguments, **keywords))
        return tree_map(real, result)

    def call(self, function: str, /, *arguments: Any, **keywords: Any) -> Any:
        key = signature(function, (arguments, keywords))
        if key not in self.recordings:
            raise LookupError(f"this call of {function} was not recorded; record it with the same --seed and --cases")
        recording = self.recordings[key]
        if key not in self.buffers:
            self.run(recording.buffers, self.buffers.setdefault(key, []))
        return self.run(recording.steps, tensors_in((arguments, keywords)) + self.buffers[key], recording.result)


@functools.cache
def _library(folder: Path) -> Library:
    return Library(folder)


def recorded(package_file: str, function: str) -> Callable[..., Any]:
    return functools.partial(_library(Path(package_file).parent).call, function)
