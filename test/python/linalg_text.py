"""Writes linalg for tests, and runs it beside the reference backend."""

from collections.abc import Collection, Sequence
from typing import Any

import kernel_mlir as km
import torch
from oracle import assert_close

TYPES = {
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float8_e4m3fn: "f8E4M3FN",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.bool: "i1",
}


def type_of(shape: Sequence[int | str], element: str) -> str:
    return f"tensor<{''.join(f'{extent}x' for extent in shape)}{element}>"


def einsum(equation: str, x: torch.Tensor, y: torch.Tensor, dynamic: Collection[str] = "") -> str:
    """A `linalg.contract` that sums in f32, and whose loops in `dynamic` have dynamic extents."""
    *inputs, result = equation.replace("->", ",").split(",")
    sizes = dict(zip("".join(inputs), [*x.shape, *y.shape]))
    loops = ", ".join(sorted(sizes))
    maps = ", ".join(f"affine_map<({loops}) -> ({', '.join(each)})>" for each in (*inputs, result))
    a, b, out = (
        type_of(["?" if loop in dynamic else sizes[loop] for loop in each], element)
        for each, element in zip((*inputs, result), (TYPES[x.dtype], TYPES[y.dtype], "f32"))
    )
    extents = ""
    for loop in (loop for loop in result if loop in dynamic):
        name, own, tensor = ("%a", inputs[0], a) if loop in inputs[0] else ("%b", inputs[1], b)
        extents += f"%at_{loop} = arith.constant {own.index(loop)} : index\n"
        extents += f"%size_{loop} = tensor.dim {name}, %at_{loop} : {tensor}\n"
    return f"""
func.func @main(%a: {a}, %b: {b}) -> {out} {{
  {extents}
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty({", ".join(f"%size_{loop}" for loop in result if loop in dynamic)}) : {out}
  %start = linalg.fill ins(%zero : f32) outs(%empty : {out}) -> {out}
  %y = linalg.contract indexing_maps = [{maps}] ins(%a, %b : {a}, {b}) outs(%start : {out}) -> {out}
  return %y : {out}
}}"""


def launches(function: Any, *arguments: object) -> list[str]:
    """The family of each launch, such as `gemm`. A GEMM's own copies and sums are left out."""
    names = [kernel.name.removeprefix("gated_") for kernel in km.inspect(function, *arguments).kernels]
    return [family for name in names if (family := name.split("_")[0]) not in ("copy", "sum")]


def check(function: Any, arguments: Sequence[object], expected: torch.Tensor, tolerance: float = 1e-5) -> None:
    """On the current backend, and on the reference."""
    on_host = [x.cpu() if isinstance(x, torch.Tensor) else x for x in arguments]
    results = [function(*arguments).cpu()]
    with km.options(backend="reference"):
        results.append(function(*on_host))
    for actual in results:
        assert actual.shape == expected.shape
        if actual.is_floating_point():
            assert_close(actual[None], expected.cpu().double()[None], tolerance)
        else:
            assert torch.equal(actual, expected.cpu())
