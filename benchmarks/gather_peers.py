"""Takes Triton peers out of their wheels, for a GPU machine on which nothing can be installed.

python -m benchmarks.gather_peers FOLDER    # where pip works
. FOLDER/env.sh                             # on the other machine
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

WANTED = {
    "einops==0.8.2": r".*",
    "fla-core==0.6.2": r"fla/.*|.*/METADATA",
    "vllm==0.36.0": r".*/METADATA|vllm/(third_party/flash_linear_attention/ops/"
    r"(op|utils|fused_recurrent|fused_sigmoid_gating|layernorm_guard)|model_executor/layers/mamba/ops/causal_conv1d"
    r"|model_executor/warmup/jit_warmup(_triton_helper)?|utils/math_utils)\.py",
}

STAND_INS = {
    "vllm/triton_utils.py": """
import triton
import triton.language as tl
from triton.language.extra import libdevice as tldevice

HAS_TRITON = True
""",
    "vllm/envs.py": "VLLM_BATCH_INVARIANT = False",
    "vllm/v1/attention/backends/utils.py": "NULL_BLOCK_ID, PAD_SLOT_ID = 0, -1",
    "vllm/utils/platform_utils.py": """
import torch

def cuda_get_device_properties(device, names):
    return [getattr(torch.cuda.get_device_properties(device), name) for name in names]

def num_compute_units(device):
    return torch.cuda.get_device_properties(device).multi_processor_count
""",
    "vllm/platforms.py": """
from types import SimpleNamespace
import torch

def _capability(device_id=0):
    major, minor = torch.cuda.get_device_capability(device_id)
    return SimpleNamespace(major=major, number=10 * major + minor)

current_platform = SimpleNamespace(
    is_cuda=torch.cuda.is_available,
    is_cuda_alike=torch.cuda.is_available,
    is_rocm=lambda: False,
    is_cpu=lambda: False,
    is_arch_support_pdl=lambda: _capability().major >= 9,
    get_device_name=torch.cuda.get_device_name,
    get_device_capability=_capability,
    is_device_capability=lambda number, device_id=0: _capability(device_id).number == number,
    is_device_capability_family=lambda number, device_id=0: _capability(device_id).major == number // 10,
)
""",
    "env.sh": """
export PYTHONPATH="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)${PYTHONPATH:+:$PYTHONPATH}"
""",
}
"""What those files of vLLM ask of the rest of it, and the script that makes the folder importable."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gather_peers", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for requirement, pattern in WANTED.items():
        with tempfile.TemporaryDirectory() as wheels:
            flags = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", wheels]
            subprocess.run([sys.executable, "-m", "pip", "download", *flags, requirement], check=True)
            with zipfile.ZipFile(next(Path(wheels).iterdir())) as wheel:
                wheel.extractall(folder, [name for name in wheel.namelist() if re.fullmatch(pattern, name)])
    for name, text in STAND_INS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.lstrip())


if __name__ == "__main__":
    main()
