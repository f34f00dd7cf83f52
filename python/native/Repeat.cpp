// Repeats a prepared call in one CPython built-in. Through tvm-ffi, each tensor
// is copied twice, for its signature and for the launch, which costs a call of
// many tensors more than the launch does. This borrows each of them once.
//
// It uses CPython's stable ABI, found at run time, so that one library serves
// every version and builds with no Python headers.

#include "Calls.h"

#include "llvm/ADT/Sequence.h"

#include <bit>
#include <dlfcn.h>

namespace mlir::kernel::python {
namespace {

struct PyObject;

/// Converts to the address of a symbol of this process.
struct Symbol {
  const char *name;
  template <typename T>
  operator T *() const {
    if (void *address = dlsym(RTLD_DEFAULT, name))
      return reinterpret_cast<T *>(address);
    throw ffi::Error("ImportError", std::string(name) + " is missing", "");
  }
};

struct Interpreter {
  PyObject *tensorType;
  const DLPackExchangeAPI *exchange;
  PyObject *none = Symbol{"_Py_NoneStruct"};
  void (*retain)(PyObject *) = Symbol{"Py_IncRef"};
  void (*release)(PyObject *) = Symbol{"Py_DecRef"};
  int (*isInstance)(PyObject *, PyObject *) = Symbol{"PyObject_IsInstance"};
  PyObject *(*call)(PyObject *) = Symbol{"PyObject_CallNoArgs"};
  ssize_t (*integer)(PyObject *) = Symbol{"PyLong_AsSsize_t"};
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

const Interpreter *py;
thread_local std::exception_ptr failure;

struct Release {
  void operator()(PyObject *object) const { py->release(object); }
};
using Owned = std::unique_ptr<PyObject, Release>;

PyObject *retained(PyObject *object) {
  py->retain(object);
  return object;
}

/// A call's arrays, with a last place for its workspace.
class Arrays {
public:
  explicit Arrays(size_t count)
      : objects(count + 1, py->none), tensors(count + 1) {
    storage.resize_for_overwrite(count + 1);
  }

  /// Fails on what is neither `None` nor a dense tensor.
  bool set(size_t position, PyObject *object) {
    objects[position] = object;
    if (object == py->none)
      return true;
    tensors[position] = &storage[position];
    return py->isInstance(object, py->tensorType) == 1 &&
           !py->exchange->dltensor_from_py_object_no_sync(object,
                                                          &storage[position]);
  }

  llvm::SmallVector<PyObject *, 24> objects;
  llvm::SmallVector<const DLTensor *, 24> tensors;

private:
  llvm::SmallVector<DLTensor, 24> storage;
};

/// The fields of `_op.Prepared` that are read here.
enum PreparedField { Allocations = 1, Address = 3 };

Owned findPrepared(PyObject *known, Tensors tensors, PyObject *settings,
                   PyObject *options) {
  Signature words;
  for (const DLTensor *tensor : tensors)
    describe(tensor, words);
  Owned signature(py->newBytes(words.data(), ssize_t(words.size_in_bytes())));
  Owned key(signature ? py->newTuple(3, signature.get(), settings, options)
                      : nullptr);
  return Owned(key ? retained(py->find(known, key.get())) : nullptr);
}

/// Returns false with a Python error set. The call's own error goes to
/// `failure`.
bool launch(const BoundCall &call, Tensors tensors) {
  DLDevice device = deviceOf(tensors);
  void *stream = nullptr;
  if (device.device_type != kDLCPU &&
      py->exchange->current_work_stream(device.device_type, device.device_id,
                                        &stream))
    return false;
  // The call reads only addresses, which are our own copies.
  void *thread = py->leave();
  try {
    call.run(tensors, stream);
  } catch (...) {
    failure = std::current_exception();
  }
  py->enter(thread);
  return true;
}

/// `repeat(known, settings, options, first_output, *arrays)` gives the outputs,
/// or `None` if it has done nothing. `rethrow` is `rethrowFailure` as Python
/// sees it, by way of which tvm-ffi converts an error.
PyObject *repeat(PyObject *rethrow, PyObject **arguments, ssize_t count) {
  auto decline = [] { return py->clearError(), retained(py->none); };
  llvm::ArrayRef<PyObject *> given(arguments + 4, arguments + count);
  Arrays arrays(given.size());
  for (auto [position, object] : llvm::enumerate(given))
    if (!arrays.set(position, object))
      return decline();
  Owned prepared =
      findPrepared(arguments[0], Tensors(arrays.tensors).drop_back(),
                   arguments[1], arguments[2]);
  ssize_t address =
      prepared ? py->integer(py->field(prepared.get(), Address)) : 0;
  if (!address)
    return decline();

  llvm::SmallVector<Owned, 4> allocated;
  PyObject *allocations = py->field(prepared.get(), Allocations);
  for (ssize_t index : llvm::seq(py->length(allocations))) {
    PyObject *pair = py->item(allocations, index);
    ssize_t position = py->integer(py->field(pair, 0));
    PyObject *array =
        allocated.emplace_back(py->call(py->field(pair, 1))).get();
    if (!array)
      return nullptr;
    if (!arrays.set(position < 0 ? given.size() : position, array))
      return decline();
  }

  if (!launch(*std::bit_cast<const BoundCall *>(address), arrays.tensors))
    return nullptr;
  if (failure)
    return py->call(rethrow);
  ssize_t first = py->integer(arguments[3]), end = std::ssize(given);
  PyObject *outputs = py->newList(end - first);
  for (ssize_t position = first; outputs && position < end; ++position)
    py->giveItem(outputs, position - first, retained(arrays.objects[position]));
  return outputs;
}

void rethrowFailure() { std::rethrow_exception(std::exchange(failure, {})); }

/// The `PyMethodDef` of `repeat`, for the process's one type of tensor.
void *repeatMethod(void *tensorType, void *exchange) {
  static struct {
    const char *name = "repeat";
    decltype(&repeat) function = repeat;
    int flags = /*METH_FASTCALL=*/0x80;
    const char *documentation = nullptr;
  } method;
  const auto *api = static_cast<DLPackExchangeAPI *>(exchange);
  if (api->header.version.major != DLPACK_MAJOR_VERSION ||
      !api->dltensor_from_py_object_no_sync)
    throw ffi::Error("ImportError", "these tensors cannot be borrowed", "");
  static const Interpreter interpreter{static_cast<PyObject *>(tensorType),
                                       api};
  py = &interpreter;
  return &method;
}

} // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(repeat_method, repeatMethod)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(rethrow_failure, rethrowFailure)

} // namespace mlir::kernel::python
