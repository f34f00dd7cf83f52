"""Each command of the manual's `sh` blocks runs, as far as a machine with no GPU allows."""

import argparse
import importlib
import re
import shlex
from pathlib import Path
from typing import Any

import pytest
from manual import PAGES, blocks, shell
from support import BUILD, EXAMPLES, ROOT

from benchmarks import command

RUN_ELSEWHERE = {
    r"scripts/test\.sh": (".ci/run", "scripts/test.sh"),
    r"scripts/run\.sh": ("scripts/stages.py", "scripts/run.sh"),
    r"scripts/wheel\.sh|pip install kernel_mlir-": ("test/python/test_wheel.py", "scripts/wheel.sh"),
    r"pip (wheel|install) \.": ("test/Install/test_from_git.py", '"pip", "install"'),
    r"cmake --(build|install) build .*sdk": ("test/examples/embedding.mlir", "--component sdk"),
    r"cmake .*family": ("test/examples/embedding.mlir", "ctest --test-dir"),
    r"python scripts/engines\.py": ("scripts/setup.sh", "scripts/engines.py"),
    r".*pip install --no-deps torch-mlir ml_dtypes": ("scripts/setup.sh", "(torch-mlir=="),
    r".*examples/from_torch_mlir\.py": ("test/python/test_torch_mlir.py", "from_torch_mlir.py"),
    r"KERNEL_ENGINES_DIR=\w+ .*test/engines/in_vllm": ("scripts/stages.py", "test/engines/in_vllm"),
}
"""Commands that install or build, with the file that runs their like and its words for that."""
SERVERS = r"KERNEL_MLIR_REPLACE=all (vllm serve|python -m sglang\.launch_server) "
"""These need a GPU and a model. The `engines` stage tests what that variable does to their layers."""
BENCHMARK = r"python -m benchmarks|scripts/measure\.sh"
MEASURED = re.findall(r'(?m)^(python -m benchmarks.*?)(?: "\$@")? \|\|', (ROOT / "scripts/measure.sh").read_text())

USERS_SCRIPT = """
import kernel_mlir as km, torch
with km.options(backend="simulator"):
    assert km.silu_and_mul(torch.ones(2, 64).half()).shape == (2, 32)
"""


def commands(page: Path) -> list[str]:
    lines = (line for block in blocks(page) if block.language == "sh" for line in block.text.splitlines())
    return [re.sub(r"\s+# .*", "", line) for line in lines]


def every(pattern: str) -> list[str]:
    return [line for page in PAGES for line in commands(page) if re.match(pattern, line)]


@pytest.mark.parametrize("pattern", RUN_ELSEWHERE)
def test_what_installs_or_builds_is_run_by_another_test(pattern: str) -> None:
    file, words = RUN_ELSEWHERE[pattern]
    assert every(pattern)
    assert words in (ROOT / file).read_text()


class ParsedError(Exception):
    """Ends a program once it has read its command line."""


@pytest.mark.parametrize("line", [*every("python -m benchmarks"), *MEASURED])
def test_a_benchmark_takes_its_flags(line: str, monkeypatch: pytest.MonkeyPatch) -> None:
    _, _, module, *flags = shlex.split(line)
    parse = argparse.ArgumentParser.parse_args

    def stop(parser: argparse.ArgumentParser, *_: Any) -> None:
        raise ParsedError(parse(parser, flags))

    program = command if module == "benchmarks" else importlib.import_module(module)
    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", stop)
    with pytest.raises(ParsedError) as parsed:
        program.main()
    if program is command:
        assert command.select(parsed.value.args[0])


def others(page: Path) -> list[str]:
    return [line for line in commands(page) if not re.match("|".join([*RUN_ELSEWHERE, SERVERS, BENCHMARK]), line)]


@pytest.mark.skipif(not (BUILD / "compile_commands.json").exists(), reason="needs a build folder")
@pytest.mark.parametrize("page", [page for page in PAGES if others(page)], ids=lambda page: page.name)
def test_the_other_commands_succeed(page: Path, tmp_path: Path, cache: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """pytest only collects what other stages run, and ninja only plans, since they share the build folder."""
    for name, folder in {"build": BUILD, "examples": EXAMPLES, "test": ROOT / "test"}.items():
        (tmp_path / name).symlink_to(folder)
    for script in ("serve.py", "calls.py"):
        (tmp_path / script).write_text(USERS_SCRIPT)
    monkeypatch.setenv("PYTEST_ADDOPTS", f"--collect-only -c {shlex.quote(str(ROOT / 'pyproject.toml'))}")
    for line in others(page):
        shell(line.replace("ninja ", "ninja -n "), tmp_path)
