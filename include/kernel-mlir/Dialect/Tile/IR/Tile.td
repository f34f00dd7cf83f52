#ifndef KERNEL_MLIR_DIALECT_TILE_IR_TILE_TD
#define KERNEL_MLIR_DIALECT_TILE_IR_TILE_TD

include "kernel-mlir/Dialect/Tile/IR/StructureOps.td"
include "kernel-mlir/Dialect/Tile/IR/MemoryOps.td"
include "kernel-mlir/Dialect/Tile/IR/AtomicOps.td"
include "kernel-mlir/Dialect/Tile/IR/ShapeOps.td"
include "kernel-mlir/Dialect/Tile/IR/MatrixOps.td"
include "kernel-mlir/Dialect/Tile/IR/OrderOps.td"
include "kernel-mlir/Dialect/Tile/IR/AssemblyOps.td"
include "kernel-mlir/Dialect/Tile/IR/DebugOps.td"

#endif // KERNEL_MLIR_DIALECT_TILE_IR_TILE_TD
