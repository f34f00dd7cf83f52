"""Installs the serving engines that test/engines runs against, without their GPU libraries.

usage: python scripts/engines.py FOLDER [REQUIREMENT...]

A requirement such as vllm==0.35.0 takes the place of the one below.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

# No compiled code is unpacked, so one platform's wheels serve all. SGLang imports torchvision for its image models.
ENGINES = ("vllm==0.36.0", "sglang==1.0.1", "torchvision==0.28.0")
PLATFORM = ("--python-version=3.12", "--platform=manylinux_2_28_x86_64", "--platform=manylinux_2_34_x86_64")
UNPACKED = (".py", ".cuh", "/auth_levels.json", "/METADATA")
# What importing their layers needs, besides scripts/requirements.txt.
IMPORTED = """
aiohappyeyeballs aiohttp aiosignal annotated-types attrs cachetools cbor2 charset-normalizer cloudpickle
compressed-tensors==0.20.1 einops frozenlist gguf llguidance loguru meteorjson msgspec multidict pillow
prometheus-client propcache psutil py-cpuinfo pybase64 pydantic==2.14.4 pydantic-core==2.50.5 pyzmq requests
sentencepiece typing-inspection urllib3 uvloop xgrammar==0.2.9 yarl
"""


def pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "-q", *arguments, "--no-deps", "--only-binary=:all:"], check=True)


def install(folder: Path, engines: list[str]) -> None:
    stamp, wanted = folder / "engines.txt", " ".join([*engines, *IMPORTED.split(), *UNPACKED])
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if folder.exists() and any(folder.iterdir()) and not stamp.exists():
        sys.exit(f"error: {folder} holds something else; give a new folder")
    print(f"==> Installing with pip in {folder}: {' '.join(engines)}, and what they import", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    stamp.write_text("unfinished")
    pip("install", "--no-compile", "--root-user-action=ignore", "--target", folder, *IMPORTED.split())
    with tempfile.TemporaryDirectory() as downloads:
        pip("download", *PLATFORM, "--dest", downloads, *engines)
        for path in Path(downloads).glob("*.whl"):
            with zipfile.ZipFile(path) as wheel:
                wheel.extractall(folder, [name for name in wheel.namelist() if name.endswith(UNPACKED)])
    stamp.write_text(wanted)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    if sys.version_info < (3, 11):
        print("==> The serving engines need Python 3.11, so their tests will be skipped", file=sys.stderr)
    else:
        by_name = {re.split(r"[=<>~]", each)[0]: each for each in (*ENGINES, *sys.argv[2:])}
        install(Path(sys.argv[1]), list(by_name.values()))
