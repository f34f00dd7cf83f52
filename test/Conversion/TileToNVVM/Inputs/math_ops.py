"""Runs each math op on the simulator and on the reference backend, and compares every element."""

import math
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

UNARY = (
    "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log log10 log1p log2 "
    "round roundeven rsqrt sin sinh sqrt tan tanh trunc"
)
BINARY = "math.atan2 math.copysign math.powf arith.divf arith.maximumf arith.minnumf"
SWEEP = [i / 23 for i in range(-230, 231)] + [sign * 10.0**e for e in range(-12, 2) for sign in (1, -1)]
SPECIAL = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    2.0,
    -3.0,
    80.0,
    -80.0,
    100.0,
    -120.0,
    1e4,
    -1e4,
    1e30,
    -1e30,
    math.inf,
    -math.inf,
    math.nan,
]
PAIRS = [(x, 1.5) for x in SWEEP] + [(x, y) for x in SPECIAL for y in SPECIAL]
RELATIVE, ABSOLUTE = 1e-5, 1e-30


def run(op: str, operands: str, data: Path, backend: str) -> list[float]:
    text = f"""func.func @main(%x: memref<?x2xf32>, %y: memref<?x1xf32>) {{
      kernel.activation halves ins(%x : memref<?x2xf32>) outs(%y : memref<?x1xf32>) body {{
      ^bb0(%a: f32, %b: f32):
        %0 = {op} {operands} : f32
        kernel.yield %0 : f32
      }}
      return
    }}"""
    command = ["kernel-run", "-", f"--backend={backend}", f"--input=input={data}", "--output=out=-"]
    result = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True)
    return [float(word) for word in result.stdout.split("out =")[1].split()]


def agree(x: float, y: float) -> bool:
    return math.isclose(x, y, rel_tol=RELATIVE, abs_tol=ABSOLUTE) or (math.isnan(x) and math.isnan(y))


def main(data: Path) -> None:
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({len(PAIRS)}, 2)}}".encode()
    values = b"".join(struct.pack("<2f", *pair) for pair in PAIRS)
    data.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + values)
    failures = []
    for op, operands in [(f"math.{name}", "%a") for name in UNARY.split()] + [(op, "%a, %b") for op in BINARY.split()]:
        actual, expected = (run(op, operands, data, backend) for backend in ("simulator", "reference"))
        wrong = {
            f"{op}{pair[: operands.count('%')]} is {x}, not {y}": None
            for pair, x, y in zip(PAIRS, actual, expected, strict=True)
            if not agree(x, y)
        }
        failures += list(wrong)[:6] + list(wrong)[6:][-6:]
    sys.exit("\n".join(failures) or None)


with tempfile.TemporaryDirectory() as folder:
    main(Path(folder) / "data.npy")
