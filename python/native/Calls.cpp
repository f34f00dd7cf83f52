#include "Calls.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/c_env_api.h>

namespace mlir::kernel::python {

using namespace runtime;
using ffi::Array;

static const DLTensor *asTensor(const TVMFFIAny &value) {
  if (value.type_index == kTVMFFITensor)
    return TVMFFITensorGetDLTensorPtr(value.v_obj);
  return nullptr;
}

static uint64_t addressOf(const DLTensor &tensor) {
  return reinterpret_cast<uint64_t>(tensor.data) + tensor.byte_offset;
}

void describe(const DLTensor *tensor, Signature &words) {
  if (!tensor)
    return words.push_back(-1);
  int rank = tensor->ndim;
  words.append({rank, tensor->dtype.code,
                int64_t(tensor->dtype.bits) * tensor->dtype.lanes,
                tensor->device.device_type, tensor->device.device_id,
                int64_t(1) << llvm::countr_zero(addressOf(*tensor) | 128)});
  words.append(tensor->shape, tensor->shape + rank);
  words.resize(words.size() + rank);
  int64_t compact = 1;
  for (int d = rank - 1; d >= 0; compact *= tensor->shape[d--])
    words.end()[d - rank] = tensor->strides ? tensor->strides[d] : compact;
}

/// What is neither a tensor nor `None` adds -2.
static ffi::Bytes signature(llvm::ArrayRef<TVMFFIAny> arguments) {
  Signature words;
  for (const TVMFFIAny &argument : arguments)
    if (asTensor(argument) || argument.type_index == kTVMFFINone)
      describe(asTensor(argument), words);
    else
      words.push_back(-2);
  return {reinterpret_cast<const char *>(words.data()), words.size_in_bytes()};
}

DLDevice deviceOf(Tensors tensors) {
  for (const DLTensor *tensor : tensors)
    if (tensor)
      return tensor->device;
  return {kDLCPU, 0};
}

void BoundCall::fillAddresses(llvm::MutableArrayRef<Argument> arguments,
                              Tensors tensors) const {
  auto addressAt = [&](size_t index) {
    const DLTensor *tensor = index < tensors.size() ? tensors[index] : nullptr;
    if (!tensor)
      throw ffi::Error("TypeError", "the call lacks one of its tensors", "");
    return addressOf(*tensor);
  };
  for (auto [argument, operand] : llvm::zip(arguments, operands))
    if (!argument.isScalar)
      argument.address = addressAt(operand.source) + operand.offset;
}

void BoundCall::run(Tensors tensors, Stream stream) const {
  llvm::SmallVector<Argument, 24> arguments;
  for (const Operand &operand : operands)
    arguments.push_back(operand.argument);
  run(arguments, workspaceBytes, tensors, stream);
}

void BoundCall::run(llvm::MutableArrayRef<Argument> arguments,
                    uint64_t workspaceBytes, Tensors tensors,
                    Stream stream) const {
  fillAddresses(arguments, tensors);
  if (runner->reference)
    return check(runner->reference->run(arguments), launchError);
  if (workspaceBytes && !tensors.back())
    return check(runner->executable->runAllocating(arguments, stream, overlap),
                 launchError);
  Workspace workspace;
  if (workspaceBytes)
    workspace = {
        llvm::alignTo(addressOf(*tensors.back()), Plan::workspaceAlignment),
        workspaceBytes};
  check(runner->executable->run(arguments, workspace, stream, overlap),
        launchError);
}

static void runWith(const BoundCall &call,
                    llvm::ArrayRef<TVMFFIAny> arguments) {
  llvm::SmallVector<const DLTensor *, 24> tensors(
      llvm::map_range(arguments, asTensor));
  DLDevice device = deviceOf(tensors);
  // Managed memory has a device type of its own, but its GPU's streams.
  call.run(tensors, device.device_type == kDLCPU
                        ? nullptr
                        : TVMFFIEnvGetStream(kDLCUDA, device.device_id));
}

/// A number, or a type, source, offset, alignment, extents and strides.
static void readOperand(const ffi::Any &given, Operand &operand) {
  if (std::optional<int64_t> value = given.as<int64_t>()) {
    operand.argument = Argument::integerScalar(*value);
    return;
  }
  if (std::optional<double> value = given.as<double>()) {
    operand.argument = Argument::scalar(float(*value));
    return;
  }
  auto fields = given.cast<Array<ffi::Any>>();
  auto integers = [&](int index) {
    auto array = fields[index].cast<Array<int64_t>>();
    return std::vector<int64_t>(array.begin(), array.end());
  };
  operand.source = fields[1].cast<size_t>();
  operand.offset = fields[2].cast<int64_t>();
  operand.extents = integers(4);
  operand.strides = integers(5);
  // Until the call, the address is any one with the right alignment.
  operand.argument = Argument::tensor(
      parseElementType(fields[0].cast<std::string>()).value(),
      4096 + fields[3].cast<int64_t>(), operand.extents, operand.strides);
}

void BoundCall::read(std::shared_ptr<Runner> to, const Array<ffi::Any> &given,
                     bool mayOverlap) {
  runner = std::move(to);
  overlap = mayOverlap;
  operands.resize(given.size());
  for (auto [index, operand] : llvm::enumerate(operands))
    readOperand(given[int64_t(index)], operand);
}

/// Returns the function to call, the bytes to allocate as its workspace, the
/// kernels that it will launch, and the address of the `BoundCall` that it
/// owns.
static Array<ffi::Any> bind(const Handle *runner,
                            const Array<ffi::Any> &operands, bool overlap) {
  auto call = std::make_shared<BoundCall>();
  call->read(unwrap<Runner>(runner), operands, overlap);
  std::vector<Argument> arguments;
  for (const Operand &operand : call->operands)
    arguments.push_back(operand.argument);

  Array<ffi::String> kernels;
  if (const Executable *executable = call->runner->executable.get()) {
    call->workspaceBytes =
        take(executable->workspaceBytes(arguments), launchError);
    for (const std::string &name :
         take(executable->kernelsFor(arguments), launchError))
      kernels.push_back(name);
  }
  auto run = ffi::Function::FromPacked(
      [call](const ffi::AnyView *tensors, int32_t count, ffi::Any *) {
        runWith(*call,
                {reinterpret_cast<const TVMFFIAny *>(tensors), size_t(count)});
      });
  // A framework's allocation may be less aligned than a workspace must be.
  uint64_t bytes = call->workspaceBytes;
  return {run, int64_t(bytes ? bytes + Plan::workspaceAlignment : 0), kernels,
          reinterpret_cast<int64_t>(call.get())};
}

static ffi::Function signatureFunction() {
  return ffi::Function::FromPacked(
      [](const ffi::AnyView *tensors, int32_t count, ffi::Any *result) {
        *result = signature(
            {reinterpret_cast<const TVMFFIAny *>(tensors), size_t(count)});
      });
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(signature_function, signatureFunction)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(bind, bind)

} // namespace mlir::kernel::python
