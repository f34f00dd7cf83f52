// Each check is shown on a pair of kernels: a right one that must pass, and the
// same with one flaw that must be reported. Both hold in every ordering.

#include "Expect.h"

#include "gtest/gtest.h"

#include <regex>
#include <set>

namespace mlir::kernel::simulator::test {

/// Sets `%r0` to the thread's word of shared memory, and `%r1` to that of the
/// thread whose index differs by the bits of `distance`.
static std::string neighbours(int distance) {
  return fill("mad.lo.u32 %r0, %t, 4, %smem;\nxor.b32 %r1, %t, $0;\n"
              "mad.lo.u32 %r1, %r1, 4, %smem;\n",
              distance);
}

const std::string meetInCluster =
    "barrier.cluster.arrive;\nbarrier.cluster.wait;\n";

//===----------------------------------------------------------------------===//
// Addresses
//===----------------------------------------------------------------------===//

TEST(Reports, NameKernelLineBlockAndThread) {
  Probe probe{.body = "mad.lo.u32 %r0, %b, 64, %t;\n"
                      "setp.eq.u32 %p0, %r0, 165;\n"
                      "@%p0   st.global.b32 [%out+4096], %t;",
              .threads = 64,
              .blocks = 4};
  EXPECT_EQ(
      reportOf(probe, {}),
      "out-of-bounds access in kernel 'probe', block (2, 0, 0), thread 37\n"
      "  PTX line 23: @%p0 st.global.b32 [%out+4096], %t;\n"
      "  writes 4 bytes at byte 4096 of 'out', which has 4096 bytes");
}

TEST(Reports, GlobalAddresses) {
  Probe probe{.body = "ld.global.b32 %r0, [%in+4092];\n"
                      "st.global.b32 [%out+0], %r0;"};
  expectCaught(probe, "+4092", "+4096", "out-of-bounds~reads~4096 of 'in'");
  expectCaught(probe, "%out+0", "%out+-4", "out-of-bounds~byte -4 of 'out'");
  expectCaught(probe, "%out+0", "%in",
               "out-of-bounds~'in', which is read-only");
  expectCaught(probe, "+4092", "+4090", "misaligned access~multiple of 4");
}

TEST(Reports, SharedAddresses) {
  Probe probe{.body = "st.shared.v2.b32 [%smem+1016], {%b, %b};"};
  expectCaught(probe, "1016", "1024", "out-of-bounds~1024 of shared memory");
  expectCaught(probe, "1016", "-8", "out-of-bounds~byte -8 of shared memory");
  expectCaught(probe, "1016", "1012", "misaligned access~multiple of 8");
  expectCaught(probe, ".shared.v2.b32 [%smem+1016]", ".v2.b32 [%smem]",
               "out-of-bounds");
}

TEST(Reports, UnwrittenSharedMemory) {
  Probe probe{.body = neighbours(0) + "st.shared.b32 [%r0], %t;\n"
                                      "ld.shared.b32 %r2, [%r0];",
              .blocks = 3};
  expectCaught(probe, "st.shared.b32", "st.shared.b16",
               "read of unwritten shared memory~thread 0~byte 2 ");
  // What an earlier block left does not count.
  expectCaught(probe, "st.", "setp.ne.u32 %p0, %b, 1;\n@%p0 st.",
               "read of unwritten shared memory~block \\(1, 0, 0\\)");
}

//===----------------------------------------------------------------------===//
// Races between threads
//===----------------------------------------------------------------------===//

/// A read that runs before its write finds nothing written.
const std::string race = "(shared-memory race|read of unwritten)";

TEST(Reports, RacesBetweenWarps) {
  Probe probe{.body = neighbours(32) + R"(st.shared.b32 [%r0], %t;
bar.sync 0;
ld.shared.b32 %r2, [%r1];
bar.sync 1;
st.shared.b32 [%r0], %r2;
bar.sync 2;
st.shared.b32 [%r1], 99;)",
              .threads = 64};
  expectCaught(probe, "bar.sync 0;", "", race);
  expectCaught(probe, "bar.sync 1;", "", "shared-memory race~ld.shared");
  expectCaught(probe, "bar.sync 2;", "", "shared-memory race~the write by");
  expectCaught(probe, "bar.sync 1;", "bar.warp.sync -1;", "shared-memory race");
}

TEST(Reports, RacesBetweenLanes) {
  Probe probe{.body = neighbours(16) + "st.shared.b32 [%r0], %t;\n"
                                       "bar.warp.sync -1;\n"
                                       "ld.shared.b32 %r2, [%r1];"};
  expectCaught(probe, "bar.warp.sync -1;", "",
               "shared-memory race~thread 0~the write by~thread 16");
  expectCaught(probe, "bar.warp.sync -1;",
               "and.b32 %r3, %t, 16;\nshl.b32 %r3, 0xffff, %r3;\n"
               "bar.warp.sync %r3;",
               "shared-memory race");
}

TEST(Reports, RacesAreTrackedByTheByte) {
  Probe probe{.body = "add.u32 %r0, %smem, %t;\nst.shared.b8 [%r0], %t;\n"
                      "ld.shared.b8 %r1, [%r0];\nbar.sync 0;\n"
                      "ld.shared.v4.b32 {%r1, %r2, %r3, %r4}, [%smem];\n"
                      "bar.sync 1;\nst.shared.b8 [%r0], 77;",
              .threads = 64};
  expectCaught(probe, "bar.sync 0;", "", race);
  expectCaught(probe, "bar.sync 1;", "", "shared-memory race");
}

TEST(Reports, StoresOfOneValueDoNotRace) {
  Probe probe{.body = "st.shared.b32 [%smem], 7;\nld.shared.b32 %r0, [%smem];",
              .threads = 96};
  expectCaught(probe, ", 7;", ", %t;", "shared-memory race");
}

TEST(Reports, AtomicsRaceOnlyWithPlainAccesses) {
  Probe probe{.body = "@%first st.shared.b32 [%smem], 0;\nbar.sync 0;\n"
                      "red.shared.add.u32 [%smem], 1;\nbar.sync 1;\n"
                      "@%first ld.shared.b32 %r0, [%smem];",
              .threads = 64};
  expectCaught(probe, "bar.sync 0;", "", race);
  expectCaught(probe, "bar.sync 1;", "", "shared-memory race");
}

TEST(Reports, ArrivingTeachesNothing) {
  Probe probe{.body = neighbours(32) + R"(setp.lt.u32 %p0, %t, 32;
st.shared.b32 [%r0], %t;
@%p0 bar.arrive 3, 64;
@!%p0 bar.sync 3, 64;
@!%p0 ld.shared.b32 %r2, [%r1];)",
              .threads = 64};
  expectCaught(probe, "@!%p0 ld", "@%p0 ld", race);
  expectCaught(probe, "arrive 3, 64", "arrive 3, 48", "multiple of 32");
  expectCaught(probe, "arrive 3", "arrive 16", "a block has 0 to 15");
  expectCaught(probe, "arrive 3", "arrive 2",
               "deadlock~thread 32 to 63: waits for barrier 3, where 32 of 64");
}

/// Warp 0 hands its words to warp 1, by the arrival of one lane.
static Probe handOver() {
  return {.body =
              neighbours(32) +
              R"(@%first mbarrier.init.shared.b64 [%smem+512], 1;
bar.sync 0;
)" +
              waitForPhase("%smem+512", 1)
                  .insert(0, "setp.ge.u32 %p0, %t, 32;\n@%p0 bra consume;\n") +
              R"(st.shared.b32 [%r0], %t;
bar.warp.sync -1;
elect.sync _|%p1, -1;
@%p1 mbarrier.arrive.shared.b64 _, [%smem+512];
ret;
consume:
)" + waitForPhase("%smem+512", 0) +
              "ld.shared.b32 %r2, [%r1];",
          .threads = 64};
}

TEST(Reports, Mbarriers) {
  expectCaught(handOver(), "bar.warp.sync -1;", "", "shared-memory race");
  expectCaught(handOver(), waitForPhase("%smem+512", 0), "", race);
  expectCaught(handOver(), "bar.sync 0;", "", "initialis");
  expectCaught(handOver(), "@%p1 mbarrier.arrive",
               "@%p1 mbarrier.arrive.relaxed", race);
  expectCaught(handOver(), "[%smem+512], 1;", "[%smem+512], 2;",
               "deadlock~thread 32 to 63: waits for phase 0 of the mbarrier at "
               "byte 512, which lacks 1 of 2 arrivals and 0 bytes~try_wait");
  expectCaught(handOver(), "_, [%smem+512]", "_, [%smem+512], 2",
               "barrier misuse~more than the 1 arrivals");
  expectCaught(handOver(), "bar.sync 0;",
               "@%first st.shared.b32 [%smem+516], 0;\nbar.sync 0;",
               "barrier misuse~has been overwritten~st.shared");
}

TEST(Reports, EachPhaseIsWaitedFor) {
  std::string arrive = "mbarrier.arrive.shared.b64 _, [%smem];\n";
  Probe probe{.body = "mbarrier.init.shared.b64 [%smem], 1;\n" + arrive +
                      waitForPhase("%smem", 0) + arrive,
              .threads = 1};
  expectCaught(probe, waitForPhase("%smem", 0), "",
               "barrier misuse~no wait has seen the phase before");
}

TEST(Reports, AWaitMayGiveUp) {
  // Warp 1 arrives only after warp 0 has tried once.
  Probe probe{.body = R"(@%first mbarrier.init.shared.b64 [%smem], 32;
bar.sync 0;
setp.ge.u32 %p0, %t, 32;
@!%p0 mbarrier.try_wait.parity.shared.b64 %p1, [%smem], 0;
bar.sync 1;
@%p0 st.shared.b32 [%smem+8], 1;
@%p0 mbarrier.arrive.shared.b64 _, [%smem];
)" + waitForPhase("%smem", 0) +
                      "ld.shared.b32 %r0, [%smem+8];",
              .threads = 64};
  expectCaught(probe, waitForPhase("%smem", 0), "", race);
}

TEST(Reports, AnyLaneMayMoveAMatrixRow) {
  // Lanes 0 to 7 write the very rows whose addresses they then give.
  Probe probe{.body = R"(mad.lo.u32 %r0, %t, 16, %smem;
st.shared.v4.b32 [%r0], {%t, %t, %t, %t};
bar.warp.sync -1;
ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [%r0];
bar.sync 0;
st.shared.b32 [%r0], 99;)"};
  expectCaught(probe, "bar.warp.sync -1;", "", "shared-memory race");
  expectCaught(probe, "bar.sync 0;", "", "shared-memory race~ldmatrix");
}

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

TEST(Reports, AsyncCopies) {
  Probe probe{.body =
                  neighbours(1) + R"(cp.async.ca.shared.global [%r0], [%in], 4;
cp.async.commit_group;
cp.async.ca.shared.global [%r0+512], [%in+4092], 4;
cp.async.commit_group;
cp.async.wait_group 1;
ld.shared.b32 %r2, [%r0];
bar.sync 0;
ld.shared.b32 %r2, [%r1];)",
              .target = "sm_80"};
  expectCaught(probe, "wait_group 1", "wait_group 2",
               "race~the write by~cp.async");
  expectCaught(probe, "cp.async.commit_group;", "", "shared-memory race");
  expectCaught(probe, "bar.sync 0;", "", "shared-memory race");
  expectCaught(probe, "%r2, [%r0]", "%r2, [%r0+512]", "shared-memory race");
  expectCaught(probe, "+4092", "+4096", "out-of-bounds");
}

TEST(Reports, CopiesThatArriveOnAnMbarrier) {
  std::string copy = "cp.async.ca.shared.global [%r0], [%in], 4;\n",
              arrive = "cp.async.mbarrier.arrive.noinc.shared.b64 "
                       "[%smem+512];\n",
              wait = waitForPhase("%smem+512", 0);
  Probe probe{.body = neighbours(32) +
                      "@%first mbarrier.init.shared.b64 [%smem+512], 64;\n"
                      "bar.sync 0;\n" +
                      copy + arrive + wait + "ld.shared.b32 %r2, [%r1];",
              .threads = 64};
  expectCaught(probe, wait, "bar.sync 0;\n", "shared-memory race");
  expectCaught(probe, copy + arrive, arrive + copy, race);
  expectCaught(probe, arrive, "mbarrier.arrive.shared.b64 _, [%smem+512];\n",
               "shared-memory race");
}

/// Boxes are 128 bytes, of a tensor of 4096.
static Probe withTensorMap(std::string body, bool mapsOutput = false) {
  return {.body = "mov.b32 %r9, 0;\n" + body,
          .threads = 64,
          .map = runtime::TensorMapSpec{0, {1024}, {}, {32}, 1, 4, 0},
          .mapsOutput = mapsOutput};
}

const std::string loadOneBox =
    "@%first cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::"
    "complete_tx::bytes [%smem+0], [%map, {%r9}], [%smem+512];\n"
    "@%first mbarrier.arrive.expect_tx.shared.b64 _, [%smem+512], 128;\n";

TEST(Reports, TensorLoads) {
  Probe probe = withTensorMap(
      "@%first mbarrier.init.shared.b64 [%smem+512], 1;\n"
      "@%first st.shared.b32 [%smem], 0;\nfence.proxy.async;\nbar.sync 0;\n" +
      loadOneBox + waitForPhase("%smem+512", 0) +
      "ld.shared.b32 %r0, [%smem];\nfence.proxy.async.shared::cta;\nbar.sync "
      "1;\n" +
      loadOneBox + waitForPhase("%smem+512", 1));
  expectCaught(probe, waitForPhase("%smem+512", 0), "",
               "shared-memory race|barrier misuse");
  expectCaught(probe, "bar.sync 1;", "", "shared-memory race|deadlock");
  expectCaught(probe, "fence.proxy.async;", "", "missing proxy fence");
  expectCaught(probe, "fence.proxy.async.shared::cta;", "",
               "missing proxy fence~the read by~ld.shared");
  // The issuing thread's fence does not cover the others' reads.
  expectCaught(probe, "fence.proxy.async.shared::cta;\nbar.sync 1;",
               "bar.sync 1;\nfence.proxy.async.shared::cta;",
               "missing proxy fence~the read by");
  expectCaught(probe, "fence.proxy.async;", "fence.proxy.async.global;",
               "missing proxy fence");
  expectCaught(probe, waitForPhase("%smem+512", 1), "",
               "early exit~cp.async.bulk");
  expectCaught(probe, "], 128;", "], 144;",
               "deadlock~0 of 1 arrivals and 16 bytes");
  expectCaught(probe, "%r9, 0", "%r9, 2", "misaligned access~element 2");
  expectCaught(probe, "%smem+0", "%smem+64",
               "misaligned access~multiple of 128");
  expectCaught(probe, "%smem+0", "%smem+1024", "out-of-bounds");
  expectCaught(probe, "[%map,", "[%in,",
               "not the generic address of a tensor map");
  // The map promises more than the tensor has.
  probe.map->extents[0] = 2048;
  expectCaught(probe, "%r9, 0", "%r9, 1000", "out-of-bounds~byte 4096 of 'in'");
  // The map starts before the tensor, which matters only to a box that is cut.
  probe.map->address = -16;
  probe.map->extents[0] = 64;
  probe.body.replace(probe.body.find("%r9, 0"), 6, "%r9, 4");
  expectCaught(probe, "%r9, 4", "%r9, 48", "out-of-bounds~filling in zeros");
}

TEST(Reports, TensorStores) {
  Probe probe = withTensorMap(neighbours(0) + R"(st.shared.b32 [%r0], %t;
fence.proxy.async.shared::cta;
bar.sync 0;
@%first cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%map, {%r9}], [%smem+128];
@%first cp.async.bulk.commit_group;
@%first cp.async.bulk.wait_group.read 0;
bar.sync 1;
st.shared.b32 [%r0], 0;)",
                              true);
  expectCaught(probe, "fence.proxy.async.shared::cta;", "",
               "missing proxy fence~the write by~thread 32~st.shared");
  expectCaught(probe, "fence.proxy", "@%first fence.proxy",
               "missing proxy fence");
  expectCaught(probe, "bar.sync 0;", "", race);
  expectCaught(probe, "bar.sync 1;", "", "shared-memory race");
  expectCaught(probe, "read 0", "read 1", "shared-memory race~the read by");
  expectCaught(probe, "read 0;\nbar.sync 1;", "read 1;\nret;", "early exit");
  expectCaught(probe, "%r9, 0", "%r9, -4", "may not be negative");
}

TEST(Ordering, DecidesWhoGoesFirst) {
  // The last warp leaves its number. The TMA stores must land in any ordering,
  // with no more than a wait for their reads.
  Probe probe = withTensorMap(fillShared(128) + R"(fence.proxy.async;
and.b32 %r1, %t, 31;
setp.ne.u32 %p0, %r1, 0;
bar.sync 1;
@%p0 ret;
cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%map, {%r9}], [%smem];
cp.async.bulk.commit_group;
cp.async.bulk.wait_group.read 0;
atom.global.exch.b32 %r0, [%out+200], %t;)",
                              true);
  std::set<uint8_t> last;
  for (const Options &options : orderings()) {
    Bytes output = llvm::cantFail(probe.simulate(options));
    EXPECT_EQ(output[0], 0);
    EXPECT_EQ(output, llvm::cantFail(probe.simulate(options)));
    last.insert(output[200]);
  }
  EXPECT_EQ(last, (std::set<uint8_t>{0, 32}));
}

//===----------------------------------------------------------------------===//
// wgmma
//===----------------------------------------------------------------------===//

static Probe product() {
  return {.body = fillShared(1024) + R"(fence.proxy.async;
bar.sync 1;
bfe.u32 %r9, %smem, 4, 14;
cvt.u64.u32 %l0, %r9;
mov.b32 %r4, 0;
mov.b32 %r5, 0;
wgmma.fence.sync.aligned;
wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r0, %r1, %r2, %r3}, {%r4, %r4, %r5, %r5}, %l0, 0, 1, 1, 0;
wgmma.commit_group.sync.aligned;
mov.b32 %r6, %r0;
add.u32 %r7, %r4, 1;
wgmma.wait_group.sync.aligned 0;
add.f32 %r6, %r6, %r1;
bar.sync 2;
st.shared.b32 [%smem], 1;)",
          .threads = 128};
}

TEST(Reports, WgmmaRegisters) {
  std::string between = "add.u32 %r7, %r4, 1;";
  expectCaught(product(), between, "add.f32 %r7, %r1, %r1;",
               "register in flight~reads %r1, an accumulator~mma_async");
  expectCaught(product(), between, "st.global.b32 [%out], %r6;",
               "register in flight~reads %r6, an accumulator");
  expectCaught(product(), between, "mov.b32 %r2, 0;", "overwrites %r2");
  expectCaught(product(), between, "mov.b32 %r2, %r9;", "overwrites %r2");
  expectCaught(product(), between, "add.u32 %r4, %r4, 1;",
               "register in flight~overwrites %r4, an A operand");
  expectCaught(product(), between, "mov.b32 %r5, %r9;", "%r5, an A operand");
  expectCaught(product(), between, "ret;", "early exit~wgmma");
  expectCaught(product(), "aligned 0;", "aligned 1;", "register in flight");
  expectCaught(product(), "wgmma.commit_group.sync.aligned;", "",
               "register in flight");
  expectCaught(product(), "wgmma.fence.sync.aligned;", "",
               "missing wgmma.fence");
  expectCaught(product(), "wgmma.mma", "add.u32 %r4, %r4, 0;\nwgmma.mma",
               "missing wgmma.fence~%r4");
}

TEST(Reports, WgmmaOperands) {
  expectCaught(product(), "fence.proxy.async;", "", "missing proxy fence");
  expectCaught(product(), "bar.sync 2;", "", "shared-memory race~mma_async");
  expectCaught(product(), "cvt.u64.u32 %l0, %r9;",
               "mad.wide.u32 %l0, %r9, 1, 57;", "out-of-bounds");
  expectCaught(product(), "cvt.u64.u32 %l0, %r9;", "cvt.u64.u32 %l0, %t;",
               "a descriptor differs between lanes");
  expectCaught(product(), "wgmma.mma",
               "setp.lt.u32 %p0, %t, 96;\n@%p0 wgmma.mma",
               "divergent warpgroup");
}

TEST(Reports, RegisterPool) {
  Probe probe{.body = "setp.lt.u32 %p0, %t, 128;\n"
                      "@%p0 setmaxnreg.dec.sync.aligned.u32 40;\n"
                      "@!%p0 setmaxnreg.inc.sync.aligned.u32 232;",
              .threads = 384};
  expectCaught(probe, "232", "240", "deadlock~72 more registers");
  expectCaught(probe, "232", "160", "illegal operand~has 168 registers");
}

//===----------------------------------------------------------------------===//
// Clusters and grids
//===----------------------------------------------------------------------===//

TEST(Reports, PeerMemory) {
  Probe probe{.body = neighbours(0) + "st.shared.b32 [%r0], %t;\n" +
                      meetInCluster + R"(xor.b32 %r2, %b, 1;
mapa.shared::cluster.u32 %r2, %r0, %r2;
ld.shared::cluster.b32 %r3, [%r2];
barrier.cluster.arrive.release;
barrier.cluster.wait;)",
              .blocks = 2,
              .cluster = 2};
  expectCaught(probe, "barrier.cluster.arrive.release;\nbarrier.cluster.wait;",
               "", "early exit~ld.shared::cluster");
  expectCaught(probe, ".release", ".relaxed", "early exit~ld.shared::cluster");
  expectCaught(probe, meetInCluster, "", "may not have started");
  expectCaught(probe, "arrive;", "arrive.relaxed;", "shared-memory race");
  expectCaught(probe, "barrier.cluster.arrive;", "", "has not arrived");
  expectCaught(probe, "%b, 1;", "%b, 2;", "out-of-bounds~of this cluster");
  expectCaught(probe, "ld.shared::cluster", "ld.shared",
               "out-of-bounds~of this block");
}

TEST(Reports, PeerMbarriers) {
  Probe probe{.body = R"(@%first mbarrier.init.shared.b64 [%smem], 1;
fence.mbarrier_init.release.cluster;
barrier.cluster.arrive.relaxed;
barrier.cluster.wait;
xor.b32 %r0, %b, 1;
mapa.shared::cluster.u32 %r0, %smem, %r0;
@%first mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r0];
)" + waitForPhase("%smem", 0),
              .blocks = 2,
              .cluster = 2};
  expectCaught(probe, "fence.mbarrier_init.release.cluster;", "",
               "shared-memory race~after its initialisation");
  expectCaught(probe, waitForPhase("%smem", 0), "",
               "early exit~mbarrier.arrive");
}

TEST(Reports, MbarrierScopes) {
  // Each block hands a word to the other.
  Probe probe{.body = "mbarrier.init.shared.b64 [%smem], 1;\n" + meetInCluster +
                      R"(xor.b32 %r0, %b, 1;
mapa.shared::cluster.u32 %r0, %smem, %r0;
st.shared::cluster.b32 [%r0+8], 1;
mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r0];
again:
mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p0, [%smem], 0;
@!%p0 bra again;
ld.shared.b32 %r1, [%smem+8];)",
              .threads = 1,
              .blocks = 2,
              .cluster = 2};
  expectCaught(probe, "release.cluster", "release.cta", "shared-memory race");
  expectCaught(probe, "acquire.cluster", "acquire.cta", "shared-memory race");
}

TEST(Reports, DependentLaunch) {
  Probe probe{.body = "griddepcontrol.wait;\nld.global.b32 %r0, [%in];",
              .dependent = true};
  expectCaught(probe, ".wait", ".launch_dependents",
               "missing griddepcontrol.wait");
}

TEST(Reports, PrefetchedRunsMayPrecedeTheWaitButMustExist) {
  Probe probe{.body = "cp.async.bulk.prefetch.L2.global [%in+4032], 64;",
              .dependent = true};
  expectCaught(probe, "], 64", "], 80", "out-of-bounds~reads 80 bytes");
  expectCaught(probe, "], 64", "], 24", "must be a multiple of 16");
  expectCaught(probe, "+4032", "+4024", "misaligned");
}

TEST(Reports, LanesThatNeverMeet) {
  Probe probe{.body = "@%first bra other;\nmeet:\nbar.sync 0;\nret;\n"
                      "other:\nbra meet;"};
  expectCaught(probe, "bra meet;", "bar.sync 0;",
               "deadlock~thread 0: waits for lane 1 of the warp");
}

TEST(Reports, EndlessLoop) {
  // Block 0 spins on a flag that block 1 sets, so both must be resident.
  Probe probe{.body = R"(setp.eq.u32 %p0, %b, 1;
@%p0 st.release.gpu.global.b32 [%out], 1;
spin:
ld.acquire.gpu.global.b32 %r0, [%out];
setp.ne.u32 %p0, %r0, 1;
@%p0 bra spin;)",
              .threads = 1,
              .blocks = 2};
  expectCaught(probe, "[%out], 1", "[%out], 2", "endless loop");
  expectCaught(probe, "spin:", "trap;\nspin:", "trap in kernel");
}

//===----------------------------------------------------------------------===//
// Loading
//===----------------------------------------------------------------------===//

TEST(Loading, RefusesWhatItDoesNotKnow) {
  Probe probe{.body = "add.s32 %r0, %r1, 1;"};
  expectCaught(probe, "add", "vadd",
               "cannot load kernel 'probe': unknown instruction 'vadd'\n"
               "  PTX line 21: vadd.s32 %r0, %r1, 1;");
  expectCaught(probe, "add", "add.sat", "unknown form of 'add': .sat");
  expectCaught(probe, "s32", "f64", "no type that the simulator has");
  expectCaught(probe, ", 1;", ";", "too few operands");
  expectCaught(probe, ", 1;", ", 1, 2;", "too many operands");
  expectCaught(probe, "%r1", "%r300", "'%r300' is not a register");
  expectCaught(probe, "%r1", "%l1", "'%l1' has 64 bits~takes 32");
  expectCaught(probe, "add", "{ inner: }\nbra inner;\nadd", "unknown label");
  expectCaught(probe, "add", ".local .b8 a[4];\nadd",
               "unknown directive '.local'");
  expectCaught(probe, "add", "{\nadd", "no closing brace");
}

TEST(Loading, RefusesWhatTheTargetLacks) {
  const std::array<const char *, 3> cases[] = {
      {"cp.async.commit_group;", "sm_80", "sm_75"},
      {"cvt.rn.bf16.f32 %h0, %r0;", "sm_80", "sm_75"},
      {"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%r0, %r1, %r2, "
       "%r3}, "
       "{%t, %t, %t, %t}, {%t, %t}, {%t, %t, %t, %t};",
       "sm_80", "sm_75"},
      {"cvt.rn.satfinite.e4m3x2.f32 %h0, %r0, %r1;", "sm_89", "sm_86"},
      {"elect.sync _|%p0, -1;", "sm_90a", "sm_89"},
      {"mov.u32 %r0, %cluster_ctarank;", "sm_90a", "sm_89"},
      {"wgmma.fence.sync.aligned;", "sm_90a", "sm_90"}};
  for (auto [body, has, lacks] : cases) {
    expectPasses({.body = body, .target = has, .threads = 128});
    std::string report = reportOf({.body = body, .target = lacks}, {});
    EXPECT_TRUE(std::regex_search(report, std::regex("cannot load.*target")))
        << body << report;
  }
}

TEST(Loading, RefusesWhatTheDeviceLacks) {
  expectPasses({.target = "sm_86", .sharedBytes = 99 << 10});
  EXPECT_EQ(reportOf({.target = "sm_86", .sharedBytes = (99 << 10) + 1}, {}),
            "cannot load kernel 'probe': it needs 101377 bytes of shared "
            "memory, and a simulated sm_86 has 101376");
  auto ampere = llvm::cantFail(createSimulator({.target = "sm_80"}));
  EXPECT_EQ(toString(Probe{.target = "sm_75"}.run(*ampere).takeError()), "");
  EXPECT_EQ(toString(Probe{.target = "sm_89"}.run(*ampere).takeError()),
            "cannot load kernel 'probe': its .target sm_89 does not run on a "
            "simulated sm_80");
  EXPECT_NE(reportOf({.threads = 1056}, {}).find("1 to 1024 threads"),
            std::string::npos);
  EXPECT_NE(
      reportOf({.blocks = 3, .cluster = 2}, {}).find("multiple of the cluster"),
      std::string::npos);
}

} // namespace mlir::kernel::simulator::test
