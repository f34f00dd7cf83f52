// The tools' `main` functions, for a project that adds op families to them with
// `addFamilies`. They have flags of the same names, so a process calls only
// one.

#ifndef KERNEL_MLIR_TOOLS_H
#define KERNEL_MLIR_TOOLS_H

namespace mlir::kernel {

/// In the library `KernelOptMain`.
int kernelOptMain(int argc, char **argv);
/// In the library `KernelRunMain`.
int kernelRunMain(int argc, char **argv);
/// In the library `KernelLspServerMain`.
int kernelLspServerMain(int argc, char **argv);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_TOOLS_H
