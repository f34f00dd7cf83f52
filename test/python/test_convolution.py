"""`causal_conv1d` on drawn batches and strides, and on wrong arguments."""

import math
import random
from itertools import pairwise
from typing import Any

import kernel_mlir as km
import pytest
import torch
import torch.nn.functional as F
from oracle import BF16, F16, F32, assert_close, offsets
from views import assert_nothing_else_written, draw_filled, draw_view


@pytest.mark.parametrize("seed", range(6))
def test_drawn_batches_in_any_strides(backend: str, seed: int) -> None:
    """Slot 0 is padding, whose inputs are NaN."""
    rng = random.Random(seed)
    dtype, channels, width = [F16, BF16, F32][seed % 3], [1, 70, 1024, 515, 8, 33][seed], 2 + seed // 2
    x, weight, bias, pool = (
        torch.randn(shape).to(dtype)
        for shape in ((90, channels), (channels, width), channels, (8, channels, width - 1))
    )
    weight, bias, pool = (draw_filled(rng, each) for each in (weight, bias, pool))
    for lengths in ([1] * 5, [0, 7, 1, 0, 2], [rng.choice([0, 1, 3, 5, 17]) for _ in range(4)] + [22]):
        rng.shuffle(lengths)
        slots, has_history = rng.sample(range(7), 5), [rng.random() < 0.7 for _ in lengths]
        given, expected, after = draw_filled(rng, x[: sum(lengths)], tidy=seed % 2), [], pool.clone()
        for slot, has, (begin, end) in zip(slots, has_history, pairwise(offsets(lengths).tolist())):
            padded = torch.cat([pool[slot].T * has, x[begin:end]]).double()
            total = bias + sum(weight[:, j] * padded[j : j + end - begin] for j in range(width))
            expected.append(F.silu(total) * bool(slot))
            if slot:
                after[slot] = padded[1 - width :].T
            else:
                given[begin:end] = math.nan
        out = draw_view(rng, given.shape, dtype, tidy=1)
        states = {"state_indices": torch.tensor(slots), "has_initial_state": torch.tensor(has_history), "pad_index": 0}
        km.causal_conv1d(given, weight, bias, cu_seqlens=offsets(lengths), conv_state=pool, **states, out=out)
        assert_close(out, torch.cat(expected), {F16: 5e-4, BF16: 4e-3, F32: 1e-6}[dtype])
        assert torch.equal(pool, after)
        assert_nothing_else_written(out)
        assert_nothing_else_written(pool)


def test_one_sequence_with_no_state_or_activation(backend: str) -> None:
    weight = torch.randint(-3, 4, (40, 3)).float()
    for tokens in (0, 1, 50):
        x = torch.randint(-3, 4, (tokens, 40)).float()
        expected = sum(weight[:, j] * F.pad(x, (0, 0, 2, 0))[j : j + tokens] for j in range(3))
        assert torch.equal(km.causal_conv1d(x, weight, activation=None), expected)


WRONG_VALUES = [
    ([0, 50, 2**40], [0, 1], "cu_seqlens"),
    ([-9, 3, 40], [0, 1], "cu_seqlens"),
    ([30, 40, 2], [0, 1], "cu_seqlens"),
    ([0, 20, 40], [3, -7], r"state_indices\[0\] is 3"),
    ([0, 20, 40], [1, 2**32], r"state_indices\[1\]"),
]


def test_wrong_values_stay_inside_the_tensors_and_raise_when_checked(backend: str) -> None:
    rng = random.Random(0)
    x, weight, pool = (draw_filled(rng, torch.ones(shape)) for shape in ((40, 24), (24, 4), (3, 24, 3)))
    out = draw_filled(rng, torch.zeros(40, 24))
    for starts, slots, message in WRONG_VALUES:
        given = {"cu_seqlens": torch.tensor(starts), "state_indices": torch.tensor(slots), "conv_state": pool}
        assert not km.causal_conv1d(x, weight, **given, out=out).isnan().any()
        assert_nothing_else_written(out)
        assert_nothing_else_written(pool)
        with km.options(check=True), pytest.raises(ValueError, match=message):
            km.causal_conv1d(x, weight, **given)
    given |= {"state_indices": torch.tensor([1, 1])}
    with km.options(check=True), pytest.raises(ValueError, match="is 1 again"):
        km.causal_conv1d(x, weight, **given)


X = torch.ones(6, 8)


@pytest.mark.usefixtures("simulator")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weight": torch.ones(8, 5)}, r"weight has shape \[8, 5\].*width from 2 to 4"),
        ({"weight": torch.ones(8, 1, 4)}, r"weight has shape \[8, 1, 4\]"),
        ({"x": torch.ones(6, 9)}, r"x has shape \[6, 9\]"),
        ({"x": X.double()}, "x has type float64"),
        ({"bias": torch.ones(7)}, r"bias has shape \[7\]"),
        ({"conv_state": torch.ones(1, 8, 4)}, r"conv_state has shape \[1, 8, 4\]"),
        ({"conv_state": torch.ones(3, 8, 3), "cu_seqlens": offsets([3, 3])}, r"conv_state has shape \[3, 8, 3\]"),
        ({"has_initial_state": torch.tensor([True])}, "no conv_state"),
        ({"activation": "tanh"}, "activation is 'tanh'"),
        ({"out": X}, "overlap"),
    ],
)
def test_wrong_arguments_are_named(change: dict[str, Any], message: str) -> None:
    with pytest.raises((TypeError, ValueError), match=message):
        km.causal_conv1d(**{"x": X, "weight": torch.ones(8, 4)} | change)
