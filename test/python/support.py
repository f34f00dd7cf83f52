import os
from pathlib import Path

import kernel_mlir as km

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
BUILD = Path(os.environ.get("KERNEL_BUILD_DIR", ROOT / "build"))


def output_of(process):
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    return out


def restart():
    """Forgets the kernels in memory, as a new process would. It needs the `cache` fixture."""
    km._programs._modules.clear()
    km._programs._loaded.clear()


def origins(op, *args, **kwargs):
    return {kernel.origin for kernel in km.inspect(op, *args, **kwargs).kernels}
