"""Takes peers out of their wheels, for a Hopper machine on which nothing can be installed.

python -m benchmarks.gather_peers FOLDER vllm fla    # where pip works
python -m benchmarks all --peer-folder FOLDER        # on the other machine
"""

from __future__ import annotations

import argparse
import re
import struct
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ENGINES = Path(__file__).parents[1] / "scripts/engines.py"
VLLM = "vllm==0.36.0"
PEERS = {
    "vllm": {
        VLLM: r"vllm/(_(C_stable_libtorch|moe_C_stable_libtorch|flashkda_C)\.abi3\.so|third_party/deep_gemm/.*"
        r"|model_executor/layers/fused_moe/configs/.*NVIDIA_H.*)"
    },
    "fla": {"fla-core==0.6.2": r"fla/.*|.*/METADATA", "einops==0.8.2": r".*"},
    "flash-qla": {
        "flash-qla==0.1.3": r".*",
        "tilelang==0.1.16": r"(?!.*/composable_kernel/).*",
        "z3-solver==4.15.4": r"z3/(?!include/).*",
    },
}
"""For each peer, its wheels and the files that it needs of them. vLLM's Python is installed as for its tests."""

_FATBIN = struct.pack("<IHH", 0xBA55ED50, 1, 16)
_ENTRY = struct.Struct("<HxxIQ12xI")
_MACHINE_CODE = 2
_LARGEST_USED = 128 << 10
"""Of vLLM's modules. The larger ones hold attention and quantised products, which no peer launches."""


def pruned(library: bytes) -> bytes:
    """With zeros for the GPU code that is not used, so that it packs small. CUDA loads only what is launched."""
    result = bytearray(library)
    for header in re.finditer(re.escape(_FATBIN) + b"(.{8})", library, re.DOTALL):
        at, end = header.end(), header.end() + int.from_bytes(header[1], "little")
        while at < end:
            kind, header_size, size, architecture = _ENTRY.unpack_from(library, at)
            at += header_size + size
            if (kind, architecture) != (_MACHINE_CODE, 90) or size > _LARGEST_USED:
                result[at - size : at] = bytes(size)
    return bytes(result)


def unpack(requirement: str, pattern: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as wheels:
        flags = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", wheels]
        subprocess.run([sys.executable, "-m", "pip", "download", *flags, requirement], check=True)
        with zipfile.ZipFile(next(Path(wheels).iterdir())) as wheel:
            names = [name for name in wheel.namelist() if re.fullmatch(pattern, name)]
            wheel.extractall(folder, names)
    for library in (folder / name for name in names if requirement == VLLM and name.endswith(".so")):
        library.write_bytes(pruned(library.read_bytes()))
        subprocess.run(["strip", library], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gather_peers", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("peers", nargs="+", choices=PEERS)
    args = parser.parse_args()
    if "vllm" in args.peers:
        subprocess.run([sys.executable, ENGINES, args.folder, VLLM], check=True)
    for peer in args.peers:
        for requirement, pattern in PEERS[peer].items():
            unpack(requirement, pattern, args.folder)


if __name__ == "__main__":
    main()
