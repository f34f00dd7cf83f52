// Moves blocks of a matrix between global and shared memory by the best means
// that the target has: TMA, `cp.async`, or plain accesses.

#ifndef KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_BUILDER_BLOCKS_H
#define KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_BUILDER_BLOCKS_H

#include "Builder.h"

namespace mlir::kernel {

/// A slot that is being filled.
struct Slot {
  Pipe pipe;
  Expr index;
  /// Plain copies only: whether to load at all, and writes that are put off so
  /// that the loads overlap other work.
  Expr wanted = {};
  SmallVector<std::pair<Shared, Expr>> writes = {};
};

/// Where a block starts. With `rows`, only that many of its rows exist.
struct Corner {
  Expr matrix, row, column, rows = {};
};

struct BlockOptions {
  /// Blocks take `Corner::rows`.
  bool ragged = false;
  /// This many blocks of a cluster load the same block, a share each.
  int64_t sharers = 1;
  /// No other block will want the data, so it need not stay in L2.
  bool readOnce = false;
};

class Blocks {
public:
  Blocks() = default;
  /// Made on the host. `matrices` has rank 3, and blocks are `rows` by
  /// `columns`. To load, its rows must start on 16 bytes.
  Blocks(ScheduleBuilder &b, const Array &matrices, int64_t rows,
         int64_t columns, BlockOptions options = {});

  /// What lies outside the matrix arrives as zeros.
  void load(const Corner &corner, const Shared &to, Slot &slot) const;

  void store(const Shared &from, const Corner &corner) const;

private:
  Array window(const Corner &corner) const;

  SmallVector<Value> coordinates(const Corner &corner) const;

  ScheduleBuilder *b = nullptr;
  Array matrices;
  int64_t rows = 0;
  BlockOptions options;
  Value map;
};

/// Fills slots 0 to `count` of a pipe whose one team also consumes them.
struct Feeder {
  /// Starts on a slot, which may be past the end.
  Slot start(const Expr &index) const;
  void finish(const Slot &slot) const;

  ScheduleBuilder &b;
  Pipe pipe;
  Expr count;
  function_ref<void(Slot &)> fetch;
};

/// Runs `consume` on slots 0 to `count`, with the same team running `fetch` as
/// far ahead as the pipe allows. Nothing else may use the pipe.
Exprs pipelinedLoop(ScheduleBuilder &b, const Pipe &pipe, const Expr &count,
                    const Exprs &initial, function_ref<void(Slot &)> fetch,
                    ScheduleBuilder::LoopBody consume);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_BUILDER_BLOCKS_H
