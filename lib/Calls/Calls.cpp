// What code from `--kernel-to-calls` calls. A host with streams or an allocator
// of its own defines `kernelMlirCall` itself.

#include "kernel-mlir/Runtime/Executable.h"
#include "kernel-mlir/Simulator/Simulator.h"
#include "llvm/Support/raw_ostream.h"

#include <bit>
#include <mutex>

using namespace llvm;
using namespace mlir::kernel;
using namespace mlir::kernel::runtime;

namespace {

/// One op of the host's program. It lasts as long as the process.
class Site {
public:
  Error load(StringRef bytes, bool simulate) {
    Expected<Bundle> bundle = Bundle::parse(bytes);
    if (!bundle)
      return bundle.takeError();
    if (bundle->programs.size() != 1)
      return createStringError("a call's bundle must hold one program");
    Program &program = bundle->programs.front();
    if (simulate)
      if (Error error =
              simulator::createSimulator({program.target}).moveInto(simulated))
        return error;
    Expected<Driver &> driver = simulate ? *simulated : getCudaDriver();
    if (!driver)
      return driver.takeError();
    return Executable::create(std::move(program), *driver).moveInto(executable);
  }

  Error call(const int64_t *words) {
    SmallVector<Argument, 16> arguments;
    for (const Parameter &parameter : executable->plan().parameters) {
      size_t rank = parameter.extents.size();
      arguments.push_back(
          parameter.isScalar
              ? Argument::scalar(std::bit_cast<float>(uint32_t(*words)))
              : Argument::tensor(parameter.type, *words, {words + 1, rank},
                                 {words + 1 + rank, rank}));
      words += 1 + 2 * rank;
    }
    Expected<uint64_t> bytes = executable->workspaceBytes(arguments);
    if (!bytes)
      return bytes.takeError();
    Driver &driver = executable->driver();
    if (*bytes > workspace.bytes) {
      if (workspace.bytes)
        driver.deallocate(std::exchange(workspace, {}).address);
      if (Error error = driver.allocate(*bytes).moveInto(workspace.address))
        return error;
      workspace.bytes = *bytes;
    }
    if (Error error = executable->run(arguments, workspace))
      return error;
    // The host's next op may read the result.
    return driver.synchronize(nullptr);
  }

private:
  std::unique_ptr<Driver> simulated;
  std::unique_ptr<Executable> executable;
  Workspace workspace;
};

Error call(Site *&site, StringRef bundle, const int64_t *words, bool simulate) {
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  if (!site) {
    auto fresh = std::make_unique<Site>();
    if (Error error = fresh->load(bundle, simulate))
      return error;
    site = fresh.release();
  }
  return site->call(words);
}

} // namespace

/// `handle` is a word of the caller's, at first null. `words` has the bits of
/// each scalar, and the address, extents and strides of each tensor. Returns 0,
/// or prints why the call failed.
extern "C" __attribute__((visibility("default"))) int64_t
kernelMlirCall(void **handle, const char *bundle, int64_t bundleBytes,
               const int64_t *words, int64_t simulate) {
  auto *site = static_cast<Site *>(*handle);
  Error error = call(site, StringRef(bundle, bundleBytes), words, simulate);
  *handle = site;
  if (!error)
    return 0;
  errs() << "kernel-mlir: " << toString(std::move(error)) << "\n";
  return 1;
}
