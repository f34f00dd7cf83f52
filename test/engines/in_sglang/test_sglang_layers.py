"""SGLang's activations, linear layers and experts, beside its native PyTorch ones."""

import re
from types import SimpleNamespace
from typing import Any
from unittest import mock

import pytest
import torch
from engine_support import assert_close, counting_ours, in_blocks, integers, own_kernels, randn, run_ours
from sglang.srt.batch_invariant_ops import batch_invariant_ops
from sglang.srt.layers.activation import GeluAndMul, SiluAndMul
from sglang.srt.layers.moe.fused_moe_native import fused_moe_forward_native
from sglang.srt.layers.moe.moe_runner.base import MoeRunnerConfig
from sglang.srt.layers.moe.moe_runner.triton_utils import fused_moe
from sglang.srt.layers.quantization.unquant import UnquantizedLinearMethod

EXPERTS, HIDDEN, INNER = 3, 256, 128


def test_one_line_says_what_was_replaced(lines_at_start: list[str]) -> None:
    (line,) = lines_at_start
    assert re.match(r"kernel-mlir \S+ in SGLang \S+: replaced prefill.*convolution.*; kept speculation \(", line)


@pytest.mark.parametrize("layer", [SiluAndMul(), GeluAndMul("none"), GeluAndMul("tanh")], ids=["silu", "gelu", "tanh"])
def test_an_activation(layer: Any) -> None:
    x = randn(3, 5, 96, dtype=torch.float32, scale=2)
    torch.testing.assert_close(run_ours(lambda: layer.forward_cuda(x)), layer.forward_native(x), rtol=1e-5, atol=1e-5)


def test_a_linear_layer() -> None:
    method, layer, x, bias = UnquantizedLinearMethod(), SimpleNamespace(weight=randn(96, 64)), randn(7, 64), randn(96)
    with own_kernels("sglang"):
        expected = method.apply(layer, x, bias)
    assert_close(run_ours(lambda: method.apply(layer, x, bias)), expected, 1)


def test_deterministic_inference_keeps_the_engines_kernels(monkeypatch: pytest.MonkeyPatch, warned: list[str]) -> None:
    monkeypatch.setattr(batch_invariant_ops, "is_batch_invariant_mode_enabled", lambda: True)
    layer, x = SimpleNamespace(weight=randn(96, 64)), randn(7, 64)
    with counting_ours() as calls:
        assert torch.equal(UnquantizedLinearMethod().apply(layer, x), torch.nn.functional.linear(x, layer.weight))
    assert not calls
    assert "deterministic inference" in warned.pop()


def problem() -> tuple[Any, ...]:
    ids = integers([[0, 2], [2, 1], [1, -1], [2, 0], [0, 1]])
    w13, w2 = randn(EXPERTS, 2 * INNER, HIDDEN, scale=0.1), randn(EXPERTS, HIDDEN, INNER, scale=0.1)
    return randn(5, HIDDEN), w13, w2, (randn(5, 2, dtype=torch.float32).sigmoid(), ids, None)


def native(x: Any, w13: Any, w2: Any, routes: tuple[Any, ...], config: Any) -> torch.Tensor:
    """In f32. It knows no id of -1, and leaves the scaling factor to its caller."""
    weights, ids, _ = routes
    layer = SimpleNamespace(w13_weight=w13.float(), w2_weight=w2.float(), moe_runner_config=config)
    batch = SimpleNamespace(hidden_states=x.float(), topk_output=(weights * (ids >= 0), ids.clamp(min=0), None))
    return (fused_moe_forward_native(layer, batch).hidden_states * (config.routed_scaling_factor or 1)).to(x.dtype)


@pytest.mark.parametrize(
    "config",
    [MoeRunnerConfig(inplace=False), MoeRunnerConfig(inplace=True, activation="gelu", routed_scaling_factor=2.5)],
    ids=["silu", "gelu in place"],
)
def test_experts(config: Any) -> None:
    x, *others = problem()
    expected = native(x, *others, config)
    output = run_ours(lambda: fused_moe.fused_experts(x, *others, config), x)
    assert (output is x) == config.inplace
    assert_close(output, expected)


def test_block_scaled_experts() -> None:
    (x, w13, w2, routes), config = problem(), MoeRunnerConfig(inplace=False)
    (w13, w13_scale, w13_meant), (w2, w2_scale, w2_meant) = in_blocks(w13), in_blocks(w2)
    scales = {"use_fp8_w8a8": True, "w1_scale": w13_scale, "w2_scale": w2_scale, "block_shape": [128, 128]}
    output = run_ours(lambda: fused_moe.fused_experts(x, w13, w2, routes, config, **scales)).float()
    expected = native(x, w13_meant, w2_meant, routes, config).float()
    # The input and the hidden rows are rounded to e4m3, each element by at most 2^-4.
    assert (output - expected).norm() < 2**-4 * expected.norm()


def test_experts_with_biases_keep_the_engines_kernel(warned: list[str]) -> None:
    x, w13, w2, (weights, ids, _) = problem()
    own = mock.Mock()
    steps = {"_prepare_fused_moe_run": lambda *_, **__: [None] * 7, "_fused_moe_kernel_sequence": own}
    with mock.patch.multiple(fused_moe, **steps), counting_ours() as calls:
        assert fused_moe.fused_experts_impl(x, w13, w2, weights, ids, randn(EXPERTS, 2 * INNER)) is own.return_value
    assert not calls
    assert "the experts have biases" in warned.pop()
