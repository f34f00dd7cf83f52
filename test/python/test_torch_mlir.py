"""The example that starts from torch-mlir's wheel, which `scripts/setup.sh --tests` installs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import BUILD, EXAMPLES

TORCH_MLIR = BUILD / "venv/torch-mlir"


@pytest.mark.skipif(not TORCH_MLIR.exists(), reason="needs torch-mlir")
def test_a_module_becomes_a_bundle_that_matches_pytorch(tmp_path: Path) -> None:
    command = [sys.executable, EXAMPLES / "from_torch_mlir.py", tmp_path]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(TORCH_MLIR)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout.split()[-1]) < 1.5e-3
