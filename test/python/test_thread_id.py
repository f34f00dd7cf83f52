"""ptxas's fault with the thread's number, which gave wrong gradients in flash-linear-attention's convolution."""

import ast
import re
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import kernel_mlir as km
import pytest
import torch
from stale_registers import stale_uses
from support import BUILD

triton = pytest.importorskip("triton")

TOOLS = Path(triton.__file__).parent / "backends/nvidia/bin"
"""Triton 3.6 brings the ptxas of CUDA 12.8, which has the fault."""
SOURCE = BUILD / "venv/fla/fla/modules/causal_conv1d/ops.py"
TOKENS, WIDTH = 128, 200

pytestmark = pytest.mark.skipif(not SOURCE.exists(), reason="scripts/setup.sh --tests installs it")


@pytest.fixture
def backward(load_triton: Callable[[str], ModuleType]) -> Any:
    """It spills, and its first tile of tokens takes another branch than the later ones."""
    text, name = SOURCE.read_text(), "causal_conv1d_bwd_kernel"
    function = next(node for node in ast.parse(text).body if getattr(node, "name", "") == name)
    kernel = km.triton.compile(getattr(load_triton(ast.get_source_segment(text, function)), name))
    sizes = {"B": 1, "T": TOKENS, "D": WIDTH, "W": 4, "BT": 64, "BW": 4, "BD": 64, "ACTIVATION": "silu"}
    flags = dict.fromkeys(("HAS_WEIGHT", "HAS_BIAS", "USE_INITIAL_STATE", "IS_VARLEN"), True)
    steps = {"n": TOKENS * WIDTH, "t": WIDTH, "d": 1}
    strides = {f"stride_{tensor}_{axis}": step for tensor in ("x", "dx", "dy") for axis, step in steps.items()}
    return partial(kernel[4, 3, 1], **sizes, **flags, **strides, USE_FINAL_STATE=False, dht=None)


def operands() -> dict[str, torch.Tensor]:
    shapes = dict.fromkeys(("x", "y", "dy", "dx"), (TOKENS, WIDTH))
    shapes |= {"weight": (WIDTH, 4), "initial_state": (2, WIDTH, 4), "dw": (3, WIDTH, 4), "db": (3, WIDTH)}
    places = {"cu_seqlens": torch.tensor([0, 12, TOKENS]), "chunk_indices": torch.tensor([[0, 0], [1, 0], [1, 1]])}
    return {name: torch.randn(shape) for name, shape in shapes.items()} | places


def machine_code(ptx: str, folder: Path) -> str:
    (folder / "kernel.ptx").write_text(ptx)
    subprocess.run([TOOLS / "ptxas", "-arch=sm_90a", "kernel.ptx", "-o", "kernel.cubin"], cwd=folder, check=True)
    return subprocess.check_output([TOOLS / "nvdisasm", "-c", "kernel.cubin"], cwd=folder, text=True)


def test_the_shuffle_keeps_the_fault_away(backward: Any, tmp_path: Path) -> None:
    with km.options(backend="simulator", target="sm_90a"):
        ptx = km.inspect(backward, **operands()).kernels[0].ptx
    thread = re.findall(r"(%r\d+), %tid\.x", ptx)[0]
    without, count = re.subn(rf"shfl\.sync\.idx\.b32\s+(%r\d+), {thread},.*", rf"mov.b32 \1, {thread};", ptx)
    assert count == 1
    assert stale_uses(machine_code(without, tmp_path))
    assert not stale_uses(machine_code(ptx, tmp_path))


def test_the_inputs_gradient_is_right(backward: Any, ptx_backend: str) -> None:
    given = operands()
    backward(**given)
    y, weight = given["y"].double(), given["weight"].double()
    before_silu = given["dy"] * y.sigmoid() * (1 + y * (1 - y.sigmoid()))
    parts = (torch.nn.functional.pad(part, (0, 0, 0, 3)) for part in before_silu.split([12, TOKENS - 12]))
    expected = torch.cat([(part.unfold(0, 4, 1) * weight.flip(1)).sum(-1) for part in parts])
    torch.testing.assert_close(given["dx"].double(), expected, rtol=1e-4, atol=1e-4)
