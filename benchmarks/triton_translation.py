"""The kernels of examples/triton_kernels.py, translated, against the same kernels compiled by Triton.

python -m benchmarks.triton_translation --output DIR
"""

from __future__ import annotations

import argparse
import concurrent.futures
import dataclasses
import functools
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
import triton  # type: ignore[import-untyped]

from benchmarks import harness
from examples import triton_kernels as kernels

TRITON = "Triton"


def _unchanged(fn: Any) -> Any:
    return fn


def _case(
    name: str, launch: Callable[..., torch.Tensor], shapes: Sequence[tuple[int, ...]], elements: int, flops: int = 0
) -> harness.Case:
    """`elements` counts those read and written. Triton's own result is the expected one."""

    def theirs(inputs: list[torch.Tensor]) -> torch.Tensor:
        return launch(*inputs, through=_unchanged)

    return harness.Case(
        group="triton",
        name=name,
        make_inputs=lambda: [torch.randn(shape, dtype=torch.float16) for shape in shapes],
        expected=lambda inputs: [theirs(inputs).double()],
        tolerance=5e-4,
        ours=lambda inputs, config: launch(*inputs),
        peers=lambda: {TRITON: harness.Contender(theirs)},
        bytes_moved=2 * elements,
        flops=flops,
    )


def cases() -> list[harness.Case]:
    rows, width, side = 8192, 4096, 4096
    matrix, count = (rows, width), rows * width
    squares, product = [(side, side)] * 2, (3 * side**2, 2 * side**3)
    heads, length, size = 32, 4096, 128

    def linear(x: torch.Tensor, w: torch.Tensor, **how: Any) -> torch.Tensor:
        return kernels.matmul(x, w.T, tile=(128, 128, 64), warps=4, **how)

    return [
        _case(f"add {count}", kernels.add, [matrix, matrix], 3 * count),
        _case(f"softmax {rows}x{width}", kernels.softmax, [matrix], 2 * count),
        _case(f"rms_norm {rows}x{width}", kernels.rms_norm, [matrix, (width,)], 2 * count),
        _case(f"softcap {count}", functools.partial(kernels.softcap, cap=3.0), [matrix], 2 * count),
        _case(f"silu_and_mul {rows}x{2 * width}", kernels.silu_and_mul, [(rows, 2 * width)], 3 * count),
        _case(f"matmul {side}^3, tile 128x256x64", kernels.matmul, squares, *product),
        _case(f"matmul {side}^3, b transposed, tile 128x128x64", linear, squares, *product),
        _case(
            f"causal_attention {heads}x{length}x{size}",
            kernels.causal_attention,
            [(heads, length, size)] * 3,
            4 * heads * length * size,
            2 * heads * length**2 * size,
        ),
    ]


def _contenders(case: harness.Case) -> dict[str, harness.Contender]:
    return harness.our_contenders(case, [], autotune=False) | case.peers()


def _compile_in_parallel(every: list[harness.Case]) -> None:
    """What fails here fails again, and is reported, when it is measured."""
    triton.runtime.driver.active.get_current_target()
    with concurrent.futures.ThreadPoolExecutor() as pool:
        for case in every:
            inputs = case.inputs_on("cuda")
            for contender in _contenders(case).values():
                pool.submit(contender.call, inputs)
    torch.cuda.synchronize()


def _measure(case: harness.Case, rounds: int) -> dict[str, harness.Measurement]:
    try:
        with harness.on_device("cuda"):
            return harness.measure(case, _contenders(case), rounds, "cuda")
    except Exception as error:
        failure = harness.Measurement(failure=f"{type(error).__name__}: {str(error)[:400]}")
        return {harness.OURS: failure, TRITON: failure}


def row(case: harness.Case, results: dict[str, harness.Measurement]) -> str:
    ours, theirs = results[harness.OURS], results[TRITON]
    if not (ours.microseconds and theirs.microseconds):
        return f"| {case.name} | {' '.join((ours.failure or theirs.failure or '').split())} | | | | |"
    work, unit = (case.flops, "TFLOP/s") if case.flops else (case.bytes_moved, "TB/s")
    return (
        f"| {case.name} | {ours.microseconds:.1f} | {theirs.microseconds:.1f} "
        f"| {theirs.microseconds / ours.microseconds:.2f} | {work / ours.microseconds / 1e6:.3g} {unit} "
        f"| {ours.error:.1e} |"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, help="a folder for triton_translation.md and .json")
    parser.add_argument("--rounds", type=int, default=15, help="timings of each kernel, of which the median counts")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error(f"--rounds is {args.rounds}; it must be at least 1")
    if not torch.cuda.is_available():
        parser.error("there is no GPU, and Triton needs one")

    lines = [
        f"{torch.cuda.get_device_name()}, Triton {triton.__version__}, f16\n",
        "| Kernel | Ours, µs | Triton, µs | Speed against Triton | Our rate | Relative difference |",
        "|---|---|---|---|---|---|",
    ]
    print(*lines, sep="\n", flush=True)
    every, results = cases(), {}
    _compile_in_parallel(every)
    for case in every:
        results[case.name] = _measure(case, args.rounds)
        lines.append(row(case, results[case.name]))
        print(lines[-1], flush=True)
    if args.output:
        args.output.mkdir(parents=True, exist_ok=True)
        (args.output / "triton_translation.md").write_text("\n".join(lines) + "\n")
        (args.output / "triton_translation.json").write_text(json.dumps(results, indent=1, default=dataclasses.asdict))
    return int(any(each.failure for result in results.values() for each in result.values()))


if __name__ == "__main__":
    sys.exit(main())
