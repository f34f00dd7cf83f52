// Keeps the op's stored forms readable. Both bytecode and the generic form list
// the size of each group of operands, and the op has gained groups since
// version 0.1, just before its outputs.

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"

using namespace mlir;
using namespace mlir::kernel;

/// The groups of version 0.1, and how many of those are outputs.
static constexpr size_t firstGroups = 16, outputs = 3;

Attribute DeltaRuleOp::upgradeProperties(Attribute properties) {
  auto given = dyn_cast_or_null<DictionaryAttr>(properties);
  if (!given)
    return properties;
  NamedAttrList upgraded(given);
  for (StringRef name : {"operandSegmentSizes", "operand_segment_sizes"}) {
    auto stored = given.getAs<DenseI32ArrayAttr>(name);
    if (!stored || stored.size() != firstGroups)
      continue;
    SmallVector<int32_t> sizes(stored.asArrayRef());
    sizes.insert(sizes.end() - outputs,
                 Properties().operandSegmentSizes.size() - firstGroups, 0);
    upgraded.set(name, DenseI32ArrayAttr::get(given.getContext(), sizes));
  }
  return upgraded.getDictionary(given.getContext());
}

// In bytecode, the sizes of version 0.1 are followed by the number of later
// attributes, which come last, and then by the later groups' sizes. So what an
// older file lacks is read as zeros.
static constexpr int32_t laterAttributes = 2;
/// Before this version of bytecode, the sizes are an attribute.
static constexpr uint64_t sparseSizesVersion = 6;

void DeltaRuleOp::writeProperties(DialectBytecodeWriter &writer) {
  Properties &p = getProperties();
  SmallVector<int32_t> sizes(ArrayRef(p.operandSegmentSizes));
  std::rotate(sizes.begin() + (firstGroups - outputs), sizes.end() - outputs,
              sizes.end());
  sizes.insert(sizes.begin() + firstGroups, laterAttributes);

  for (Attribute each : std::initializer_list<Attribute>{
           p.batch_invariant, p.beta_sigmoid, p.checkpoint_every, p.gate,
           p.keep_empty, p.l2norm, p.no_split})
    writer.writeOptionalAttribute(each);
  bool isSparse = uint64_t(writer.getBytecodeVersion()) >= sparseSizesVersion;
  if (!isSparse)
    writer.writeAttribute(DenseI32ArrayAttr::get(getContext(), sizes));
  writer.writeOptionalAttribute(p.tile);
  if (isSparse)
    writer.writeSparseArray(ArrayRef(sizes));
  writer.writeOptionalAttribute(p.pad_index);
  writer.writeOptionalAttribute(p.lower_bound);
}

LogicalResult DeltaRuleOp::readProperties(DialectBytecodeReader &reader,
                                          OperationState &state) {
  auto &p = state.getOrAddProperties<Properties>();
  auto read = [&](auto &...attributes) {
    return (succeeded(reader.readOptionalAttribute(attributes)) && ...);
  };
  if (!read(p.batch_invariant, p.beta_sigmoid, p.checkpoint_every, p.gate,
            p.keep_empty, p.l2norm, p.no_split))
    return failure();

  SmallVector<int32_t> sizes(p.operandSegmentSizes.size() + 1);
  bool isSparse = reader.getBytecodeVersion() >= sparseSizesVersion;
  if (!isSparse) {
    DenseI32ArrayAttr stored;
    if (failed(reader.readAttribute(stored)))
      return failure();
    if (stored.size() > std::ssize(sizes))
      return reader.emitError("kernel.delta_rule has too many operands");
    llvm::copy(stored.asArrayRef(), sizes.begin());
  }
  if (!read(p.tile) ||
      (isSparse && failed(reader.readSparseArray(MutableArrayRef(sizes)))))
    return failure();

  int32_t later = sizes[firstGroups];
  sizes.erase(sizes.begin() + firstGroups);
  if (later > laterAttributes)
    return reader.emitError("kernel.delta_rule is of a later version");
  std::rotate(sizes.begin() + (firstGroups - outputs),
              sizes.begin() + firstGroups, sizes.end());
  llvm::copy(sizes, p.operandSegmentSizes.begin());
  return success((later < 1 || read(p.pad_index)) &&
                 (later < 2 || read(p.lower_bound)));
}
