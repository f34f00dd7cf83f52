"""Each `math` op, and each `arith` op with a doubtful lowering, is right in a region or gets a diagnostic."""

import math

import kernel_mlir as km
import pytest
import torch

COUNT = 2048


def region(body):
    """`body` makes the f32 %r of %x and %y, or of %i and %j, which are the same as i32."""
    return km.compile(f"""
        func.func @f(%in: tensor<{2 * COUNT}xf32>) -> tensor<{COUNT}xf32> {{
          %empty = tensor.empty() : tensor<{COUNT}xf32>
          %out = kernel.activation halves ins(%in : tensor<{2 * COUNT}xf32>) outs(%empty : tensor<{COUNT}xf32>) body {{
          ^bb0(%x: f32, %y: f32):
            %i = arith.fptosi %x : f32 to i32
            %j = arith.fptosi %y : f32 to i32
            {body}
            kernel.yield %r : f32
          }}
          return %out : tensor<{COUNT}xf32>
        }}""")


def samples():
    """Edge cases, then ordinary values, then every size. All pairs of the edge cases occur."""
    edges = torch.tensor(
        [0.0, -0.0, 0.5, -0.5, 1, -1, 2, -2, 2.5, -3, 89, -89, 1e30, -1e30, math.inf, -math.inf, math.nan]
    )
    pairs = torch.cartesian_prod(edges, edges).T
    ordinary = 3 * torch.randn(2, 1024)
    rest = (2, COUNT - 1024 - pairs.shape[1])
    spread = torch.randn(rest).sign() * torch.exp2(torch.empty(rest).uniform_(-60, 60))
    return torch.cat([pairs, ordinary, spread], dim=1)


def round_half_away(x):
    return torch.copysign((x.abs() + 0.5).floor(), x)


SAME_NAME = """acos acosh asin asinh atan atanh ceil cos cosh erf erfc exp exp2 expm1 floor log log10 log1p log2
    rsqrt sin sinh sqrt tan tanh trunc"""
UNARY = {name: getattr(torch, name) for name in SAME_NAME.split()} | {
    "absf": torch.abs,
    "cbrt": lambda x: torch.copysign(x.abs() ** (1 / 3), x),
    "round": round_half_away,
    "roundeven": torch.round,
}
BINARY = {
    "math.atan2": torch.atan2,
    "math.copysign": torch.copysign,
    "math.powf": torch.pow,
    "arith.divf": torch.div,
    "arith.maximumf": torch.maximum,
    "arith.minimumf": torch.minimum,
    "arith.maxnumf": torch.fmax,
    "arith.minnumf": torch.fmin,
}
TESTS = {
    "isfinite": torch.isfinite,
    "isinf": torch.isinf,
    "isnan": torch.isnan,
    "isnormal": lambda x: x.isfinite() & (x.abs() >= 2**-126),
}
FLOAT_CASES = {
    **{name: (f"%r = math.{name} %x : f32", lambda x, _, f=f: f(x)) for name, f in UNARY.items()},
    **{name: (f"%r = {name} %x, %y : f32", f) for name, f in BINARY.items()},
    **{
        name: (f"%t = math.{name} %x : f32\n%r = arith.uitofp %t : i1 to f32", lambda x, _, f=f: f(x).double())
        for name, f in TESTS.items()
    },
    "isnormal in f16": (
        "%h = arith.truncf %x : f32 to f16\n%t = math.isnormal %h : f16\n%r = arith.uitofp %t : i1 to f32",
        lambda x, _: (x.half().isfinite() & (x.half().abs() >= 2**-14)).double(),
    ),
    "fma": ("%r = math.fma %x, %y, %x : f32", lambda x, y: x * y + x),
    "clampf": (
        "%h = arith.constant 2.0 : f32\n%l = arith.negf %h : f32\n%r = math.clampf %x to [%l, %h] : f32",
        lambda x, _: x.clamp(-2, 2),
    ),
    "fpowi": (
        "%c = arith.cmpf olt, %y, %x : f32\n%a = arith.constant -3 : i32\n%b = arith.constant 2 : i32\n"
        "%n = arith.select %c, %a, %b : i32\n%r = math.fpowi %x, %n : f32, i32",
        lambda x, y: x ** torch.where(y < x, -3, 2),
    ),
}


@pytest.mark.parametrize("name", FLOAT_CASES)
def test_a_float_op_is_right(backend, name):
    body, meaning = FLOAT_CASES[name]
    x, y = inputs = samples()
    actual, expected = region(body)(inputs.flatten()), meaning(x.double(), y.double()).float()
    right = torch.isclose(actual, expected, rtol=2e-5, atol=1e-37, equal_nan=True)
    assert right.all(), [
        (x[i].item(), y[i].item(), actual[i].item(), expected[i].item()) for i in (~right).nonzero()[:6]
    ]


INTEGER_CASES = {
    "math.absi %i": lambda i, _: abs(i),
    "math.ctlz %i": lambda i, _: 32 - (i % 2**32).bit_length(),
    "math.cttz %i": lambda i, _: (i & -i).bit_length() - 1 if i else 32,
    "math.ctpop %i": lambda i, _: bin(i % 2**32).count("1"),
    "arith.maxui %i, %j": lambda i, j: max(i, j, key=lambda n: n % 2**32),
}


@pytest.mark.parametrize("op", INTEGER_CASES)
def test_an_integer_op_is_right(backend, op):
    inputs = torch.randint(-300, 300, (2, COUNT))
    actual = region(f"%n = {op} : i32\n%r = arith.sitofp %n : i32 to f32")(inputs.float().flatten())
    assert actual.tolist() == [INTEGER_CASES[op](i, j) for i, j in inputs.T.tolist()]


@pytest.mark.parametrize(("name", "dtype"), [("f16", torch.float16), ("bf16", torch.bfloat16)])
def test_16_bit_arithmetic_is_right_on_every_target(every_target, name, dtype):
    steps = [f"%a = arith.truncf %x : f32 to {name}", f"%v0 = arith.truncf %y : f32 to {name}"]
    ops = ["arith.mulf", "arith.addf", "arith.maximumf", "arith.divf", "arith.minnumf", "arith.subf"]
    steps += [f"%v{n + 1} = {op} %v{n}, %a : {name}" for n, op in enumerate(ops)]
    steps += [f"%p = math.absf %v{len(ops)} : {name}", f"%q = math.sqrt %p : {name}"]
    steps += [f"%n = arith.negf %q : {name}", f"%e = math.exp %n : {name}", f"%r = arith.extf %e : {name} to f32"]
    inputs = 1 + torch.rand(2, COUNT)
    a, v = inputs.to(dtype)
    expected = (-((torch.maximum(v * a + a, a) / a).minimum(a) - a).abs().sqrt()).exp()
    torch.testing.assert_close(region("\n".join(steps))(inputs.flatten()).to(dtype), expected)


@pytest.mark.parametrize(
    ("op", "rest"),
    [
        ("arith.remf", "%r = {} %x, %y : f32"),
        ("math.ipowi", "%n = {} %i, %j : i32\n%r = arith.sitofp %n : i32 to f32"),
        ("math.sincos", "%s, %r = {} %x : f32"),
        ("arith.mului_extended", "%l, %h = {} %i, %j : i32\n%r = arith.sitofp %h : i32 to f32"),
    ],
)
def test_what_cannot_be_lowered_gets_a_located_error(simulator, op, rest):
    with pytest.raises(km.CompileError, match=rf":\d+:\d+: error: '{op}' op"):
        region(rest.format(op))(torch.ones(2 * COUNT))
