// Probes of cp.async, TMA, loads and stores, and cluster addressing.

#include "Probe.h"

#include "llvm/ADT/StringExtras.h"

namespace mlir::kernel::simulator::test {

using runtime::TensorMapSpec;

constexpr uint32_t boxRoom = 8192, tensorRoom = 1 << 16;

namespace {

/// Dimensions are outermost first.
struct BoxForm {
  std::string name;
  uint32_t elementBytes;
  std::vector<uint64_t> extents, strides;
  std::vector<uint32_t> box;
  std::vector<int> start;
  uint32_t swizzle = 0, sharedOffset = 0;

  uint32_t bytes() const {
    uint32_t total = elementBytes;
    for (uint32_t extent : box)
      total *= extent;
    return total;
  }

  std::string coordinates() const {
    std::vector<std::string> names;
    for (size_t i = start.size(); i-- > 0;)
      names.push_back(fill("%r$0", i));
    return "[%map, {" + llvm::join(names, ", ") + "}]";
  }

  /// Leaves random bytes in shared memory, and the coordinates in registers.
  Probe begin(const std::string &kind) const {
    Probe probe{kind + " " + name,
                fillShared(boxRoom) + "fence.proxy.async;\nbar.sync 0;\n"};
    for (auto [index, value] : llvm::enumerate(start))
      probe.body += fill("mov.b32 %r$0, $1;\n", index, value);
    probe.sharedBytes = boxRoom + 8;
    probe.input = randomBytes(tensorRoom);
    TensorMapSpec &spec = probe.map.emplace();
    llvm::copy(extents, spec.extents.begin());
    llvm::copy(strides, spec.strides.begin());
    llvm::copy(box, spec.box.begin());
    spec.rank = extents.size();
    spec.elementBytes = elementBytes;
    spec.swizzle = swizzle;
    return probe;
  }
};

} // namespace

constexpr char clusterBarrier[] =
    "barrier.cluster.arrive;\nbarrier.cluster.wait;\n";

/// With `multicast`, block 1 loads for blocks 0, 1 and 3, and 2 has nothing.
static Probe tensorLoad(const BoxForm &form, bool multicast = false) {
  Probe probe = form.begin(multicast ? "TMA multicast" : "TMA load");
  probe.blocks = probe.cluster = multicast ? 4 : 1;
  probe.outputBytes = boxRoom * probe.blocks;
  probe.body +=
      fill(R"(add.u32 %r8, %smem, $0;
@%first mbarrier.init.shared.b64 [%r8], 1;
fence.mbarrier_init.release.cluster;
$1
setp.eq.u32 %p0, %b, $2;
and.pred %p0, %p0, %first;
mov.b16 %h0, 11;
@%p0 cp.async.bulk.tensor.$3d.shared::cluster.global.tile.mbarrier::complete_tx::bytes$4 [%smem+$5], $6, [%r8]$7;
setp.eq.u32 %p1, %b, 2;
selp.b32 %r9, 0, $8, %p1;
@%first mbarrier.arrive.expect_tx.shared.b64 _, [%r8], %r9;
)",
           boxRoom, clusterBarrier, int(multicast), form.box.size(),
           multicast ? ".multicast::cluster" : "", form.sharedOffset,
           form.coordinates(), multicast ? ", %h0" : "", form.bytes()) +
      waitForPhase("%r8", 0) + dumpShared(boxRoom) + clusterBarrier;
  return probe;
}

static Probe tensorStore(const BoxForm &form) {
  Probe probe = form.begin("TMA store");
  probe.mapsOutput = true;
  probe.outputBytes = tensorRoom;
  probe.body += fill(
      "@%first cp.async.bulk.tensor.$0d.global.shared::cta.tile.bulk_group $1, "
      "[%smem+$2];\ncp.async.bulk.commit_group;\n"
      "cp.async.bulk.wait_group.read 0;\n",
      form.box.size(), form.coordinates(), form.sharedOffset);
  return probe;
}

static void addTensorCopies(std::vector<Probe> &probes) {
  constexpr int far = 1 << 30;
  const BoxForm forms[] = {
      {"1d", 4, {1000}, {}, {64}, {952}},
      {"2d", 2, {40, 100}, {208}, {16, 24}, {3, 8}},
      {"3d", 1, {5, 9, 64}, {1024, 80}, {2, 4, 32}, {4, 7, 48}},
      {"4d", 4, {3, 4, 5, 8}, {4096, 512, 48}, {2, 2, 3, 4}, {1, 0, 3, 4}},
      {"5d",
       2,
       {2, 3, 2, 3, 16},
       {8192, 1024, 256, 32},
       {2, 2, 2, 2, 8},
       {0, 2, 0, 1, 8}},
      {"swizzle 32", 2, {40, 96}, {192}, {24, 16}, {1, 16}, 32},
      {"swizzle 64", 4, {40, 96}, {384}, {24, 16}, {1, 16}, 64},
      {"swizzle 128", 2, {40, 96}, {192}, {24, 64}, {20, 64}, 128},
      {"swizzle 128 of bytes",
       1,
       {2, 20, 256},
       {8192, 256},
       {2, 12, 128},
       {0, 2, 128},
       128},
      {"swizzle 128 from its fourth row",
       2,
       {40, 96},
       {192},
       {16, 64},
       {0, 0},
       128,
       384},
      {"rows that end within 16 bytes", 2, {10, 37}, {96}, {8, 32}, {4, 16}},
      {"rows that end within 4 bytes", 1, {10, 37}, {96}, {8, 64}, {4, 0}, 64},
      {"wholly outside", 2, {10, 32}, {64}, {8, 32}, {10, 0}},
      // Two dimensions with one stride clip a box at any row. A third, whose
      // stride wraps around, takes off the rows that this adds.
      {"ragged rows",
       2,
       {far + 1, 1 << 20, far, 64},
       {(uint64_t(1) << 34) - 128, 128, 128},
       {1, 1, 16, 64},
       {far, 8, far - 5, 0},
       128},
  };
  for (const BoxForm &form : forms)
    probes.insert(probes.end(), {tensorLoad(form), tensorStore(form)});
  probes.push_back(tensorLoad(
      {"from before the start", 2, {40, 96}, {192}, {8, 64}, {-3, -16}, 128}));
  probes.push_back(tensorLoad(forms[7], true));
}

static Probe asyncCopy(const char *cache, unsigned size, bool partial) {
  Probe probe{
      fill("cp.async.$0 of $1$2 bytes", cache, partial ? "up to " : "", size)};
  probe.input = randomBytes(4096);
  probe.body = fillShared(1024) +
               fill(R"(mad.wide.u32 %l0, %t, 48, %in;
mad.lo.u32 %r0, %t, 32, %smem;
rem.u32 %r1, %t, $0;
cp.async.$1.shared.global [%r0], [%l0+1024], $2$3;
cp.async.commit_group;
cp.async.wait_group 0;
bar.sync 0;
)",
                    size + 1, cache, size, partial ? ", %r1" : "") +
               dumpShared(1024);
  return probe;
}

void addCopyProbes(std::vector<Probe> &probes) {
  for (bool partial : {false, true})
    probes.insert(probes.end(),
                  {asyncCopy("ca", 4, partial), asyncCopy("ca", 8, partial),
                   asyncCopy("ca", 16, partial), asyncCopy("cg", 16, partial)});

  probes.push_back({.name = "narrow, vector and packed values",
                    .body = R"(mad.wide.u32 %in, %t, 16, %in;
mad.wide.u32 %out, %t, 64, %out;
ld.global.nc.s8 %r0, [%in+1];
ld.global.u8 %r1, [%in+2];
ld.global.s16 %r2, [%in+6];
ld.global.s32 %l0, [%in+8];
ld.global.nc.L1::no_allocate.L2::128B.v4.b16 {%h0, %h1, %h2, %h3}, [%in];
mov.b64 %l1, {%h3, %h0, %h2, %h1};
mov.b32 %r3, {%h1, %h0};
st.global.v4.b32 [%out], {%r0, %r1, %r2, %r3};
st.global.v2.b64 [%out+16], {%l0, %l1};
mov.b64 {%r4, %r5}, %l1;
mov.b32 {_, %h4}, %r5;
st.global.b8 [%out+33], %h4;
st.global.b16 [%out+38], %r4;)",
                    .input = randomBytes(512)});

  probes.push_back({.name = "atomics",
                    .body = R"(mad.wide.u32 %l0, %t, 4, %in;
ld.global.b32 %r0, [%l0];
atom.global.add.u32 %r1, [%out], %r0;
red.global.min.s32 [%out+4], %r0;
red.global.max.u32 [%out+8], %r0;
red.global.xor.b32 [%out+12], %r0;
red.global.inc.u32 [%out+16], 9;
red.global.dec.u32 [%out+20], 9;
mad.wide.u32 %l0, %t, 16, %out;
atom.global.cas.b32 %r1, [%l0+32], 0xaaaaaaaa, %r0;
atom.global.cas.b32 %r1, [%l0+32], 0, 1;
atom.acq_rel.gpu.global.exch.b32 %r1, [%l0+36], %r1;
st.global.b32 [%l0+40], %r1;)",
                    .threads = 96,
                    .input = randomBytes(512)});

  // Each block writes what it knows of itself into the next one's memory.
  probes.push_back({.name = "cluster addresses",
                    .body = clusterBarrier + std::string(R"(
mov.u32 %r0, %cluster_ctarank;
mov.u32 %r1, %clusterid.x;
mov.u32 %r2, %nclusterid.x;
elect.sync %r3|%p0, -1;
selp.b32 %r3, %r3, 99, %p0;
add.u32 %r4, %r0, 1;
mov.u32 %r5, %cluster_nctarank;
rem.u32 %r4, %r4, %r5;
mad.lo.u32 %r5, %t, 16, %smem;
mapa.shared::cluster.u32 %r5, %r5, %r4;
st.shared::cluster.v4.b32 [%r5], {%r0, %r1, %r2, %r3};
)") + clusterBarrier + dumpShared(512),
                    .blocks = 6,
                    .cluster = 3});
  addTensorCopies(probes);
}

} // namespace mlir::kernel::simulator::test
