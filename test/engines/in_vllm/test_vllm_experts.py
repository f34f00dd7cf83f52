"""vLLM's methods for experts choose their backend, load their weights, and run ours.

Its own kernels for experts need its compiled library, so the reference is each expert through vLLM's activation.
"""

from typing import Any
from unittest import mock

import kernel_mlir as km
import pytest
import torch
from engine_support import DEVICE, HALF, assert_close, counting_ours, in_blocks, integers, own_kernels, randn, run_ours
from vllm.model_executor.layers import activation as activations
from vllm.model_executor.layers.fused_moe import config as moe
from vllm.model_executor.layers.fused_moe import modular_kernel
from vllm.model_executor.layers.fused_moe.activation import MoEActivation
from vllm.model_executor.layers.fused_moe.experts.triton_moe import TritonExperts
from vllm.model_executor.layers.fused_moe.oracle import fp8, unquantized
from vllm.model_executor.layers.fused_moe.unquantized_fused_moe_method import UnquantizedFusedMoEMethod
from vllm.model_executor.layers.quantization.utils import quant_utils
from vllm.platforms import current_platform

EXPERTS, HIDDEN, INNER = 3, 256, 128
IDS = [[0, 2], [2, 1], [1, -1], [2, 0], [0, 1]]


def on_hopper() -> Any:
    return mock.patch.multiple(
        current_platform,
        is_cuda=lambda: True,
        is_cuda_alike=lambda: True,
        is_device_capability=lambda capability: capability == 90,
        is_device_capability_family=lambda capability: capability == 90,
        has_device_capability=lambda capability: True,
    )


def make_config(activation: str = "silu", **changes: Any) -> Any:
    return moe.FusedMoEConfig(
        num_experts=EXPERTS,
        experts_per_token=2,
        hidden_dim=HIDDEN,
        intermediate_size=INNER,
        num_local_experts=EXPERTS,
        num_logical_experts=EXPERTS,
        activation=MoEActivation(activation),
        device=DEVICE,
        routing_method=moe.RoutingMethodType.Renormalize,
        moe_parallel_config=moe.FusedMoEParallelConfig.make_no_parallel(),
        in_dtype=HALF,
        **changes,
    )


def load(config: Any) -> tuple[Any, Any]:
    """The method, and a layer with what it reads of `RoutedExperts`."""
    layer = torch.nn.Module()
    vars(layer).update(moe_config=config, activation=config.activation, global_num_experts=EXPERTS, expert_map=None)
    vars(layer).update(apply_router_weight_on_input=False, _expert_routing_tables=lambda: None)
    with on_hopper():
        method = UnquantizedFusedMoEMethod(config)
    with torch.device(DEVICE):
        method.create_weights(layer, EXPERTS, HIDDEN, INNER, HALF)
    for parameter in layer.parameters():
        parameter.copy_(randn(*parameter.shape, scale=0.1))
    method.process_weights_after_loading(layer)
    return method, layer


def reference(x: Any, w13: Any, w2: Any, weights: Any, ids: list[list[int]], activation: Any) -> torch.Tensor:
    result = torch.zeros_like(x, dtype=torch.float32)
    for token, choices in enumerate(ids):
        for weight, expert in zip(weights[token], choices):
            if expert >= 0:
                hidden = activation.forward_native(w13[expert].float() @ x[token].float())
                result[token] += weight * (w2[expert].float() @ hidden)
    return result.to(x.dtype)


def routes(top: int = 2) -> tuple[torch.Tensor, torch.Tensor]:
    return randn(len(IDS), HIDDEN), randn(len(IDS), top, dtype=torch.float32).sigmoid()


GATES = {
    "silu": ({}, activations.SiluAndMul),
    "gelu_tanh": ({"swiglu_limit": 1.0}, lambda: activations.GeluAndMul("tanh")),
    "swigluoai_uninterleave": (
        {"swiglu_limit": 1.0, "swiglu_alpha": 1.702, "swiglu_beta": 1.0},
        lambda: activations.SiluAndMulWithClamp(1.0, 1.702, 1.0),
    ),
}


@pytest.mark.parametrize("activation", GATES)
def test_unquantised_experts(activation: str) -> None:
    changes, make_activation = GATES[activation]
    (method, layer), (x, weights), ids = load(make_config(activation, **changes)), routes(), integers(IDS)
    expected = reference(x, layer.w13_weight, layer.w2_weight, weights, IDS, make_activation())
    assert_close(run_ours(lambda: method.apply(layer, x, weights, ids, None, None)), expected)


def test_a_rank_with_some_of_the_experts() -> None:
    (method, layer), (x, weights) = load(make_config()), routes()
    layer.expert_map, layer.global_num_experts = integers([-1, 1, -1, 0, 2]), 5
    ids, local = integers([[0, 4], [3, 1], [2, 0], [-1, 1], [4, 3]]), [[-1, 2], [0, 1], [-1, -1], [-1, 1], [2, 0]]
    expected = reference(x, layer.w13_weight, layer.w2_weight, weights, local, activations.SiluAndMul())
    assert_close(run_ours(lambda: method.apply(layer, x, weights, ids, None, None)), expected)


def test_routing_weights_on_the_input() -> None:
    (method, layer), (x, weights), first = load(make_config()), routes(1), [row[:1] for row in IDS]
    layer.apply_router_weight_on_input, ids = True, integers(first)
    scaled, ones = x * weights.to(HALF), torch.ones_like(weights)
    expected = reference(scaled, layer.w13_weight, layer.w2_weight, ones, first, activations.SiluAndMul())
    assert_close(run_ours(lambda: method.apply(layer, x, weights, ids, None, None)), expected)


def test_block_scaled_experts() -> None:
    w13, w13_scale, w13_meant = in_blocks(randn(EXPERTS, 2 * INNER, HIDDEN, scale=0.1))
    w2, w2_scale, w2_meant = in_blocks(randn(EXPERTS, HIDDEN, INNER, scale=0.1))
    quantisation = moe.fp8_w8a8_moe_quant_config(w1_scale=w13_scale, w2_scale=w2_scale, block_shape=[128, 128])
    kernel = fp8.make_fp8_moe_kernel(quantisation, make_config(), TritonExperts, fp8.Fp8MoeBackend.TRITON)
    (x, weights), ids = routes(), integers(IDS)
    output = run_ours(lambda: kernel.apply(x, w13, w2, weights, ids, MoEActivation.SILU, EXPERTS, None, False))
    expected = reference(x, w13_meant, w2_meant, weights, IDS, activations.SiluAndMul())
    # The input and the hidden rows are rounded to e4m3, each element by at most 2^-4.
    assert (output.float() - expected.float()).norm() < 2**-4 * expected.float().norm()


def test_the_first_call_builds_the_experts_for_any_rows() -> None:
    (method, layer), (x, weights), ids = load(make_config("gelu")), routes(), integers(IDS)
    method.apply(layer, x, weights, ids, None, None)
    before = km.statistics()
    for times in (20, 2000):
        routed = (x.repeat(times, 1), layer.w13_weight, layer.w2_weight, weights.repeat(times, 1), ids.repeat(times, 1))
        assert km.inspect(km.fused_experts, *routed, activation="gelu").kernels
    assert km.statistics() == before


def test_only_experts_that_suit_us_change_backend() -> None:
    blocks = (quant_utils.kFp8Static128BlockSym, quant_utils.kFp8Dynamic128Sym)
    tensors = (quant_utils.kFp8StaticTensorSym, quant_utils.kFp8StaticTensorSym)

    def first_choices() -> list[str]:
        orders = [unquantized._get_priority_backends(c) for c in (make_config(), make_config(has_bias=True))]
        orders += [fp8._get_priority_backends(make_config(), *keys) for keys in (blocks, tensors)]
        return [order[0].name for order in orders]

    with mock.patch.multiple(current_platform, is_cuda=lambda: True):
        with own_kernels("vllm"):
            own = first_choices()
        assert "TRITON" not in own
        assert first_choices() == ["TRITON", own[1], "TRITON", own[3]]


def test_experts_with_biases_keep_the_engines_kernel(warned: list[str]) -> None:
    (method, layer), (x, weights) = load(make_config(has_bias=True, moe_backend="triton")), routes()
    with mock.patch.object(modular_kernel.FusedMoEKernelModularImpl, "apply") as own, counting_ours() as calls:
        assert method.apply(layer, x, weights, integers(IDS), None, None) is own.return_value
    assert not calls
    assert "the experts have biases" in warned.pop()
