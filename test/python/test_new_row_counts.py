"""A call with a new row count runs no Python, and gives what preparing it afresh would."""

import re
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import kernel_mlir as km
import pytest
import torch

Call = tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]


def half(*shape: int) -> torch.Tensor:
    return torch.randn(shape).half() / 4


def delta_rule(rows: int) -> Call:
    bounds = torch.tensor([*range(0, rows, 16), rows])
    q, k, v, state = half(rows, 1, 32), half(rows, 1, 32), half(rows, 2, 32), torch.randn(len(bounds) - 1, 2, 32, 32)
    return km.chunk_gated_delta_rule, (q, k, v, torch.rand(rows, 2), torch.rand(rows, 2), None, state, True, bounds), {}


CALLS: dict[str, Callable[[int], Call]] = {
    "gemm": lambda rows: (km.gemm, (half(rows, 64), half(48, 64).T), {"bias": half(48)}),
    "residual": lambda rows: (km.gemm, (half(rows, 64), half(64, 48)), {"c": half(rows, 48), "beta": 1.0}),
    "workspace": lambda rows: (km.gemm, (half(rows, 67), half(67, 48)), {"out": half(rows, 48)}),
    "one sequence": lambda rows: (km.gated_gemm, (half(1, rows, 64), half(96, 64)), {}),
    "batches": lambda rows: (km.silu_and_mul, (half(rows, 3, 32),), {}),
    "two outputs": lambda rows: (km.silu_and_mul_block_quant, (half(1, rows, 256),), {}),
    "delta rule": delta_rule,
}


@pytest.fixture
def prepared(monkeypatch: pytest.MonkeyPatch) -> Iterator[list[str]]:
    """The names of the ops that have prepared a call."""
    names: list[str] = []
    prepare = km._op.Op._prepare
    monkeypatch.setattr(km._op.Op, "_prepare", lambda op, *rest: names.append(op.name) or prepare(op, *rest))
    # Calls are remembered by the identity of their options.
    km._options._interned.cache_clear()
    with km.options():
        yield names


def results(call: Call) -> list[torch.Tensor]:
    op, arguments, keywords = call
    given = op(*arguments, **keywords)
    return [x.float().clone() for x in (given if isinstance(given, tuple) else [given])]


@pytest.mark.parametrize("name", CALLS)
def test_new_rows_need_no_preparing(name: str, ptx_backend: str, prepared: list[str]) -> None:
    calls = [CALLS[name](rows) for rows in (33, 50, 17, 41, 64, 48)]
    expected = []
    for call in calls:
        km._options._interned.cache_clear()
        with km.options():
            expected.append(results(call))
    assert len(prepared) == len(calls)
    for call, wanted in zip(calls, expected):
        torch.testing.assert_close(results(call), wanted, rtol=0, atol=0)
    assert len(prepared) == len(calls) + 2


def experts(rows: int) -> Call:
    routes = torch.ones(rows, 2), torch.zeros(rows, 2, dtype=torch.int32)
    return km.fused_experts, (half(rows, 64), half(4, 64, 64), half(4, 64, 32), *routes), {}


WARMED = CALLS | {
    "f32": lambda rows: (km.gemm, (torch.randn(rows, 64), torch.randn(64, 48)), {}),
    "batch of products": lambda rows: (km.gemm, (half(rows, 8, 64), half(rows, 64, 48)), {}),
    "norm": lambda rows: (km.rms_norm, (half(rows, 64), half(64)), {}),
    "convolution": lambda rows: (km.causal_conv1d, (half(rows, 64), half(64, 4)), {}),
    "experts": experts,
}


@pytest.mark.parametrize("target", ["sm_80", "sm_90a"])
@pytest.mark.parametrize("name", WARMED)
def test_a_warm_up_with_no_rows_serves_the_others(name: str, target: str, simulator: None) -> None:
    """An engine's rank may have no tokens in its first step."""
    with km.options(target=target):
        op, arguments, keywords = WARMED[name](0)
        km.warmup(op, *arguments, **keywords)
        before = km.statistics()
        results(WARMED[name](33))
        assert km.statistics() == before


def test_wrong_rows_are_still_refused_in_the_ops_words(simulator: None, prepared: list[str]) -> None:
    w = half(64, 48)
    for rows in (20, 21, 22):
        km.gemm(half(rows, 64), w, out=half(rows, 48))
    assert len(prepared) == 2
    with pytest.raises(ValueError, match=r"out has shape \[23, 48\]; it must be \[24, 48\]"):
        km.gemm(half(24, 64), w, out=half(23, 48))
    with pytest.raises(ValueError, match="63"):
        km.gemm(half(24, 64), w[:63], out=half(24, 48))
    shared = half(25, 64)
    with pytest.raises(ValueError, match="overlap"):
        km.gemm(shared, w, out=shared.view(-1)[: 25 * 48].view(25, 48))


def test_weights_of_another_height_are_not_taken_for_rows(simulator: None, prepared: list[str]) -> None:
    # A call whose kernel is yet to be loaded is prepared too.
    for height in (32, 64):
        km.warmup(km.gated_gemm, half(20, 64), half(height, 64))
    prepared.clear()
    for rows in (20, 21, 22, 23):
        for height in (32, 64):
            x, w = half(rows, 64), half(height, 64)
            gate, up = (x.float() @ w.float().T).chunk(2, -1)
            torch.testing.assert_close(km.gated_gemm(x, w), (torch.nn.functional.silu(gate) * up).half())
    assert len(prepared) == 3


def test_memory_is_bounded_over_100_000_row_counts(prepared: list[str]) -> None:
    """The kernel returns at once, so that only the host's part is run."""

    def emptied(_: str, ptx: str) -> str:
        return re.sub(r"(?m)^\{$", "{ ret;", ptx, count=1)

    x, w = torch.empty(100_300, 16).half(), torch.empty(16, 16).half()
    with km.options(backend="simulator", sm_count=1, edit_ptx=emptied):
        # A call whose kernel is yet to be loaded is prepared too.
        km.warmup(km.gemm, x[:2], w, config={"m": 64, "n": 64})
        prepared.clear()
        for rows in (2, 3):
            km.gemm(x[:rows], w, config={"m": 64, "n": 64})
        tracemalloc.start()
        for rows in range(4, 100_004):
            km.gemm(x[:rows], w, config={"m": 64, "n": 64})
        kept, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert len(prepared) == 2
    assert kept < 100_000
