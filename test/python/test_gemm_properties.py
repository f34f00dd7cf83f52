"""Drawn GEMMs. Each is refused with a rule, or is exactly right on small integers.

KERNEL_MLIR_TEST_DRAWS sets how many are drawn for each target.
"""

import os
import random
import re

import kernel_mlir as km
import pytest
import torch
from oracle import BF16, F16, F32, FP8
from views import assert_nothing_else_written, bits, describe, draw_integers, draw_view, memref

DRAWS = int(os.environ.get("KERNEL_MLIR_TEST_DRAWS", "12"))
EXTENTS = [0, 1, 1, 2, 7, 8, 16, 17, 32, 33, 48, 63, 64, 64, 72, 100, 128, 128, 129, 136, 200, 256, 264]
# A located error that gives a limit or a way out, and is not about the tile IR that a schedule wrote.
RULE = re.compile(r":\d+:\d+: error: (?!'tile\.|the kernel needs).*(must|give|limit|take|need|allow|cannot|there are)")


def fields(**values):
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def some(rng, chance, **choices):
    return {name: rng.choice(values) for name, values in choices.items() if rng.random() < chance}


def draw_gemm_tile(rng, target):
    chosen = some(rng, 0.45, m=[16, 32, 48, 64, 128, 192, 256], n=[8, 16, 24, 32, 64, 96, 112, 128, 176, 256])
    chosen |= some(rng, 0.3, k=[16, 32, 48, 64, 96, 128], stages=[1, 2, 3, 5, 7], swap=[0, 1, 1])
    chosen |= some(rng, 0.2, warps_m=[1, 2, 4, 8], warps_n=[1, 1, 2, 4])
    chosen |= some(rng, 0.3 if target == "sm_90a" else 0.02, cluster=[1, 2], split_k=[2, 4, 8])
    return f"tile = #kernel.gemm_tile<{fields(**chosen)}>"


def draw_direct_tile(rng):
    chosen = some(rng, 0.4, m=[32, 48, 64], n=[8, 16, 24], k=[64, 128, 192], split_k=[1, 2, 8, 16], swap=[0, 1])
    return f"tile = #kernel.gemm_tile<{fields(stages=0, **chosen)}>"


def draw_transfer(rng, threads, k, rows, k1):
    along_k1 = rng.choice([1, 1, k1])
    along_k0 = rng.choice([n for n in (1, 2, 4, 8, 16) if k % n == 0 and n * along_k1 <= threads][-2:])
    cluster = [along_k0, 1, threads // (along_k0 * along_k1), along_k1]
    piece = [max(1, whole // count) for whole, count in zip([k, 1, rows, k1], cluster)]
    source = rng.choice([[1, 1, 1, 1]] * 3 + [[1, 1, min(2, piece[2]), 1], [1, 1, 1, piece[3]]])
    described = fields(
        slice=piece,
        cluster=cluster,
        order=rng.sample(range(4), 4),
        access_order=rng.choice([[0, 3, 1, 2], [1, 2, 0, 3]]),
        source_vector=source,
        destination_vector=rng.choice([[1, 1, 1, 1], [1, 1, 1, piece[3]]]),
    )
    return f"#kernel.transfer<{described}>"


def draw_fma_tile(rng, gated):
    chosen = some(rng, 0.6, k=[2, 3, 4, 8, 12], k1=[1, 2, 4], m_per_thread=[1, 2, 3, 4], n_per_thread=[1, 2, 4, 6])
    chosen |= some(rng, 0.2, k_per_thread=[1, 2], m=[32, 64], n=[64, 128])
    chosen |= some(rng, 0.06, pad_m=[0], pad_n=[0], pad_k=[0])
    chosen |= some(rng, 0.5, m_cluster=[[2, 2], [1, 4], [8, 2], [8, 1]], n_cluster=[[4, 2], [2, 8], [8, 2]])
    transfers = {}
    if rng.random() < 0.4:
        k, k1, each = rng.choice([4, 8]), rng.choice([1, 2]), rng.choice([2, 4])
        chosen = {"k": k, "k1": k1, "m_per_thread": 2, "n_per_thread": each, "m_cluster": [4, 2], "n_cluster": [4, 2]}
        transfers["a_transfer"] = draw_transfer(rng, 64, k, 32, k1)
        transfers["b_transfer"] = draw_transfer(rng, 64, k, each * (8 if gated else 16), k1)
    return fields(tile=f"#kernel.fma_tile<{fields(**chosen)}>", **transfers)


def draw_config(rng, target, dtype, gated):
    if rng.random() < 0.35:
        return None
    if dtype == F32 or (dtype, target) == (BF16, "sm_75") or rng.random() < 0.15:
        return draw_fma_tile(rng, gated)
    return draw_direct_tile(rng) if rng.random() < 0.25 else draw_gemm_tile(rng, target)


def draw_problem(rng, target):
    dtype = rng.choice([F16, F16, BF16, F32, *[FP8] * (target in ("sm_89", "sm_90a"))])
    batch = [rng.choice([0, 1, 2, 2, 3, 3])] if rng.random() < 0.25 else []
    a_batch, b_batch = rng.choice([(batch, batch), (batch, []), ([], batch)])
    return dtype, batch, a_batch, b_batch, rng.choices(EXTENTS, k=3)


def python_gemm(rng, target):
    dtype, batch, a_batch, b_batch, (m, n, k) = draw_problem(rng, target)
    a, b = draw_integers(rng, [*a_batch, m, k], dtype), draw_integers(rng, [*b_batch, k, n], dtype)
    if a_batch and rng.random() < 0.15:
        a = a[:1].expand_as(a)
    out = draw_view(rng, [*batch, m, n], rng.choice([F16, BF16, F32]))
    shapes = some(rng, 0.25, bias=[[n], [m, 1]], c=[[m, n], out.shape], scale_a=[[1], [m, 1]], scale_b=[[1], [1, n]])
    extras = {name: draw_integers(rng, shape, rng.choice([F16, F32])) for name, shape in shapes.items()}
    if "c" in extras and rng.random() < 0.4:
        extras["c"] = out.copy_(extras["c"])
    alpha, activation = rng.choice([1, 1, -0.5]), rng.choice([None, None, "relu"])
    config = draw_config(rng, target, dtype, False)

    exact = {name: x.double() for name, x in extras.items()}
    y = alpha * (a.double() @ b.double()) * exact.get("scale_a", 1) * exact.get("scale_b", 1) + exact.get("bias", 0)
    expected = (y.relu() if activation else y) + 2 * exact.get("c", 0)
    settings = {"alpha": alpha, "activation": activation, "beta": 2 * ("c" in extras), "config": config}
    note = f"{describe(a=a, b=b, out=out, **extras)}; {settings}"
    return lambda: km.gemm(a, b, out=out, **extras, **settings), out, expected, config, note


def python_gated_gemm(rng, target):
    dtype, batch, _, _, (m, d, k) = draw_problem(rng, target)
    dtype = F16 if dtype == FP8 else dtype
    x, w = draw_integers(rng, [*batch, m, k], dtype), draw_integers(rng, [2 * d, k], dtype)
    gate, up = w[:d], w[d:]
    if rng.random() < 0.5:
        w = gate, up = gate, draw_integers(rng, [d, k], dtype)
    out = draw_view(rng, [*batch, m, d], rng.choice([dtype, F32]))
    config = draw_config(rng, target, dtype, True)
    expected = (x.double() @ gate.double().T).relu() * (x.double() @ up.double().T)
    note = f"{describe(x=x, gate=gate, up=up, out=out)}; {config}"
    return lambda: km.gated_gemm(x, w, "relu", out=out, config=config), out, expected, config, note


def op_with_regions(rng, target):
    """Any extent may be dynamic here, and the regions make something of zero."""
    dtype, batch, a_batch, b_batch, (m, n, k) = draw_problem(rng, target)
    gated = rng.random() < 0.3
    flips = {name: rng.random() < 0.5 for name in "ab"}
    regions = {name: rng.random() < 0.6 for name in "ab"}
    sizes = {"batch": (batch or [1])[0], "m": m, "n": n, "k": k}
    dynamic = {name for name in sizes if rng.random() < 0.5}
    axes = {
        "a": ["batch"] * len(a_batch) + (["k", "m"] if flips["a"] else ["m", "k"]),
        "b": ["batch"] * len(b_batch) + (["n", "k"] if flips["b"] else ["k", "n"]),
        "out": ["batch"] * len(batch) + ["m", "n"],
    }
    axes |= {"up": axes["b"]} if gated else {}
    tensors = {name: draw_integers(rng, [sizes[x] for x in axes[name]], dtype) for name in axes if name != "out"}
    out = tensors["out"] = draw_view(rng, [*batch, m, n], F32)
    types = {
        name: memref(x, [d for d, axis in enumerate(axes[name]) if axis in dynamic]) for name, x in tensors.items()
    }
    config = draw_config(rng, target, dtype, gated)

    parameters = ", ".join(f"%{name}: {type} {{kernel.align = {align}}}" for name, (type, align) in types.items())
    attributes = [f"transpose_{name}" for name in "ab" if flips[name]] + [config] * bool(config)
    text = f"func.func @f({parameters}) {{\n%one = arith.constant 1.0 : f32\n"
    text += f"kernel.gemm ins(%a, %b : {types['a'][0]}, {types['b'][0]})\n"
    text += f"up(%up : {types['up'][0]})\n" if gated else ""
    text += f"outs(%out : {types['out'][0]}) {{{', '.join(attributes)}}}\n"
    for name in filter(regions.get, "ab"):
        text += f"{name}_region {{ ^bb0(%x: f32): %y = arith.addf %x, %one : f32\n kernel.yield %y : f32 }}\n"
    if gated:
        text += "epilogue { ^bb0(%g: f32, %u: f32): %y = arith.subf %g, %u : f32\n kernel.yield %y : f32 }\n"
    text += "return\n}"

    def operand(name, side):
        x = tensors[name].double() + regions[side]
        return x.mT if flips[side] else x

    expected = operand("a", "a") @ (operand("b", "b") - (operand("up", "b") if gated else 0))
    return lambda: km.compile(text)(*tensors.values()), out, expected, config, f"{describe(**tensors)}\n{text}"


@pytest.mark.parametrize("draw", [python_gemm, python_gated_gemm, op_with_regions])
def test_refused_with_a_rule_or_exact(every_target, draw):
    refused = 0
    for seed in range(DRAWS):
        torch.manual_seed(seed)
        call, out, expected, config, note = draw(random.Random(f"{draw.__name__} {every_target} {seed}"), every_target)
        try:
            call()
            assert torch.equal(out, expected.to(out.dtype))
            assert_nothing_else_written(out)
        except Exception as error:
            is_rule = isinstance(error, km.CompileError) and RULE.search(str(error))
            is_promise = isinstance(error, ValueError) and "must be a multiple of" in str(error)
            if not (config and (is_rule or is_promise)):
                raise AssertionError(f"draw {seed}: {note}") from error
            refused += 1
    assert refused <= DRAWS / 2


@pytest.mark.parametrize("dtype", [F16, F32, FP8, "gated"], ids=str)
def test_a_batch_invariant_row_has_the_same_bits_at_any_m(every_target, dtype):
    if dtype == FP8 and every_target not in ("sm_89", "sm_90a"):
        pytest.skip("no fp8 tensor cores")
    x, w = (torch.randn(rows, 1088).to(F16 if dtype == "gated" else dtype) for rows in (300, 64))
    out = torch.empty(300, 32 if dtype == "gated" else 64)

    def product(rows):
        if dtype == "gated":
            return km.gated_gemm(rows, w, out=out[: len(rows)], batch_invariant=True).clone()
        return km.gemm(rows, w.T, out=out[: len(rows)], batch_invariant=True).clone()

    whole = product(x)
    for start, count in [(0, 1), (299, 1), (5, 9), (40, 33), (100, 130)]:
        assert torch.equal(bits(product(x[start : start + count])), bits(whole[start : start + count]))
