"""A gate for each key column on sm_90a: wide slices, and sequences in segments."""

import math
from typing import Any

import kernel_mlir as km
import pytest
import torch
from delta_problems import Guarded, assert_close, delta_rule, offsets, problem, run

TOLERANCE = 9e-3
Problem = dict[str, Any]

pytestmark = pytest.mark.usefixtures("hopper")


def by_columns(lengths: list[int], sizes: tuple[int, int] = (64, 128), heads: int = 1) -> Problem:
    """Most columns remember across segments, and every fifth forgets at once."""
    p = problem(lengths, heads, sizes)
    rates = torch.where(torch.arange(sizes[0]) % 5 == 0, 40.0, 0.004)
    return (
        p | {x: p[x].bfloat16() for x in "qkv"} | {"g": torch.exp(-rates * torch.rand(sum(lengths), heads, sizes[0]))}
    )


def kernels(p: Problem, **options: Any) -> list[str]:
    """The kind of each launch, and its rows of the state."""
    names = (kernel.name for kernel in km.inspect(run, p, **options).kernels)
    return [f"{name.split('_')[1]} {name.rsplit('x', 1)[1]}" for name in names]


@pytest.mark.parametrize(
    ("sizes", "value_slice", "segment"),
    [((128, 128), 128, 3), ((64, 96), 128, 2), ((128, 32), 64, 3), ((64, 160), 128, 0), ((96, 128), 128, 0)],
    ids=str,
)
def test_each_tile_agrees_with_the_recurrence(sizes: tuple[int, int], value_slice: int, segment: int) -> None:
    p = by_columns([5, 170, 0, 49], sizes)
    config = {"chunk": 16, "value_slice": value_slice, "segment": segment}
    assert kernels(p, config=config) == [f"summary {value_slice}"] * bool(segment) + [f"rule {value_slice}"]
    for actual, expected in zip(run(p, config=config), delta_rule(**p), strict=True):
        assert_close(actual, expected, TOLERANCE)


@pytest.mark.parametrize("bound", [None, -5.0])
@pytest.mark.parametrize("gates", [torch.bfloat16, torch.float32], ids=str)
def test_raw_gates_of_each_type_fit_beside_wide_segments(gates: torch.dtype, bound: float | None) -> None:
    p = by_columns([150], (128, 128))
    raw = {"gate": "raw", "A_log": torch.zeros(1), "dt_bias": 4 * torch.randn(1, 128) - 6, "lower_bound": bound}
    g = torch.randn_like(p["g"]).to(gates)
    x = g.double() + raw["dt_bias"]
    alpha = torch.exp(bound * x.sigmoid() if bound else -torch.nn.functional.softplus(x))
    results = run(p, g=g, **raw, config={"chunk": 16, "value_slice": 128, "segment": 3})
    for actual, expected in zip(results, delta_rule(**p | {"g": alpha}), strict=True):
        assert_close(actual, expected, TOLERANCE)


def test_segments_in_a_pool_with_padding_and_checkpoints() -> None:
    """One row of the state is huge, and the padding's inputs are NaN."""
    p, pool = by_columns([150, 60, 63]), torch.randn(4, 1, 128, 64)
    pool[3, 0, 7] *= 1e20
    before, saved = pool.clone(), torch.zeros(2, 1, 128, 64)
    expected, states = delta_rule(**p | {"initial_state": before[[3, 0, 1]]})
    first = {x: p[x][:128] for x in ("q", "k", "v", "g", "beta")}
    checkpoint = delta_rule(**first, initial_state=before[3:], cu_seqlens=offsets([128]))[1]
    for x in first:
        p[x][150:210] = math.nan
    options = {"initial_state": pool, "output_state": pool, "state_indices": torch.tensor([3, -1, 1])}
    options |= {"state_checkpoints": saved, "checkpoint_cu_starts": offsets([2, 0, 0]), "checkpoint_every_n_tokens": 64}
    o = km.chunk_gated_delta_rule(**p | options, config={"chunk": 16, "segment": 2})
    for rows in (slice(7, 8), slice(8, None)):
        assert_close(o[:150, :, rows], expected[:150, :, rows], TOLERANCE)
        assert_close(pool[3, :, rows], states[0, :, rows], TOLERANCE)
        assert_close(saved[1, :, rows], checkpoint[0, :, rows], TOLERANCE)
    assert_close(o[210:], expected[210:], TOLERANCE)
    assert not o[150:210].any()
    assert torch.equal(pool[::2], before[::2])


def test_wrong_lengths_stay_in_bounds() -> None:
    p = by_columns([40, 40, 40])
    output = Guarded(p["v"].shape, torch.bfloat16, margin=2**16)
    with km.options(global_races=False):
        for starts in ([2**40, 100, 2**31, -5], [-(2**63), 110, 10, 120], [0, 0, 0, 0]):
            run(p, cu_seqlens=torch.tensor(starts), output=output.tensor, config={"chunk": 16, "segment": 2})
    output.assert_margins_intact()


@pytest.mark.parametrize(
    ("lengths", "options", "expected"),
    [
        ([8192], {}, ["summary 128", "rule 128"]),
        ([8192], {"use_cp": False}, ["rule 64"]),
        ([100] * 2, {}, ["rule 64"]),
        ([20] * 9, {}, ["rule 128"]),
    ],
    ids=str,
)
def test_the_default_fills_the_card(lengths: list[int], options: dict[str, bool], expected: list[str]) -> None:
    with torch.device("cpu"), km.options(backend="simulator", sm_count=132):
        assert kernels(by_columns(lengths, heads=8), **options) == expected


@pytest.mark.parametrize(
    ("target", "dtype", "config", "message"),
    [
        ("sm_90a", torch.float16, {"segment": 4}, "segment = 4 splits sequences; .* needs sm_90a, bf16"),
        ("sm_80", torch.bfloat16, {"segment": 4}, "segment = 4 splits sequences"),
        ("sm_80", torch.bfloat16, {"value_slice": 128}, "value_slice = 128; give 64, or on sm_90a 128"),
        ("sm_90a", torch.bfloat16, {"segment": -1}, "segment = -1; give 0 to"),
        ("sm_90a", torch.bfloat16, {"stages": 2}, "at most value_slice and segment"),
    ],
    ids=str,
)
def test_a_tile_that_cannot_run_is_refused(target: str, dtype: torch.dtype, config: Any, message: str) -> None:
    p = by_columns([100])
    with km.options(target=target), pytest.raises(km.CompileError, match=message):
        run(p | {x: p[x].to(dtype) for x in "qkv"}, config={"chunk": 16} | config)
