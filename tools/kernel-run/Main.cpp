// Runs a function of kernel ops, or a bundle, on generated or given data.

#include "../Flags.h"
#include "Check.h"
#include "Inputs.h"
#include "Npy.h"
#include "Runner.h"
#include "kernel-mlir/Runtime/Bundle.h"
#include "kernel-mlir/Simulator/Simulator.h"
#include "kernel-mlir/Support/GpuTarget.h"
#include "kernel-mlir/Tools.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace mlir::kernel;
using namespace mlir::kernel::run;

namespace {

enum class Backend { Cuda, Simulator, Reference };

/// Not globals, since the shared library holds every tool.
struct Flags {
  cl::OptionCategory category{"Options"};
  cl::opt<std::string> path{cl::Positional, cl::Required,
                            cl::desc("<.mlir file or bundle>"),
                            cl::cat(category)};
  cl::opt<std::string> backendName{
      "backend", cl::cat(category), cl::value_desc("name"),
      cl::desc(
          "cuda, simulator or reference; by default the GPU if there is one")};
  cl::opt<std::string> target{
      "target", cl::cat(category), cl::value_desc("sm_XX"),
      cl::desc("The GPU to compile for; by default the device's own")};
  cl::opt<std::string> functionName{
      "function", cl::cat(category), cl::value_desc("name"),
      cl::desc("Which function to run, if there are several")};
  cl::list<std::string> extentFlags{"extent", cl::CommaSeparated,
                                    cl::cat(category), cl::value_desc("name=N"),
                                    cl::desc("Sets a dynamic extent")};
  cl::list<std::string> inputFlags{
      "input", cl::cat(category), cl::value_desc("name=value"),
      cl::desc("Fills an argument from a .npy file, or with a number")};
  cl::list<std::string> outputFlags{
      "output", cl::cat(category), cl::value_desc("name=file"),
      cl::desc("Saves an argument as .npy afterwards; - prints it")};
  cl::opt<uint64_t> seed{"seed", cl::cat(category),
                         cl::desc("For random data and the simulator's order")};
  cl::opt<std::string> ordering{
      "ordering", cl::init("random"), cl::cat(category),
      cl::desc("When the simulator's copies land: early, late or random")};
  cl::opt<bool> shouldCheck{"check", cl::cat(category),
                            cl::desc("Compares with the reference backend")};
  cl::opt<std::string> referencePath{
      "reference", cl::cat(category), cl::value_desc("file"),
      cl::desc("The .mlir file to check against, if not the input")};
  cl::opt<bool> shouldBenchmark{"benchmark", cl::cat(category),
                                cl::desc("Prints the median time of a call")};
};

/// Prints an error and exits.
ExitOnError orExit("kernel-run: ");

std::unique_ptr<MemoryBuffer> readFile(StringRef name) {
  auto file = MemoryBuffer::getFileOrSTDIN(name);
  if (!file)
    orExit(createFileError(name, file.getError()));
  return std::move(*file);
}

Expected<Backend> chooseBackend(StringRef backendName) {
  if (backendName == "cuda")
    return Backend::Cuda;
  if (backendName == "simulator")
    return Backend::Simulator;
  if (backendName == "reference")
    return Backend::Reference;
  if (!backendName.empty())
    return createStringError("unknown backend '" + backendName +
                             "'; the backends are cuda, simulator, reference");
  Expected<runtime::Driver &> gpu = runtime::getCudaDriver();
  if (gpu)
    return Backend::Cuda;
  errs() << "kernel-run: there is no GPU, so the simulator will run this ("
         << toString(gpu.takeError()) << ")\n";
  return Backend::Simulator;
}

std::unique_ptr<runtime::Driver> makeSimulator(const Flags &flags) {
  simulator::Options options;
  if (!flags.target.empty())
    options.target = orExit(GpuTarget::lookup(flags.target)).name;
  options.ordering = orExit(simulator::parseOrdering(flags.ordering));
  options.seed = flags.seed;
  return orExit(simulator::createSimulator(options));
}

void printArguments(ArrayRef<HostTensor> tensors) {
  for (const HostTensor &tensor : tensors) {
    const runtime::Parameter &parameter = tensor.parameter();
    outs() << "  " << parameter.name << ": " << spelling(parameter.type);
    if (parameter.isScalar) {
      outs() << format(" = %g\n", tensor.get(0));
      continue;
    }
    outs() << '[';
    interleaveComma(enumerate(tensor.extents()), outs(), [&](auto dimension) {
      auto [d, extent] = dimension;
      if (d < parameter.namedExtents.size() &&
          !parameter.namedExtents[d].name.empty()) {
        outs() << parameter.namedExtents[d].name;
        if (int64_t offset = parameter.namedExtents[d].offset)
          outs() << (offset > 0 ? "+" : "") << offset;
        outs() << '=';
      }
      outs() << extent;
    });
    outs() << (parameter.written ? "], written\n" : "]\n");
  }
}

void printValues(const HostTensor &tensor) {
  outs() << tensor.parameter().name << " =\n";
  for (int64_t i = 0; i < tensor.size(); ++i)
    outs() << format(isInteger(tensor.parameter().type) ? " %.0f" : " %.9g",
                     tensor.get(i))
           << ((i + 1) % tensor.rowSize() ? "" : "\n");
}

void benchmark(Runner &runner, std::vector<HostTensor> tensors,
               Backend backend) {
  constexpr double secondsPerSample = 0.02;
  double once = orExit(runner.time(tensors, 1));
  int calls = int(std::clamp(secondsPerSample / once, 1.0, 1000.0));
  std::vector<double> samples(backend == Backend::Cuda ? 9 : 3);
  for (double &sample : samples)
    sample = orExit(runner.time(tensors, calls)) / calls;
  sort(samples);
  outs() << formatv("{0:f2} us a call: the median of {1} runs of {2}{3}\n",
                    samples[samples.size() / 2] * 1e6, samples.size(), calls,
                    backend == Backend::Cuda ? "" : ", on the CPU");
}

} // namespace

int mlir::kernel::kernelRunMain(int argc, char **argv) {
  setBugReportMsg("kernel-run crashed, which is a bug in kernel-mlir.\n");
  InitLLVM init(argc, argv);
  static Flags flags;
  cl::HideUnrelatedOptions(flags.category);
  if (!parseFlags(argc, argv, "Runs a function of kernel ops\n"))
    return 1;
  Assignments extents = orExit(parseAssignments("extent", flags.extentFlags));
  Assignments inputs = orExit(parseAssignments("input", flags.inputFlags));
  Assignments outputs = orExit(parseAssignments("output", flags.outputFlags));
  if (!flags.target.empty())
    orExit(GpuTarget::lookup(flags.target));
  std::unique_ptr<MemoryBuffer> file = readFile(flags.path);

  Backend backend = orExit(chooseBackend(flags.backendName));
  std::unique_ptr<runtime::Driver> simulated =
      backend == Backend::Simulator ? makeSimulator(flags) : nullptr;
  std::unique_ptr<Runner> runner = orExit(
      backend == Backend::Reference
          ? Runner::onReference(*file, flags.functionName)
          : Runner::onDevice(*file, flags.functionName, flags.target,
                             simulated ? *simulated
                                       : orExit(runtime::getCudaDriver())));
  std::unique_ptr<Runner> reference;
  if (flags.shouldCheck)
    reference = orExit(Runner::onReference(
        flags.referencePath.empty() ? *file : *readFile(flags.referencePath),
        flags.functionName));
  for (const auto &[name, destination] : outputs)
    orExit(findParameter(runner->parameters(), name));

  std::vector<HostTensor> tensors =
      orExit(makeArguments(runner->plan(), extents, inputs, flags.seed));
  outs() << runner->describe() << "\n";
  printArguments(tensors);
  outs().flush();

  std::vector<HostTensor> expected;
  if (reference) {
    expected = tensors;
    orExit(reference->run(expected));
  }
  orExit(runner->run(tensors));
  for (const auto &[name, destination] : outputs) {
    const HostTensor &tensor =
        tensors[orExit(findParameter(runner->parameters(), name))];
    if (destination == "-")
      printValues(tensor);
    else
      orExit(writeNpy(destination, tensor));
  }
  if (reference && !check(tensors, expected, outs()))
    return 1;
  if (flags.shouldBenchmark)
    benchmark(*runner, std::move(tensors), backend);
  return 0;
}
