"""Compiles FlashInfer's delta-rule kernels with no GPU, and records the launches of each case.

Its compiler is too large for a machine to which files must be carried. FOLDER gets a package of the same name that
replays those launches. This needs a CUDA build of PyTorch, flashinfer-python, nvidia-cutlass-dsl[cu13] and `c++`.
"""

from __future__ import annotations

import argparse
import contextlib
import ctypes
import functools
import hashlib
import importlib
import importlib.metadata
import os
import pickle
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map, tree_map_only

from . import delta_decode, delta_layer, delta_rule
from .replay import RECORDINGS, Earlier, Recording, Step, Stream, signature, tensors_in

FUNCTIONS = (
    "flashinfer.gdn_prefill.chunk_gated_delta_rule",
    "flashinfer.gdn_decode.gated_delta_rule_decode_pretranspose",
    "flashinfer.gdn_decode.gated_delta_rule_mtp",
    "flashinfer.gdn_kernels.gdn_decode_bf16_state.gated_delta_rule_mtp",
)
HOPPER = SimpleNamespace(name="NVIDIA H100", major=9, minor=0, multi_processor_count=132, L2_cache_size=50 << 20)


class Trace(TorchDispatchMode):
    """Every step so far, with its real operands and its results."""

    def __init__(self) -> None:
        super().__init__()
        self.steps: list[tuple[Step, list[torch.Tensor]]] = []

    def __torch_dispatch__(self, op: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        result = op(*arguments, **keywords or {})
        if tensors_in(result):
            self.steps.append((Step(op.__name__, arguments, keywords or {}), tensors_in(result)))
        return result

    def recording(self, start: int, inputs: Any, result: Any) -> Recording:
        """Of the steps from `start` on. What they use of earlier steps' results becomes a buffer."""
        own = self.steps[start:]
        used = {id(x) for step, _ in own for x in tensors_in((step.arguments, step.keywords))}
        earlier = []
        for step, results in reversed(self.steps[:start]):
            if used & set(map(id, results)):
                earlier.insert(0, (step, results))
                used |= set(map(id, tensors_in((step.arguments, step.keywords))))

        def numbered(steps: list[tuple[Step, list[torch.Tensor]]], tensors: list[torch.Tensor], last: Any) -> Any:
            def place(x: torch.Tensor) -> Earlier:
                return Earlier(next(index for index, other in enumerate(tensors) if other is x))

            tensors += [x for _, results in steps for x in results]
            numbers = functools.partial(tree_map_only, torch.Tensor, place)
            return [Step(step.name, *numbers((step.arguments, step.keywords))) for step, _ in steps], numbers(last)

        buffers: list[torch.Tensor] = []
        return Recording(numbered(earlier, buffers, None)[0], *numbered(own, tensors_in(inputs) + buffers, result))


def as_dlpack(tensor: torch.Tensor, **_: Any) -> Any:
    """The compiler reads only a tensor's description, so this one has a made-up address on the GPU."""
    with torch.utils._python_dispatch._disable_current_modes():
        capsule = torch.to_dlpack(torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype))
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    ctypes.c_uint64.from_address(address).value = 1 << 40
    ctypes.c_int32.from_address(address + 8).value = torch.utils.dlpack.DLDeviceType.kDLCUDA
    return capsule


@contextlib.contextmanager
def pretending_a_hopper() -> Iterator[None]:
    os.environ["CUTE_DSL_ARCH"] = "sm_90a"
    operand = importlib.import_module("cutlass.cute.runtime")._Tensor
    describe = operand.__init__

    def describe_fake(self: Any, tensor: torch.Tensor, *others: Any, **keywords: Any) -> None:
        describe(self, SimpleNamespace(__dlpack__=functools.partial(as_dlpack, tensor)), *others, **keywords)

    def address(tensor: torch.Tensor) -> int:
        return int((id(tensor.untyped_storage()) << 40) + tensor.storage_offset() * tensor.itemsize)

    with (
        mock.patch.multiple(
            torch.cuda,
            current_device=lambda: 0,
            current_stream=lambda device=None: SimpleNamespace(cuda_stream=0),
            device=lambda device: contextlib.nullcontext(),
            get_device_properties=lambda device=None: HOPPER,
            is_current_stream_capturing=lambda: False,
        ),
        mock.patch.object(operand, "__init__", describe_fake),
        mock.patch.object(FakeTensor, "data_ptr", address),
    ):
        yield


def exporting(folder: Path, trace: Trace) -> Callable[..., Any]:
    """Takes the place of FlashInfer's cache of kernels."""
    runtime = importlib.metadata.distribution("nvidia-cutlass-dsl-libs-cu13").locate_file(
        "nvidia_cutlass_dsl/cu13/lib/libcuda_dialect_runtime_static.a"
    )

    def build(module: str, kernel: str, compile_fn: Callable[[], Any], *_: Any, **__: Any) -> Callable[..., None]:
        path = folder / f"{module}_{hashlib.sha256(kernel.encode()).hexdigest()[:16]}.so"
        if not path.exists():
            print(f"compiling {kernel}", flush=True)
            compile_fn().export_to_c(str(path.with_suffix(".o")), function_name=path.stem)
            subprocess.run(["c++", "-shared", "-s", "-o", path, path.with_suffix(".o"), runtime], check=True)
            path.with_suffix(".o").unlink()

        def plain(x: Any) -> Any:
            return Stream() if type(x).__name__ == "CUstream" else getattr(x, "value", x)

        return lambda *arguments: trace.steps.append((Step(path.name, tree_map(plain, arguments), {}), []))

    return build


def write_package(folder: Path, recordings: dict[str, Recording]) -> None:
    (folder / RECORDINGS).write_bytes(pickle.dumps(recordings))
    (folder / "__init__.py").touch()
    for module in {name.rpartition(".")[0] for name in FUNCTIONS}:
        lines = ["import flashinfer", "from benchmarks.replay import recorded"]
        lines += [
            f"{name.rpartition('.')[2]} = recorded(flashinfer.__file__, {name!r})"
            for name in FUNCTIONS
            if name.rpartition(".")[0] == module
        ]
        path = folder.parent / f"{module.replace('.', '/')}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(lines) + "\n")
    version = importlib.metadata.version("flashinfer-python")
    record = folder.parent / f"flashinfer_python-{version}.dist-info"
    record.mkdir(exist_ok=True)
    (record / "METADATA").write_text(f"Name: flashinfer-python\nVersion: {version}\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.record_flashinfer", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--seed", type=int, default=0, help="of the drawn cases (default 0)")
    parser.add_argument("--cases", default="", metavar="REGEX", help="only cases whose group and name match")
    args = parser.parse_args()
    folder = args.folder / "flashinfer"
    folder.mkdir(parents=True, exist_ok=True)
    recordings = pickle.loads((folder / RECORDINGS).read_bytes()) if (folder / RECORDINGS).exists() else {}
    trace, faking = Trace(), FakeTensorMode()

    def recorder(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            def fake(x: torch.Tensor) -> torch.Tensor:
                return torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device="cuda:0")

            # One of these functions may call another.
            if isinstance(tensors_in((arguments, keywords))[0], FakeTensor):
                return function(*arguments, **keywords)
            # The first call compiles, and makes the buffers that later ones reuse.
            for _ in range(2):
                with faking:
                    given, start = tree_map_only(torch.Tensor, fake, (arguments, keywords)), len(trace.steps)
                    with trace:
                        result = function(*given[0], **given[1])
            recordings[signature(name, (arguments, keywords))] = trace.recording(start, given, result)
            return result

        return call

    cases = [case for family in (delta_rule, delta_decode) for case in family.cases(args.seed)]
    cases += delta_layer.rule_cases()
    with pretending_a_hopper(), mock.patch("flashinfer.jit.cute_dsl_core.JitSpecCuteDsl") as spec:
        build = exporting(folder, trace)
        spec.side_effect = lambda *given, **_: SimpleNamespace(build_and_load=lambda: build(*given))
        importlib.import_module("flashinfer.gdn_kernels.delta_rule_dsl.helpers")._nsmid_by_device[0] = 132
        for name in FUNCTIONS:
            module, _, function = name.rpartition(".")
            library = importlib.import_module(module)
            setattr(library, function, recorder(name, getattr(library, function)))
        for case in cases:
            if re.search(args.cases, f"{case.group} {case.name}") and (peer := case.peers().get("FlashInfer")):
                peer.call(case.inputs_on("meta"))
    write_package(folder, recordings)
    print(f"{folder} holds {len(recordings)} calls")


if __name__ == "__main__":
    main()
