"""A gate for each key column, `lower_bound`, and flash-linear-attention's names for them."""

import math
from typing import Any

import kernel_mlir as km
import pytest
import torch
import torch.nn.functional as F
from kernel_mlir import fla
from oracle import assert_close, delta_rule, l2norm, offsets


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
