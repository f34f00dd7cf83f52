"""Kernels that were not written for the translator: flash-linear-attention's, forward and backward, beside Triton."""

import json
import subprocess
import sys

import pytest
import torch
from support import BUILD, ROOT

pytest.importorskip("triton")
from benchmarks import fla_kernels

LIBRARY = BUILD / "venv/fla"


@pytest.mark.skipif(not LIBRARY.exists(), reason="scripts/setup.sh --tests installs it")
def test_every_launch_matches(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(LIBRARY), prepend=":")
    only = "^(chunk_gated_delta_rule, ragged|causal_conv1d, with a state|FusedRMSNormGated)$"
    command = [sys.executable, "-m", "benchmarks.fla_kernels", "--only", only, "--output", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    launches = json.loads((tmp_path / "fla_kernels.json").read_text())
    assert [each for each in launches if each["outcome"] != "matches"] == []
    backward = {each["call"] for each in launches if "bwd" in each["kernel"]}
    assert len(backward) == 3
    assert "failed" not in (tmp_path / "fla_kernels.md").read_text()


@pytest.mark.parametrize(
    ("ours", "is_near"),
    [
        ([9e9, 1.001, torch.nan], True),
        ([9e9, 1.1, torch.nan], False),
        ([9e9, 1.0, 0.0], False),
        ([0.0, 1.0, torch.nan], False),
    ],
)
def test_what_neither_side_wrote_hides_no_difference(ours, is_near):
    before, theirs = torch.tensor([9e9, 0.0, torch.nan]), torch.tensor([9e9, 1.0, torch.nan])
    assert (fla_kernels._distance(before, torch.tensor(ours), theirs) <= fla_kernels.TOLERANCE) == is_near
