// A mixture of experts: order the choices by expert, run two grouped products
// on them, and add up each token's results.

#include "Grouped.h"

using namespace mlir;
using namespace mlir::kernel;

namespace {
/// The choices that name an expert, in the order of the experts.
struct Routes {
  /// Where each expert's choices end, and the token of each choice.
  Array ends, tokens;
  /// `[token, choice]`: where it stands in that order.
  Array places;
};
} // namespace

/// The elements at a tile of addresses.
static Array scattered(const Array &array) {
  return {array.address, {array.address.shape()[0]}, {0}, array.element};
}

/// A block finds one expert's choices. Their order changes no row's sums, so
/// each thread just keeps its own together, and needs only one running sum.
static Routes launchRouting(ScheduleBuilder &b, const Array &ids,
                            int64_t experts) {
  constexpr int64_t warps = 16, threads = warps * tile::warpSize;
  int64_t top = std::max<int64_t>(*ids.extents[1].constant(), 1);
  Expr choices = ids.extents[0] * ids.extents[1];
  Routes routes{b.workspace({experts}, b.getI32Type()),
                b.workspace({choices}, b.getI32Type()),
                b.workspace({choices}, b.getI32Type())};

  // Each thread has `together` loads in flight.
  auto route = [&](int64_t together) {
    auto layout = tile::fitLayout(b.getContext(), {{0, tile::warpSize, 1}},
                                  {{0, warps, tile::warpSize}}, {threads});
    Tile thread = b.withLayout(b.iota({threads}, 0), layout), zero = thread * 0;
    Int expert = b.blockId();
    // Past the last choice, an id is -1.
    auto forEachChoice =
        [&](function_ref<void(const Tile &, const Tile &)> body) {
          b.loop(0, choices, together * threads, [&](const Int &done) {
            SmallVector<std::pair<Tile, Tile>> loaded;
            for (int64_t i : llvm::seq(together)) {
              Tile choice = thread + (done + i * threads),
                   exists = choice < choices.i32();
              Tile id = b.load(
                  scattered(ids.from(0, choice / top).from(1, choice % top)),
                  {threads}, exists);
              loaded.emplace_back(choice, select(exists, id, -1));
            }
            for (auto &[choice, id] : loaded)
              body(choice, id);
          });
        };
    b.waitForGridDependency();

    Var<Tile> earlier(b, zero), own(b, zero);
    forEachChoice([&](const Tile &, const Tile &id) {
      earlier = earlier + ((id >= 0) & (id < expert)).i32();
      own = own + equal(id, expert).i32();
    });
    Tile end = b.reduceSum(earlier, 0) + b.runningSum(own, 0);
    b.store(end, scattered(routes.ends.from(0, zero + expert)),
            equal(thread, threads - 1));

    Var<Tile> place(b, end - own);
    forEachChoice([&](const Tile &choice, const Tile &id) {
      Tile isOwn = equal(id, expert);
      b.store(choice / top, scattered(routes.tokens.from(0, place)), isOwn);
      b.store(place, scattered(routes.places.from(0, choice)), isOwn);
      place = place + isOwn.i32();
    });
  };
  auto launch = [&](StringRef name, int64_t together) {
    b.launch({name.str(), experts, warps}, [&] { route(together); });
  };
  b.branch(
      choices <= 4 * threads, [&] { launch("route_choices", 1); },
      [&] { launch("route_many_choices", 12); });
  routes.places = {
      routes.places.address, ids.extents, {top, 1}, b.getI32Type()};
  return routes;
}

/// A block takes some columns of one token, and adds its choices in their
/// order.
static void launchSum(ScheduleBuilder &b, ExpertsOp op, const Array &places,
                      const Array &results) {
  Array out = b.array(op.getOut()), ids = b.array(op.getTopkIds()),
        weights = b.array(op.getTopkWeights());
  int64_t experts = op.getW13().getType().getDimSize(0),
          top = *ids.extents[1].constant(), width = *out.extents[1].constant();
  int64_t columns = std::clamp<int64_t>(llvm::PowerOf2Ceil(width), 256, 1024),
          pieces = llvm::divideCeilSigned(width, columns),
          together = std::clamp<int64_t>(top, 1, 10);

  b.launch(
      {"sum_choices_" + shortName(out.element), out.extents[0] * pieces,
       columns / 256},
      [&] {
        Int token = b.blockId() / pieces,
            column = b.blockId() % pieces * columns;
        b.waitForGridDependency();
        Var<Tile> total(b, b.full({columns}, 0));
        b.loop(0, top, together, [&](const Int &done) {
          SmallVector<Expr> rows, factors, counts;
          for (int64_t i : llvm::seq(together)) {
            Int choice = min(done + i, top - 1);
            Expr id = b.load(ids[token][choice]);
            counts.push_back((done + i < top) & (id >= 0) & (id < experts));
            rows.push_back(b.load(places[token][choice]));
            factors.push_back(select(
                counts.back(), b.load(weights[token][choice]).f32(), 0.0));
          }
          for (auto [row, isCounted] : llvm::zip(rows, counts))
            row = b.load(results[row].from(0, column), {columns}, isCounted);
          for (auto [row, factor] : llvm::zip(rows, factors))
            total = fma(row.f32(), factor, total);
        });
        b.store(total, out[token].from(0, column));
      });
}

LogicalResult ExpertsOp::schedule(ScheduleBuilder &b) {
  Array x = b.array(getX()), w13 = b.array(getW13()),
        ids = b.array(getTopkIds());
  int64_t experts = getW13().getType().getDimSize(0),
          k = getW2().getType().getDimSize(1),
          n = getW2().getType().getDimSize(2);
  Expr tokens = x.extents[0], choices = tokens * ids.extents[1];
  b.require(tokens * k <= int64_t(1) << 38, "{0} tokens are too many", tokens);

  std::array products{GroupedProduct(*this), GroupedProduct(*this)};
  auto &[up, down] = products;
  auto halves = [](const Array &array, int64_t rows) -> SmallVector<Array, 2> {
    return {array.take(1, rows), array.from(1, rows)};
  };
  // With few choices every tile would end in rows of zeros, which TMA makes
  // more slowly than it reads the weights.
  Array padded =
      b.workspace({1, choices + (b.gpu.isHopper() ? 63 : 0), n}, w13.element);
  Array input = x.expanded(0), hidden = padded.take(1, choices);
  up.out = hidden;
  if (getW13Scales()) {
    auto scalesFor = [&](const Array &values) {
      return b.workspace({1, values.extents[1], values.extents[2] / scaleBlock},
                         b.getF32Type());
    };
    input = b.workspace(input.extents, w13.element);
    up.scales[0] = {scalesFor(input)};
    up.scales[1] = halves(b.array(getW13Scales()), n / scaleBlock);
    launchQuantise(b, x, input[0], up.scales[0][0][0]);
    up.quantised = hidden;
    up.outScales = scalesFor(hidden);
    up.out.element = b.getBF16Type();
    down.scales[0] = {up.outScales};
    down.scales[1] = {b.array(getW2Scales())};
  }
  Routes routes = launchRouting(b, ids, experts);

  up.givenTile = down.givenTile = getTileAttr();
  up.sides[0] = {input};
  up.sides[1] = halves(w13, n);
  up.list = routes.tokens;
  up.region = &getBody();
  down.sides[0] = {padded};
  down.sides[1] = {b.array(getW2())};
  down.mayOverread = true;
  down.out = b.workspace({1, choices, k}, x.element);
  if (failed(launchGrouped(b, routes.ends, products)))
    return failure();
  launchSum(b, *this, routes.places, down.out[0]);
  return success();
}
