#include "Resources.h"

#include "kernel-mlir/Support/GpuTarget.h"
#include "kernel-mlir/Target/Compiler.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::kernel {

/// The number before `label` in ptxas's report.
static std::optional<int> numberBefore(StringRef report, StringRef label) {
  int number = 0;
  if (!report.contains(label) ||
      report.split(label).first.rsplit(' ').second.getAsInteger(10, number))
    return std::nullopt;
  return number;
}

static int blocksPerSm(const GpuTarget &target, int threads, int registers,
                       int sharedBytes) {
  // Each of four partitions has its own registers, handed out 8 at a time.
  constexpr int partitions = 4, registersPerLane = 512;
  int warps = (threads + 31) / 32;
  int warpsByRegisters =
      partitions * (registersPerLane / int(llvm::alignTo(registers, 8)));
  int reserved = target.capability >= 80 ? 1024 : 0;
  return std::min(
      {warpsByRegisters / warps, target.threadsPerSm / 32 / warps,
       (target.sharedBytes + reserved) / std::max(sharedBytes + reserved, 1)});
}

static llvm::Error printKernel(const runtime::KernelImage &image,
                               const GpuTarget &target, raw_ostream &stream) {
  std::string report;
  if (llvm::Error error = assemble(image.ptx, target.name, &report).takeError())
    return error;
  // An earlier note may speak of registers too.
  std::optional<int> registers =
      numberBefore(StringRef(report).split(": Used").second, " registers");
  std::optional<int> spills = numberBefore(report, " bytes spill stores");
  std::optional<int> stack = numberBefore(report, " bytes stack frame");
  if (!registers || !spills || !stack)
    return llvm::createStringError("cannot read ptxas's report:\n" + report);
  int threads = int(image.block[0] * image.block[1] * image.block[2]);
  int shared =
      int(image.sharedBytes) + numberBefore(report, " bytes smem").value_or(0);
  stream << llvm::formatv(
      "{0} ({1})\n  threads: {2}\n  blocks per cluster: {3}\n"
      "  shared bytes: {4}\n  registers: {5}\n  stack bytes: {6}\n"
      "  spilled bytes: {7}\n  blocks per multiprocessor: {8}\n",
      image.name, target.name, threads,
      image.cluster[0] * image.cluster[1] * image.cluster[2], shared,
      *registers, *stack, *spills,
      blocksPerSm(target, threads, std::max(*registers, 1), shared));
  // Serialised wgmma and an ignored setmaxnreg are mere notes to ptxas.
  for (StringRef line : llvm::split(report, '\n'))
    if (line.contains("(C75") || line.starts_with("ptxas warning"))
      stream << "  warning: " << line.split(": ").second << "\n";
  return llvm::Error::success();
}

llvm::Error printResources(const runtime::Bundle &bundle, raw_ostream &stream) {
  for (const runtime::Program &program : bundle.programs) {
    llvm::Expected<const GpuTarget &> target =
        GpuTarget::lookup(program.target);
    if (!target)
      return target.takeError();
    for (const runtime::KernelImage &image : program.images)
      if (llvm::Error error = printKernel(image, *target, stream))
        return error;
  }
  return llvm::Error::success();
}

} // namespace mlir::kernel
