// Damaged modules are refused with a message, or run as the reference does.

// RUN: %python %S/Inputs/mutate.py 80 0 %examples/*.mlir
// RUN: %python %S/Inputs/mutate.py 60 0 %S/../Dialect/Kernel/experts.mlir %S/../Dialect/Kernel/layer.mlir \
// RUN:   %S/../Dialect/Kernel/rows.mlir
// RUN: %python %S/Inputs/mutate.py 60 0 %S/../conformance/exported/*.rows.mlir \
// RUN:   %S/../conformance/forms/[cfmrsz]*.mlir
