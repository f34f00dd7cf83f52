// The input is an op's attributes. It is tried on each op that has any, and
// goes as far as the schedules.

#include "kernel-mlir/Target/Compiler.h"

using namespace llvm;

/// The text before and after the input.
static constexpr std::pair<StringLiteral, StringLiteral> frames[] = {
    {R"(!m = memref<?x256xf16>
        !w = memref<256x256xf16>
        func.func @f(%a: !m, %b: !w, %c: !m) {
          kernel.gemm ins(%a, %b : !m, !w) outs(%c : !m) {)",
     "}\n return }"},
    {R"(!x = memref<?x1x128xf16>
        func.func @f(%q: !x, %o: !x) {
          kernel.delta_rule ins(%q, %q, %q : !x, !x, !x) outs(%o : !x) {)",
     "}\n return }"},
    {R"(tile.kernel @f attributes {target = "sm_90a", warps = 4} {
        ^bb0(%address: i64):
          %t = tile.iota 0 : tensor<64x16xi32>
          %u = "tile.with_layout"(%t) {)",
     "} : (tensor<64x16xi32>) -> tensor<64x16xi32> }"},
    {R"(tile.kernel @f attributes {target = "sm_90a", warps = 4} {
        ^bb0(%x: i32):
          %y = "tile.inline_ptx"(%x) {)",
     "} : (i32) -> f16 }"},
    {R"(!m = memref<?x512xf16>
        func.func @f(%x: !m) {
          kernel.rows ins(%x : !m) outs(%x : !m) {)",
     R"(} body {
          ^bb0(%value: f32):
            %sum = kernel.reduce add %value
            kernel.results %sum : f32
          }
          return })"}};
/// A word that chooses each frame after the first.
static constexpr StringLiteral words[] = {"delta", "#tile", "constraints",
                                          "row_tile"};

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef input(reinterpret_cast<const char *>(data), size);
  size_t frame = std::size(words);
  while (frame && !input.contains(words[frame - 1]))
    --frame;
  auto [before, after] = frames[frame];
  auto compilation = mlir::kernel::Compilation::create(
      (before + input + after).str(), {size % 2 ? "sm_80" : "sm_90a"});
  if (!compilation && toString(compilation.takeError()).empty())
    report_fatal_error("the module was refused with no message");
  return 0;
}
