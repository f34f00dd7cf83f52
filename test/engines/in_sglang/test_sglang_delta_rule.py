"""SGLang's classes for the gated delta rule, with our kernels and with its Triton ones."""

import itertools
from types import SimpleNamespace
from typing import Any

import kernel_mlir as km
import pytest
import torch
from engine_support import DEVICE, HALF, assert_close, counting_ours, integers, own_kernels, randn, run_ours
from sglang.kernels.ops.attention.fla.layernorm_gated import RMSNorm
from sglang.srt.layers.attention.linear import gdn_backend
from sglang.srt.layers.attention.linear.kernels.gdn_flashinfer import FlashInferGDNKernel
from sglang.srt.layers.attention.linear.kernels.gdn_triton import TritonGDNKernel

SLOTS, HEADS, WIDTH = 6, 2, 64


def flashinfer_kernel() -> Any:
    """As on Hopper. Its constructor only looks for FlashInfer."""
    kernel = object.__new__(FlashInferGDNKernel)
    kernel._prefill_needs_fp32_state = True
    return kernel


def make_pool(width: int = WIDTH) -> torch.Tensor:
    return randn(SLOTS, HEADS, width, width, dtype=torch.float32, scale=0.3)


def prefill(lengths: list[int], slots: list[int], width: int = WIDTH) -> dict[str, Any]:
    tokens = sum(lengths)
    q, k, v = randn(1, tokens, 2 + HEADS, width).split([1, 1, HEADS], 2)
    g, beta = (randn(1, tokens, HEADS, dtype=torch.float32).sigmoid() for _ in range(2))
    batch = {"cache_indices": integers(slots), "query_start_loc": integers([0, *itertools.accumulate(lengths)])}
    return {"q": q, "k": k, "v": v, "g": g.log() / 16, "beta": beta, **batch}


def assert_same_pools(ours: torch.Tensor, own: torch.Tensor, before: torch.Tensor, used: set[int]) -> None:
    for slot in range(SLOTS):
        if slot in used:
            assert_close(ours[slot], own[slot])
        else:
            assert torch.equal(ours[slot], before[slot])


@pytest.mark.parametrize("make", [flashinfer_kernel, TritonGDNKernel], ids=["flashinfer", "triton"])
def test_prefill(make: Any) -> None:
    kernel, batch, before = make(), prefill([70, 9, 3], [4, 2, 0]), make_pool()
    pool, own_pool = before.clone(), before.clone()
    with own_kernels("sglang"):
        expected = TritonGDNKernel().extend(**batch, ssm_states=own_pool)[0]
    output, _, _ = run_ours(lambda: kernel.extend(**batch, ssm_states=pool, needs_track_state=False, layer_id=0), pool)
    assert_close(output[:, :79], expected[:, :79])
    assert_same_pools(pool, own_pool, before, {4, 2})


def test_prefill_with_checkpoints_into_a_given_output() -> None:
    batch, pool, output = prefill([130, 70], [1, 5]), make_pool(), randn(1, 200, HEADS, WIDTH)
    with own_kernels("sglang"):
        expected, _, before_each_chunk = TritonGDNKernel().extend(**batch, ssm_states=pool.clone())
    batch |= {"state_checkpoint_cu_starts": integers([0, 2, 3], torch.int64), "num_state_checkpoints": 3}
    batch |= {"state_checkpoint_every_n_tokens": 64, "output": output}
    _, _, checkpoints = run_ours(lambda: flashinfer_kernel().extend(**batch, ssm_states=pool), pool)
    assert_close(output, expected)
    assert_close(checkpoints, before_each_chunk[:, [1, 2, 4]].float())


def test_nothing_is_compiled_after_the_warm_up() -> None:
    kernel, sizes = flashinfer_kernel(), {"num_qk_heads": 1, "num_v_heads": HEADS, "head_k_dim": 32, "head_v_dim": 32}
    types = {"io_dtype": HALF, "pool_state_dtype": torch.float32}
    assert kernel.prewarm_extend(**sizes, **types, checkpoint_every_n_tokens=64, device=torch.device(DEVICE)) == 2
    before = km.statistics()
    checkpoints = {"state_checkpoint_cu_starts": integers([0, 1], torch.int64), "state_checkpoint_every_n_tokens": 64}
    for lengths, count in (([1], 0), ([70], 1), ([3, 1, 20], 0)):
        batch = prefill(lengths, [1, 2, 3][: len(lengths)], 32) | checkpoints
        with counting_ours() as calls:
            kernel.extend(**batch, ssm_states=make_pool(32), num_state_checkpoints=count)
        assert calls
    assert km.statistics() == before


def test_a_triton_prefill_whose_chunks_are_read_keeps_the_engines_kernel(warned: list[str]) -> None:
    with counting_ours() as calls:
        _, _, chunks = TritonGDNKernel().extend(**prefill([9], [1]), ssm_states=make_pool(), needs_track_state=True)
    assert not calls
    assert chunks.shape == (1, 1, HEADS, WIDTH, WIDTH)
    assert "before every chunk" in warned.pop()


def test_decode() -> None:
    inputs = (randn(4, (2 + HEADS) * WIDTH), *randn(4, 2 * HEADS).chunk(2, 1))
    keywords = {"A_log": randn(HEADS, dtype=torch.float32) - 2, "dt_bias": randn(HEADS), "scale": WIDTH**-0.5}
    keywords |= {"cache_indices": integers([3, 1, -1, -1]), "num_v_heads": HEADS, "head_v_dim": WIDTH}
    kernel, before = TritonGDNKernel(), make_pool()
    pool, own_pool = before.clone(), before.clone()
    with own_kernels("sglang"):
        expected = kernel.packed_decode(*inputs, ssm_states=own_pool, **keywords)
    assert_close(run_ours(lambda: kernel.packed_decode(*inputs, ssm_states=pool, **keywords), pool), expected)
    assert_same_pools(pool, own_pool, before, {3, 1})


def convolution_layer() -> SimpleNamespace:
    return SimpleNamespace(conv_weights=randn(4 * WIDTH, 4), bias=randn(4 * WIDTH), activation="silu")


@pytest.mark.parametrize("is_packed", [True, False], ids=["packed", "paged"])
def test_the_convolution_in_prefill(is_packed: bool) -> None:
    layer, x, lengths = convolution_layer(), randn(32, 4 * WIDTH), [21, 2, 9]
    batch = SimpleNamespace(extend_prefix_lens=integers([0, 5, 7]), extend_seq_lens_cpu=lengths)
    metadata = SimpleNamespace(conv_block_table=None, query_start_loc=integers([0, *itertools.accumulate(lengths)]))
    pages, slots = randn(SLOTS, 1 if is_packed else 2, 4 * WIDTH, 3), integers([4, 1, 2])
    own_pages = pages.clone()

    def step(pool: torch.Tensor) -> torch.Tensor:
        backend = SimpleNamespace(forward_metadata=metadata)
        return gdn_backend.GDNAttnBackend._convolve_prefill(backend, layer, batch, x, pool[:, 0], slots)

    with own_kernels("sglang"):
        expected = step(own_pages)
    assert_close(run_ours(lambda: step(pages), pages), expected, 1)
    assert torch.equal(pages, own_pages)


def test_the_convolution_in_decoding() -> None:
    layer, x, pool, slots = convolution_layer(), randn(3, 4 * WIDTH), randn(SLOTS, 4 * WIDTH, 3), integers([3, 0, -1])
    own_pool, filtering = pool.clone(), (layer.conv_weights, layer.bias, layer.activation)
    with own_kernels("sglang"):
        expected = gdn_backend.causal_conv1d_update(x.clone(), own_pool, *filtering, conv_state_indices=slots)
    output = run_ours(lambda: gdn_backend.causal_conv1d_update(x, pool, *filtering, conv_state_indices=slots), pool)
    assert_close(output[:2], expected[:2], 1)
    assert torch.equal(pool, own_pool)


@pytest.mark.parametrize("gate", ["swish", "sigmoid"])
def test_the_gated_norm(gate: str) -> None:
    norm, x, z = RMSNorm(WIDTH, device=DEVICE, dtype=HALF, activation=gate), randn(10, WIDTH), randn(10, WIDTH)
    norm.weight.copy_(randn(WIDTH))
    assert_close(run_ours(lambda: norm.forward_cuda(x, z)), norm.forward_native(x, z), 1)
