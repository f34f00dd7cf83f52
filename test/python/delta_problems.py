"""Delta-rule inputs, and the float64 recurrence of the conformance suite to judge them by."""

import sys

import kernel_mlir as km
import pytest
import torch
from support import ROOT

sys.path.append(str(ROOT / "test/conformance"))
from oracle import Guarded, assert_close, delta_rule, l2norm, offsets

__all__ = ["TOLERANCE", "Guarded", "assert_close", "check", "delta_rule", "gpu_code", "offsets", "problem", "run"]

# The conformance suite's, for f16.
TOLERANCE = 1.5e-3
SCHEDULES = ["sm_75", "sm_80", "sm_90a"]


@pytest.fixture(
    params=[
        *(("simulator", target) for target in SCHEDULES),
        *(pytest.param(("cuda", target), marks=pytest.mark.gpu) for target in SCHEDULES),
    ],
    ids="-".join,
)
def gpu_code(request):
    """Runs the test on each schedule, simulated and on a GPU. Gives the backend's name."""
    backend, target = request.param
    if backend == "cuda" and torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("only Hopper runs every target's code")
    with torch.device("cuda" if backend == "cuda" else "cpu"), km.options(backend=backend, target=target):
        yield backend


def problem(lengths, heads=2, sizes=(128, 128)):
    """Gates near 1 and weak writes, so that the state remembers across chunks and segments."""
    tokens, (key_size, value_size) = sum(lengths), sizes
    return {
        "q": l2norm(torch.randn(tokens, 1, key_size)).half(),
        "k": l2norm(torch.randn(tokens, 1, key_size)).half(),
        "v": torch.randn(tokens, heads, value_size).half(),
        "g": torch.exp(-0.004 * torch.rand(tokens, heads)),
        "beta": 0.5 * torch.rand(tokens, heads),
        "initial_state": 0.3 * torch.randn(len(lengths), heads, value_size, key_size),
        "cu_seqlens": offsets(lengths),
    }


def run(p, **options):
    return km.chunk_gated_delta_rule(**p | options, output_final_state=True)


def check(actual, expected):
    for result, wanted in zip(actual, expected, strict=True):
        assert_close(result, wanted, TOLERANCE)
