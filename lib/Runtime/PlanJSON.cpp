#include "kernel-mlir/Runtime/Plan.h"

#include "JSON.h"

using namespace llvm;

namespace mlir::kernel::runtime {

static constexpr StringLiteral opcodeNames[] = {"add",       "sub",
                                                "mul",       "divs",
                                                "divu",      "ceildivs",
                                                "floordivs", "rems",
                                                "remu",      "mins",
                                                "maxs",      "minu",
                                                "maxu",      "and",
                                                "or",        "xor",
                                                "shl",       "shrs",
                                                "shru",      "eq",
                                                "ne",        "lts",
                                                "les",       "ltu",
                                                "leu",       "select",
                                                "copy",      "address",
                                                "extent",    "stride",
                                                "scalar",    "sm_count",
                                                "allocate",  "require",
                                                "launch",    "skip_unless",
                                                "disjoint",  "largest_cluster",
                                                "constant"};
static_assert(std::size(opcodeNames) == size_t(Opcode::Constant) + 1);

static constexpr StringLiteral operandKindNames[] = {"i32", "i64", "f32",
                                                     "tensor_map"};

template <typename T, auto &names>
struct ListedNames {
  static StringRef print(T value) { return names[size_t(value)]; }
  static std::optional<T> parse(StringRef name) {
    for (auto [index, candidate] : enumerate(names))
      if (candidate == name)
        return T(index);
    return std::nullopt;
  }
};

template <>
struct Names<Opcode> : ListedNames<Opcode, opcodeNames> {};

template <>
struct Names<LaunchOperand::Kind>
    : ListedNames<LaunchOperand::Kind, operandKindNames> {};

template <>
struct Names<ElementType> {
  static constexpr auto print = spelling;
  static constexpr auto parse = parseElementType;
};

template <>
struct Fields<NamedExtent> {
  static void visit(auto &extent, auto field) {
    field("name", extent.name);
    field("offset", extent.offset);
  }
};

template <>
struct Fields<Parameter> {
  static void visit(auto &parameter, auto field) {
    field("name", parameter.name);
    field("scalar", parameter.isScalar);
    field("type", parameter.type);
    field("extents", parameter.extents);
    field("strides", parameter.strides);
    field("address_alignment", parameter.addressAlignment);
    field("stride_alignment", parameter.strideAlignment);
    field("written", parameter.written);
    field("result", parameter.isResult);
    field("role", parameter.role);
    field("named_extents", parameter.namedExtents);
  }
};

template <>
struct Fields<Instruction> {
  static void visit(auto &instruction, auto field) {
    field("op", instruction.opcode);
    field("to", instruction.result);
    field("a", instruction.a);
    field("b", instruction.b);
    field("c", instruction.c);
  }
};

template <>
struct Fields<Check> {
  static void visit(auto &check, auto field) {
    field("message", check.message);
    field("values", check.values);
  }
};

template <>
struct Fields<ViewRecipe> {
  static void visit(auto &view, auto field) {
    field("name", view.name);
    field("address", view.address);
    field("extents", view.extents);
    field("strides", view.strides);
    field("element_bytes", view.elementBytes);
    field("in_place", view.inPlace);
  }
};

template <>
struct Fields<OverlapCheck> {
  static void visit(auto &check, auto field) {
    field("views", check.views);
    field("written", check.written);
  }
};

template <>
struct Fields<TensorMapRecipe> {
  static void visit(auto &map, auto field) {
    field("address", map.address);
    field("extents", map.extents);
    field("strides", map.strides);
    field("box", map.box);
    field("element_bytes", map.elementBytes);
    field("swizzle", map.swizzle);
  }
};

template <>
struct Fields<LaunchOperand> {
  static void visit(auto &operand, auto field) {
    field("kind", operand.kind);
    field("index", operand.index);
  }
};

template <>
struct Fields<Launch> {
  static void visit(auto &launch, auto field) {
    field("kernel", launch.kernel);
    field("grid", launch.grid);
    field("operands", launch.operands);
    field("dependent", launch.dependent);
  }
};

template <>
struct Fields<Plan> {
  static void visit(auto &plan, auto field) {
    field("name", plan.name);
    field("parameters", plan.parameters);
    field("registers", plan.registers);
    field("instructions", plan.instructions);
    field("checks", plan.checks);
    field("tensor_maps", plan.tensorMaps);
    field("launches", plan.launches);
    field("overlap_checks", plan.overlapChecks);
  }
};

json::Value Plan::toJSON() const {
  std::string text;
  raw_string_ostream stream(text);
  json::OStream out(stream);
  encode(out, *this);
  return cantFail(json::parse(text));
}

/// The fields of an `Instruction`.
static constexpr size_t packedFields = 5;

void pack(json::OStream &out, Plan plan) {
  std::vector<Instruction> instructions = std::exchange(plan.instructions, {});
  out.object([&] {
    encodeFields(out, plan);
    out.attributeArray("packed_instructions", [&] {
      for (const Instruction &each : instructions)
        Fields<Instruction>::visit(
            each, [&](StringLiteral, auto &member) { encode(out, member); });
    });
  });
}

static bool unpack(const json::Value &value,
                   std::vector<Instruction> &instructions, json::Path path) {
  const json::Array *packed = value.getAsArray();
  if (!packed || packed->size() % packedFields) {
    path.report("expected five values for each instruction");
    return false;
  }
  bool good = true;
  for (size_t i = 0; good && i < packed->size();)
    Fields<Instruction>::visit(
        instructions.emplace_back(), [&](StringLiteral, auto &member) {
          good = good && decode((*packed)[i], member, path.index(i));
          ++i;
        });
  return good;
}

Expected<Plan> Plan::fromJSON(const json::Value &value) {
  Plan plan;
  json::Path::Root root("plan");
  // Plans of format version 1 have no overlap checks.
  const json::Object *members = value.getAsObject();
  if (members && !members->get("overlap_checks")) {
    json::Object completed = *members;
    completed["overlap_checks"] = json::Array();
    return fromJSON(std::move(completed));
  }
  if (!decode(value, plan, root))
    return root.getError();
  if (const json::Value *packed = members->get("packed_instructions");
      packed && !unpack(*packed, plan.instructions,
                        json::Path(root).field("packed_instructions")))
    return root.getError();
  if (Error error = plan.verify())
    return error;
  return plan;
}

} // namespace mlir::kernel::runtime
