"""What the conformance suite leaves out: other frameworks, odd views, and refusals."""

import itertools
import random
import threading

import kernel_mlir as km
import numpy as np
import pytest
import torch
from oracle import BF16, F16, F32, FP8, assert_close, assert_within_ulp, gated
from support import output_of


def integers(*shape):
    return torch.randint(-2, 3, shape).to(F16)


@pytest.mark.parametrize("name", ["reference", "simulator"])
def test_numpy_in_gives_numpy_out(name):
    a, b = integers(9, 24).numpy(), integers(24, 17).numpy()
    a.flags.writeable = False
    with km.options(backend=name):
        product = km.gemm(a[::-1], b, out_dtype=np.float32)
        assert isinstance(km.gemm(torch.tensor(a), torch.tensor(b)), torch.Tensor)
        assert isinstance(km.gemm(a.copy(), b), np.ndarray)
    assert product.dtype == np.float32
    assert np.array_equal(product, a[::-1] @ b)


def test_numpy_needs_no_pytorch(python):
    code = "import numpy, kernel_mlir; print(kernel_mlir.gated_activation(numpy.float32([[2, 3]]), 'relu').item())"
    assert output_of(python(code)) == "6.0\n"


def test_any_dlpack_tensor_passes_out():
    class Bare:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

        __dlpack__ = __dlpack_device__ = None

    x, out = np.float32([[2, 3]]), np.zeros((1, 1), np.float32)
    km.gated_activation(Bare(x), "relu", out=Bare(out))
    assert out.item() == 6
    with pytest.raises(TypeError, match="out must be given"):
        km.silu_and_mul(Bare(x))


def test_leading_dimensions_that_do_not_merge(backend):
    x = torch.randn(3, 4, 3, 32).to(F16).permute(2, 0, 1, 3)[::2, ::2, ::3]
    assert_within_ulp(km.silu_and_mul(x), gated(x, "silu"), slack=1e-6)
    w = integers(16, 32)
    assert_close(km.gated_gemm(x, w.chunk(2)), gated(x.double() @ w.double().T, "silu"), 1e-3)
    values, scales = km.silu_and_mul_block_quant(x, 16)
    assert (values.shape, scales.shape) == ((2, 2, 2, 16), (8, 1))
    assert_close(values.double() * scales.view(2, 2, 2, 1), gated(x, "silu"), 4e-2)


def test_block_scales_may_be_column_major(backend):
    x, scales = torch.randn(6, 256).to(BF16), torch.zeros(2, 8).T[:6]
    out = torch.empty(6, 128, dtype=FP8)
    result = km.silu_and_mul_block_quant(x, 64, out=out, scales_out=scales, limit=1.0, shift=1.0)
    assert result[0] is out
    assert result[1] is scales
    y = km.gated_activation(x.float(), limit=1.0, shift=1.0)
    torch.testing.assert_close(scales, y.view(6, 2, 64).abs().amax(-1) / 448)


@pytest.mark.parametrize("shape", [(), (5,), (2, 1, 3)], ids=str)
def test_softcap_takes_any_rank(backend, shape):
    x = 40 * torch.randn(shape)
    assert_within_ulp(km.softcap_out(x, 30), 30 * torch.tanh(x.double() / 30))


@pytest.mark.parametrize("rows", [1, 5])
@pytest.mark.parametrize("batch", [(), (2,)], ids=str)
def test_gemm_operands_broadcast(backend, batch, rows):
    a, b = integers(*batch, rows, 16), integers(16, 8)
    for shape in [(8,), (rows, 1), (*batch, rows, 8)]:
        bias, c, scale = integers(*shape), integers(*shape), integers(rows, 1).float()
        actual = km.gemm(a, b, bias=bias, c=c, beta=2, scale_a=scale)
        assert torch.equal(actual.float(), scale * (a.float() @ b.float()) + bias + 2 * c)


@pytest.mark.parametrize(
    "call",
    [
        lambda x, w: km.gemm(x, w.T, c=x[:, :8].clone(), beta=0.5, bias=w[0, :8], scale_a=torch.ones(len(x), 1)),
        lambda x, w: km.gemm(x[:, :35], w[:, :35].T),
        lambda x, w: km.gated_gemm(x[None], w),
        lambda x, w: km.silu_and_mul(x[:, None]),
        lambda x, w: km.chunk_gated_delta_rule(*[x.view(-1, 1, 64)] * 3, x[:, :1].float()),
    ],
)
def test_the_row_count_never_changes_the_ir(call):
    assert len({km.inspect(call, integers(rows, 64), integers(8, 64)).mlir for rows in (0, 1, 2, 77)}) == 1


def test_a_new_scalar_needs_no_new_kernel():
    a = integers(8, 8)
    assert km.inspect(km.gemm, a, a, alpha=2).mlir == km.inspect(km.gemm, a, a, alpha=3.5).mlir
    assert torch.equal(km.gemm(a, a, alpha=4), 2 * km.gemm(a, a, alpha=2))


def test_columns_of_one_matrix_do_not_overlap():
    both = integers(8, 24)
    expected = both[:, :16].float() @ (b := integers(16, 8)).float()
    assert torch.equal(km.gemm(both[:, :16], b, out=both[:, 16:]).float(), expected)
    # The signature is the same, so only the check of addresses can notice.
    with pytest.raises(ValueError, match="out overlaps a"):
        km.gemm(both[:, :16], b, out=both.view(-1)[:-4].as_strided((8, 8), (24, 1), 12))


def test_no_real_overlap_is_missed():
    draw, storage, outcomes = random.Random(0), torch.zeros(200), set()
    for _ in range(300):
        views = [((3, n), (draw.choice([8, 12, 16]), draw.choice([1, 1, 2])), draw.randrange(40)) for n in (4, 2)]
        x, out = (set(torch.arange(200).as_strided(*view).flatten().tolist()) for view in views)
        try:
            km.silu_and_mul(*(storage.as_strided(*view) for view in views))
        except ValueError:
            outcomes.add("refused")
        else:
            assert not x & out
            outcomes.add("accepted")
    assert len(outcomes) == 2


X = torch.ones(8, 8, dtype=F16)


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (TypeError, "input has type list", lambda: km.silu_and_mul([[1.0, 2.0]])),
        (TypeError, "b is None", lambda: km.gemm(X, None)),
        (TypeError, "input must be a dense tensor", lambda: km.silu_and_mul(X.to_sparse())),
        (TypeError, "input must be a dense tensor", lambda: km.silu_and_mul(X.to("meta"))),
        (TypeError, "input has type float64", lambda: km.silu_and_mul(X.double())),
        (TypeError, "alpha has type Tensor", lambda: km.gemm(X, X, alpha=torch.tensor(2.0))),
        (TypeError, "activation has type list", lambda: km.gemm(X, X, activation=["silu"])),
        (TypeError, "out_dtype is int32", lambda: km.gemm(X, X, out_dtype=torch.int32)),
        (TypeError, "out has type float16; it must be float32", lambda: km.gemm(X, X, out=X + 0, out_dtype=F32)),
        (TypeError, "numpy lacks", lambda: km.silu_and_mul_block_quant(X.numpy(), 4)),
        (TypeError, r"config\['stages'\] is 1.5", lambda: km.gemm(X, X, config={"stages": 1.5})),
        (ValueError, "no_such_field", lambda: km.gemm(X, X, config={"no_such_field": 1})),
        (ValueError, "c must be given", lambda: km.gemm(X, X, beta=1.0)),
        (ValueError, r"scale_a has shape \[8\]", lambda: km.gemm(X, X, scale_a=torch.ones(8))),
        (ValueError, "elements must not overlap", lambda: km.gemm(X, X, out=X[:1].clone().expand(8, 8))),
        (ValueError, "out overlaps c", lambda: km.gemm(X, X, c=(y := X + 0), beta=1.0, out=y.T)),
        (ValueError, "out is read-only", lambda: km.silu_and_mul(X.numpy(), np.broadcast_to(np.float16(0), (8, 4)))),
        (ValueError, "even number of rows", lambda: km.gated_gemm(X, X[:7])),
        (ValueError, "pair", lambda: km.gated_gemm(X, (X, X, X))),
        (ValueError, "group_size is 3", lambda: km.silu_and_mul_block_quant(X, 3)),
        (ValueError, "limit is -1", lambda: km.gated_activation(X, limit=-1)),
        (ValueError, "only silu has a slope", lambda: km.gated_activation(X, "gelu", slope=2)),
        (ValueError, "softcap_const is 0", lambda: km.softcap_out(X, 0)),
        (ValueError, "sm_75, sm_80", lambda: km.options(target="sm_61")),
        (ValueError, "'cuda', 'simulator'", lambda: km.options(backend="gpu")),
        (TypeError, "no option 'taget'", lambda: km.options(taget="sm_80")),
    ],
)
def test_a_refusal_names_the_cause(error, words, call):
    with pytest.raises(error, match=words):
        call()


def test_host_tensors_never_go_to_the_gpu():
    with km.options(backend="cuda"), pytest.raises(ValueError, match="needs them on a GPU"):
        km.silu_and_mul(X)


def test_options_that_were_made_earlier_keep_those_around_them() -> None:
    inner = km.options(target="sm_80")
    with km.options(backend="simulator"), inner:
        report = km.inspect(km.silu_and_mul, torch.ones(1, 2))
    assert (report.backend, report.target) == ("simulator", "sm_80")


def test_options_nest_and_belong_to_their_thread():
    def where():
        report = km.inspect(km.silu_and_mul, X)
        seen.append((report.backend, report.target))

    seen = []
    with km.options(backend="simulator"):
        with km.options(target="SM80"):
            where()
            (thread := threading.Thread(target=where)).start()
            thread.join()
        where()
    assert seen == [("simulator", "sm_80"), ("reference", None), ("simulator", "sm_90a")]


def test_edited_ptx_is_what_runs(simulator):
    with km.options(edit_ptx=lambda name, ptx: ptx.replace("ret;", "trap;")), pytest.raises(km.LaunchError):
        km.silu_and_mul(X)
    with km.options(edit_ptx=lambda name, ptx: {}[name]), pytest.raises(KeyError):
        km.silu_and_mul(X)
    assert_within_ulp(km.silu_and_mul(X), gated(X, "silu"))


def test_warmup_launches_nothing_and_leaves_nothing_to_compile(cache, simulator):
    w, out = integers(520, 256), torch.full((1, 520), 7.0, dtype=F16)
    km.warmup(km.gemm, integers(1, 256), w.T, out=out)
    assert (out == 7).all()
    before = km.statistics()
    assert before["compiled"] > 0
    with km.options(compile=False):
        for rows in itertools.chain([1, 9], range(30, 400, 90)):
            x = integers(rows, 256)
            assert torch.equal(km.gemm(x, w.T), (x.float() @ w.float().T).half())
    assert km.statistics() == before
