import copy
import importlib
import runpy
import sys

import kernel_mlir as km
import pytest
import torch
from oracle import assert_close
from support import EXAMPLES

transformers = pytest.importorskip("transformers")

SMALL = {"vocab_size": 64, "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "pad_token_id": 0}
SMALL |= {"num_attention_heads": 2, "num_key_value_heads": 2}
DELTA = {"linear_num_key_heads": 1, "linear_num_value_heads": 2, "linear_key_head_dim": 32, "linear_value_head_dim": 64}
DELTA |= {"layer_types": ["linear_attention", "full_attention"]}
MODELS = {
    "llama": {},
    "gemma": {"head_dim": 32},
    "phi3": {},
    "qwen3_5_text": DELTA,
    "qwen3_next": DELTA | {"mlp_only_layers": [0, 1]},
}


def make(name):
    config = transformers.AutoConfig.for_model(name, **SMALL, **MODELS[name], initializer_range=0.1)
    return transformers.AutoModel.from_config(config).half().eval().requires_grad_(False)


def prefill_then_decode(model, tokens):
    first = model(tokens[:, :-1], use_cache=True)
    second = model(tokens[:, -1:], past_key_values=first.past_key_values)
    return torch.cat([first.last_hidden_state, second.last_hidden_state], dim=1)


@pytest.mark.parametrize("name", MODELS)
def test_outputs_stay_the_same(name):
    before, tokens = make(name), torch.randint(1, 64, (2, 70))
    after = copy.deepcopy(before)
    assert km.accelerate(km.accelerate(after)) is after
    assert_close(prefill_then_decode(after, tokens), prefill_then_decode(before, tokens).double(), 5e-3)
    assert after.state_dict().keys() == before.state_dict().keys()

    mlir = km.inspect(after, tokens).mlir
    assert "@gated_gemm" in mlir
    assert ("@delta_rule" in mlir) == name.startswith("qwen")
    with pytest.raises(ValueError, match="calls no kernel_mlir op"):
        km.inspect(before, tokens)


def test_a_switched_layer_compiles_with_our_ops():
    def backend(graph, inputs):
        ops.extend(str(node.target) for node in graph.graph.nodes)
        return graph

    ops, layer, x = [], km.accelerate(make("qwen3_5_text")).layers[0].linear_attn, torch.randn(1, 9, 64).half()
    assert torch.equal(torch.compile(layer, fullgraph=True, backend=backend)(x), layer(x))
    assert any("kernel_mlir.delta_rule" in op for op in ops)


def test_an_mlp_that_does_anything_else_is_left_alone():
    base = importlib.import_module("transformers.models.llama.modeling_llama").LlamaMLP

    class Clamped(base):
        def forward(self, x):
            return self.down_proj(self.act_fn(self.gate_proj(x).clamp(max=7)) * self.up_proj(x))

    config = transformers.LlamaConfig(**SMALL)
    hooked = base(config)
    hooked.up_proj.register_forward_hook(lambda module, inputs, output: 2 * output)
    for mlp in (Clamped(config), hooked, base(transformers.LlamaConfig(**SMALL, mlp_bias=True))):
        with pytest.warns(UserWarning, match="has no layer"):
            km.accelerate(mlp)


def test_the_example(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["accelerate_qwen.py", "--tiny", "--tokens=100"])
    runpy.run_path(str(EXAMPLES / "accelerate_qwen.py"), run_name="__main__")
    assert "after: " in capsys.readouterr().out
