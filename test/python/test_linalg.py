"""Linalg with no pass run first: each spelling gets the right family, and gives PyTorch's result."""

import functools
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import kernel_mlir as km
import pytest
import torch
import torch.nn.functional as F
from linalg_text import check, einsum, launches
from oracle import BF16, F16, F32, FP8
from support import BUILD, ROOT, origins, restart

pytestmark = pytest.mark.usefixtures("ptx_backend")
needs_build = pytest.mark.skipif(not (BUILD / "bin/kernel-opt").exists(), reason="needs a build folder")
SIZES = {"b": 3, "h": 2, "m": 20, "n": 24, "k": 16, "j": 4, "u": 1}


@pytest.mark.parametrize(
    ("equation", "dynamic", "families"),
    [
        ("mk,kn->mn", "mnk", "gemm"),
        ("km,nk->nm", "m", "gemm"),
        ("k,kn->n", "", "gemm"),
        ("mu,un->mn", "", "gemm"),
        ("uk,nk->un", "", "gemm"),
        ("bmk,nk->bmn", "bm", "gemm"),
        ("mjk,njk->mn", "m", "gemm"),
        ("bhmk,bhnk->bhmn", "bmn", "gemm"),
        ("ubmk,bkn->ubmn", "", "gemm"),
        ("bmk,bk->bm", "b", "gemm"),
        ("mkj,njk->mn", "", "activation gemm"),
        ("mbk,bkn->mbn", "m", "activation gemm activation"),
        ("bmk,khn->bhmn", "", "gemm activation"),
        ("mk,mk->m", "m", "rows"),
    ],
)
def test_a_contraction_is_known_by_its_maps(equation: str, dynamic: str, families: str) -> None:
    x, y = (torch.randn([SIZES[loop] for loop in each]).half() for each in equation.split("->")[0].split(","))
    module = km.compile(einsum(equation, x, y, dynamic))
    check(module, (x, y), torch.einsum(equation, x.double(), y.double()))
    assert launches(module, x, y) == families.split()


@pytest.mark.parametrize("types", [(F16, BF16), (F32, F16), (FP8, BF16), (FP8, FP8)], ids=str)
def test_operands_meet_in_a_type_that_holds_both(types: tuple[torch.dtype, torch.dtype]) -> None:
    x, y = torch.randn(20, 32).to(types[0]), torch.randn(32, 24).to(types[1])
    with km.options(target="sm_80"):
        module = km.compile(einsum("mk,kn->mn", x, y))
        check(module, (x, y), x.double() @ y.double())
        assert launches(module, x, y)[-1] == "gemm"


@functools.cache
def form(name: str) -> Any:
    """Each is a module of its own, so that a remark is about it alone."""
    head, *functions = re.split(r"(?m)^(?=func\.func)", (ROOT / "test/python/Inputs/forms.mlir").read_text())
    return km.compile(head + "".join(each for each in functions if f"@{name}(" in each or " private " in each))


def halves(*shapes: tuple[int, ...], dtype: torch.dtype = F16) -> list[torch.Tensor]:
    return [torch.randn(shape).to(dtype) for shape in shapes]


def floats(*shapes: tuple[int, ...]) -> list[torch.Tensor]:
    return halves(*shapes, dtype=F32)


class Form(NamedTuple):
    arguments: Callable[[], list[Any]]
    expected: Callable[..., torch.Tensor]
    """Takes floats as f64."""
    families: str
    tolerance: float = 1e-5


FORMS = {
    "outer_product_and_sum": Form(lambda: halves((5, 16), (24, 16)), lambda a, b: a @ b.T, "gemm", 1.5e-3),
    "fused_add_from_a_bias": Form(
        lambda: halves((5, 16), (16, 24), dtype=BF16) + floats((24,)), lambda a, b, bias: a @ b + bias, "gemm"
    ),
    "widened_before_a_reshape": Form(lambda: halves((2, 7, 16), (16, 24)), lambda a, b: (a @ b).flatten(0, 1), "gemm"),
    "two_dynamic_rows": Form(lambda: halves((3, 7, 16), (16, 24)), lambda a, b: (a @ b).tanh(), "gemm", 1.5e-3),
    "splat_weights": Form(lambda: halves((5, 16)), lambda x: x.sum(1, keepdim=True).expand(5, 8) / 2, "gemm"),
    "splat_operand": Form(lambda: halves((5, 16)), lambda x: x.sum(1, keepdim=True).expand(5, 8) / 2, "rows gemm"),
    "summed_over_a_batch": Form(lambda: halves((3, 5, 16), (3, 16, 8)), lambda a, b: (a @ b).sum(0), "activation gemm"),
    "distances": Form(lambda: floats((5, 16), (8, 16)), lambda a, b: torch.cdist(a, b, 1), "rows plain"),
    "mapped_and_padded": Form(
        lambda: floats((5, 8), (5, 8)), lambda x, y: F.pad(x * y, (1, 2), value=3), "activation rows activation"
    ),
    "dynamic_columns": Form(lambda: halves((5, 16), (16, 21), (5, 21)), lambda a, b, c: a @ b + c, "gemm", 1.5e-3),
    "packed": Form(lambda: floats((16, 32)), lambda x: x.view(2, 8, 4, 8).transpose(1, 2), "activation"),
    "dynamic_softmax": Form(lambda: floats((5, 77)), lambda x: x.softmax(1), "rows"),
    "layer_norm": Form(lambda: floats((6, 40)), lambda x: F.layer_norm(x, (40,), eps=0), "rows"),
    "sum_in_f64": Form(lambda: floats((6, 40)), lambda x: x.sum(1), "rows"),
    "dot": Form(lambda: floats((300,), (300,)), torch.dot, "rows"),
    "transposed_sum": Form(lambda: floats((40, 70), (70, 40)), lambda x, y: x.T + y, "activation"),
    "concatenated": Form(
        lambda: [torch.randint(99, (n, 8), dtype=torch.int32) for n in (3, 70)],
        lambda x, y: torch.cat([x, y]),
        "plain plain",
    ),
    "column_sums": Form(lambda: halves((300, 200)), lambda x: x.sum(0), "rows plain activation", 1.5e-3),
    "masked": Form(
        lambda: [torch.randn(9, 70), torch.randn(9, 70) > 0, -2.0],
        lambda x, keep, other: x.where(keep.tril(), other),
        "plain",
    ),
    "is_positive": Form(lambda: floats((700,)), lambda x: x > 0, "plain"),
    "embedding": Form(lambda: [torch.tensor([3, 0, 9, 3, 1]), *halves((10, 8))], F.embedding, "plain"),
    "convolution": Form(
        lambda: floats((203,), (4,), (200,)), lambda x, taps, start: start + x.unfold(0, 4, 1) @ taps, "rows plain"
    ),
    "quotients": Form(
        lambda: [torch.tensor(x, dtype=torch.int32) for x in ([7, -7, 9, 0, 5, 1], [2, 2, -3, 4, 7, 1])],
        lambda x, y: x.div(y, rounding_mode="trunc"),
        "plain",
    ),
    "reshaped_like": Form(lambda: floats((12,), (3, 4)), lambda x, like: x.view(3, 4), "rows"),
    "small_constants": Form(
        lambda: floats((2, 3)),
        lambda x: x.where(torch.tensor([[1, 0, 1], [0, 1, 1]]).bool(), torch.arange(1.0, 7).view(2, 3)),
        "plain",
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_form(name: str) -> None:
    make, expected, families, tolerance = FORMS[name]
    arguments = make()
    wide = (x.double() if isinstance(x, torch.Tensor) and x.is_floating_point() else x for x in arguments)
    check(form(name), arguments, expected(*wide), tolerance)
    assert launches(form(name), *arguments) == families.split()
    report = km.inspect(form(name), *arguments)
    assert report.remarks.count("gets a plain kernel") == families.count("plain")
    assert ("is taken in f32" in report.remarks) == (name == "sum_in_f64")
    assert all("mma" in kernel.ptx for kernel in report.kernels if kernel.name.startswith("gemm"))


@pytest.mark.parametrize(
    ("name", "shapes"), [("two_dynamic_rows", [(0, 3, 16), (16, 24)]), ("column_sums", [(0, 200)])]
)
def test_no_rows(name: str, shapes: list[tuple[int, ...]]) -> None:
    arguments = halves(*shapes)
    assert torch.equal(form(name)(*arguments).double(), FORMS[name].expected(*(x.double() for x in arguments)))


def test_an_index_out_of_bounds_reads_zero() -> None:
    table = torch.randn(10, 8).half()
    expected = table[[0, 0, 9, 0, 0]] * torch.tensor([0, 0, 1, 0, 1])[:, None]
    check(form("embedding"), (torch.tensor([-1, 10, 9, 2**40, 0]), table), expected)


@pytest.mark.parametrize("on_reference", [False, True])
@pytest.mark.parametrize(
    ("name", "shapes", "message"),
    [
        ("convolution", [(202,), (4,), (200,)], "dimension 0 of arg0 is 202, but index 202 of it is used"),
        ("promised_extent", [(2, 4)], r"casts tensor<\?x\?xf32> to tensor<\?x3xf32>, so its dimension 1 must be 3"),
        ("reshaped_like", [(11,), (3, 4)], "must keep the number of elements"),
    ],
)
def test_wrong_extents_are_refused(name: str, shapes: list[tuple[int, ...]], message: str, on_reference: bool) -> None:
    arguments = [x.cpu() if on_reference else x for x in floats(*shapes)]
    options: dict[str, Any] = {"backend": "reference"} if on_reference else {}
    with km.options(**options), pytest.raises(ValueError, match=message):
        form(name)(*arguments)


def with_weights(weights: torch.Tensor) -> str:
    n, k = weights.shape
    return f"""
func.func @main(%x: tensor<3x{k}xf16>) -> tensor<3x{n}xf32> {{
  %w = arith.constant dense_resource<weights> : tensor<{n}x{k}xf16>
  %zero = arith.constant dense<0.0> : tensor<3x{n}xf32>
  %y = linalg.contract indexing_maps = [
      affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<3x{k}xf16>, tensor<{n}x{k}xf16>) outs(%zero : tensor<3x{n}xf32>) -> tensor<3x{n}xf32>
  return %y : tensor<3x{n}xf32>
}}
{{-# dialect_resources: {{ builtin: {{ weights: "0x02000000{weights.cpu().numpy().tobytes().hex()}" }} }} #-}}
"""


def test_modules_that_differ_only_in_weights_are_cached_apart(cache: Path) -> None:
    x, *choices = halves((3, 64), (32, 64), (32, 64))
    for origin in ("compiled", "cache"):
        restart()
        for weights in choices:
            with km.options(seed=len(origin)):
                module = km.compile(with_weights(weights))
                check(module, (x,), x.double() @ weights.double().T)
                assert origins(module, x) == {origin}


@needs_build
def test_weights_in_bytecode_are_never_text(cache: Path) -> None:
    x, weights = halves((3, 64), (256, 64))
    command = [str(BUILD / "bin/kernel-opt"), "--emit-bytecode"]
    bytecode = subprocess.run(command, input=with_weights(weights).encode(), capture_output=True, check=True).stdout
    module = km.compile(bytecode)
    check(module, (x,), x.double() @ weights.double().T)
    assert len(km.inspect(module, x).mlir) < 200
    start = weights[0].cpu().numpy().tobytes()
    stored = [path.read_bytes() for path in cache.rglob("*") if path.is_file()]
    assert sum(data.count(start) for data in stored) == 1
    assert not any(start.hex() in data.decode(errors="replace").lower() for data in stored)


def test_large_weights_stay_out_of_the_cache(cache: Path) -> None:
    x, weights = halves((3, 4096), (2100, 4096))
    assert launches(km.compile(with_weights(weights)), x) == ["gemm"]
    assert 0 < sum(path.stat().st_size for path in cache.rglob("*")) < weights.nbytes / 10


@pytest.mark.parametrize("on_reference", [False, True])
@pytest.mark.parametrize(("step", "least"), [(1, 7), (3, 13)])
def test_a_slice_must_lie_within_a_dynamic_extent(step: int, least: int, on_reference: bool) -> None:
    module = km.compile(f"""
func.func @main(%x: tensor<?x8xf32>) -> tensor<4x8xf32> {{
  %rows = tensor.extract_slice %x[3, 0] [4, 8] [{step}, 1] : tensor<?x8xf32> to tensor<4x8xf32>
  %y = math.absf %rows : tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}}""")
    x = torch.randn(least, 8, device="cpu" if on_reference else None)
    with km.options(**({"backend": "reference"} if on_reference else {})):
        assert torch.equal(module(x), x[3::step][:4].abs())
        with pytest.raises(ValueError, match=r"a slice of tensor<\?x8xf32> must lie within its dimension 0"):
            module(x[:-1])


def test_a_chain_too_long_for_one_kernel_is_cut_into_equal_ones() -> None:
    rows, count = "tensor<3x256xf32>", 3000
    steps = "\n".join(f"%v{i + 1} = arith.addf %v{i}, %v0 : {rows}" for i in range(count))
    module = km.compile(f"func.func @main(%v0: {rows}) -> {rows} {{\n{steps}\nreturn %v{count} : {rows}\n}}")
    x = torch.randint(-4, 5, (3, 256)).float()
    assert torch.equal(module(x), x * (count + 1))
    names = [kernel.name for kernel in km.inspect(module, x).kernels]
    assert len(set(names)) <= 4 < len(names) < 30
