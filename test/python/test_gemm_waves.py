"""Overlapping tiles, stream-K, ping-pong and the f32 direct schedule, on integers, whose sums are exact."""

import random
import re
from contextlib import nullcontext

import kernel_mlir as km
import pytest
import torch
from oracle import F16, F32, FP8, gated

WIDE = {"m": 128, "n": 48, "swap": 0}
SWAPPED = {"m": 128, "n": 32, "swap": 1}
ONE_GROUP = {"m": 64, "n": 96, "swap": 0}
NARROWING = {"m": 128, "n": 72, "swap": 1, "least_n": 40}
TILES = {
    "overlap": WIDE,
    "overlap swapped": SWAPPED,
    "overlap multicast": WIDE | {"cluster": 2},
    "overlap split": SWAPPED | {"split_k": 2},
    "weights shared by four": SWAPPED | {"cluster_n": 4},
    "rows shared by two": WIDE | {"cluster_n": 2},
    "rows shared by four": {"m": 64, "n": 64, "swap": 1, "cluster": 4},
    "three warpgroups": {"m": 192, "n": 56, "warps_m": 12, "swap": 1, "cluster_n": 2},
    "split, sent": {"m": 192, "n": 96, "warps_m": 12, "swap": 0, "split_k": 4},
    "split, read": {"m": 64, "n": 24, "swap": 1, "split_k": 4},
    "stream-K": WIDE | {"stream_k": 1},
    "stream-K swapped": SWAPPED | {"stream_k": 2},
    "ping-pong": ONE_GROUP | {"ping_pong": 1},
    "ping-pong multicast": ONE_GROUP | {"ping_pong": 1, "cluster": 2},
    "ping-pong stream-K": {"m": 64, "n": 32, "swap": 1, "ping_pong": 1, "stream_k": 1},
    "narrowing": NARROWING,
    "narrowing in sixteens": {"m": 64, "n": 176, "swap": 1, "least_n": 128},
    "narrowing multicast": NARROWING | {"cluster_n": 2},
    "narrowing stream-K": NARROWING | {"stream_k": 1},
    "narrowing ping-pong": NARROWING | {"m": 64, "ping_pong": 1},
}


def integers(*shape, dtype=F16):
    return torch.randint(-2, 3, shape).to(dtype)


def hopper(sm_count, ordering="random"):
    return km.options(backend="simulator", target="sm_90a", sm_count=sm_count, ordering=ordering)


@pytest.mark.parametrize("name", TILES)
def test_drawn_rows_and_cards_with_a_residual_in_place(name):
    draw = random.Random(name)
    w = integers(136, 328)
    for _ in range(5):
        rows, sm_count = draw.randint(9, 300), draw.choice([2, 3, 5, 8, 13])
        x, c = integers(rows, 328), integers(rows, 136)
        expected = x.float() @ w.float().T + c
        with hopper(sm_count, draw.choice(["early", "late", "random"])):
            km.gemm(x, w.T, c=c, beta=1.0, out=c, config=TILES[name])
        assert torch.equal(c.float(), expected), (rows, sm_count)


@pytest.mark.parametrize("config", [WIDE | {"n": 96, "split_k": 2}, SWAPPED | {"warps_m": 4, "split_k": 4}])
def test_a_split_keeps_gate_and_up_apart(config):
    x, w = integers(150, 256) / 8, integers(2 * 72, 256)
    with hopper(20):
        assert "st.async" in km.inspect(km.gated_gemm, x, w, config=config).kernels[0].ptx
        actual = km.gated_gemm(x, w, "relu", config=config)
    assert torch.equal(actual, gated(x.double() @ w.double().T, "relu").to(F16))


@pytest.mark.parametrize("config", [WIDE | {"n": 64, "stream_k": 1}, SWAPPED | {"warps_m": 4, "stream_k": 1}])
def test_stream_k_keeps_gate_and_up_apart(config):
    x, w = integers(150, 256) / 8, integers(2 * 72, 256)
    with hopper(20):
        assert [kernel.name[:4] for kernel in km.inspect(km.gated_gemm, x, w, config=config).kernels][-1] == "sum_"
        actual = km.gated_gemm(x, w, "relu", config=config)
    assert torch.equal(actual, gated(x.double() @ w.double().T, "relu").to(F16))


@pytest.mark.parametrize("dtype", [F16, FP8])
def test_stream_k_on_batches_and_transposed_outputs(dtype):
    a, b, out = integers(3, 70, 512, dtype=dtype), integers(3, 40, 512, dtype=dtype).mT, torch.empty(3, 40, 70).mT
    with hopper(8):
        km.gemm(a, b, out=out, config=WIDE | {"stream_k": 1})
    assert torch.equal(out, a.float() @ b.float())


@pytest.mark.parametrize(("rows", "sm_count", "width"), [(160, 4, 40), (160, 3, 56), (160, 8, 40), (72, 1, 72)])
def test_a_tile_narrows_to_fill_the_card(rows, sm_count, width):
    """With every other width's products made to trap. Seven stages leave no room for a second block."""

    def only_this_width(name, ptx):
        return re.sub(rf"wgmma\.mma_async\S*m64n(?!{width}k)[^;]*;", "trap;", ptx)

    x, w = integers(rows, 64), integers(128, 64)
    with hopper(sm_count), km.options(edit_ptx=only_this_width):
        assert torch.equal(km.gemm(x, w.T, config=NARROWING | {"stages": 7}).float(), x.float() @ w.float().T)


def test_the_workspace_of_stream_k_does_not_grow_with_the_problem():
    w, config = integers(48, 4096), WIDE | {"stream_k": 1}
    with hopper(8):
        sizes = [km.inspect(km.gemm, integers(128 * tiles, 4096), w.T, config=config) for tiles in range(1, 40)]
    assert 0 < max(size.workspace_bytes for size in sizes) <= 8 * 4 * 128 * 48 * 4


@pytest.mark.parametrize("target", ["sm_75", "sm_90a"])
@pytest.mark.parametrize("rows", [1, 3, 40])
@pytest.mark.parametrize(
    "config",
    [
        "tile = #kernel.fma_tile<m = 32, n = 64, stream_k = 1>",
        {"m": 2, "n": 2, "k": 256, "stages": 0, "split_k": 4, "swap": 1},
    ],
    ids=["stream-K", "direct"],
)
def test_f32_with_few_tiles_and_a_long_k(target, rows, config):
    x, w, bias = integers(rows, 700, dtype=F32), integers(21, 700, dtype=F32), integers(21, dtype=F32)
    with km.options(backend="simulator", target=target, sm_count=3):
        assert torch.equal(km.gemm(x, w.T, bias=bias, config=config), x @ w.T + bias)


@pytest.mark.parametrize(
    ("config", "keywords", "message"),
    [
        (WIDE | {"stream_k": 1, "cluster": 2}, {}, "stream_k needs cluster = 1"),
        (WIDE | {"stream_k": -1}, {}, "stream_k = -1"),
        (WIDE | {"stream_k": 1}, {"batch_invariant": True}, "batch_invariant rules out"),
        (WIDE | {"warps_m": 8, "ping_pong": 1}, {}, "ping_pong needs warps_m = 4"),
        (WIDE | {"least_n": 40}, {}, "least_n needs swap = 1"),
        (NARROWING | {"least_n": 44}, {}, "least_n = 44 with n = 72; it must be less, and both multiples of 8"),
        (NARROWING | {"least_n": 72}, {}, "least_n = 72 with n = 72"),
        (NARROWING | {"least_n": -8}, {}, "least_n = -8"),
        ({"stages": 0, "ping_pong": 1}, {}, "need sm_90a, and stages"),
    ],
)
def test_fields_that_cannot_be_obeyed_are_refused(config, keywords, message):
    with hopper(4), pytest.raises(km.CompileError, match=message):
        km.gemm(integers(16, 64), integers(64, 64).T, config=config, **keywords)


def kernels_for(rows, w):
    return [
        kernel
        for count in rows
        for kernel in km.inspect(km.gemm, torch.empty(count, w.shape[1], dtype=F16), w.T).kernels
    ]


def test_the_choice_follows_the_rows_and_the_card_within_a_few_variants():
    w, rows = torch.empty(4096, 4096, dtype=F16), [1, 20, 70, 132, 200, 257, 400, 700, 1100, 3000]
    chosen = {}
    for sm_count in (132, 78):
        with hopper(sm_count):
            chosen[sm_count] = [kernel.name for kernel in kernels_for(rows, w) if not kernel.name.startswith("sum_")]
    assert chosen[132] != chosen[78]
    # One variant may narrow to several widths.
    assert 6 <= len({re.sub(r"\d+of", "", name) for name in chosen[132] + chosen[78]}) <= 15


def test_no_cluster_is_chosen_that_the_context_cannot_run():
    w, rows = torch.empty(512, 8192, dtype=F16), [12, 30, 64, 100]
    with hopper(132):
        assert max(kernel.cluster[0] for kernel in kernels_for(rows, w)) > 1
        with km.options(largest_cluster=1):
            assert max(kernel.cluster[0] for kernel in kernels_for(rows, w)) == 1


@pytest.mark.parametrize("target", ["sm_75", "sm_89", "sm_90a"])
@pytest.mark.parametrize("dtype", [F16, F32])
def test_large_products_get_large_tiles(target, dtype):
    for n, k, rows in [(4096, 4096, 4096), (1024, 8192, 3000), (8192, 256, 9000)]:
        x, w = torch.empty(rows, k, dtype=dtype), torch.empty(n, k, dtype=dtype)
        with km.options(backend="simulator", target=target, sm_count=100):
            name = km.inspect(km.gemm, x, w.T).kernels[0].name
        assert min(map(int, re.search(r"_(\d+)x(\d+)[xt]", name).groups())) >= 64, name


@pytest.mark.parametrize("config", [{"stages": 0}, SWAPPED, SWAPPED | {"split_k": 8}, SWAPPED | {"cluster": 2}])
def test_few_rows_prefetch_only_weights_that_exist(config: dict[str, int]) -> None:
    """The simulator faults on a run that leaves its tensor."""
    draw = random.Random(str(config))
    for k in (8, 72, 1000):
        x, w = integers(draw.randint(1, 8), k), integers(draw.choice([1, 17, 130]), k)
        with hopper(2):
            assert torch.equal(km.gemm(x, w.T, config=config).float(), x.float() @ w.float().T)
            (kernel,) = km.inspect(km.gemm, x, w.T, config=config).kernels
        assert "cp.async.bulk.prefetch.L2" in kernel.ptx


@pytest.mark.parametrize(("mebibytes", "sm_count", "hands_over"), [(1, 2, True), (48, 1, True), (48, 2, False)])
def test_a_long_launch_keeps_the_next_off_idle_multiprocessors(mebibytes: int, sm_count: int, hands_over: bool) -> None:
    """One block reads all the weights, and traps if it lets the next launch start."""
    x, w = (torch.zeros(rows, mebibytes << 11, dtype=F16) for rows in (1, 256))
    config = {"m": 256, "n": 8, "k": 128, "warps_m": 4, "swap": 1, "stages": 3, "split_k": 1, "cluster": 1}
    with (
        hopper(sm_count),
        km.options(edit_ptx=lambda name, ptx: ptx.replace("griddepcontrol.launch_dependents;", "trap;")),
        pytest.raises(km.LaunchError, match="trap") if hands_over else nullcontext(),
    ):
        assert not km.gemm(x, w.T, config=config).any()
