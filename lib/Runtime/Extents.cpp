// Runs a plan on extents alone. A register that needs anything else is unknown.

#include "kernel-mlir/Runtime/Extents.h"

#include "Evaluation.h"

using namespace llvm;

namespace mlir::kernel::runtime {

void inferExtents(const Plan &plan,
                  MutableArrayRef<std::vector<int64_t>> extents) {
  std::vector<std::optional<int64_t>> r(plan.registers.begin(),
                                        plan.registers.end());
  // The registers that hold an unknown extent, and those that compare one.
  std::map<Register, int64_t *> unknown;
  std::map<Register, std::pair<Register, int64_t>> equations;
  // Instructions before this one may or may not run.
  size_t certainFrom = 0;

  for (size_t next = 0; next < plan.instructions.size();) {
    bool isCertain = next >= certainFrom;
    auto [opcode, result, a, b, c] = plan.instructions[next++];
    std::optional<int64_t> value;
    switch (opcode) {
    case Opcode::Launch:
    case Opcode::Disjoint:
      continue;
    case Opcode::SkipUnless:
      if (!r[a])
        certainFrom = std::max(certainFrom, next + b);
      else if (!*r[a])
        next += b;
      continue;
    case Opcode::Require:
      if (isCertain && equations.contains(a)) {
        auto [extent, wanted] = equations[a];
        r[extent] = *unknown[extent] = wanted;
      }
      continue;
    case Opcode::Extent:
      if (extents[a][b] == Parameter::dynamic)
        unknown[result] = &extents[a][b];
      else
        value = extents[a][b];
      break;
    case Opcode::Copy:
      value = r[a];
      break;
    case Opcode::Select:
      value = !r[a] ? std::nullopt : r[*r[a] ? b : c];
      break;
    default:
      if (opcode >= Opcode::Select)
        break;
      if (int64_t number = 0;
          r[a] && r[b] && compute(opcode, *r[a], *r[b], number))
        value = number;
      for (auto [x, y] : {std::pair(a, b), std::pair(b, a)})
        if (opcode == Opcode::Eq && !r[x] && unknown.contains(x) && r[y])
          equations[result] = {x, std::max<int64_t>(*r[y], 0)};
    }
    r[result] = isCertain ? value : std::nullopt;
  }
}

} // namespace mlir::kernel::runtime
