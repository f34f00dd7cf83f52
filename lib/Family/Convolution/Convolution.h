// What kernels that convolve share: where a sequence and its history are, and
// the sums over some of its channels.

#ifndef KERNEL_MLIR_LIB_FAMILY_CONVOLUTION_CONVOLUTION_H
#define KERNEL_MLIR_LIB_FAMILY_CONVOLUTION_CONVOLUTION_H

#include "Family/DeltaRule/Sequences.h"

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

namespace mlir::kernel {

/// The operands' specs depend on the weight's extents, so this comes first.
LogicalResult verifyConvWeight(Operation *op, StringRef name, ShapedType type);

struct ConvSequence {
  Int first, length;
  /// Its row of `conv_state`. It is -1 for padding, of which nothing is read.
  Int slot;
  /// Whether that row holds the inputs before its first.
  Int hasHistory;

  Int isReal() const { return slot >= 0; }
};

struct ConvBatch {
  /// On the host.
  ConvBatch(ScheduleBuilder &b, CausalConvOp op);
  /// In a kernel.
  ConvSequence findSequence(const Int &number) const;

  ScheduleBuilder &b;
  mutable CausalConvOp op;
  int64_t channels, taps;
  PackedSequences sequences;
};

/// The weights of some channels, as they are stored.
struct Filter {
  Tile weights, bias;
};

/// `count` neighbouring channels, from `first` on, as tiles of `width` columns.
/// Each belongs to one thread, so its history can be updated in place.
class ConvChannels {
public:
  /// A thread of the `warps` holds runs of `vector` neighbours. `first` may be
  /// a row, with what to add to each column's number.
  ConvChannels(const ConvBatch &batch, const Expr &first, const Int &count,
               int64_t width, int64_t warps, int64_t vector);

  /// Other channels are read as zeros, and not written.
  ConvChannels only(const Expr &wanted) const;

  Filter loadFilter() const;
  /// A row of `x` as it is stored, or zeros.
  Tile loadToken(const Int &token, const Int &isWanted,
                 bool readOnce = false) const;
  /// In f32, the input at `position` in the sequence. Negative ones are its
  /// history.
  Tile loadInput(const ConvSequence &s, const Int &position) const;
  /// Those before its first, oldest first.
  Tiles loadHistory(const ConvSequence &s) const;
  /// The output for the last of `window`, which holds an input for each tap.
  Tile convolve(const Filter &filter, ArrayRef<Tile> window) const;
  void storeToken(const Tile &row, const Int &token, const Int &isWanted) const;

  /// The sequence's last inputs, which are its next history.
  Tile loadTail(const ConvSequence &s) const;
  void storeHistory(const ConvSequence &s, const Tile &tail) const;

private:
  /// These channels of an array that has them last.
  Array columnsOf(const Array &array) const;
  Tile load(const Array &array, int64_t rows, const Expr &isWanted = true,
            bool readOnce = false) const;

  const ConvBatch &p;
  ScheduleBuilder &b;
  Expr first, mask = true;
  Int count;
  int64_t width, vector;
  tile::LayoutAttr layout;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_CONVOLUTION_CONVOLUTION_H
