#include "Resize.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace mlir::kernel::python {

using ffi::Array;

llvm::SmallVector<int64_t, 24> extractRows(Signature &words) {
  llvm::SmallVector<int64_t, 24> counts;
  for (int64_t *word = words.begin(); word != words.end();) {
    int64_t &count = counts.emplace_back(0);
    int64_t rank = *word;
    if (rank < 0) {
      ++word;
      continue;
    }
    // No op promises more, and the plan sees the real address.
    word[signatureHeader - 1] =
        std::min<int64_t>(word[signatureHeader - 1], 16);
    int64_t *extents = word + signatureHeader, *strides = extents + rank, d = 0;
    // These strides grow with the rows, and no element uses them.
    for (; d < rank && extents[d] == 1; ++d)
      strides[d] = 0;
    if (d < rank && extents[d] > 1)
      count = std::exchange(extents[d], -1);
    word = strides + rank;
  }
  return counts;
}

std::optional<ResizableCall::Gains>
ResizableCall::match(llvm::ArrayRef<int64_t> counts) const {
  Gains gains(groups);
  for (auto [known, count] : llvm::zip(rows, counts))
    if (known.group >= 0)
      gains[known.group] = count - known.count;
  for (auto [known, count] : llvm::zip(rows, counts))
    if (count - known.count != (known.group < 0 ? 0 : gains[known.group]))
      return std::nullopt;
  return gains;
}

ResizedCall::ResizedCall(const ResizableCall &model,
                         llvm::ArrayRef<int64_t> gains)
    : call(model.call) {
  llvm::SmallVector<size_t, 24> starts;
  for (const Operand &operand : call.operands) {
    arguments.push_back(operand.argument);
    starts.push_back(extents.size());
    llvm::append_range(extents, operand.extents);
  }
  for (auto [operand, dimension, group, perRow] : model.growths) {
    int64_t &extent = extents[starts[operand] + dimension], gain = 0;
    overflows |= llvm::MulOverflow(gains[group], perRow, gain) ||
                 llvm::AddOverflow(extent, gain, extent);
  }
  for (auto [argument, operand, start] :
       llvm::zip(arguments, call.operands, starts)) {
    argument.extents = {extents.data() + start, operand.extents.size()};
    argument.strides = operand.strides;
  }
}

bool ResizedCall::runOrAsk(Tensors tensors, runtime::Stream stream) {
  if (overflows)
    return false;
  call.fillAddresses(arguments, tensors);
  llvm::Error error =
      call.runner->executable->runOrAsk(arguments, stream, call.overlap)
          .moveInto(workspaceBytes);
  if (error.isA<runtime::ArgumentError>())
    return !errorToBool(std::move(error));
  check(std::move(error), launchError);
  return true;
}

static ffi::Bytes withoutRows(const ffi::Bytes &signature) {
  Signature words(signature.size() / sizeof(int64_t));
  std::memcpy(words.data(), signature.data(), words.size_in_bytes());
  extractRows(words);
  return {reinterpret_cast<const char *>(words.data()), words.size_in_bytes()};
}

/// Returns an owner of the `ResizableCall`, and its address.
static Array<ffi::Any> bindResizable(const Handle *runner,
                                     const Array<ffi::Any> &operands,
                                     bool overlap,
                                     const Array<Array<int64_t>> &rows,
                                     const Array<Array<int64_t>> &growths) {
  auto model = std::make_shared<ResizableCall>();
  model->call.read(unwrap<Runner>(runner), operands, overlap);
  for (const Array<int64_t> &fields : rows) {
    model->rows.push_back({fields[0], int(fields[1])});
    model->groups = std::max(model->groups, size_t(fields[1] + 1));
  }
  for (const Array<int64_t> &fields : growths)
    model->growths.push_back(
        {size_t(fields[0]), size_t(fields[1]), size_t(fields[2]), fields[3]});
  return {wrap(model), reinterpret_cast<int64_t>(model.get())};
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(without_rows, withoutRows)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(bind_resizable, bindResizable)

} // namespace mlir::kernel::python
