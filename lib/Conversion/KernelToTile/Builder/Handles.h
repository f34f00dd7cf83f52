// What a schedule holds besides tiles: arrays, shared memory and pipes.

#ifndef KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_BUILDER_HANDLES_H
#define KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_BUILDER_HANDLES_H

#include "Dialect/Tile/IR/Expr.h"

namespace mlir::kernel {

class ScheduleBuilder;
using tile::Expr;
using tile::Shape;
using Exprs = SmallVector<Expr, 4>;

/// How a thread cuts its part of a tile into accesses, as in `tile.load`.
struct Vectors {
  int64_t widest = 16;
  bool byColumns = false, readOnce = false;
};

/// A strided array in global memory. Strides count elements.
struct Array {
  Expr address;
  Exprs extents, strides;
  Type element;

  explicit operator bool() const { return bool(address); }
  int64_t rank() const { return std::ssize(extents); }
  int64_t bytes() const { return plan::elementBytes(element); }
  bool isContiguous(int64_t dimension) const {
    return strides[dimension].constant() == 1;
  }

  /// Fixes `dimension` at `index`, which may be a tile, and drops it. A
  /// dimension whose extent is the constant 1 broadcasts.
  Array at(int64_t dimension, const Expr &index) const;
  Array operator[](const Expr &index) const { return at(0, index); }
  /// What is left from `start` on. The extent may become negative.
  Array from(int64_t dimension, const Expr &start) const;
  Array take(int64_t dimension, const Expr &count) const;
  Array swapped(int64_t first, int64_t second) const;
  Array transposed() const { return swapped(rank() - 2, rank() - 1); }
  /// With a new dimension of extent 1 at `dimension`.
  Array expanded(int64_t dimension) const;
  /// The most bytes, up to 16, that every row is known to start on. Rows must
  /// be contiguous to have more than an element's.
  int64_t rowAlignment() const;
};

/// Shared memory, or a view of it. Views act on the last two dimensions.
class Shared {
public:
  Shared() = default;
  Shared(ScheduleBuilder &b, Value view) : b(&b), view(view) {}

  explicit operator bool() const { return bool(view); }
  Value value() const { return view; }
  Shape shape() const { return tile::shapeOf(view.getType()); }
  Type element() const {
    return cast<tile::SharedType>(view.getType()).getElementType();
  }

  /// Entry `index` of the first dimension, wrapping around: a pipe's slot.
  Shared operator[](const Expr &index) const;
  Shared rows(const Expr &start, int64_t count) const {
    return part(-2, start, count);
  }
  Shared columns(const Expr &start, int64_t count) const {
    return part(-1, start, count);
  }
  Shared transposed(bool really = true) const;
  Shared inBlock(const Expr &rank) const;

  Expr read() const;
  Expr readScalar() const;
  /// Rounds `value` to the element type.
  void write(const Expr &value, int64_t widest = 16) const;

private:
  Shared part(int64_t dimension, const Expr &start, int64_t count) const;
  Shared make(Shape shape, const Exprs &offsets, bool transposed,
              Value peer = nullptr) const;

  ScheduleBuilder *b = nullptr;
  Value view;
};

class Pipe {
public:
  Pipe() = default;
  Pipe(ScheduleBuilder &b, Value pipe, int64_t depth)
      : b(&b), pipe(pipe), slots(depth) {}

  explicit operator bool() const { return bool(pipe); }
  Value value() const { return pipe; }
  int64_t depth() const { return slots; }
  void acquire(const Expr &index) const;
  void commit(const Expr &index, bool solo = false) const;
  void wait(const Expr &index, int64_t ahead = 0) const;
  void release(const Expr &index, bool solo = false) const;

private:
  ScheduleBuilder *b = nullptr;
  Value pipe;
  int64_t slots = 0;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_BUILDER_HANDLES_H
