"""Every variant of each default kernel assembles, with no serialised wgmma and few spills."""

import re
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import kernel_mlir as km
import pytest
import torch
from oracle import BF16, F16, F32, FP8
from support import BUILD, EXAMPLES

from benchmarks import exported

pytestmark = pytest.mark.skipif(not (BUILD / "bin/kernel-opt").exists(), reason="needs kernel-opt")

OTHER_ASSEMBLERS = sorted(BUILD.glob("assemblers/*/nvidia/*/bin/ptxas"))
"""Those that `scripts/setup.sh --tests` installs."""


def spill_budget(name: str) -> int:
    """Bytes a thread. With f16, the delta rule also keeps a scale for each row of its state."""
    return {"f16 delta rule": 256, "speculation": 0}.get(name, 64)


def linear(dtype: torch.dtype, n: int = 4096, k: int = 4096) -> Callable[[], object]:
    return partial(km.gemm, torch.empty(8, k, dtype=dtype), torch.empty(n, k, dtype=dtype).T)


def delta_rule(dtype: torch.dtype, size: int = 128, **options: object) -> Callable[[], object]:
    q, k, v = (torch.empty(64, heads, size, dtype=dtype) for heads in (16, 16, 32))
    g, beta, state = torch.empty(64, 32), torch.empty(64, 32), torch.empty(1, 32, size, size)
    return partial(km.chunk_gated_delta_rule, q, k, v, g, beta, None, state, True, torch.tensor([0, 64]), **options)


def scaled(call: Callable, n: int, **options: object) -> Callable[[], object]:
    x, w = torch.empty(8, 4096, dtype=FP8), torch.empty(n, 4096, dtype=FP8)
    scale_x, scale_w = torch.empty(8, 32), torch.empty(n // 128, 32)
    if call is km.gemm:
        return partial(call, x, w.T, scale_a=scale_x, scale_b=scale_w.T)
    return partial(call, x, w, scale_x=scale_x, scale_w=scale_w, **options)


def experts(dtype: torch.dtype, weights: torch.dtype) -> Callable[[], object]:
    w13, w2 = torch.empty(8, 1024, 2048, dtype=weights), torch.empty(8, 2048, 512, dtype=weights)
    scales = {"w13_scale": torch.empty(8, 8, 16), "w2_scale": torch.empty(8, 16, 4)} if weights == FP8 else {}
    routes = torch.empty(8, 4), torch.empty(8, 4, dtype=torch.int64)
    return partial(km.fused_experts, torch.empty(8, 2048, dtype=dtype), w13, w2, *routes, **scales)


def speculation(dtype: torch.dtype) -> Callable[[], object]:
    q, v, g = (torch.empty(8, *shape, dtype=dtype) for shape in ((16, 128), (32, 128), (32,)))
    pool, slots = torch.empty(8, 32, 128, 128, dtype=dtype), torch.arange(8).view(2, 4)
    states = {"initial_state": pool, "output_state": pool, "state_indices": slots, "num_accepted_tokens": slots[0, :2]}
    gates = {"gate": "raw", "A_log": g[0], "dt_bias": g[1], "beta_sigmoid": True, "use_qk_l2norm_in_kernel": True}
    return partial(km.chunk_gated_delta_rule, q, q, v, g, g, cu_seqlens=torch.tensor([0, 4, 8]), **states, **gates)


def column_gates(dtype: torch.dtype, gate_type: torch.dtype | None = None, **options: object) -> Callable[[], object]:
    q, gates = torch.empty(64, 32, 128, dtype=dtype), {"A_log": torch.empty(32), "dt_bias": torch.empty(32, 128)}
    g = q.to(gate_type or dtype)
    operands = (q, q, q, g, torch.empty(64, 32), None, torch.empty(1, 32, 128, 128), True, torch.tensor([0, 64]), True)
    return partial(km.chunk_gated_delta_rule, *operands, gate="raw", **gates, **options)


CALLS: dict[str, Callable[[torch.dtype], Callable[[], object]]] = {
    "silu": lambda dtype: partial(km.silu_and_mul, torch.empty(8, 2 * 14336, dtype=dtype)),
    "odd gelu": lambda dtype: partial(km.gelu_and_mul, torch.empty(8, 2 * 3419, dtype=dtype)),
    "block quant": lambda dtype: partial(km.silu_and_mul_block_quant, torch.empty(8, 4096, dtype=dtype)),
    "gemm": linear,
    "unaligned gemm": lambda dtype: linear(dtype, 4097, 4099),
    "f32 gemm": lambda _: linear(F32),
    "e4m3 gemm": lambda _: linear(FP8),
    "direct e4m3 gemm": lambda _: partial(linear(FP8), config={"stages": 0}),
    "gated gemm": lambda dtype: partial(km.gated_gemm, *(torch.empty(n, 4096, dtype=dtype) for n in (8, 2 * 14336))),
    "scaled e4m3 gemm": lambda _: scaled(km.gemm, 4096),
    "quantising e4m3 gemm": lambda _: scaled(km.gated_gemm, 8192, quantize=True),
    "experts": lambda dtype: experts(dtype, dtype),
    "e4m3 experts": lambda dtype: experts(dtype, FP8),
    "delta rule": delta_rule,
    "f16 delta rule": lambda _: delta_rule(F16),
    "delta rule with l2norm": lambda dtype: delta_rule(dtype, use_qk_l2norm_in_kernel=True),
    "small delta rule": lambda dtype: delta_rule(dtype, 64),
    "long-keyed delta rule": lambda dtype: partial(delta_rule(dtype, 256), config={"segment": 0}),
    "speculation": speculation,
    "column gates": lambda dtype: column_gates(dtype, F32),
    "bounded column gates": lambda dtype: column_gates(dtype, lower_bound=-5.0),
}


def check_assembly(name: str, target: str, ptxas: Path) -> None:
    with km.options(backend="simulator", target=target):
        module = km.inspect(CALLS[name](F16 if target == "sm_75" else BF16)).mlir
    check_module(module, target, ptxas, spill_budget(name))


def check_module(module: str, target: str, ptxas: Path, budget: int) -> None:
    command = [BUILD / "bin/kernel-opt", f"--kernel-to-nvvm=target={target}", "--emit=resources"]
    path = {"PATH": str(ptxas.parent)}
    report = subprocess.run(command, input=module, env=path, stdout=subprocess.PIPE, text=True, check=True).stdout
    spills = {kernel: int(size) for kernel, size in re.findall(r"(?ms)^(\w+) \(.*?spilled bytes: (\d+)", report)}
    assert spills
    assert "warning" not in report
    assert {kernel: size for kernel, size in spills.items() if size > budget} == {}


@pytest.mark.parametrize("target", ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90a"])
@pytest.mark.parametrize("name", CALLS)
def test_ptxas_has_no_complaint(name: str, target: str) -> None:
    if not (ptxas := shutil.which("ptxas")):
        pytest.skip("needs ptxas")
    if "e4m3" in name and target not in ("sm_89", "sm_90a"):
        pytest.skip("no fp8 tensor cores")
    if name.startswith("long-keyed") and target != "sm_90a":
        pytest.skip("by mma.sync, a state of this size spills")
    check_assembly(name, target, Path(ptxas))


@pytest.mark.parametrize("ptxas", OTHER_ASSEMBLERS, ids=lambda path: path.parts[-5])
@pytest.mark.parametrize("name", ["gemm", "experts", *(name for name in CALLS if re.search("delta|column", name))])
def test_hoppers_kernels_suit_the_oldest_and_newest_ptxas(name: str, ptxas: Path) -> None:
    check_assembly(name, "sm_90a", ptxas)


def test_an_export_that_rounds_its_sums_first_is_not_serialised():
    if not (ptxas := shutil.which("ptxas")):
        pytest.skip("needs ptxas")
    check_module(exported.resized("norm_block", 4096, 14336), "sm_90a", Path(ptxas), 64)


@pytest.mark.parametrize(("name", "version"), [("silu", "7.8"), ("block quant", "8.1"), ("e4m3 gemm", "8.4")])
def test_sm_89_asks_for_no_later_ptx_than_it_needs(name: str, version: str) -> None:
    with km.options(backend="simulator", target="sm_89"):
        assert f".version {version}\n" in km.inspect(CALLS[name](BF16)).kernels[0].ptx


def given_to_ptxas(release: str, module: str, folder) -> str:
    """This stand-in for ptxas copies its input to its output."""
    ptxas = folder / "ptxas"
    ptxas.write_text(f'#!/bin/sh\ncase $1 in --version) echo "release {release}, V0";; *) /bin/cp "$6" "$5";; esac')
    ptxas.chmod(0o755)
    command = [BUILD / "bin/kernel-opt", "--kernel-to-nvvm=target=sm_90a", "--emit=cubin"]
    return subprocess.run(
        command, input=module, env={"PATH": folder}, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


@pytest.mark.parametrize(("release", "keeps_budgets"), [("12.2", False), ("12.3", True), ("13.0", True)])
def test_an_assembler_that_overruns_register_budgets_is_given_none(release, keeps_budgets, tmp_path):
    given = given_to_ptxas(release, (EXAMPLES / "delta_rule.mlir").read_text(), tmp_path)
    assert "wgmma" in given
    assert ("setmaxnreg" in given) == keeps_budgets


def test_a_note_about_registers_is_reported_as_a_warning(tmp_path: Path) -> None:
    lines = [
        "(C7517) a wait is added for registers in use",
        "0 bytes stack frame, 0 bytes spill stores",
        "Used 40 registers",
    ]
    report = "; ".join(f"echo 'ptxas info : {line}' >&2" for line in lines)
    ptxas = tmp_path / "ptxas"
    ptxas.write_text(
        f'#!/bin/sh\ncase $1 in --version) echo "release 13.0, V0";; *) {report}; /bin/cp "$6" "$5";; esac'
    )
    ptxas.chmod(0o755)
    with pytest.raises(AssertionError, match="warning"):
        check_assembly("silu", "sm_90a", ptxas)


def test_a_split_gemm_runs_without_the_store_that_cuda_12_0_lacks(tmp_path):
    x, w = (torch.randint(-2, 3, (rows, 512)).half() for rows in (40, 64))
    call = partial(km.gemm, x, w.T, config={"m": 64, "n": 64, "k": 64, "stages": 4, "split_k": 4, "swap": 0})
    with km.options(backend="simulator", target="sm_90a"):
        module = km.inspect(call).mlir
        assert "st.async" in given_to_ptxas("12.1", module, tmp_path)
        old = given_to_ptxas("12.0", module, tmp_path)
        assert "st.async" not in old
        assert ".version 8.0" in old
        with km.options(edit_ptx=lambda name, ptx: old):
            assert torch.equal(call().float(), x.float() @ w.float().T)
