"""Constants, arithmetic, casts and math. Each rule gives the result of one of Triton's ops."""

from __future__ import annotations

import dataclasses
import re

from ._refusals import Unsupported
from ._ttir import Op, Value
from ._writer import ANY_TENSOR, BITS, Tile, Writer

_FUSABLE = ("arith.addf", "arith.subf", "arith.mulf")
_LIBRARY = {
    f"__nv_{name}f": f"math.{name}"
    for name in (
        *("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "copysign", "cos", "cosh"),
        *("erf", "erfc", "exp", "exp2", "expm1", "floor", "fma", "log", "log10", "log1p", "log2", "round", "rsqrt"),
        *("sin", "sinh", "sqrt", "tan", "tanh", "trunc"),
    )
} | {
    "__nv_fabsf": "math.absf",
    "__nv_fast_cosf": "math.cos",
    "__nv_fast_expf": "math.exp",
    "__nv_fast_fdividef": "arith.divf",
    "__nv_fast_log2f": "math.log2",
    "__nv_fast_logf": "math.log",
    "__nv_fast_sinf": "math.sin",
    "__nv_fast_tanhf": "math.tanh",
    "__nv_nearbyintf": "math.roundeven",
    "__nv_powf": "math.powf",
    "__nv_powif": "math.fpowi",
    "__nv_rintf": "math.roundeven",
}
_LIBRARY_TESTS = {"__nv_finitef": "math.isfinite", "__nv_isinff": "math.isinf", "__nv_isnanf": "math.isnan"}


def element_of(value: Value) -> str:
    """A pointer is its address."""
    return "i64" if value.type.pointee else value.type.element


def byte_offset(w: Writer, pointer: Value, offset: Tile) -> Tile:
    size = max(1, BITS.get(pointer.type.pointee or "", 64) // 8)
    offset = w.resize(offset, "i64")
    return offset if size == 1 else w.apply("arith.muli", offset, w.constant(size, "i64"))


def _constant(w: Writer, op: Op) -> Tile:
    literal = re.sub(r"^dense<(.*)>$", r"\1", op.attributes.get("value", "").partition(" : ")[0])
    element = element_of(op.results[0])
    if op.name == "ub.poison":
        literal = "0" if element.startswith("i") else "0.0"
    if literal.startswith(("[", '"')):
        raise Unsupported("with elements that differ")
    return w.constant(literal, element)


def _exact_quotient(w: Writer, x: Tile, y: Tile) -> Tile:
    return w.apply("arith.divf", x, y, attributes="tile.exact")


def _float_remainder(w: Writer, x: Tile, y: Tile) -> Tile:
    a, b = w.resize(x, "f32"), w.resize(y, "f32")
    whole = w.apply("math.trunc", _exact_quotient(w, a, b))
    rest = w.apply("math.copysign", w.apply("math.fma", w.apply("arith.negf", whole), b, a), a)
    is_small = w.compare("oeq", whole, w.constant("0.0", "f32"))
    return w.resize(w.apply("arith.select", is_small, a, rest), x.element)


def _library_call(w: Writer, op: Op, operands: list[Tile]) -> Tile:
    symbol, element = op.text("symbol"), element_of(op.results[0])
    if symbol in _LIBRARY_TESTS:
        return w.resize(w.apply(_LIBRARY_TESTS[symbol], *operands, element="i1"), element, signed=False)
    if symbol not in _LIBRARY:
        raise Unsupported("")
    return w.apply(_LIBRARY[symbol], *operands, element=element)


def _standard(w: Writer, op: Op, operands: list[Tile]) -> Tile:
    """The ops of `arith` and `math`, which both sides share."""
    first, attributes = operands[0], ""
    if op.name == "arith.select" and first.literal:
        return operands[1 if first.literal == "true" else 2]
    if "predicate" in op.attributes:
        attributes = f"predicate = {op.integer('predicate')}"
    elif op.name in _FUSABLE and (w.fuses or any(x.owner and x.owner.name == "tt.dot" for x in op.operands)):
        attributes = "fastmath = #arith.fastmath<contract>"
    return w.apply(op.name, *operands, element=element_of(op.results[0]), attributes=attributes)


def translate(w: Writer, op: Op, operands: list[Tile]) -> Tile | None:
    """None if the op is not elementwise."""
    if len(op.results) != 1:
        return None
    element = element_of(op.results[0])
    match op.name:
        case "arith.constant" | "ub.poison":
            return _constant(w, op)
        case "tt.addptr":
            return w.apply("arith.addi", operands[0], byte_offset(w, op.operands[0], operands[1]))
        case "tt.ptr_to_int":
            return operands[0]
        case "tt.int_to_ptr":
            return dataclasses.replace(operands[0], roots=operands[0].roots | {ANY_TENSOR})
        case "tt.bitcast":
            return w.bitcast(operands[0], element)
        case "tt.fp_to_fp":
            if "rounding" in op.attributes and op.integer("rounding") == 0:
                raise Unsupported('with fp_downcast_rounding="rtz"')
            return w.resize(operands[0], element)
        case "tt.clampf":
            suffix = "imumf" if op.integer("propagateNan") else "numf"
            return w.apply(f"arith.min{suffix}", w.apply(f"arith.max{suffix}", *operands[:2]), operands[2])
        case "tt.mulhiui":
            if element != "i32":
                raise Unsupported(f"on {element}")
            product = w.apply("arith.muli", *(w.resize(x, "i64", signed=False) for x in operands))
            return w.resize(w.apply("arith.shrui", product, w.constant(32, "i64")), element)
        case "tt.precise_sqrt":
            return w.apply("math.sqrt", *operands)
        case "tt.approx_divf":
            return w.apply("arith.divf", *operands)
        case "tt.precise_divf":
            return _exact_quotient(w, *operands)
        case "arith.remf":
            return _float_remainder(w, *operands)
        case "tt.extern_elementwise":
            return _library_call(w, op, operands)
    return _standard(w, op, operands) if op.name.startswith(("arith.", "math.")) else None
