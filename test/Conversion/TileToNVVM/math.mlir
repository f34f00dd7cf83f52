// Each math op that a region may use, against the C library: on a sweep, and
// at zeros, infinities, NaN and very large and small values.

// RUN: %python %S/Inputs/math_ops.py
