"""vLLM's Qwen layer, on batches from its own metadata builder, with our kernels and with its Triton ones."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import kernel_mlir as km
import pytest
import torch
from engine_support import DEVICE, HALF, assert_close, counting_ours, integers, own_kernels, randn, run_ours
from transformers import Qwen3NextConfig
from vllm.forward_context import ForwardContext, override_forward_context
from vllm.model_executor.layers.mamba.gdn import qwen_gdn_linear_attn as gdn
from vllm.v1.attention.backend import CommonAttentionMetadata
from vllm.v1.attention.backends import gdn_attn
from vllm.v1.kv_cache_interface import MambaSpec

SLOTS, HEADS, WIDTH = 16, 2, 64
NAME = "model.layers.0.linear_attn"


@dataclasses.dataclass
class Request:
    tokens: int
    slots: Sequence[int]
    seen: int = 0
    accepted: int | None = None
    """Of the last step's tokens, if it speculates."""


class Served:
    """A layer, its cache and its metadata builder."""

    def __init__(self, config: Any, drafts: int = 0, width: int = WIDTH, **changes: Any) -> None:
        sizes = {"linear_key_head_dim": width, "linear_value_head_dim": width, "hidden_size": 64}
        model = Qwen3NextConfig(linear_num_key_heads=1, linear_num_value_heads=HEADS, **sizes, **changes)
        config.model_config = SimpleNamespace(dtype=HALF, hf_text_config=model)
        config.cache_config.enable_prefix_caching = False
        config.cache_config.mamba_ssm_cache_dtype = "float32"
        with torch.device(DEVICE):
            self.layer = layer = gdn.QwenGatedDeltaNetAttention(model, config, NAME)
        for parameter in layer.parameters():
            parameter.copy_(randn(*parameter.shape, scale=0.3))
        layer.A_log -= 3
        layer.num_spec = drafts
        spec = MambaSpec(block_size=4096, shapes=layer.get_state_shape(), dtypes=layer.get_state_dtype())
        self.builder = gdn_attn.GDNAttentionMetadataBuilder(spec, [NAME], config, torch.device(DEVICE))
        self.builder.num_spec, self.builder.use_spec_decode = drafts, drafts > 0
        # As vLLM lays it out: a slot is one page, with the convolution's state and then the delta rule's.
        self.pages = torch.zeros(SLOTS, spec.page_size_bytes, dtype=torch.uint8, device=DEVICE)
        sizes = [torch.Size(shape).numel() * dtype.itemsize for shape, dtype in zip(spec.shapes, spec.dtypes)]
        parts = zip(self.pages.split(sizes, 1), spec.shapes, spec.dtypes)
        layer.kv_cache = [part.view(dtype).unflatten(1, shape) for part, shape, dtype in parts]
        for pool in layer.kv_cache:
            pool.copy_(randn(*pool.shape, dtype=torch.float32, scale=0.3))

    def step(self, requests: Sequence[Request]) -> Callable[[], torch.Tensor]:
        starts = torch.tensor([0, *itertools.accumulate(r.tokens for r in requests)], dtype=torch.int32)
        lengths = torch.tensor([r.seen + r.tokens for r in requests], dtype=torch.int32)
        tokens = int(starts[-1])
        batch = CommonAttentionMetadata(
            query_start_loc=starts.to(DEVICE),
            query_start_loc_cpu=starts,
            seq_lens=lengths.to(DEVICE),
            seq_lens_cpu_upper_bound=lengths,
            num_reqs=len(requests),
            num_actual_tokens=tokens,
            max_query_len=max(r.tokens for r in requests),
            max_seq_len=int(lengths.max()),
            block_table_tensor=integers([[*r.slots, 0, 0, 0][:4] for r in requests]),
            slot_mapping=integers([0] * tokens),
        )
        drafts = torch.tensor([r.tokens - 1 if r.accepted else -1 for r in requests], dtype=torch.int32)
        metadata = self.builder.build(0, batch, integers([r.accepted or 1 for r in requests]), drafts)
        context = ForwardContext(no_compile_layers={NAME: self.layer}, attn_metadata={NAME: metadata}, slot_mapping={})
        qkv, gates = randn(tokens, self.layer.conv_dim), randn(tokens, 2 * HEADS)

        def run() -> torch.Tensor:
            output = qkv.new_zeros(tokens, HEADS, self.layer.head_v_dim)
            with override_forward_context(context):
                # The convolution writes over its input.
                self.layer._forward_core(qkv.clone(), *gates.chunk(2, 1), output)
            return output

        return run

    def compare(self, requests: Sequence[Request], calls: int, backend: str = "triton") -> None:
        run, before, (histories, states) = self.step(requests), self.pages.clone(), self.layer.kv_cache
        old_states = states.clone()
        with own_kernels("vllm"):
            expected, expected_histories, expected_states = run(), histories.clone(), states.clone()
        self.pages.copy_(before)
        self.layer.gdn_prefill_backend = backend
        output = run_ours(run, self.pages, calls=calls)
        # vLLM leaves the output of padding unspecified.
        is_real = torch.tensor([r.slots[0] != 0 for r in requests for _ in range(r.tokens)])
        assert_close(output[is_real], expected[is_real])
        assert torch.equal(histories, expected_histories)
        for slot in range(SLOTS):
            if torch.equal(expected_states[slot], old_states[slot]):
                assert torch.equal(states[slot], old_states[slot])
            else:
                assert_close(states[slot], expected_states[slot])


PREFILLS = [Request(70, [3]), Request(9, [5], seen=100)]
DECODES = [Request(1, [7], seen=10), Request(1, [2], seen=99)]
PADDING = Request(1, [0], seen=1)
SPECULATIONS = [Request(3, [8, 9, 10], seen=20, accepted=2), Request(2, [13, 12, 11], seen=20, accepted=3)]


@pytest.mark.parametrize("backend", ["flashinfer", "triton"])
def test_prefills_beside_decodes(config: Any, backend: str) -> None:
    Served(config).compare([*DECODES, *PREFILLS], calls=3, backend=backend)


def test_decoding_leaves_the_null_slot_alone(config: Any) -> None:
    Served(config).compare([*DECODES, PADDING, PADDING], calls=2)


def test_decoding_with_negative_eigenvalues(config: Any) -> None:
    Served(config, linear_allow_neg_eigval=True).compare([*DECODES, PADDING], calls=2)


def test_speculation(config: Any, warned: list[str]) -> None:
    served = Served(config, drafts=2)
    served.compare([*SPECULATIONS, Request(3, [0, 0, 0], seen=1, accepted=1)], calls=1)
    assert "window of drafts" in warned.pop()


def test_speculation_beside_a_prefill(config: Any, warned: list[str]) -> None:
    Served(config, drafts=2).compare([SPECULATIONS[0], PREFILLS[1], SPECULATIONS[1]], calls=3, backend="flashinfer")
    assert "window of drafts" in warned.pop()


def test_speculation_is_led_past_the_fused_cuda_kernel(config: Any, monkeypatch: pytest.MonkeyPatch) -> None:
    layer = Served(config, drafts=2).layer
    layer.gdn_decode_kernel = "cuda"
    monkeypatch.setattr(gdn, "supports_fused_mtp_decode", lambda: True)
    counts = {"num_decodes": 0, "num_spec_decodes": 1}
    metadata = SimpleNamespace(spec_sequence_masks=True, spec_state_indices_tensor=integers([[1, 2, 3]]), **counts)
    with own_kernels("vllm"):
        assert layer._can_use_fused_gdn_mtp_decode(metadata)
    assert not layer._can_use_fused_gdn_mtp_decode(metadata)


def prefill_inputs(tokens: int) -> dict[str, torch.Tensor]:
    q, k = (torch.nn.functional.normalize(randn(1, tokens, 1, WIDTH).float(), dim=-1).to(HALF) for _ in range(2))
    g, beta = (randn(1, tokens, HEADS, dtype=torch.float32).sigmoid() for _ in range(2))
    return {"q": q, "k": k, "v": randn(1, tokens, HEADS, WIDTH), "g": g.log() / 16, "beta": beta}


@pytest.mark.parametrize("backend", ["flashinfer", "triton"])
def test_checkpoints_for_the_prefix_cache(backend: str) -> None:
    lengths, offsets = [130, 10, 70], [128, 0, 64]
    inputs = prefill_inputs(sum(lengths)) | {"cu_seqlens": integers([0, *itertools.accumulate(lengths)])}
    inputs |= {"output_final_state": True, "use_qk_l2norm_in_kernel": False}
    states, expected, checkpoints = (randn(3, HEADS, WIDTH, WIDTH, dtype=torch.float32) for _ in range(3))
    untouched = checkpoints[1].clone()
    triton = inputs | {"initial_state": states.clone(), "checkpoint_offsets": integers(offsets)}
    with own_kernels("vllm"):
        own_output, own_states = gdn.fla_chunk_gated_delta_rule(**triton, checkpoint_state=expected)
    if backend == "triton":
        rows = [0, 1, 2]
        output, states = run_ours(lambda: gdn.fla_chunk_gated_delta_rule(**triton, checkpoint_state=checkpoints))
        assert torch.equal(checkpoints[1], untouched)
    else:
        every, starts, rows, slots = gdn_attn.plan_flashinfer_checkpoints(offsets, lengths)
        inputs |= {"g": inputs["g"].exp(), "initial_state": states, "state_checkpoints": checkpoints[:2]}
        inputs |= {"state_indices": integers([0, 1, 2]), "output_state_indices": integers([0, 1, 2])}
        inputs |= {"checkpoint_cu_starts": integers(starts, torch.int64), "checkpoint_every_n_tokens": every}
        inputs |= {"checkpoint_state_indices": integers(slots, torch.int64)}
        output, _ = run_ours(lambda: gdn.fi_chunk_gated_delta_rule(**inputs), states)
    assert_close(output, own_output)
    assert_close(states, own_states)
    for sequence in (0, 2):
        assert_close(checkpoints[rows[sequence]], expected[sequence])


def test_nothing_is_compiled_after_the_warm_up(config: Any, monkeypatch: pytest.MonkeyPatch) -> None:
    """vLLM profiles with no metadata, and runs a decode step before it captures one."""
    served = Served(config, width=32)
    layer = served.layer
    layer.gdn_prefill_backend, layer._exports_checkpoints = "flashinfer", False
    layer.chunk_gated_delta_rule._forward_method = layer.chunk_gated_delta_rule.forward_cuda
    monkeypatch.setattr(torch.accelerator, "empty_cache", lambda: None)
    layer._warmup_prefill_kernels(randn(8, layer.conv_dim), 0)
    served.step(DECODES)()
    before = km.statistics()
    for requests in (PREFILLS, PREFILLS[1:], DECODES[:1], [*DECODES, PADDING], [*DECODES, PREFILLS[1]]):
        with counting_ours() as calls:
            served.step(requests)()
        assert calls
        assert km.statistics() == before, requests


def test_a_width_that_we_lack_keeps_the_engines_kernel(config: Any, warned: list[str]) -> None:
    served = Served(config, width=16)
    run, before = served.step(DECODES), served.pages.clone()
    with own_kernels("vllm"):
        expected = run()
    for _ in range(2):
        served.pages.copy_(before)
        assert_close(run(), expected, 1)
    assert "keeps its own decode kernel" in (line := warned.pop())
    assert "32" in line


@pytest.mark.parametrize("gate", ["silu", "sigmoid"])
def test_the_gated_norm(config: Any, gate: str) -> None:
    layer = Served(config, output_gate_type=gate).layer
    x, z = randn(5, HEADS, WIDTH), randn(5, 3 * HEADS, WIDTH)[:, -HEADS:]
    expected = layer.norm.forward_native(x, z)
    assert_close(run_ours(lambda: layer.norm(x, z)), expected, 1)
    run_ours(lambda: layer._rms_norm_gated_cuda(x, z, x), x)
    assert_close(x, expected, 1)
