"""The delta rule with a gate for each key column."""

import kernel_mlir as km
import pytest
import torch
import torch.nn.functional as F
from oracle import BF16, F16, assert_close, delta_rule, l2norm, offsets
from torch import Tensor

TOLERANCE = {F16: 1.5e-3, BF16: 9e-3}


@pytest.fixture(params=[F16, BF16], ids=str)
def dtype(request: pytest.FixtureRequest, target: str) -> torch.dtype:
    if request.param == BF16 and target == "sm_75":
        pytest.skip("no bf16 tensor cores")
    chosen: torch.dtype = request.param
    return chosen


def tokens(count: int, dtype: torch.dtype = F16, size: int = 128) -> list[Tensor]:
    """q, k, v, g and beta, for one key head and two value heads."""
    q, k = (l2norm(torch.randn(count, 1, size)).to(dtype) for _ in "qk")
    return [q, k, torch.randn(count, 2, size).to(dtype), 1 - torch.rand(count, 2) / 50, torch.rand(count, 2)]


@pytest.mark.parametrize("lengths", [[1, 1], [150, 0, 65]], ids=str)
@pytest.mark.parametrize("fastest", [0.02, 5.0, 60.0])
def test_a_gate_for_each_key_column(dtype: torch.dtype, lengths: list[int], fastest: float) -> None:
    """Slow and fast columns side by side: exp(-cumulative gate) overflows for the fast ones."""
    inputs, states = tokens(sum(lengths), dtype), 0.3 * torch.randn(len(lengths), 2, 128, 128)
    log_gate = -torch.rand(sum(lengths), 2, 128) * torch.where(torch.rand(2, 128) < 0.3, fastest, 0.02)
    rest = inputs[4], None, states
    actual = km.chunk_gated_delta_rule(*inputs[:3], log_gate, *rest, True, offsets(lengths), gate="log")
    for result, expected in zip(actual, delta_rule(*inputs[:3], log_gate.exp(), *rest, offsets(lengths))):
        assert_close(result, expected, TOLERANCE[dtype])


@pytest.mark.parametrize("lower_bound", [None, -5.0])
def test_raw_gates_for_each_key_column(lower_bound: float | None) -> None:
    q, k, v, _, beta = tokens(100)
    raw, a_log, bias = torch.randn(100, 2, 128).to(F16), torch.randn(2) / 2, torch.randn(2, 128) - 3
    rate, x = a_log.exp()[:, None], raw.double() + bias
    log_gate = -rate * F.softplus(x) if lower_bound is None else lower_bound * torch.sigmoid(rate * x)
    options = {"gate": "raw", "A_log": a_log, "dt_bias": bias, "lower_bound": lower_bound}
    expected = delta_rule(q, k, v, log_gate.exp(), beta, cu_seqlens=offsets([100]))[0]
    assert_close(km.chunk_gated_delta_rule(q, k, v, raw, beta, **options), expected, TOLERANCE[F16])
