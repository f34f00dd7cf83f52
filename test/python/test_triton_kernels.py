"""The seven example kernels: their results, and the instructions that their speed depends on."""

import math
import re
import shutil
import subprocess
from collections.abc import Callable
from typing import Any

import kernel_mlir as km
import pytest
import torch
from support import BUILD

pytest.importorskip("triton")
from examples import triton_kernels as kernels

F = torch.nn.functional
needs_tools = pytest.mark.skipif(not (BUILD / "bin/kernel-opt").exists(), reason="needs a build folder")


def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    scores = (q @ k.mT / math.sqrt(q.shape[-1])).masked_fill(
        ~torch.ones(q.shape[1], q.shape[1]).bool().tril(), -math.inf
    )
    return scores.softmax(-1) @ v


def with_settings(launch: Callable[..., torch.Tensor], *args: Any, **settings: Any) -> Callable[..., torch.Tensor]:
    return lambda *tensors, **how: launch(*tensors, *args, **settings, **how)


# The launcher, PyTorch's version, and shapes that are multiples of 16 and that are not.
KERNELS: dict[str, tuple[Any, ...]] = {
    "add": (kernels.add, torch.add, [(3, 1040)] * 2, [(2051,)] * 2),
    "softmax": (kernels.softmax, lambda x: x.softmax(1), [(3, 4000)], [(3, 2051)]),
    "rms_norm": (
        kernels.rms_norm,
        lambda x, w: F.rms_norm(x, w.shape, w, 1e-6),
        [(3, 4000), (4000,)],
        [(3, 77), (77,)],
    ),
    "softcap": (with_settings(kernels.softcap, 1.5), lambda x: 1.5 * (x / 1.5).tanh(), [(3, 1040)], [(2051,)]),
    "silu_and_mul": (
        kernels.silu_and_mul,
        lambda x: F.silu(x.chunk(2, 1)[0]) * x.chunk(2, 1)[1],
        [(3, 2080)],
        [(3, 154)],
    ),
    "matmul": (
        with_settings(kernels.matmul, tile=(128, 128, 32), warps=8),
        torch.matmul,
        [(144, 176), (176, 160)],
        [(130, 75), (75, 33)],
    ),
    "causal_attention": (
        with_settings(kernels.causal_attention, tile=(64, 32), warps=4),
        attention,
        [(2, 208, 64)] * 3,
        [(1, 75, 32)] * 3,
    ),
}


def error(actual: torch.Tensor, expected: torch.Tensor) -> float:
    return float((actual.double() - expected.double()).norm() / expected.double().norm())


def inputs(shapes: list[tuple[int, ...]], dtype: torch.dtype = torch.float16) -> list[torch.Tensor]:
    return [torch.randn(shape).to(dtype) for shape in shapes]


def check(name: str, shapes: list[tuple[int, ...]], dtype: torch.dtype) -> None:
    launch, reference = KERNELS[name][:2]
    tensors = inputs(shapes, dtype)
    # Rounding the result alone gives an error of about a fifth of this.
    assert error(launch(*tensors), reference(*(x.double() for x in tensors))) < torch.finfo(dtype).eps / 2


@pytest.mark.parametrize("name", KERNELS)
def test_agrees_with_pytorch(name: str, every_target: str) -> None:
    check(name, KERNELS[name][2], torch.float16)


@pytest.mark.parametrize("name", KERNELS)
def test_ragged_bf16_agrees_with_pytorch(name: str, ptx_backend: str) -> None:
    check(name, KERNELS[name][3], torch.bfloat16)


@pytest.mark.parametrize("ordering", ["early", "late"])
@pytest.mark.parametrize("name", ["matmul", "causal_attention"])
def test_pipelines_in_either_order(name: str, ordering: str, simulator: None) -> None:
    with km.options(ordering=ordering):
        check(name, KERNELS[name][2], torch.float16)


@pytest.mark.gpu
@pytest.mark.parametrize("name", KERNELS)
def test_agrees_with_triton(name: str) -> None:
    launch, _, shapes, _ = KERNELS[name]
    tensors = [x.cuda() for x in inputs(shapes)]
    assert error(launch(*tensors), launch(*tensors, through=lambda fn: fn)) < 5e-4


def ptx_of(name: str, target: str = "sm_90a") -> str:
    with km.options(backend="simulator", target=target):
        return km.inspect(KERNELS[name][0], *inputs(KERNELS[name][2])).ptx


@pytest.mark.parametrize("name", KERNELS)
def test_aligned_accesses_move_16_bytes(name: str) -> None:
    accesses = set(re.findall(r"\b(?:ld|st)\.global\.(\S+)", ptx_of(name)))
    assert accesses == {"v4.b32"}


def test_a_row_is_loaded_once_and_only_totals_are_shared() -> None:
    ptx = ptx_of("softmax")
    assert ptx.count("ld.global") == 4096 * 2 // 16 // 128
    assert ptx.count("st.shared") == 2


@pytest.mark.parametrize(("target", "product", "ahead"), [("sm_90a", "wgmma.mma_async", 1), ("sm_80", "mma.sync", 0)])
@pytest.mark.parametrize("name", ["matmul", "causal_attention"])
def test_products_are_pipelined_on_tensor_cores(name: str, target: str, product: str, ahead: int) -> None:
    ptx = ptx_of(name, target)
    assert product in ptx
    assert re.search(rf"cp\.async\.wait_group\s+{ahead};", ptx)


def test_the_matmul_overlaps_one_product_with_the_next() -> None:
    assert re.search(r"wgmma\.wait_group\.sync\.aligned\s+1;", ptx_of("matmul"))


def test_the_matmuls_result_reuses_its_operands_shared_memory(simulator: None) -> None:
    (kernel,) = km.inspect(KERNELS["matmul"][0], *inputs(KERNELS["matmul"][2])).kernels
    assert kernel.shared_bytes == 3 * (128 + 128) * 32 * 2


@needs_tools
@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")
@pytest.mark.parametrize("name", KERNELS)
def test_ptxas_spills_nothing_and_serialises_nothing(name: str, simulator: None) -> None:
    module = km.inspect(KERNELS[name][0], *inputs(KERNELS[name][2])).mlir
    command = [BUILD / "bin/kernel-opt", "--kernel-to-nvvm=target=sm_90a", "--emit=resources"]
    report = subprocess.run(command, input=module, capture_output=True, text=True, check=True).stdout
    assert "spilled bytes: 0" in report
    assert "warning" not in report


@needs_tools
def test_kernel_opt_and_kernel_run_take_a_translation() -> None:
    text = km.triton.translate(
        kernels.softmax_kernel, ["*fp32:16", "*fp32:16", "i32:16"], {"BLOCK": 2048}, target="sm_80"
    )
    tiles = re.findall(r"tensor<[^>]*>", text)
    assert tiles
    assert all("#layout" in tile for tile in tiles)
    assert "%weights" in text
    assert "loc(" not in text

    def tool(name: str, *flags: str) -> str:
        return subprocess.run(
            [BUILD / "bin" / name, *flags], input=text, capture_output=True, text=True, check=True
        ).stdout

    assert ".entry softmax_kernel" in tool("kernel-opt", "--kernel-to-nvvm=target=sm_80", "--emit=ptx")
    flags = ["--backend=simulator", "--target=sm_80", "--input=width=16", "--input=x=3", "--input=out=0"]
    assert tool("kernel-run", "-", *flags, "--output=out=-").split("out =")[1].split()[:17] == ["0.0625"] * 16 + ["0"]
