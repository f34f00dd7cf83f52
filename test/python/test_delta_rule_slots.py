"""The tables that serving engines index states by, and FlashInfer's later keywords."""

import math
from typing import Any

import kernel_mlir as km
import pytest
import torch
from delta_problems import TOLERANCE, Guarded, assert_close, check, delta_rule, offsets, problem, run

SIZES = (32, 64)
SCHEDULES = [{"chunk": 1}, {"segment": 0}, {"segment": 1, "short_length": 8}]


def pooled(lengths: list[int], slots: int) -> tuple[dict[str, Any], torch.Tensor]:
    pool = torch.randn(slots, 2, *SIZES[::-1])
    return problem(lengths, sizes=SIZES) | {"initial_state": pool, "output_state": pool}, pool


def from_states(p: dict[str, Any], states: torch.Tensor, **changes: Any) -> Any:
    return delta_rule(
        **{name: x for name, x in p.items() if name != "output_state"} | changes | {"initial_state": states}
    )


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("config", SCHEDULES, ids=str)
def test_padding_with_slot_zero(config: dict[str, int]) -> None:
    p, pool = pooled([150, 3, 140, 1, 1], 4)
    before, (expected_out, expected_state) = pool.clone(), from_states(p, pool[[2, 0, 0, 0, 1]])
    for name in ("q", "k", "v", "g", "beta"):
        p[name][150:294] = math.nan
    expected_out[150:294] = 0
    with km.options(check=True):
        out, _ = run(p, state_indices=torch.tensor([2, 0, 0, -1, 1]), pad_index=0, config=config)
    check((out, pool[[2, 1]]), (expected_out, expected_state[[0, 4]]))
    assert not out[150:294].any()
    assert torch.equal(pool[[0, 3]], before[[0, 3]])


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("config", SCHEDULES, ids=str)
def test_states_that_move_to_other_slots(config: dict[str, int]) -> None:
    """Two sequences share a prefix, one starts from zero, one is not kept, and one is empty."""
    p, pool = pooled([140, 2, 130, 5, 0], 7)
    before, start = pool.clone(), pool[[1, 1, 0, 2, 2]]
    start[2] = 0
    expected_out, expected_state = from_states(p, start)
    tables = {"state_indices": torch.tensor([1, 1, -1, 2, 2]), "output_state_indices": torch.tensor([3, 0, 4, -1, 5])}
    with km.options(check=True):
        out, _ = run(p, **tables, config=config)
    check((out, pool[[3, 0, 4]]), (expected_out, expected_state[:3]))
    assert torch.equal(pool[[1, 2, 5, 6]], before[[1, 2, 5, 6]])


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("config", SCHEDULES, ids=str)
def test_checkpoints_through_a_table_of_pages(config: dict[str, int]) -> None:
    p, saved = problem([200, 3, 130], sizes=SIZES), torch.full((5, 2, *SIZES[::-1]), math.nan)
    table = {
        "checkpoint_cu_starts": torch.tensor([3, 0, 0, 0]),
        "checkpoint_state_indices": torch.tensor([1, -1, 2, 4, 0, -1]),
    }
    with km.options(check=True):
        run(p, state_checkpoints=saved, checkpoint_every_n_tokens=64, **table, config=config)
    for row, sequence, begin, count in ((4, 0, 0, 64), (0, 0, 0, 128), (1, 2, 203, 64)):
        _, state = from_states(p, p["initial_state"][[sequence]], cu_seqlens=torch.tensor([begin, begin + count]))
        assert_close(saved[row], state[0], TOLERANCE)
    assert saved[[2, 3]].isnan().all()


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("config", SCHEDULES, ids=str)
def test_one_pool_for_states_and_checkpoints(config: dict[str, int]) -> None:
    p, pool = pooled([130], 4)
    before = pool.clone()
    tables = {"state_indices": [2], "checkpoint_cu_starts": [0, 2], "checkpoint_state_indices": [3, 0]}
    with km.options(check=True):
        given = {name: torch.tensor(values) for name, values in tables.items()}
        run(p, state_checkpoints=pool, checkpoint_every_n_tokens=64, **given, config=config)
    for slot, count in ((3, 64), (0, 128), (2, 130)):
        assert_close(pool[slot], from_states(p, before[[2]], cu_seqlens=offsets([count]))[1][0], TOLERANCE)
    assert torch.equal(pool[1], before[1])


@pytest.mark.usefixtures("backend")
def test_speculation_with_padding_skipped_slots_and_fresh_sequences() -> None:
    p, pool = pooled([3, 2, 1, 0, 2], 12)
    slots = torch.tensor([[1, 0, 3], [0, 0, 0], [4, 5, 6], [7, 8, 9], [10, 11, 2]])
    before, start = pool.clone(), pool[[3, 0, 5, 7, 0]]
    start[4] = 0
    expected_out, expected_state = from_states(p, start)
    expected_out[3:5] = 0
    options = {"num_accepted_tokens": torch.tensor([3, 0, 2, 1, 1]), "has_initial_state": torch.arange(5) < 4}
    with km.options(check=True):
        out, _ = run(p, state_indices=slots, pad_index=0, **options)
    assert_close(out, expected_out, 4e-4)
    assert_close(pool[[3, 4, 11]], expected_state[[0, 2, 4]], 2e-6)
    for slot, sequence, token in ((1, 0, 0), (10, 4, 6)):
        _, state = from_states(p, start[[sequence]], cu_seqlens=torch.tensor([token, token + 1]))
        assert_close(pool[slot], state[0], 2e-6)
    assert torch.equal(pool[[0, 2, 5, 6, 7, 8, 9]], before[[0, 2, 5, 6, 7, 8, 9]])


WRONG = [[3, 4, 0], [-2, 2**31, 2**32], [1, 1, 1], [-(2**63), 2**63 - 1, 2**31 - 1]]
WRONG_STARTS = [[0, 130, 1, 140], [140, 100, 2, 0], [-5, 1, 2, 141], [-(2**63), 0, 2**63 - 1, 2**32 + 1]]


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("config", [*SCHEDULES, None], ids=str)
def test_wrong_lengths_and_tables_stay_in_bounds(config: dict[str, int] | None) -> None:
    """The simulator checks every access. Elsewhere, margins show stray writes. No config stands for speculation."""
    p = problem([3, 1, 136], heads=1, sizes=(32, 32))
    output = Guarded(p["v"].shape, torch.float16, margin=2**14)
    pool, saved = (Guarded((3, 1, 32, 32), torch.float32, margin=2**14) for _ in range(2))
    right = p | {"output": output.tensor, "output_state": pool.tensor, "config": config}
    right |= {
        "state_checkpoints": saved.tensor,
        "checkpoint_cu_starts": offsets([0, 0, 2]),
        "checkpoint_every_n_tokens": 64,
    }
    tables = ["state_indices", "checkpoint_state_indices", "output_state_indices" if config else "num_accepted_tokens"]
    right |= {name: torch.arange(3) for name in tables}
    if not config:
        right |= {"state_indices": torch.arange(3)[:, None].expand(3, 2), "num_accepted_tokens": torch.ones(3).long()}
    wrong = [{"cu_seqlens": torch.tensor(starts)} for starts in WRONG_STARTS]
    wrong += [{"checkpoint_cu_starts": torch.tensor([*values, 0])} for values in WRONG]
    for name in tables:
        wrong += [{name: torch.tensor(values).expand(right[name].shape[::-1]).t()} for values in WRONG]
    with km.options(global_races=False):
        for change in wrong:
            run(right | change)
    for guarded in (output, pool, saved):
        guarded.assert_margins_intact()
    assert_close(run(right)[0], delta_rule(**p)[0], TOLERANCE)


POOL = torch.zeros(6, 2, 64, 32)
POOLS = {"initial_state": POOL, "output_state": POOL}
DRAFTS = POOLS | {"state_indices": torch.arange(6).view(2, 3), "num_accepted_tokens": torch.tensor([1, 3])}
MOVES = POOLS | {"state_indices": torch.arange(2), "output_state_indices": torch.tensor([2, 3])}
PAGES = {"state_checkpoints": POOL, "checkpoint_cu_starts": offsets([1, 1]), "checkpoint_every_n_tokens": 64}
LONG = problem([64, 64], sizes=SIZES) | PAGES


@pytest.mark.parametrize(
    ("words", "wrong"),
    [
        ("state_indices and initial_state must all be given", {"num_accepted_tokens": torch.tensor([1, 1])}),
        (
            r"state_indices has shape \[2\]; it must be \[sequences, steps\]",
            DRAFTS | {"state_indices": torch.arange(2)},
        ),
        (r"state_indices has shape \[2, 3\]", DRAFTS | {"num_accepted_tokens": None}),
        (r"num_accepted_tokens has shape \[3\]", DRAFTS | {"num_accepted_tokens": torch.ones(3).int()}),
        ("both num_accepted_tokens and output_state_indices", DRAFTS | {"output_state_indices": torch.arange(2)}),
        ("state_indices and output_state must all be given", {"output_state_indices": torch.arange(2)}),
        ("state_checkpoints must all be given", {"checkpoint_state_indices": torch.arange(2)}),
        ("pad_index is 9223372036854775808", {"pad_index": 2**63}),
        ("prefix_lens is not supported", {"prefix_lens": torch.arange(2)}),
        ("train_states is not supported", {"train_states": POOL}),
        ("gate_domain is 'raw'", {"gate_domain": "raw"}),
        ("gate is 'log', but", {"gate": "log", "gate_domain": "linear"}),
        # Those below are values on the device.
        (r"num_accepted_tokens\[1\] is 4", DRAFTS | {"num_accepted_tokens": torch.tensor([1, 4])}),
        (r"num_accepted_tokens\[0\] is 0", DRAFTS | {"num_accepted_tokens": torch.tensor([0, 1])}),
        ("3 steps; sequence 1 needs 4", DRAFTS | {"cu_seqlens": offsets([1, 4])}),
        (r"state_indices\[1, 2\] is 6", DRAFTS | {"state_indices": torch.arange(1, 7).view(2, 3)}),
        (r"state_indices\[1, 0\] is 0 again", DRAFTS | {"state_indices": torch.arange(3).repeat(2, 1)}),
        (r"output_state_indices\[1\] is 6", MOVES | {"output_state_indices": torch.tensor([2, 6])}),
        (r"output_state_indices\[1\] is 2 again", MOVES | {"output_state_indices": torch.tensor([2, 2])}),
        (r"checkpoint_state_indices\[1\] is 6", LONG | {"checkpoint_state_indices": torch.tensor([0, 6])}),
        ("1 entries of checkpoint_state_indices", LONG | {"checkpoint_state_indices": torch.tensor([0])}),
    ],
)
def test_a_refusal_names_the_cause(words: str, wrong: dict[str, Any]) -> None:
    p = problem([2, 3], sizes=SIZES)
    with km.options(check=True), pytest.raises(ValueError, match=words):
        km.chunk_gated_delta_rule(**p | wrong)


@pytest.mark.parametrize("name", ["intial_state", "pad_index", "beta_is_logit"])
def test_an_unknown_keyword_or_a_wrong_type_is_named(name: str) -> None:
    with pytest.raises(TypeError, match=name):
        run(problem([2], sizes=SIZES), **{name: "0"})


def test_flashinfers_keywords_mean_what_ours_do() -> None:
    p, raw = problem([9, 4], sizes=SIZES), {"A_log": torch.randn(2), "dt_bias": torch.randn(2)}
    hints = {"backend": "auto", "max_seqlen": 9, "cu_seqlens_cpu": [0, 9, 13], "use_affine_split": True}
    for theirs, ours in (
        (hints | {"gate_domain": "linear", "prefix_lens": None, "train_states": None}, {}),
        ({"gate_domain": "log", "beta_is_logit": True}, {"gate": "log", "beta_sigmoid": True}),
        (raw | {"gate_domain": "log", "use_gate_in_kernel": True}, raw | {"gate": "raw"}),
    ):
        assert all(map(torch.equal, run(p, **theirs), run(p, **ours)))


def test_speculation_compiles_into_one_graph() -> None:
    p, pool = pooled([2, 3], 6)
    p |= {name: DRAFTS[name] for name in ("state_indices", "num_accepted_tokens")}
    copy = pool.clone()
    expected = run(p, initial_state=copy, output_state=copy, pad_index=1, gate_domain="linear")
    compiled = torch.compile(lambda: run(p, pad_index=1, gate_domain="linear"), fullgraph=True, backend="aot_eager")
    assert all(map(torch.equal, compiled(), expected))


def test_the_released_op_keeps_its_arguments() -> None:
    """Exported programs hold them by position."""
    names = [argument.name for argument in torch.ops.kernel_mlir.delta_rule.into._schema.arguments]
    assert (len(names), names[11:13], names[-1]) == (24, ["checkpoint_cu_starts", "output"], "config")
