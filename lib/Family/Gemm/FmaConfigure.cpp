// Completes the FMA schedule's attributes, and chooses among the completions.

#include "Fma.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;

// The first lane digits are 2 x 2, in which neighbouring lanes read the same 16
// bytes of shared memory and so share a cycle.
static constexpr FmaTile drafts[] = {
    {128, {{{128, 8, 4, 2}, {128, 4, 8, 2}}}, 16},
    {256, {{{128, 4, 8, 2}, {128, 4, 8, 2}}}, 16},
    {128, {{{64, 4, 4, 2}, {128, 4, 8, 2}}}, 16},
    {128, {{{64, 4, 4, 2}, {64, 2, 8, 2}}}, 16},
    {128, {{{32, 2, 4, 2}, {64, 2, 8, 2}}}, 32},
    {128, {{{16, 1, 4, 2}, {32, 1, 8, 2}}}, 64},
};

static FmaTileAttr toAttr(MLIRContext *context, const FmaTile &t) {
  auto [m, n] = t.sides;
  return FmaTileAttr::get(context, t.threads, m.extent, n.extent, t.k, t.k1,
                          m.perThread, n.perThread, t.kPerThread,
                          DenseI64ArrayAttr::get(context, {m.outer, m.inner}),
                          DenseI64ArrayAttr::get(context, {n.outer, n.inner}),
                          t.pad[0], t.pad[1], t.pad[2],
                          Float32Type::get(context),
                          t.streamK ? std::optional(t.streamK) : std::nullopt);
}

/// The rules that each field has to meet alone.
static llvm::Error checkFields(FmaTileAttr a) {
  if (a.getAccumulator() && !a.getAccumulator().isF32())
    return refuse("accumulator = {0}; sums are always kept in f32",
                  a.getAccumulator());
  SmallVector<std::pair<StringRef, std::optional<int64_t>>> sizes{
      {"threads", a.getThreads()},
      {"m", a.getM()},
      {"n", a.getN()},
      {"k", a.getK()},
      {"k1", a.getK1()},
      {"m_per_thread", a.getMPerThread()},
      {"n_per_thread", a.getNPerThread()},
      {"k_per_thread", a.getKPerThread()}};
  for (auto [name, cluster] : {std::pair{"m_cluster", a.getMCluster()},
                               {"n_cluster", a.getNCluster()}}) {
    if (cluster && cluster.size() != 2)
      return refuse("{0} has {1} levels; give 2", name, cluster.size());
    if (cluster)
      sizes.append({{name, cluster[0]}, {name, cluster[1]}});
  }
  for (auto [name, size] : sizes)
    if (size && (*size < 1 || *size > 1024))
      return refuse("{0} = {1}; give 1 to 1024", name, *size);
  for (auto [name, pad] : {std::pair{"pad_m", a.getPadM()},
                           {"pad_n", a.getPadN()},
                           {"pad_k", a.getPadK()}})
    if (pad && *pad != 0 && *pad != 1)
      return refuse("{0} = {1}; give 0 or 1", name, *pad);
  return llvm::Error::success();
}

/// Takes what is given, and solves for what is not.
static void obey(FmaTile::Side &s, std::optional<int64_t> extent,
                 std::optional<int64_t> perThread, DenseI64ArrayAttr cluster) {
  s.perThread = perThread.value_or(s.perThread);
  if (cluster) {
    s.outer = cluster[0];
    s.inner = cluster[1];
  }
  s.extent = extent.value_or(2 * s.outer * s.inner * s.perThread);
  if (!perThread) {
    s.perThread = std::max<int64_t>(1, s.extent / (2 * s.outer * s.inner));
  } else if (!cluster) {
    int64_t threads = std::max<int64_t>(1, s.extent / (2 * s.perThread));
    s.inner = std::gcd(s.inner, threads);
    s.outer = threads / s.inner;
  }
}

static FmaTile obey(FmaTile t, FmaTileAttr given, const GemmProblem &p) {
  auto &[m, n] = t.sides;
  obey(m, given.getM(), given.getMPerThread(), given.getMCluster());
  obey(n, given.getN(), given.getNPerThread(), given.getNCluster());
  t.threads =
      given.getThreads().value_or(m.outer * m.inner * n.outer * n.inner);
  t.streamK = given.getStreamK().value_or(0);
  t.k1 = given.getK1().value_or(1);
  t.kPerThread = given.getKPerThread().value_or(1);
  t.k = given.getK().value_or(
      llvm::alignTo(llvm::divideCeil(t.k, t.k1), t.kPerThread));
  std::array pads{given.getPadM(), given.getPadN(), given.getPadK()};
  for (int d : {0, 1, 2}) {
    std::optional<int64_t> extent = p.extent(d).constant();
    t.pad[d] = pads[d].value_or(
        !extent || *extent % std::max<int64_t>(1, t.extent(d, p)) != 0);
  }
  return t;
}

/// What the extent along `dimension` is known to be a multiple of.
static int64_t knownFactor(const FmaTile &t, const GemmProblem &p,
                           int dimension) {
  return p.extent(dimension).constant().value_or(
      t.pad[dimension] ? 1 : t.extent(dimension, p));
}

/// Threads lie side by side along the operand's contiguous dimension, with up
/// to 16 bytes each.
static llvm::Expected<TransferAttr> coalescedTransfer(MLIRContext *context,
                                                      int side,
                                                      const FmaTile &t,
                                                      const GemmProblem &p) {
  bool alongK = p.isKMajor(side);
  int64_t rows = t.extent(side, p), inner = alongK ? t.depth() : rows;
  if (rows * t.depth() % t.threads)
    return refuse("{0} threads cannot share a stage of {1}x{2} equally; raise "
                  "k",
                  t.threads, rows, t.depth());
  int64_t run =
      std::gcd(std::gcd(16 / p.bytes(), inner), rows * t.depth() / t.threads);
  int64_t beside = std::gcd(inner / run, t.threads);
  int64_t deep = alongK ? beside : t.threads / beside;

  SmallVector<int64_t> cluster{std::gcd(deep, t.k), 1, t.threads / deep, 1};
  cluster[K1] = deep / cluster[K0];
  SmallVector<int64_t> slice{t.k / cluster[K0], 1, rows / cluster[M1],
                             t.k1 / cluster[K1]};
  // A vector that fills K1 goes on along `next`.
  auto throughK1 = [&](int64_t width, TransferDimension next) {
    SmallVector<int64_t> vector{1, 1, 1, std::gcd(width, slice[K1])};
    if (vector[K1] == t.k1)
      vector[next] = std::gcd(width / t.k1, slice[next]);
    return vector;
  };
  int64_t width = std::gcd(widestVector(p.sides[side], alongK ? 2 : 1),
                           knownFactor(t, p, alongK ? 2 : side));
  SmallVector<int64_t> source{1, 1, std::gcd(width, slice[M1]), 1};
  auto list = [&](Shape values) {
    return DenseI64ArrayAttr::get(context, values);
  };
  DenseI64ArrayAttr order = list(alongK ? depthFastest : rowsFastest);
  return TransferAttr::get(context, list(slice), list(cluster), order, order,
                           list(alongK ? throughK1(width, K0) : source),
                           list(throughK1(16 / p.bytes(), M1)));
}

static OutTransferAttr widestOutput(MLIRContext *context, const FmaTile &t,
                                    const GemmProblem &p) {
  int side = !p.isColumnMajor();
  int64_t width =
      std::gcd(std::gcd(widestVector(p.out, 1 + side), t.sides[side].perThread),
               knownFactor(t, p, side));
  return OutTransferAttr::get(
      context, DenseI64ArrayAttr::get(context, {1 - side, side}), side, width);
}

static llvm::Error within(StringRef attribute, llvm::Error error) {
  return error ? refuse("{0}: {1}", attribute, toString(std::move(error)))
               : llvm::Error::success();
}

/// Adds the op's transfers to a legal tile, or else good ones.
static llvm::Expected<FmaConfig> withTransfers(const FmaTile &t,
                                               const GemmProblem &p) {
  GemmOp op = p.op;
  if (t.streamK && (t.extent(0, p) % 8 || t.extent(1, p) % 8))
    return refuse("stream_k needs a tile whose sides are multiples of 8");
  FmaConfig config{t, {}, {}};
  for (int side : {0, 1}) {
    StringRef name = side ? "b_transfer" : "a_transfer";
    Attribute given = side ? op.getBTransferAttr() : op.getATransferAttr();
    if (given && !isa<TransferAttr>(given))
      return refuse("{0} is {1}; give one #kernel.transfer, since a second "
                    "transfer of an operand is not supported",
                    name, given);
    llvm::Expected<TransferAttr> transfer =
        given ? cast<TransferAttr>(given)
              : coalescedTransfer(op.getContext(), side, t, p);
    if (llvm::Error error = transfer ? checkTransfer(*transfer, side, t, p)
                                     : transfer.takeError())
      return within(name, std::move(error));
    config.transfers[side] = *transfer;
  }
  Attribute given =
      op.getOutTransfer().value_or(widestOutput(op.getContext(), t, p));
  config.output = dyn_cast<OutTransferAttr>(given);
  if (!config.output)
    return refuse("out_transfer is {0}; give a #kernel.out_transfer", given);
  if (llvm::Error error = checkTransfer(config.output, t, p))
    return within("out_transfer", std::move(error));
  return config;
}

llvm::Expected<SmallVector<FmaConfig>>
kernel::fmaCandidates(const GemmProblem &p, const GpuTarget &gpu) {
  GemmOp op = p.op;
  auto given = cast_or_null<FmaTileAttr>(op.getTileAttr());
  if (!given)
    given = FmaTileAttr::get(op.getContext(), {}, {}, {}, {}, {}, {}, {}, {},
                             {}, {}, {}, {}, {}, {});
  if (llvm::Error error = checkFields(given))
    return error;

  if (llvm::Error error = checkStreamK(given.getStreamK().value_or(0), p))
    return error;

  // A transfer's fault says more than that of a tile which we made up.
  SmallVector<FmaConfig> legal;
  SmallVector<std::string> tileFaults, transferFaults;
  for (const FmaTile &draft : drafts) {
    FmaTile t = obey(draft, given, p);
    if (llvm::Error error = checkTile(t, p, gpu))
      tileFaults.push_back(toString(std::move(error)));
    else if (llvm::Expected<FmaConfig> config = withTransfers(t, p))
      legal.push_back(*config);
    else
      transferFaults.push_back(toString(config.takeError()));
  }
  if (legal.empty())
    return llvm::createStringError(
        (transferFaults.empty() ? tileFaults : transferFaults).front());
  return legal;
}

/// Each of a multiprocessor's four schedulers issues an instruction a cycle,
/// and a stage cannot end before the next one has arrived.
static GemmCost costOf(const FmaTile &t, const GemmProblem &p,
                       const GpuTarget &gpu) {
  int64_t reads = 2 * (t.sides[0].perThread + t.sides[1].perThread),
          perSm = t.blocksPerSm(p.bytes(), gpu);
  // Each element that a thread copies costs about a dozen.
  int64_t copied =
      (t.sides[0].extent + t.sides[1].extent) * t.depth() / t.threads;
  double instructions =
      double(t.depth() * (t.accumulatorsPerThread() + reads) + 12 * copied);
  double warps = double(t.threads) / 128, step = instructions * warps;
  // Two warps cannot keep a scheduler busy.
  if (warps * double(perSm) < 3)
    step *= 1.1;
  // With few sums a thread, reads of shared memory set the pace.
  step =
      std::max(step, 26 * double(t.depth()) * warps) * (t.streamK ? 1.03 : 1);
  double latency = std::max(1000.0, instructions * (std::ceil(warps) + 0.3));
  auto area = double(t.sides[0].extent * t.sides[1].extent);
  HopperCosts c;
  return {.rows = {t.extent(0, p), t.extent(0, p)},
          .columns = t.extent(1, p),
          .depth = t.depth(),
          .blocksPerSm = perSm,
          .leastSaving = t.streamK,
          .traits = traitsOf(p, perSm),
          .fixed = (gpu.isHopper() ? c.launch : 0) + 2 * latency,
          .step = step,
          .tileEnd = step,
          .stepLatency = latency,
          .tileEndLatency = 2 * latency,
          .byte = cyclesPerByte(gpu),
          .cut = c.cut,
          .cutEach = c.cutArea * area,
          .cutTraffic = c.cutTraffic * area,
          .cutChain = c.cutChain};
}

LogicalResult kernel::addFmaChoices(const GemmProblem &p, const GpuTarget &gpu,
                                    std::vector<GemmChoice> &choices) {
  GemmOp op = p.op;
  llvm::Expected<SmallVector<FmaConfig>> configs = fmaCandidates(p, gpu);
  if (!configs)
    return emitError(op.getLoc(), toString(configs.takeError()));
  for (FmaConfig config : *configs) {
    auto add = [&] {
      choices.push_back({{::toAttr(op.getContext(), config.tile),
                          true,
                          {{op.getATransferAttrName(), config.transfers[0]},
                           {op.getBTransferAttrName(), config.transfers[1]},
                           {op.getOutTransferAttrName(), config.output}}},
                         ::costOf(config.tile, p, gpu)});
    };
    add();
    if (!op.getTile() && !op.getBatchInvariant()) {
      // Many blocks fit the card, so shorter shares would be mostly partial
      // sums.
      config.tile.streamK = 16;
      add();
    }
  }
  return success();
}
