"""The translator under the newest Triton that it takes. The other files run under the oldest."""

import re
import subprocess
import sys

import pytest
from kernel_mlir.triton import _frontend
from support import BUILD, ROOT, output_of

NEWEST = BUILD / "venv/newest-triton"
# Between them, these use every part of the language that is translated or refused.
PARTS = ("assembly", "atomics", "decorators", "errors", "kernels", "language", "movement")


def test_both_ends_are_the_ones_that_are_installed():
    oldest, newest = _frontend._VERSIONS[0], _frontend._VERSIONS[-1]
    major, minor = map(int, newest.split("."))
    assert f'"triton>={oldest},<{major}.{minor + 1}"' in (ROOT / "pyproject.toml").read_text()
    assert f"triton=={oldest}." in (ROOT / "scripts/requirements.txt").read_text()
    assert f"triton=={newest}." in (ROOT / "scripts/setup.sh").read_text()


@pytest.mark.parametrize("version", ["3.5.1", "3.10.0", "3.60.0", "4.6.0"])
def test_another_version_is_refused_by_name(python, tmp_path, version):
    (tmp_path / "triton.py").write_text(f"__version__ = {version!r}")
    code = "import sys; sys.path.insert(0, sys.argv[1])\nimport kernel_mlir as km\nkm.triton.compile(len)"
    message = f"ImportError: Triton is {version}; kernel_mlir.triton needs 3.6 to 3.9"
    assert message in python(code, tmp_path).communicate()[1]


@pytest.mark.skipif(not NEWEST.exists(), reason="scripts/setup.sh --tests installs it")
def test_on_the_newest(python, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(NEWEST), prepend=":")
    version = output_of(python("import triton; print(triton.__version__)"))
    assert re.match(r"\d+\.\d+", version)[0] == _frontend._VERSIONS[-1]
    files = [ROOT / f"test/python/test_triton_{part}.py" for part in PARTS]
    others = "not (assemblers or sm_75 or sm_86 or sm_89 or proportion or unrolled)"
    subprocess.run([sys.executable, "-m", "pytest", "-q", *files, "-k", others], cwd=ROOT, check=True)
