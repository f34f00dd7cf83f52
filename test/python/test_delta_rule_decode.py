"""The decode schedule: when it is chosen, its tiles, and batches that mix short and long sequences."""

import math
import re
from typing import Any

import kernel_mlir as km
import pytest
import torch
import torch.nn.functional as F
from delta_problems import assert_close, check, delta_rule, gpu_code, offsets, problem, run  # noqa: F401
from oracle import BF16, F16, F32, l2norm

DECODE = {"chunk": 1}
IN_F32 = 2e-6
"""The relative error of a state after a few steps in f32. A chunked schedule's is a hundred times more."""
on_each_schedule = pytest.mark.usefixtures("gpu_code")


def kinds(p: dict[str, Any], **options: Any) -> list[str]:
    return [kernel.name.split("_")[1] for kernel in km.inspect(run, p, **options).kernels]


def check_in_f32(actual: Any, expected: Any) -> None:
    assert_close(actual[0], expected[0], 4e-4)
    assert_close(actual[1], expected[1], IN_F32)


@pytest.mark.parametrize(
    ("lengths", "options", "launches"),
    [
        ([1], {}, ["decode"]),
        ([1] * 40, {}, ["decode"]),
        ([4] * 40, {}, ["decode"]),
        ([100], {}, ["rule"]),
        ([1, 100], {}, ["rule"]),
        ([*[1] * 40, 250], {}, ["order", "rule", "short"]),
        ([1] * 40, {"batch_invariant": True}, ["order", "rule", "short"]),
        ([1] * 8, {"batch_invariant": True}, ["decode"]),
        ([1] * 40, {"config": {"chunk": 64}}, ["reset", "rule"]),
        ([100], {"config": {"lanes": 8}}, ["decode"]),
    ],
)
def test_the_host_chooses_from_the_counts(lengths: list[int], options: dict[str, Any], launches: list[str]) -> None:
    with km.options(backend="simulator", target="sm_90a", sm_count=132):
        assert kinds(problem(lengths, 32, (32, 32)), use_cp=False, **options) == launches


@pytest.mark.parametrize("dtype", [F32, F16], ids=str)
@pytest.mark.parametrize("by_columns", [False, True])
def test_the_state_moves_in_16_bytes(every_target: str, dtype: torch.dtype, by_columns: bool) -> None:
    p = problem([1] * 3)
    state = p["initial_state"].to(dtype).mT if by_columns else p["initial_state"].to(dtype)
    expected = delta_rule(**p | {"initial_state": state})
    (kernel,) = km.inspect(run, p, initial_state=state, output_state=state).kernels
    assert set(re.findall(r"ld\.global\.L1::no_allocate\S*128B\.(\S+)", kernel.ptx)) == {"v4.b32"}
    assert "mma" not in kernel.ptx
    assert kernel.shared_bytes == 0
    out, _ = run(p, initial_state=state, output_state=state)
    assert_close(out, expected[0], 4e-4)
    assert_close(state, expected[1], IN_F32 if dtype == F32 else 4e-4)


@pytest.mark.usefixtures("ptx_backend")
@pytest.mark.parametrize("sizes", [*zip(range(32, 257, 32), [96, 256, 32, 160, 224, 64, 128, 192])], ids=str)
def test_every_key_size_and_every_value_size(sizes: tuple[int, int]) -> None:
    p = problem([1, 0, 3], heads=1, sizes=sizes)
    check_in_f32(run(p), delta_rule(**p))
    for state in (p["initial_state"].bfloat16(), p["initial_state"].mT.contiguous().mT):
        check_in_f32(run(p, initial_state=state), delta_rule(**p | {"initial_state": state}))


@pytest.mark.usefixtures("ptx_backend")
@pytest.mark.parametrize("tile", [(1, 1, 32), (8, 1, 4), (32, 2, 8), (128, 16, 16), (64, 8, 32)], ids=str)
def test_tiles(tile: tuple[int, int, int]) -> None:
    p, config = problem([2, 1]), dict(zip(("value_slice", "warps", "lanes"), tile))
    assert km.inspect(run, p, config=config).kernels[0].name.endswith("_{}x{}x{}".format(*tile))
    check_in_f32(run(p, config=config), delta_rule(**p))


@pytest.mark.usefixtures("ptx_backend")
def test_gates_norms_and_grouped_queries() -> None:
    p = problem([1, 5])
    q, k, v = (3 * torch.randn(6, 6, 128)).to(BF16).split([4, 1, 1], dim=1)
    # Both tails of softplus, and its middle.
    a, b = torch.tensor([-30, -5, -0.1, 0.1, 3, 100])[:, None].expand(6, 4).to(BF16), torch.randn(6, 4).to(BF16)
    a_log, dt_bias, state = torch.randn(4) - 2, torch.randn(4) / 4, torch.randn(2, 4, 128, 128)
    g = torch.exp(-a_log.double().exp() * F.softplus(a.double() + dt_bias))
    expected = delta_rule(l2norm(q), l2norm(k), v, g, b.double().sigmoid(), 0.3, state, p["cu_seqlens"])
    options = {"gate": "raw", "A_log": a_log, "dt_bias": dt_bias, "beta_sigmoid": True, "use_qk_l2norm_in_kernel": True}
    out, final = run(p, q=q, k=k, v=v, g=a, beta=b, scale=0.3, initial_state=state, **options)
    assert_close(out, expected[0], 3e-3)
    assert_close(final, expected[1], IN_F32)


@pytest.mark.usefixtures("ptx_backend")
def test_any_strides_and_alignment() -> None:
    p = problem([1, 2])
    for view in (
        lambda x: torch.zeros(*x.shape[:-1], x.shape[-1] + 1, dtype=x.dtype)[..., 1:].copy_(x),
        lambda x: x.transpose(0, -1).contiguous().transpose(0, -1),
    ):
        outputs = {"output": view(p["v"] * 0), "output_state": view(p["initial_state"] * 0)}
        check_in_f32(run({name: view(x) for name, x in p.items()}, **outputs), delta_rule(**p))


@pytest.mark.usefixtures("ptx_backend")
def test_long_sequences_and_their_checkpoints() -> None:
    p, saved = problem([130, 64], heads=1, sizes=(32, 32)), torch.full((4, 1, 32, 32), math.nan)
    checkpoints = {"state_checkpoints": saved, "checkpoint_cu_starts": offsets([3, 1]), "checkpoint_every_n_tokens": 64}
    out, state = run(p, config=DECODE, **checkpoints)
    check_in_f32((out, state), delta_rule(**p))
    for row, count in ((0, 64), (1, 128)):
        prefix = {"cu_seqlens": offsets([count]), "initial_state": p["initial_state"][:1]}
        assert_close(saved[row], delta_rule(**p | prefix)[1][0], IN_F32)
    assert saved[2].isnan().all()
    assert torch.equal(saved[3], state[1])


@pytest.mark.usefixtures("ptx_backend")
def test_nan_and_padding_rows_reach_no_other_sequence() -> None:
    p = problem([2, 1, 2, 3])
    p |= {"cu_seqlens": offsets([2, 1, 2]), "initial_state": p["initial_state"][:3]}
    expected_out, expected_state = delta_rule(**p)
    for name in ("q", "k", "v", "g", "beta"):
        p[name][[2, 5, 6, 7]] = math.nan
    out, state = run(p)
    check_in_f32((out[[0, 1, 3, 4]], state[[0, 2]]), (expected_out[[0, 1, 3, 4]], expected_state[[0, 2]]))


@on_each_schedule
@pytest.mark.parametrize("config", [None, {"short_length": 8, "segment": 1}], ids=str)
def test_short_sequences_beside_long_ones_stay_in_f32(config: dict[str, int] | None) -> None:
    """There are more sequences than are sorted at once."""
    lengths = [1, 0, 8, 9, 200, *[1] * 125, 70, 2, 140]
    p, short = problem(lengths, heads=1, sizes=(32, 32)), torch.tensor(lengths) <= 8
    assert kinds(p, config=config)[-1] == "short"
    (out, state), expected = run(p, config=config), delta_rule(**p)
    check((out, state[~short]), (expected[0], expected[1][~short]))
    assert_close(state[short], expected[1][short], IN_F32)


@on_each_schedule
def test_a_short_sequences_bits_do_not_depend_on_the_batch() -> None:
    p = problem([1, 70, 3, 9])
    out, state = run(p, batch_invariant=True)
    for n, (begin, end) in enumerate(zip(p["cu_seqlens"].tolist(), p["cu_seqlens"][1:].tolist())):
        alone = {name: p[name][begin:end] for name in ("q", "k", "v", "g", "beta")}
        for starts in (None, offsets([end - begin])):
            result = run(alone, initial_state=p["initial_state"][[n]], cu_seqlens=starts, batch_invariant=True)
            assert torch.equal(result[0], out[begin:end])
            assert torch.equal(result[1][0], state[n])
