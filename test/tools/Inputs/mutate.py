"""mutate.py COUNT SEED BACKEND FILE...: each random change to a file is refused with a message, or runs right."""

import random
import re
import subprocess
import sys
from pathlib import Path

# Each token of a class may become any other.
CLASSES = [
    (r"(?<=[<x])(\d+|\?)(?=x)", ["?", "0", "1", "2", "3", "32", "64", "96", "130", "256", "1000"]),
    (r"(?<=x)(bf16|f16|f32|i32)(?=[>,])", ["f16", "bf16", "f32", "f64", "f8E4M3FN", "i8", "i32", "i64"]),
    (r"\b(halves|interleaved)\b", ["halves", "interleaved", ""]),
    (r"transpose_b", ["transpose_a", "transpose_a, transpose_b", "batch_invariant, transpose_b", "tile = 3", ""]),
    (r"gate = log", ["gate = raw", "gate = linear"]),
    (r"math\.(exp|tanh|log1p)\b", ["math.erfc", "math.absf", "math.cosh", "math.exp2"]),
    (r"\b(memref|tensor)(?=<)", ["memref", "tensor"]),
]


def mutate(text: str, rng: random.Random) -> str:
    pattern, choices = rng.choice([entry for entry in CLASSES if re.search(entry[0], text)])
    site = rng.choice(list(re.finditer(pattern, text)))
    new = rng.choice(choices)
    if rng.random() < 0.25:
        return text[: site.start()] + new + text[site.end() :]
    return re.sub(pattern, lambda match: new if match[0] == site[0] else match[0], text)


def main(count: str, seed: str, backend: str, *paths: str) -> None:
    rng = random.Random(int(seed))
    ran = 0
    for _ in range(int(count)):
        text = Path(rng.choice(paths)).read_text()
        for _ in range(rng.randint(1, 2)):
            text = mutate(text, rng)
        command = ["kernel-run", "-", f"--backend={backend}", "--check"]
        result = subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)
        # A diagnostic from the compiler, or a failed check of the arguments.
        refused = result.returncode == 1 and ("error:" in result.stderr or "it must be" in result.stderr)
        if result.returncode != 0 and not refused:
            sys.exit(f"{text}\n{result.stdout}{result.stderr}exit status {result.returncode}")
        ran += result.returncode == 0
    print(f"{ran} of {count} ran")
    if not 0 < ran < int(count):
        sys.exit("some changes should run, and some should be refused")


main(*sys.argv[1:])
