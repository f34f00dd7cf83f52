"""Random Triton programs on small integers give exactly PyTorch's results. KERNEL_MLIR_FUZZ_ROUNDS adds seeds."""

import math
import os
import random
from collections.abc import Callable
from typing import Any

import kernel_mlir as km
import pytest
import torch

pytest.importorskip("triton")
from examples import triton_kernels

pytestmark = [
    pytest.mark.usefixtures("simulator"),
    pytest.mark.parametrize("seed", range(int(os.environ.get("KERNEL_MLIR_FUZZ_ROUNDS", 30)))),
]


COMPARISONS = {"<": torch.lt, "<=": torch.le, ">": torch.gt, ">=": torch.ge, "!=": torch.ne}


def launch(rng: random.Random, fn: Any, *args: Any) -> None:
    with km.options(target=rng.choice(["sm_75", "sm_80", "sm_90a"])):
        km.triton.compile(fn)[(1,)](*args, num_warps=rng.choice([1, 2, 4, 4, 8]))


def random_index(rng: random.Random, leaves: list[tuple[str, torch.Tensor]], depth: int) -> tuple[str, torch.Tensor]:
    """An expression's text and its value, which often runs in aligned steps."""
    if not depth:
        return rng.choice(leaves)
    (a, x), (b, y) = (random_index(rng, leaves, rng.randrange(depth)) for _ in range(2))
    n = rng.choice([1, 2, 3, 4, 8, 16, 16, 24, 32])
    return rng.choice(
        [
            (f"({a} + {b})", x + y),
            (f"({a} + {b} * 16)", x + y * 16),
            (f"({a} - {b} * 16)", x - y * 16),
            (f"({a} + {n})", x + n),
            (f"({a} - {n})", x - n),
            (f"({a} * {n})", x * n),
            (f"({a} << 1)", x * 2),
            (f"({a} // {n})", x.div(n, rounding_mode="trunc")),
            (f"({a} % {n})", x.fmod(n)),
            (f"({a} & {n * 4 - 1})", x & n * 4 - 1),
            (f"{a}.to(tl.int8).to(tl.int32)", x.to(torch.int8).long()),
            (f"{a}.to(tl.int64)", x),
            (f"tl.minimum({a}, {b})", x.minimum(y)),
            (f"tl.where({a} < {n}, {a}, {b})", x.where(x < n, y)),
        ]
    )


def test_gathers_with_random_addresses_and_masks(seed: int, load_triton: Callable[[str], Any]) -> None:
    rng, rows, columns = random.Random(seed), 8, 256
    p, q = rng.choice([-32, 16, 48]), rng.choice([-3, 5, 32])
    i, j = torch.arange(rows)[:, None], torch.arange(columns)[None, :]
    leaves = [("j", j)] * 4 + [("i", i), ("(j + p)", j + p), ("(i * p + q)", i * p + q), ("(j + 120)", j + 120)]
    lines, expected, reach = [], [], 2**17
    x = torch.randint(-100, 100, (2 * reach,)).to(rng.choice([torch.int8, torch.half, torch.float32]))
    while len(lines) < 6:
        (index, at), (a, left), (b, right) = (random_index(rng, leaves, rng.randrange(n)) for n in (4, 3, 2))
        test, holds = rng.choice([*COMPARISONS.items()])
        b, right = rng.choice([(b, right), ("p", p), ("q", q), ("64", 64)])
        if at.abs().max() < reach:
            value = f"tl.load(x + {reach} + zero + {index}, {a} {test} {b}, other=101)"
            lines.append(f"    tl.store(out + {len(lines) * rows * columns} + i * {columns} + j, {value})")
            expected.append(x[reach + at].where(holds(left, right), 101).expand(rows, columns))
    head = f"i, j = tl.arange(0, {rows})[:, None], tl.arange(0, {columns})[None, :]\n    zero = i * 0 + j * 0"
    source = f"def f(x, out, p, q):\n    {head}\n" + "\n".join(lines)
    out = x.new_zeros(len(lines), rows, columns)
    launch(rng, load_triton(source).f, x, out, p, q)
    assert torch.equal(out, torch.stack(expected)), source


def random_shape(rng: random.Random, elements: int) -> tuple[int, ...]:
    cuts = sorted(rng.randint(0, int(math.log2(elements))) for _ in range(rng.randrange(3)))
    return tuple(2 ** (b - a) for a, b in zip([0, *cuts], [*cuts, int(math.log2(elements))]))


def random_step(rng: random.Random, x: torch.Tensor) -> tuple[str, torch.Tensor]:
    """A statement that changes `x`, and its result."""
    axis, order = rng.randrange(x.ndim), rng.sample(range(x.ndim), x.ndim)
    shape, flat = random_shape(rng, x.numel()), x.numel() // 2
    steps = [
        (f"x = tl.permute(x, {tuple(order)})", lambda: x.permute(order)),
        (f"x = tl.reshape(x, {shape})", lambda: x.reshape(shape)),
        (f"x = x - tl.max(x, {axis}, keep_dims=True)", lambda: x - x.amax(axis, True)),
        (f"x = x + tl.sum(x, {axis}, keep_dims=True)", lambda: x + x.sum(axis, True)),
        (f"x = x + tl.argmin(x, {axis}, keep_dims=True)", lambda: x + x.argmin(axis, True)),
        ("x = x + tl.sum(x)", lambda: x + x.sum()),
        (f"x = tl.cumsum(x, {axis})", lambda: x.cumsum(axis)),
        (f"x = tl.cumsum(x, {axis}, reverse=True)", lambda: x.flip(axis).cumsum(axis).flip(axis)),
        (f"for _ in range(two):\n        x += tl.min(x, {axis}, keep_dims=True)", lambda: x + 3 * x.amin(axis, True)),
        (f"if two == 2:\n        x = tl.cumsum(x, {axis})", lambda: x.cumsum(axis)),
    ]
    places = f"(x * x) % {x.shape[axis]}"
    steps += [
        (f"x = tl.gather(x, {places}, {axis})", lambda: x.gather(axis, x * x % x.shape[axis])),
        (f"x = tl.associative_scan(x, {axis}, earlier)", lambda: x.narrow(axis, 0, 1).expand_as(x)),
        (f"x = tl.associative_scan(x, {axis}, earlier, True)", lambda: x.narrow(axis, -1, 1).expand_as(x)),
        (
            f"n = two\n    while n > 0:\n        x, n = x + tl.max(x, {axis}, keep_dims=True), n - 1",
            lambda: x + 3 * x.amax(axis, True),
        ),
        ('x = tl.inline_asm_elementwise("not.b32 $0, $1;", "=r,r", [x], tl.int32, True, 1)', lambda: ~x),
    ]
    if x.ndim > 1:
        steps.append((f"x = tl.sum(x, {axis})", lambda: x.sum(axis)))
    if x.ndim < 4 and x.numel() < 4096:
        steps.append(("x = tl.join(x, x * 3)", lambda: torch.stack([x, x * 3], -1)))
    if flat:
        pairs = x.reshape(flat, 2)
        steps.append(
            (f"a, b = tl.split(x.reshape({flat}, 2))\n    x = a - b * 2", lambda: pairs[:, 0] - pairs[:, 1] * 2)
        )
    if x.numel() >= 256:
        rows = rng.choice([n for n in (16, 32, 64, 128) if x.numel() >= 16 * n][-2:])
        a = x.reshape(rows, -1) & 3
        text = f"a = (x.reshape{tuple(a.shape)} & 3).to(tl.float16)\n    x = tl.dot(a, a.T).to(tl.int32)"
        steps += [(text, lambda: a @ a.T)] * 2 * (rows <= 64)
    text, result = rng.choice(steps)
    return text, result()


def test_random_rearrangements(seed: int, load_triton: Callable[[str], Any]) -> None:
    rng = random.Random(seed)
    shape = random_shape(rng, rng.choice([4, 64, 512, 2048, 4096]))
    x = first = torch.randint(-4, 5, shape)
    lines = [f"x = tl.load(source + tl.arange(0, {x.numel()}).reshape{shape}).to(tl.int32)"]
    for _ in range(rng.randint(2, 5)):
        text, x = random_step(rng, x)
        lines += [text, "x = x % 64"]
        x = x.fmod(64)
    lines.append(f"tl.store(out + tl.arange(0, {x.numel()}).reshape{tuple(x.shape)}, x)")
    source = "def earlier(a, b):\n    return a\ndef f(source, out, two):\n    " + "\n    ".join(lines)
    out = torch.zeros(x.shape, dtype=torch.int64)
    launch(rng, load_triton(source).f, first.to(rng.choice([torch.int8, torch.half, torch.int32])), out, 2)
    assert torch.equal(out, x), source


def random_accesses(rng: random.Random, steps: list[Any], depth: int) -> list[str]:
    """Statements on `p`, each of which adds to `steps` as often as it runs."""
    lines = []
    for _ in range(rng.randint(2, 4)):
        size, step, value = rng.choice([1, 8, 128, 512]), rng.choice([1, 1, 2, -1]), rng.randint(1, 9)
        start = 512 + rng.choice([0, 0, 1, 128, -1])
        where, at = start + step * torch.arange(size), f"p + {start} + {step} * tl.arange(0, {size})"
        sem = rng.choice(["relaxed", "relaxed", "acq_rel"])
        text, reads, update = rng.choice(
            [
                (f"total += tl.sum(tl.load({at}))", True, None),
                (f"total += tl.sum(tl.load({at}, volatile=True))", True, None),
                (f"tl.store({at}, {value})", False, lambda old, new: new),
                (f"tl.atomic_add({at}, {value}, sem={sem!r})", False, torch.add),
                (f"total += tl.sum(tl.atomic_xor({at}, {value}, sem={sem!r}))", True, torch.bitwise_xor),
            ]
        )
        lines.append(text)
        steps.append((where, reads, update, value))
    if depth:
        first = len(steps)
        body = random_accesses(rng, steps, depth - 1)
        head, times = rng.choice(
            [
                ([f"n{depth} = 0", f"while n{depth} < two:", f"    n{depth} += 1"], 2),
                (["for _ in range(two):"], 2),
                (["if two == 2:"], 1),
                (["if two == 3:"], 0),
            ]
        )
        steps[first:] *= times
        lines += [*head, *(f"    {line}" for line in body), *random_accesses(rng, steps, 0)]
    return lines


def test_random_loads_stores_and_atomics_keep_their_order(seed: int, load_triton: Callable[[str], Any]) -> None:
    rng, memory, total = random.Random(seed), torch.randint(9, (2048,), dtype=torch.int32), 0
    steps: list[Any] = []
    lines = ["total = 0", *random_accesses(rng, steps, 2), "tl.store(out, total)"]
    source, expected, out = "def f(p, out, two):\n    " + "\n    ".join(lines), memory.clone(), torch.zeros(1).int()
    for where, reads, update, value in steps:
        total += reads * expected[where].sum()
        if update:
            expected[where] = update(expected[where], torch.tensor(value, dtype=torch.int32))
    launch(rng, load_triton(source).f, memory, out, 2)
    assert torch.equal(memory, expected), source
    assert out == total, source


def test_random_matmuls(seed: int) -> None:
    rng = random.Random(seed)
    target = rng.choice(["sm_75", "sm_80", "sm_89", "sm_90a", "sm_90a", "sm_90a"])
    dtypes = [torch.half, torch.half, torch.float32] + [torch.bfloat16] * (target != "sm_75")
    dtype = rng.choice(dtypes + [torch.float8_e4m3fn] * (target >= "sm_89"))
    tile = rng.choice([16, 64, 64, 128]), rng.choice([8, 16, 32, 64, 128]), rng.choice([16, 32, 64, 128])
    tile = (*tile[:2], min(max(tile[2], 32 // dtype.itemsize), 128 // dtype.itemsize))
    m, n, k = (rng.choice([16, 48, 80, 144, 144, 37]) for _ in range(3))
    a, b = (torch.randint(-1, 2, shape).to(dtype) for shape in [(m, k), (k, n)])
    a, b = (x.T.contiguous().T if rng.random() < 0.5 else x for x in (a, b))
    out, grid = torch.zeros(m, n), (-(-m // tile[0]) * -(-n // tile[1]),)
    settings = {"num_warps": rng.choice([2, 4, 4, 8]), "num_stages": rng.randint(1, 3 if target == "sm_89" else 4)}
    with km.options(target=target, seed=seed):
        kernel = km.triton.compile(triton_kernels.matmul_kernel)
        kernel[grid](a, b, out, m, n, k, *a.stride(), *b.stride(), *tile, **settings)
    assert torch.equal(out, a.float() @ b.float())
