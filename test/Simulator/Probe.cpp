#include "Probe.h"

#include "llvm/ADT/ScopeExit.h"

#include <random>

namespace mlir::kernel::simulator::test {

using llvm::Error;
using llvm::Expected;

std::string Probe::ptx() const {
  if (!wholePtx.empty())
    return wholePtx;
  return fill(R"(.version 8.4
.target $0
.address_size 64
.extern .shared .align 1024 .b8 shared[];
.visible .entry probe(.param .u64 in, .param .u64 out,
                      .param .align 64 .b8 map[128])
.reqntid $1
{
.reg .b32 %r<300>, %t, %b, %smem;
.reg .b16 %h<8>;
.reg .b64 %l<8>, %in, %out, %map;
.reg .pred %p<8>, %first;
ld.param.u64 %in, [in];
ld.param.u64 %out, [out];
mov.b64 %map, map;
cvta.param.u64 %map, %map;
mov.u32 %smem, shared;
mov.u32 %t, %tid.x;
mov.u32 %b, %ctaid.x;
setp.eq.u32 %first, %t, 0;
$2
ret;
}
)",
              target, threads, body);
}

Expected<Bytes> Probe::run(runtime::Driver &driver) const {
  auto kernel = driver.load(
      {"probe", ptx(), "", {threads, 1, 1}, {cluster, 1, 1}, sharedBytes});
  if (!kernel)
    return kernel.takeError();

  Bytes output(outputBytes, 0xaa);
  uint64_t in = llvm::cantFail(driver.allocate(input.size()));
  uint64_t out = llvm::cantFail(driver.allocate(output.size()));
  llvm::scope_exit release([&] {
    driver.deallocate(in);
    driver.deallocate(out);
  });
  if (Error error = driver.copyToDevice(in, input.data(), input.size()))
    return error;
  if (Error error = driver.copyToDevice(out, output.data(), output.size()))
    return error;

  runtime::TensorMap encoded = {};
  if (std::optional<runtime::TensorMapSpec> spec = map) {
    spec->address += mapsOutput ? out : in;
    if (Error error = spec->verify())
      return error;
    if (Error error = driver.encodeTensorMap(*spec, encoded))
      return error;
  }

  void *parameters[] = {&in, &out, &encoded};
  uint32_t sizes[] = {sizeof(in), sizeof(out), sizeof(encoded)};
  runtime::MemoryRange memory[] = {
      {"in", in, 1, {int64_t(input.size())}, {1}, false},
      {"out", out, 1, {int64_t(output.size())}, {1}, true}};
  if (Error error = driver.launch(
          **kernel,
          {{blocks, 1, 1}, dependent, nullptr, parameters, sizes, memory}))
    return error;
  if (Error error = driver.copyToHost(output.data(), out, output.size()))
    return error;
  if (normalise)
    normalise(output);
  return output;
}

Expected<Bytes> Probe::simulate(Options options) const {
  options.target = target;
  return run(*llvm::cantFail(createSimulator(options)));
}

Bytes randomBytes(size_t count) {
  std::mt19937 random(count);
  Bytes bytes(count);
  for (uint8_t &byte : bytes)
    byte = random();
  return bytes;
}

/// Runs `step` with each word's offset in `%at`, `%global` and `%local`.
static std::string forEachWord(uint32_t bytes, const char *base,
                               const char *step) {
  return fill(R"({
.reg .b32 %at, %stride, %local, %word;
.reg .b64 %base, %global;
.reg .pred %done;
$1
mov.u32 %stride, %ntid.x;
shl.b32 %at, %t, 2;
next:
setp.ge.u32 %done, %at, $0;
@%done bra done;
mad.wide.u32 %global, %at, 1, %base;
add.u32 %local, %smem, %at;
$2
mad.lo.u32 %at, %stride, 4, %at;
bra next;
done:
}
)",
              bytes, fill(base, bytes), step);
}

std::string fillShared(uint32_t bytes) {
  return forEachWord(bytes, "mov.b64 %base, %in;",
                     "ld.global.b32 %word, [%global];\n"
                     "st.shared.b32 [%local], %word;") +
         "bar.sync 0;\n";
}

std::string dumpShared(uint32_t bytes) {
  return forEachWord(bytes, "mad.wide.u32 %base, %b, $0, %out;",
                     "ld.shared.b32 %word, [%local];\n"
                     "st.global.b32 [%global], %word;") +
         "bar.sync 0;\n";
}

std::string waitForPhase(const std::string &address, int parity) {
  return fill(R"({
.reg .pred %done;
again:
mbarrier.try_wait.parity.shared.b64 %done, [$0], $1;
@!%done bra again;
}
)",
              address, parity);
}

} // namespace mlir::kernel::simulator::test
