"""`gated_delta_layer` beside the three ops that it stands for."""

import math
import random
from typing import Any

import kernel_mlir as km
import pytest
import torch
from oracle import BF16, F16, F32, assert_close, offsets

Arguments = dict[str, Any]


def draw(tokens: int, heads: tuple[int, int] = (1, 2), sizes: tuple[int, int] = (32, 32), width: int = 4) -> Arguments:
    """The first four are views of one projection."""
    values, channels = heads[1] * sizes[1], 2 * heads[0] * sizes[0] + heads[1] * sizes[1]
    qkv, z, a, b, _ = (
        torch.randn(tokens, channels + values + 32)
        .half()
        .split([channels, values, *[heads[1]] * 2, 32 - 2 * heads[1]], 1)
    )
    return {
        "qkv": qkv,
        "z": z.unflatten(1, (heads[1], sizes[1])),
        "a": a,
        "b": b,
        "conv_weight": torch.randn(channels, width).half() / 2,
        "A_log": torch.randn(heads[1]) - 2,
        "dt_bias": torch.randn(heads[1]).half(),
        "norm_weight": torch.randn(sizes[1]).half(),
        "conv_state": torch.randn(5, channels, width - 1).half(),
        "state": torch.randn(5, heads[1], sizes[1], sizes[0]),
    }


def in_steps(x: Arguments, **sequences: Any) -> torch.Tensor:
    _, heads, values, size = x["state"].shape
    with km.options(backend="reference"):
        mixed = km.causal_conv1d(x["qkv"], x["conv_weight"], conv_state=x["conv_state"], **sequences)
        q, k = mixed[:, : -heads * values].unflatten(1, (-1, size)).chunk(2, 1)
        v = mixed[:, -heads * values :].unflatten(1, (heads, values))
        options = {"gate": "raw", "A_log": x["A_log"], "dt_bias": x["dt_bias"], "beta_sigmoid": True}
        options |= {"initial_state": x["state"], "output_state": x["state"], "use_qk_l2norm_in_kernel": True}
        o = km.chunk_gated_delta_rule(q, k, v, x["a"], x["b"], **options, **sequences)
        return km.rms_norm(o, x["norm_weight"], 1e-3, gate=x["z"].nan_to_num())


def check(x: Arguments, lengths: list[int], launches: int | None) -> None:
    """The second sequence is padding, and full of NaN. The last starts from zero."""
    sequences = {
        "cu_seqlens": offsets(lengths),
        "state_indices": torch.tensor([4, 0, 1, 3]),
        "has_initial_state": torch.tensor([True, True, True, False]),
    }
    padding = slice(lengths[0], sum(lengths[:2]))
    for name in ("qkv", "z", "a", "b"):
        x[name][padding] = math.nan
    host = {name: each.cpu().clone() for name, each in (x | sequences).items()}
    with torch.device("cpu"):
        expected = in_steps(host, **{name: host[name] for name in sequences}, pad_index=0)
    result = km.gated_delta_layer(**x, **sequences, pad_index=0, eps=1e-3)
    assert_close(result.cpu(), expected.double(), 2e-3)
    assert not result[padding].any()
    assert torch.equal(x["conv_state"].cpu(), host["conv_state"])
    assert_close(x["state"].cpu(), host["state"].double(), 1e-3 if x["state"].dtype == F32 else 4e-3)
    report = km.inspect(km.gated_delta_layer, **x, **sequences, pad_index=0, eps=1e-3)
    assert launches in (None, len(report.kernels))
    assert (report.workspace_bytes == 0) == (len(report.kernels) == 1)


@pytest.mark.parametrize("lengths", [[1, 1, 1, 1], [3, 1, 0, 0], [0, 0, 2, 2]], ids=str)
def test_decoding_is_one_launch_at_any_lengths(every_target: str, lengths: list[int]) -> None:
    check(draw(4, heads=(2, 6)), lengths, launches=1)


@pytest.mark.parametrize(
    ("sizes", "width", "state_type", "by_columns"),
    [((128, 128), 4, F32, False), ((96, 160), 3, BF16, False), ((256, 64), 2, F16, False), ((64, 96), 4, F32, True)],
)
def test_decoding_other_heads(
    ptx_backend: str, sizes: tuple[int, int], width: int, state_type: torch.dtype, by_columns: bool
) -> None:
    x = draw(4, sizes=sizes, width=width)
    x["state"] = (x["state"].mT.contiguous().mT if by_columns else x["state"]).to(state_type)
    check(x, [1, 1, 1, 1], launches=1)


@pytest.mark.parametrize("group", [1, 2, 3, 5, 9])
@pytest.mark.parametrize("sm_count", [1, 132])
@pytest.mark.parametrize("lengths", [[1, 1, 1, 1], [0, 2, 1, 1]], ids=str)
def test_decoding_in_each_kind_of_cluster(group: int, sm_count: int, lengths: list[int]) -> None:
    with km.options(backend="simulator", target="sm_90a", sm_count=sm_count, ordering="random"):
        check(draw(4, heads=(1, group), sizes=(64, 128)), lengths, launches=1)


@pytest.mark.parametrize("seed", range(4))
def test_drawn_layers(ptx_backend: str, seed: int) -> None:
    rng = random.Random(seed)
    lengths = [rng.choice([0, 1, 1, 3, 70][: 4 + seed % 2]) for _ in range(3)] + [1]
    heads, sizes = rng.choice([(1, 1), (1, 2), (2, 4), (1, 3)]), (rng.choice([32, 64]), rng.choice([32, 96]))
    with km.options(sm_count=rng.choice([1, 4, 16])):
        check(draw(sum(lengths), heads, sizes, rng.randint(2, 4)), lengths, None)


def test_other_calls_take_a_launch_for_each_step(ptx_backend: str) -> None:
    check(draw(9), [3, 2, 0, 4], launches=3)
    check(draw(4, heads=(1, 1), sizes=(256, 96)), [1, 1, 1, 1], launches=3)


def test_absent_states_are_zero(backend: str) -> None:
    for tokens in (0, 1, 5):
        x = draw(tokens, sizes=(64, 32))
        zeros = {name: torch.zeros_like(x.pop(name)[:1]) for name in ("conv_state", "state")}
        with torch.device("cpu"):
            expected = in_steps({name: each.cpu() for name, each in (x | zeros).items()})
        result = km.gated_delta_layer(**x, eps=1e-3, key_size=64)
        torch.testing.assert_close(result.cpu(), expected, rtol=4e-3, atol=1e-3)


def test_wrong_values_touch_no_state_and_raise_when_checked(backend: str) -> None:
    for starts, message in (([0, 1, 2], r"state_indices\[0\] is 5"), ([-4, 1, 99], "cu_seqlens")):
        x = draw(2) | {"cu_seqlens": torch.tensor(starts), "state_indices": torch.tensor([5, -2])}
        before = [x[name].clone() for name in ("conv_state", "state")]
        assert not km.gated_delta_layer(**x).any()
        assert all(map(torch.equal, before, (x["conv_state"], x["state"])))
        with km.options(check=True), pytest.raises(ValueError, match=message):
            km.gated_delta_layer(**x)


@pytest.mark.usefixtures("simulator")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"qkv": torch.ones(2, 128)}, "qkv has type float32"),
        ({"z": torch.ones(2, 64).half()}, r"z has shape \[2, 64\]"),
        ({"z": torch.ones(2, 2, 40).half()}, r"z has shape \[2, 2, 40\]"),
        ({"a": torch.ones(3, 2)}, r"a has shape \[3, 2\]"),
        ({"conv_weight": torch.ones(160, 4)}, "conv_weight has 160 channels"),
        ({"conv_state": torch.ones(5, 128, 4)}, "conv_state has shape"),
        ({"key_size": 48}, "key_size is 48"),
        ({"eps": -1.0}, "eps is -1.0"),
    ],
)
def test_wrong_arguments_are_named(change: Arguments, message: str) -> None:
    with pytest.raises((TypeError, ValueError), match=message):
        km.gated_delta_layer(**draw(2) | {"state_indices": torch.tensor([1])} | change)
