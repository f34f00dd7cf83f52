"""The seven example kernels: their results, and the instructions that their speed depends on."""

import math
import re
import subprocess

import kernel_mlir as km
import pytest
import torch

pytest.importorskip("triton")
from examples import triton_kernels as kernels

F = torch.nn.functional


def attention(q, k, v):
    scores = (q @ k.mT / math.sqrt(q.shape[-1])).masked_fill(
        ~torch.ones(q.shape[1], q.shape[1]).bool().tril(), -math.inf
    )
    return scores.softmax(-1) @ v


def with_settings(launch, *args, **settings):
    return lambda *tensors, **how: launch(*tensors, *args, **settings, **how)


# The launcher, PyTorch's version, and shapes that are multiples of 16 and that are not.
KERNELS = {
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


def error(actual, expected):
    return float((actual.double() - expected.double()).norm() / expected.double().norm())


def inputs(shapes, dtype=torch.float16):
    return [torch.randn(shape).to(dtype) for shape in shapes]


def check(name, shapes, dtype):
    launch, reference = KERNELS[name][:2]
    tensors = inputs(shapes, dtype)
    # Rounding the result alone gives an error of about a fifth of this.
    assert error(launch(*tensors), reference(*(x.double() for x in tensors))) < torch.finfo(dtype).eps / 2


@pytest.mark.parametrize("name", KERNELS)
def test_agrees_with_pytorch(name, every_target):
    check(name, KERNELS[name][2], torch.float16)


@pytest.mark.parametrize("name", KERNELS)
def test_ragged_bf16_agrees_with_pytorch(name, ptx_backend):
    check(name, KERNELS[name][3], torch.bfloat16)


@pytest.mark.parametrize("ordering", ["early", "late"])
@pytest.mark.parametrize("name", ["matmul", "causal_attention"])
def test_pipelines_in_either_order(name, ordering, simulator):
    with km.options(ordering=ordering):
        check(name, KERNELS[name][2], torch.float16)


@pytest.mark.gpu
@pytest.mark.parametrize("name", KERNELS)
def test_agrees_with_triton(name):
    launch, _, shapes, _ = KERNELS[name]
    tensors = [x.cuda() for x in inputs(shapes)]
    assert error(launch(*tensors), launch(*tensors, through=lambda fn: fn)) < 5e-4


def ptx_of(name, target="sm_90a"):
    with km.options(backend="simulator", target=target):
        return km.inspect(KERNELS[name][0], *inputs(KERNELS[name][2])).ptx


@pytest.mark.parametrize("name", KERNELS)
def test_aligned_accesses_move_16_bytes(name):
    accesses = set(re.findall(r"\b(?:ld|st)\.global\.(\S+)", ptx_of(name)))
    assert accesses == {"v4.b32"}


def test_a_row_is_loaded_once_and_only_totals_are_shared():
    ptx = ptx_of("softmax")
    assert ptx.count("ld.global") == 4096 * 2 // 16 // 128
    assert ptx.count("st.shared") == 2


@pytest.mark.parametrize(("target", "product"), [("sm_90a", "wgmma.mma_async"), ("sm_80", "mma.sync")])
@pytest.mark.parametrize("name", ["matmul", "causal_attention"])
def test_products_are_pipelined_on_tensor_cores(name, target, product):
    ptx = ptx_of(name, target)
    assert product in ptx
    assert re.search(r"cp\.async\.wait_group\s+1;", ptx)


def test_the_matmul_overlaps_one_product_with_the_next():
    assert re.search(r"wgmma\.wait_group\.sync\.aligned\s+1;", ptx_of("matmul"))


def test_kernel_opt_and_kernel_run_take_a_translation():
    text = km.triton.translate(
        kernels.softmax_kernel, ["*fp32:16", "*fp32:16", "i32:16"], {"BLOCK": 2048}, target="sm_80"
    )
    tiles = re.findall(r"tensor<[^>]*>", text)
    assert tiles
    assert all("#layout" in tile for tile in tiles)
    assert "%weights" in text
    assert "loc(" not in text

    def tool(*command):
        return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout

    assert ".entry softmax_kernel" in tool("kernel-opt", "--kernel-to-nvvm=target=sm_80", "--emit=ptx")
    flags = ["--backend=simulator", "--target=sm_80", "--input=width=16", "--input=x=3", "--input=out=0"]
    assert tool("kernel-run", "-", *flags, "--output=out=-").split("out =")[1].split()[:17] == ["0.0625"] * 16 + ["0"]
