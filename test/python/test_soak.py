"""Queues thousands of calls of each schedule on a GPU, and compares their bits.

The simulator can share a wrong assumption with the compiler, and a race may show in one call of thousands, so only
the hardware can vouch for a kernel. KERNEL_MLIR_SOAK_CALLS sets the calls of each test, and KERNEL_MLIR_SOAK_SEED
draws other cases.
"""

import contextlib
import os
import random
import re

import kernel_mlir as km
import pytest
import torch
from oracle import BF16, F16, assert_close
from soak_cases import SCHEDULES

CALLS = int(os.environ.get("KERNEL_MLIR_SOAK_CALLS") or 2000)
SEED = os.environ.get("KERNEL_MLIR_SOAK_SEED", "0")
CASES, BURST = 5, 20


def results(case):
    result = case.call()
    return result if isinstance(result, tuple) else (result,)


def bits(tensor):
    return tensor.contiguous().view(torch.uint8)


@contextlib.contextmanager
def rival_stream(competes):
    """Gives a function that queues copies on another stream, which delay our loads unevenly."""
    stream, (source, copy) = torch.cuda.Stream(), torch.empty(2, 2**26 * competes)

    def compete():
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(6):
                copy.copy_(source)

    yield compete
    stream.synchronize()


def last_kernels(names):
    """The last, or for a chunked delta rule all from its main launch on."""
    return names[next((i for i, name in enumerate(names) if name.startswith("delta_rule")), -1) :]


def count_differences(cases, draw, competes):
    """For each case, the calls that differ from its first."""
    first = [[bits(result) for result in results(case)] for case in cases]
    wrong = torch.zeros(len(cases), dtype=torch.int64)
    with rival_stream(competes) as compete:
        for _ in range(-(-CALLS // BURST)):
            # The host gets ahead meanwhile, so the calls run back to back and dependent launches overlap.
            torch.cuda._sleep(1_000_000)
            compete()
            chosen = draw.choices(range(len(cases)), k=BURST)
            for index, now in zip(chosen, [results(cases[index]) for index in chosen]):
                wrong[index] += sum((bits(a) != b).any() for a, b in zip(now, first[index])).bool()
    return {case.name: count for case, count in zip(cases, wrong.tolist()) if count}


@pytest.mark.gpu
@pytest.mark.parametrize("competes", [False, True], ids=["alone", "beside copies"])
@pytest.mark.parametrize(("name", "target"), [(name, each) for name in SCHEDULES for each in SCHEDULES[name].targets])
def test_queued_calls_give_the_same_bits(name, target, competes):
    major, minor = torch.cuda.get_device_capability()
    if (major, minor) != (9, 0) and target != f"sm_{major}{minor}":
        pytest.skip("only Hopper runs every target's code")
    schedule, draw = SCHEDULES[name], random.Random(f"{SEED} {name} {target} {competes}")
    with torch.device("cuda"), km.options(target=target):
        cases = [schedule.draw(draw, F16 if target == "sm_75" else BF16) for _ in range(CASES)]
        for case in cases:
            names = [kernel.name for kernel in km.inspect(case.call).kernels]
            assert any(re.search(schedule.kernel, name) for name in last_kernels(names)), case.name
            assert_close(results(case)[0], case.expected(), case.tolerance)
        assert count_differences(cases, draw, competes) == {}
