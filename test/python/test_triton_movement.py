"""`while`, and what moves elements about within a tile: gathers, scans with any function, and sorting."""

from collections.abc import Callable
from typing import Any

import kernel_mlir as km
import pytest
import torch

triton = pytest.importorskip("triton")
import triton.language as tl  # noqa: E402

pytestmark = pytest.mark.usefixtures("ptx_backend")


def run(fn: Any, *args: Any, **kwargs: Any) -> None:
    km.triton.compile(fn)[(1,)](*args, **kwargs)


@triton.jit
def collatz(x, steps):
    at = tl.arange(0, 256)
    values, taken = tl.load(x + at), tl.zeros((256,), tl.int32)
    while tl.max(values) > 1:
        taken += values > 1
        values = tl.where(values == 1, 1, tl.where(values % 2 == 0, values // 2, 3 * values + 1))
    tl.store(steps + at, taken)


@pytest.mark.parametrize("most", [1, 30])
def test_a_while_that_tests_its_tiles(most: int) -> None:
    def count(n: int) -> int:
        return 0 if n == 1 else 1 + count(3 * n + 1 if n % 2 else n // 2)

    x, steps = torch.randint(1, most + 1, (256,)), torch.empty(256, dtype=torch.int32)
    run(collatz, x, steps)
    assert steps.tolist() == [count(n) for n in x.tolist()]


@triton.jit
def product_by_while(a, b, out, K):
    rows, depth = tl.arange(0, 64), tl.arange(0, 32)
    left, right = a + rows[:, None] * K + depth[None, :], b + depth[:, None] * 64 + rows[None, :]
    total, k = tl.zeros((64, 64), tl.float32), 0
    while k < K:
        total = tl.dot(tl.load(left), tl.load(right), total)
        left, right, k = left + 32, right + 32 * 64, k + 32
    tl.store(out + rows[:, None] * 64 + rows[None, :], total)


def test_a_while_carries_pointers_and_a_sum(every_target: str) -> None:
    a, b = torch.randint(-3, 4, (64, 96)).half(), torch.randint(-3, 4, (96, 64)).half()
    out = torch.empty(64, 64)
    run(product_by_while, a, b, out, 96)
    assert torch.equal(out, a.float() @ b.float())
    kernel = km.inspect(km.triton.compile(product_by_while)[(1,)], a, b, out, 96)
    assert "ld.global.v4" in kernel.ptx
    assert "ld.global.b16" not in kernel.ptx


@triton.jit
def rotate_between(first, second, rounds):
    at = tl.arange(0, 512)
    while rounds > 0:
        inner = 0
        while inner < 2:
            tl.store(second + at, tl.load(first + (at + 129) % 512))
            first, second, inner = second, first, inner + 1
        rounds -= 2


def test_nested_whiles_order_their_accesses() -> None:
    first, second = torch.arange(512.0), torch.zeros(512)
    run(rotate_between, first, second, 4)
    assert torch.equal(first, torch.arange(512.0).roll(-4 * 129))
    assert first._version > 0


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.int64, torch.bool, torch.float8_e4m3fn])
@pytest.mark.parametrize(
    ("source", "index", "axis"),
    [((64,), (512,), 0), ((16, 64), (1, 64), 0), ((32, 32), (32, 128), 1), ((2, 8, 4), (2, 16, 4), 1)],
)
def test_gather(load_triton: Callable[[str], Any], dtype: torch.dtype, source: Any, index: Any, axis: int) -> None:
    x, places = torch.randint(4, source).to(dtype), torch.randint(source[axis], index, dtype=torch.int16)
    module = load_triton(
        f"def f(x, places, out):\n    at = tl.arange(0, {places.numel()}).reshape({index})\n"
        f"    values = tl.load(x + tl.arange(0, {x.numel()}).reshape({source}))\n"
        f"    tl.store(out + at, tl.gather(values, tl.load(places + at), {axis}))"
    )
    out = torch.empty(index, dtype=dtype)
    run(module.f, x, places, out)
    assert torch.equal(out.float(), x.float().gather(axis, places.long()))


@triton.jit
def gather_products(a, places, out, rounds):
    at = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    x, total = tl.load(a + at), tl.zeros((64, 64), tl.float32)
    index = tl.broadcast_to(tl.load(places + tl.arange(0, 64))[:, None], (64, 64))
    for _ in range(rounds):
        total = tl.gather(tl.dot(tl.gather(x, index, 0), x, total), index, 0)
    tl.store(out + at, total)


def test_gathers_around_a_product_in_a_loop(every_target: str) -> None:
    a, places, out = torch.randint(-2, 3, (64, 64)).half(), torch.randperm(64), torch.empty(64, 64)
    run(gather_products, a, places, out, 3)
    expected = torch.zeros(64, 64)
    for _ in range(3):
        expected = (a[places].float() @ a.float() + expected)[places]
    assert torch.equal(out, expected)


def test_an_index_outside_the_tile_stays_inside_it(load_triton: Callable[[str], Any]) -> None:
    module = load_triton("def f(p):\n    at = tl.arange(0, 4)\n    tl.store(p + at, tl.gather(at, tl.load(p + at), 0))")
    places = torch.tensor([-1, 1, 4, 2**30], dtype=torch.int32)
    run(module.f, places)
    assert places.tolist() == [3, 1, 3, 3]


@triton.jit
def compose(a, b, c, d):
    return a * c, b * c + d


@triton.jit
def recurrence(decay, x, out, AXIS: tl.constexpr, REVERSE: tl.constexpr):
    at = tl.arange(0, 16)[:, None] * 32 + tl.arange(0, 32)[None, :]
    _, states = tl.associative_scan((tl.load(decay + at), tl.load(x + at)), AXIS, compose, REVERSE)
    tl.store(out + at, states)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_scan_whose_function_does_not_commute(axis: int, reverse: bool) -> None:
    decay, x = torch.randint(-2, 3, (2, 16, 32))
    out, expected, state = torch.empty_like(x), torch.empty_like(x), 0
    run(recurrence, decay, x, out, axis, reverse)
    for i in sorted(range(x.shape[axis]), reverse=reverse):
        state = expected.select(axis, i).copy_(state * decay.select(axis, i) + x.select(axis, i))
    assert torch.equal(out, expected)


@pytest.mark.parametrize(
    ("expression", "columns", "expected"),
    [
        ("tl.cumprod(x % 2 + 1, 1)", 32, lambda x: (x.fmod(2) + 1).cumprod(1)),
        ("tl.sort(x, 1)", 32, lambda x: x.sort(1).values),
        ("tl.sort(x, 1, descending=True)", 32, lambda x: x.sort(1, descending=True).values),
        ("tl.topk(x, 4, 1)", 4, lambda x: x.topk(4, 1).values),
        ("tl.flip(x, 1)", 32, lambda x: x.flip(1)),
        ("tl.cumsum(x.reshape(2, 2, 4, 2, 4), 2).reshape(4, 32)", 32, lambda x: x.view(4, 4, 8).cumsum(1).view(4, 32)),
    ],
)
def test_along_rows(load_triton: Callable[[str], Any], expression: str, columns: int, expected: Any) -> None:
    module = load_triton(
        "def f(p, out):\n    rows = tl.arange(0, 4)[:, None]\n"
        "    x = tl.load(p + rows * 32 + tl.arange(0, 32)[None, :])\n"
        f"    tl.store(out + rows * {columns} + tl.arange(0, {columns})[None, :], {expression})"
    )
    x, out = torch.randint(-99, 99, (4, 32)).float(), torch.empty(4, columns)
    run(module.f, x, out)
    assert torch.equal(out, expected(x))
