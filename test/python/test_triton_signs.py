"""Accesses through `%` and `//` are wide when the dividend cannot be negative, and right when it is."""

import os
import random

import kernel_mlir as km
import pytest
import torch

pytest.importorskip("triton")

pytestmark = pytest.mark.usefixtures("ptx_backend")

BLOCK, BLOCKS = 256, 3


def gather(load_triton, start, before=""):
    """Each block reads from `start` on, modulo 32, around the middle of 64 elements."""
    return load_triton(
        f"def f(x, out, dividends, p, q):\n"
        f"    block, j = tl.program_id(0), tl.arange(0, {BLOCK})\n"
        f"    {before}\n"
        f"    start = ({start}) * 16\n"
        f"    tl.store(dividends + block * {BLOCK} + j, start + j)\n"
        f"    tl.store(out + block * {BLOCK} + j, tl.load(x + 32 + (start + j) % 32))"
    ).f


def operands():
    return torch.arange(64.0), torch.zeros(BLOCKS, BLOCK), torch.zeros(BLOCKS, BLOCK, dtype=torch.int64)


def check(x, out, dividends):
    assert torch.equal(out, x[32 + dividends.fmod(32)])


def run(fn, p, q):
    """Returns each block's start, and whether the loads were wide."""
    tensors = operands()
    launch = km.triton.compile(fn)[(BLOCKS,)]
    launch(*tensors, p, q, num_warps=1)
    check(*tensors)
    report = km.inspect(launch, *tensors, p, q, num_warps=1)
    assert len(report.kernels) == 1
    return tensors[2][:, 0].tolist(), "ld.global.v4" in report.ptx


@pytest.mark.parametrize(
    ("start", "safe", "negative"),
    [
        ("p // q", (12, 3), (12, -3)),
        ("p - block", (2, 0), (0, 0)),
        ("block * 4 // tl.minimum(p - block, 8)", (3, 0), (-2, 0)),
        ("p * q", (1 << 10, 1 << 10), (1 << 14, (1 << 13) + 1)),
        ("p.to(tl.int64) * q", (1 << 40, 4), (1 << 40, (1 << 19) + 1)),
        ("p.to(tl.int8).to(tl.int32)", (100, 0), (200, 0)),
        ("p << 20", (3, 0), (129, 0)),
        ("tl.where(block == 0, p, q)", (2, 4), (2, -4)),
        ("p % q", (7, 5), (-7, 5)),
        ("tl.num_programs(0) - p", (3, 0), (5, 0)),
    ],
)
def test_each_launch_gets_the_kernel_that_is_right_for_it(load_triton, start, safe, negative):
    fn = gather(load_triton, start)
    starts, is_wide = run(fn, *safe)
    assert min(starts) >= 0
    assert is_wide
    starts, is_wide = run(fn, *negative)
    assert min(starts) < 0
    assert not is_wide


@pytest.mark.parametrize(
    ("before", "start"),
    [
        ("total = tl.sum(j * 0 + p)", "total"),
        ("total = tl.max(tl.cumsum(j * 0 + p))", "total"),
        ("total = 0\n    for _ in range(256):\n        total += p", "total"),
    ],
)
def test_totals_may_wrap_around(load_triton, before, start):
    assert max(run(gather(load_triton, start, before), (1 << 19) + 1, 0)[0]) < 0


def test_a_loops_counter_has_its_range(load_triton):
    fn = load_triton(
        "def f(x, out, dividends, p, q):\n"
        f"    block, j = tl.program_id(0), tl.arange(0, {BLOCK})\n"
        "    for i in range(p, q):\n"
        f"        tl.store(dividends + block * {BLOCK} + j, i * 16 + j)\n"
        f"        tl.store(out + block * {BLOCK} + j, tl.load(x + 32 + (i * 16 + j) % 32))"
    ).f
    assert run(fn, 0, 3) == ([32] * BLOCKS, True)
    assert run(fn, -5, -3) == ([-64] * BLOCKS, False)


def test_a_translation_checks_its_own_arguments(load_triton):
    text = km.triton.translate(gather(load_triton, "p"), ["*fp32:16", "*fp32:16", "*i64", "i32", "i32"], num_warps=1)
    launch = km.compile(text)
    for p in (4, -4):
        x, out, dividends = operands()
        launch(x, out.view(-1), dividends.view(-1), p, 0, BLOCKS, 1, 1)
        assert dividends[:, 0].tolist() == [16 * p] * BLOCKS
        check(x, out, dividends)


def test_constants_need_no_second_kernel(load_triton):
    fn = load_triton("def f(x):\n    j = tl.arange(0, 256)\n    tl.store(x + (j + 64) % 256, j)").f
    text = km.triton.translate(fn, ["*i32:16"])
    assert text.count("tile.kernel") == 1
    assert "tile.non_negative" in text


def random_start(rng, depth):
    if not depth:
        return rng.choice(["p", "q", "block", "tl.num_programs(0)", "(block * 0 + 6)", "p.to(tl.int64)"])
    a, b = (random_start(rng, rng.randrange(depth)) for _ in range(2))
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} // q + {})", "({} % p - {})", "(({} & 30) - {})"]
    forms += ["tl.minimum({}, {})", "tl.maximum({}, {})", "tl.where(block < 1, {}, {})", "(({} << 9) + ({} >> 1))"]
    return rng.choice(forms).format(a, b)


@pytest.mark.parametrize("seed", range(int(os.environ.get("KERNEL_MLIR_FUZZ_ROUNDS", 20))))
def test_random_starts(load_triton, seed):
    rng = random.Random(seed)
    fn = gather(load_triton, random_start(rng, 3))
    for _ in range(8):
        starts, is_wide = run(fn, *(rng.choice([-7, -2, 2, 3, 6, 40, 40_001, (1 << 27) + 2]) for _ in range(2)))
        assert min(starts) >= 0 or not is_wide
