"""The row family at every kind of width, and `rms_norm` among PyTorch's tracers."""

import math
from typing import Any

import kernel_mlir as km
import pytest
import torch
from oracle import BF16, F16, F32, assert_close
from torch import Tensor

KINDS = ("add", "maximum", "minimum", "maxnum", "minnum")


def normalised(x: Tensor, weight: Tensor) -> Tensor:
    return torch.rms_norm(x.double(), x.shape[-1:], weight.double(), 1e-6)


@pytest.mark.parametrize("width", [1, 7, 64, 100, 896, 1031, 4096, 16384, 16392])
def test_a_norm_in_place_at_any_width(width: int, ptx_backend: str) -> None:
    x, residual, weight = torch.randn(3, width).half(), torch.randn(3, width), torch.randn(width).bfloat16()
    total = x + residual
    assert km.rms_norm(x, weight, residual=residual, out=x) is x
    assert torch.equal(residual, total)
    assert_close(x, normalised(total, weight), 1.5e-3)


def test_rows_change_from_call_to_call(ptx_backend: str) -> None:
    weight = torch.randn(48)
    for rows in (2, 3, 5, 70, 1, 0, 9):
        x, gate, residual = (torch.randn(rows, 48) for _ in range(3))
        expected = normalised(x + residual, weight) * gate.sigmoid()
        actual = km.rms_norm(x, weight, gate=gate, activation="sigmoid", residual=residual)
        torch.testing.assert_close(actual, expected.float())
    with pytest.raises(ValueError, match="gate"):
        km.rms_norm(x, weight, gate=gate[:1], activation="sigmoid", residual=residual)


def test_views_of_any_strides(backend: str) -> None:
    x, gate = torch.randn(5, 9, 300).half()[:, 1:4, 3:131], torch.randn(128, 3, 5).half().permute(2, 1, 0)
    weight, whole = torch.randn(256)[::2], torch.zeros(5, 3, 136, dtype=F16)
    km.rms_norm(x, weight, gate=gate, activation="sigmoid", out=whole[..., 8:])
    assert_close(whole[..., 8:], normalised(x, weight) * gate.double().sigmoid(), 1.5e-3)
    assert not whole[..., :8].any()


@pytest.mark.parametrize("shape", [(0, 64), (3, 0), (64,)], ids=str)
def test_few_elements(shape: tuple[int, ...], backend: str) -> None:
    x, weight = torch.randn(shape), torch.randn(shape[-1])
    torch.testing.assert_close(km.rms_norm(x, weight), normalised(x, weight).float())


def test_accesses_are_wide_and_a_row_is_read_once(simulator: None) -> None:
    ptx = km.inspect(km.rms_norm, torch.ones(9, 4096, dtype=BF16), torch.ones(4096, dtype=BF16)).ptx
    accesses = [line for line in ptx.splitlines() if ".global" in line]
    assert all(".v4." in line for line in accesses)
    assert [sum(kind in line for line in accesses) for kind in ("ld.", "st.")] == [4, 2]


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"weight": torch.ones(7)}, ValueError, r"weight has shape \[7\]; it must be \[8\]"),
        ({"gate": torch.ones(1, 8)}, ValueError, r"gate has shape \[1, 8\]; it must be \[3, 8\]"),
        ({"residual": torch.ones(3, 1)}, ValueError, r"residual has shape \[3, 1\]"),
        ({"x": torch.ones(3, 8, dtype=torch.int32)}, TypeError, "x has type int32"),
        ({"x": torch.ones(())}, ValueError, r"x has shape \[\]"),
        ({"out": torch.ones(3, 8, dtype=F16)}, TypeError, "out has type float16; it must be float32"),
        ({"activation": "gelu"}, ValueError, "activation is 'gelu'; it must be one of silu, sigmoid"),
        ({"eps": -1.0}, ValueError, "eps is -1.0"),
        ({"weight": torch.ones(8, requires_grad=True)}, km.GradientError, "weight"),
    ],
)
def test_a_wrong_argument_is_named(changes: dict[str, Any], error: type[Exception], message: str) -> None:
    arguments: dict[str, Any] = {"x": torch.ones(3, 8), "weight": torch.ones(8)}
    with pytest.raises(error, match=message):
        km.rms_norm(**arguments | changes)


def test_outputs_may_not_overlap(backend: str) -> None:
    x, weight, other = torch.ones(4, 8), torch.ones(8), torch.ones(4, 8)
    with pytest.raises(ValueError, match="overlap"):
        km.rms_norm(x, weight, residual=other, out=other)
    with pytest.raises(ValueError, match="overlap"):
        km.rms_norm(x[:3], weight, out=x[1:])


def test_torch_compile_keeps_one_graph_and_the_write_to_the_residual() -> None:
    def layer(x: Tensor, weight: Tensor, residual: Tensor) -> Tensor:
        y: Tensor = km.rms_norm(km.rms_norm(x, weight, gate=x), weight, residual=residual)
        return y

    compiled = torch.compile(layer, fullgraph=True, dynamic=True, backend="aot_eager")
    for rows in (3, 10):
        x, weight, residual = torch.randn(rows, 32), torch.randn(32), torch.randn(rows, 32)
        total = residual + normalised(x, weight) * torch.nn.functional.silu(x)
        assert_close(compiled(x, weight, residual), normalised(total, weight), 1e-5)
        assert_close(residual, total, 1e-5)


def reductions(width: int | str, tile: str) -> str:
    narrow, names = "memref<?x1xf32>", [f"%{kind}" for kind in KINDS]
    return f"""
func.func @main(%x: memref<?x{width}xf32>, {", ".join(f"{name}: {narrow}" for name in names)}) {{
  kernel.rows ins(%x : memref<?x{width}xf32>) outs({", ".join(names)} : {", ".join([narrow] * 5)}) {tile} body {{
  ^bb0(%value: f32):
    {" ".join(f"%{kind}_value = kernel.reduce {kind} %value" for kind in KINDS)}
    kernel.results {", ".join(f"{name}_value" for name in names)} : f32, f32, f32, f32, f32
  }}
  return
}}"""


@pytest.mark.parametrize(("width", "is_aligned"), [(520, True), (521, False), (4100, True)])
def test_a_dynamic_width_gets_vectors_where_its_rows_are_aligned(width: int, is_aligned: bool, simulator: None) -> None:
    report = km.inspect(km.compile(reductions("?", "")), torch.ones(6, width), *(torch.ones(6, 1) for _ in KINDS))
    assert ("ld.global.v4" in report.ptx) == is_aligned


@pytest.mark.parametrize(
    ("declared", "widths", "tile"),
    [
        (12, [12], ""),
        (1200, [1200], ""),
        (100, [100], "{tile = #kernel.row_tile<threads = 2, vectors = 3>}"),
        (100, [100], "{tile = #kernel.row_tile<threads = 64>}"),
        ("?", [0, 1, 130, 520, 2501, 4100], ""),
    ],
)
def test_each_reduction_treats_nan_as_arith_does(
    declared: int | str, widths: list[int], tile: str, backend: str
) -> None:
    module = km.compile(reductions(declared, tile))
    for width in widths:
        x = torch.randint(-999, 999, (6, width)).to(F32) / 8  # Their sums are exact in any order.
        x[0], x[1], x[2], x[3, -1:], x[4] = x[0].abs(), -x[1].abs(), math.nan, math.nan, -math.inf
        results = [torch.empty(6, 1) for _ in KINDS]
        module(x, *results)
        padded = [torch.cat([x, torch.full((6, 1), start)], 1) for start in (-math.inf, math.inf)]
        numbers = [x.nan_to_num(start, math.inf, -math.inf) for x, start in zip(padded, (-math.inf, math.inf))]
        has_none = x.isnan().all(1)
        expected = [x.sum(1), padded[0].amax(1), padded[1].amin(1)]
        expected += [y.masked_fill(has_none, math.nan) for y in (numbers[0].amax(1), numbers[1].amin(1))]
        torch.testing.assert_close(torch.cat(results, 1), torch.stack(expected, 1), rtol=0, atol=0, equal_nan=True)
