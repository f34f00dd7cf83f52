"""Finds the examples in the manual, and runs those of the tools.

An `mlir` block must parse, and is saved if its first line names a file. In a `console` block, each
`$ command` must print the lines after it in order, where `...` stands for anything.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from support import BUILD, EXAMPLES, ROOT

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])


class Block(NamedTuple):
    language: str
    text: str

    @property
    def file_name(self) -> str | None:
        named = re.match(r"(?://|#) (\S+\.\w+)\n", self.text)
        return named[1] if named else None


def blocks(page: Path) -> list[Block]:
    return [Block(*found) for found in re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text())]


def shell(command: str, folder: Path, given: str = "") -> str:
    """Tools in the folder's own `bin` come before the build's."""
    tblgen = re.findall(r"(?m)^KERNEL_TBLGEN:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[0]
    tools = [folder / "bin", BUILD / "bin", Path(sys.executable).parent, Path(tblgen).parent]
    path = os.pathsep.join([*map(str, tools), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=os.environ | {"PATH": path},
        input=given,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def assert_prints(output: str, expected: list[str]) -> None:
    lines = iter(" ".join(line.split()) for line in output.splitlines())
    for wanted in expected:
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in wanted.split("..."))
        assert any(re.fullmatch(pattern, line) for line in lines), f"no line is {wanted!r} in:\n{output[:4000]}"


def run_tool_examples(page: Path, folder: Path) -> None:
    (folder / "examples").symlink_to(EXAMPLES)
    (folder / "build").symlink_to(BUILD)
    for block in blocks(page):
        if block.language == "mlir":
            shell("kernel-opt", folder, block.text)
            # A block from `examples` is an excerpt of that file.
            if not (path := folder / (block.file_name or "unnamed.mlir")).is_relative_to(folder / "examples"):
                path.write_text(block.text)
        elif block.language == "console":
            for session in re.split(r"(?m)^\$ ", block.text.replace("\\\n", ""))[1:]:
                command, *expected = session.splitlines()
                assert_prints(shell(command, folder), expected)
