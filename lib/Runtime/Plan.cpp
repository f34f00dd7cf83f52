#include "kernel-mlir/Runtime/Plan.h"

#include "kernel-mlir/Runtime/Driver.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace mlir::kernel::runtime {

std::vector<std::string> Plan::kernelNames() const {
  std::vector<std::string> names;
  for (const Launch &launch : launches)
    if (!is_contained(names, launch.kernel))
      names.push_back(launch.kernel);
  return names;
}

static bool isValid(const Plan &plan, const Instruction &instruction,
                    size_t following) {
  auto [opcode, result, a, b, c] = instruction;
  auto exist = [&](auto... each) {
    return ((each < plan.registers.size()) && ...);
  };
  const Parameter *parameter =
      a < plan.parameters.size() ? &plan.parameters[a] : nullptr;
  bool isTensor = parameter && !parameter->isScalar;
  switch (opcode) {
  case Opcode::Select:
    return exist(result, a, b, c);
  case Opcode::Copy:
  case Opcode::Allocate:
    return exist(result, a);
  case Opcode::Address:
    return exist(result) && isTensor;
  case Opcode::Extent:
  case Opcode::Stride:
    return exist(result) && isTensor && b < parameter->extents.size();
  case Opcode::Scalar:
    return exist(result) && parameter && !isTensor;
  case Opcode::SmCount:
  case Opcode::LargestCluster:
  case Opcode::Constant:
    return exist(result);
  case Opcode::Require:
    return exist(a) && b < plan.checks.size();
  case Opcode::Launch:
    return a < plan.launches.size();
  case Opcode::SkipUnless:
    return exist(a) && b <= following;
  case Opcode::Disjoint:
    return a < plan.overlapChecks.size();
  default:
    return opcode < Opcode::Select && exist(result, a, b);
  }
}

Error Plan::verify() const {
  auto exists = [&](Register r) { return r < registers.size(); };
  auto malformed = [&](StringRef part, size_t index) {
    return createStringError("the launch plan of '" + name + "' has a bad " +
                             part + ", number " + Twine(index));
  };
  for (auto [index, parameter] : enumerate(parameters))
    if (parameter.extents.size() != parameter.strides.size() ||
        (!parameter.namedExtents.empty() &&
         parameter.namedExtents.size() != parameter.extents.size()) ||
        !isPowerOf2_64(parameter.addressAlignment) ||
        !isPowerOf2_64(parameter.strideAlignment))
      return malformed("parameter", index);
  for (auto [index, instruction] : enumerate(instructions))
    if (!isValid(*this, instruction, instructions.size() - index - 1))
      return malformed("instruction", index);
  for (auto [index, check] : enumerate(checks))
    if (!all_of(check.values, exists))
      return malformed("check", index);
  for (auto [index, map] : enumerate(tensorMaps)) {
    size_t rank = map.extents.size();
    if (rank > TensorMapSpec::maxRank || map.strides.size() + 1 != rank ||
        map.box.size() != rank || !exists(map.address) ||
        !all_of(map.extents, exists) || !all_of(map.strides, exists))
      return malformed("tensor map", index);
  }
  auto isView = [&](const ViewRecipe &view) {
    return view.extents.size() == view.strides.size() && view.elementBytes &&
           exists(view.address) && all_of(view.extents, exists) &&
           all_of(view.strides, exists);
  };
  for (auto [index, check] : enumerate(overlapChecks))
    if (check.written > check.views.size() || !all_of(check.views, isView))
      return malformed("overlap check", index);
  auto isOperand = [&](LaunchOperand operand) {
    return operand.kind == LaunchOperand::TensorMap
               ? operand.index < tensorMaps.size()
               : exists(operand.index);
  };
  for (auto [index, launch] : enumerate(launches))
    if (!all_of(launch.grid, exists) || !all_of(launch.operands, isOperand))
      return malformed("launch", index);
  return Error::success();
}

Register PlanBuilder::variable() {
  plan.registers.push_back(0);
  return plan.registers.size() - 1;
}

Register PlanBuilder::constant(int64_t value) {
  auto [entry, isNew] = constants.try_emplace(value, plan.registers.size());
  if (isNew)
    plan.registers.push_back(value);
  return entry->second;
}

Register PlanBuilder::define(Opcode opcode, uint32_t a, uint32_t b,
                             uint32_t c) {
  Register result = variable();
  plan.instructions.push_back({opcode, result, a, b, c});
  return result;
}

Register PlanBuilder::address(unsigned argument) {
  return define(Opcode::Address, argument);
}

Register PlanBuilder::extent(unsigned argument, unsigned dimension) {
  return define(Opcode::Extent, argument, dimension);
}

Register PlanBuilder::stride(unsigned argument, unsigned dimension) {
  return define(Opcode::Stride, argument, dimension);
}

Register PlanBuilder::scalar(unsigned argument) {
  return define(Opcode::Scalar, argument);
}

Register PlanBuilder::smCount() { return define(Opcode::SmCount); }

Register PlanBuilder::largestCluster() {
  return define(Opcode::LargestCluster);
}

Register PlanBuilder::constantAddress(unsigned number) {
  return define(Opcode::Constant, number);
}

Register PlanBuilder::binary(Opcode opcode, Register a, Register b) {
  return define(opcode, a, b);
}

Register PlanBuilder::select(Register condition, Register a, Register b) {
  return define(Opcode::Select, condition, a, b);
}

Register PlanBuilder::allocate(Register bytes) {
  return define(Opcode::Allocate, bytes);
}

void PlanBuilder::assign(Register variable, Register value) {
  plan.instructions.push_back({Opcode::Copy, variable, value});
}

void PlanBuilder::require(Register condition, Check check) {
  plan.instructions.push_back(
      {Opcode::Require, 0, condition, uint32_t(plan.checks.size())});
  plan.checks.push_back(std::move(check));
}

void PlanBuilder::requireDisjoint(OverlapCheck check) {
  plan.instructions.push_back(
      {Opcode::Disjoint, 0, uint32_t(plan.overlapChecks.size())});
  plan.overlapChecks.push_back(std::move(check));
}

uint32_t PlanBuilder::tensorMap(TensorMapRecipe recipe) {
  plan.tensorMaps.push_back(std::move(recipe));
  return plan.tensorMaps.size() - 1;
}

void PlanBuilder::launch(Launch launch) {
  plan.instructions.push_back(
      {Opcode::Launch, 0, uint32_t(plan.launches.size())});
  plan.launches.push_back(std::move(launch));
}

void PlanBuilder::when(Register condition, function_ref<void()> body) {
  size_t skip = plan.instructions.size();
  plan.instructions.push_back({Opcode::SkipUnless, 0, condition});
  body();
  plan.instructions[skip].b = plan.instructions.size() - skip - 1;
}

} // namespace mlir::kernel::runtime
