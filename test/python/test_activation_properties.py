"""The activations on drawn views, on every 16-bit value, and at the edges of fp8."""

import math
import os
import random
import re

import kernel_mlir as km
import pytest
import torch
import torch.nn.functional as F
from oracle import ACTIVATIONS, BF16, F16, F32, FP8, assert_within_ulp, gated
from views import assert_nothing_else_written, bits, describe, draw_filled, draw_view, spread

DRAWS = int(os.environ.get("KERNEL_MLIR_TEST_DRAWS", "12"))
WIDTHS = [1, 2, 3, 7, 8, 24, 33, 63, 64, 65, 67, 96, 127, 128, 129, 250, 384, 1001]


def draw_input(rng, width, halves=2):
    leading = rng.choices([0, 1, 1, 2, 3, 3, 5, 8], k=rng.choice([0, 0, 1, 1, 2]))
    leading += rng.choices([1, 2, 7, 40, 70], k=rng.choice([0, 1, 1, 1]))
    values = (3 * torch.randn(*leading, halves * width)).to(rng.choice([F16, BF16, F32]))
    return draw_filled(rng, values, tidy=0.25), leading


def check_gated(rng):
    width, name, interleaved = rng.choice(WIDTHS), rng.choice(list(ACTIVATIONS)), rng.random() < 0.3
    x, leading = draw_input(rng, width)
    out = draw_view(rng, [*leading, width], x.dtype, tidy=0.25)
    rows, step = math.prod(leading), rng.choice([1, 2, 5])
    ids = torch.randint(-2, 1, [-(-rows // step)], dtype=rng.choice([torch.int32, torch.int64]))
    ids = ids if rng.random() < 0.3 else None
    yield f"{describe(x=x, out=out, ids=ids)}; {name}, interleaved={interleaved}"

    km.gated_activation(x, name, out=out, interleaved=interleaved, expert_ids=ids, expert_step=step)
    gate, up = (x[..., 0::2], x[..., 1::2]) if interleaved else x.chunk(2, dim=-1)
    gate, up = gate.double(), up.double()
    live = torch.ones(rows, dtype=torch.bool) if ids is None else ids.repeat_interleave(step)[:rows] != -1
    live = live.view(leading)
    assert_within_ulp(out[live], (ACTIVATIONS[name](gate) * up)[live], slack=1e-6 * (gate * up).abs()[live])
    assert (bits(out)[~live] == -1).all()
    assert_nothing_else_written(out)


def check_quantised(rng):
    width = rng.choice(WIDTHS)
    x, leading = draw_input(rng, width)
    out, scale = draw_view(rng, [*leading, width], FP8, tidy=0.25), torch.tensor([0.03])
    yield describe(x=x, out=out)

    km.silu_and_mul_quant(x, scale, out)
    assert_within_ulp(out, (gated(x, "silu") / scale.double().item()).clamp(-448, 448))
    assert_nothing_else_written(out)


def check_groups(rng):
    group, count = rng.choice([1, 3, 8, 20, 32, 64, 96, 128, 128, 256, 1024]), rng.choice([1, 2, 5])
    x, leading = draw_input(rng, group * count)
    out, scales = draw_view(rng, [*leading, group * count], FP8), draw_view(rng, [math.prod(leading), count], F32)
    yield f"{describe(x=x, out=out, scales=scales)}; group {group}"

    km.silu_and_mul_block_quant(x, group, out=out, scales_out=scales)
    y = gated(x, "silu").reshape(*scales.shape, group)
    expected = y.abs().amax(-1).clamp(min=1e-10) / 448
    torch.testing.assert_close(scales.double(), expected, rtol=1e-4, atol=0)
    assert_within_ulp(out, (y / expected[..., None]).view(out.shape))
    assert_nothing_else_written(out)
    assert_nothing_else_written(scales)


def check_softcaps(rng):
    x, _ = draw_input(rng, rng.choice(WIDTHS), halves=1)
    yield describe(x=x)

    expected = 2.5 * torch.tanh(x.double() / 2.5)
    assert_within_ulp(km.softcap_out(x, 2.5), expected)
    assert_within_ulp(km.softcap_inplace_logits(x, 2.5), expected)
    assert_nothing_else_written(x)


@pytest.mark.parametrize("check", [check_gated, check_quantised, check_groups, check_softcaps])
def test_any_view_is_right(every_target, check):
    """A check draws its case, yields what it drew, and then runs."""
    for seed in range(DRAWS):
        torch.manual_seed(seed)
        steps = check(random.Random(f"{check.__name__} {every_target} {seed}"))
        note = next(steps)
        try:
            next(steps, None)
        except Exception as error:
            raise AssertionError(f"draw {seed}: {note}") from error


@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize(("width", "dtype"), [(768, BF16), (3420, F16), (200, F32)])
def test_a_call_that_fills_the_gpu_gives_the_same_bits(width: int, dtype: torch.dtype, interleaved: bool) -> None:
    x, ids = torch.randn(23, 2 * width, dtype=dtype), torch.tensor([0, -1, 3, 1, 0])
    outputs = torch.zeros(2, 23, width, dtype=dtype)
    for sm_count, out in zip((1, 132), outputs):
        with km.options(backend="simulator", target="sm_90a", sm_count=sm_count):
            km.gated_activation(x, "gelu", out=out, interleaved=interleaved, expert_ids=ids, expert_step=5)
    assert outputs[0].any(dim=1).tolist() == [row // 5 != 1 for row in range(23)]
    assert torch.equal(*outputs)


@pytest.mark.parametrize("width", [1001, 3419])
def test_odd_widths_keep_wide_accesses(simulator, width):
    ptx = km.inspect(km.silu_and_mul, torch.empty(4, 2 * width, dtype=BF16)).ptx
    assert re.search(r"ld\.global\.v4\.b32.*st\.global\.v4\.b32", ptx, re.DOTALL)


def test_a_column_major_input_is_turned_in_shared_memory(every_target):
    x = torch.randn(2, 300, 150, dtype=F16).mT
    (kernel,) = km.inspect(km.silu_and_mul, x).kernels
    assert kernel.shared_bytes > 0
    assert torch.equal(km.silu_and_mul(x), km.silu_and_mul(x.contiguous()))


def test_more_rows_than_a_grid_has_along_y(ptx_backend):
    x = torch.randint(-8, 9, (70001, 6)).to(F16)
    assert torch.equal(km.gated_activation(x, "relu"), x[:, :3].relu() * x[:, 3:])


@pytest.mark.gpu
def test_every_one_of_more_than_2_to_the_31_outputs():
    rows, width = 70001, 30720
    x = torch.randint(-8, 9, (rows, 2 * width), dtype=F16, device="cuda")
    for given, made in zip(x.split(4096), km.gated_activation(x, "relu").split(4096), strict=True):
        assert torch.equal(made, given[:, :width].relu() * given[:, width:])


def test_rows_that_are_2_to_the_31_elements_apart(ptx_backend):
    x, out = (spread(torch.randint(-8, 9, (3, width)).to(F16), 2**31 + 2**20) for width in (256, 128))
    assert torch.equal(km.gated_activation(x, "relu", out=out), x[:, :128].relu() * x[:, 128:])


PYTORCH = {"silu": F.silu, "gelu": F.gelu, "gelu_tanh": lambda x: F.gelu(x, approximate="tanh"), "relu": F.relu}


@pytest.mark.parametrize("name", PYTORCH)
@pytest.mark.parametrize("dtype", [F16, BF16, F32], ids=str)
def test_extreme_inputs_give_what_pytorch_does(ptx_backend, name, dtype):
    largest = torch.finfo(dtype).max
    values = torch.tensor([math.inf, -math.inf, math.nan, largest, -largest, 2e4, -2e4, 0.0, 2.0], dtype=dtype)
    gate, up = torch.cartesian_prod(values, values).unbind(-1)
    # In f64 PyTorch cannot overflow on the way. The last step is in f32, as ours is.
    expected = (PYTORCH[name](gate.double()).float() * up.float()).to(dtype)
    actual = km.gated_activation(torch.cat([gate, up]), name)
    torch.testing.assert_close(actual, expected, equal_nan=True, atol=0, rtol=16 * torch.finfo(dtype).eps)


def every_value(dtype):
    return torch.arange(-(2**15), 2**15).to(torch.int16).view(dtype).view(64, 1024)


@pytest.mark.parametrize("name", ACTIVATIONS)
@pytest.mark.parametrize("dtype", [F16, BF16], ids=str)
def test_every_16_bit_input_is_nearly_correctly_rounded(every_target, name, dtype):
    gate = every_value(dtype)
    actual = km.gated_activation(torch.cat([gate, torch.ones_like(gate)], dim=-1), name).double()
    exact = ACTIVATIONS[name](gate.double())
    finite = exact.isfinite()
    torch.testing.assert_close(actual[~finite], exact[~finite], equal_nan=True)

    info = torch.finfo(dtype)
    ulp = info.eps * torch.exp2(exact.abs().clamp(min=info.tiny).log2().floor())
    error = (actual - exact).abs()
    # The special-function unit flushes f32's subnormals, which only bf16 results can show.
    tail = finite & (gate < -1) & (exact.abs() < 1e-36)
    worst = (error / ulp)[finite & ~tail].max().item()
    print(f"{name} {dtype}: {worst:.4f} ulp; in the far tail, {torch.where(tail, error, 0).max().item():.1e}")
    assert worst <= 0.51
    assert (error[tail] <= 1e-36).all()


def as_e4m3(values):
    """Through `kernel.activation`, whose body here is the identity."""
    given, made = (f"tensor<{len(values)}x{element}>" for element in ("f32", "f8E4M3FN"))
    return km.compile(f"""
        func.func @round(%x: {given}) -> {made} {{
          %empty = tensor.empty() : {made}
          %y = kernel.activation ins(%x : {given}) outs(%empty : {made}) body {{
          ^bb0(%value: f32):
            kernel.yield %value : f32
          }}
          return %y : {made}
        }}""")(values)


def test_e4m3_rounds_to_nearest_even_and_saturates(every_target):
    """Every bf16 value includes every tie; its neighbours in f32 are the closest calls."""
    centres = every_value(BF16).float().flatten()
    centres = centres[(centres.abs() > 2**-12) & (centres.abs() < 1024)]
    ends = torch.tensor([0.0, -0.0, 1e-40, -1e-20, 3e38, math.inf, -math.inf])
    values = torch.cat([(bits(centres) + step).view(F32) for step in (-1, 0, 1)] + [ends])
    assert torch.equal(bits(as_e4m3(values)), bits(values.clamp(-448, 448).to(FP8)))
    assert as_e4m3(torch.tensor([math.nan, -math.nan])).float().isnan().all()
