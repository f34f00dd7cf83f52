"""From a PyTorch module, through torch-mlir, to a bundle that holds its weights, checked against PyTorch.

    build/venv/bin/python -m pip install --no-deps torch-mlir ml_dtypes
    build/venv/bin/python examples/from_torch_mlir.py [FOLDER]

It runs on the GPU, or on the simulator if there is none.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch_mlir import fx

WIDTH, HIDDEN = 128, 256


class Block(nn.Module):
    """The second half of a decoder layer."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.RMSNorm(WIDTH, eps=1e-6)
        self.gate, self.up = (nn.Linear(WIDTH, HIDDEN, bias=False) for _ in range(2))
        self.down = nn.Linear(HIDDEN, WIDTH)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        normal = self.norm(x)
        y: torch.Tensor = self.down(nn.functional.silu(self.gate(normal)) * self.up(normal))
        return x + y


def run(tool: str, *arguments: object) -> None:
    build = Path(os.environ.get("KERNEL_BUILD_DIR", Path(__file__).resolve().parents[1] / "build"))
    program = shutil.which(tool, path=build / "bin") or shutil.which(tool)
    if not program:
        sys.exit(f"{tool} is neither in {build / 'bin'} nor on the PATH; run scripts/run.sh first")
    subprocess.run([program, *map(str, arguments)], check=True)


def own_target() -> str:
    if not torch.cuda.is_available():
        return "sm_90a"
    major, minor = torch.cuda.get_device_capability()
    return "sm_89" if major > 9 else f"sm_{major}{minor}"


def main(folder: Path) -> None:
    torch.manual_seed(0)
    block = Block().half().eval().requires_grad_(False)

    # Any number of rows will do. The module goes as text, since torch-mlir's bytecode is too new for MLIR 22.
    shapes = ({0: torch.export.Dim("rows")},)
    example = torch.randn(8, WIDTH).half()
    module = fx.export_and_import(block, example, dynamic_shapes=shapes, output_type="linalg-on-tensors")
    (folder / "block.mlir").write_text(str(module))

    bundle = folder / "block.bundle"
    run("kernel-opt", folder / "block.mlir", f"--kernel-to-nvvm=target={own_target()}", "--emit=bundle", "-o", bundle)

    x = torch.randn(37, WIDTH).half()
    np.save(folder / "x.npy", x.numpy())
    run("kernel-run", bundle, f"--input=arg0={folder / 'x.npy'}", f"--output=arg1={folder / 'y.npy'}")

    actual, expected = torch.from_numpy(np.load(folder / "y.npy")).float(), block.float()(x.float())
    error = ((actual - expected).norm() / expected.norm()).item()
    print(f"{bundle.name} differs from PyTorch by {error:.1e}")
    if not error < 1.5e-3:
        sys.exit("that is too much")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, help="where to keep the files; by default they are deleted")
    with tempfile.TemporaryDirectory() as temporary:
        chosen = parser.parse_args().folder or Path(temporary)
        chosen.mkdir(parents=True, exist_ok=True)
        main(chosen)
