"""Decoding, speculation, and the slots that serving engines keep states in."""

import math

import kernel_mlir as km
import pytest
import torch
from oracle import BF16, F16, assert_close, delta_rule, l2norm, offsets

TOLERANCE = {F16: 1.5e-3, BF16: 9e-3}


@pytest.fixture(params=[F16, BF16], ids=str)
def dtype(request, target):
    if request.param == BF16 and target == "sm_75":
        pytest.skip("no bf16 tensor cores")
    return request.param


def tokens(count, dtype=F16, size=128):
    """q, k, v, g and beta, for one key head and two value heads."""
    q, k = (l2norm(torch.randn(count, 1, size)).to(dtype) for _ in "qk")
    return [q, k, torch.randn(count, 2, size).to(dtype), 1 - torch.rand(count, 2) / 50, torch.rand(count, 2)]


def in_pool(inputs, pool, lengths, slots, **options):
    states = {"initial_state": pool, "output_state": pool, "state_indices": torch.tensor(slots, dtype=torch.int32)}
    return km.chunk_gated_delta_rule(*inputs, cu_seqlens=offsets(lengths), **states, **options)


def test_decoding_keeps_the_state_in_f32(dtype):
    steps, pool = [tokens(3, dtype) for _ in range(12)], torch.randn(5, 2, 128, 128)
    states, idle = pool[[4, 1, 2]], pool[[0, 3]]
    for step in steps:
        expected, states = delta_rule(*step, None, states, offsets([1, 1, 1]))
        assert_close(in_pool(step, pool, [1, 1, 1], [4, 1, 2]), expected, TOLERANCE[dtype])
    assert_close(pool[[4, 1, 2]], states, 2e-5)
    assert torch.equal(pool[[0, 3]], idle)


def test_an_engine_that_pads_with_slot_zero():
    inputs, pool = tokens(3), torch.randn(3, 2, 128, 128)
    before = pool.clone()
    out = in_pool(inputs, pool, [1, 1, 1], [2, 0, 0], pad_index=0)
    assert_close(out[:1], delta_rule(*(x[:1] for x in inputs), None, before[2:], offsets([1]))[0], TOLERANCE[F16])
    assert not out[1:].any()
    assert torch.equal(pool[:2], before[:2])


def test_speculation_keeps_a_state_for_each_token(dtype):
    lengths, slots, accepted = [3, 2], [[5, 1, 6], [2, 7, 4]], [2, 3]
    inputs, pool = tokens(5, dtype), torch.randn(8, 2, 128, 128)
    before = pool.clone()
    out = in_pool(inputs, pool, lengths, slots, num_accepted_tokens=torch.tensor(accepted, dtype=torch.int32))
    for begin, length, row, count in zip([0, 3], lengths, slots, accepted):
        state = before[row[count - 1]][None]
        for t, slot in zip(range(begin, begin + length), row):
            expected, state = delta_rule(*(x[t : t + 1] for x in inputs), None, state, offsets([1]))
            assert_close(out[t : t + 1], expected, TOLERANCE[dtype])
            assert_close(pool[slot], state[0], TOLERANCE[dtype])
    assert torch.equal(pool[[0, 3, 4]], before[[0, 3, 4]])


def test_checkpoints_go_to_chosen_rows():
    inputs, saved = tokens(200), torch.full((4, 2, 128, 128), math.nan)
    rows = {"checkpoint_cu_starts": offsets([3]), "checkpoint_state_indices": torch.tensor([3, -1, 0])}
    km.chunk_gated_delta_rule(*inputs, state_checkpoints=saved, checkpoint_every_n_tokens=64, **rows)
    for row, count in ((3, 64), (0, 192)):
        expected = delta_rule(*(x[:count] for x in inputs), cu_seqlens=offsets([count]))[1][0]
        assert_close(saved[row], expected, TOLERANCE[F16])
    assert saved[1:3].isnan().all()
