// The delta rule on sm_90a. A persistent block is an assembly line of five
// roles, which stays full from one item to the next:
//
//   fetch --keys--> weigh --factors--> solve --solutions--> advance --> store
//     \----------------------values--------------------------/
//
// A segment's maps go down the line ahead of its chunks, a slot each, in the
// place of keys and queries. The roles that have no work on one hand it on.

#include "Chunk.h"

using namespace mlir;
using namespace mlir::kernel;

namespace {
class WgmmaSchedule {
public:
  WgmmaSchedule(const DeltaProblem &p, DeltaPass pass, const Array &counter)
      : p(p), b(p.b), pass(pass), counter(counter),
        algorithm(p, pass, /*async=*/true, 4), count(p.itemCount(pass)),
        blocks(min(count, b.smCount())) {}
  void launch();

private:
  void allocate();
  ChunkBuffers buffers(const Expr &slot) const;
  void fetch();
  void fetchMaps(const Item &item, const Expr &first);
  void fetchChunks(const Item &item, const Expr &first);
  void weigh(const Expr &team, int64_t teams);
  void solve(const Expr &team, int64_t teams);
  Expr applyMaps(const Item &item, const Expr &skip, const Expr &first,
                 const Expr &state);
  Exprs applyChunks(const Item &item, const Expr &skip, const Expr &first,
                    const Exprs &state);
  void advance(const Expr &team);
  void store();

  /// `body` gets each item and its first slot.
  void forEachItem(function_ref<void(const Item &, const Expr &)> body);
  /// Teams take turns at slots. `handOn` gets a map's slot, and `body` the
  /// item, chunk and slot.
  void forOwnChunks(
      const Expr &team, int64_t teams, function_ref<void(const Expr &)> handOn,
      function_ref<void(const Item &, const Expr &, const Expr &)> body);
  Expr mapCount(const Item &item) {
    return algorithm.hasMaps() ? item(Maps) : Expr(0);
  }
  /// Slots count round in a period that every pipe's two phases divide.
  Expr slotAfter(const Expr &slot, const Item &item) {
    return (slot + mapCount(item) + algorithm.chunkCount(item)) %
           (12 * p.tile.stages);
  }

  const DeltaProblem &p;
  ScheduleBuilder &b;
  DeltaPass pass;
  const Array &counter;
  ChunkAlgorithm algorithm;
  Expr count, blocks;
  ChunkBuffers all;
  Shared fields;
  Pipe items, keys, factors, solutions, values, outputs;
};
} // namespace

void WgmmaSchedule::allocate() {
  int64_t stages = p.tile.stages, chunk = p.tile.chunk,
          solved = 4 - p.tile.valueSlice / 64;
  auto ring = [&](int64_t depth, int64_t columns, bool wanted = true) {
    return wanted ? b.alloc({depth, chunk, columns}, p.element) : Shared();
  };
  all = {ring(stages, p.keySize, algorithm.hasOutput()),
         ring(stages, p.keySize),
         ring(2, p.tile.valueSlice),
         b.alloc({stages, ChunkAlgorithm::factorRows, chunk}, b.getF32Type()),
         ring(solved, chunk),
         ring(solved, chunk, algorithm.hasOutput()),
         ring(1, p.tile.valueSlice, algorithm.hasOutput())};
  fields = b.alloc({4, 1, FieldCount}, b.getI32Type());
  items = b.pipe(4, fields);
  // A slot of factors is free whenever that of keys is.
  keys = b.pipe(stages, {all.q, all.k});
  factors = b.pipe(stages, all.factors);
  solutions = b.pipe(solved, {all.t, all.p});
  values = b.pipe(2, all.v);
  if (all.o)
    outputs = b.pipe(1, all.o);
}

ChunkBuffers WgmmaSchedule::buffers(const Expr &slot) const {
  auto at = [&](const Shared &ring) { return ring ? ring[slot] : ring; };
  return {at(all.q), at(all.k), at(all.v), at(all.factors),
          at(all.t), at(all.p), at(all.o)};
}

void WgmmaSchedule::fetchMaps(const Item &item, const Expr &first) {
  b.loop(0, item(Maps), 1, {}, [&](const Expr &map, const Exprs &) {
    Slot slot{keys, first + map};
    keys.acquire(slot.index);
    algorithm.loadMap(item, map, {all.k[slot.index], all.q[slot.index]}, slot);
    keys.commit(slot.index);
    values.acquire(slot.index);
    values.commit(slot.index);
    return Exprs();
  });
}

/// Values are needed later than keys and have fewer slots, so they go a chunk
/// behind.
void WgmmaSchedule::fetchChunks(const Item &item, const Expr &first) {
  Expr chunks = algorithm.chunkCount(item);
  auto fill = [&](const Pipe &pipe, auto load, const Expr &chunk) {
    b.when((chunk >= 0) & (chunk < chunks), [&] {
      Slot slot{pipe, first + chunk};
      pipe.acquire(slot.index);
      (algorithm.*load)(item, chunk, buffers(slot.index), slot);
      pipe.commit(slot.index);
    });
  };
  b.loop(0, chunks + 1, 1, {}, [&](const Expr &chunk, const Exprs &) {
    fill(keys, &ChunkAlgorithm::loadKeys, chunk);
    fill(values, &ChunkAlgorithm::loadValues, chunk - 1);
    return Exprs();
  });
}

/// Takes items, tells the other roles of them, and loads their chunks. It takes
/// the next item only when this one is nearly done, which balances any batch.
void WgmmaSchedule::fetch() {
  auto announce = [&](const Expr &number, ArrayRef<Expr> item) {
    items.acquire(number);
    for (auto [field, value] : llvm::enumerate(item))
      fields[number].columns(field, 1).write(value);
    items.commit(number);
  };
  auto isLeft = [&](Exprs carried) {
    carried.insert(carried.begin(), carried[0] < count.i32());
    return carried;
  };
  Exprs end =
      b.repeat({b.blockId(), 0, 0}, isLeft, [&](const Exprs &carried) -> Exprs {
        Expr index = carried[0], number = carried[1], first = carried[2];
        Exprs found = p.findItem(pass, index);
        Item item = [&](Field field) { return found[field]; };
        Exprs next = b.update(found.back(), {number, first}, [&]() -> Exprs {
          announce(number, ArrayRef(found).drop_back());
          algorithm.prefetchState(item);
          if (algorithm.hasMaps())
            fetchMaps(item, first);
          fetchChunks(item, first + mapCount(item));
          return {number + 1, slotAfter(first, item)};
        });
        // Segments are all alike, so summarising just deals them out.
        Expr isContested = algorithm.hasOutput() ? count > blocks : Expr(false);
        index = b.update(isContested, {index}, [&]() -> Exprs {
          return {b.atomicAdd(counter, 1)};
        })[0];
        return {index + blocks.i32(), next[0], next[1]};
      });
  announce(end[1], Exprs(Length + 1, -1));
}

void WgmmaSchedule::forEachItem(
    function_ref<void(const Item &, const Expr &)> body) {
  auto itemAt = [&](const Expr &number) -> Item {
    return [=, this](int field) {
      return fields[number].columns(field, 1).readScalar();
    };
  };
  auto isReal = [&](const Exprs &carried) -> Exprs {
    items.wait(carried[0]);
    return {itemAt(carried[0])(Length) >= 0, carried[0], carried[1]};
  };
  b.repeat({0, 0}, isReal, [&](const Exprs &carried) -> Exprs {
    Item item = itemAt(carried[0]);
    body(item, carried[1]);
    Expr next = slotAfter(carried[1], item);
    items.release(carried[0]);
    return {carried[0] + 1, next};
  });
}

void WgmmaSchedule::forOwnChunks(
    const Expr &team, int64_t teams, function_ref<void(const Expr &)> handOn,
    function_ref<void(const Item &, const Expr &, const Expr &)> body) {
  auto inTurn = [&](const Expr &first, const Expr &total, auto step) {
    b.loop((team + teams - first % teams) % teams, total, teams, {},
           [&](const Expr &index, const Exprs &) {
             step(index, first + index);
             return Exprs();
           });
  };
  forEachItem([&](const Item &item, const Expr &first) {
    Expr maps = mapCount(item);
    if (algorithm.hasMaps())
      inTurn(first, maps,
             [&](const Expr &, const Expr &slot) { handOn(slot); });
    inTurn(
        first + maps, algorithm.chunkCount(item),
        [&](const Expr &chunk, const Expr &slot) { body(item, chunk, slot); });
  });
}

void WgmmaSchedule::weigh(const Expr &team, int64_t teams) {
  auto handOn = [&](const Expr &slot) {
    keys.wait(slot);
    factors.commit(slot, /*solo=*/true);
  };
  forOwnChunks(team, teams, handOn,
               [&](const Item &item, const Expr &chunk, const Expr &slot) {
                 Exprs gates = algorithm.loadGates(item, chunk, 1);
                 algorithm.writeFactors(item, chunk, gates, buffers(slot), 1,
                                        [&] { keys.wait(slot); });
                 factors.commit(slot, /*solo=*/true);
               });
}

void WgmmaSchedule::solve(const Expr &team, int64_t teams) {
  auto handOn = [&](const Expr &slot) {
    factors.wait(slot);
    solutions.acquire(slot);
    solutions.commit(slot, /*solo=*/true);
  };
  forOwnChunks(
      team, teams, handOn, [&](const Item &, const Expr &, const Expr &slot) {
        factors.wait(slot);
        algorithm.solve(buffers(slot), [&] { solutions.acquire(slot); });
        solutions.commit(slot, /*solo=*/true);
      });
}

Expr WgmmaSchedule::applyMaps(const Item &item, const Expr &skip,
                              const Expr &first, const Expr &state) {
  auto apply = [&](const Expr &map, const Exprs &old) -> Exprs {
    Expr slot = first + map;
    values.wait(slot);
    values.release(slot);
    outputs.acquire(slot);
    outputs.commit(slot);
    solutions.wait(slot);
    solutions.release(slot);
    Expr next =
        algorithm.applyMap(item, skip, map, old[0], {all.k[slot], all.q[slot]});
    keys.release(slot);
    return {next};
  };
  return b.loop(0, item(Maps), 1, {state}, apply)[0];
}

/// The other roles are done with a chunk by the time it is solved, so this one
/// alone releases it.
Exprs WgmmaSchedule::applyChunks(const Item &item, const Expr &skip,
                                 const Expr &first, const Exprs &state) {
  auto apply = [&](const Expr &chunk, const Exprs &old) {
    Expr slot = first + chunk;
    auto reach = [&](Step step) {
      switch (step) {
      case Step::NeedValues:
        return values.wait(slot);
      case Step::DoneWithValues:
        return values.release(slot);
      case Step::NeedOutput:
        return outputs.acquire(slot);
      case Step::DoneWithOutput:
        return outputs.commit(slot);
      }
    };
    solutions.wait(slot);
    Exprs next =
        algorithm.advance(item, skip, chunk, old, buffers(slot), reach);
    solutions.release(slot);
    keys.release(slot);
    return next;
  };
  return b.loop(0, algorithm.chunkCount(item), 1, state, apply);
}

void WgmmaSchedule::advance(const Expr &team) {
  forEachItem([&](const Item &item, const Expr &first) {
    Expr skip = team * 64;
    Exprs state = algorithm.loadState(item, skip);
    if (algorithm.hasMaps())
      state[0] = applyMaps(item, skip, first, state[0]);
    state = applyChunks(item, skip, first + mapCount(item), state);
    algorithm.storeState(item, skip, state);
  });
}

void WgmmaSchedule::store() {
  auto handOn = [&](const Expr &slot) {
    outputs.wait(slot);
    outputs.release(slot);
  };
  forOwnChunks(0, 1, handOn,
               [&](const Item &item, const Expr &chunk, const Expr &slot) {
                 outputs.wait(slot);
                 algorithm.storeOutput(item, chunk, all.o[slot]);
                 outputs.release(slot);
               });
}

void WgmmaSchedule::launch() {
  auto resetCounter = [&] {
    b.store(b.i32(0), counter, equal(b.blockId(), 0));
  };
  if (algorithm.hasOutput())
    b.when(equal(p.slots, 0) & (count > blocks), [&] {
      b.launch({"delta_reset", 1, 1}, [&] {
        b.awaitPriorGrid();
        resetCounter();
      });
    });

  // Three warpgroups multiply. Teams that take turns must divide the stages, so
  // that each team sees every phase of its own slots.
  int64_t advancers = p.tile.valueSlice / 64, solvers = 3 - advancers,
          weighers = p.tile.stages % 2 ? 1 : 2;
  b.launch({p.name(algorithm.hasOutput() ? "rule" : "summary"), blocks, 16},
           [&] {
             allocate();
             b.awaitPriorGrid();
             if (!algorithm.hasOutput())
               resetCounter();
             b.role({4, advancers, advancers == 2 ? 192 : 232},
                    [&](const Expr &team) { advance(team); });
             b.role({4, solvers, solvers == 2 ? 112 : 96},
                    [&](const Expr &team) { solve(team, solvers); });
             int64_t registers = advancers == 2 ? 32 : 56;
             b.role({1, weighers, registers},
                    [&](const Expr &team) { weigh(team, weighers); });
             b.role({1, 1, registers}, [&](const Expr &) { fetch(); });
             if (outputs)
               b.role({1, 1, registers}, [&](const Expr &) { store(); });
           });
}

void kernel::launchWgmma(const DeltaProblem &problem, DeltaPass pass,
                         const Array &counter) {
  WgmmaSchedule(problem, pass, counter).launch();
}
