// The state of one kernel's lowering. Each group of ops has its own file.

#ifndef KERNEL_MLIR_LIB_CONVERSION_TILETONVVM_LOWERING_H
#define KERNEL_MLIR_LIB_CONVERSION_TILETONVVM_LOWERING_H

#include "Dialect/Tile/IR/Analysis.h"
#include "kernel-mlir/Dialect/Tile/IR/Expr.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>

namespace mlir::tile {

/// What one thread holds of a value, in the order of the layout's digits.
using Registers = SmallVector<Value>;
using Position = SmallVector<Expr, maxRank>;

/// The warps that run the op being lowered.
struct Team {
  int64_t warps = 0;
  Expr index = 0;
  /// This thread's warp within the team. `uniformWarp` is the same number, in a
  /// form that ptxas keeps in a uniform register.
  Expr warp, uniformWarp;
  /// Null for the whole block.
  Expr barrier;
};

/// Some neighbouring elements that one instruction moves.
struct Run {
  Coordinate start;
  SmallVector<int64_t, 8> registers;
};

/// Where an index falls in a ring, and whether it has gone round an odd number
/// of times.
struct RingPlace {
  Expr slot, parity;
};

/// An index into a ring that grows by 1 in each iteration of a loop, which then
/// carries its place. A division would take longer than a small product does.
struct RingCounter {
  Value index;
  int64_t depth;
  /// The index less the induction variable. Null for 0.
  Value base;
};

class Lowering {
public:
  Lowering(KernelOp kernel, LLVM::LLVMFuncOp function, LLVM::GlobalOp shared);
  LogicalResult run();

  KernelOp kernel;
  LLVM::LLVMFuncOp function;
  const kernel::GpuTarget &gpu;
  ImplicitLocOpBuilder b;
  Team team;
  Expr lane, sharedBase;

  // Values.
  Type scalarType(Type type);
  const Registers &registers(Value value) { return values.at(value); }
  Expr scalar(Value value) { return {b, registers(value).front()}; }
  void bind(Value value, Registers held) { values[value] = std::move(held); }
  /// The register of `value` at `coordinate`, which is 0 along extents of 1.
  Value registerAt(Value value, Shape coordinate);
  Expr wrap(Value value) { return {b, value}; }
  Value i32(const Expr &e) { return e.as(b, b.getI32Type()).value(); }
  Value i1(const Expr &e) { return e.as(b, b.getI1Type()).value(); }
  /// The bits of `parts`, first part lowest, as one value of type `whole`.
  Value pack(ValueRange parts, Type whole);
  Registers unpack(Value whole, Type part);
  /// The number that the bits of an e4m3 stand for, in a wider type.
  Value fromE4M3(const Expr &code, Type to);

  // Threads.
  /// Where this thread's part of a tile starts.
  Position origin(LayoutAttr layout, int64_t rank);
  Position positionOf(ArrayRef<Digit> digits, const Expr &index, int64_t rank);
  static SmallVector<Run> runsOf(LayoutAttr layout, int64_t rank,
                                 int64_t dimension, int64_t length);
  /// True in one of the threads that hold the same elements.
  Expr isOwner(LayoutAttr layout);
  Expr isElected();
  Expr isLeader();
  Expr shuffle(const Expr &value, const Expr &source, NVVM::ShflKind kind);
  void syncWarp();
  void when(const Expr &condition, function_ref<void()> body);
  Value pointer(const Expr &address, unsigned space);

  // Shared memory.
  /// The address of a view's first element, before swizzling.
  Expr viewStart(const SharedView &view);
  /// How far `coordinate`, in the view's own dimensions, is from that.
  static int64_t distance(const SharedView &view, Shape coordinate);

private:
  LogicalResult lowerBlock(Block &block);
  LogicalResult lowerOp(Operation *op);
  LogicalResult lowerRoles(RoleOp first);
  LogicalResult lowerControlFlow(Operation *op);
  LogicalResult lowerElementwise(Operation *op);
  Expr barrierAddress(Value pipe, Value index, bool full);
  Expr barrierAddress(PipeOp pipe, const Expr &slot, bool full);
  void waitForSlot(PipeOp pipe, const RingPlace &place, bool full);
  void initialise(ClusterSumOp);

  static SmallVector<RingCounter> countersOf(Operation *loop);
  SmallVector<Value> startCounters(Operation *loop, ArrayRef<RingCounter>);
  /// Adds the counters to a lowered loop's body, and gives their next values.
  SmallVector<Value> carryCounters(Block *body, ArrayRef<RingCounter>);
  RingPlace placeOf(Value index, int64_t depth);
  /// False if no counter holds the remainder.
  bool lowerCounted(Operation *remainder);

  void lower(IotaOp), lower(BroadcastOp), lower(SliceOp), lower(ConcatOp);
  void lower(TransposeOp), lower(ReshapeOp), lower(ReduceOp), lower(ScanOp);
  LogicalResult lowerConvert(ConvertOp);
  void lower(ReadOp), lower(WriteOp);
  void lower(LoadOp), lower(StoreOp), lower(PrefetchOp), lower(CopyOp),
      lower(CopyCommitOp), lower(CopyWaitOp);
  void lower(AtomicOp), lower(AtomicAddOp), lower(InlinePtxOp);
  void lower(MmaOp), lower(WgmmaOp), lower(WgmmaWaitOp);
  void lower(PipeOp), lower(AcquireOp), lower(CommitOp), lower(WaitOp),
      lower(ReleaseOp), lower(DrainOp), lower(ClusterSumOp);
  void lower(TmaLoadOp), lower(TmaStoreOp), lower(TmaStoreWaitOp);
  void lower(BarrierOp), lower(ClusterBarrierOp), lower(ProxyFenceOp);
  void lower(AwaitPriorGridOp), lower(AllowNextGridOp), lower(ExitOp);
  void lower(PrintOp), lower(AssertOp);

  DenseMap<Value, Registers> values;
  DenseMap<std::pair<Value, int64_t>, RingPlace> counted;
};

/// Swizzled addresses of elements at constant distances from one position. They
/// share their arithmetic wherever the swizzle repeats.
class SharedAddresses {
public:
  SharedAddresses(Lowering &lowering, const SharedView &view,
                  ArrayRef<Expr> position);
  Value at(Shape coordinate);

private:
  Lowering &l;
  const SharedView &view;
  Position variable;
  Coordinate fixed;
  std::map<std::pair<int64_t, int64_t>, Value> known;
};

} // namespace mlir::tile

#endif // KERNEL_MLIR_LIB_CONVERSION_TILETONVVM_LOWERING_H
