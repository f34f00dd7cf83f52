"""Segments that start from zero where the gates allow, and the proof that they lost nothing."""

import math
from collections.abc import Callable
from typing import Any

import kernel_mlir as km
import pytest
import torch
from delta_problems import TOLERANCE, assert_close, check, delta_rule, offsets, problem, run

CONFIG = {"segment": 3, "warm_up": 2, "value_slice": 64}
SEGMENT, TOKENS = 192, 620
Problem = dict[str, Any]

pytestmark = pytest.mark.usefixtures("hopper")


def forgetful(lengths: tuple[int, ...] = (TOKENS,), sizes: tuple[int, int] = (32, 32)) -> Problem:
    """In bf16, for its range. Two chunks decay by 2^-38."""
    p = problem(list(lengths), sizes=sizes)
    return p | {name: p[name].bfloat16() for name in "qkv"} | {"g": torch.full_like(p["g"], 2**-0.3)}


def check_each_row(actual: Any, expected: Any, tolerance: float = 2e-2) -> None:
    """Against its own size, so that a huge row hides no other."""
    for result, wanted in zip(actual, expected, strict=True):
        assert ((result.double() - wanted).norm(dim=-1) <= 4 * tolerance * wanted.norm(dim=-1)).all()
        assert_close(result, wanted, tolerance)


def without(kind: str, p: Problem, **options: Any) -> Any:
    """The results if the launch of this kind does nothing."""

    def edit(name: str, ptx: str) -> str:
        wait = "griddepcontrol.wait;"
        return ptx.replace(wait, f"{wait}\n\tret;") if name.startswith(f"delta_{kind}") else ptx

    with km.options(edit_ptx=edit):
        return run(p, **options)


def is_redone(p: Problem) -> list[bool]:
    """For each head."""
    pairs = zip(run(p, config=CONFIG)[0].unbind(1), without("redo", p, config=CONFIG)[0].unbind(1))
    return [not torch.equal(*pair) for pair in pairs]


def huge_initial_row(p: Problem) -> None:
    p["initial_state"][0, 0, 5] *= 1e30


def early_burst(p: Problem) -> None:
    p["v"][SEGMENT + 50 : SEGMENT + 60, 0] *= 1e15


def values_that_stop(p: Problem) -> None:
    p["v"][SEGMENT + 64 :, 0] = 0


def growing_steps(p: Problem) -> None:
    """Each step undoes its gate along one key, which so keeps what it had before the warm-up."""
    run_of = slice(64, SEGMENT)
    p["k"][:, :, 0] = 0
    p["k"][run_of] = 0
    p["k"][run_of, :, 0] = 2
    p["beta"][run_of] = torch.tensor([(1 + 2**0.3) / 4, 0.2])
    p["initial_state"][0, 0, :, 0] *= 2**26


@pytest.mark.parametrize("change", [huge_initial_row, early_burst, values_that_stop, growing_steps])
def test_history_that_f32_could_show_is_kept(change: Callable[[Problem], None], ptx_backend: str) -> None:
    p = forgetful()
    change(p)
    out, state = run(p, config=CONFIG)
    whole = run(p, config={"segment": 0, "value_slice": 64})
    assert torch.equal(out[:, 0], whole[0][:, 0])
    assert torch.equal(state[:, 0], whole[1][:, 0])
    check_each_row([out[:, 1], state[:, 1]], [x[:, 1] for x in delta_rule(**p)])
    if ptx_backend == "simulator":
        assert is_redone(p) == [True, False]


def test_an_early_nan_is_not_forgotten() -> None:
    p = forgetful()
    p["v"][10, 0, 3] = math.nan
    out, state = run(p, config=CONFIG)
    assert out[10:, 0, 3].isnan().all()
    assert state[0, 0, 3].isnan().all()
    assert state[0, 1].isfinite().all()


def test_a_warm_up_reads_only_its_own_chunks(ptx_backend: str) -> None:
    """Unproved, the later segments do not see a NaN before the warm-up. An exact summary does."""
    if ptx_backend != "simulator":
        pytest.skip("only the simulator edits PTX")
    p = forgetful()
    p["g"][:, 1] = 0.999
    p["v"][10] = math.nan
    out, _ = without("redo", p, config=CONFIG)
    assert out[SEGMENT:, 0].isfinite().all()
    assert out[SEGMENT:, 1].isnan().all()


def test_gates_that_change_between_fast_and_none(ptx_backend: str) -> None:
    p = forgetful((6 * SEGMENT + 30,))
    p["g"][2 * SEGMENT : 4 * SEGMENT + 100, 0] = p["g"][:SEGMENT, 1] = p["g"][3 * SEGMENT :, 1] = 1
    p["g"][2 * SEGMENT - 1, 1] = 0
    p["beta"] /= 20
    check_each_row(run(p, config=CONFIG), delta_rule(**p))
    if ptx_backend == "simulator":
        assert is_redone(p) == [False, False]


@pytest.mark.parametrize("sizes", [(128, 128), (64, 160)], ids=str)
def test_a_redone_head_in_a_pool_with_checkpoints_and_short_sequences(sizes: tuple[int, int]) -> None:
    p = problem([1, 400, 2, 200], sizes=sizes) | {"scale": 0.01}
    p["g"][:] = 2**-0.3
    p["initial_state"][1, 1, -1] *= 1e6
    p["v"][1:401, 1, -1] = 0
    p["g"][1:65, 1] = 1
    expected, whole = delta_rule(**p), run(p, config={"segment": 0})
    saved = torch.zeros(3, *p["initial_state"].shape[1:])
    checkpoints = {
        "state_checkpoints": saved,
        "checkpoint_cu_starts": offsets([0, 2, 0, 1]),
        "checkpoint_every_n_tokens": 192,
    }
    prefix = delta_rule(**p | {"cu_seqlens": torch.tensor([1, 385]), "initial_state": p["initial_state"][1:2]})[1][0]
    config = CONFIG | {"value_slice": 128, "short_length": 8}
    out, state = run(p, output_state=p["initial_state"], **checkpoints, config=config)
    check((out, state), expected)
    assert_close(saved[1], prefix, TOLERANCE)
    assert torch.equal(state[1, 1], whole[1][1, 1])


def test_only_long_segments_of_gated_calls_warm_up() -> None:
    def kinds(tokens: int, **changes: Any) -> list[str]:
        with torch.device("cpu"), km.options(backend="simulator", sm_count=132):
            kernels = km.inspect(run, problem([tokens], 8, (32, 32)), **changes).kernels
        return [kernel.name.split("_")[1] for kernel in kernels]

    assert kinds(16384) == ["reset", "summary", "rule", "redo"]
    assert kinds(2048) == kinds(16384, g=None) == kinds(16384, config={"warm_up": 0}) == ["summary", "rule"]
