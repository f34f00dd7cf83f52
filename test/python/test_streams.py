"""A call keeps its place among the work of each framework, stream and context."""

import os

import kernel_mlir as km
import numpy as np
import pytest
import torch
from oracle import assert_close, gated
from support import BUILD, EXAMPLES, output_of

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

DELAY = 100_000_000
"""Cycles, in which work on any other stream would overtake."""


class Bare:
    """Shows nothing of an array but DLPack."""

    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


def test_a_caller_that_cannot_allocate_is_lent_a_workspace(ptx_backend):
    a, b, out = torch.randn(130, 67).half(), torch.randn(67, 35).half(), torch.zeros(130, 35).half()
    assert km.inspect(km.gemm, a, b, out=out).workspace_bytes
    km.gemm(Bare(a), Bare(b), out=Bare(out))
    assert torch.equal(out, km.gemm(a, b))


@pytest.fixture
def x():
    """Its kernel is loaded, since loading may wait for the GPU and hide a wrong order."""
    x = torch.randn(64, 256, device="cuda")
    km.silu_and_mul(x)
    torch.cuda.synchronize()
    return x


def late(x):
    """A copy that holds zeros until the current stream has slept."""
    copy = torch.zeros_like(x)
    torch.cuda.synchronize()
    torch.cuda._sleep(DELAY)
    return copy.copy_(x)


@pytest.mark.gpu
@pytest.mark.parametrize("managed", [False, True])
@pytest.mark.parametrize("into_torch", [False, True])
def test_a_cupy_array_runs_on_cupys_stream(x, managed, into_torch):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed if managed else None):
        array, out = cupy.zeros((64, 256), "float32"), cupy.zeros((64, 128), "float32")
    out = torch.zeros(64, 128, device="cuda") if into_torch else out
    km.silu_and_mul(array, out)
    source = cupy.from_dlpack(x)
    cupy.copyto(cupy.empty_like(source), source)
    torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            torch.cuda._sleep(DELAY)
        cupy.copyto(array, source)
        km.silu_and_mul(array, out)
        assert not stream.done
        result = out.cpu() if into_torch else torch.tensor(out.get())
    assert_close(result, gated(x.cpu(), "silu"), 1e-5)


@pytest.mark.gpu
def test_cupy_waits_for_a_call_on_pytorchs_stream(x):
    cupy = pytest.importorskip("cupy")
    out = cupy.zeros((64, 128), "float32")
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        km.silu_and_mul(late(x), out)
        assert not torch.cuda.current_stream().query()
        assert_close(torch.tensor(out.get()), gated(x.cpu(), "silu"), 1e-5)


@pytest.mark.gpu
def test_a_bare_producer_on_a_side_stream(x):
    out = torch.zeros(64, 128, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        km.silu_and_mul(Bare(late(x)), Bare(out))
    assert_close(out, gated(x, "silu"), 1e-5)


@pytest.mark.gpu
def test_jax_arrays_are_read_and_written_in_order(x):
    jax = pytest.importorskip("jax")
    host, expected = x.cpu().numpy(), gated(x.cpu(), "silu")
    slowly = jax.jit(lambda x: jax.lax.fori_loop(0, 2000, lambda i, y: jax.numpy.roll(-y, 8, 0), x))
    assert np.array_equal(slowly(host), host)

    written = jax.numpy.zeros((64, 128)).block_until_ready()
    torch.cuda._sleep(DELAY)
    km.silu_and_mul(slowly(host), written)
    assert_close(torch.tensor(np.asarray(written)), expected, 1e-5)

    out = torch.zeros(64, 128, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        given = slowly(host).block_until_ready()
        torch.cuda._sleep(5 * DELAY)
        km.silu_and_mul(given, out)
        assert not torch.cuda.current_stream().query()
        # These would take the memory of the input, which the kernel has yet to read.
        del given
        jax.block_until_ready([jax.device_put(0 * host) for _ in range(16)])
        assert_close(out.cpu(), expected, 1e-5)


GREEN = """
import sys, torch, kernel_mlir as km
from torch.cuda.green_contexts import GreenContext
x, w = (torch.randint(-2, 3, (512, 512), device="cuda").half() for _ in "xw")
expected = x @ w

def is_in_order():
    km.gemm(x, w)
    late = torch.zeros_like(x)
    torch.cuda.synchronize()
    torch.cuda._sleep(100_000_000)
    return torch.equal(km.gemm(late.copy_(x), w), expected)

for where in sys.argv[1:]:
    green = GreenContext.create(num_sms=32, device_id=0)
    if where == "context":
        green.set_context()
        print(is_in_order())
        green.pop_context()
    else:
        with torch.cuda.stream(green.Stream() if where == "stream" else None):
            print(is_in_order())
    torch.cuda.synchronize()
"""


@pytest.mark.gpu
@pytest.mark.parametrize("order", ["primary context stream context", "context primary context"])
def test_order_holds_in_green_contexts(python, order):
    if not pytest.importorskip("torch.cuda.green_contexts").SUPPORTED:
        pytest.skip("this PyTorch has no green contexts")
    assert output_of(python(GREEN, *order.split(), torch=True)) == "True\n" * len(order.split())


SMALL_CONTEXT = """
import sys, torch, kernel_mlir as km
from torch.cuda.green_contexts import GreenContext
green, cases = GreenContext.create(num_sms=int(sys.argv[1]), device_id=0), []
for n, k in [(256, 8192), (2048, 4096), (6144, 1024)]:
    w = torch.randint(-2, 3, (n, k), device="cuda").bfloat16()
    for m in (1, 8, 9, 16, 33, 64, 70, 128, 132, 257, 512, 1348, 4096):
        x = torch.randint(-2, 3, (m, k), device="cuda").bfloat16()
        cases.append((x, w, (x.double() @ w.double().T).bfloat16()))
torch.cuda.synchronize()

def wrong():
    return [(len(x), *w.shape) for x, w, expected in cases if not torch.equal(km.gemm(x, w.T), expected)]

if sys.argv[2] == "context":
    green.set_context()
    print(wrong())
    green.pop_context()
else:
    with torch.cuda.stream(green.Stream()):
        print(wrong())
"""


@pytest.mark.gpu
@pytest.mark.parametrize("where", ["context", "stream"])
@pytest.mark.parametrize("sm_count", [8, 16])
def test_default_gemms_are_right_in_small_green_contexts(python, sm_count: int, where: str) -> None:
    if not pytest.importorskip("torch.cuda.green_contexts").SUPPORTED:
        pytest.skip("this PyTorch has no green contexts")
    assert output_of(python(SMALL_CONTEXT, sm_count, where, torch=True)) == "[]\n"


LARGEST_CLUSTER = """
func.func @f(%x: memref<4xf32>) {
  %blocks = plan.largest_cluster
  %none = arith.constant 0 : i64
  %never = arith.cmpi eq, %blocks, %none : i64
  plan.require %never, "clusters of {0} fit" (%blocks)
  return
}
"""


@pytest.mark.parametrize(("target", "given", "seen"), [("sm_90a", 8, 8), ("sm_90a", 2, 2), ("sm_80", 8, 1)])
def test_a_plan_is_told_the_largest_cluster(target: str, given: int, seen: int) -> None:
    simulated = km.options(backend="simulator", target=target, largest_cluster=given)
    with simulated, pytest.raises(ValueError, match=f"clusters of {seen} fit"):
        km.inspect(km.compile(LARGEST_CLUSTER), torch.zeros(4, device="cpu"))


def test_a_cluster_that_the_context_cannot_run_is_refused() -> None:
    a, b = (torch.ones(256, 256, dtype=torch.float16, device="cpu") for _ in "ab")
    simulated = km.options(backend="simulator", target="sm_90a", largest_cluster=1)
    with simulated, pytest.raises(ValueError, match=r"clusters of 2 blocks.*can run at most 1"):
        km.gemm(a, b, config={"m": 128, "n": 128, "cluster": 2})


PREPARE = """
import os, pathlib, sys, kernel_mlir as km, torch, triton, triton.language as tl

@triton.jit
def fill(out):
    tl.store(out, 1.0)

class Mlp(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gate_proj, self.up_proj, self.down_proj = (torch.nn.Linear(64, 64, bias=False) for _ in range(3))
        self.act_fn = torch.nn.SiLU()

    def forward(self, x):
        return self.down_proj(self.act_fn(self.gate_proj(x)) * self.up_proj(x))

activation = km.compile(pathlib.Path(sys.argv[1]).read_text())
text = km.triton.translate(fill, ["*fp32"])
km.accelerate(Mlp().half())
assert "PYTORCH_NVML_BASED_CUDA_CHECK" not in os.environ
if os.fork() == 0:
    x = torch.ones(2, 1536, dtype=torch.bfloat16, device="cuda")
    assert km.inspect(activation, x).target in text
    os._exit(int(not activation(x).all()))
assert os.wait()[1] == 0
"""


@pytest.mark.gpu
def test_a_child_forked_after_compiling_can_use_cuda(python, tmp_path):
    pytest.importorskip("triton")
    (script := tmp_path / "prepare.py").write_text(PREPARE)
    run = "import runpy, sys; runpy.run_path(sys.argv.pop(1))"
    output_of(python(run, script, EXAMPLES / "activation.mlir", torch=True))


def test_pytorch_is_not_asked_to_start_cuda(python):
    code = """
import os, torch
asked = []
torch.cuda.is_available = lambda: asked.append(os.environ.get("PYTORCH_NVML_BASED_CUDA_CHECK"))
import kernel_mlir
print(set(asked) - {"1"}, os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"])
"""
    assert output_of(python(code, torch=True, PYTORCH_NVML_BASED_CUDA_CHECK="0")) == "set() 0\n"


@pytest.mark.skipif(not (BUILD / "test/Runtime/libcuda.so.1").exists(), reason="needs the stand-in for libcuda")
def test_the_gpus_target_is_found_without_starting_cuda(python):
    code = """
import ctypes, sys, kernel_mlir as km
km.compile(open(sys.argv[1]).read())
count = lambda: ctypes.CDLL("libcuda.so.1").cuDeviceGetCount(ctypes.byref(ctypes.c_int()))
print(*(target for _, target, _ in km._programs._modules), count(), len(km._native.gpus()), count())
"""
    process = python(code, EXAMPLES / "activation.mlir", LD_LIBRARY_PATH=str(BUILD / "test/Runtime"))
    # 3 is CUDA_ERROR_NOT_INITIALIZED.
    assert output_of(process) == "sm_90a 3 2 0\n"
