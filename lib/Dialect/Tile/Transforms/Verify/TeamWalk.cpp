#include "TeamWalk.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

/// Later teams of a role repeat what the first few show.
static constexpr int64_t mostTeams = 4;
/// The visits of one team to one access that are kept.
static constexpr int mostVisits = 8;
/// After this many steps, only the last iteration of a loop is walked. That
/// keeps deep nests of loops over deep rings from taking long.
static constexpr int64_t stepBudget = 100000;

namespace {
class TeamWalk {
public:
  TeamWalk(KernelOp kernel, PipeGraph &graph, Mistakes &mistakes)
      : graph(graph), mistakes(mistakes), slots(graph, scalars, mistakes),
        products(graph, scalars, mistakes) {
    kernel.walk([&](WgmmaOp) { hasProducts = true; });
    select(*kernel.getBody());
    walk(*kernel.getBody());
    slots.finish();
  }

  std::vector<TeamAccess> accesses;

private:
  bool select(Block &block);
  bool matters(Operation *op) const;
  int64_t iterationsToWalk(Operation *loop) const;

  void walk(Block &block);
  void visit(Operation *op);
  void visitAccess(Operation *op, Value view);
  void visitRoles(RoleOp first);
  void visit(scf::IfOp op);
  void visit(scf::ForOp op);
  void visit(scf::WhileOp op);
  void enter(Block &block, ValueRange from, ValueRange arguments);
  void pass(ValueRange from, ValueRange to);
  void skip(Operation *region);
  void remember(Operation *op, const Symbolic &value);

  PipeGraph &graph;
  Mistakes &mistakes;
  Scalars scalars;
  Slots slots;
  Products products;
  bool hasProducts = false;
  /// The ops of each block that the walk visits. Scalars are worked out on
  /// demand.
  DenseMap<Block *, SmallVector<Operation *>> selected;
  int64_t steps = 0, team = 0;
  llvm::hash_code history = 0;
  DenseMap<std::pair<Operation *, int64_t>, int> visits;
};
} // namespace

static bool isShared(Value value) { return isa<SharedType>(value.getType()); }
static bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

bool TeamWalk::matters(Operation *op) const {
  if (pipeOf(op) || isa<WgmmaOp, WgmmaWaitOp, CopyCommitOp>(op))
    return true;
  if (isa<ViewOp, PipeOp>(op) || op->hasTrait<OpTrait::IsTerminator>())
    return false;
  if (hasProducts && op->getNumRegions() &&
      llvm::any_of(op->getResults(), isTensor))
    return true;
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    if (isShared(operand)) {
      AllocOp root = SharedView(operand).root;
      return graph.guardOf(root) || roleOf(root) != roleOf(op) ||
             (hasProducts && !isa<ReadOp>(op));
    }
    // Only these can be another name for a product.
    Operation *source = operand.getDefiningOp();
    return hasProducts && isTensor(operand) &&
           (!source || source->getNumRegions() ||
            isa<WgmmaOp, WgmmaWaitOp>(source));
  });
}

bool TeamWalk::select(Block &block) {
  SmallVector<Operation *> ops;
  for (Operation &op : block) {
    bool wanted = isa<RoleOp>(op) || matters(&op);
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        wanted |= select(inner);
    if (wanted)
      ops.push_back(&op);
  }
  return !(selected[&block] = std::move(ops)).empty();
}

void TeamWalk::walk(Block &block) {
  for (Operation *op : selected.at(&block))
    visit(op);
}

void TeamWalk::remember(Operation *op, const Symbolic &value) {
  history = llvm::hash_combine(history, op, value.constant,
                               llvm::hash_combine_range(value.terms));
}

void TeamWalk::visit(Operation *op) {
  ++steps;
  if (auto role = dyn_cast<RoleOp>(op))
    return startsRun(role) ? visitRoles(role) : void();
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return visit(branch);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return visit(loop);
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return visit(loop);

  if (pipeOf(op)) {
    Symbolic index = scalars.get(op->getOperand(1));
    remember(op, index);
    slots.visit(op, index);
  } else if (isa<CopyCommitOp>(op)) {
    slots.commitCopies();
  }
  for (Value view : llvm::make_filter_range(op->getOperands(), isShared))
    visitAccess(op, view);
  products.visit(op);
}

void TeamWalk::visitAccess(Operation *op, Value view) {
  if (SharedView(view).peer)
    return;
  Window window = scalars.window(view);
  bool writes = isa<WriteOp, CopyOp, TmaLoadOp>(op);
  slots.access(op, window, writes);
  if (writes)
    products.write(op, window);
  if (roleOf(op) != roleOf(window.root) && visits[{op, team}]++ < mostVisits)
    accesses.push_back({op, team, std::move(window), writes,
                        !mistakes.undecidedBranches, history});
}

void TeamWalk::visitRoles(RoleOp first) {
  SmallVector<RoleOp> roles;
  for (RoleGroup &group : groupRoles(first))
    roles.append(group.roles);
  Slots outer = slots;
  outer.leaveFills();
  Products outerProducts = products;
  size_t assumptions = scalars.assumptionCount();
  for (RoleOp role : roles)
    for (team = 0; team < std::min<int64_t>(role.getTeams(), mostTeams);
         ++team) {
      slots = outer;
      history = 0;
      scalars.enter(role.getBody());
      scalars.set(role.getBody()->getArgument(0), team);
      walk(*role.getBody());
      slots.finish();
      products = outerProducts;
      scalars.keepAssumptions(assumptions);
    }
  slots = outer;
  for (RoleOp role : roles)
    skip(role);
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

static ValueRange yielded(Block &block) {
  return block.getTerminator()->getOperands();
}

/// Starts a new visit to `block`, which may be where `from` is defined.
void TeamWalk::enter(Block &block, ValueRange from, ValueRange arguments) {
  auto values = llvm::map_to_vector(from, [&](Value value) {
    return value.getType().isInteger() ? scalars.get(value) : 0;
  });
  scalars.enter(&block);
  for (auto [argument, value] : llvm::zip_equal(arguments, values))
    scalars.set(argument, value);
  products.pass(from, arguments);
}

void TeamWalk::pass(ValueRange from, ValueRange to) {
  for (auto [source, target] : llvm::zip_equal(from, to))
    if (source.getType().isInteger())
      scalars.set(target, scalars.get(source));
  products.pass(from, to);
}

void TeamWalk::skip(Operation *region) {
  slots.skip(region);
  products.skip(region);
}

void TeamWalk::visit(scf::IfOp op) {
  auto follow = [&](Region &region) {
    for (Block &block : region) {
      scalars.enter(&block);
      walk(block);
      pass(yielded(block), op.getResults());
    }
  };
  Symbolic condition = scalars.get(op.getCondition());
  if (std::optional<bool> holds = scalars.decide(condition))
    return follow(*holds ? op.getThenRegion() : op.getElseRegion());

  auto suppose = [&](const Symbolic &supposed, Region &region) {
    size_t assumptions = scalars.assumptionCount();
    scalars.assume(supposed);
    products.dropImpossible();
    ++mistakes.undecidedBranches;
    follow(region);
    --mistakes.undecidedBranches;
    scalars.keepAssumptions(assumptions);
  };
  remember(op, condition);
  Slots slotsBefore = slots;
  Products productsBefore = products;
  suppose(negated(condition), op.getElseRegion());
  Slots otherSlots = std::exchange(slots, slotsBefore);
  Products otherProducts = std::exchange(products, std::move(productsBefore));
  suppose(condition, op.getThenRegion());
  slots.join(otherSlots, slotsBefore);
  products.join(std::move(otherProducts), op, condition);
  for (Value result : op.getResults())
    scalars.set(result, scalars.unknown());
}

/// One round of the deepest ring that the loop itself uses, and two more: a
/// slot may be released an iteration late.
int64_t TeamWalk::iterationsToWalk(Operation *loop) const {
  if (steps > stepBudget)
    return 0;
  int64_t depth = 0;
  SmallVector<Operation *> work{loop};
  while (!work.empty())
    for (Region &region : work.pop_back_val()->getRegions())
      for (Block &block : region)
        for (Operation *op : selected.at(&block)) {
          if (PipeOp pipe = pipeOf(op))
            depth = std::max<int64_t>(depth, pipe.getDepth());
          else if (isa<scf::IfOp>(op))
            work.push_back(op);
        }
  return depth + 2;
}

void TeamWalk::visit(scf::ForOp op) {
  assert(op.getStep().getType().isInteger() &&
         "a kernel holds no index values");
  Symbolic begin = scalars.get(op.getLowerBound()),
           end = scalars.get(op.getUpperBound()),
           step = scalars.get(op.getStep());
  auto isInRange = [&](const Symbolic &index) {
    return scalars.nonNegative(end - index - 1);
  };
  int64_t leading = iterationsToWalk(op), count = 0;
  for (; count <= leading &&
         scalars.decide(isInRange(begin + step * count)) != false;
       ++count)
    scalars.assume(isInRange(begin + step * count));
  bool isLonger = count > leading &&
                  scalars.decide(isInRange(begin + step * count)) != false;

  Block &body = *op.getBody();
  ValueRange carried = op.getInitArgs();
  for (int64_t i = 0; i < count; ++i) {
    enter(body, std::exchange(carried, yielded(body)), op.getRegionIterArgs());
    Symbolic index = begin + step * i;
    if (isLonger && i == leading) {
      skip(op);
      for (const Symbolic &value : {begin, end, step})
        remember(op, value);
      for (Value argument : op.getRegionIterArgs())
        scalars.set(argument, scalars.unknown());
      Symbolic last = step == 1 ? end - 1 : scalars.unknown();
      scalars.assume(scalars.nonNegative(last - index));
      scalars.assume(isInRange(last));
      scalars.assume(negated(isInRange(last + step)));
      index = last;
    }
    scalars.set(op.getInductionVar(), index);
    walk(body);
  }
  pass(carried, op.getResults());
}

void TeamWalk::visit(scf::WhileOp op) {
  Block &before = *op.getBeforeBody(), &after = *op.getAfterBody();
  scf::ConditionOp test = op.getConditionOp();
  ValueRange carried = op.getInits();
  for (int64_t left = iterationsToWalk(op);; --left) {
    enter(before, std::exchange(carried, yielded(after)),
          before.getArguments());
    if (!left) {
      skip(op);
      remember(op, scalars.unknown());
      for (Value argument : before.getArguments())
        scalars.set(argument, scalars.unknown());
    }
    walk(before);
    Symbolic goesOn = scalars.get(test.getCondition());
    if (!left || scalars.decide(goesOn) == false) {
      scalars.assume(negated(goesOn));
      return pass(test.getArgs(), op.getResults());
    }
    scalars.assume(goesOn);
    enter(after, test.getArgs(), after.getArguments());
    walk(after);
  }
}

std::vector<TeamAccess> tile::walkTeams(KernelOp kernel, PipeGraph &graph,
                                        Mistakes &mistakes) {
  return std::move(TeamWalk(kernel, graph, mistakes).accesses);
}
