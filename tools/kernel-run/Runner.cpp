#include "Runner.h"

#include "kernel-mlir/Runtime/Executable.h"
#include "kernel-mlir/Support/GpuTarget.h"
#include "kernel-mlir/Target/Compiler.h"
#include "kernel-mlir/Target/Reference.h"
#include "llvm/ADT/StringExtras.h"

#include <chrono>

using namespace llvm;

namespace mlir::kernel::run {

using runtime::Argument;

namespace {

class ReferenceRunner : public Runner {
public:
  explicit ReferenceRunner(std::unique_ptr<ReferenceFunction> function)
      : function(std::move(function)) {}

  std::string describe() const override {
    return (function->name() + " on the reference backend").str();
  }
  const runtime::Plan &plan() const override { return function->plan(); }

  Error run(MutableArrayRef<HostTensor> tensors) override {
    std::vector<Argument> arguments;
    for (HostTensor &tensor : tensors)
      arguments.push_back(tensor.argumentAt(uint64_t(tensor.bytes().data())));
    return function->run(arguments);
  }

  Expected<double> time(MutableArrayRef<HostTensor> tensors,
                        int calls) override {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i)
      if (Error error = run(tensors))
        return error;
    return std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                         start)
        .count();
  }

private:
  std::unique_ptr<ReferenceFunction> function;
};

/// Device copies of a call's tensors, and its workspace.
class DeviceCall {
public:
  explicit DeviceCall(runtime::Executable &executable)
      : executable(executable), driver(executable.driver()) {}
  ~DeviceCall() {
    for (uint64_t address : allocations)
      driver.deallocate(address);
  }

  Error upload(MutableArrayRef<HostTensor> tensors) {
    for (HostTensor &tensor : tensors) {
      ArrayRef<char> bytes = tensor.bytes();
      uint64_t &address = addresses.emplace_back();
      if (Error error = allocate(bytes.size(), address))
        return error;
      if (Error error =
              driver.copyToDevice(address, bytes.data(), bytes.size()))
        return error;
      arguments.push_back(tensor.argumentAt(address));
    }
    if (Error error =
            executable.workspaceBytes(arguments).moveInto(workspace.bytes))
      return error;
    return allocate(workspace.bytes, workspace.address);
  }

  Error launch(runtime::Stream stream) {
    return executable.run(arguments, workspace, stream);
  }

  Error download(MutableArrayRef<HostTensor> tensors) {
    if (Error error = driver.synchronize(nullptr))
      return error;
    for (auto [tensor, address] : zip(tensors, addresses))
      if (tensor.parameter().written)
        if (Error error = driver.copyToHost(tensor.bytes().data(), address,
                                            tensor.bytes().size()))
          return error;
    return Error::success();
  }

private:
  /// As aligned as any parameter can ask.
  Error allocate(size_t bytes, uint64_t &address) {
    constexpr size_t alignment = 1024;
    if (Error error = driver.allocate(bytes + alignment).moveInto(address))
      return error;
    allocations.push_back(address);
    address = alignTo(address, alignment);
    return Error::success();
  }

  runtime::Executable &executable;
  runtime::Driver &driver;
  std::vector<uint64_t> allocations, addresses;
  std::vector<Argument> arguments;
  runtime::Workspace workspace;
};

class DeviceRunner : public Runner {
public:
  DeviceRunner(std::unique_ptr<runtime::Executable> executable,
               std::string target)
      : executable(std::move(executable)), target(std::move(target)) {}

  std::string describe() const override {
    return executable->plan().name + " for " + target + " on " +
           executable->driver().device().name;
  }
  const runtime::Plan &plan() const override { return executable->plan(); }

  Error run(MutableArrayRef<HostTensor> tensors) override {
    DeviceCall call(*executable);
    if (Error error = call.upload(tensors))
      return error;
    if (Error error = call.launch(nullptr))
      return error;
    return call.download(tensors);
  }

  Expected<double> time(MutableArrayRef<HostTensor> tensors,
                        int calls) override {
    DeviceCall call(*executable);
    if (Error error = call.upload(tensors))
      return error;
    return executable->driver().time([&](runtime::Stream stream) -> Error {
      for (int i = 0; i < calls; ++i)
        if (Error error = call.launch(stream))
          return error;
      return Error::success();
    });
  }

private:
  std::unique_ptr<runtime::Executable> executable;
  std::string target;
};

} // namespace

Expected<std::unique_ptr<Runner>> Runner::onReference(MemoryBufferRef source,
                                                      StringRef name) {
  if (runtime::Bundle::hasMagic(source.getBuffer()))
    return createStringError("the reference backend needs the .mlir file that "
                             "the bundle came from; name it with --reference");
  auto functions = ReferenceFunction::compile(source.getBuffer(),
                                              source.getBufferIdentifier());
  if (!functions)
    return functions.takeError();
  SmallVector<StringRef> names;
  for (std::unique_ptr<ReferenceFunction> &function : *functions) {
    if (function->name() == name || (name.empty() && functions->size() == 1))
      return std::make_unique<ReferenceRunner>(std::move(function));
    names.push_back(function->name());
  }
  return createStringError("choose a function with --function; they are " +
                           join(names, ", "));
}

/// A bundle's programs for one target, or all of them.
static Expected<runtime::Bundle> readBundle(StringRef bytes, StringRef target) {
  Expected<runtime::Bundle> bundle = runtime::Bundle::parse(bytes);
  if (!bundle || target.empty())
    return bundle;
  Expected<const GpuTarget &> gpu = GpuTarget::lookup(target);
  if (!gpu)
    return gpu.takeError();
  erase_if(bundle->programs, [&](const runtime::Program &program) {
    return program.target != gpu->name;
  });
  if (bundle->programs.empty())
    return createStringError("the bundle has no code for " + gpu->name);
  return bundle;
}

Expected<std::unique_ptr<Runner>> Runner::onDevice(MemoryBufferRef file,
                                                   StringRef function,
                                                   StringRef target,
                                                   runtime::Driver &driver) {
  runtime::Bundle bundle;
  runtime::ImageSource images;
  if (runtime::Bundle::hasMagic(file.getBuffer())) {
    if (Error error = readBundle(file.getBuffer(), target).moveInto(bundle))
      return error;
  } else {
    if (target.empty())
      if (Error error =
              runtime::defaultTarget(driver.device()).moveInto(target))
        return error;
    std::shared_ptr<Compilation> compilation;
    // The simulator's reports name the source lines.
    bool lineInfo = driver.checksMemory();
    if (Error error =
            Compilation::create(
                file.getBuffer(),
                {target.str(), file.getBufferIdentifier().str(), lineInfo})
                .moveInto(compilation))
      return error;
    errs() << compilation->remarks();
    bundle.programs = compilation->programs();
    images = [compilation](StringRef kernel) {
      return compilation->image(kernel);
    };
  }
  Expected<const runtime::Program &> program =
      bundle.select(function, driver.device());
  if (!program)
    return program.takeError();
  auto executable = runtime::Executable::create(*program, driver, images);
  if (!executable)
    return executable.takeError();
  return std::make_unique<DeviceRunner>(std::move(*executable),
                                        program->target);
}

} // namespace mlir::kernel::run
