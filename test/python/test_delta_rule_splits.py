"""Sequences cut into segments, beside everything that has to know where a sequence starts and ends."""

import math
import random

import kernel_mlir as km
import pytest
import torch
from delta_problems import TOLERANCE, assert_close, check, delta_rule, gpu_code, offsets, problem, run  # noqa: F401

pytestmark = pytest.mark.usefixtures("gpu_code")

SPLIT = {"segment": 2}


def test_a_segment_size_splits_and_zero_does_not():
    p = problem([600])
    launches = [km.inspect(run, p, config={"segment": chunks}).kernels for chunks in (0, 2)]
    kinds = [[kernel.name.split("_")[1] for kernel in each if kernel.name != "delta_reset"] for each in launches]
    assert kinds == [["rule"], ["summary", "rule"]]


@pytest.mark.parametrize("value_slice", [64, 128])
@pytest.mark.parametrize("sizes", [(32, 96), (64, 32), (96, 160), (128, 128), (160, 64)], ids=str)
def test_more_maps_than_stages(sizes, value_slice):
    """With few blocks, each also takes a split sequence's segments one after another."""
    p = problem([70, 500], heads=1, sizes=sizes)
    with km.options(sm_count=3):
        check(run(p, config={"segment": 1, "value_slice": value_slice}), delta_rule(**p))


@pytest.mark.parametrize("ordering", ["early", "late"])
def test_maps_do_not_race(ordering):
    p = problem([800], heads=1)
    with km.options(ordering=ordering):
        check(run(p, config=SPLIT), delta_rule(**p))


@pytest.mark.parametrize(("heads", "tokens", "splits"), [(8, 512, 0), (8, 1024, 1), (32, 4096, 0), (32, 8192, 1)])
def test_only_a_sequence_that_gains_is_split(heads, tokens, splits):
    with torch.device("cpu"), km.options(backend="simulator", target="sm_90a", sm_count=132):
        kernels = km.inspect(run, problem([tokens], heads)).kernels
    assert sum(kernel.name.startswith("delta_summary") for kernel in kernels) == splits
    assert splits or len(kernels) == 1


@pytest.mark.parametrize("seed", range(4))
def test_ragged_batches(seed):
    lengths = random.Random(seed).choices([0, 1, 63, 64, 65, 127, 128, 129, 256, 257, 300], k=5)
    p = problem([*lengths[:2], 385, *lengths[2:]])
    check(run(p, config=SPLIT), delta_rule(**p))


def test_one_sequence_with_no_optional_argument():
    p = problem([450])
    bare = {name: p[name] for name in "qkv"}
    check(run(bare, config={"segment": 1}), delta_rule(**bare, cu_seqlens=p["cu_seqlens"]))


def test_gates_of_zero_inside_a_segment():
    p = problem([520])
    p["g"][[0, 127, 128, 300], 0] = 0
    check(run(p, config=SPLIT), delta_rule(**p))


def test_a_pool_updated_in_place():
    p = problem([400, 300, 0, 20, 270])
    pool = torch.randn(6, 2, 128, 128)
    before, rows = pool.clone(), [4, -1, 2, 5, 0]
    start = pool[rows]
    start[4] = 0
    expected_out, expected_state = delta_rule(**p | {"initial_state": start})
    expected_out[400:700] = 0
    out, _ = run(
        p,
        initial_state=pool,
        output_state=pool,
        state_indices=torch.tensor(rows),
        has_initial_state=torch.tensor([True, True, True, True, False]),
        config=SPLIT,
    )
    check((out, pool[[4, 2, 5, 0]]), (expected_out, expected_state[[0, 2, 3, 4]]))
    assert torch.equal(pool[[1, 2, 3]], before[[1, 2, 3]])


@pytest.mark.parametrize("every", [64, 192])
def test_checkpoints(every):
    lengths = [30, 384, 0, 300]
    p, counts = problem(lengths), [length // every for length in lengths]
    saved = torch.full((sum(counts), 2, 128, 128), math.nan)
    run(p, state_checkpoints=saved, checkpoint_cu_starts=offsets(counts), checkpoint_every_n_tokens=every, config=SPLIT)
    rows = iter(saved)
    for sequence, begin in enumerate(p["cu_seqlens"][:-1].tolist()):
        state = p["initial_state"][[sequence]]
        for first in range(begin, begin + counts[sequence] * every, every):
            _, state = delta_rule(**p | {"cu_seqlens": torch.tensor([first, first + every]), "initial_state": state})
            assert_close(next(rows), state[0], TOLERANCE)


def test_nan_stays_in_its_sequence():
    p = problem([300, 300, 300])
    expected_out, expected_state = delta_rule(**p)
    for name in ("q", "k", "v", "g", "beta"):
        p[name][300:600] = math.nan
    out, state = run(p, config=SPLIT)
    others = torch.cat([torch.arange(300), torch.arange(600, 900)])
    check((out[others], state[[0, 2]]), (expected_out[others], expected_state[[0, 2]]))


@pytest.mark.parametrize("segment", [0, 2])
def test_a_state_beyond_the_range_of_f16(segment):
    p = problem([300, 70]) | {"scale": 0.01}
    p["initial_state"][:, 0, ::3] *= 1e6
    p["initial_state"][:, 1] *= 1e6
    check(run(p, config={"segment": segment}), delta_rule(**p))
    # Here the output itself is beyond f16, but the state is not beyond f32.
    p["initial_state"] *= 1e20
    assert_close(run(p, config={"segment": segment})[1], delta_rule(**p)[1], TOLERANCE)
