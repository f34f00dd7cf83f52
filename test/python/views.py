"""Tensors with drawn strides and addresses, in storage that shows stray accesses."""

import math

import torch
from oracle import BF16, F16, F32, FP8

MLIR_TYPES = {F16: "f16", BF16: "bf16", F32: "f32", FP8: "f8E4M3FN"}
BITS = {1: torch.int8, 2: torch.int16, 4: torch.int32}
MARGIN = 64


def bits(x):
    return x.view(BITS[x.element_size()])


def draw_view(rng, shape, dtype, *, tidy=0.5):
    """All its storage has every bit set, which is NaN in each type. With chance `tidy`, rows start on 16 bytes."""
    order = list(range(len(shape)))
    if rng.random() < 0.3:
        order[-2:] = reversed(order[-2:])
    elif rng.random() < 0.15:
        rng.shuffle(order)
    aligned = rng.random() < tidy
    strides, reach = [0] * len(shape), 1 if aligned else rng.choice([1, 1, 1, 1, 2, 3])
    for d in reversed(order):
        strides[d] = reach
        reach *= max(shape[d], 1)
        reach += -reach % 16 if aligned else rng.choice([0, 0, 1, 2, 4, 5])
    shift = 0 if aligned else rng.choice([0, 1, 2, 3, 4, 7])
    storage = torch.full((reach + 2 * MARGIN,), -1, dtype=BITS[dtype.itemsize])
    return storage.view(dtype).as_strided(shape, strides, MARGIN + shift)


def draw_filled(rng, values, **options):
    view = draw_view(rng, values.shape, values.dtype, **options)
    bits(view).copy_(bits(values))
    return view


def draw_integers(rng, shape, dtype, **options):
    return draw_filled(rng, torch.randint(-2, 3, shape).float().to(dtype), **options)


def spread(x, total):
    """The same values, with the last row `total` elements after the first. The gaps are never touched."""
    stride = total // (len(x) - 1) // 64 * 64
    storage = torch.empty(total + x[0].numel(), dtype=x.dtype)
    return storage.as_strided(x.shape, (stride, *x[0].stride())).copy_(x)


def assert_nothing_else_written(view):
    storage = torch.empty(0, dtype=BITS[view.element_size()]).set_(view.untyped_storage()).clone()
    storage.as_strided(view.shape, view.stride(), view.storage_offset()).fill_(-1)
    assert (storage == -1).all(), "wrote outside the output"


def describe(**tensors):
    return "; ".join(
        f"{name} {x.dtype} {list(x.shape)} strides {x.stride()} offset {x.storage_offset()}"
        for name, x in tensors.items()
        if torch.is_tensor(x)
    )


def memref(x, dynamic=()):
    """The type of a view, and the alignment that may be promised for it."""
    extents = "".join("?x" if d in dynamic else f"{n}x" for d, n in enumerate(x.shape))
    strides = ", ".join("1" if stride == 1 else "?" for stride in x.stride())
    steps = [x.storage_offset(), *(stride for stride in x.stride() if stride != 1)]
    alignment = math.gcd(16, *(step * x.element_size() for step in steps))
    return f"memref<{extents}{MLIR_TYPES[x.dtype]}, strided<[{strides}]>>", alignment
