"""What keeps a first call short: it compiles little, and its kernels side by side."""

import os
import re
import threading

import kernel_mlir as km
import pytest
import torch
from kernel_mlir.support import _threads
from oracle import BF16

needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core gets no helper")


def products_of(rows):
    x, w = torch.empty(rows, 4096, dtype=BF16), torch.empty(4096, 4096, dtype=BF16)
    with km.options(backend="simulator", target="sm_90a", sm_count=132):
        return re.findall(r"wgmma\.mma_async\S*m64n(\d+)", km.inspect(km.gemm, x, w.T).kernels[0].ptx)


@pytest.mark.parametrize("rows", [16, 100, 212, 1759, 4096])
def test_a_kernel_has_the_products_of_one_width(rows):
    """Both LLVM's time and ptxas's go mostly on wgmmas."""
    assert len(set(products_of(rows))) == 1


def test_the_widest_main_loop_is_not_peeled():
    assert products_of(4096) == ["256"] * 4


def test_a_first_call_builds_only_its_own_kernels():
    x, w = torch.ones(150, 72, dtype=BF16), torch.ones(136, 72, dtype=BF16)
    config = {"m": 128, "n": 72, "swap": 1, "least_n": 40, "stages": 7}
    with km.options(backend="simulator", target="sm_90a", cache=False):
        before = km.statistics()["compiled"]
        assert (km.gemm(x, w.T, config=config) == 72).all()
        assert km.statistics()["compiled"] == before + 1
        km.warmup(km.gemm, x, w.T, config=config)
        assert km.statistics()["compiled"] == before + 5


@needs_two_cores
def test_the_kernels_of_a_call_compile_side_by_side():
    both = threading.Barrier(2, timeout=60)

    def meet(name, ptx):
        both.wait()
        return ptx

    x, w = torch.ones(8, 512, dtype=BF16), torch.ones(48, 512, dtype=BF16)
    with km.options(backend="simulator", target="sm_90a", sm_count=8, edit_ptx=meet):
        assert (km.gemm(x, w.T, config={"m": 128, "n": 48, "swap": 0, "stream_k": 1}) == 512).all()


@needs_two_cores
def test_helpers_have_the_callers_options():
    x, w = torch.ones(8, 520, dtype=BF16), torch.ones(48, 520, dtype=BF16)
    config = {"m": 128, "n": 48, "swap": 0, "stream_k": 1, "stages": 8}
    both, seen = threading.Barrier(2, timeout=60), []

    def note(name, ptx):
        both.wait()
        seen.append(km._options.current().seed)
        return ptx

    with km.options(backend="simulator", target="sm_90a", seed=77, edit_ptx=note):
        km.warmup(km.gemm, x, w.T, config=config)
    assert seen == [77, 77]


@needs_two_cores
def test_what_fails_in_a_helper_is_raised_by_the_caller():
    started = threading.Event()

    def work(item):
        if item == "first":
            assert started.wait(60)
        else:
            started.set()
            raise KeyError(threading.current_thread().name)

    with pytest.raises(KeyError, match=threading.current_thread().name):
        _threads.for_each(work, ["first", "second"])


def test_work_is_done_where_no_thread_can_start(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    done = []
    _threads.for_each(done.append, "abc")
    assert done == ["a", "b", "c"]
