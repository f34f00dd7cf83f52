import dataclasses
import importlib.util
import itertools
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType

import kernel_mlir as km
import pytest
import torch


@pytest.fixture(autouse=True)
def seeded(request):
    if request.node.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    torch.manual_seed(0)


@pytest.fixture(params=["reference", "simulator", pytest.param("cuda", marks=pytest.mark.gpu)])
def backend(request):
    """Runs the test on each backend, with new tensors on its device."""
    with torch.device("cuda" if request.param == "cuda" else "cpu"), km.options(backend=request.param):
        yield request.param


@pytest.fixture(params=["simulator", pytest.param("cuda", marks=pytest.mark.gpu)])
def ptx_backend(request):
    """Runs the test on each backend that runs our PTX."""
    with torch.device("cuda" if request.param == "cuda" else "cpu"), km.options(backend=request.param):
        yield request.param


@pytest.fixture(params=["sm_75", "sm_80", "sm_86", "sm_89", "sm_90a"])
def every_target(request, ptx_backend):
    if ptx_backend == "cuda":
        major, minor = torch.cuda.get_device_capability()
        needs, has = int(request.param[3:5]), 10 * major + minor
        if needs > has or (needs == 90 and has != 90) or (needs == 80 and has in (86, 89)):
            pytest.skip(f"this GPU cannot run all {request.param} code")
    with km.options(target=request.param):
        yield request.param


@pytest.fixture
def hopper(ptx_backend: str) -> Iterator[None]:
    if ptx_backend == "cuda" and torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("needs a Hopper GPU")
    with km.options(target="sm_90a"):
        yield


@pytest.fixture
def simulator():
    with km.options(backend="simulator"):
        yield


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, for a process that remembers no kernel."""
    monkeypatch.setenv("KERNEL_MLIR_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(km._programs, "_modules", {})
    monkeypatch.setattr(km._programs, "_loaded", {})
    # Calls are remembered by the identity of their options.
    km._options._interned.cache_clear()
    monkeypatch.setattr(km._options, "defaults", dataclasses.replace(km._options.defaults))
    return tmp_path / "cache"


@pytest.fixture
def python():
    """Starts Python. Unless `torch`, PyTorch is hidden from it, which also saves seconds."""

    def start(code, *arguments, torch=False, **environment):
        prelude = "" if torch else "import sys; sys.modules['torch'] = None\n"
        command = [sys.executable, "-c", prelude + code, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env=os.environ | environment, **pipes)

    return start


@pytest.fixture
def load_triton(tmp_path: Path) -> Callable[[str], ModuleType]:
    """Imports source text, with `@triton.jit` on each function. Triton reads functions from their files."""
    numbers = itertools.count()

    def load(source: str) -> ModuleType:
        path = tmp_path / f"kernels{next(numbers)}.py"
        imports = "import triton\nimport triton.language as tl\nfrom triton.language.extra import libdevice\n"
        path.write_text(imports + re.sub(r"(?m)^def ", "@triton.jit\ndef ", source) + "\n")
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load
