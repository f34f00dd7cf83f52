"""A gate for each key column, `lower_bound`, and flash-linear-attention's names for them."""

import math
from typing import Any

import kernel_mlir as km
import pytest
import torch
import torch.nn.functional as F
from kernel_mlir import fla
from oracle import BF16, F16, assert_close, delta_rule, l2norm, offsets


def batch(rows: int = 2, tokens: int = 9) -> list[torch.Tensor]:
    """q, k, v, a raw gate and beta's logit, for one key head and two value heads."""
    shapes = [(1, 64), (1, 64), (2, 32), (2, 64), (2,)]
    return [torch.randn(rows, tokens, *shape).half() for shape in shapes]


@pytest.mark.parametrize("function", [fla.chunk_kda, fla.fused_recurrent_kda])
@pytest.mark.parametrize("kind", ["log", "raw", "bare", "bounded"])
def test_the_names_of_flash_linear_attention(function: Any, kind: str) -> None:
    (q, k, v, g, beta), states = batch(), torch.randn(2, 2, 64, 32)
    a_log, bias = torch.randn(2) * (kind != "bare"), torch.randn(128) * (kind != "bare")
    x, rate = g.double() + bias.view(2, 64), a_log.exp()[:, None]
    log_gate = -3 * torch.sigmoid(rate * x) if kind == "bounded" else -rate * F.softplus(x)
    options: dict[str, Any] = {"use_gate_in_kernel": kind != "log", "lower_bound": -3 if kind == "bounded" else None}
    options |= {"A_log": a_log.view(1, 1, 2, 1), "dt_bias": bias} if kind in ("raw", "bounded") else {}
    options |= dict.fromkeys(["output_final_state", "use_qk_l2norm_in_kernel", "use_beta_sigmoid_in_kernel"], True)
    o, final = function(q, k, v, log_gate.float() if kind == "log" else g, beta, initial_state=states, **options)
    packed = (each.flatten(0, 1) for each in (l2norm(q), l2norm(k), v, log_gate.exp(), beta.double().sigmoid()))
    expected = delta_rule(*packed, None, states.mT, offsets([9, 9]))
    assert_close(o.flatten(0, 1), expected[0], 1e-3)
    assert_close(final.mT, expected[1], 1e-3)


@pytest.mark.parametrize("tokens", [1, 70])
def test_a_lower_bound_for_a_whole_head(backend: str, tokens: int) -> None:
    q, k, v, g, _ = (x[0] for x in batch(1, tokens))
    a_log, bias, state = torch.randn(2), torch.randn(2), torch.randn(1, 2, 32, 64)
    alpha = torch.exp(-0.5 * torch.sigmoid(a_log.exp() * (g[..., 0].double() + bias)))
    options = {"gate": "raw", "A_log": a_log, "dt_bias": bias, "lower_bound": -0.5, "use_qk_l2norm_in_kernel": True}
    expected = delta_rule(l2norm(q), l2norm(k), v, alpha, None, None, state, offsets([tokens]))[0]
    assert_close(km.chunk_gated_delta_rule(q, k, v, g[..., 0], initial_state=state, **options), expected, 1.5e-3)


@pytest.mark.parametrize(("keys", "values"), [(32, 96), (96, 32), (160, 32)])
def test_a_pool_with_padding_and_checkpoints(ptx_backend: str, keys: int, values: int) -> None:
    """Some gates are exactly 0, one state is beyond f16's range, and the padding's inputs are NaN."""
    lengths = [70, 3, 0, 16]
    q, k, v = (torch.randn(89, 1, size).half() for size in (keys, keys, values))
    g = (1 - torch.rand(89, 1, keys + 1) / 9)[..., 1:].masked_fill_(torch.rand(89, 1, keys) < 0.02, 0)
    beta, pool, saved = 2 * torch.rand(89, 1), torch.randn(4, 1, values, keys), torch.zeros(1, 1, values, keys)
    pool[1] *= 1e5
    before, operands = pool.clone(), (l2norm(q), l2norm(k), v.clone(), g.clone(), beta.clone())
    expected, states = delta_rule(*operands, 1e-2, before[[3, 2, 0, 1]], offsets(lengths))
    for x in (q, k, v, g, beta):
        x[70:73] = math.nan
    options = {"output_state": pool, "state_indices": torch.tensor([3, -1, 0, 1]), "state_checkpoints": saved}
    options |= {"checkpoint_cu_starts": offsets([1, 0, 0, 0]), "checkpoint_every_n_tokens": 64}
    o = km.chunk_gated_delta_rule(q, k, v, g, beta, 1e-2, pool, False, offsets(lengths), True, **options)
    for actual, wanted in (
        (o[:70], expected[:70]),
        (o[73:], expected[73:]),
        (pool[3], states[0]),
        (pool[1], states[3]),
    ):
        assert_close(actual, wanted, 1.5e-3)
    assert_close(saved, delta_rule(*(x[:64] for x in operands), None, before[3:], offsets([64]))[1], 1.5e-3)
    assert not o[70:73].any()
    assert torch.equal(pool[::2], before[::2])


@pytest.mark.parametrize("dtype", [F16, BF16], ids=str)
def test_a_run_of_one_token_with_raw_gates(ptx_backend: str, dtype: torch.dtype) -> None:
    q, k, v, g, _ = (x[0].to(dtype).repeat(50, 1, *[1] * (x.dim() - 3)) for x in batch(1, 1))
    a_log, bias = torch.randn(2), torch.randn(2, 64) - 4
    alpha = torch.exp(-5 * torch.sigmoid(a_log.exp()[:, None] * (g.double() + bias)))
    options = {"gate": "raw", "A_log": a_log, "dt_bias": bias, "lower_bound": -5.0, "use_qk_l2norm_in_kernel": True}
    expected = delta_rule(l2norm(k), l2norm(k), v, alpha, cu_seqlens=offsets([50]))[0]
    assert_close(km.chunk_gated_delta_rule(k, k, v, g, **options), expected, 1.5e-3 if dtype == F16 else 9e-3)
    assert km.inspect(km.chunk_gated_delta_rule, q, k, v, g, **options).kernels[-1].name.endswith("_16x64")
    with pytest.raises(km.CompileError, match="up to 128 chunk = 16"):
        km.chunk_gated_delta_rule(q, k, v, g, **options, config={"chunk": 64})


@pytest.mark.parametrize("size", [1e-4, 1.0, 1e4])
@pytest.mark.parametrize("bound", [-5.15, -5.25])
def test_columns_at_the_lower_bound_beside_slow_ones(ptx_backend: str, bound: float, size: float) -> None:
    """The first bound allows one product for all pairs. The chunks go round each ring of stages twice."""
    q, k, v, g, beta = (x[0].bfloat16() for x in batch(1, 275))
    q, k, state = q * size, k * size, torch.randn(1, 2, 32, 64)
    a_log, bias = torch.zeros(2), torch.tensor([40.0, 40.0, 0.0, -8.0])[torch.randint(4, (2, 64))]
    alpha = torch.exp(bound * torch.sigmoid(g.double() + bias))
    options = {"gate": "raw", "A_log": a_log, "dt_bias": bias, "lower_bound": bound, "beta_sigmoid": True}
    expected = delta_rule(l2norm(q), l2norm(k), v, alpha, beta.double().sigmoid(), None, state, offsets([275]))
    actual = km.chunk_gated_delta_rule(q, k, v, g, beta, None, state, True, None, True, **options)
    assert_close(actual[0], expected[0], 5e-3)
    assert_close(actual[1], expected[1], 5e-3)


RAW = {"gate": "raw", "A_log": torch.ones(2), "dt_bias": torch.ones(2, 64)}


@pytest.mark.usefixtures("simulator")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"g": torch.ones(9, 2, 32)}, r"g has shape \[9, 2, 32\]"),
        (RAW | {"dt_bias": torch.ones(2)}, r"dt_bias has shape \[2\]"),
        ({"lower_bound": -5.0}, "lower_bound, but not gate='raw'"),
        (RAW | {"lower_bound": 1.0}, "lower_bound is 1.0"),
        (RAW | {"lower_bound": -math.inf}, "lower_bound is -inf"),
    ],
)
def test_wrong_arguments_are_named(change: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        km.chunk_gated_delta_rule(**{name: x[0] for name, x in zip("qkvg", batch())} | change)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"return_intermediate_states": True}, "return_intermediate_states is not supported"),
        ({"A_log": torch.ones(2)}, "need use_gate_in_kernel"),
        ({"use_gate_in_kernel": True, "safe_gate": True}, "lower_bound must be given"),
        ({"use_gate_in_kernel": True, "dt_bias": torch.ones(2)}, r"dt_bias has shape \[2\]"),
    ],
)
def test_wrong_keywords_are_named(change: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        fla.chunk_kda(*batch(), **change)
