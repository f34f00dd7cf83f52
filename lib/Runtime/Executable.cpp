#include "kernel-mlir/Runtime/Executable.h"

#include "Constants.h"
#include "Evaluation.h"
#include "Targets.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <atomic>
#include <mutex>

using namespace llvm;

namespace mlir::kernel::runtime {

namespace {
/// A direct-mapped cache. A model's layers share one executable, so it has room
/// for the weights of each.
class TensorMapCache {
public:
  Error fill(Driver &driver, Evaluation &call) {
    if (call.maps.empty())
      return Error::success();
    std::lock_guard lock(mutex);
    entries.resize(1 << indexBits);
    for (auto &[spec, firstWord] : call.maps) {
      Entry &entry = entries[indexOf(spec)];
      if (entry.spec != spec) {
        entry.spec.reset();
        if (Error error = spec.verify())
          return make_error<ArgumentError>(toString(std::move(error)));
        if (Error error = driver.encodeTensorMap(spec, entry.map))
          return error;
        entry.spec = spec;
      }
      memcpy(&call.words[firstWord], &entry.map, sizeof entry.map);
    }
    return Error::success();
  }

private:
  static constexpr unsigned indexBits = 8;

  static size_t indexOf(const TensorMapSpec &spec) {
    uint64_t key = spec.address + spec.extents[0] * 131 + spec.extents[1] * 7 +
                   spec.box[0] + spec.box[1];
    return key * 0x9e3779b97f4a7c15 >> (64 - indexBits);
  }

  struct Entry {
    TensorMap map;
    std::optional<TensorMapSpec> spec;
  };
  std::mutex mutex;
  std::vector<Entry> entries;
};

struct Kernel {
  std::string name;
  Dim3 cluster;
  std::unique_ptr<LoadedKernel> code;
  /// Publishes the members above to threads that do not take the lock.
  std::atomic<bool> loaded;
  std::mutex loading;
};

/// What a launch needs that no argument changes.
struct LaunchSite {
  Kernel *kernel;
  std::vector<uint32_t> parameterBytes;
};
} // namespace

struct Executable::State {
  Program program;
  Driver &driver;
  ImageSource source;
  bool checksMemory, isHopper;

  bool readsLargestCluster = false;
  std::vector<Kernel> kernels = {};
  std::vector<LaunchSite> sites = {};
  /// The driver may assemble several kernels at once, but `source` is asked
  /// for one at a time.
  std::mutex asking = {};
  TensorMapCache tensorMaps = {};
  DeviceConstants constants{driver};

  Error load(Kernel &kernel);
  /// Launches nothing unless every kernel loads and suits the context.
  Error launch(Evaluation &call, ArrayRef<Argument> arguments,
               ContextLimits limits, Stream stream, bool overlap);
  ContextLimits forTarget(ContextLimits limits) const {
    return {limits.smCount, isHopper ? limits.largestCluster : 1};
  }
  ContextLimits limits(Stream stream) const {
    return forTarget(driver.limits(stream));
  }
  /// A stand-in address serves when there is no workspace to ask about.
  Error evaluate(Evaluation &call, ArrayRef<Argument> arguments,
                 ContextLimits limits, uint64_t workspace = 0) const {
    call.constants = constants.addresses();
    return call.run(program.plan, arguments, limits,
                    workspace ? workspace : Plan::workspaceAlignment);
  }
};

Error Executable::State::load(Kernel &kernel) {
  if (kernel.loaded.load(std::memory_order_acquire))
    return Error::success();
  std::lock_guard lock(kernel.loading);
  if (kernel.loaded)
    return Error::success();

  const KernelImage *held = program.findImage(kernel.name);
  if (!held && !source)
    return createStringError("there is no code for kernel '" + kernel.name +
                             "' of '" + program.plan.name + "'");
  std::unique_lock turn(asking);
  Expected<KernelImage> image = held ? *held : source(kernel.name);
  turn.unlock();
  if (!image)
    return image.takeError();
  const DeviceInfo &device = driver.device();
  if (image->sharedBytes > uint32_t(device.sharedBytes))
    return make_error<ArgumentError>(
        formatv("kernel '{0}' for {1} needs {2} bytes of shared memory; {3} "
                "has {4}; compile for the device's own target",
                kernel.name, program.target, image->sharedBytes,
                describe(device), device.sharedBytes));
  if (is_contained(image->block, 0U) || is_contained(image->cluster, 0U))
    return createStringError("kernel '" + kernel.name +
                             "' has an empty block or cluster");

  if (device.driverVersion)
    image->ptx = adaptToAssembler(image->ptx, device.driverVersion);
  Expected<std::unique_ptr<LoadedKernel>> code = driver.load(*image);
  if (!code)
    return code.takeError();
  kernel.code = std::move(*code);
  kernel.cluster = image->cluster;
  kernel.loaded.store(true, std::memory_order_release);
  return Error::success();
}

Expected<std::unique_ptr<Executable>>
Executable::create(Program program, Driver &driver, ImageSource source) {
  if (Error error = program.plan.verify())
    return error;
  Expected<const GpuTarget &> target = GpuTarget::lookup(program.target);
  if (!target)
    return target.takeError();
  const DeviceInfo &device = driver.device();
  if (!runsOn(*target, device)) {
    Expected<StringRef> wanted = defaultTarget(device);
    if (!wanted)
      return wanted.takeError();
    return make_error<ArgumentError>(describe(device) +
                                     " cannot run code for " + target->name +
                                     "; its target is " + *wanted);
  }

  std::unique_ptr<State> state(
      new State{std::move(program), driver, std::move(source),
                driver.checksMemory(), target->isHopper()});
  if (Error error = state->constants.take(state->program))
    return error;
  const Plan &plan = state->program.plan;
  state->readsLargestCluster = any_of(plan.instructions, [](Instruction each) {
    return each.opcode == Opcode::LargestCluster;
  });
  std::vector<std::string> names = plan.kernelNames();
  state->kernels = std::vector<Kernel>(names.size());
  for (auto [kernel, name] : zip(state->kernels, names))
    kernel.name = name;
  for (const Launch &launch : plan.launches) {
    LaunchSite &site = state->sites.emplace_back();
    site.kernel = &state->kernels[find(names, launch.kernel) - names.begin()];
    for (auto [kind, index] : launch.operands)
      site.parameterBytes.push_back(kind == LaunchOperand::TensorMap
                                        ? sizeof(TensorMap)
                                    : kind == LaunchOperand::I64 ? 8
                                                                 : 4);
  }
  return std::unique_ptr<Executable>(new Executable(std::move(state)));
}

Executable::Executable(std::unique_ptr<State> state)
    : state(std::move(state)) {}

Executable::~Executable() = default;

const Plan &Executable::plan() const { return state->program.plan; }

Driver &Executable::driver() const { return state->driver; }

Error Executable::load(StringRef name) {
  for (Kernel &kernel : state->kernels)
    if (kernel.name == name)
      return state->load(kernel);
  return createStringError("'" + plan().name + "' launches no kernel named '" +
                           name + "'");
}

Error Executable::loadAll() {
  for (Kernel &kernel : state->kernels)
    if (Error error = state->load(kernel))
      return error;
  return Error::success();
}

Expected<uint64_t>
Executable::workspaceBytes(ArrayRef<Argument> arguments) const {
  Evaluation call;
  ContextLimits current = state->limits(nullptr);
  if (Error error = state->evaluate(call, arguments, current))
    return error;

  // The call may come on a stream of another context. `run` can then fall back
  // on the whole device's SM count, but must keep to that context's clusters.
  uint64_t bytes = call.workspaceBytes;
  ContextLimits whole = state->forTarget(ContextLimits::of(driver().device()));
  if (!state->readsLargestCluster)
    whole.largestCluster = current.largestCluster = 1;
  for (; whole.largestCluster; whole.largestCluster /= 2) {
    Evaluation other;
    if (whole != current &&
        !errorToBool(state->evaluate(other, arguments, whole)))
      bytes = std::max(bytes, other.workspaceBytes);
  }
  return bytes;
}

Expected<std::vector<std::string>>
Executable::kernelsFor(ArrayRef<Argument> arguments) const {
  Evaluation call;
  if (Error error = state->evaluate(call, arguments, state->limits(nullptr)))
    return error;
  std::vector<std::string> names;
  for (const Evaluation::Step &step : call.steps)
    names.push_back(plan().launches[step.launch].kernel);
  return names;
}

static std::vector<MemoryRange> describeMemory(const Plan &plan,
                                               ArrayRef<Argument> arguments,
                                               const Evaluation &call) {
  std::vector<MemoryRange> ranges;
  for (auto [parameter, argument] : zip(plan.parameters, arguments))
    if (!argument.isScalar)
      ranges.push_back(
          {parameter.name, argument.address, byteWidth(argument.type),
           to_vector<4>(argument.extents), to_vector<4>(argument.strides),
           parameter.written, /*isWorkspace=*/false});
  for (auto [index, buffer] : enumerate(call.buffers))
    ranges.push_back({"workspace buffer " + std::to_string(index),
                      buffer.address,
                      1,
                      {int64_t(buffer.bytes)},
                      {1},
                      /*writable=*/true,
                      /*isWorkspace=*/true});
  return ranges;
}

Error Executable::State::launch(Evaluation &call, ArrayRef<Argument> arguments,
                                ContextLimits limits, Stream stream,
                                bool overlap) {
  for (const Evaluation::Step &step : call.steps) {
    Kernel &kernel = *sites[step.launch].kernel;
    if (Error error = load(kernel))
      return error;
    // Whether more than the portable size fits is for the driver to say.
    uint32_t blocks = kernel.cluster[0] * kernel.cluster[1] * kernel.cluster[2];
    if (limits.largestCluster < ContextLimits::portableCluster &&
        blocks > uint32_t(limits.largestCluster))
      return make_error<ArgumentError>(
          formatv("kernel '{0}' has clusters of {1} blocks; the stream's "
                  "context, with {2} SMs, can run at most {3}; choose a "
                  "smaller cluster, or a larger context",
                  kernel.name, blocks, limits.smCount, limits.largestCluster));
    for (auto [extent, cluster] : zip(step.grid, kernel.cluster))
      if (extent % cluster)
        return createStringError(
            formatv("kernel '{0}' has a grid extent of {1}, which its "
                    "cluster's {2} does not divide",
                    kernel.name, extent, cluster));
  }
  if (Error error = tensorMaps.fill(driver, call))
    return error;
  std::vector<MemoryRange> memory;
  if (checksMemory) {
    memory = describeMemory(program.plan, arguments, call);
    constants.describe(memory);
  }

  std::unique_ptr<CallRecord> record;
  for (const Evaluation::Step &step : call.steps) {
    const LaunchSite &site = sites[step.launch];
    SmallVector<void *, 128> parameters;
    uint64_t *word = call.words.data() + step.firstWord;
    for (uint32_t bytes : site.parameterBytes) {
      parameters.push_back(word);
      word += divideCeil(bytes, sizeof *word);
    }
    bool dependent =
        overlap && isHopper && program.plan.launches[step.launch].dependent;
    if (Error error = driver.launch(*site.kernel->code,
                                    {step.grid, dependent, stream, parameters,
                                     site.parameterBytes, memory, &record,
                                     /*endsCall=*/&step == &call.steps.back()}))
      return error;
  }
  return Error::success();
}

Error Executable::run(ArrayRef<Argument> arguments, Workspace workspace,
                      Stream stream, bool overlap) {
  if (workspace.address % Plan::workspaceAlignment)
    return make_error<ArgumentError>(
        formatv("the workspace is at {0:x}; it must be aligned to {1} bytes",
                workspace.address, Plan::workspaceAlignment));
  Evaluation call;
  call.hasRealAddresses = true;
  ContextLimits limits = state->limits(stream);
  if (Error error = state->evaluate(call, arguments, limits, workspace.address))
    return error;
  uint64_t available = workspace.address ? workspace.bytes : 0;
  // The workspace may have been sized in another context. A plan for the whole
  // device fits in it, and is only slower here.
  int allSms = driver().device().smCount;
  if (call.workspaceBytes > available && limits.smCount != allSms) {
    call = {};
    call.hasRealAddresses = true;
    if (Error error =
            state->evaluate(call, arguments, {allSms, limits.largestCluster},
                            workspace.address))
      return error;
  }
  if (call.workspaceBytes > available)
    return make_error<ArgumentError>(
        formatv("the workspace has {0} bytes; this call needs {1}", available,
                call.workspaceBytes));
  return state->launch(call, arguments, limits, stream, overlap);
}

Expected<uint64_t> Executable::runOrAsk(ArrayRef<Argument> arguments,
                                        Stream stream, bool overlap) {
  Evaluation call;
  call.hasRealAddresses = true;
  ContextLimits limits = state->limits(stream);
  if (Error error = state->evaluate(call, arguments, limits))
    return error;
  if (!call.workspaceBytes)
    if (Error error = state->launch(call, arguments, limits, stream, overlap))
      return error;
  return call.workspaceBytes;
}

Error Executable::runAllocating(ArrayRef<Argument> arguments, Stream stream,
                                bool overlap) {
  Workspace workspace;
  if (Error error =
          runOrAsk(arguments, stream, overlap).moveInto(workspace.bytes))
    return error;
  if (!workspace.bytes)
    return Error::success();
  if (Error error = driver()
                        .allocateOn(stream, workspace.bytes)
                        .moveInto(workspace.address))
    return error;
  Error error = run(arguments, workspace, stream, overlap);
  return joinErrors(std::move(error),
                    driver().deallocateOn(stream, workspace.address));
}

} // namespace mlir::kernel::runtime
