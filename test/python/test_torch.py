import concurrent.futures
import gc
import json
import os
import sys
import weakref

import kernel_mlir as km
import pytest
import torch
from kernel_mlir import fla
from oracle import F16, assert_close, delta_rule, gated, l2norm, offsets
from support import ROOT, output_of

COMPILERS = [("cpu", "aot_eager"), pytest.param("cuda", "inductor", marks=pytest.mark.gpu)]


def everything(x, w, pool, indices):
    hidden = km.gated_gemm(x, w, "gelu")
    km.gemm(x, w[:64].T, c=hidden, beta=0.5, out=hidden)
    values, scales = km.silu_and_mul_block_quant(hidden, 32, limit=7.0)
    logits = km.softcap_inplace_logits(km.gemm(x, w.T, out_dtype=torch.float32), 30.0)
    hidden = km.rms_norm(hidden, w[:64, 0], gate=hidden, residual=hidden.clone())
    routes = logits[:, :2].topk(1)
    mixed = km.fused_experts(x, w.view(2, 64, 32), w[:64].view(2, 32, 32), *routes)
    grouped = km.grouped_gemm(x, w[:32][None], (indices + 1) * len(x))
    q = hidden.view(-1, 2, 32)
    pooled = km.chunk_gated_delta_rule(
        q, q, q, initial_state=pool, output_state=pool, state_indices=indices, use_qk_l2norm_in_kernel=True
    )
    batched = fla.chunk_gated_delta_rule(
        *[q[None]] * 3, None, None, output_final_state=True, use_qk_l2norm_in_kernel=True
    )
    history, weight = x.new_zeros(3, 128, 3), w[:, :4]
    where = {"conv_state": history, "state_indices": indices}
    convolved = km.causal_conv1d(logits.half(), weight, **where)
    layer = km.gated_delta_layer(
        convolved, q, x[:, :2], x[:, 2:4], weight, w[0, :2], w[1, :2], w[2], state=pool, **where
    )
    return (
        layer,
        history,
        values.float(),
        scales,
        logits,
        km.softcap_out(x, 2.0),
        pooled,
        *batched,
        mixed,
        grouped,
        km.quantize_blocks(x, 32)[1],
    )


@pytest.mark.parametrize(("device", "compiler"), COMPILERS)
def test_every_op_compiles_into_one_graph(device, compiler):
    torch.compiler.reset()
    compiled = torch.compile(everything, fullgraph=True, dynamic=True, backend=compiler)
    w, indices = torch.randn(128, 32, dtype=F16, device=device) / 6, torch.tensor([1], device=device)
    for tokens, stance in ((5, "default"), (70, "fail_on_recompile")):
        x, pools = (
            torch.randn(tokens, 32, dtype=F16, device=device),
            [torch.ones(3, 2, 32, 32, device=device) for _ in "ab"],
        )
        with torch.compiler.set_stance(stance):
            actual = compiled(x, w, pools[0], indices)
        torch.testing.assert_close(actual, everything(x, w, pools[1], indices), rtol=0, atol=0)
        assert torch.equal(*pools)
        assert not (pools[0][1] == 1).all()


def test_a_compiler_may_give_an_output_the_memory_of_an_input():
    """Inductor does, with `residual=x.clone()` where `x` is not used again."""
    x, weight = torch.randn(5, 64, dtype=F16), torch.randn(64, dtype=F16)
    residual, out = x.clone(), torch.empty_like(x)
    expected = km.rms_norm(x, weight, gate=x, residual=residual)
    torch.ops.kernel_mlir.rms_norm.into(x, weight, x, out, x, 1e-6, "silu", 0.0)
    assert torch.equal(out, expected)
    assert torch.equal(x, residual)


def test_the_registrations_describe_the_ops():
    a, ops = torch.randn(8, 8, dtype=F16), torch.ops.kernel_mlir
    inputs, settings = (a, a, None, None, None, None), ("relu", 2.0, 0.0, None, False, None)
    checks = ("test_schema", "test_faketensor")
    for op, arguments in [(ops.gemm.default, inputs), (ops.gemm.into, (*inputs, torch.empty_like(a)))]:
        assert set(torch.library.opcheck(op, (*arguments, *settings), test_utils=checks).values()) == {"SUCCESS"}


def test_asking_for_a_gradient_raises():
    x, w = torch.ones(4, 8), torch.nn.Parameter(torch.ones(8, 8))
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert (km.gemm(x, w) == 8).all()
    with pytest.raises(km.GradientError, match="b requires a gradient"):
        km.gemm(x, w)
    with pytest.raises(RuntimeError, match="requires a gradient"):
        torch.compile(km.gemm, backend="aot_eager")(x, w)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_an_output_is_what_torch_would_allocate(device, mode):
    x = torch.ones(3, 1, 16, dtype=F16, device=device)
    with mode(), torch.device("meta"):
        outputs = km.silu_and_mul(x), torch.empty(3, 1, 8, dtype=F16, device=device)
    ours, theirs = ((y.shape, y.stride(), y.dtype, y.device, y.is_inference(), y.requires_grad) for y in outputs)
    assert ours == theirs


def test_outputs_go_to_the_operands_device_when_another_is_current(monkeypatch):
    current, device = [1], torch.device("cuda:1")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: current[0])
    monkeypatch.setattr(torch._C._dynamo.guards, "_empty_strided_cuda", lambda *_: current[0])
    monkeypatch.setattr(torch, "empty", lambda *_, dtype, device: device.index)
    allocate = km._frameworks._torch_allocator((4,), F16, device)
    for current[0] in (1, 0):
        assert allocate() == 1


@pytest.mark.parametrize("name", ["simulator", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_threads_share_kernels(name, cache):
    def work(rows):
        with torch.device("cuda" if name == "cuda" else "cpu"), km.options(backend=name):
            x, w = (torch.randint(-2, 3, (n, 88)).to(F16) for n in (rows, 56))
            return torch.equal(km.gemm(x, w.T), (x.float() @ w.float().T).to(F16))

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(1, 49)))


@pytest.mark.gpu
def test_threads_use_their_own_streams():
    def work(seed):
        generator, results = torch.Generator().manual_seed(seed), []
        x, w = (torch.randint(-2, 3, (n, 131), generator=generator).to(F16) for n in (100 + seed, 256))
        with torch.cuda.stream(torch.cuda.Stream()):
            given, w = x.cuda(), w.cuda()
            for _ in range(50):
                # On any other stream, the product would see zeros. Its operands are copied through a workspace.
                late = torch.zeros_like(given)
                torch.cuda._sleep(100_000)
                results.append(km.gemm(late.copy_(given), w.T))
            expected = (given.float() @ w.float().T).to(F16)
            return all(torch.equal(result, expected) for result in results)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(4)))


@pytest.mark.gpu
def test_every_op_replays_in_a_graph():
    x, w = (torch.randn(rows, 32, dtype=F16, device="cuda") / scale for rows, scale in ((70, 1), (128, 6)))
    pools, indices = [torch.ones(3, 2, 32, 32, device="cuda") for _ in "ab"], torch.tensor([1], device="cuda")
    km.warmup(everything, x, w, pools[0], indices)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        actual = everything(x, w, pools[0], indices)
    for slot in (2, 0, 2):
        x.normal_()
        indices.fill_(slot)
        graph.replay()
        torch.testing.assert_close(actual, everything(x, w, pools[1], indices), rtol=0, atol=0)
        assert torch.equal(*pools)


def resident_bytes():
    gc.collect()
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.parametrize(
    ("device", "calls"), [("cpu", 200_000), pytest.param("cuda", 1_000_000, marks=pytest.mark.gpu)]
)
def test_memory_stays_flat(device, calls):
    a = torch.ones(8, 8, dtype=F16, device=device)

    def usage(count):
        for _ in range(count):
            km.gemm(a, a)
        return resident_bytes(), torch.cuda.memory_reserved() if device == "cuda" else 0

    before, after = usage(10_000), usage(calls)
    assert after[0] - before[0] < 8 * calls
    assert after[1] == before[1]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_repeated_call_stays_in_the_library(device, monkeypatch):
    # `a` and `out` are aligned alike, so one prepared call serves both as its output.
    a, out = torch.randint(-2, 3, (2, 64, 13), device=device).to(F16)
    b = torch.randint(-2, 3, (13, 13), device=device).to(F16)
    b = torch.nn.Parameter(b, requires_grad=False)
    with km.options(backend="simulator" if device == "cpu" else "cuda"):
        km.gemm(a, b), km.gemm(a, b, out=out)
        monkeypatch.setattr(km._native, "signature", None)
        expected, counts = (a.neg_().float() @ b.float()).to(F16), [sys.getrefcount(x) for x in (a, b, out)]
        assert km.gemm(a, b, out=out) is out
        assert torch.equal(out, expected)
        fresh = km.gemm(a, b)
        assert torch.equal(fresh, expected)
        with pytest.raises(ValueError, match="out overlaps a"):
            km.gemm(a, b, out=a)
    gone = weakref.ref(fresh)
    del fresh
    gc.collect()
    assert gone() is None
    assert [sys.getrefcount(x) for x in (a, b, out)] == counts


def test_a_repeated_call_still_refuses_bad_arguments():
    a = torch.ones(4, 4)
    km.gemm(a, a)
    for b, settings in [(a.to_sparse(), {}), ("a", {}), (a.to("meta"), {}), (a, {"alpha": [1.0]})]:
        with pytest.raises((TypeError, ValueError), match=r"^(b|alpha) "):
            km.gemm(a, b, **settings)
    assert (km.gemm(a, a.numpy()) == 4).all()


def test_remembered_calls_are_bounded(monkeypatch):
    monkeypatch.setattr(km._op, "_REMEMBERED_CALLS", 10)
    op = km._op.Op("softcap", km._activation.Softcap)
    for cap in range(1, 40):
        assert op.run((torch.full((1,), 1e9), None), (cap,))[0].item() == cap
    assert len(op._prepared) <= 10


def sharded_problem():
    torch.manual_seed(1)
    q, k = (l2norm(torch.randn(70, 2, 64)).to(F16) for _ in range(2))
    weights = [(torch.randn(shape) / 8).to(F16) for shape in [(2, 128, 64), (64, 128)]]
    return q, k, torch.randn(70, 4, 64).to(F16), torch.randn(9, 64).to(F16), *weights


def run_rank(rank, rendezvous):
    torch.distributed.init_process_group("gloo", f"file://{rendezvous}", rank=rank, world_size=2)
    q, k, v, x, gate_up, down = sharded_problem()
    with km.options(backend="simulator"):
        heads = km.chunk_gated_delta_rule(*(t.chunk(2, dim=1)[rank] for t in (q, k, v)))
        hidden = km.gated_gemm(x, tuple(gate_up.chunk(2, dim=1)[rank]))
        y = km.gemm(hidden, down.chunk(2, dim=1)[rank].T, out_dtype=torch.float32)
    gathered = [torch.empty_like(heads) for _ in range(2)]
    torch.distributed.all_gather(gathered, heads)
    torch.distributed.all_reduce(y)
    torch.distributed.destroy_process_group()
    assert_close(torch.cat(gathered, dim=1), delta_rule(q, k, v, cu_seqlens=offsets([70]))[0], 3e-3)
    assert_close(y, gated(x.double() @ gate_up.flatten(0, 1).double().T, "silu") @ down.double().T, 2e-3)
    print(json.dumps(km.statistics()))


def test_two_ranks_shard_heads_and_columns_and_share_a_cache(python, cache, tmp_path):
    code = "import sys; sys.path += sys.argv[3:]; import test_torch; test_torch.run_rank(int(sys.argv[1]), sys.argv[2])"
    folders = ROOT / "test/python", ROOT / "test/conformance"
    ranks = [python(code, rank, tmp_path / "meet", *folders, torch=True, GLOO_SOCKET_IFNAME="lo") for rank in range(2)]
    try:
        first, second = (json.loads(output_of(rank).splitlines()[-1]) for rank in ranks)
    finally:
        for rank in ranks:
            rank.kill()
    assert first["compiled"] + second["compiled"] == sum(first.values()) >= 3


@pytest.mark.gpu
def test_a_kernel_may_first_load_during_capture(cache):
    x, graph = torch.randn(3, 1000, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = km.gelu_and_mul(x)
    x.normal_()
    graph.replay()
    assert_close(y, gated(x, "gelu"), 1e-5)


@pytest.mark.gpu
def test_each_gpu_runs_its_own_tensors():
    for index in range(torch.cuda.device_count()):
        x = torch.randn(3, 64, device=f"cuda:{index}")
        assert_close(km.silu_and_mul(x), gated(x, "silu"), 1e-5)
    with pytest.raises(ValueError, match="b is on cpu"):
        km.gemm(x, x.T.cpu())
    with km.options(backend="reference"), pytest.raises(ValueError, match="needs them on the host"):
        km.silu_and_mul(x)


@pytest.mark.gpu
def test_cupy_arrays_use_cupys_stream():
    cupy = pytest.importorskip("cupy")
    x = torch.randn(3, 64)
    km.silu_and_mul(array := cupy.asarray(x.numpy()))
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        out = cupy.zeros((3, 32), "float32")
        # Only a launch on this very stream can be in its graph.
        stream.begin_capture()
        km.silu_and_mul(array, out)
        graph = stream.end_capture()
        assert not out.get().any()
        graph.launch()
        assert_close(torch.tensor(out.get()), gated(x, "silu"), 1e-5)
        assert isinstance(km.silu_and_mul(array), cupy.ndarray)


@pytest.mark.gpu
def test_it_shares_a_process_with_tritons_llvm():
    pytest.importorskip("triton")
    from benchmarks import triton_kernels

    x = torch.randn(4, 2000, device="cuda")
    torch.testing.assert_close(triton_kernels.silu_and_mul(x), km.silu_and_mul(x))
