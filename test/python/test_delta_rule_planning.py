"""Large calls, whose segments and slices the device chooses from the real lengths."""

from collections.abc import Iterator
from typing import Any

import kernel_mlir as km
import pytest
import torch
import torch.nn.functional as F
from delta_problems import Guarded, check, delta_rule, offsets, problem, run

TOKENS = 4096


@pytest.fixture(autouse=True)
def small_hopper() -> Iterator[None]:
    """Three wide items fit it at once, or one sequence's two narrow ones."""
    with km.options(backend="simulator", target="sm_90a", sm_count=3):
        yield


def padded(lengths: list[int]) -> dict[str, Any]:
    """Rows of padding make the call large, and cost the simulator nothing."""
    p = problem([*lengths, TOKENS - sum(lengths)], heads=1, sizes=(32, 128))
    return p | {"cu_seqlens": offsets(lengths), "initial_state": p["initial_state"][:-1]}


def check_real_rows(actual: Any, expected: Any, p: dict[str, Any]) -> None:
    tokens = int(p["cu_seqlens"][-1])
    check((actual[0][:tokens], actual[1]), (expected[0][:tokens], expected[1]))


def narrow_ran(p: dict[str, Any], **options: Any) -> tuple[bool, Any]:
    """Also gives the results. Every item stores its state, so the launch that stores none took no item."""

    def without_stores(name: str, ptx: str) -> str:
        lines = ptx.splitlines()
        return "\n".join(x for x in lines if not name.startswith("delta_narrow") or "st.global" not in x)

    results, states = run(p, **options), torch.full_like(p["initial_state"], torch.nan)
    with km.options(edit_ptx=without_stores):
        run(p, output_state=states, **options)
    return bool(states.isnan().any()), results


@pytest.mark.parametrize(("lengths", "is_narrow"), [([1, 500, 1, 0], True), ([200, 1, 200, 200], False)], ids=str)
@pytest.mark.parametrize("use_cp", [False, True])
def test_one_long_sequence_among_short_ones_takes_narrow_slices(
    lengths: list[int], is_narrow: bool, use_cp: bool
) -> None:
    p = padded(lengths)
    ran, results = narrow_ran(p, use_cp=use_cp)
    assert ran == is_narrow
    check_real_rows(results, delta_rule(**p), p)


def test_gates_that_allow_a_warm_up_make_wide_segments_win() -> None:
    p = padded([2, 3000, 70])
    raw = {"gate": "raw", "A_log": torch.zeros(1).half(), "dt_bias": torch.zeros(1), "g": torch.randn(TOKENS, 1)}
    ran, results = narrow_ran(p, **raw)
    assert not ran
    check_real_rows(results, delta_rule(**p | {"g": torch.exp(-F.softplus(raw["g"].double()))}), p)


def test_a_sequence_that_the_host_would_leave_whole_is_split_exactly() -> None:
    p = padded([3, 1500, 0, 70])
    with km.options(sm_count=16):
        results, on_host, whole = (run(p, config=x) for x in (None, {"by_lengths": 0}, {"segment": 0}))
    assert torch.equal(on_host[1][1], whole[1][1])
    assert not torch.equal(results[1][1], whole[1][1])
    check_real_rows(results, delta_rule(**p), p)


def test_heads_that_warm_up_leave_room_for_the_others_segments() -> None:
    """Four segments of all heads fit the card. With one slow head, so do their summaries."""
    p = problem([TOKENS - 1, 1], heads=3, sizes=(32, 32))
    p["g"][:, 1:] = 0.5
    with km.options(sm_count=12):
        results, quarters = run(p), run(p, config={"segment": TOKENS // 64 // 4})
    assert torch.equal(results[1][0], quarters[1][0])
    check(results, delta_rule(**p))


def test_a_long_ragged_batch_is_offered_both_slices() -> None:
    with km.options(sm_count=132):
        kernels = km.inspect(run, problem([31000, 1000, 768], heads=8, sizes=(32, 128))).kernels
    slices = {kernel.name.split("_")[1]: kernel.name.rpartition("x")[2] for kernel in kernels}
    assert (slices["rule"], slices["narrow"]) == ("128", "64")


def test_wrong_lengths_stay_in_bounds() -> None:
    p = padded([1, 1, 1])
    output = Guarded(p["v"].shape, torch.float16, margin=2**16)
    with km.options(global_races=False):
        for starts in ([2**40, 4000, 2**31, -5], [-(2**63), 1500, 100, 1600], [0, 0, 0, 0]):
            run(p, cu_seqlens=torch.tensor(starts), output=output.tensor)
    output.assert_margins_intact()
    check_real_rows(run(p), delta_rule(**p), p)
