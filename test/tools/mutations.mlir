// Damaged examples are refused with a message, or run as the reference does.

// RUN: %python %S/Inputs/mutate.py 40 1 simulator %examples/activation.mlir %examples/new_activation.mlir \
// RUN:   %examples/gemm.mlir %examples/mlp.mlir
