import copy
import importlib
import pickle
import runpy
import sys
import warnings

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
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 4, "moe_intermediate_size": 40}
"""Every token takes every expert, so that no rounding can change a route."""
MODELS = {
    "llama": {},
    "gemma": {"head_dim": 32},
    "phi3": {},
    "qwen3_5_text": DELTA,
    "qwen3_5_moe_text": DELTA | EXPERTS | {"shared_expert_intermediate_size": 32},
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
    assert "@rms_norm" in mlir
    assert ("@gated_delta_layer" in mlir) == name.startswith("qwen")
    assert ("@fused_experts" in mlir) == ("moe" in name)
    with pytest.raises(ValueError, match="calls no kernel_mlir op"):
        km.inspect(before, tokens)


def test_experts_that_do_anything_else_run_their_own_code():
    model = make("qwen3_5_moe_text")
    model.layers[1].mlp.experts._apply_gate = lambda both: both[..., :40]
    with pytest.warns(UserWarning, match="layers.1.mlp.experts: it has a gate of its own"):
        experts = km.accelerate(model).layers[0].mlp.experts.float()
    weights, ids = torch.rand(3, 4).topk(2)
    with pytest.warns(UserWarning, match="its input has type torch.float32"):
        assert experts(torch.randn(3, 64), ids, weights).dtype == torch.float32


@pytest.mark.filterwarnings("error:.*runs its original code")
@pytest.mark.parametrize("name", ["qwen3_5_text", "qwen3_next"])
def test_a_padded_batch_generates_the_same(name: str) -> None:
    config = transformers.AutoConfig.for_model(name, **SMALL, **MODELS[name], initializer_range=0.1)
    before = transformers.AutoModelForCausalLM.from_config(config).half().eval()
    mask = torch.arange(9) >= torch.tensor([[0], [7], [4]])
    given = {"input_ids": torch.randint(1, 64, (3, 9)) * mask, "attention_mask": mask.long()}
    given |= {"min_new_tokens": 4, "max_new_tokens": 4, "output_logits": True, "return_dict_in_generate": True}
    actual, expected = km.accelerate(copy.deepcopy(before)).generate(**given), before.generate(**given)
    assert torch.equal(actual.sequences, expected.sequences)
    assert_close(torch.stack(actual.logits), torch.stack(expected.logits).double(), 5e-3)


def test_a_reordered_cache_is_followed() -> None:
    """As in beam search."""
    before, tokens, order = make("qwen3_5_text"), torch.randint(1, 64, (3, 8)), torch.tensor([2, 2, 0])
    after = km.accelerate(copy.deepcopy(before))
    cache = after(tokens[:, :5], use_cache=True).past_key_values
    cache.reorder_cache(order)
    steps = [after(part, past_key_values=cache).last_hidden_state for part in tokens[order, 5:].split([1, 2], 1)]
    assert_close(torch.cat(steps, 1), before(tokens[order]).last_hidden_state[:, 5:].double(), 5e-3)


def test_a_cache_passes_between_the_whole_layer_and_its_rule_alone() -> None:
    before, tokens = make("qwen3_5_text"), torch.randint(1, 64, (2, 8))
    after, seen = km.accelerate(copy.deepcopy(before)), []
    cache = after(tokens[:, :5], use_cache=True).past_key_values
    after(tokens[:, 5:6], past_key_values=cache)
    hook = after.layers[0].linear_attn.norm.register_forward_hook(lambda *_: seen.append(True))
    with hook, pytest.warns(UserWarning, match="around its delta rule.*norm has a hook"):
        hooked = after(tokens[:, 6:7], past_key_values=cache).last_hidden_state
    last = after(tokens[:, 7:], past_key_values=cache).last_hidden_state
    assert seen == [True]
    assert_close(torch.cat([hooked, last], 1), before(tokens).last_hidden_state[:, 6:].double(), 5e-3)


@pytest.mark.parametrize("name", ["llama", "gemma"])
def test_a_norm_keeps_its_formula(name: str, monkeypatch: pytest.MonkeyPatch) -> None:
    plain, x = make(name).norm, torch.randn(3, 64).half() / 500
    plain.weight.normal_()
    switched = km.accelerate(copy.deepcopy(plain))
    assert_close(switched(x), plain(x).double(), 1e-3)
    assert uses_our_ops(switched, x)
    own = type(plain).forward
    monkeypatch.setattr(type(plain), "forward", lambda self, x: own(self, x - x.mean(-1, keepdim=True)))
    with pytest.warns(UserWarning, match="not a plain RMSNorm"):
        km.accelerate(plain)


def test_a_switched_layer_compiles_with_our_ops():
    def backend(graph, inputs):
        ops.extend(str(node.target) for node in graph.graph.nodes)
        return graph

    ops, layer, x = [], km.accelerate(make("qwen3_5_text")).layers[0].linear_attn, torch.randn(1, 9, 64).half()
    assert torch.equal(torch.compile(layer, fullgraph=True, backend=backend)(x), layer(x))
    assert any("kernel_mlir.gated_delta_layer" in op for op in ops)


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


@pytest.mark.parametrize("flags", [[], ["--experts"]], ids=str)
def test_the_example(flags, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["accelerate_qwen.py", "--tiny", "--tokens=100", *flags])
    runpy.run_path(str(EXAMPLES / "accelerate_qwen.py"), run_name="__main__")
    assert "after: " in capsys.readouterr().out


def test_the_layers_that_are_left_alone_are_named():
    model = make("llama")
    model.layers[1].mlp.act_fn = torch.nn.Tanh()
    with pytest.warns(UserWarning, match=r"left alone layers\.1\.mlp: act_fn is a Tanh") as caught:
        km.accelerate(model)
    assert "layers.0" not in str(caught[0].message)
    assert [hasattr(layer.mlp, "uses_kernel_mlir") for layer in model.layers] == [True, False]


def layer_pair(kind):
    """A switched layer, and the same one as it was."""
    plain = getattr(make("qwen3_5_text").layers[0], kind)
    return km.accelerate(copy.deepcopy(plain)), plain


def uses_our_ops(layer, x):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return bool(km._inspect.steps_of(layer, x))


class Doubled(torch.Tensor):
    """A weight whose data is not its value, as a quantised one's is not."""

    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        if function is torch.nn.functional.linear:
            return 2 * function(args[0], args[1].as_subclass(torch.Tensor))
        return super().__torch_function__(function, types, args, kwargs)


def offload(linear):
    """As Hugging Face's hooks do: the weight exists only within the child's `forward`."""
    weight, linear.weight = linear.weight, torch.nn.Parameter(linear.weight.to("meta"), requires_grad=False)
    linear.forward = lambda x: torch.nn.functional.linear(x, weight)


def parameter(tensor):
    return torch.nn.Parameter(tensor, requires_grad=False)


CHANGES = {
    "is a Sequential": lambda m: setattr(m, "up_proj", torch.nn.Sequential(m.up_proj, torch.nn.Tanh())),
    "is a Tanh": lambda m: setattr(m, "act_fn", torch.nn.Tanh()),
    "gate_proj has a hook": lambda m: m.gate_proj.register_forward_pre_hook(lambda _, inputs: 2 * inputs[0]),
    "act_fn has a hook": lambda m: m.act_fn.register_forward_hook(lambda _, inputs, output: -output),
    "has a bias": lambda m: setattr(m.up_proj, "bias", parameter(torch.ones(96).half())),
    "is a Doubled": lambda m: setattr(m.up_proj, "weight", parameter(m.up_proj.weight.data.as_subclass(Doubled))),
    "Parametrized": lambda m: torch.nn.utils.parametrize.register_parametrization(m.up_proj, "weight", torch.nn.ReLU()),
    "as offloading does": lambda m: offload(m.gate_proj),
}


@pytest.mark.parametrize("reason", CHANGES)
def test_a_change_after_the_switch_takes_effect(reason):
    (switched, plain), x = layer_pair("mlp"), torch.randn(9, 64).half()
    for mlp in (switched, plain):
        CHANGES[reason](mlp)
    with pytest.warns(UserWarning, match=reason):
        assert torch.equal(switched(x), plain(x))


def test_changes_that_our_op_follows():
    (switched, plain), x = layer_pair("mlp"), torch.randn(9, 64).half()
    with switched.up_proj.register_forward_hook(lambda *_: None):
        assert not uses_our_ops(switched, x)
    switched.gate_proj = plain.gate_proj = torch.nn.Linear(64, 96, bias=False).half().requires_grad_(False)
    for mlp in (switched, plain):
        mlp.act_fn = torch.nn.ReLU()
        mlp.down_proj.register_forward_hook(lambda _, inputs, output: -output)
    assert_close(switched(x=x), plain(x).double(), 3e-3)
    assert uses_our_ops(switched, x)


def test_a_global_hook_sees_every_child():
    (switched, _), seen = layer_pair("mlp"), []
    hook = torch.nn.modules.module.register_module_forward_hook(lambda module, *_: seen.append(module))
    with hook, pytest.warns(UserWarning, match="global module hook"):
        switched(torch.randn(9, 64).half())
    assert set(seen) == set(switched.modules())


def test_a_setting_that_forward_reads_stays_live():
    class Scaled(importlib.import_module("transformers.models.llama.modeling_llama").LlamaMLP):
        def forward(self, x):
            y = super().forward(x)
            return y if self.config.pretraining_tp == 1 else -y

    mlp, x = km.accelerate(Scaled(transformers.LlamaConfig(**SMALL)).requires_grad_(False)), torch.randn(9, 64)
    assert uses_our_ops(mlp, x)
    before, mlp.config.pretraining_tp = mlp(x), 2
    with pytest.warns(UserWarning, match="config.pretraining_tp has changed"):
        assert_close(mlp(x), -before.double(), 1e-5)


@pytest.mark.parametrize("kind", ["mlp", "linear_attn"])
class TestEitherKind:
    x = torch.randn(2, 9, 64, generator=torch.Generator().manual_seed(0)).half()

    def test_a_copy_uses_its_own_weights(self, kind):
        switched, plain = layer_pair(kind)
        last = "down_proj" if kind == "mlp" else "out_proj"
        replica = switched._replicate_for_data_parallel()
        replica._parameters = dict(switched._parameters)
        for other in (copy.deepcopy(switched), pickle.loads(pickle.dumps(switched)), replica):
            setattr(other, last, copy.deepcopy(getattr(plain, last)))
            getattr(other, last).weight.neg_()
            assert_close(other(self.x), -plain(self.x).double(), 5e-3)
            assert uses_our_ops(other, self.x)

    @pytest.mark.filterwarnings("ignore:.*runs its original code")
    @pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
    def test_wider_types(self, kind, dtype):
        switched, plain = (layer.to(dtype) for layer in layer_pair(kind))
        assert_close(switched(self.x.to(dtype)), plain(self.x.to(dtype)).double(), 1e-5)

    def test_autocast(self, kind):
        switched, plain = (layer.float() for layer in layer_pair(kind))
        with torch.autocast("cpu", dtype=torch.bfloat16):
            actual, expected = switched(self.x.float()), plain(self.x.float())
            assert uses_our_ops(switched, self.x.float())
        assert actual.dtype == expected.dtype
        assert_close(actual, expected.double(), 2e-2)

    def test_gradients(self, kind):
        switched, plain = (layer.requires_grad_() for layer in layer_pair(kind))
        with pytest.warns(UserWarning, match="a gradient is wanted"):
            switched(self.x).sum().backward()
        plain(self.x).sum().backward()
        assert all(torch.equal(a.grad, b.grad) for a, b in zip(switched.parameters(), plain.parameters()))

    def test_a_later_patch_of_the_class(self, kind, monkeypatch):
        switched, plain = layer_pair(kind)
        monkeypatch.setattr(type(plain), "forward", lambda self, x: -x)
        with pytest.warns(UserWarning, match="forward of its class"):
            assert torch.equal(switched(self.x), -self.x)

    @pytest.mark.parametrize("strict", [False, True])
    def test_export(self, kind, strict):
        switched, plain = layer_pair(kind)
        shapes = [{0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}]
        exported = torch.export.export(switched, (self.x,), dynamic_shapes=shapes, strict=strict)
        assert "kernel_mlir" in str(exported.graph)
        x = torch.randn(3, 70, 64).half()
        assert_close(exported.module()(x), plain(x).double(), 5e-3)


def test_a_compiled_mlp_follows_a_replaced_child():
    (switched, plain), x = layer_pair("mlp"), torch.randn(9, 64).half()
    compiled = torch.compile(switched, fullgraph=True, backend="eager")
    assert torch.equal(compiled(x), switched(x))
    switched.act_fn = plain.act_fn = torch.nn.Tanh()
    with pytest.warns(UserWarning, match="is a Tanh"):
        assert torch.equal(compiled(x), plain(x))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_torchscript_takes_the_original():
    (switched, plain), x = layer_pair("mlp"), torch.randn(9, 64).half()
    assert torch.equal(torch.jit.script(switched)(x), plain(x))
    assert uses_our_ops(switched, x)


@pytest.mark.filterwarnings("error:.*(is ignored|runs its original code)")
@pytest.mark.parametrize("through", ["forward", "generate"])
def test_warmup_covers_generate(through, monkeypatch):
    config = transformers.AutoConfig.for_model("qwen3_5_text", **SMALL, **DELTA)
    model = km.accelerate(transformers.AutoModelForCausalLM.from_config(config).half().eval())
    # Each module that a call needs, on any backend, is asked for by its text.
    asked, load = set(), km._programs.load
    monkeypatch.setattr(km._programs, "load", lambda text, *rest: asked.add(text) or load(text, *rest))
    with km.options(seed=1 + len(through)):
        settings = {"max_new_tokens": 1, "do_sample": True} if through == "generate" else {"use_cache": False}
        km.warmup(getattr(model, through), torch.randint(1, 64, (1, 8)), **settings)
        warm = asked.copy()
        asked.clear()
        for shape in ((1, 5), (1, 1), (3, 70)):
            model.generate(torch.randint(1, 64, shape), min_new_tokens=2, max_new_tokens=2)
    assert sum("@gated_delta_layer" in text for text in asked) == 2
    assert asked <= warm
