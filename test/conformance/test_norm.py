"""RMSNorm, with its gate and its residual."""

import kernel_mlir as km
import pytest
import torch
import torch.nn.functional as F
from oracle import BF16, F16, assert_close

TOLERANCE = {F16: 1.5e-3, BF16: 9e-3}


@pytest.fixture(params=[F16, BF16], ids=str)
def dtype(request: pytest.FixtureRequest) -> torch.dtype:
    chosen: torch.dtype = request.param
    return chosen


def normalised(x: torch.Tensor, eps: float = 1e-6) -> torch.Tensor:
    return x.double() * torch.rsqrt(x.double().square().mean(-1, keepdim=True) + eps)


@pytest.mark.parametrize("shape", [(5, 3, 128), (3, 5120), (2, 100)], ids=str)
@pytest.mark.parametrize("activation", ["silu", "sigmoid"])
def test_a_gated_norm(dtype: torch.dtype, shape: tuple[int, ...], activation: str) -> None:
    x, z, weight = (300 * torch.randn(shape)).to(dtype), torch.randn(shape).to(dtype), torch.randn(shape[-1]).to(dtype)
    expected = normalised(x) * weight * getattr(F, activation)(z.double())
    assert_close(km.rms_norm(x, weight, gate=z, activation=activation), expected, TOLERANCE[dtype])


def test_a_norm_that_adds_to_the_residual(dtype: torch.dtype) -> None:
    x, residual, weight = (torch.randn(shape).to(dtype) for shape in ((7, 896), (7, 896), (896,)))
    total = x + residual
    result = km.rms_norm(x, weight, 1e-5, residual=residual, weight_shift=1.0)
    assert torch.equal(residual, total)
    assert_close(result, normalised(total, 1e-5) * (weight.double() + 1), TOLERANCE[dtype])
