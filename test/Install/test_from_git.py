"""pip builds and installs the last commit from a git URL, as it would for a user."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KERNEL_BUILD_DIR", ROOT / "build")).resolve()
COMPILED = ("CMakeLists.txt", "cmake", "include", "lib", "python/CMakeLists.txt", "python/native", "tools")

CALL = """
import numpy, kernel_mlir as km
with km.options(backend="simulator"):
    print(km.__file__, km.gemm(*[numpy.ones((16, 16), numpy.float16)] * 2).max())
"""


def reusing_objects() -> dict[str, str]:
    """Variables that let pip's build copy our objects, if those were compiled from exactly the last commit."""
    changes = subprocess.check_output(["git", "status", "--porcelain", "--ignored", "--", *COMPILED], cwd=ROOT)
    if changes or not (BUILD / "build.ninja").exists() or os.environ.get("KERNEL_INSTALL_COMPILES") == "1":
        return {}
    subprocess.run(["cmake", "--build", BUILD, "--target", "kernel-python"], check=True)
    launcher = Path(__file__).with_name("reuse_object.sh")
    return {"CMAKE_CXX_COMPILER_LAUNCHER": f"{launcher};{BUILD}", "CMAKE_GENERATOR": "Ninja"}


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_a_new_environment_needs_only_the_url(tmp_path: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | reusing_objects()
    python = tmp_path / "venv/bin/python"

    def run(*command: str | Path) -> str:
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    run(sys.executable, "-m", "venv", "venv")
    run(python, "-m", "pip", "install", "-q", "numpy", f"git+{ROOT.as_uri()}")
    package, result = run(python, "-c", CALL).split()
    assert Path(package).is_relative_to(tmp_path)
    assert result == "16.0"
    assert "sm_90a" in run(python, "-m", "kernel_mlir")
