"""absurd.py NAME: prints a module that is past one of the compiler's limits."""

import sys


def activation(type: str = "memref<?x256xf16>", op: str = "math.exp", length: int = 1) -> str:
    steps = "".join(f"%v{i + 1} = {op} %v{i} : f32\n" for i in range(length))
    return f"""func.func @f(%x: {type}) {{
      kernel.activation ins(%x : {type}) outs(%x : {type}) body {{
      ^bb0(%v0: f32):
        {steps} kernel.yield %v{length} : f32
      }}
      return
    }}"""


DEEP = 100_000
MODULES = {
    "brackets": "#a = " + "[" * DEEP + "]" * DEEP,
    "types": "!a = " + "tuple<" * DEEP + ">" * DEEP,
    "regions": "module {" * DEEP + "}" * DEEP,
    "operators": "#a = affine_map<(d0) -> (" + "-" * DEEP + "d0)>",
    "dimensions": activation("memref<" + "1x" * DEEP + "f16>"),
    "aliases": "#a0 = 1\n" + "".join(f"#a{i + 1} = [#a{i}]\n" for i in range(DEEP)),
    "doubling": "#a0 = 1\n" + "".join(f"#a{i + 1} = [#a{i}, #a{i}]\n" for i in range(60)),
    "rank": activation("memref<" + "?x" * 16 + "8xf16>"),
    "extents": activation("memref<4294967296x4294967296xf16>"),
    "strides": activation("memref<4x8xf16, strided<[4611686018427387904, 1]>>"),
    "length": activation(op="math.sin", length=200),
    # Within every limit, though a careless count would say otherwise.
    "long": "// " + "(" * DEEP + f'\n#a = ["{"[" * DEEP}", {"-1, " * DEEP}0]\n' + activation(length=20),
}
print(MODULES[sys.argv[1]])
