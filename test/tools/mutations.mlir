// Damaged examples are refused with a message, or run as the reference does.

// RUN: %python %S/Inputs/mutate.py 80 0 %examples/*.mlir
