// Compiling, bundles, drivers and loading, for Python. See `_native.py`.

#include "Bindings.h"
#include "Refusal.h"

#include "kernel-mlir/Runtime/Extents.h"
#include "kernel-mlir/Simulator/Simulator.h"
#include "kernel-mlir/Support/GpuTarget.h"
#include "kernel-mlir/Target/Compiler.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

namespace mlir::kernel::python {

using namespace runtime;
using ffi::Array;
using ffi::Bytes;
using ffi::String;

namespace {
/// Asks Python to `provide` the kernel that the message names, and call again.
/// A callback would be simpler, but tvm-ffi rebuilds what one raises from its
/// text, which turns a KeyboardInterrupt into a RuntimeError.
struct MissingImage : llvm::ErrorInfo<MissingImage, llvm::StringError> {
  static inline char ID;
  explicit MissingImage(llvm::StringRef kernel)
      : ErrorInfo(kernel, llvm::inconvertibleErrorCode()) {}
};

/// Name, PTX, cubin, block, cluster and shared bytes.
using PyImage =
    ffi::Tuple<String, String, Bytes, Array<int64_t>, Array<int64_t>, int64_t>;
/// Target, a handle for the plan, images, and a handle for each constant.
using PyProgram =
    ffi::Tuple<String, ffi::ObjectRef, Array<PyImage>, Array<ffi::ObjectRef>>;
} // namespace

void raise(llvm::Error error, const char *kind) {
  if (error.isA<ArgumentError>())
    kind = valueError;
  else if (error.isA<MissingImage>())
    kind = "kernel_mlir.MissingImage";
  throw ffi::Error(kind, llvm::json::fixUTF8(toString(std::move(error))), "");
}

template <typename Text>
static llvm::StringRef view(const Text &text) {
  return {text.data(), text.size()};
}

static ffi::ObjectRef toPython(const Plan &plan) {
  return wrap(std::make_shared<Plan>(plan));
}

static PyImage toPython(const KernelImage &image) {
  auto list = [](Dim3 d) { return Array<int64_t>{d[0], d[1], d[2]}; };
  return PyImage(image.name, image.ptx, Bytes(image.cubin), list(image.block),
                 list(image.cluster), int64_t(image.sharedBytes));
}

static KernelImage fromPython(const PyImage &image) {
  auto dim3 = [](const Array<int64_t> &d) {
    return Dim3{uint32_t(d[0]), uint32_t(d[1]), uint32_t(d[2])};
  };
  return {image.get<0>(),       image.get<1>(),       image.get<2>(),
          dim3(image.get<3>()), dim3(image.get<4>()), uint32_t(image.get<5>())};
}

static Array<PyProgram> toPython(llvm::ArrayRef<Program> programs) {
  Array<PyProgram> result;
  for (const Program &program : programs) {
    Array<PyImage> images;
    for (const KernelImage &image : program.images)
      images.push_back(toPython(image));
    Array<ffi::ObjectRef> constants;
    for (const Constant &constant : program.constants)
      constants.push_back(wrap(constant));
    result.push_back(
        PyProgram(program.target, toPython(program.plan), images, constants));
  }
  return result;
}

static Program fromPython(const PyProgram &given) {
  Program program{
      given.get<0>(), *unwrap<Plan>(given.get<1>().as<Handle>()), {}};
  for (const PyImage &image : given.get<2>())
    program.images.push_back(fromPython(image));
  for (const ffi::ObjectRef &constant : given.get<3>())
    program.constants.push_back(
        unwrap<const std::string>(constant.as<Handle>()));
  return program;
}

static Array<String> targets() {
  Array<String> names;
  for (const GpuTarget &target : GpuTarget::all())
    names.push_back(target.name.str());
  return names;
}

static String refusalOf(const String &source) { return refusal(view(source)); }

static String targetName(const String &spelling) {
  return take(GpuTarget::lookup(view(spelling)), valueError).name.str();
}

static int sharedBytes(const String &target) {
  return take(GpuTarget::lookup(view(target)), valueError).sharedBytes;
}

static ffi::ObjectRef compile(const Bytes &source, const String &target,
                              bool lineInfo) {
  return wrap<Compilation>(
      take(Compilation::create(view(source),
                               {.target = target, .lineInfo = lineInfo}),
           compileError));
}

static String remarks(const Handle *compilation) {
  return llvm::json::fixUTF8(unwrap<Compilation>(compilation)->remarks());
}

static int64_t constantBytes(const Handle *constant) {
  return std::ssize(*unwrap<const std::string>(constant));
}

/// A plan with only the name, as a place for images in a bundle.
static ffi::ObjectRef emptyPlan(const String &name) {
  Plan plan;
  plan.name = name;
  return toPython(plan);
}

static String planName(const Handle *plan) { return unwrap<Plan>(plan)->name; }

/// As JSON.
static String planParameters(const Handle *handle) {
  Plan plan;
  plan.parameters = unwrap<Plan>(handle)->parameters;
  return llvm::formatv("{0}", *plan.toJSON().getAsObject()->get("parameters"))
      .str();
}

/// Each one's kernel, and whether it is dependent.
static Array<ffi::Tuple<String, bool>> planLaunches(const Handle *plan) {
  Array<ffi::Tuple<String, bool>> launches;
  for (const Launch &launch : unwrap<Plan>(plan)->launches)
    launches.push_back(
        ffi::Tuple<String, bool>(launch.kernel, launch.dependent));
  return launches;
}

static Array<Array<int64_t>>
completeExtents(const Handle *handle, const Array<Array<int64_t>> &given) {
  std::shared_ptr<Plan> plan = unwrap<Plan>(handle);
  std::vector<std::vector<int64_t>> extents;
  for (auto [d, parameter] : llvm::enumerate(plan->parameters)) {
    Array<int64_t> shape = given[int64_t(d)];
    extents.emplace_back(shape.begin(), shape.end())
        .resize(parameter.extents.size(), Parameter::dynamic);
  }
  inferExtents(*plan, extents);
  Array<Array<int64_t>> result;
  for (const std::vector<int64_t> &shape : extents)
    result.push_back(Array<int64_t>(shape));
  return result;
}

static Array<PyProgram> programs(const Handle *compilation) {
  return toPython(unwrap<Compilation>(compilation)->programs());
}

static PyImage image(const Handle *compilation, const String &kernel) {
  return toPython(take(unwrap<Compilation>(compilation)->image(view(kernel)),
                       compileError));
}

static String kernelIR(const Handle *compilation, const String &kernel) {
  return take(unwrap<Compilation>(compilation)->kernelIR(view(kernel)),
              compileError);
}

static String layOut(const String &source, int stages, bool locations) {
  return take(layOutTiles(view(source), stages, locations), compileError);
}

static Array<String> candidates(const String &source, const String &target,
                                int64_t rows) {
  Array<String> tiles;
  for (const std::string &tile :
       take(listCandidates(view(source), view(target), rows), compileError))
    tiles.push_back(tile);
  return tiles;
}

static Bytes assemblePtx(const String &ptx, const String &target) {
  return take(assemble(view(ptx), view(target)), compileError);
}

/// The programs, and a warning about them or else an empty string.
static Array<ffi::Any> readBundle(const Bytes &bytes) {
  std::string warning;
  auto keep = [&](llvm::StringRef message) { warning = message; };
  Bundle bundle = take(Bundle::parse(view(bytes), keep), valueError);
  return {toPython(bundle.programs), String(warning)};
}

static Bytes writeBundle(const Array<PyProgram> &programs) {
  Bundle bundle;
  for (const PyProgram &program : programs)
    bundle.programs.push_back(fromPython(program));
  return bundle.serialize();
}

static ffi::ObjectRef cudaDriver(int ordinal) {
  Driver &driver = take(getPrimaryCudaDriver(ordinal), launchError);
  return wrap(std::shared_ptr<Driver>(&driver, [](Driver *) {}));
}

static ffi::ObjectRef simulatorDriver(const String &target,
                                      const String &ordering, int64_t seed,
                                      int smCount, int largestCluster,
                                      bool findsGlobalRaces) {
  return wrap<Driver>(
      take(simulator::createSimulator(
               {.target = target,
                .ordering =
                    take(simulator::parseOrdering(view(ordering)), valueError),
                .seed = uint64_t(seed),
                .smCount = smCount,
                .largestCluster = largestCluster,
                .findsGlobalRaces = findsGlobalRaces}),
           valueError));
}

static Array<ffi::Any> toPython(const DeviceInfo &device) {
  return {String(device.name), take(defaultTarget(device), launchError).str(),
          device.smCount, device.driverVersion};
}

static Array<ffi::Any> deviceInfo(const Handle *driver) {
  return toPython(unwrap<Driver>(driver)->device());
}

static Array<Array<ffi::Any>> listGpus() {
  Array<Array<ffi::Any>> result;
  for (const DeviceInfo &device : take(listCudaDevices(), launchError))
    result.push_back(toPython(device));
  return result;
}

static String targetOf(const String &name, int capability) {
  return take(defaultTarget({name, capability}), launchError).str();
}

static void synchronize(const Handle *driver, uint64_t stream) {
  check(unwrap<Driver>(driver)->synchronize(llvm::bit_cast<Stream>(stream)),
        launchError);
}

static ffi::ObjectRef executable(const Handle *driver,
                                 const PyProgram &program) {
  auto runner = std::make_shared<Runner>();
  runner->images = std::make_shared<Images>();
  auto source = [images = runner->images](
                    llvm::StringRef name) -> llvm::Expected<KernelImage> {
    std::lock_guard lock(images->mutex);
    auto found = images->byName.find(std::string_view(name));
    if (found == images->byName.end())
      return llvm::make_error<MissingImage>(name);
    return found->second;
  };
  runner->driver = unwrap<Driver>(driver);
  runner->executable =
      take(Executable::create(fromPython(program), *runner->driver, source),
           launchError);
  return wrap(runner);
}

static void provide(const Handle *runner, const String &kernel,
                    const PyImage &image) {
  Images &images = *unwrap<Runner>(runner)->images;
  std::lock_guard lock(images.mutex);
  images.byName.emplace(kernel, fromPython(image));
}

/// For each function, a plan that holds only its checks, and its runner.
static Array<Array<ffi::Any>> reference(const Bytes &source) {
  Array<Array<ffi::Any>> result;
  for (auto &function :
       take(ReferenceFunction::compile(view(source)), compileError)) {
    ffi::ObjectRef plan = toPython(function->plan());
    auto runner = std::make_shared<Runner>();
    runner->reference = std::move(function);
    result.push_back({plan, wrap(runner)});
  }
  return result;
}

static void load(const Handle *runner, const String &kernel) {
  check(unwrap<Runner>(runner)->executable->load(view(kernel)), launchError);
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(targets, targets)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(refusal, refusalOf)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(target_name, targetName)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(shared_bytes, sharedBytes)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(compile, compile)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(remarks, remarks)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(constant_bytes, constantBytes)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(empty_plan, emptyPlan)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(plan_name, planName)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(plan_parameters, planParameters)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(plan_launches, planLaunches)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(complete_extents, completeExtents)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(programs, programs)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(image, image)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(kernel_ir, kernelIR)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(lay_out_tiles, layOut)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(candidates, candidates)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(assemble, assemblePtx)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(read_bundle, readBundle)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(write_bundle, writeBundle)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(cuda_driver, cudaDriver)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(simulator, simulatorDriver)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(device_info, deviceInfo)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(list_gpus, listGpus)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(target_of, targetOf)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(synchronize, synchronize)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(executable, executable)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(provide, provide)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(reference, reference)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(load, load)

} // namespace mlir::kernel::python
