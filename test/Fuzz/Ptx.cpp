// The input is a PTX module, or the body of a probe. It is loaded and run.

#include "../Simulator/Probe.h"

using mlir::kernel::simulator::test::Probe;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::StringRef input(reinterpret_cast<const char *>(data), size);
  Probe probe;
  probe.threads = 128;
  probe.sharedBytes = 16384;
  probe.wholePtx = input.contains(".entry") ? input.str() : "";
  if (probe.wholePtx.empty()) {
    probe.body = "// body";
    std::string frame = probe.ptx();
    probe.wholePtx = frame.replace(frame.find(probe.body), 7, input);
  }
  consumeError(probe.simulate({.instructionLimit = 1 << 12}).takeError());
  return 0;
}
