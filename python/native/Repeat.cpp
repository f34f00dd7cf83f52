// Repeats a prepared call in one CPython built-in. Through tvm-ffi, each tensor
// is copied twice, for its signature and for the launch, which costs a call of
// many tensors more than the launch does. This borrows each of them once.
//
// It uses CPython's stable ABI, found at run time, so that one library serves
// every version and builds with no Python headers. PyTorch's functions are
// found in the same way.
//
// It declines any tensor that is not just its memory. `_torch_tensors.py` then
// decides what to do with it, and words the errors.

#include "Resize.h"

#include "llvm/ADT/Sequence.h"

#include <bit>
#include <dlfcn.h>

namespace mlir::kernel::python {
namespace {

struct PyObject;

/// Converts to the address of a symbol of a library, or of this process.
struct Symbol {
  const char *name;
  void *library = RTLD_DEFAULT;
  template <typename T>
  operator T *() const {
    if (void *address = dlsym(library, name))
      return reinterpret_cast<T *>(address);
    throw ffi::Error("ImportError", std::string(name) + " is missing", "");
  }
};

struct Interpreter {
  PyObject *none = Symbol{"_Py_NoneStruct"};
  void (*retain)(PyObject *) = Symbol{"Py_IncRef"};
  void (*release)(PyObject *) = Symbol{"Py_DecRef"};
  PyObject *(*typeOf)(PyObject *) = Symbol{"PyObject_Type"};
  int (*contains)(PyObject *, PyObject *) = Symbol{"PySet_Contains"};
  PyObject *(*callWith)(PyObject *,
                        ...) = Symbol{"PyObject_CallFunctionObjArgs"};
  PyObject *(*call)(PyObject *) = Symbol{"PyObject_CallNoArgs"};
  ssize_t (*integer)(PyObject *) = Symbol{"PyLong_AsSsize_t"};
  PyObject *(*newInteger)(ssize_t) = Symbol{"PyLong_FromSsize_t"};
  PyObject *(*newBytes)(const void *,
                        ssize_t) = Symbol{"PyBytes_FromStringAndSize"};
  PyObject *(*newTuple)(ssize_t, ...) = Symbol{"PyTuple_Pack"};
  PyObject *(*field)(PyObject *, ssize_t) = Symbol{"PyTuple_GetItem"};
  PyObject *(*newList)(ssize_t) = Symbol{"PyList_New"};
  ssize_t (*length)(PyObject *) = Symbol{"PyList_Size"};
  PyObject *(*item)(PyObject *, ssize_t) = Symbol{"PyList_GetItem"};
  int (*giveItem)(PyObject *, ssize_t, PyObject *) = Symbol{"PyList_SetItem"};
  PyObject *(*find)(PyObject *, PyObject *) = Symbol{"PyDict_GetItemWithError"};
  void (*clearError)() = Symbol{"PyErr_Clear"};
  void *(*leave)() = Symbol{"PyEval_SaveThread"};
  void (*enter)(void *) = Symbol{"PyEval_RestoreThread"};
};

/// What DLPack does not say of a tensor. Asking through Python would cost about
/// 300 ns a tensor. The functions take the address of an `at::Tensor`.
struct Torch {
  void *library;
  const DLPackExchangeAPI *exchange;
  /// The set of tensor types that add no behaviour of their own.
  PyObject *plainTypes;
  PyObject *incrementVersion;
  /// Of the `at::Tensor` within its Python object, in bytes.
  int64_t tensorOffset;
  bool (*isNegated)(const void *) = Symbol{"_ZN2at6native6is_negERKNS_6TensorE",
                                           library};
  int32_t (*storageBytes)(const void *, int64_t *) = Symbol{
      "aoti_torch_get_storage_size", library};
  int32_t (*storageOffset)(const void *, int64_t *) = Symbol{
      "aoti_torch_get_storage_offset", library};
};

const Interpreter *py;
const Torch *torch;
thread_local std::exception_ptr failure;

struct Release {
  void operator()(PyObject *object) const { py->release(object); }
};
using Owned = std::unique_ptr<PyObject, Release>;

PyObject *retained(PyObject *object) {
  py->retain(object);
  return object;
}

/// Whether the tensor's elements are all in its storage, and are not negated.
bool isItsMemory(PyObject *object, const DLTensor &view) {
  const char *tensor = reinterpret_cast<char *>(object) + torch->tensorOffset;
  int64_t bytes = 0, offset = 0;
  if (torch->isNegated(tensor) || torch->storageBytes(tensor, &bytes) ||
      torch->storageOffset(tensor, &offset))
    return false;
  int64_t last = offset, width = view.dtype.bits * view.dtype.lanes / 8;
  for (int d = 0; d < view.ndim; ++d) {
    if (view.shape[d] == 0)
      return true;
    last += (view.shape[d] - 1) * view.strides[d];
  }
  // With no memory, the address is null plus the offset.
  uint64_t address = reinterpret_cast<uint64_t>(view.data) + view.byte_offset;
  return address > uint64_t(offset * width) && (last + 1) * width <= bytes;
}

/// A call's arrays, with a last place for its workspace.
class Arrays {
public:
  explicit Arrays(size_t count)
      : objects(count + 1, py->none), tensors(count + 1) {
    storage.resize_for_overwrite(count + 1);
  }

  /// Fails on what is neither `None` nor a plain, dense tensor.
  bool set(size_t position, PyObject *object) {
    objects[position] = object;
    if (object == py->none)
      return true;
    tensors[position] = &storage[position];
    Owned type(py->typeOf(object));
    return py->contains(torch->plainTypes, type.get()) == 1 &&
           !torch->exchange->dltensor_from_py_object_no_sync(
               object, &storage[position]) &&
           isItsMemory(object, storage[position]);
  }

  /// The same for a new array, which then lives as long as this. A negative
  /// position is the workspace's.
  bool adopt(ssize_t position, PyObject *object) {
    allocated.emplace_back(object);
    return set(position < 0 ? objects.size() - 1 : position, object);
  }

  llvm::SmallVector<PyObject *, 24> objects;
  llvm::SmallVector<const DLTensor *, 24> tensors;

private:
  llvm::SmallVector<DLTensor, 24> storage;
  llvm::SmallVector<Owned, 4> allocated;
};

/// The fields of `_op.Prepared` that are read here.
enum PreparedField { Allocations = 1, Address = 3 };

PyObject *decline() { return py->clearError(), retained(py->none); }

/// Borrows the arrays, and gives their signature. False if one is declined.
bool borrow(llvm::ArrayRef<PyObject *> given, Arrays &arrays,
            Signature &words) {
  for (auto [position, object] : llvm::enumerate(given)) {
    if (!arrays.set(position, object))
      return false;
    describe(arrays.tensors[position], words);
  }
  return true;
}

PyObject *newBytes(const Signature &words) {
  return py->newBytes(words.data(), ssize_t(words.size_in_bytes()));
}

/// `plain_signature(*arrays)` gives their signature, or `None` if one of them
/// is more than its memory.
PyObject *plainSignature(PyObject *, PyObject **arguments, ssize_t count) {
  Arrays arrays(count);
  Signature words;
  return borrow({arguments, size_t(count)}, arrays, words) ? newBytes(words)
                                                           : decline();
}

Owned find(PyObject *known, const Signature &words, PyObject *settings,
           PyObject *options) {
  Owned signature(newBytes(words));
  Owned key(signature ? py->newTuple(3, signature.get(), settings, options)
                      : nullptr);
  Owned found(key ? retained(py->find(known, key.get())) : nullptr);
  // A setting may not be hashable.
  if (!found)
    py->clearError();
  return found;
}

ssize_t integerAt(PyObject *tuple, ssize_t index) {
  return py->integer(py->field(tuple, index));
}

/// Returns false with a Python error set.
bool findStream(Tensors tensors, void *&stream) {
  DLDevice device = deviceOf(tensors);
  return device.device_type == kDLCPU ||
         !torch->exchange->current_work_stream(device.device_type,
                                               device.device_id, &stream);
}

/// The call's own error goes to `failure`.
void launch(llvm::function_ref<void()> run) {
  // The call reads only addresses, which are our own copies.
  void *thread = py->leave();
  try {
    run();
  } catch (...) {
    failure = std::current_exception();
  }
  py->enter(thread);
}

enum class Outcome { Done, Declined, PythonError };

Outcome runPrepared(PyObject *prepared, Arrays &arrays) {
  const auto *call =
      std::bit_cast<const BoundCall *>(integerAt(prepared, Address));
  if (!call)
    return Outcome::Declined;
  PyObject *allocations = py->field(prepared, Allocations);
  for (ssize_t index : llvm::seq(py->length(allocations))) {
    PyObject *pair = py->item(allocations, index);
    PyObject *array = py->call(py->field(pair, 1));
    if (!array)
      return Outcome::PythonError;
    if (!arrays.adopt(integerAt(pair, 0), array))
      return Outcome::Declined;
  }
  void *stream = nullptr;
  if (!findStream(arrays.tensors, stream))
    return Outcome::PythonError;
  launch([&] { call->run(arrays.tensors, stream); });
  return Outcome::Done;
}

/// The fields of `_resize.Resizable` and `_resize.Allocation`.
enum ResizableField { Model, Outputs, AllocateWorkspace };
enum AllocationField { Position, Allocate, Extent, Group, PerRow };

Outcome runResized(PyObject *resizable, const ResizableCall &model,
                   llvm::ArrayRef<int64_t> gains, Arrays &arrays) {
  void *stream = nullptr;
  if (!findStream(arrays.tensors, stream))
    return Outcome::PythonError;
  auto allocate = [&](ssize_t position, PyObject *function, int64_t extent) {
    Owned argument(py->newInteger(extent));
    PyObject *array =
        argument ? py->callWith(function, argument.get(), nullptr) : nullptr;
    return !array                          ? Outcome::PythonError
           : arrays.adopt(position, array) ? Outcome::Done
                                           : Outcome::Declined;
  };
  Outcome outcome = Outcome::Done;
  PyObject *outputs = py->field(resizable, Outputs);
  for (ssize_t i = 0; i < py->length(outputs) && outcome == Outcome::Done;
       ++i) {
    PyObject *output = py->item(outputs, i);
    outcome = allocate(integerAt(output, Position), py->field(output, Allocate),
                       integerAt(output, Extent) +
                           integerAt(output, PerRow) *
                               gains[integerAt(output, Group)]);
  }
  if (outcome != Outcome::Done)
    return outcome;

  ResizedCall call(model, gains);
  bool isRefused = false;
  launch([&] { isRefused = !call.runOrAsk(arrays.tensors, stream); });
  // Python says why, in the op's own words.
  if (isRefused)
    return Outcome::Declined;
  if (!call.workspaceBytes)
    return Outcome::Done;
  outcome = allocate(-1, py->field(resizable, AllocateWorkspace),
                     call.workspaceBytes + runtime::Plan::workspaceAlignment);
  if (outcome == Outcome::Done)
    launch([&] { call.run(arrays.tensors, stream); });
  return outcome;
}

Outcome runAnyResized(PyObject *resizables, llvm::ArrayRef<int64_t> rows,
                      Arrays &arrays) {
  for (ssize_t index = 0; index < py->length(resizables); ++index) {
    Owned resizable(retained(py->item(resizables, index)));
    const auto *model =
        std::bit_cast<const ResizableCall *>(integerAt(resizable.get(), Model));
    if (auto gains = model->match(rows))
      return runResized(resizable.get(), *model, *gains, arrays);
  }
  return Outcome::Declined;
}

/// Tells autograd of writes in place. Returns false with a Python error set.
bool markWritten(llvm::ArrayRef<PyObject *> outputs) {
  return llvm::all_of(outputs, [](PyObject *output) {
    if (output == py->none)
      return true;
    Owned tuple(py->newTuple(1, output));
    return tuple &&
           Owned(py->callWith(torch->incrementVersion, tuple.get(), nullptr));
  });
}

/// `repeat(known, resizable, settings, options, first_output, *arrays)` gives
/// the outputs, or `None` if it has done nothing. `rethrow` is `rethrowFailure`
/// as Python sees it, by way of which tvm-ffi converts an error.
PyObject *repeat(PyObject *rethrow, PyObject **arguments, ssize_t count) {
  llvm::ArrayRef<PyObject *> given(arguments + 5, arguments + count);
  PyObject *settings = arguments[2], *options = arguments[3];
  Arrays arrays(given.size());
  Signature words;
  if (!borrow(given, arrays, words))
    return decline();
  Outcome outcome = Outcome::Declined;
  if (Owned prepared = find(arguments[0], words, settings, options)) {
    outcome = runPrepared(prepared.get(), arrays);
  } else {
    llvm::SmallVector<int64_t, 24> rows = extractRows(words);
    if (Owned resizables = find(arguments[1], words, settings, options))
      outcome = runAnyResized(resizables.get(), rows, arrays);
  }
  if (outcome != Outcome::Done)
    return outcome == Outcome::Declined ? decline() : nullptr;
  if (failure)
    return py->call(rethrow);
  ssize_t first = py->integer(arguments[4]), end = std::ssize(given);
  if (!markWritten(given.drop_front(first)))
    return nullptr;
  PyObject *outputs = py->newList(end - first);
  for (ssize_t position = first; outputs && position < end; ++position)
    py->giveItem(outputs, position - first, retained(arrays.objects[position]));
  return outputs;
}

void rethrowFailure() { std::rethrow_exception(std::exchange(failure, {})); }

/// A `PyMethodDef`.
struct Method {
  const char *name;
  decltype(&repeat) function;
  int flags = /*METH_FASTCALL=*/0x80;
  const char *documentation = nullptr;
};

/// `repeat` and `plain_signature`, for the process's one PyTorch.
ffi::Array<void *> repeatMethods(void *library, void *exchange,
                                 void *plainTypes, void *incrementVersion,
                                 int64_t tensorOffset) {
  static Method repeatMethod{"repeat", repeat},
      signatureMethod{"plain_signature", plainSignature};
  const auto *api = static_cast<DLPackExchangeAPI *>(exchange);
  if (api->header.version.major != DLPACK_MAJOR_VERSION ||
      !api->dltensor_from_py_object_no_sync)
    throw ffi::Error("ImportError", "these tensors cannot be borrowed", "");
  static const Interpreter interpreter;
  py = &interpreter;
  static const Torch found{
      library, api, retained(static_cast<PyObject *>(plainTypes)),
      retained(static_cast<PyObject *>(incrementVersion)), tensorOffset};
  torch = &found;
  return {&repeatMethod, &signatureMethod};
}

} // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(repeat_methods, repeatMethods)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(rethrow_failure, rethrowFailure)

} // namespace mlir::kernel::python
