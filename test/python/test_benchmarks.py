"""The benchmarks' own logic, on the host."""

import dataclasses
import importlib.util
import json
import os
import pickle
import re
import struct
from pathlib import Path
from typing import Any
from unittest import mock

import kernel_mlir as km
import numpy as np
import oracle
import pytest
import torch
from support import ROOT, output_of

from benchmarks import (
    command,
    delta_decode,
    delta_rule,
    experts,
    exported,
    fit_costs,
    gather_peers,
    gemm,
    gemm_rows,
    harness,
    norm,
    overheads,
    publish,
    record_flashinfer,
    replay,
    report,
    scaled_gemm,
    workloads,
)


def test_the_chunked_f64_reference_is_the_recurrence():
    x = delta_rule.make_inputs(delta_rule.Problem((1, 2), (300, 1, 100), rates=(0.01, 10.0)))
    expected = oracle.delta_rule(x.q, x.k, x.v, x.log_gate.double().exp(), x.beta, None, x.state, x.cu_seqlens)
    torch.testing.assert_close(delta_rule.expected(x), list(expected), rtol=1e-9, atol=1e-9)


def test_a_wrong_result_gets_no_time():
    case = gemm.case((8, 8, 8))
    wrong = dataclasses.replace(case, ours=lambda inputs, config: 1.01 * case.ours(inputs, config))
    results = harness.measure(wrong, harness.our_contenders(wrong, [], False) | case.peers(), 1, "cpu")
    assert results[harness.OURS].failure.startswith("wrong")
    assert results[harness.OURS].microseconds is None
    assert results["cuBLAS"].microseconds > 0


def test_a_process_that_warms_up_a_second_task_still_gets_the_tuning_lock(python: Any, tmp_path: Path) -> None:
    pytest.importorskip("triton")
    code = """
import pathlib, signal, sys, triton.testing
from benchmarks import peers
triton.testing.do_bench = lambda kernel, **options: 7
for task in range(2):
    peers.tune_one_at_a_time(pathlib.Path(sys.argv[1]))
signal.alarm(10)
print(triton.testing.do_bench(lambda: None))
"""
    assert output_of(python(code, tmp_path / "lock", torch=True, PYTHONPATH=str(ROOT))) == "7\n"


def test_a_peer_is_tuned_on_each_case(tmp_path, monkeypatch):
    triton = pytest.importorskip("triton")
    tiles = []

    def kernel():
        pass

    kernel.run = lambda rows, tile, **options: tiles.append((rows, tile))

    def distance_from_rows(launch, **options):
        launch()
        rows, tile = tiles.pop()
        return abs(rows - tile)

    monkeypatch.setattr(triton.testing, "do_bench", distance_from_rows)
    configs = [triton.Config({"tile": tile}) for tile in (8, 16)]
    tuner = triton.runtime.Autotuner(kernel, ["rows"], configs, [], None, None, do_bench=distance_from_rows)

    def peer(inputs):
        tuner.run(len(inputs[0]))
        return torch.mm(*inputs)

    monkeypatch.setattr(command, "chosen_peers", lambda case, args: {"tuned": harness.Contender(peer)})
    flags = ["--device=cpu", "--rounds=1", f"--output={tmp_path}", f"--peer-cache={tmp_path}"]
    with mock.patch.dict(os.environ):
        assert command.main(["gemm", "--shape=8x8x8", "--shape=16x8x8", *flags]) == 0
    assert set(tiles) == {(8, 8), (16, 16)}


@pytest.mark.parametrize(
    ("family", "shape"),
    [
        ("column_gates", "1x2x20"),
        ("convolution", "2x9x64"),
        ("delta_layer", "1x2x2x3"),
        ("activation", "4x64"),
        ("gemm", "8x16x32"),
        ("gated_gemm", "4x8x16"),
        ("delta_rule", "1x2x1x70"),
        ("delta_decode", "1x2x2x1"),
        ("delta_decode", "1x2x2x3"),
    ],
)
def test_the_command_writes_a_table_and_json(tmp_path, family, shape):
    flags = [
        "--device=cpu",
        "--rounds=1",
        "--peers=^cuBLAS( . our.*)?$",
        f"--output={tmp_path}",
        f"--peer-cache={tmp_path}",
    ]
    with mock.patch.dict(os.environ):
        assert command.main([family, f"--shape={shape}", *flags]) == 0
    (case,) = json.loads((tmp_path / f"{family}.json").read_text())["cases"]
    assert 0 < case["results"][harness.OURS]["error"] < 1e-2
    assert f"| {case['name']} |" in (tmp_path / f"{family}.md").read_text()


def test_publishing_takes_each_case_whole_from_its_last_run(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    def saved(name: str, device: str, **cases: dict[str, float | None]) -> str:
        results = {
            case: {who: {"microseconds": t, "error": t and 1e-3} for who, t in times.items()}
            for case, times in cases.items()
        }
        records = [{"group": "drawn gemm", "name": case, "results": each} for case, each in results.items()]
        (tmp_path / name).write_text(json.dumps({"device": device, "sm_count": 132, "cases": records}))
        return str(tmp_path / name)

    first = saved("first", "H200", a={harness.OURS: 2.0, "peer": 8.0}, b={harness.OURS: 1.0, "other": 9.0})
    publish.main([str(tmp_path), first, saved("second", "H200", b={harness.OURS: 3.0, "peer": 3.0, "other": None})])
    assert "against peer: mean 2.00x, least 1.00x" in capsys.readouterr().out
    rows = (tmp_path / "cases.csv").read_text().splitlines()
    assert rows[3:] == [
        "drawn gemm,b,kernel-mlir,3.00,1.0e-03",
        "drawn gemm,b,peer,3.00,1.0e-03",
        "drawn gemm,b,other,,",
    ]
    with pytest.raises(SystemExit):
        publish.main([str(tmp_path), first, saved("third", "H100")])
    assert "different cards" in capsys.readouterr().err


def selected(*flags: str) -> list[harness.Case]:
    return command.select(command.parse([*flags, "--device=cpu"]))


@pytest.mark.parametrize(("flops", "share"), [(1e6, "25%"), (8e9, "50%")])
def test_the_roofline_is_the_slower_of_memory_and_products(flops: float, share: str) -> None:
    ours = dataclasses.asdict(harness.Measurement(microseconds=20.0))
    case = {"group": "experts", "name": "", "bytes_moved": 2e7, "flops": flops, "product_rate": 8e14}
    assert report.progress(case | {"results": {harness.OURS: ours}}, 4e12).endswith(f" {share} of the roofline")


def test_drawn_cases_follow_the_seed() -> None:
    assert workloads.drawn(workloads.gemm, 0)[0] == workloads.Gemm(m=2010, n=3072, k=4096)
    drawn = [f"{x.m}x{x.n}x{x.k}" for x in workloads.drawn(workloads.gemm, 7)]
    assert [case.name for case in selected("all", "--cases=^drawn gemm", "--seed=7")] == drawn
    gated = selected("all", "--cases=^drawn gated", "--seed=7")
    assert [case.name.split("x")[0] for case in gated] == [name.split("x")[0] for name in drawn[:24]]
    assert not any(case.group.startswith(harness.SWEEP) for case in selected("all"))


def test_the_delta_rules_drawn_cases_follow_the_seed() -> None:
    for family, workload, groups in (("delta_rule", workloads.prefill, 2), ("delta_decode", workloads.decode, 1)):
        heads = ["({},{})".format(*w.heads) for w in workloads.drawn(workload, 7)]
        names = [case.name.split()[0] for case in selected(family, "--cases=drawn", "--seed=7")]
        assert sorted(names) == sorted(heads * groups)


def test_each_contender_gets_the_pool_as_it_was() -> None:
    case = delta_decode.case((1, 2, 2, 3))
    results = harness.measure(case, harness.our_contenders(case, [{"lanes": 8}], False), 1, "cpu")
    limit = results.pop(harness.LIMIT)
    assert limit.microseconds
    assert [result.errors[1] < 1e-6 for result in results.values()] == [True, True]


@pytest.mark.parametrize(
    "case", [gemm.batched(3, (8, 16, 32)), gemm.residual((8, 16, 32)), gemm.biased_gelu((8, 16, 32))]
)
def test_batches_and_epilogues_agree_with_their_peers(case: harness.Case) -> None:
    results = harness.measure(case, harness.our_contenders(case, [], False) | case.peers(), 1, "cpu")
    assert [result.failure for result in results.values()] == [None, None]


def test_our_activation_as_the_peer_compiles_nothing(tmp_path: Path) -> None:
    flags = ["--device=cpu", "--rounds=1", "--jobs=2", f"--output={tmp_path}", f"--peer-cache={tmp_path}"]
    with (
        mock.patch.dict(os.environ),
        mock.patch("torch.compile", side_effect=AssertionError),
        mock.patch("concurrent.futures.ProcessPoolExecutor", side_effect=AssertionError),
    ):
        assert command.main(["gated_gemm", "--shape=4x8x16", "--shape=5x8x16", "--peers=our activation", *flags]) == 0


def test_a_sweep_gives_the_ratio_against_m(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(gemm_rows, "ROWS", [1, 64, 65])
    flags = ["--device=cpu", "--rounds=1", f"--output={tmp_path}", f"--peer-cache={tmp_path}"]
    with mock.patch.dict(os.environ):
        assert command.main(["gemm_rows", "--shape=8x16", "--shape=16x16", *flags]) == 0
    assert re.search(r"\| M \| 8x16 \| 16x16 \|\n(.*\n){3}\| 65 \| [\d.]+ \|", (tmp_path / "gemm_rows.md").read_text())
    assert (tmp_path / "gemm_rows-by-rows.png").exists() == bool(importlib.util.find_spec("matplotlib"))


def test_the_cost_model_refits_to_a_card_with_half_the_bandwidth(tmp_path):
    """The table is the model's own prediction for such a card, so the fit must find it."""
    named = dict(re.findall(r"COST\((\w+), (.*)\)", fit_costs.CONSTANTS.read_text()))
    slower = np.array([float(value) * (2 if name == "byte" else 1) for name, value in named.items()])
    table = np.loadtxt(Path(fit_costs.__file__).with_name("h200_timings.csv"), delimiter=",", skiprows=1)
    table = table[table[:, fit_costs.COLUMNS.index("m")] > 0][::6]
    table[:, -1] = fit_costs.compile_model(tmp_path)(slower, np.ascontiguousarray(table[:, :-1], dtype=np.int64))
    np.savetxt(tmp_path / "table.csv", table, delimiter=",", header=",".join(fit_costs.COLUMNS))
    fit_costs.main(["fit", str(tmp_path / "table.csv"), "--output", str(tmp_path / "costs.inc")])
    fitted = dict(re.findall(r"COST\((\w+), (.*)\)", (tmp_path / "costs.inc").read_text()))
    assert list(fitted) == list(named)
    assert float(fitted["byte"]) == pytest.approx(2 * float(named["byte"]), rel=0.1)


def test_a_direct_tile_is_timed_with_the_loads_that_a_model_gets() -> None:
    with km.options(backend="simulator", target="sm_90a"):
        kernel = fit_costs.Call(1, 4096, 1024, False, []).kernel((16, 8, 128, 1, 1, 0, 1, 4, 1, 0, 0, 1, 0))
        module, operands = fit_costs.prepare(kernel, "cpu")[0], fit_costs.make_operands(1, 64, 1024, False, "cpu")
        loads = re.findall(r"ld\.global\S*", km.inspect(module, *operands).kernels[0].ptx)
    assert {load[-7:] for load in loads} == {".v4.b32"}


@pytest.mark.parametrize("name", exported.BLOCKS)
def test_a_resized_export_is_the_block_that_its_peer_runs(name: str) -> None:
    case = exported.case((3, 128, 48), name)
    inputs = case.inputs_on("cpu")
    assert inputs[0].shape == (3, 128)
    assert harness.compare([case.ours(inputs, None)], case.expected(inputs)).error < case.tolerance


@pytest.mark.parametrize("gated", [False, True])
def test_a_norm_case_is_right(gated: bool) -> None:
    case = norm.case((3, 64), gated)
    assert harness.measure(case, harness.our_contenders(case, [], False), 1, "cpu")[harness.OURS].failure is None


@pytest.mark.parametrize(
    "case",
    [scaled_gemm.case((3, 200, 256)), *(experts.case((5, 4, 2, 128, 128), is_scaled=s) for s in (False, True))],
    ids=lambda case: case.group,
)
def test_block_scaled_and_expert_cases_are_right(case: harness.Case) -> None:
    assert harness.measure(case, harness.our_contenders(case, [], False), 1, "cpu")[harness.OURS].failure is None


def test_a_recorded_call_replays_on_other_values(tmp_path: Path) -> None:
    kept: list[torch.Tensor] = []

    def peer(x: torch.Tensor, *, by: int) -> tuple[torch.Tensor, None]:
        if not kept:
            kept.append(torch.arange(6.0) * 2)
        return x.view(-1) * by + kept[0], None

    trace, first = record_flashinfer.Trace(), torch.zeros(2, 3)
    for _ in range(2):
        start = len(trace.steps)
        with trace:
            result = peer(first, by=3)
    given = ((first,), {"by": 3})
    recordings = {replay.signature("peer", given): trace.recording(start, given, result)}
    (tmp_path / replay.RECORDINGS).write_bytes(pickle.dumps(recordings))

    library, x = replay.Library(tmp_path), torch.randn(2, 3)
    assert "arange.default" not in [step.name for step in recordings.popitem()[1].steps]
    torch.testing.assert_close(library.call("peer", x, by=3), peer(x, by=3))
    for other, by in ((x, 4), (x.T, 3), (x.half(), 3)):
        with pytest.raises(LookupError, match="was not recorded"):
            library.call("peer", other, by=by)


def test_pruning_keeps_only_hoppers_small_modules() -> None:
    def library(*entries: tuple[int, int, bytes]) -> bytes:
        body = b"".join(struct.pack("<HHIQ12xI32x", kind, 257, 64, len(code), sm) + code for kind, sm, code in entries)
        return b"before" + struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body + b"after"

    whole = library((2, 80, b"ampere"), (2, 90, b"hopper"), (1, 90, b"ptx"), (2, 90, b"x" * 2**18))
    left = library((2, 80, bytes(6)), (2, 90, b"hopper"), (1, 90, bytes(3)), (2, 90, bytes(2**18)))
    assert gather_peers.pruned(whole) == left


def test_a_first_calls_process_starts_with_its_own_caches(monkeypatch) -> None:
    monkeypatch.setenv("CUDA_CACHE_PATH", "usual")
    cold, cached = (
        dict(entry.partition("=")[::2] for entry in os.fsdecode(block).split("\0"))
        for block in overheads.cold_then_cached(Path.read_bytes, Path("/proc/self/environ"))
    )
    assert all(cold[name] == cached[name] != os.environ.get(name) for name in overheads.CACHES)
    assert os.environ["CUDA_CACHE_PATH"] == "usual"
