// Runs NVIDIA's assembler, for those who want machine code ahead of time.

#include "kernel-mlir/Target/Compiler.h"
#include "kernel-mlir/Target/GpuTarget.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;

static Expected<std::string> findAssembler() {
  if (ErrorOr<std::string> path = sys::findProgramByName("ptxas"))
    return *path;
  for (const char *variable : {"CUDA_HOME", "CUDA_PATH"}) {
    std::string path =
        sys::Process::GetEnv(variable).value_or("/usr/local/cuda") +
        "/bin/ptxas";
    if (sys::fs::can_execute(path))
      return path;
  }
  return createStringError(
      "a cubin needs ptxas, which is not on the PATH or under CUDA_HOME; "
      "install the CUDA toolkit, or emit PTX, which the driver assembles");
}

namespace {
struct TemporaryFile {
  Error create(StringRef suffix) {
    if (std::error_code code =
            sys::fs::createTemporaryFile("kernel-mlir", suffix, path))
      return createFileError("a temporary file", code);
    remover.setFile(path);
    return Error::success();
  }

  Expected<std::string> read() const {
    ErrorOr<std::unique_ptr<MemoryBuffer>> file = MemoryBuffer::getFile(path);
    if (!file)
      return createFileError(path, file.getError());
    return (*file)->getBuffer().str();
  }

  SmallString<128> path;
  FileRemover remover;
};
} // namespace

Expected<std::string> mlir::kernel::assemble(llvm::StringRef ptx,
                                             llvm::StringRef target,
                                             std::string *report) {
  Expected<const GpuTarget &> gpu = GpuTarget::lookup(target);
  if (!gpu)
    return gpu.takeError();
  Expected<std::string> assembler = findAssembler();
  if (!assembler)
    return assembler.takeError();

  TemporaryFile input, output, log;
  for (auto [file, suffix] :
       {std::pair(&input, "ptx"), std::pair(&output, "cubin"),
        std::pair(&log, "log")})
    if (Error error = file->create(suffix))
      return error;
  if (Error error = writeToOutput(input.path, [&](raw_ostream &stream) {
        stream << ptx;
        return Error::success();
      }))
    return error;

  int status = sys::ExecuteAndWait(
      *assembler,
      {*assembler, "-v", "-arch", gpu->name, "-o", output.path, input.path},
      std::nullopt, {StringRef(), log.path, log.path});
  Expected<std::string> messages = log.read();
  if (!messages)
    return messages.takeError();
  if (status != 0)
    return createStringError("ptxas failed:\n" + *messages);
  if (report)
    *report = std::move(*messages);
  return output.read();
}
