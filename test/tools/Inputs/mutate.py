"""mutate.py COUNT SEED FILE...: each random change to a file is refused with a message, or runs right."""

import random
import re
import subprocess
import sys
from pathlib import Path

TARGETS = ["sm_75", "sm_80", "sm_89", "sm_90a", "sm_90a"]
ABSURD = ["-1", "4294967296", "9223372036854775807"]
TILES = [
    "tile = 3",
    "tile = #kernel.gemm_tile<m = 64, n = 32, stages = 2>",
    "tile = #kernel.fma_tile<k = 4>",
    "tile = #kernel.delta_tile<chunk = 64, segment = 1>",
]
# Each token of a class may become any other.
CLASSES = [
    (r"(?<=[<x])(\d+|\?)(?=x)", ["?", "0", "1", "2", "3", "32", "64", "96", "130", "256", "1000", ABSURD[-1]]),
    (r"(?<=x)(bf16|f16|f32|i32|i64|f8E4M3FN)(?=[>,])", ["f16", "bf16", "f32", "f64", "f8E4M3FN", "i8", "i32", "i64"]),
    (r"(?<=[ \[])\d+(?=[,>\]])", ["0", "1", "2", "3", "4", "8", "16", "64", "256", *ABSURD]),
    (r"\b(halves|interleaved)\b", ["halves", "interleaved", ""]),
    (r"transpose_b", ["transpose_a", "transpose_a, transpose_b", "batch_invariant, transpose_b", ""]),
    (r"(?<=\{)(?=transpose_b)", [f"{tile}, " for tile in TILES]),
    (r"(?<=final_state\(%final : !states\))", [f" {{{more}}}" for more in [*TILES, "l2norm", "no_split"]]),
    (r"\b(g|beta|initial_state|cu_seqlens|final_state|extras)\([^)]*\)", [""]),
    (r"gate = log", ["gate = raw", "gate = log"]),
    (r"math\.(exp|tanh|log1p)\b", ["math.erfc", "math.absf", "math.cosh", "math.exp2"]),
    (r"\b(bias|state_indices|conv_state|state|scales|a_log|dt_bias)\([^)]*\)", [""]),
    (r"(?<== )-?\d+(?=\})", ["0", "1", "32", "48", "64", *ABSURD]),
    (r"(?<== )-?\d\.[\de-]+(?= : f32)", ["0.0", "1.0", "-1.0", "-100.0", "0x7FC00000", "0x7F800000"]),
    (r"(?<=kernel.reduce )\w+", ["add", "mul", "maximum", "minimum", "maxnum", "minnum"]),
    (r"(?<=-> \()\w+, \w+(?=\)>)", ["d0, d1", "d1, d0", "d0, d0", "d0, 0", "d0 + d1, d1"]),
    (r'"(parallel|reduction)"', ['"parallel"', '"reduction"']),
    (r"\b(memref|tensor)(?=<)", ["memref", "tensor"]),
    (r"(?m)^.*(%\w+ = |return|yield|outs).*$", [""]),
]


def one_function(text: str, rng: random.Random) -> str:
    """With the aliases, and without comments."""
    text, function = re.sub(r"//.*", "", text), r"(?ms)^func\.func .*?^\}$"
    functions = re.findall(function, text)
    return re.sub(function, "", text) + rng.choice(functions) if functions else text


def mutate(text: str, rng: random.Random) -> str:
    pattern, choices = rng.choice([entry for entry in CLASSES if re.search(entry[0], text)])
    site = rng.choice(list(re.finditer(pattern, text)))
    new = rng.choice(choices)
    if rng.random() < 0.25:
        return text[: site.start()] + new + text[site.end() :]
    return re.sub(pattern, lambda match: new if match[0] == site[0] else match[0], text)


def main(count: str, seed: str, *paths: str) -> None:
    rng = random.Random(int(seed))
    ran, failures = 0, []
    for _ in range(int(count)):
        text = one_function(Path(rng.choice(paths)).read_text(), rng)
        for _ in range(rng.randint(1, 2)):
            text = mutate(text, rng)
        command = ["kernel-run", "-", "--backend=simulator", f"--target={rng.choice(TARGETS)}", "--check"]
        result = subprocess.run(command, input=text, capture_output=True, text=True, timeout=300)
        # A located diagnostic from the compiler, or a failed check of the arguments.
        has_cause = re.search(r"(?m)^kernel-run: (<stdin>:\d+:\d+: error: |.*must be)", result.stderr)
        # The simulator has no f64.
        has_cause = has_cause or re.search(r"cannot load kernel.*\n.*\.f64", result.stderr)
        refused = result.returncode == 1 and has_cause and "Sanitizer" not in result.stderr
        if result.returncode != 0 and not refused:
            failures.append(
                f"{text}\n{' '.join(command)}\n{result.stdout}{result.stderr}exit status {result.returncode}"
            )
        ran += result.returncode == 0
    if failures:
        sys.exit("\n\n".join(failures))
    print(f"mutations: {ran} of {count} ran, and the rest were refused")
    if not 0 < ran < int(count):
        sys.exit("some changes should run, and some should be refused")


main(*sys.argv[1:])
