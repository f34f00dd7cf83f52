#include "Constants.h"

using namespace llvm;

namespace mlir::kernel::runtime {

DeviceConstants::~DeviceConstants() {
  for (uint64_t address : starts)
    driver.deallocate(address);
}

Error DeviceConstants::take(Program &program) {
  std::vector<Constant> constants = std::exchange(program.constants, {});
  for (const Instruction &instruction : program.plan.instructions)
    if (instruction.opcode == Opcode::Constant &&
        instruction.a >= constants.size())
      return createStringError("the program '" + program.plan.name +
                               "' lacks its constant number " +
                               Twine(instruction.a));
  for (const Constant &constant : constants) {
    Expected<uint64_t> address = driver.allocate(constant->size());
    if (!address)
      return address.takeError();
    starts.push_back(*address);
    sizes.push_back(constant->size());
    if (Error error =
            driver.copyToDevice(*address, constant->data(), constant->size()))
      return error;
  }
  return Error::success();
}

void DeviceConstants::describe(std::vector<MemoryRange> &memory) const {
  for (auto [number, address, bytes] : enumerate(starts, sizes))
    memory.push_back({"constant " + std::to_string(number),
                      address,
                      1,
                      {int64_t(bytes)},
                      {1},
                      /*writable=*/false,
                      /*isWorkspace=*/false});
}

} // namespace mlir::kernel::runtime
