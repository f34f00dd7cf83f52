"""The convolution before the delta rule, and the whole layer."""

from itertools import pairwise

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


def convolved(
    x: Tensor, weight: Tensor, bias: Tensor | int, history: Tensor, lengths: list[int]
) -> tuple[Tensor, Tensor]:
    """SiLU of the causal convolution, and each sequence's new history."""
    width, results, tails = weight.shape[1], [], []
    for before, (begin, end) in zip(history, pairwise(offsets(lengths).tolist())):
        padded = torch.cat([before.T, x[begin:end]]).double()
        results.append(F.silu(bias + sum(weight[:, j] * padded[j : j + end - begin] for j in range(width))))
        tails.append(padded[1 - width :].T)
    return torch.cat(results), torch.stack(tails)


def normalised(x: Tensor, eps: float = 1e-6) -> Tensor:
    return x.double() * torch.rsqrt(x.double().square().mean(-1, keepdim=True) + eps)


@pytest.mark.parametrize("lengths", [[1, 1, 1], [2, 0, 131]], ids=str)
@pytest.mark.parametrize("width", [2, 4])
def test_the_convolution_and_its_history(dtype: torch.dtype, lengths: list[int], width: int) -> None:
    x = torch.randn(sum(lengths), 300).to(dtype)[:, :200]
    weight, bias = torch.randn(200, width).to(dtype), torch.randn(200).to(dtype)
    pool = torch.randn(4, width - 1, 200).to(dtype).mT
    slots, has_history, idle = torch.tensor([3, 0, 1]), torch.tensor([True, True, False]), pool[2].clone()
    expected, tails = convolved(x, weight, bias, pool[slots] * has_history[:, None, None], lengths)
    options = {"conv_state": pool, "state_indices": slots, "has_initial_state": has_history}
    assert_close(km.causal_conv1d(x, weight, bias, cu_seqlens=offsets(lengths), **options), expected, TOLERANCE[dtype])
    assert torch.equal(pool[slots].double(), tails)
    assert torch.equal(pool[2], idle)


def test_a_whole_layer_through_prefill_and_then_decode(dtype: torch.dtype) -> None:
    weight, norm_weight = (torch.randn(768, 4) / 2).to(dtype), torch.randn(128).to(dtype)
    a_log, dt_bias, slots = torch.randn(2) - 2, torch.randn(2), torch.tensor([2, 0], dtype=torch.int32)
    history, pool = torch.randn(3, 768, 3).to(dtype), 0.3 * torch.randn(3, 2, 128, 128)
    for lengths in ([130, 2], [1, 1], [1, 70]):
        qkv, z, b, a = torch.randn(sum(lengths), 1028 + 4).to(dtype)[:, :1028].split([768, 256, 2, 2], 1)
        z = z.unflatten(1, (2, 128))
        mixed, tails = convolved(qkv, weight, 0, history[slots], lengths)
        q, k, v = mixed.unflatten(1, (6, 128)).chunk(3, 1)
        g = torch.exp(-a_log.exp() * F.softplus(a.double() + dt_bias))
        o, states = delta_rule(l2norm(q), l2norm(k), v, g, b.double().sigmoid(), None, pool[slots], offsets(lengths))
        options = {"conv_state": history, "state": pool, "cu_seqlens": offsets(lengths), "state_indices": slots}
        result = km.gated_delta_layer(qkv, z, a, b, weight, a_log, dt_bias, norm_weight, **options)
        assert_close(result, normalised(o) * norm_weight * F.silu(z.double()), 2 * TOLERANCE[dtype])
        assert_close(pool[slots], states, TOLERANCE[dtype])
        assert torch.equal(history[slots].double(), tails)
