"""Checks and times the contenders of one case."""

from __future__ import annotations

import collections
import concurrent.futures
import contextlib
import copy
import dataclasses
import functools
import math
import statistics
import time
from collections.abc import Callable, Iterator

import kernel_mlir as km
import torch

from . import green

OURS = "kernel-mlir"
LIMIT = "the memory limit"
"""One elementwise pass over as many bytes as a case must move."""
SWEEP = "gemm by rows"
"""Starts the name of a group whose cases are one layer at many row counts."""

_CYCLES_A_SECOND = 2e9
_GRAPH_SECONDS = 2e-3
_MOST_CALLS_IN_A_GRAPH = 4096


@dataclasses.dataclass
class Contender:
    call: Callable
    """Takes one set of inputs, and is what is timed."""
    outputs: Callable = lambda result: [result]
    """Puts a result in the form of the case's expected values."""
    compiles: bool = True
    """Whether a peer of a case with `compiles_with` has anything to compile."""


@dataclasses.dataclass
class Case:
    group: str
    name: str
    make_inputs: Callable
    expected: Callable
    """The f64 outputs for one set of inputs."""
    tolerance: float
    """Of the relative L2 error of each output."""
    ours: Callable
    """Takes a set of inputs and a config."""
    peers: Callable[[], dict[str, Contender]]
    bytes_moved: int
    flops: int = 0
    outputs: Callable = lambda result: [result]
    options: dict = dataclasses.field(default_factory=dict)
    compiles_with: str | None = None
    """Cases whose peers share compiled code have one value here. None if peers compile nothing."""
    writes_inputs: bool = False
    times_memory_limit: bool = False
    roofline_type: torch.dtype | None = None
    """The type of its products, if its share of the roofline is to be given."""

    def inputs_on(self, device: str):
        # Only here: a default device slows every later call of PyTorch, and changes what Dynamo traces.
        with torch.device(device):
            return self.make_inputs()


@dataclasses.dataclass
class Measurement:
    microseconds: float | None = None
    error: float | None = None
    """The largest of `errors`, which has one for each output."""
    errors: list[float] = dataclasses.field(default_factory=list)
    failure: str | None = None
    kernels: list[str] = dataclasses.field(default_factory=list)
    dependent_launch: bool | None = None


def our_contenders(case: Case, configs: list, autotune: bool) -> dict[str, Contender]:
    def contender(config=None, **options):
        def call(inputs):
            with km.options(**case.options, **options):
                return case.ours(inputs, config)

        return Contender(call, case.outputs)

    ours = {OURS: contender()} | {f"{OURS} config {i}": contender(config) for i, config in enumerate(configs)}
    return ours | ({f"{OURS} autotuned": contender(autotune=True)} if autotune else {})


def compare(actual: list, expected: list) -> Measurement:
    errors = [((a.double() - e).norm() / e.norm()).item() for a, e in zip(actual, expected, strict=True)]
    return Measurement(error=math.nan if any(map(math.isnan, errors)) else max(errors), errors=errors)


def _memory_pass(case: Case, sets: list, device: str) -> Callable:
    buffers = {id(inputs): torch.randn(2, -(-case.bytes_moved // 64) * 8, device=device).unbind() for inputs in sets}
    return lambda inputs: torch.neg(buffers[id(inputs)][0], out=buffers[id(inputs)][1])


def measure(case: Case, contenders: dict[str, Contender], rounds: int, device: str) -> dict[str, Measurement]:
    """A contender that raises, is wrong or cannot be captured gets no time."""
    torch.manual_seed(0)
    inputs, on_gpu = case.inputs_on(device), device == "cuda"
    expected = case.expected(inputs)
    results = {name: _check(case, name, each, inputs, expected) for name, each in contenders.items()}
    del expected

    cache_bytes = torch.cuda.get_device_properties().L2_cache_size if on_gpu else 0
    count = min(max(2, math.ceil(2 * cache_bytes / case.bytes_moved)), _MOST_CALLS_IN_A_GRAPH)
    sets = [inputs, *(case.inputs_on(device) for _ in range(count - 1))]
    calls = {name: contenders[name].call for name, result in results.items() if not result.failure}
    if case.times_memory_limit:
        results[LIMIT], calls[LIMIT] = Measurement(), _memory_pass(case, sets, device)
    for name, seconds in (time_graphs if on_gpu else time_on_host)(calls, sets, rounds).items():
        results[name].microseconds = 1e6 * seconds
    return results


def compile_ours(cases: list[Case], configs: list, device: str, jobs: int) -> None:
    """Calls each case once, in threads, so that the driver's assembling is parallel too.

    What fails here fails again, and is reported, when it is checked.
    """
    stream = torch.cuda.current_stream() if device == "cuda" else None

    def call(case: Case, contender: Contender) -> None:
        # A call is bound once for each set of options, in the thread's context, which here is not the green one.
        # The seed changes only that key, so the timed calls bind afresh.
        with km.options(seed=1), torch.no_grad(), torch.cuda.stream(stream) if stream else contextlib.nullcontext():
            contender.call(case.inputs_on(device))

    with concurrent.futures.ThreadPoolExecutor(jobs) as pool:
        for case in cases:
            for contender in our_contenders(case, configs, autotune=False).values():
                pool.submit(call, case, contender)
    if stream:
        stream.synchronize()
        torch.cuda.empty_cache()


def _check(case: Case, name: str, contender: Contender, inputs, expected: list) -> Measurement:
    inputs = copy.deepcopy(inputs) if case.writes_inputs else inputs
    try:
        result = compare(contender.outputs(contender.call(inputs)), expected)
        if expected[0].is_cuda:
            _capture(contender.call, [inputs], 1)
    except Exception as error:
        return Measurement(failure=f"{type(error).__name__}: {str(error)[:400]}")
    if not result.error <= case.tolerance:
        result.failure = f"wrong: its error of {result.error:.2e} is over {case.tolerance:.1e}"
    if name.startswith(OURS):
        kernels = km.inspect(contender.call, inputs).kernels
        result.kernels = [kernel.name for kernel in kernels]
        result.dependent_launch = any(kernel.dependent for kernel in kernels)
    return result


def _capture(call: Callable, sets: list, calls: int) -> torch.cuda.CUDAGraph:
    # Holding on to results makes outputs rotate through memory, as inputs do.
    results = collections.deque(maxlen=len(sets))
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin()
    try:
        results.extend(call(sets[i % len(sets)]) for i in range(calls))
    finally:
        graph.capture_end()
    return graph


def _timed(work: Callable) -> Callable[[], float]:
    """Enqueues the work, and returns a function that gives its seconds once it is done."""
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    work()
    stop.record()
    return lambda: start.elapsed_time(stop) / 1e3


def time_graphs(
    calls: dict, sets: list, rounds: int, seconds: float = _GRAPH_SECONDS, rest: float = 0
) -> dict[str, float]:
    """The median seconds of a call. Contenders take turns, since clocks sag under load.

    Before each graph, the card idles for `rest` times as long as a graph takes.
    """
    if not calls:
        return {}
    for call in calls.values():
        call(sets[-1])
    estimate = _timed(lambda: next(iter(calls.values()))(sets[0]))
    torch.cuda.synchronize()
    count = len(sets) * max(1, min(round(seconds / estimate()), _MOST_CALLS_IN_A_GRAPH) // len(sets))
    graphs = [(name, _capture(call, sets, count)) for name, call in calls.items()]

    # What one contender leaves in L2 would stay there for another whose loads do not displace it.
    sweep = torch.zeros(torch.cuda.get_device_properties().L2_cache_size, device="cuda")
    timers = collections.defaultdict(list)
    for turn in range(rounds + 2):
        shift = turn % len(graphs)
        for name, graph in graphs[shift:] + graphs[:shift]:
            if rest:
                torch.cuda._sleep(int(rest * count * estimate() * _CYCLES_A_SECOND))
            sweep.sum()
            timers[name].append(_timed(graph.replay))
    torch.cuda.synchronize()
    return {name: statistics.median(timer() for timer in each[2:]) / count for name, each in timers.items()}


def time_on_host(calls: dict[str, Callable], sets: list, rounds: int) -> dict[str, float]:
    """For trying a benchmark out with no GPU."""
    samples = collections.defaultdict(list)
    for turn in range(rounds):
        for name, call in calls.items():
            start = time.perf_counter()
            call(sets[turn % len(sets)])
            samples[name].append(time.perf_counter() - start)
    return {name: statistics.median(each) for name, each in samples.items()}


def copy_bandwidth(rounds: int) -> float:
    """Bytes read and written a second, by a 1 GiB copy. In a graph it would go to the slower copy engine."""
    to, source = (torch.randn(2**29, dtype=torch.bfloat16, device="cuda") for _ in range(2))
    timers = [_timed(lambda: to.copy_(source)) for _ in range(rounds + 2)]
    torch.cuda.synchronize()
    return 2 * source.nbytes / statistics.median(timer() for timer in timers[2:])


@functools.cache
def product_rate(dtype: torch.dtype, rounds: int) -> float:
    """Operations a second, by cuBLAS at 8192 cubed."""
    side, one = 8192, torch.ones((), device="cuda")
    x, w = (torch.randn(side, side, device="cuda").to(dtype) for _ in range(2))
    scaled = functools.partial(torch._scaled_mm, scale_a=one, scale_b=one, out_dtype=torch.bfloat16)
    multiply = scaled if dtype.itemsize == 1 else torch.mm
    timers = [_timed(lambda: multiply(x, w.T)) for _ in range(rounds + 2)]
    torch.cuda.synchronize()
    return 2 * side**3 / statistics.median(timer() for timer in timers[2:])


@contextlib.contextmanager
def on_device(device: str, sm_count: int | None = None) -> Iterator[int | None]:
    """Gives the number of SMs in use. It leaves the default stream, on which graphs cannot be captured."""
    with torch.no_grad():
        if device != "cuda":
            yield None
        elif sm_count:
            with green.context(sm_count) as real_count:
                yield real_count
        else:
            with torch.cuda.stream(torch.cuda.Stream()):
                yield torch.cuda.get_device_properties().multi_processor_count
