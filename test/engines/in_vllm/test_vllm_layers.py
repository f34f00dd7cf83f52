"""vLLM's activations and linear layers, eager and compiled, and what the plugin tells vLLM."""

import re
from collections.abc import Callable
from typing import Any

import kernel_mlir as km
import pytest
import torch
from engine_support import DEVICE, assert_close, counting_ours, own_kernels, randn, run_ours
from vllm import envs
from vllm.model_executor.layers import activation, layernorm, linear

ACTIVATIONS = {
    "silu": lambda: activation.SiluAndMul(compile_native=False),
    "gelu": activation.GeluAndMul,
    "gelu_tanh": lambda: activation.GeluAndMul("tanh"),
    "clamped": lambda: activation.SiluAndMulWithClamp(1.5, 1.702, 1.0, compile_native=False),
    "interleaved": lambda: activation.SwigluOAIAndMul(limit=1.5),
}


def test_one_line_says_what_was_replaced(lines_at_start: list[str]) -> None:
    (line,) = lines_at_start
    assert re.match(r"kernel-mlir \S+ in vLLM \S+: replaced prefill.*convolution.*; kept nothing", line)
    is_measured = not torch.cuda.is_available() or torch.cuda.get_device_capability() == (9, 0)
    assert ("(measured faster)" if is_measured else "(named, though not measured on ") in line


def test_graphs_are_cached_by_what_was_replaced() -> None:
    assert "activation" in envs.compile_factors()["KERNEL_MLIR_REPLACE"]


@pytest.mark.parametrize("make", ACTIVATIONS.values(), ids=ACTIVATIONS)
def test_an_activation(make: Callable[[], Any]) -> None:
    # In f32, the two kinds of gelu differ by far more than rounding does.
    layer, x = make(), randn(3, 5, 96, dtype=torch.float32, scale=2)
    torch.testing.assert_close(run_ours(lambda: layer(x)), layer.forward_native(x), rtol=1e-5, atol=1e-5)


def test_a_quantised_model_keeps_its_activation(config: Any, warned: list[str]) -> None:
    config.quant_config = object()
    layer, x = ACTIVATIONS["silu"](), randn(5, 96)
    with counting_ours() as calls:
        assert torch.equal(layer(x), layer.forward_native(x))
        layer(x)
    assert not calls
    assert "quantised model" in warned.pop()


def make_linear(inputs: int, outputs: int, bias: bool) -> Any:
    with torch.device(DEVICE):
        layer = linear.ColumnParallelLinear(inputs, outputs, bias=bias, return_bias=False)
    for parameter in layer.parameters():
        parameter.copy_(randn(*parameter.shape, scale=0.2))
    return layer


@pytest.mark.parametrize(("rows", "bias"), [((7,), False), ((2, 3), True), ((0,), False)])
def test_a_linear_layer(rows: tuple[int, ...], bias: bool) -> None:
    layer, x = make_linear(64, 96, bias), randn(*rows, 64)
    with own_kernels("vllm"):
        expected = layer(x)
    torch.testing.assert_close(run_ours(lambda: layer(x)), expected, rtol=2**-7, atol=2**-9)


def test_loading_a_linear_layer_builds_it_for_any_rows() -> None:
    layer = make_linear(128, 256, False)
    layer.quant_method.process_weights_after_loading(layer)
    before = km.statistics()
    for rows in (1, 100, 5000):
        assert km.inspect(km.gemm, randn(rows, 128), layer.weight.T).kernels
    assert km.statistics() == before


def test_layers_compile_into_one_graph_for_any_rows(warned: list[str]) -> None:
    """As vLLM compiles a model. The norm is one that we leave to vLLM, and that must not break the graph either."""
    norm = layernorm.RMSNormGated(48, group_size=16, device=DEVICE)
    model = torch.nn.Sequential(make_linear(64, 96, False), ACTIVATIONS["silu"](), norm)
    graphs = []
    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend=lambda g, _: graphs.append(g) or g)
    for rows in (7, 20):
        x = randn(rows, 64)
        with own_kernels("vllm"):
            expected = model(x)
        compiled(x)
        assert_close(run_ours(lambda x=x: compiled(x), calls=2), expected)
    (graph,) = graphs
    assert len(re.findall(r"torch\.ops\.kernel_mlir\.", graph.code)) == 2
    assert "the norm is over groups" in warned.pop()
