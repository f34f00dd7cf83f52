"""What translating and launching refuse, and what a launch remembers."""

import concurrent.futures
import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import kernel_mlir as km
import numpy as np
import pytest
import torch
from kernel_mlir.triton import _importer, _ordering

triton = pytest.importorskip("triton")
import triton.language as tl  # noqa: E402

pytestmark = pytest.mark.usefixtures("simulator")


@triton.jit
def fill(out, value, count, BLOCK: tl.constexpr = 64):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, value, at < count)


def line_of(module: Any, text: str) -> str:
    with open(module.__file__) as file:
        return f"{module.__file__}:{next(n for n, line in enumerate(file, 1) if text in line)}:"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ('tl.device_print("x", x, hex=True)', "tl.device_print with hex=True is not supported"),
        ("x = tl.histogram(i, 64).to(tl.float32)", "tl.histogram is not supported"),
        ("x = x.reshape(2, 2, 2, 2, 4).permute(1, 0, 2, 3, 4).reshape(64)", "tl.trans on a tile of 5 dimensions"),
        ("x = libdevice.j0(x)", "__nv_j0f is not supported"),
        ("x = tl.exp(x.to(tl.float64)).to(tl.float32)", "a cast on tl.float64 is not supported"),
        ("x = x.to(tl.float8e5).to(tl.float32)", "a cast on tl.float8e5 is not supported"),
        ('x = x.to(tl.float16, "rtz").to(tl.float32)', '"rtz" is not supported'),
        (
            "b = tl.load(p + i[:, None] + tl.arange(0, 1024)).to(tl.int8); x += tl.sum(tl.dot(b, b.T), 0)",
            "tl.dot of integers along more than 512 elements is not",
        ),
        ("x = x + tl.arange(0, 32)", "Triton refuses this kernel"),
        ("x = tl.no_such_function(x)", "no_such_function"),
        ("for y in [x]: x += y", "Triton refuses this kernel"),
    ],
)
def test_refusals_give_the_name_and_the_line(load_triton: Callable[[str], Any], statement: str, message: str) -> None:
    head = "def f(p, n):\n    i = tl.arange(0, 64)\n    x = tl.load(p + i)\n    m = x[:, None] + x[None, :]"
    module = load_triton(f"{head}\n    {statement}\n    tl.store(p + i, x)")
    with pytest.raises(km.CompileError) as error:
        km.triton.translate(module.f, ["*fp32", "i32"])
    assert str(error.value).startswith(line_of(module, statement))
    assert message in str(error.value)


def test_a_refusal_in_a_helper_also_gives_its_caller(load_triton: Callable[[str], Any]) -> None:
    module = load_triton("def helper(p):\n    tl.device_print('', p, hex=True)\ndef f(p):\n    helper(p + 1)")
    expected = f"{line_of(module, 'hex')} error: tl.device_print .*{line_of(module, 'p + 1')} note: called from here"
    with pytest.raises(km.CompileError, match=re.compile(expected, re.DOTALL)):
        km.triton.translate(module.f, ["*i32"])


@pytest.mark.parametrize(
    ("target", "dtype", "line", "message"),
    [
        ("sm_75", torch.bfloat16, "tl.dot", "cannot multiply 'bf16' by 'bf16' on sm_75"),
        ("sm_86", torch.float16, "def f", "bytes of shared memory; sm_86 has 101376"),
    ],
)
def test_the_compilers_own_errors_point_at_python(
    load_triton: Callable[[str], Any], target: str, dtype: torch.dtype, line: str, message: str
) -> None:
    module = load_triton(
        "def f(p, n):\n    at = p + tl.arange(0, 128)[:, None] * 128 + tl.arange(0, 128)[None, :]\n"
        "    total = tl.zeros((128, 128), tl.float32)\n    for i in range(n):\n"
        "        total += tl.dot(tl.load(at + i * 16), tl.load(at + i * 32))\n    tl.store(at, total)"
    )
    with km.options(target=target), pytest.raises(km.CompileError, match=f"{line_of(module, line)}.*{message}"):
        km.triton.compile(module.f)[(1,)](torch.zeros(8, dtype=dtype), 0)


@pytest.mark.parametrize(
    ("arguments", "settings", "kind", "message"),
    [
        ((len, []), {}, TypeError, "must be a @triton.jit function"),
        ((fill, ["*fp32", "fp32", "i32"]), {"maxnreg": 8}, ValueError, "maxnreg is 8; it must be from 16 to 256"),
        ((fill, ["*fp32", "fp32", "i32"]), {"launch_pdl": "no"}, TypeError, "launch_pdl has type str"),
        ((fill, "*fp32"), {}, TypeError, "signature has type str"),
        ((fill, ["*fp32"]), {}, ValueError, "needs one for each of out, value, count"),
        ((fill, {"out": "*fp32", "value": "fp32"}), {}, ValueError, "count needs a type in signature"),
        ((fill, {"x": "*fp32"}), {}, ValueError, "fill has no parameter 'x'"),
        ((fill, ["*fp64", "fp32", "i32"]), {}, ValueError, r"the type of out is '\*fp64'"),
        ((fill, ["*fp32", float, "i32"]), {}, TypeError, "the type of value is <class 'float'>"),
        ((fill, ["*fp32", "fp32:16", "i32"]), {}, ValueError, "only integers and pointers"),
        ((fill, ["*fp32", "fp32", "i32:12"]), {}, ValueError, "must be a power of two"),
        ((fill, ["*fp32", "fp32", "i32"], [64]), {}, TypeError, "constexprs has type list"),
        ((fill, ["*fp32", "fp32", "i32"]), {"num_warps": 3}, ValueError, "num_warps is 3"),
        ((fill, ["*fp32", "fp32", "i32"]), {"num_stages": "2"}, TypeError, "num_stages has type str"),
        ((fill, ["*fp32", "fp32", "i32"]), {"target": "sm_70"}, ValueError, "unknown target"),
        ((fill, ["*fp32", "fp32", "i32"], {"BLOCK": 2**20}), {}, km.CompileError, "2048 elements a thread"),
    ],
)
def test_wrong_translations(
    arguments: tuple[Any, ...], settings: dict[str, Any], kind: type[Exception], message: str
) -> None:
    with pytest.raises(kind, match=message):
        km.triton.translate(*arguments, **settings)


OUT = torch.zeros(64)


@pytest.mark.parametrize(
    ("grid", "arguments", "settings", "kind", "message"),
    [
        (1, (OUT, 2, 3), {}, TypeError, "the grid is 1; it must be a tuple"),
        ((1.0,), (OUT, 2, 3), {}, TypeError, "must be a tuple of integers"),
        ((-1,), (OUT, 2, 3), {}, ValueError, "none of them negative"),
        ((1, 1, 1, 1), (OUT, 2, 3), {}, ValueError, "one to three extents"),
        ((1, 2**16), (OUT, 2, 3), {}, ValueError, "65536 blocks along y"),
        ((1,), (OUT, 2), {}, TypeError, "needs a value for count"),
        ((1,), (OUT, 2, 3, 64, 5), {}, TypeError, "takes 4 arguments, but got 5"),
        ((1,), (OUT, 2, 3), {"value": 2}, TypeError, "got value twice"),
        ((1,), (OUT, 2, 3), {"num_ctas": 2}, ValueError, "num_ctas is 2; it must be 1"),
        ((1,), (OUT, 2, 3), {"waves_per_eu": 2}, TypeError, "waves_per_eu is no parameter"),
        ((1,), (OUT, "2", 3), {}, TypeError, "value has type str"),
        ((1,), (OUT, {}, 3), {}, TypeError, "value has type dict"),
        ((1,), (OUT, 2**64, 3), {}, ValueError, "must fit in i32 or i64 or u64"),
        ((1,), (0, 2, 3), {}, TypeError, "must be given a tensor"),
        ((1,), (OUT.double(), 2, 3), {}, TypeError, "out has type float64"),
        ((1,), (OUT.to_sparse(), 2, 3), {}, TypeError, "out must be a dense tensor"),
        ((1,), (torch.zeros(64, requires_grad=True), 2, 3), {}, km.GradientError, "out requires a gradient"),
        ((1,), (OUT.numpy()[::-1], 2, 3), {}, ValueError, "must not be negative"),
        ((1,), (np.broadcast_to(OUT.numpy(), 64), 2, 3), {}, ValueError, "out is read-only"),
        ((1,), (OUT[:10], 0, 11), {}, km.LaunchError, "out-of-bounds"),
    ],
)
def test_wrong_launches(
    grid: Any, arguments: tuple[Any, ...], settings: dict[str, Any], kind: type[Exception], message: str
) -> None:
    with pytest.raises(kind, match=message):
        km.triton.compile(fill)[grid](*arguments, **settings)
    assert not OUT.any()


def test_host_tensors_need_the_simulator() -> None:
    with km.options(backend=None), pytest.raises(ValueError, match='backend="simulator"'):
        km.triton.compile(fill)[(1,)](OUT, 2, 3)


def test_a_translations_promises_are_checked_when_it_is_called() -> None:
    launch = km.compile(km.triton.translate(fill, ["*fp32:16", "fp32", "i32:16"]))
    out = torch.zeros(64)
    launch(out, 2.0, 48, 1, 1, 1)
    assert out.tolist() == [2] * 48 + [0] * 16
    with pytest.raises(ValueError, match="count is 47; it must be a multiple of 16"):
        launch(out, 2.0, 47, 1, 1, 1)
    with pytest.raises(ValueError, match="multiple of 16 bytes"):
        launch(out[1:], 2.0, 48, 1, 1, 1)


def test_only_a_new_class_of_arguments_compiles(cache: Path) -> None:
    kernel, out = km.triton.compile(fill), torch.zeros(200)

    def compiles(view: torch.Tensor, value: float, count: int) -> int:
        before = km.statistics()["compiled"]
        out.fill_(9)
        kernel[(triton.cdiv(count, 64),)](view, value, count)
        assert view[:count].tolist() == [value] * count
        assert (out == 9).sum() == len(out) - count
        return km.statistics()["compiled"] - before

    with km.options(backend="simulator"):
        assert [compiles(out, 2.0, 32), compiles(out, 3.0, 160), compiles(out[4:], 0.0, 0)] == [1, 0, 0]
        assert [compiles(out, 2.0, 33), compiles(out[1:], 2.0, 32), compiles(out, 2, 32)] == [1, 1, 1]
        compiles(out, 0.0, 32)
        compiles(out, -0.0, 32)
    assert out[0].signbit()


def test_a_grid_may_hold_a_tensor_that_changes() -> None:
    kernel, blocks, out = km.triton.compile(fill), torch.tensor(1), torch.zeros(128)
    for expected in (64, 128):
        kernel[(blocks,)](out, 1.0, 128)
        assert out.sum() == expected
        blocks += 1


def test_numpy_arrays() -> None:
    out = np.zeros(5, np.int16)
    km.triton.compile(fill)[(1,)](out, np.int64(7), count=4)
    assert out.tolist() == [7, 7, 7, 7, 0]


def test_a_changed_global_is_refused(load_triton: Callable[[str], Any]) -> None:
    module = load_triton("VALUE = tl.constexpr(3)\ndef f(out):\n    tl.store(out, VALUE)")
    kernel, out = km.triton.compile(module.f), torch.zeros(1)
    kernel[(1,)](out)
    assert out.item() == 3
    module.VALUE = tl.constexpr(4)
    with pytest.raises(RuntimeError, match="the global VALUE"):
        kernel[(1,)](out)


def test_triton_is_optional(python: Callable[..., Any]) -> None:
    code = "import sys; sys.modules['triton'] = None\nimport kernel_mlir as km\nkm.triton.compile(len)"
    assert "ImportError: kernel_mlir.triton needs Triton: pip install" in python(code).communicate()[1]


def test_a_long_unrolled_chain_needs_little_stack(load_triton: Callable[[str], Any]) -> None:
    module = load_triton(
        "def f(p, s):\n    at = p + tl.arange(0, 128)\n    x = tl.load(at)\n"
        "    for _ in tl.static_range(3000):\n        x = x * x + s\n    tl.store(at + x, x)"
    )
    previous = threading.stack_size(4 << 20)
    try:
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            text = pool.submit(km.triton.translate, module.f, ["*i32", "i32"]).result()
    finally:
        threading.stack_size(previous)
    assert text.count("arith.muli") >= 3000


def test_ordering_takes_time_in_proportion_to_the_accesses(
    load_triton: Callable[[str], Any], monkeypatch: pytest.MonkeyPatch
) -> None:
    source = "def f(p, N: tl.constexpr):\n    for i in tl.static_range(N):\n        tl.store(p + i, 1.0)"
    monkeypatch.setattr(_ordering, "meeting", counted := mock.Mock(wraps=_ordering.meeting))
    comparisons = []
    for count in (128, 1280):
        counted.reset_mock()
        km.triton.translate(load_triton(source).f, ["*fp32"], {"N": count})
        comparisons.append(counted.call_count)
    assert comparisons[0] < comparisons[1] <= 10 * comparisons[0]


def test_a_kernel_that_unrolls_too_far_is_refused(
    load_triton: Callable[[str], Any], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(_importer, "_MOST_LINES", 100)
    module = load_triton("def f(p):\n    for i in tl.static_range(99):\n        tl.store(p + i, 1.0)")
    with pytest.raises(km.CompileError, match="in a kernel that unrolls to more than 100 ops"):
        km.triton.translate(module.f, ["*fp32"])
