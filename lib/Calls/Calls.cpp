// What code from `--kernel-to-calls` calls.

#pragma GCC visibility push(default)
#include "kernel-mlir-c/Calls.h"
#pragma GCC visibility pop

#include "kernel-mlir/Runtime/Executable.h"
#include "kernel-mlir/Simulator/Simulator.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/raw_ostream.h"

#include <atomic>
#include <bit>
#include <mutex>

using namespace llvm;
using namespace mlir::kernel;
using namespace mlir::kernel::runtime;

namespace {

/// One op of the host's program. It lasts as long as the process.
class Site {
public:
  Error read(StringRef bytes, bool simulate) {
    Expected<Bundle> bundle = Bundle::parse(bytes);
    if (!bundle)
      return bundle.takeError();
    if (bundle->programs.size() != 1)
      return createStringError("a call's bundle must hold one program");
    program = std::move(bundle->programs.front());
    if (!simulate)
      return Error::success();
    return simulator::createSimulator({program.target}).moveInto(simulated);
  }

  Error call(const int64_t *words) {
    std::scoped_lock lock(mutex);
    if (!waiting) {
      Expected<Executable &> executable =
          executableOn(simulated ? *simulated : getCudaDriver());
      if (!executable)
        return executable.takeError();
      waiting = &*executable;
    }
    SmallVector<Argument, 16> arguments = unpack(words);
    Expected<uint64_t> bytes = waiting->workspaceBytes(arguments);
    if (!bytes)
      return bytes.takeError();
    Driver &driver = waiting->driver();
    if (*bytes > workspace.bytes) {
      if (workspace.bytes)
        driver.deallocate(std::exchange(workspace, {}).address);
      if (Error error = driver.allocate(*bytes).moveInto(workspace.address))
        return error;
      workspace.bytes = *bytes;
    }
    if (Error error = waiting->run(arguments, workspace))
      return error;
    // The host's next op may read the result.
    return driver.synchronize(nullptr);
  }

  Error enqueue(const int64_t *words, Stream stream) {
    std::unique_lock lock(mutex);
    Expected<Executable &> executable =
        executableOn(simulated ? *simulated : getCudaDriverOf(stream));
    lock.unlock();
    if (!executable)
      return executable.takeError();
    // Loading can wait for the GPU, so no later shape may be left to need it.
    if (!simulated)
      if (Error error = executable->loadAll())
        return error;
    return executable->runAllocating(unpack(words), stream);
  }

private:
  Expected<Executable &> executableOn(Expected<Driver &> driver) {
    if (!driver)
      return driver.takeError();
    std::unique_ptr<Executable> &executable = executables[&*driver];
    if (!executable)
      if (Error error =
              Executable::create(program, *driver).moveInto(executable))
        return error;
    return *executable;
  }

  SmallVector<Argument, 16> unpack(const int64_t *words) const {
    SmallVector<Argument, 16> arguments;
    for (const Parameter &parameter : program.plan.parameters) {
      size_t rank = parameter.extents.size();
      arguments.push_back(
          parameter.isScalar
              ? Argument::scalar(std::bit_cast<float>(uint32_t(*words)))
              : Argument::tensor(parameter.type, *words, {words + 1, rank},
                                 {words + 1 + rank, rank}));
      words += 1 + 2 * rank;
    }
    return arguments;
  }

  Program program;
  std::unique_ptr<Driver> simulated;
  /// Guards the members below.
  std::mutex mutex;
  DenseMap<Driver *, std::unique_ptr<Executable>> executables;
  /// For calls that wait. Those that do not could be on several streams at
  /// once.
  Executable *waiting = nullptr;
  Workspace workspace;
};

Expected<Site &> siteOf(void **handle, StringRef bundle, bool simulate) {
  std::atomic_ref shared(*handle);
  void *known = shared.load();
  if (!known) {
    auto fresh = std::make_unique<Site>();
    if (Error error = fresh->read(bundle, simulate))
      return error;
    if (shared.compare_exchange_strong(known, fresh.get()))
      known = fresh.release();
  }
  return *static_cast<Site *>(known);
}

int64_t statusOf(Error error) {
  if (!error)
    return 0;
  errs() << "kernel-mlir: " << toString(std::move(error)) << "\n";
  return 1;
}

} // namespace

int64_t kernelMlirCall(void **handle, const char *bundle, int64_t bundleBytes,
                       const int64_t *words, int64_t simulate) {
  Expected<Site &> site =
      siteOf(handle, StringRef(bundle, bundleBytes), simulate);
  return statusOf(site ? site->call(words) : site.takeError());
}

int64_t kernelMlirEnqueue(void **handle, const char *bundle,
                          int64_t bundleBytes, const int64_t *words,
                          int64_t simulate, void *stream) {
  Expected<Site &> site =
      siteOf(handle, StringRef(bundle, bundleBytes), simulate);
  return statusOf(site ? site->enqueue(words, stream) : site.takeError());
}
