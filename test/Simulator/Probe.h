// A small PTX kernel with its data, which any driver can run.

#ifndef KERNEL_MLIR_TEST_SIMULATOR_PROBE_H
#define KERNEL_MLIR_TEST_SIMULATOR_PROBE_H

#include "kernel-mlir/Simulator/Simulator.h"

#include <optional>
#include <vector>

namespace mlir::kernel::simulator::test {

using Bytes = std::vector<uint8_t>;

template <typename T>
Bytes toBytes(const std::vector<T> &values) {
  auto *first = reinterpret_cast<const uint8_t *>(values.data());
  return Bytes(first, first + values.size() * sizeof(T));
}

template <typename T>
llvm::MutableArrayRef<T> viewAs(Bytes &bytes) {
  return {reinterpret_cast<T *>(bytes.data()), bytes.size() / sizeof(T)};
}

/// Replaces `$0`, `$1` and so on. PTX has too many braces for `formatv`.
template <typename... Values>
std::string fill(std::string text, const Values &...values) {
  std::string shown[] = {llvm::Twine(values).str()...};
  for (size_t at = 0; (at = text.find('$', at)) != std::string::npos;)
    text.replace(at, 2, shown[text[at + 1] - '0']);
  return text;
}

/// The body may use `%r<300>`, `%h<8>` (16 bits), `%l<8>` (64 bits) and
/// `%p<8>`, and finds these set:
///
///   %in, %out   the two buffers; `out` starts as bytes of 0xaa
///   %map        the generic address of the tensor map
///   %smem       the shared address of shared memory
///   %t, %b      the indices of the thread and of its block
///   %first      whether this is thread 0
struct Probe {
  std::string name;
  std::string body;
  std::string target = "sm_90a";
  uint32_t threads = 32, blocks = 1, cluster = 1, sharedBytes = 1024;
  bool dependent = false;
  Bytes input = Bytes(4096);
  size_t outputBytes = 4096;

  /// Its address counts from the start of the input, or of the output.
  std::optional<runtime::TensorMapSpec> map = std::nullopt;
  bool mapsOutput = false;

  /// Removes what PTX leaves open, such as which NaN a result is.
  void (*normalise)(Bytes &) = nullptr;
  /// For approximate instructions, whose results are f32: the error allowed is
  /// `relative * |result| + absolute`.
  double relative = 0, absolute = 0;

  /// If set, is loaded in place of the body and its frame.
  std::string wholePtx = "";

  bool isExact() const { return relative == 0 && absolute == 0; }
  std::string ptx() const;
  /// Gives the normalised output.
  llvm::Expected<Bytes> run(runtime::Driver &driver) const;
  /// On a new simulator of the probe's target.
  llvm::Expected<Bytes> simulate(Options options = {}) const;
};

/// Seeded, and the same on every host.
Bytes randomBytes(size_t count);

/// PTX that copies the input's first `bytes` to shared memory, or shared memory
/// to the block's part of the output. Both end with a block barrier.
std::string fillShared(uint32_t bytes);
std::string dumpShared(uint32_t bytes);
/// PTX that spins on the mbarrier at `address`.
std::string waitForPhase(const std::string &address, int parity);

void addScalarProbes(std::vector<Probe> &probes);
void addMatrixProbes(std::vector<Probe> &probes);
void addCopyProbes(std::vector<Probe> &probes);

} // namespace mlir::kernel::simulator::test

#endif // KERNEL_MLIR_TEST_SIMULATOR_PROBE_H
