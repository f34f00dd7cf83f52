"""Inline assembly, the grid dependency calls, and printing and asserting."""

import re
from collections.abc import Callable
from typing import Any

import kernel_mlir as km
import pytest
import torch

triton = pytest.importorskip("triton")
import triton.language as tl  # noqa: E402
from triton.language.extra.cuda import gdc_launch_dependents, gdc_wait  # noqa: E402

pytestmark = pytest.mark.usefixtures("ptx_backend")


def run(fn: Any, *args: Any, **kwargs: Any) -> None:
    km.triton.compile(fn)[(1,)](*args, **kwargs)


@triton.jit
def unary(x, out, TEXT: tl.constexpr, CONSTRAINTS: tl.constexpr, PACK: tl.constexpr, N: tl.constexpr):
    at = tl.arange(0, N)
    tl.store(
        out + at, tl.inline_asm_elementwise(TEXT, CONSTRAINTS, [tl.load(x + at)], out.dtype.element_ty, True, PACK)
    )


def tf32(x: torch.Tensor) -> torch.Tensor:
    return ((x.view(torch.int32) + 0x1000) & -0x2000).view(torch.float32)


BRANCHY = "{ .reg .pred p; setp.gt.f32 p, $1, 2.; @p mov.f32 $0, $1; @!p mul.f32 $0, $1, -0.5; }"


@pytest.mark.parametrize("size", [4, 1024])
@pytest.mark.parametrize(
    ("text", "constraints", "pack", "source", "dtype", "expected"),
    [
        ("neg.f32 $0, $1;", "=r,r", 1, torch.float32, torch.float32, torch.neg),
        (BRANCHY, "=&f, f", 1, torch.float32, torch.float32, lambda x: x.where(x > 2, x / -2)),
        ("cvt.rna.tf32.f32 $0, $1;", "=r,r", 1, torch.float32, torch.float32, tf32),
        ("mul.f16x2 $0, $1, $1;", "=r,r", 2, torch.float16, torch.float16, torch.square),
        ("abs.f16 ${0}, ${1};", "=h,h", 1, torch.float16, torch.float16, torch.abs),
        ("cvt.rn.bf16x2.f32 $0, $2, $1;", "=r,f,f", 2, torch.float32, torch.bfloat16, lambda x: x),
        ("not.b32 $0, $1;", "=r,r", 4, torch.int8, torch.int8, torch.bitwise_not),
        ("not.b32 $0, $1;", "=r,r", 1, torch.int8, torch.int8, torch.bitwise_not),
        ("add.s64 $0, $0, 5;", "=l,0", 1, torch.int64, torch.int64, lambda x: x + 5),
    ],
)
def test_one_result(
    text: str, constraints: str, pack: int, source: torch.dtype, dtype: torch.dtype, expected: Any, size: int
) -> None:
    x, out = (torch.randn(size) * 9).to(source), torch.empty(size, dtype=dtype)
    run(unary, x, out, text, constraints, pack, size)
    assert torch.equal(out, expected(x).to(dtype))


@triton.jit
def nibbles(packed, low, high, bias):
    at = tl.arange(0, 16)[:, None] * 64 + tl.arange(0, 64)[None, :]
    first, second = tl.inline_asm_elementwise(
        "{ .reg .b32 t; shr.u32 t, $2, 4; and.b32 t, t, 0x0f0f0f0f; and.b32 $0, $2, 0x0f0f0f0f; add.u32 $1, t, $3; }",
        "=r,=r,r,r",
        [tl.load(packed + at), bias.to(tl.uint8)],
        (tl.uint8, tl.uint8),
        is_pure=True,
        pack=4,
    )
    tl.store(low + at, first)
    tl.store(high + tl.trans(at), tl.trans(second))


def test_two_results_and_a_broadcast_operand() -> None:
    packed = torch.randint(256, (1024,), dtype=torch.uint8)
    low, high = torch.empty_like(packed), torch.empty_like(packed)
    run(nibbles, packed, low, high, 3)
    assert torch.equal(low, packed & 15)
    assert torch.equal(high, (packed >> 4) + 3)


@triton.jit
def through_pointers(x, out):
    at = tl.arange(0, 256)
    tl.store(x + at, at)
    seen = tl.inline_asm_elementwise("ld.global.b32 $0, [$1];", "=r,l", [x + 255 - at], tl.int32, False, 1)
    tl.inline_asm_elementwise("st.global.b32 [$1], $2; // $0", "=r,l,r", [out + at, seen], tl.int32, False, 1)


def test_text_that_uses_memory_is_kept_and_ordered() -> None:
    x, out = torch.zeros(256, dtype=torch.int32), torch.zeros(256, dtype=torch.int32)
    run(through_pointers, x, out)
    assert out.tolist() == list(range(256))[::-1]
    assert out._version > 0


@pytest.mark.parametrize(
    ("text", "constraints", "message"),
    [
        ("mov.b32 $0, $2;", "=r,r", r"has '\$2;' in its text; the registers are \$0 to \$1"),
        ("mov.b32 $0, $x;", "=r,r", r"has '\$x;' in its text"),
        ("mov.b32 $0, $1; // é", "=r,r", "not printable ASCII"),
        ("mov.b32 $0, $1;", "=r", "has 1 constraints for 1 registers of results and 1 of operands"),
        ("mov.b32 $0, $1;", "r,r", r"the constraint 'r' for \$0"),
        ("mov.b32 $0, $1;", "=r,n", r"the constraint 'n' for \$1"),
        ("mov.b32 $0, $1;", "=r,1", r"the constraint '1' for \$1"),
        ("mov.b32 $0, $1;", "=h,r", "which holds 32 bits"),
    ],
)
def test_wrong_text_is_refused_at_its_line(text: str, constraints: str, message: str) -> None:
    with pytest.raises(km.CompileError, match=rf"test_triton_assembly\.py:\d+.*{message}"):
        run(unary, torch.zeros(8), torch.zeros(8), text, constraints, 1, 8)


def test_an_unknown_instruction_is_named() -> None:
    with pytest.raises(km.LaunchError, match="frobnicate"):
        run(unary, torch.zeros(8), torch.zeros(8), "frobnicate.b32 $0, $1;", "=r,r", 1, 8)


@triton.jit
def chained(x, weights, out, WAITS: tl.constexpr, ALLOWS: tl.constexpr):
    at = tl.arange(0, 128)
    factors = tl.load(weights + at)
    if WAITS:
        gdc_wait()
    product = tl.load(x + at) * factors
    if ALLOWS:
        gdc_launch_dependents()
    tl.store(out + at, product)


@pytest.mark.parametrize(
    ("launch_pdl", "waits", "allows", "expected"),
    [
        (False, False, False, "wait launch ld ld st"),
        (True, False, False, "wait launch ld ld st"),
        (False, True, True, "wait ld ld launch st"),
        (True, True, False, "ld wait launch ld st wait"),
        (True, True, True, "ld wait ld launch st wait"),
    ],
)
def test_where_a_kernel_waits(every_target: str, launch_pdl: bool, waits: bool, allows: bool, expected: str) -> None:
    x, weights, out = torch.randn(3, 128)
    launch = km.triton.compile(chained)[(1,)]
    launch(x, weights, out, waits, allows, launch_pdl=launch_pdl)
    assert torch.equal(out, x * weights)
    kernel = km.inspect(launch, x, weights, out, waits, allows, launch_pdl=launch_pdl)
    steps = re.findall(r"(?<=griddepcontrol\.)(?:wait|launch)|(?:ld|st)(?=\.global)", kernel.ptx)
    assert steps == (expected.split() if every_target == "sm_90a" else ["ld", "ld", "st"])


def test_a_translation_with_its_own_wait_is_a_dependent_launch() -> None:
    text = km.triton.translate(chained, ["*fp32"] * 3, {"WAITS": True, "ALLOWS": True}, launch_pdl=True)
    assert re.findall(r"tile\.(load|await_prior_grid)", text)[:2] == ["load", "await_prior_grid"]
    assert "{dependent}" in text


def test_printing(load_triton: Callable[[str], Any], ptx_backend: str, capfd: pytest.CaptureFixture[str]) -> None:
    module = load_triton('def f(p):\n    tl.device_print("100% of", tl.load(p + tl.arange(0, 2)))')
    run(module.f, torch.tensor([7, 200], dtype=torch.uint8))
    if ptx_backend == "cuda":
        torch.cuda.synchronize()
    lines = sorted(capfd.readouterr().out.splitlines())
    assert [("100% of" in line, line.split()[-1]) for line in lines] == [(True, "7"), (True, "200")]


def test_asserting(load_triton: Callable[[str], Any], ptx_backend: str) -> None:
    module = load_triton('def f(p):\n    tl.device_assert(tl.load(p + tl.arange(0, 4)) > 0, "not positive")')
    run(module.f, torch.ones(4), debug=True)
    run(module.f, torch.zeros(4))
    # On a GPU, a failed assertion ends the use of the context.
    if ptx_backend == "simulator":
        with pytest.raises(km.LaunchError, match="not positive"):
            run(module.f, torch.tensor([1.0, 1, 0, 1]), debug=True)
