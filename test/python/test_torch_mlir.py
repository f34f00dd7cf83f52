"""The example that starts from torch-mlir's wheel, where that is installed."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest
from support import BUILD, EXAMPLES


@pytest.mark.skipif(not importlib.util.find_spec("torch_mlir"), reason="needs torch-mlir")
@pytest.mark.skipif(not (BUILD / "bin/kernel-opt").exists(), reason="needs a build folder")
def test_a_module_becomes_a_bundle_that_matches_pytorch(tmp_path: Path) -> None:
    done = subprocess.run([sys.executable, EXAMPLES / "from_torch_mlir.py", tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout.split()[-1]) < 1.5e-3
