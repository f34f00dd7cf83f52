"""Each part of Triton's language that is translated, against PyTorch."""

import math
from collections.abc import Callable
from typing import Any

import kernel_mlir as km
import pytest
import torch

triton = pytest.importorskip("triton")
import triton.language as tl  # noqa: E402
import triton_library as library  # noqa: E402
from triton.tools.tensor_descriptor import TensorDescriptor  # noqa: E402

pytestmark = pytest.mark.usefixtures("ptx_backend")

E4M3 = torch.float8_e4m3fn


def run(fn: Any, *args: Any, grid: Any = (1,), **kwargs: Any) -> None:
    km.triton.compile(fn)[grid](*args, **kwargs)


def integers(*shape: int, dtype: torch.dtype = torch.int32, most: int = 4) -> torch.Tensor:
    return torch.randint(-most, most + 1, shape).to(dtype)


def assert_same(actual: torch.Tensor, expected: torch.Tensor) -> None:
    torch.testing.assert_close(actual, expected.to(actual.dtype), rtol=0, atol=0, equal_nan=True)


@triton.jit
def apply(x, y, out, F: tl.constexpr, N: tl.constexpr):
    at = tl.arange(0, N)
    result = F(tl.load(x + at), tl.load(y + at))
    tl.static_assert(result.dtype == out.dtype.element_ty)
    tl.store(out + at, result)


def elementwise(
    load: Callable[[str], Any], expression: str, x: torch.Tensor, y: torch.Tensor, dtype: torch.dtype
) -> torch.Tensor:
    """The kernel asserts that its result has type `dtype`."""
    out = torch.empty(len(x), dtype=dtype)
    run(apply, x, y, out, load(f"def f(x, y):\n    return {expression}").f, len(x))
    return out


@pytest.mark.parametrize(
    ("expression", "left", "right", "dtype", "expected"),
    [
        ("x + y", torch.int8, torch.int32, torch.int32, torch.add),
        ("x * y * 9", torch.int8, torch.int8, torch.int8, lambda x, y: x * y * 9),
        ("x - y", torch.int16, torch.int64, torch.int64, torch.sub),
        ("x + y", torch.float16, torch.float32, torch.float32, torch.add),
        ("x * y", torch.float16, torch.bfloat16, torch.float16, lambda x, y: x.float() * y.float()),
        ("x * 0.5 + y", torch.bfloat16, torch.bfloat16, torch.bfloat16, lambda x, y: x * 0.5 + y),
        ("x + y", torch.int32, torch.float16, torch.float16, torch.add),
        ("x / 4", torch.float16, torch.float16, torch.float32, lambda x, y: x.float() / 4),
        ("x / 8", torch.int32, torch.int32, torch.float32, lambda x, y: x / 8),
        ("x // (y | 1)", torch.int32, torch.int32, torch.int32, lambda x, y: x.div(y | 1, rounding_mode="trunc")),
        ("x % (y | 1)", torch.int32, torch.int32, torch.int32, lambda x, y: x.fmod(y | 1)),
        ("x % 3.0", torch.float32, torch.float32, torch.float32, lambda x, y: x.fmod(3)),
        ("x // 3 + (x >> 1)", torch.uint8, torch.uint8, torch.uint8, lambda x, y: x // 3 + (x >> 1)),
        ("(x << 2) ^ ~y & -x", torch.int32, torch.int32, torch.int32, lambda x, y: (x << 2) ^ ~y & -x),
        ("x < y", torch.uint8, torch.int32, torch.bool, lambda x, y: x.int() < y),
        ("x.to(tl.uint32) < y", torch.int32, torch.int32, torch.bool, lambda x, y: x.long() % 2**32 < y.long() % 2**32),
        ("(x > 0) & y", torch.float32, torch.bool, torch.bool, lambda x, y: (x > 0) & y),
        ("tl.where(x > y, x, 2.5)", torch.float16, torch.int32, torch.float16, lambda x, y: x.where(x > y, 2.5)),
        ("(x / 4).to(tl.int8)", torch.float32, torch.int8, torch.int8, lambda x, y: (x / 4).trunc()),
        ("x.to(tl.bfloat16)", torch.int64, torch.int8, torch.bfloat16, lambda x, y: x),
        ("x.to(tl.int32, bitcast=True)", torch.float32, torch.int8, torch.int32, lambda x, y: x.view(torch.int32)),
        (
            "x.to(tl.float8e4nv).to(tl.float32)",
            torch.float16,
            torch.int8,
            torch.float32,
            lambda x, y: x.to(E4M3).float(),
        ),
        ("tl.abs(tl.minimum(x, y))", torch.int32, torch.int32, torch.int32, lambda x, y: x.minimum(y).abs()),
        ("tl.clamp(x, -3, 5)", torch.float32, torch.int8, torch.float32, lambda x, y: x.clamp(-3, 5)),
        ("tl.div_rn(x, y)", torch.float32, torch.float32, torch.float32, lambda x, y: x.double() / y),
        (
            "tl.umulhi(x, y)",
            torch.int32,
            torch.int32,
            torch.int32,
            lambda x, y: (x.long() % 2**32) * (y.long() % 2**32) >> 32,
        ),
        (
            "tl.full(x.shape, 3, tl.int16) + tl.zeros_like(x)",
            torch.int8,
            torch.int8,
            torch.int16,
            lambda x, y: x * 0 + 3,
        ),
    ],
)
def test_arithmetic_and_promotion(
    load_triton: Callable[[str], Any],
    expression: str,
    left: torch.dtype,
    right: torch.dtype,
    dtype: torch.dtype,
    expected: Callable[..., torch.Tensor],
) -> None:
    x, y = integers(256, dtype=left, most=40), integers(256, dtype=right, most=40)
    assert_same(elementwise(load_triton, expression, x, y, dtype), expected(x, y))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        *((f"tl.{name}(x)", getattr(torch, name)) for name in ("exp", "exp2", "log", "log2", "sqrt", "rsqrt", "sin")),
        *((f"tl.{name}(x)", getattr(torch, name)) for name in ("cos", "erf", "floor", "ceil", "sigmoid")),
        *((f"libdevice.{name}(x)", getattr(torch, name)) for name in ("tanh", "log1p", "expm1", "sinh", "erfc")),
        ("tl.sqrt_rn(x)", torch.sqrt),
        ("tl.fma(x, x, x)", lambda x: x * x + x),
        ("libdevice.rint(x)", torch.round),
        ("libdevice.pow(x, x)", lambda x: x**x),
        ("libdevice.isnan(tl.log(x - 1)).to(tl.float32)", lambda x: (x < 1).double()),
        ("tl.softmax(x)", lambda x: x.softmax(0)),
    ],
)
def test_math(load_triton: Callable[[str], Any], expression: str, expected: Callable[..., torch.Tensor]) -> None:
    x = torch.rand(128) * 3 + 0.01
    actual = elementwise(load_triton, expression, x, x, torch.float32)
    torch.testing.assert_close(actual.double(), expected(x.double()), rtol=2e-6, atol=5e-7)


def test_maximum_treats_nan_as_asked(load_triton: Callable[[str], Any]) -> None:
    x, y = torch.tensor([math.nan, 1, 2, math.nan]), torch.tensor([0, math.nan, 1, math.nan])
    assert_same(elementwise(load_triton, "tl.maximum(x, y)", x, y, torch.float32), x.fmax(y))
    propagating = "tl.maximum(x, y, tl.PropagateNan.ALL)"
    assert_same(elementwise(load_triton, propagating, x, y, torch.float32), x.maximum(y))


def test_nested_functions_and_globals_of_other_modules() -> None:
    @triton.jit
    def kernel(out, n, FACTOR: tl.constexpr = 3):
        at = tl.arange(0, 4)
        moved, same = library.twice_shifted(at, FACTOR)
        tl.store(out + at, moved + same + library.OFFSET + library.squared(n))

    out, at = integers(4), torch.arange(4)
    run(kernel, out, 5)
    assert_same(out, (at + 14) * 3 + at + 7 + 25)


def test_program_ids_in_three_dimensions() -> None:
    @triton.jit
    def kernel(out):
        x, y, z = tl.program_id(0), tl.program_id(1), tl.program_id(2)
        tl.store(out + (z * tl.num_programs(1) + y) * tl.num_programs(0) + x, x + 10 * y + 100 * z + tl.num_programs(2))

    out = integers(4, 3, 2)
    run(kernel, out, grid=lambda arguments: arguments["out"].shape[::-1])
    assert_same(out, torch.arange(2) + 10 * torch.arange(3)[:, None] + 100 * torch.arange(4)[:, None, None] + 4)


def test_early_returns() -> None:
    @triton.jit
    def kernel(x, out, skipped):
        block = tl.program_id(0)
        if block == skipped:
            return
        value = tl.load(x + block)
        if value > 2:
            if block % 2 == 0:
                return
            value = -value
        total = library.sign(value)
        for i in range(2):
            total += 10 * library.sign(value + i)
        tl.store(out + block, total)

    x, out = torch.tensor([0, 3, 3, -1, 2, 0], dtype=torch.int32), torch.full((6,), 99, dtype=torch.int32)
    run(kernel, x, out, 5, grid=(6,))
    assert out.tolist() == [10, -21, 99, -11, 21, 99]


@pytest.mark.parametrize("count", [0, 1, 5])
def test_loops_and_branches(count: int) -> None:
    @triton.jit
    def kernel(x, y, out, count):
        at = tl.arange(0, 64)
        total, strided, source = tl.zeros((64,), tl.int32), at, x + at
        for i in range(count, 0, -1):
            if tl.sum(total) % 2 == 0:
                total += tl.load(source) * i
            else:
                total -= tl.load(y + strided)
            source += 64
            strided = strided * 3 % 64
        for j in tl.static_range(1, 4):
            if j != 2:
                total = total * j + tl.load(x + at if count > 1 else y + at)
        tl.store(out + at, total + tl.load(source))

    x, y, out = integers(6, 64), integers(64), integers(64)
    run(kernel, x, y, out, count)
    total, strided = torch.zeros(64), torch.arange(64)
    for row, i in enumerate(range(count, 0, -1)):
        total = total + x[row] * i if total.sum() % 2 == 0 else total - y[strided]
        strided = strided * 3 % 64
    last = x[0] if count > 1 else y
    assert_same(out, (total + last) * 3 + last + x[count])


def test_a_block_loads_what_it_has_stored() -> None:
    @triton.jit
    def kernel(x, rounds):
        at = tl.arange(0, 1024)
        for _ in range(rounds):
            value = tl.load(x + 1023 - at)
            tl.debug_barrier()
            tl.store(x + at, value + at)

    x = integers(1024)
    expected = ((x.flip(0) + torch.arange(1024)).flip(0) + torch.arange(1024)).flip(0) + torch.arange(1024)
    run(kernel, x, 3)
    assert_same(x, expected)


def test_indirect_and_masked_accesses() -> None:
    @triton.jit
    def kernel(table, ids, out, count, width):
        rows, columns = tl.arange(0, 16), tl.arange(0, 64)
        chosen = tl.load(ids + rows, rows < count, other=-1)
        inside = (chosen >= 0)[:, None] & (columns < width)[None, :]
        values = tl.load(table + chosen[:, None] * width + columns[None, :], inside, other=-columns[None, :])
        tl.store(out + rows[:, None] * 64 + columns[None, :], values, (rows != 3)[:, None])

    table, ids, out = integers(9, 48, dtype=torch.half), torch.randint(9, (11,)), torch.zeros(16, 64).half()
    run(kernel, table, ids, out, 11, 48)
    expected = -torch.arange(64.0).repeat(16, 1)
    expected[:11, :48], expected[3] = table[ids], 0
    assert_same(out, expected)


@triton.jit
def add_block(source, destination, row, column):
    destination.store([row, column], source.load([row - 2, column]) + 1)


@pytest.mark.parametrize("padding", ["zero", "nan"])
@pytest.mark.parametrize("made_on", ["host", "device"])
def test_tensor_descriptors(made_on: str, padding: str) -> None:
    @triton.jit
    def given(source, destination):
        add_block(source, destination, tl.program_id(0) * 16, tl.program_id(1) * 32)

    @triton.jit
    def made(x, out, rows, columns, pitch, PADDING: tl.constexpr):
        source = tl.make_tensor_descriptor(x, [rows, columns], [pitch, 1], [16, 32], PADDING)
        given(source, tl.make_tensor_descriptor(out, [rows, columns], [pitch, 1], [16, 32]))

    x, out = integers(21, 48, dtype=torch.half), torch.zeros(21, 48).half()
    if made_on == "host":
        source = TensorDescriptor.from_tensor(x[:, :40], [16, 32], padding)
        run(given, source, TensorDescriptor.from_tensor(out[:, :40], [16, 32]), grid=(2, 2))
    else:
        run(made, x, out, 21, 40, 48, padding, grid=(2, 2))
    expected = torch.zeros(21, 48)
    expected[:2, :40], expected[2:, :40] = math.nan if padding == "nan" else 1, x[:-2, :40] + 1
    assert_same(out, expected)


def test_a_matmul_of_descriptors_is_pipelined() -> None:
    @triton.jit
    def kernel(a, b, out, depth):
        total = tl.zeros((64, 64), tl.float32)
        for k in tl.range(0, depth, 32, num_stages=4):
            total = tl.dot(a.load([0, k]), b.load([0, k]).T, total)
        out.store([0, 0], total)

    a, b, out = integers(50, 168, dtype=torch.half), integers(60, 168, dtype=torch.half), torch.zeros(50, 60)
    arguments = [
        *(TensorDescriptor.from_tensor(x, [64, 32]) for x in (a, b)),
        TensorDescriptor.from_tensor(out, [64, 64]),
    ]
    run(kernel, *arguments, 168)
    assert_same(out, a.double() @ b.double().T)
    report = km.inspect(run, kernel, *arguments, 168)
    assert report.target != "sm_90a" or "tile.copy_wait 2" in report.mlir


@pytest.mark.skipif(triton.__version__.startswith("3.9."), reason="Triton has removed them")
def test_block_pointers() -> None:
    @triton.jit
    def kernel(x, out, rows, columns):
        block = tl.make_block_ptr(x, (rows, columns), (columns, 1), (0, 0), (8, 32), (1, 0))
        total = tl.zeros((8, 32), tl.float32)
        for _ in range(0, columns, 32):
            total += tl.load(block, boundary_check=(0, 1), padding_option="zero")
            block = tl.advance(block, (0, 32))
        tl.store(out + tl.arange(0, 8), tl.sum(total, 1))

    x, out = integers(5, 80, dtype=torch.float32), torch.ones(8)
    run(kernel, x, out, 5, 80)
    assert_same(out, torch.cat([x.sum(1), torch.zeros(3)]))


@triton.jit
def matrix(pointer, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    return pointer + tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]


@pytest.mark.parametrize(
    ("dtype", "m", "n", "k"),
    [(torch.float32, 32, 64, 32), (E4M3, 64, 32, 64), (torch.half, 1, 64, 32), (torch.bfloat16, 4, 2, 16)],
)
def test_dot_of_each_type_and_of_small_tiles(dtype: torch.dtype, m: int, n: int, k: int) -> None:
    @triton.jit
    def kernel(a, b, out, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
        tl.store(matrix(out, M, N), tl.dot(tl.load(matrix(a, M, K)), tl.load(matrix(b, N, K)).T))

    a, b, out = integers(m, k, dtype=dtype), integers(n, k, dtype=dtype), torch.zeros(m, n)
    run(kernel, a, b, out, m, n, k)
    assert_same(out, a.double() @ b.double().T)
    assert "mma" in km.inspect(run, kernel, a, b, out, m, n, k).ptx


@pytest.mark.parametrize(
    ("precision", "least", "most"),
    [("tf32", 1e-5, 2e-3), ("ieee", 0, 3e-7), ("tf32x3", 0, 1e-6), ("bf16x3", 1e-6, 2e-5), ("bf16x6", 0, 1e-6)],
)
def test_dot_of_f32_has_the_precision_asked_for(precision: str, least: float, most: float) -> None:
    @triton.jit
    def kernel(a, b, out, PRECISION: tl.constexpr):
        product = tl.dot(tl.load(matrix(a, 32, 16)), tl.load(matrix(b, 16, 64)), input_precision=PRECISION)
        tl.store(matrix(out, 32, 64), product)

    a, b, out = torch.randn(32, 16), torch.randn(16, 64), torch.zeros(32, 64)
    run(kernel, a, b, out, precision)
    expected = a.double() @ b.double()
    assert least < (out - expected).norm() / expected.norm() < most


@pytest.mark.parametrize("precision", ["tf32x3", "bf16x3", "bf16x6"])
def test_dot_in_parts_keeps_infinity_and_nan(every_target: str, precision: str) -> None:
    @triton.jit
    def kernel(a, b, out, PRECISION: tl.constexpr):
        at = matrix(out, 16, 16)
        tl.store(at, tl.dot(tl.load(matrix(a, 16, 16)), tl.load(matrix(b, 16, 16)), tl.load(at), PRECISION))

    a, b, out = integers(16, 16, dtype=torch.float32), torch.ones(16, 16), torch.ones(16, 16)
    a[1, 2], a[3, 4] = -math.inf, math.nan
    a.view(torch.int32)[5, 6] = 0x7FFFFFFF
    run(kernel, a, b, out, precision)
    assert_same(out, a.double().sum(1, keepdim=True).expand(16, 16) + 1)


def test_dot_of_bytes_is_exact(every_target: str) -> None:
    @triton.jit
    def kernel(a, b, out):
        at = matrix(out, 32, 16)
        tl.store(at, tl.dot(tl.load(matrix(a, 32, 512)), tl.load(matrix(b, 512, 16)), tl.load(at), out_dtype=tl.int32))

    a, b = integers(32, 512, dtype=torch.int8, most=127), integers(512, 16, dtype=torch.int8, most=127)
    a[0], b[:, 0], b[0, 0] = -128, -128, 1
    a[0, 0], out = 1, torch.full((32, 16), 2**30 + 1, dtype=torch.int32)
    run(kernel, a, b, out)
    assert_same(out, a.double() @ b.double() + 2**30 + 1)


@pytest.mark.parametrize("batch", [1, 4])
def test_dot_of_batches(batch: int) -> None:
    @triton.jit
    def kernel(a, b, out, B: tl.constexpr):
        each = tl.arange(0, B)[:, None, None] * 512
        product = tl.dot(tl.load(matrix(a, 16, 32)[None] + each), tl.load(matrix(b, 32, 16)[None] + each))
        tl.store(matrix(out, 16, 16)[None] + each // 2, product)

    a, b = integers(batch, 16, 32, dtype=torch.half), integers(batch, 32, 16, dtype=torch.half)
    out = torch.zeros(batch, 16, 16)
    run(kernel, a, b, out, batch)
    assert_same(out, a.double() @ b.double())


def test_two_products_share_an_operand_in_a_persistent_loop() -> None:
    @triton.jit
    def kernel(x, gates, ups, out, tiles, steps):
        for tile in range(tl.program_id(0), tiles, tl.num_programs(0)):
            gate, up = tl.zeros((64, 32), tl.float32), tl.zeros((64, 32), tl.float32)
            for step in range(steps):
                rows = tl.load(matrix(x + (tile * steps + step) * 64 * 32, 64, 32))
                gate += tl.dot(rows, tl.load(matrix(gates + step * 1024, 32, 32)))
                up += tl.dot(rows, tl.load(matrix(ups + step * 1024, 32, 32)))
            tl.store(matrix(out + tile * 64 * 32, 64, 32), tl.maximum(gate, 0) * up - tl.sum(up, 0)[None, :])

    x, (gates, ups) = integers(3, 5, 64, 32, dtype=torch.half), integers(2, 5, 32, 32, dtype=torch.half)
    out = torch.zeros(3, 64, 32)
    run(kernel, x, gates, ups, out, 3, 5, grid=(2,))
    gate, up = ((x.double() @ w.double()).sum(1) for w in (gates, ups))
    assert_same(out, gate.relu() * up - up.sum(1, keepdim=True))


def test_products_of_paged_and_of_computed_operands() -> None:
    @triton.jit
    def kernel(pages, table, packed, out, steps):
        total = tl.zeros((64, 32), tl.float32)
        for step in range(steps):
            rows = tl.load(matrix(pages + tl.load(table + step) * 64 * 32, 64, 32))
            total = tl.dot(rows, tl.load(matrix(packed + step * 1024, 32, 32)).to(tl.float16) * 2, total)
        tl.store(matrix(out, 64, 32), total)

    pages, table = integers(6, 64, 32, dtype=torch.half), torch.tensor([4, 0, 5, 4], dtype=torch.int32)
    packed, out = integers(4, 32, 32, dtype=torch.int8), torch.zeros(64, 32)
    run(kernel, pages, table, packed, out, 4)
    assert_same(out, (pages[table].double() @ packed.double() * 2).sum(0))


@triton.jit
def compose(a, b, c, d):
    """Affine maps, whose order matters."""
    return a * c, b * c + d


@pytest.mark.parametrize("dtype", [torch.float16, torch.int8, torch.int64])
def test_every_kind_of_reduction(dtype: torch.dtype) -> None:
    @triton.jit
    def kernel(x, out):
        values = tl.load(x + tl.arange(0, 2048))
        top, where = tl.max(values, 0, return_indices=True)
        whole = values.to(tl.int32)
        tl.store(out + 0, top)
        tl.store(out + 1, where)
        tl.store(out + 2, tl.argmin(values, 0))
        tl.store(out + 3, tl.min(values))
        tl.store(out + 4, tl.sum(values))
        tl.store(out + 5, tl.xor_sum(whole))
        tl.store(out + 6, tl.max(whole.to(tl.uint32)).to(tl.int32))
        tl.store(out + 7, tl.reduce((whole | 1, whole), 0, compose)[1])

    x, out = integers(2048, dtype=dtype), torch.zeros(8, dtype=torch.int32)
    run(kernel, x, out)
    parity = folded = 0
    for value in x.long().tolist():
        parity, folded = parity ^ value, (folded * (value | 1) + value + 2**31) % 2**32 - 2**31
    assert out.tolist() == [x.max(), x.argmax(), x.argmin(), x.min(), x.sum(), parity, -1, folded]


@pytest.mark.parametrize("reverse", [False, True])
def test_cumsum_across_warps(reverse: bool) -> None:
    @triton.jit
    def kernel(x, out, REVERSE: tl.constexpr):
        at = tl.arange(0, 4096)
        tl.store(out + at, tl.cumsum(tl.load(x + at), 0, reverse=REVERSE))

    x, out = integers(4096, dtype=torch.float32), torch.zeros(4096)
    x[3000] = math.inf
    run(kernel, x, out, reverse)
    assert_same(out, x.flip(0).cumsum(0).flip(0) if reverse else x.cumsum(0))


def test_scalars_of_every_width() -> None:
    @triton.jit
    def kernel(out, real, wide, huge, flag, narrow: tl.int8, half: tl.float16, absent):
        tl.store(out + 0, real * 4)
        tl.store(out + 1, wide >> 20)
        tl.store(out + 2, huge >> 60)
        tl.store(out + 3, tl.where(flag, narrow, 0))
        tl.store(out + 4, half * 2)
        tl.store(out + 5, absent is None)

    out = torch.zeros(6, dtype=torch.int64)
    run(kernel, out, -2.25, -(2**40), 2**64 - 1, True, -7, 1.5, None)
    assert out.tolist() == [-9, -(2**20), 15, -7, 3, 1]
