"""The delta rule at its extremes: sizes, strides, lengths, and wrong numbers on the device."""

import random

import kernel_mlir as km
import pytest
import torch
from delta_problems import (  # noqa: F401
    TOLERANCE,
    Guarded,
    assert_close,
    check,
    delta_rule,
    gpu_code,
    offsets,
    problem,
    run,
)
from views import spread

pytestmark = pytest.mark.usefixtures("gpu_code")

HEAD_SIZES = range(32, 257, 32)


@pytest.mark.parametrize("sizes", [*zip(HEAD_SIZES, [96, 256, 32, 160, 224, 64, 128, 192])], ids=str)
def test_every_key_size_and_every_value_size(sizes):
    p = problem([150, 3], heads=1, sizes=sizes)
    check(run(p), delta_rule(**p))


@pytest.mark.parametrize(
    ("key_size", "config", "wgmma"), [(192, None, True), (160, {"segment": 2}, False), (256, None, True)]
)
def test_which_long_keys_take_wgmma(key_size, config, wgmma):
    p = problem([150], heads=1, sizes=(key_size, 64))
    report = km.inspect(run, p, config=config)
    assert ("wgmma" in report.ptx) == (wgmma and report.target == "sm_90a")


def shifted(x):
    """Starts one element past an aligned address, with an odd stride between tokens."""
    storage = torch.full((len(x), x[0].numel() + 1), torch.nan, dtype=x.dtype)
    return storage[:, 1:].view(x.shape).copy_(x)


def transposed(x):
    return x.transpose(0, -1).contiguous().transpose(0, -1)


@pytest.mark.parametrize("view", [shifted, transposed])
def test_any_strides_and_alignment(view):
    p = problem([70, 130])
    views = {name: x if name == "cu_seqlens" else view(x) for name, x in p.items()}
    output, output_state = view(torch.zeros_like(p["v"])), view(torch.zeros_like(p["initial_state"]))
    run(views, output=output, output_state=output_state)
    check((output, output_state), delta_rule(**p))


def test_tokens_past_2_to_the_31_elements():
    p = problem([70, 30])
    q, k, v = spread(torch.cat([p["q"], p["k"], p["v"]], dim=1), 2**31 + 2**28).split([1, 1, 2], dim=1)
    output = spread(torch.zeros_like(p["v"]), 2**31 + 2**28)
    check(run(p, q=q, k=k, v=v, output=output), delta_rule(**p))


def test_a_pool_past_2_to_the_31_elements():
    p = problem([70, 300])
    pool = spread(torch.randn(3, 2, 128, 128).half(), 2**31 + 2**20)
    expected, untouched = delta_rule(**p | {"initial_state": pool[[0, 2]]}), pool[1].clone()
    indices = torch.tensor([0, 2], dtype=torch.int32)
    out, _ = run(p, initial_state=pool, output_state=pool, state_indices=indices, config={"segment": 2})
    check((out, pool[[0, 2]]), expected)
    assert torch.equal(pool[1], untouched)


def test_random_short_batches_repeat_exactly(gpu_code):  # noqa: F811
    generator = random.Random(0)
    batches, most = (1000, 40) if gpu_code == "cuda" else (6, 6)
    whole = problem([140] * most)
    for batch in range(batches):
        lengths = [generator.choice([0, 1, generator.randint(2, 140)]) for _ in range(generator.randint(1, most))]
        lengths[generator.randrange(len(lengths))] += 1
        p = {name: x[: sum(lengths)] for name, x in whole.items()}
        p |= {"cu_seqlens": offsets(lengths), "initial_state": whole["initial_state"][: len(lengths)]}
        with km.options(ordering="early"):
            first = run(p)
        with km.options(seed=batch % 8):
            assert all(map(torch.equal, run(p), first)), lengths
        if gpu_code != "cuda" or batch % 200 == 0:
            check(first, delta_rule(**p))


def by_blocks(q, k, v, g, beta, initial_state, cu_seqlens):
    """One sequence in float64, by triangular solves: token by token, 256k would take minutes."""
    q, k, v, g, beta = (x.double().movedim(0, 1) for x in (q, k, v, g, beta))
    state, outputs = initial_state[0].double().mT, []
    for qs, ks, vs, gs, betas in zip(*(x.split(256, dim=1) for x in (q, k, v, g[..., None], beta[..., None]))):
        decay = gs.cumprod(1)
        ratio = (decay / decay.mT).tril()
        written = torch.linalg.solve_triangular(
            betas * ratio * (ks @ ks.mT), betas * (vs - decay * (ks @ state)), upper=False, unitriangular=True
        )
        outputs.append(decay * (qs @ state) + (ratio * (qs @ ks.mT)) @ written)
        state = decay[:, -1:] * state + ks.mT @ (ratio[:, -1:].mT * written)
    return torch.cat(outputs, 1).movedim(0, 1) * q.shape[-1] ** -0.5, state.mT[None]


@pytest.mark.parametrize("use_cp", [False, True])
def test_a_long_sequence_does_not_drift(gpu_code, use_cp):  # noqa: F811
    short = problem([300])
    torch.testing.assert_close(by_blocks(**short), delta_rule(**short))
    p = problem([2**18 if gpu_code == "cuda" else 2**12])
    p["g"][:, 0] = 1
    with km.options(sm_count=16):
        out, state = run(p, use_cp=use_cp)
    expected_out, expected_state = by_blocks(**p)
    check((out, out[-512:], state), (expected_out, expected_out[-512:], expected_state))


def test_new_lengths_and_batch_sizes_compile_nothing(cache):
    km.warmup(run, problem([5, 5]))
    with km.options(compile=False):
        for lengths in ([1], [2100], [3] * 9, [0, 700, 64]):
            p = problem(lengths)
            check(run(p), delta_rule(**p))


def test_a_graph_replays_with_new_lengths(gpu_code):  # noqa: F811
    if gpu_code != "cuda":
        pytest.skip("graphs need a GPU")
    p, graph = problem([1000, 1000, 1000, 1096]), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out, state = run(p)
    # The last batch leaves padding, whose output is unspecified.
    for lengths in ([1, 4000, 0, 95], [0, 0, 0, 4096], [1, 1, 1, 1]):
        p["cu_seqlens"].copy_(offsets(lengths))
        graph.replay()
        expected_out, expected_state = delta_rule(**p)
        check((out[: sum(lengths)], state), (expected_out[: sum(lengths)], expected_state))


WRONG_STARTS = [
    [0, 300, 100, 400],
    [400, 300, 200, 0],
    [-5, 100, 200, 401],
    [0, 2**31 - 1, 2**31, 2**32 + 100],
    [-(2**63), 0, 2**63 - 1, 400],
    [0, 400, 0, 400],
]
WRONG_ROWS = [[3, 0, 1], [-2, 2**31, 2**32], [1, 1, 1], [-(2**63), 2**63 - 1, 2**31 - 1]]


@pytest.mark.parametrize("segment", [0, 1])
def test_wrong_lengths_and_indices_stay_in_bounds(segment):
    """The simulator checks every access. On a GPU, margins show stray writes."""
    p = problem([200, 70, 130], heads=1)
    output, pool, saved = (
        Guarded(p["v"].shape, torch.float16, margin=2**16),
        Guarded((3, 1, 128, 128), torch.float32, margin=2**16),
        Guarded((6, 1, 128, 128), torch.float32, margin=2**16),
    )
    right = p | {
        "output": output.tensor,
        "output_state": pool.tensor,
        "state_indices": torch.arange(3),
        "state_checkpoints": saved.tensor,
        "checkpoint_cu_starts": offsets([3, 1, 2]),
        "checkpoint_every_n_tokens": 64,
        "config": {"segment": segment},
    }
    wrong = [("cu_seqlens", starts) for starts in WRONG_STARTS] + [("state_indices", rows) for rows in WRONG_ROWS]
    wrong += [("checkpoint_cu_starts", [*rows, 6]) for rows in [[5, 6, 7], [-1, 2**30 - 1, 4], *WRONG_ROWS[1::2]]]
    # Sequences that overlap, or share a state, race to write it.
    with km.options(global_races=False):
        for name, values in wrong:
            run(right | {name: torch.tensor(values)})
    for guarded in (output, pool, saved):
        guarded.assert_margins_intact()
    check(run(right), delta_rule(**p))
