"""A module of helpers, for kernels in other modules to call."""

import triton
import triton.language as tl

OFFSET = tl.constexpr(7)


@triton.jit
def shifted(x):
    return x + OFFSET


@triton.jit
def twice_shifted(x, FACTOR: tl.constexpr):
    return shifted(shifted(x)) * FACTOR, x


@triton.jit
def sign(x):
    if x < 0:
        return -1
    if x == 0:
        return 0
    return 1


@triton.jit(noinline=True)
def squared(x):
    return x * x
