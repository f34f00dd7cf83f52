#include "Evaluation.h"

#include "Overlap.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

using namespace llvm;

namespace mlir::kernel::runtime {

static_assert(std::endian::native == std::endian::little);

bool compute(Opcode opcode, int64_t a, int64_t b, int64_t &result) {
  uint64_t ua = a, ub = b;
  bool divides = b != 0 && !(a == INT64_MIN && b == -1);
  auto give = [&](int64_t value) {
    result = value;
    return true;
  };
  switch (opcode) {
  case Opcode::Add:
    return !AddOverflow(a, b, result);
  case Opcode::Sub:
    return !SubOverflow(a, b, result);
  case Opcode::Mul:
    return !MulOverflow(a, b, result);
  case Opcode::DivS:
    return divides && give(a / b);
  case Opcode::DivU:
    return b != 0 && give(ua / ub);
  case Opcode::CeilDivS:
    return divides && give(divideCeilSigned(a, b));
  case Opcode::FloorDivS:
    return divides && give(divideFloorSigned(a, b));
  case Opcode::RemS:
    return divides && give(a % b);
  case Opcode::RemU:
    return b != 0 && give(ua % ub);
  case Opcode::MinS:
    return give(std::min(a, b));
  case Opcode::MaxS:
    return give(std::max(a, b));
  case Opcode::MinU:
    return give(std::min(ua, ub));
  case Opcode::MaxU:
    return give(std::max(ua, ub));
  case Opcode::And:
    return give(a & b);
  case Opcode::Or:
    return give(a | b);
  case Opcode::Xor:
    return give(a ^ b);
  case Opcode::Shl:
    return ub < 64 && give(ua << ub);
  case Opcode::ShrS:
    return ub < 64 && give(a >> ub);
  case Opcode::ShrU:
    return ub < 64 && give(ua >> ub);
  case Opcode::Eq:
    return give(a == b);
  case Opcode::Ne:
    return give(a != b);
  case Opcode::LtS:
    return give(a < b);
  case Opcode::LeS:
    return give(a <= b);
  case Opcode::LtU:
    return give(ua < ub);
  case Opcode::LeU:
    return give(ua <= ub);
  default:
    return false;
  }
}

/// The message is data from a file, so it never becomes a format string.
static Error failedCheck(const Check &check, const int64_t *registers) {
  std::string message = check.message;
  for (auto [index, value] : enumerate(check.values)) {
    std::string marker = "{" + std::to_string(index) + "}";
    for (size_t at; (at = message.find(marker)) != std::string::npos;)
      message.replace(at, marker.size(), std::to_string(registers[value]));
  }
  return make_error<ArgumentError>(message);
}

/// A stride that no element uses may be anything, so it is replaced by one that
/// keeps the parameter's promise.
static int64_t usableStride(const Parameter &parameter,
                            const Argument &argument, unsigned dimension) {
  if (parameter.strides[dimension] != Parameter::dynamic)
    return parameter.strides[dimension];
  int64_t stride = argument.strides[dimension];
  if (argument.extents[dimension] != 1)
    return stride;
  int64_t multiple = parameter.strideAlignment / byteWidth(argument.type);
  return stride >= 0 && (multiple <= 1 || stride % multiple == 0) ? stride
                                                                  : multiple;
}

Error Evaluation::addLaunch(const Plan &plan, uint32_t index,
                            const int64_t *registers) {
  static constexpr std::array<int64_t, 3> gridLimit = {INT32_MAX, 65535, 65535};
  const Launch &launch = plan.launches[index];
  if (any_of(launch.grid, [&](Register r) { return registers[r] <= 0; }))
    return Error::success();

  Step step{index, {}, uint32_t(words.size())};
  for (unsigned d = 0; d < 3; ++d) {
    int64_t extent = registers[launch.grid[d]];
    if (extent > gridLimit[d])
      return make_error<ArgumentError>(
          formatv("the call is too large: '{0}' would need {1} blocks along "
                  "{2}, and the limit is {3}; split the call",
                  launch.kernel, extent, "xyz"[d], gridLimit[d]));
    step.grid[d] = extent;
  }
  steps.push_back(step);

  for (LaunchOperand operand : launch.operands) {
    if (operand.kind != LaunchOperand::TensorMap) {
      int64_t value = registers[operand.index];
      if (operand.kind == LaunchOperand::I32 && !isInt<32>(value) &&
          !isUInt<32>(value))
        return make_error<ArgumentError>(
            formatv("the call is too large: '{0}' takes {1} as a 32-bit "
                    "integer; split the call",
                    launch.kernel, value));
      words.push_back(value);
      continue;
    }
    const TensorMapRecipe &recipe = plan.tensorMaps[operand.index];
    TensorMapSpec spec;
    spec.address = registers[recipe.address];
    spec.rank = recipe.extents.size();
    spec.elementBytes = recipe.elementBytes;
    spec.swizzle = recipe.swizzle;
    for (unsigned d = 0; d < spec.rank; ++d) {
      spec.extents[d] = registers[recipe.extents[d]];
      spec.box[d] = recipe.box[d];
      if (d + 1 < spec.rank)
        spec.strides[d] = registers[recipe.strides[d]];
    }
    maps.push_back({spec, uint32_t(words.size())});
    words.resize_for_overwrite(words.size() + tensorMapWords);
  }
  return Error::success();
}

Error Evaluation::run(const Plan &plan, ArrayRef<Argument> arguments,
                      ContextLimits limits, uint64_t workspace) {
  if (Error error = checkArguments(plan.parameters, arguments))
    return error;
  SmallVector<int64_t, 2048> storage(plan.registers.begin(),
                                     plan.registers.end());
  int64_t *r = storage.data();

  for (size_t next = 0, end = plan.instructions.size(); next < end;) {
    auto [opcode, result, a, b, c] = plan.instructions[next++];
    switch (opcode) {
    case Opcode::Select:
      r[result] = r[a] ? r[b] : r[c];
      break;
    case Opcode::Copy:
      r[result] = r[a];
      break;
    case Opcode::Address:
      r[result] = arguments[a].address;
      break;
    case Opcode::Extent:
      r[result] = arguments[a].extents[b];
      break;
    case Opcode::Stride:
      r[result] = usableStride(plan.parameters[a], arguments[a], b);
      break;
    case Opcode::Scalar:
      r[result] = arguments[a].type == ElementType::I64
                      ? arguments[a].integer
                      : std::bit_cast<uint32_t>(arguments[a].value);
      break;
    case Opcode::SmCount:
      r[result] = limits.smCount;
      break;
    case Opcode::LargestCluster:
      r[result] = limits.largestCluster;
      break;
    case Opcode::Constant:
      r[result] = a < constants.size() ? constants[a] : 0;
      break;
    case Opcode::Allocate:
      if (!isUInt<48>(r[a]) || !isUInt<48>(workspaceBytes))
        return make_error<ArgumentError>(
            formatv("'{0}' would need a workspace buffer of {1} bytes",
                    plan.name, r[a]));
      buffers.push_back({workspace + workspaceBytes, uint64_t(r[a])});
      workspaceBytes += alignTo(r[a], Plan::workspaceAlignment);
      r[result] = buffers.back().address;
      break;
    case Opcode::Require:
      if (!r[a])
        return failedCheck(plan.checks[b], r);
      break;
    case Opcode::Disjoint:
      if (hasRealAddresses)
        if (Error error = checkOverlap(plan.overlapChecks[a], r))
          return error;
      break;
    case Opcode::Launch:
      if (Error error = addLaunch(plan, a, r))
        return error;
      break;
    case Opcode::SkipUnless:
      next += r[a] ? 0 : b;
      break;
    default:
      if (int64_t x = r[a], y = r[b]; !compute(opcode, x, y, r[result]))
        return make_error<ArgumentError>(
            formatv("these arguments make the launch plan of '{0}' overflow "
                    "or divide by zero, at {1} and {2}",
                    plan.name, x, y));
    }
  }
  return Error::success();
}

Error checkCall(const Plan &plan, ArrayRef<Argument> arguments) {
  Evaluation call;
  call.hasRealAddresses = true;
  return call.run(plan, arguments, ContextLimits(), Plan::workspaceAlignment);
}

} // namespace mlir::kernel::runtime
