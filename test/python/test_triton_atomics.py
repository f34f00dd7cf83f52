"""Triton's atomics and volatile loads, and the order that they give to other accesses."""

import itertools
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import kernel_mlir as km
import pytest
import torch
from support import BUILD

triton = pytest.importorskip("triton")
import triton.language as tl  # noqa: E402
from triton.tools.tensor_descriptor import TensorDescriptor  # noqa: E402

pytestmark = pytest.mark.usefixtures("ptx_backend")


def run(fn: Any, blocks: int, *args: Any, **kwargs: Any) -> None:
    km.triton.compile(fn)[(blocks,)](*args, **kwargs)


@triton.jit
def add_rows(total, rows, count, N: tl.constexpr, SEM: tl.constexpr):
    at = tl.arange(0, N)
    tl.atomic_add(total + at, tl.load(rows + tl.program_id(0) * N + at), at < count, sem=SEM)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16, torch.int32, torch.int64])
@pytest.mark.parametrize(("width", "count", "sem"), [(1024, 1008, "relaxed"), (1024, 1001, None), (8, 5, "release")])
def test_sums_over_programs(every_target: str, dtype: torch.dtype, width: int, count: int, sem: str | None) -> None:
    rows, total = torch.randint(-9, 10, (6, width)).to(dtype), torch.ones(width, dtype=dtype)
    if (dtype, every_target) == (torch.bfloat16, "sm_75"):
        with pytest.raises(km.CompileError, match=r"test_triton_atomics\.py:\d+.*cannot add bf16 on sm_75"):
            run(add_rows, 6, total, rows, count, width, sem)
        return
    run(add_rows, 6, total, rows, count, width, sem)
    assert torch.equal(total[:count], 1 + rows.sum(0)[:count].to(dtype))
    assert (total[count:] == 1).all()


@pytest.mark.parametrize(
    ("target", "dtype", "instruction", "count"),
    [
        ("sm_90a", torch.float32, "red.relaxed.gpu.global.add.v4.f32", 2),
        ("sm_90a", torch.bfloat16, "red.relaxed.gpu.global.add.noftz.v4.bf16x2", 1),
        ("sm_80", torch.float16, "red.relaxed.gpu.global.add.noftz.f16x2", 4),
    ],
)
def test_sums_go_in_vectors(target: str, dtype: torch.dtype, instruction: str, count: int) -> None:
    x = torch.zeros(1024, dtype=dtype)
    with km.options(target=target):
        kernel = km.inspect(km.triton.compile(add_rows)[(1,)], x, x.clone(), 1024, 1024, "relaxed")
    assert kernel.ptx.count(instruction) == count
    assert "fence" not in kernel.ptx


@pytest.mark.parametrize("size", [1, 4, 512])
@pytest.mark.parametrize(
    ("name", "dtype", "expected"),
    [
        ("add", torch.float16, torch.add),
        ("add", torch.bfloat16, torch.add),
        ("max", torch.int32, torch.maximum),
        ("min", torch.int64, torch.minimum),
        ("max", torch.float32, torch.maximum),
        ("min", torch.float32, torch.minimum),
        ("and", torch.int32, torch.bitwise_and),
        ("or", torch.int64, torch.bitwise_or),
        ("xor", torch.int32, torch.bitwise_xor),
        ("xchg", torch.float32, lambda old, new: new),
    ],
)
def test_each_update_returns_the_old_value(
    load_triton: Callable[[str], Any], name: str, dtype: torch.dtype, expected: Callable[..., Any], size: int
) -> None:
    """With 4 elements, many threads hold each, and all of them must learn what one of them found."""
    module = load_triton(
        "def f(p, x, out, N: tl.constexpr):\n    at = tl.arange(0, N)\n"
        f"    old = tl.atomic_{name}(p + at, tl.load(x + at))\n"
        "    tl.store(out + at[:, None] * 8 + tl.arange(0, 8)[None, :], old[:, None])"
    )
    old, new = torch.randint(-50, 50, (2, size)).to(dtype)
    memory, out = old.clone(), torch.empty(size, 8, dtype=dtype)
    run(module.f, 1, memory, new, out, size)
    assert torch.equal(memory, expected(old, new))
    assert torch.equal(out, old[:, None].expand(size, 8))


def test_unsigned_extremes(load_triton: Callable[[str], Any]) -> None:
    module = load_triton(
        "def f(p):\n    q = p.to(tl.pointer_type(tl.uint32))\n    tl.atomic_max(q, 7)\n    tl.atomic_min(q + 1, 7)"
    )
    memory = torch.tensor([-1, -1], dtype=torch.int32)
    run(module.f, 1, memory)
    assert memory.tolist() == [-1, 7]


@pytest.mark.parametrize("dtype", [torch.int16, torch.int32, torch.int64, torch.float32])
def test_compare_and_swap(load_triton: Callable[[str], Any], dtype: torch.dtype) -> None:
    module = load_triton(
        "def f(p, x, out):\n    at = tl.arange(0, 256)\n    v = tl.load(x + at)\n"
        "    tl.store(out + at, tl.atomic_cas(p + at, v, v + v + 9))"
    )
    old, guess = torch.randint(3, (2, 256)).to(dtype)
    memory, out = old.clone(), torch.empty_like(old)
    run(module.f, 1, memory, guess, out)
    assert torch.equal(memory, torch.where(old == guess, 2 * guess + 9, old))
    assert torch.equal(out, old)


@triton.jit
def sort_by_key(keys, counts, places, count, N: tl.constexpr):
    at = tl.program_id(0) * N + tl.arange(0, N)
    tl.store(places + at, tl.atomic_add(counts + tl.load(keys + at, at < count), 1, at < count), at < count)


def test_addresses_that_coincide_each_count() -> None:
    keys, counts = torch.randint(5, (1000,)), torch.zeros(5, dtype=torch.int32)
    places = torch.empty(1000, dtype=torch.int32)
    run(sort_by_key, 4, keys, counts, places, 1000, 256)
    assert torch.equal(counts.long(), keys.bincount())
    for key in range(5):
        assert sorted(places[keys == key].tolist()) == list(range(counts[key]))


@triton.jit
def add_under_a_lock(total, rows, lock, N: tl.constexpr):
    at = tl.arange(0, N)
    row = tl.load(rows + tl.program_id(0) * N + at)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(total + at, tl.load(total + at) + row)
    tl.atomic_xchg(lock, 0)


@triton.jit
def last_one_adds(total, rows, counter, N: tl.constexpr):
    at, me = tl.arange(0, N), tl.program_id(0)
    tl.store(rows + me * N + at, tl.load(rows + me * N + at) * 2)
    if tl.atomic_add(counter, 1) == tl.num_programs(0) - 1:
        sums = tl.zeros((N,), tl.float32)
        for row in range(tl.num_programs(0)):
            sums += tl.load(rows + row * N + N - 1 - at)
        tl.store(total + N - 1 - at, sums / 2)


@pytest.mark.parametrize("kernel", [add_under_a_lock, last_one_adds])
@pytest.mark.parametrize("ordering", ["early", "late", "random"])
def test_one_atomic_orders_a_whole_program(kernel: Any, ordering: str) -> None:
    """The simulator reports a race unless barriers extend the one thread's acquire and release to the others."""
    rows, total = torch.randint(9, (7, 512)).float(), torch.zeros(512)
    expected = rows.sum(0)
    with km.options(ordering=ordering):
        run(kernel, 7, total, rows, torch.zeros(1, dtype=torch.int32), 512)
    assert torch.equal(total, expected)


def test_a_relaxed_lock_is_a_race(load_triton: Callable[[str], Any], ptx_backend: str) -> None:
    if ptx_backend != "simulator":
        pytest.skip("only the simulator reports races")
    module = load_triton(
        'def f(total, lock):\n    while tl.atomic_cas(lock, 0, 1, sem="relaxed") == 1:\n        pass\n'
        '    tl.store(total, tl.load(total) + 1)\n    tl.atomic_xchg(lock, 0, sem="relaxed")'
    )
    with pytest.raises(km.LaunchError, match="global-memory race"):
        run(module.f, 3, torch.zeros(1), torch.zeros(1, dtype=torch.int32))


@triton.jit
def in_turn(turn, order):
    ticket = tl.atomic_add(turn + 1, 1, sem="relaxed")
    while tl.load(turn, volatile=True) != ticket:
        pass
    tl.store(order + ticket, tl.program_id(0))
    tl.atomic_add(turn, 1, sem="release")


def test_waiting_on_a_volatile_load() -> None:
    turn, order = torch.zeros(2, dtype=torch.int32), torch.full((9,), -1)
    run(in_turn, 9, turn, order)
    assert (turn.tolist(), sorted(order.tolist())) == ([9, 9], list(range(9)))


@pytest.mark.parametrize("dtype", [torch.int8, torch.float16, torch.int64])
def test_a_volatile_tile(load_triton: Callable[[str], Any], dtype: torch.dtype) -> None:
    module = load_triton(
        "def f(x, out):\n    at = tl.arange(0, 64)\n    tl.store(out + at, tl.load(x + at, at < 50, 7, volatile=True))"
    )
    x, out = torch.randint(-99, 99, (50,)).to(dtype), torch.empty(64, dtype=dtype)
    run(module.f, 1, x, out)
    assert out.tolist() == x.tolist() + [7] * 14


@pytest.mark.skipif(not hasattr(tl, "atomic_load"), reason="this Triton has no atomic loads or stores")
def test_atomic_loads_and_stores(load_triton: Callable[[str], Any]) -> None:
    module = load_triton(
        "def f(turn, total):\n    ticket, at = tl.atomic_add(turn + 1, 1), tl.arange(0, 256)\n"
        "    while tl.atomic_load(turn) != ticket:\n        pass\n"
        "    tl.store(total + at, tl.load(total + at) * 2 + ticket)\n    tl.atomic_store(turn, ticket + 1)"
    )
    total = torch.zeros(256)
    run(module.f, 4, torch.zeros(2, dtype=torch.int32), total)
    assert (total == 11).all()


@pytest.mark.parametrize(("first", "second"), list(itertools.permutations(("load", "store", "atomic"), 2)))
def test_a_relaxed_atomic_keeps_its_place_in_the_program(
    load_triton: Callable[[str], Any], first: str, second: str
) -> None:
    steps = {
        "load": "tl.store(out + at, tl.load(p + {}))",
        "store": "tl.store(p + {}, at)",
        "atomic": 'tl.atomic_add(p + {}, at, sem="relaxed")',
    }
    body = f"    {steps[first].format('at')}\n    {steps[second].format('511 - at')}"
    memory, out = torch.ones(512, dtype=torch.int32), torch.zeros(512, dtype=torch.int32)
    expected, seen, at = memory.clone(), out.clone(), torch.arange(512, dtype=torch.int32)
    run(load_triton(f"def f(p, out):\n    at = tl.arange(0, 512)\n{body}").f, 1, memory, out)
    for step, where in ((first, at), (second, 511 - at)):
        if step == "load":
            seen = expected[where]
        else:
            expected[where] = at + expected[where] * (step == "atomic")
    assert torch.equal(memory, expected)
    assert torch.equal(out, seen)


@triton.jit
def split_product(a, b, out, K: tl.constexpr):
    rows, depth = tl.arange(0, 64), tl.program_id(0) * 32 + tl.arange(0, 32)
    part = tl.dot(tl.load(a + rows[:, None] * K + depth[None, :]), tl.load(b + depth[:, None] * 64 + rows[None, :]))
    out.atomic_add([0, 0], part)


def test_a_product_split_along_its_depth(every_target: str) -> None:
    a, b = torch.randint(-3, 4, (64, 128)).half(), torch.randint(-3, 4, (128, 64)).half()
    out = torch.zeros(64, 64)
    run(split_product, 4, a, b, TensorDescriptor.from_tensor(out, [64, 64]), 128)
    assert torch.equal(out, a.float() @ b.float())


@triton.jit
def every_form(words, longs, floats, halves, bfloats, out, SEM: tl.constexpr):
    at = tl.arange(0, 1024)
    for i in tl.static_range(4):
        p = (words, longs, words + at, longs + at)[i]
        x = tl.load(p, volatile=True)
        x += tl.atomic_add(p, x, sem=SEM) + tl.atomic_max(p, x, sem=SEM, scope="cta") + tl.atomic_cas(p, x, x + 1, SEM)
        tl.atomic_xchg(p, x, sem=SEM, scope="sys")
        tl.atomic_and(p, x, sem=SEM)
        tl.atomic_min(p, x, sem=SEM)
    for i in tl.static_range(3):
        q = (floats, halves, bfloats)[i]
        tl.atomic_add(q, 1.0, sem=SEM)
        tl.atomic_add(q + at, 1.0, sem=SEM)
        tl.atomic_add(q + at // 4, 1.0, sem=SEM)
        tl.store(out + at, tl.atomic_add(q + at, 1.0, sem=SEM))
        tl.store(out + tl.arange(0, 256), tl.atomic_add(q + tl.arange(0, 256), 1.0, sem=SEM))
    shorts = halves.to(tl.pointer_type(tl.int16))
    tl.atomic_cas(shorts, tl.load(shorts), tl.load(words.to(tl.pointer_type(tl.int8)), volatile=True).to(tl.int16))


@pytest.mark.parametrize(
    "ptxas", sorted(BUILD.glob("assemblers/*/nvidia/*/bin/ptxas")), ids=lambda path: path.parts[-5]
)
@pytest.mark.parametrize("target", ["sm_75", "sm_80", "sm_90a"])
@pytest.mark.parametrize("sem", ["relaxed", "release", "acq_rel"])
def test_nvidias_assemblers_take_every_form(ptxas: Path, target: str, sem: str) -> None:
    types = ["*i32", "*i64", "*fp32", "*fp16", "*fp16" if target == "sm_75" else "*bf16", "*fp32"]
    module = km.triton.translate(every_form, [f"{each}:16" for each in types], {"SEM": sem}, target=target)
    command = [BUILD / "bin/kernel-opt", f"--kernel-to-nvvm=target={target}", "--emit=resources"]
    report = subprocess.run(command, input=module, env={"PATH": ptxas.parent}, stdout=subprocess.PIPE, text=True)
    assert (report.returncode, "spilled bytes" in report.stdout) == (0, True)
