// Decides what runs next: which cluster, which of its warps or copies, and
// which lanes of a divergent warp.

#include "Machine.h"

namespace mlir::kernel::simulator {

using Kind = Instruction::Kind;
using Needs = Instruction::Needs;

//===----------------------------------------------------------------------===//
// Warps
//===----------------------------------------------------------------------===//

/// Waits until all the lanes that an instruction needs have come to it.
static Step converge(Warp &warp, const Instruction &instruction, Mask active) {
  Mask needed = allLanes;
  if (instruction.needs == Needs::Members) {
    needed = 0;
    for (unsigned lane : Lanes{active}) {
      Mask members = warp.row(instruction.members)[lane];
      if (!(members >> lane & 1))
        return warp.fail(lane, "illegal operand",
                         "the lane is not in its own member mask");
      needed |= members;
    }
  }
  Mask missing = needed & warp.live & ~active;
  if (!missing)
    return Step::Next;
  return warp.waitFor([&] {
    return "lane " + std::to_string(firstLane(missing)) +
           " of the warp to come to the same instruction";
  });
}

/// Runs one path until it blocks or splits, may meet another, or has used up
/// `budget`. Each instruction that it finishes takes one from that.
static Step runPath(Warp &warp, size_t index, int64_t &budget) {
  const Program &program = warp.launch.program;
  bool divergent = warp.paths.size() > 1;
  Path &path = warp.paths[index];
  do {
    const Instruction &instruction = program.instructions[path.pc];
    warp.line = instruction.line;
    Mask active = path.lanes;
    if (instruction.guard) {
      Mask holds = warp.test(*instruction.guard);
      active &= instruction.guardNegated ? ~holds : holds;
    }

    if (!active) {
      ++path.pc;
    } else if (instruction.action) {
      Step step = Step::Next;
      if (instruction.needs != Needs::AnyLanes)
        step = converge(warp, instruction, active);
      if (step == Step::Next && program.usesWgmma &&
          instruction.kind != Kind::Wgmma)
        step = warp.wgmma.use(warp, instruction, active);
      if (step == Step::Next)
        step = instruction.action->run(warp, active);
      if (step != Step::Next)
        return step;
      ++path.pc;
    } else if (instruction.kind == Kind::Branch && active == path.lanes) {
      path.pc = instruction.branchTarget;
    } else {
      --budget;
      path = {path.pc + 1, path.lanes & ~active};
      if (instruction.kind == Kind::Exit)
        return warp.block.exit(warp, active);
      warp.paths.push_back({instruction.branchTarget, active});
      return Step::Next;
    }
  } while (--budget > 0 &&
           !(divergent && program.instructions[path.pc].isJoin));
  return Step::Next;
}

static void mergePaths(Warp &warp) {
  auto &paths = warp.paths;
  for (Path &path : paths)
    for (Path &other : paths)
      if (&other < &path && other.pc == path.pc && other.lanes)
        other.lanes |= std::exchange(path.lanes, 0);
  llvm::erase_if(paths, [](Path path) { return !path.lanes; });
  const auto &code = warp.launch.program.instructions;
  llvm::sort(paths,
             [&](Path a, Path b) { return code[a.pc].rank < code[b.pc].rank; });
}

/// Runs up to `quantum` instructions. `Wait` means that none could run.
static Step runWarp(Warp &warp, int64_t quantum) {
  int64_t budget = quantum;
  for (size_t index = 0; index < warp.paths.size() && budget > 0;) {
    int64_t before = budget;
    if (runPath(warp, index, budget) == Step::Fault)
      return Step::Fault;
    if (budget == before) {
      ++index;
      continue;
    }
    mergePaths(warp);
    index = 0;
  }
  warp.cluster.instructionsRun += quantum - budget;
  return budget == quantum ? Step::Wait : Step::Next;
}

//===----------------------------------------------------------------------===//
// Clusters
//===----------------------------------------------------------------------===//

static Step reportDeadlock(Cluster &cluster) {
  struct Waiters {
    uint32_t first, last, line;
    std::string reason;
  };
  std::vector<Waiters> groups;
  for (Warp *warp : cluster.warps)
    for (auto [index, path] : llvm::enumerate(warp->paths)) {
      std::string reason;
      int64_t budget = 1;
      warp->deadlockReason = &reason;
      runPath(*warp, index, budget);
      warp->deadlockReason = nullptr;
      uint32_t first = warp->firstThread + firstLane(path.lanes);
      uint32_t last = warp->firstThread + std::bit_width(path.lanes) - 1;
      if (!groups.empty() && warp->index > 0 &&
          groups.back().last + 1 == first && groups.back().line == warp->line &&
          groups.back().reason == reason)
        groups.back().last = last;
      else
        groups.push_back({first, last, warp->line, reason});
    }

  const Program &program = cluster.launch.program;
  std::string &report = cluster.launch.fault;
  report = "deadlock in kernel '" + program.name + "'";
  for (const Waiters &group : groups) {
    report += "\n  " + cluster.describeThread(group.first);
    if (group.last != group.first)
      report += " to " +
                std::to_string(group.last % (cluster.warpsPerBlock * warpSize));
    report +=
        ": waits for " + group.reason + "\n    " + program.quote(group.line);
  }
  return Step::Fault;
}

static Step landTransfer(Cluster &cluster) {
  Launch &launch = cluster.launch;
  auto &transfers = cluster.transfers;
  auto chosen = transfers.begin();
  if (launch.options.ordering == Ordering::Random)
    chosen += launch.random(transfers.size());
  Step step = (*chosen)();
  transfers.erase(chosen);
  return step;
}

static bool isFinished(const Cluster &cluster) {
  return cluster.transfers.empty() &&
         llvm::none_of(cluster.blocks, [](auto &b) { return b.liveWarps; });
}

/// Offers a turn to every warp.
static Step runRound(Cluster &cluster) {
  constexpr int64_t longestTurn = 1 << 14;
  Launch &launch = cluster.launch;
  Ordering ordering = launch.options.ordering;
  size_t count = cluster.warps.size();
  size_t start = ordering == Ordering::Random ? launch.random(count) : 0;
  bool progressed = false;
  for (size_t turn = 0; turn < count; ++turn) {
    size_t index = (start + turn) % count;
    Warp &warp =
        *cluster.warps[ordering == Ordering::Late ? count - 1 - index : index];
    if (!warp.live)
      continue;
    int64_t quantum = longestTurn;
    if (ordering == Ordering::Random)
      quantum >>= launch.random(12);
    Step step = runWarp(warp, quantum);
    if (step == Step::Fault)
      return step;
    if (cluster.instructionsRun > launch.options.instructionLimit)
      return warp.fail(firstLane(warp.live | 1u << 31), "endless loop",
                       "the cluster has run more than " +
                           Twine(launch.options.instructionLimit) +
                           " warp instructions");
    progressed |= step == Step::Next;
    if (ordering == Ordering::Random && !cluster.transfers.empty() &&
        launch.random(4) == 0) {
      if (landTransfer(cluster) == Step::Fault)
        return Step::Fault;
      progressed = true;
    }
  }
  if (progressed)
    return Step::Next;
  return cluster.transfers.empty() ? reportDeadlock(cluster)
                                   : landTransfer(cluster);
}

llvm::Error runLaunch(Launch &launch) {
  // One cluster runs at a time, which suits the host's caches. Another gets a
  // turn now and then, in case this one is spinning on its result.
  constexpr uint64_t patience = 1 << 20;
  uint64_t blocks = volume(launch.cluster);
  uint64_t count = volume(launch.grid) / blocks, started = 0;
  size_t capacity = std::max<size_t>(1, launch.options.smCount / blocks);
  std::deque<std::unique_ptr<Cluster>> resident;
  auto startNext = [&](Cluster &cluster) {
    bool backwards = launch.options.ordering == Ordering::Late;
    cluster.reset(backwards ? count - 1 - started : started);
    ++started;
  };

  while (started < count || !resident.empty()) {
    if (started < count && resident.size() < capacity)
      startNext(*resident.emplace_front(std::make_unique<Cluster>(launch)));
    std::unique_ptr<Cluster> cluster = std::move(resident.front());
    resident.pop_front();
    uint64_t limit = cluster->instructionsRun + patience;
    while (cluster && cluster->instructionsRun < limit) {
      if (runRound(*cluster) == Step::Fault)
        return llvm::createStringError(launch.fault);
      if (!isFinished(*cluster))
        continue;
      if (started < count)
        startNext(*cluster);
      else
        cluster.reset();
    }
    if (cluster)
      resident.push_back(std::move(cluster));
  }
  return llvm::Error::success();
}

} // namespace mlir::kernel::simulator
