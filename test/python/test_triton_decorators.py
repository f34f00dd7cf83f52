"""Kernels as they are launched: under `triton.autotune` and `triton.heuristics`, and with Triton's options."""

import re
from typing import Any

import kernel_mlir as km
import pytest
import torch
from kernel_mlir.triton import _decorators

triton = pytest.importorskip("triton")
import triton.language as tl  # noqa: E402

pytestmark = pytest.mark.usefixtures("ptx_backend")


@triton.jit
def accumulate(x, total, chosen, count, BLOCK: tl.constexpr, EVEN: tl.constexpr):
    tl.static_assert(BLOCK != 32, "not this one")
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + at) if EVEN else tl.load(x + at, at < count, 0.0)
    tl.atomic_add(total, tl.sum(values))
    tl.store(chosen, BLOCK)


def tuned(*blocks: int, **options: Any) -> Any:
    even = triton.heuristics({"EVEN": lambda args: args["count"] % args["BLOCK"] == 0})
    configs = [triton.Config({"BLOCK": block}, num_warps=2) for block in blocks]
    return triton.autotune(configs, key=["count"], reset_to_zero=["total"], **options)(even(accumulate))


def launch(kernel: Any, count: int, **options: Any) -> int:
    """Returns the block size that ran."""
    x, total, chosen = torch.ones(count), torch.zeros(1), torch.zeros(1, dtype=torch.int32)
    kernel[lambda args: (triton.cdiv(count, args["BLOCK"]),)](x, total, chosen, count, **options)
    assert total.item() == count
    return int(chosen)


@pytest.mark.parametrize("count", [256, 300])
def test_heuristics_see_the_tuners_choice(count: int) -> None:
    assert launch(km.triton.compile(tuned(64, 128)), count) in (64, 128)


def test_a_launch_inside_a_compiled_function_runs_outside_its_graph() -> None:
    kernel = km.triton.compile(tuned(64, 128))
    assert torch.compile(launch, backend="eager")(kernel, 300) in (64, 128)


def test_configurations_that_cannot_compile_are_passed_over() -> None:
    assert launch(km.triton.compile(tuned(32, 2**20, 128)), 300) == 128
    with pytest.raises(km.CompileError, match="not this one"):
        launch(km.triton.compile(tuned(32, 2**20)), 300)


def test_the_fastest_wins_and_is_remembered_for_its_key(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_decorators, "_is_timed", lambda arguments: True)
    times = iter([3.0, 1.0, 2.0, 3.0, 2.0, 1.0])

    def bench(call: Any, quantiles: Any) -> list[float]:
        call()
        call()
        return [next(times)] * len(quantiles)

    original = tuned(64, 32, 128, 256, do_bench=bench)
    kernel = km.triton.compile(original)
    assert [launch(kernel, count) for count in (300, 300, 500, 300)] == [128, 128, 256, 128]
    assert original.cache == {}


def test_pruning_and_a_configurations_hook() -> None:
    seen = []
    original = tuned(64, 128, 256, prune_configs_by={"early_config_prune": lambda configs, *_, **__: configs[2:]})
    original.configs[2].pre_hook = lambda args: seen.append(args["BLOCK"])
    assert launch(km.triton.compile(original), 300) == 256
    assert set(seen) == {256}


def test_a_launch_cannot_give_what_is_tuned() -> None:
    with pytest.raises(ValueError, match="BLOCK"):
        launch(km.triton.compile(tuned(64, 128)), 300, BLOCK=64)


def test_a_warm_up_compiles_every_configuration_and_touches_nothing(cache: Any, ptx_backend: str) -> None:
    kernel, total = km.triton.compile(tuned(64, 128, 256)), torch.ones(1)
    before = km.statistics()["compiled"]
    with km.options(backend=ptx_backend):
        km.warmup(kernel[(1,)], torch.ones(300), total, torch.zeros(1, dtype=torch.int32), 300)
        warm = km.statistics()["compiled"]
        launch(kernel, 300)
    assert (total.item(), km.statistics()["compiled"]) == (1, warm)
    assert warm - before >= 3


def test_translating_takes_the_kernel_under_the_decorators() -> None:
    arguments = ["*fp32", "*fp32", "*i32", "i32"], {"BLOCK": 64, "EVEN": True}
    assert km.triton.translate(tuned(128), *arguments) == km.triton.translate(accumulate, *arguments)


@triton.jit
def multiply_add(p, debug=0):
    at = p + tl.arange(0, 128)
    tl.store(at, tl.load(at) * tl.load(at + 128) - tl.load(at + 256) + debug)


def ptx_of(**options: Any) -> str:
    return km.inspect(km.triton.compile(multiply_add)[(1,)], torch.zeros(384), **options).ptx


@pytest.mark.parametrize(
    ("options", "blocks"),
    [
        ({"num_ctas": 1}, []),
        ({"maxnreg": None}, []),
        ({"maxnreg": 255}, ["2"]),
        ({"maxnreg": 128}, ["4"]),
        ({"maxnreg": 240, "num_warps": 8}, ["1"]),
        ({"maxnreg": 255, "num_warps": 32}, ["1"]),
    ],
)
def test_a_limit_on_registers_asks_for_blocks(options: dict[str, Any], blocks: list[str]) -> None:
    assert re.findall(r"\.minnctapersm (\d+)", ptx_of(**options)) == blocks


@pytest.mark.parametrize(("fuses", "expected"), [(True, 2.0**-26), (False, 0.0)])
def test_fusion_can_be_turned_off(fuses: bool, expected: float) -> None:
    values = torch.tensor([1 + 2.0**-13, 1 + 2.0**-13, 1 + 2.0**-12]).repeat_interleave(128)
    km.triton.compile(multiply_add)[(1,)](values, enable_fp_fusion=fuses)
    assert values[0].item() == expected


def test_a_parameter_may_have_an_options_name() -> None:
    values = torch.zeros(384)
    km.triton.compile(multiply_add)[(1,)](values, debug=5)
    assert values[0] == 5
