"""The benchmarks' own logic, on the host."""

import dataclasses
import json
import os
from unittest import mock

import oracle
import pytest
import torch

from benchmarks import command, delta_rule, gemm, harness


def test_the_chunked_f64_reference_is_the_recurrence():
    x = delta_rule.make_inputs(1, 2, 2, 100, decays=True)
    expected = oracle.delta_rule(x.q, x.k, x.v, x.log_gate.double().exp(), x.beta, None, x.state, x.cu_seqlens)
    torch.testing.assert_close(delta_rule.expected(x), list(expected), rtol=1e-9, atol=1e-9)


def test_a_wrong_result_gets_no_time():
    case = gemm.case((8, 8, 8))
    wrong = dataclasses.replace(case, ours=lambda inputs, config: 1.01 * case.ours(inputs, config))
    results = harness.measure(wrong, harness.our_contenders(wrong, [], False) | case.peers(), 1, "cpu")
    assert results[harness.OURS].failure.startswith("wrong")
    assert results[harness.OURS].microseconds is None
    assert results["cuBLAS"].microseconds > 0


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
    [("activation", "4x64"), ("gemm", "8x16x32"), ("gated_gemm", "4x8x16"), ("delta_rule", "1x2x1x70")],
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
