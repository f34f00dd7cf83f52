#include "Simulator/GlobalMemory.h"

#include "gtest/gtest.h"

#include <random>
#include <set>

namespace mlir::kernel::simulator {

/// Random views: padded, permuted, reversed and broadcast.
TEST(GlobalMemory, AllowsExactlyTheElementsOfAView) {
  std::mt19937 random(0);
  for (int trial = 0; trial < 300; ++trial) {
    runtime::MemoryRange view{"x", 1 << 20, 1u << random() % 3, {}, {}};
    std::set<uint64_t> elements = {view.address};
    int64_t spanned = 1;
    for (int dimension = 0; dimension < 3; ++dimension) {
      int64_t extent = 1 + random() % 4, stride = spanned + random() % 3;
      spanned = extent * stride;
      stride *= int64_t(random() % 3) - 1;
      size_t place = random() % (dimension + 1);
      view.extents.insert(view.extents.begin() + place, extent);
      view.strides.insert(view.strides.begin() + place, stride);
      for (uint64_t address : std::set(elements))
        for (int64_t i = 1; i < extent; ++i)
          elements.insert(address + i * stride * view.elementBytes);
    }
    GlobalMemory memory(view);
    uint64_t size = view.elementBytes;
    for (uint64_t address = *elements.begin() - 4 * size;
         address < *elements.rbegin() + 4 * size; address += size) {
      ASSERT_EQ(memory.allows(address, size, true), elements.contains(address));
      ASSERT_EQ(memory.allows(address, 2 * size, false),
                elements.contains(address) &&
                    elements.contains(address + size));
    }
  }
}

} // namespace mlir::kernel::simulator
