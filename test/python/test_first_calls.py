"""What keeps a first call short: it compiles little, and its kernels side by side."""

import functools
import os
import re
import threading

import kernel_mlir as km
import pytest
import torch
from kernel_mlir.runtime import _native, _options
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


def cut_gemm(depth):
    """It launches two kernels."""
    x, w = torch.ones(8, depth, dtype=BF16), torch.ones(48, depth, dtype=BF16)
    return km.gemm(x, w.T, config={"m": 128, "n": 48, "swap": 0, "stream_k": 1, "stages": 8})


@needs_two_cores
@pytest.mark.parametrize(("depth", "call"), [(520, cut_gemm), (528, functools.partial(km.warmup, cut_gemm))])
def test_kernels_compile_side_by_side_with_the_callers_options(depth, call, monkeypatch):
    both, seeds, image = threading.Barrier(2, timeout=60), [], _native.Compilation.image

    def meet(compilation, kernel):
        both.wait()
        seeds.append(_options.current().seed)
        return image(compilation, kernel)

    monkeypatch.setattr(_native.Compilation, "image", meet)
    with km.options(backend="simulator", target="sm_90a", sm_count=8, seed=77, cache=False):
        call(depth)
        assert (cut_gemm(depth) == depth).all()
    assert seeds == [77, 77]


def test_edit_ptx_stays_in_the_callers_thread():
    threads = []

    def note(name, ptx):
        threads.append(threading.current_thread())
        return ptx

    with km.options(backend="simulator", target="sm_90a", sm_count=8, edit_ptx=note):
        cut_gemm(512)
    assert threads == [threading.current_thread()] * 2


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
