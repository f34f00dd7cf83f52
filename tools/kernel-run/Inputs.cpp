#include "Inputs.h"

#include "Npy.h"
#include "kernel-mlir/Runtime/Extents.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <numeric>
#include <random>

using namespace llvm;

namespace mlir::kernel::run {

using runtime::Parameter;

Expected<Assignments> parseAssignments(StringRef flag,
                                       ArrayRef<std::string> texts) {
  Assignments assignments;
  for (StringRef text : texts) {
    auto [name, value] = text.split('=');
    if (name.empty() || value.empty())
      return createStringError("--" + flag + " takes name=value, not '" + text +
                               "'");
    assignments[name.str()] = value;
  }
  return assignments;
}

Expected<size_t> findParameter(ArrayRef<Parameter> parameters, StringRef name) {
  auto names = map_range(
      parameters, [](const Parameter &each) -> StringRef { return each.name; });
  if (auto found = find(names, name); found != names.end())
    return found - names.begin();
  return createStringError("there is no argument '" + name +
                           "'; the arguments are " + join(names, ", "));
}

namespace {

/// The values of the names that dynamic extents go by.
class Extents {
public:
  explicit Extents(ArrayRef<Parameter> parameters) {
    for (const Parameter &parameter : parameters)
      for (const auto &named : parameter.namedExtents)
        if (!named.name.empty())
          values[named.name] = std::nullopt;
  }

  Error assign(const std::string &name, StringRef text) {
    if (!values.contains(name))
      return createStringError(
          "there is no dynamic extent '" + name + "'; " +
          (values.empty()
               ? "every extent is static"
               : "they are " + join(make_first_range(values), ", ")));
    uint32_t value = 0;
    if (text.getAsInteger(10, value))
      return createStringError("extent " + name + " is '" + text +
                               "'; it must be a whole number below 2^32");
    values[name] = value;
    return Error::success();
  }

  void learn(const Parameter &parameter, ArrayRef<int64_t> shape) {
    for (auto [named, extent] : zip(parameter.namedExtents, shape))
      if (!named.name.empty() && !values[named.name])
        values[named.name] = extent - named.offset;
  }

  /// A result's extent that no flag sets follows from the others.
  std::vector<std::vector<int64_t>> of(const runtime::Plan &plan) const {
    std::vector<std::vector<int64_t>> shapes;
    for (const Parameter &parameter : plan.parameters) {
      shapes.push_back(of(parameter));
      for (auto [named, extent] : zip(parameter.namedExtents, shapes.back()))
        if (parameter.isResult && !named.name.empty() && !values.at(named.name))
          extent = Parameter::dynamic;
    }
    runtime::inferExtents(plan, shapes);
    for (auto [parameter, shape] : zip(plan.parameters, shapes))
      for (auto [d, extent] : enumerate(shape))
        if (extent == Parameter::dynamic)
          extent = of(parameter)[d];
    return shapes;
  }

private:
  std::vector<int64_t> of(const Parameter &parameter) const {
    std::vector<int64_t> shape = parameter.extents;
    for (auto [d, extent] : enumerate(shape)) {
      if (extent != Parameter::dynamic)
        continue;
      extent = d < parameter.namedExtents.size()
                   ? value(parameter.namedExtents[d].name) +
                         parameter.namedExtents[d].offset
                   : value("rows");
      extent = std::max<int64_t>(extent, 0);
    }
    return shape;
  }

  /// The defaults are ragged, and small enough for the simulator.
  int64_t value(StringRef name) const {
    if (name.empty())
      return 0;
    if (auto found = values.find(name.str());
        found != values.end() && found->second)
      return *found->second;
    if (name.starts_with("batch") || name.starts_with("sequences"))
      return 3;
    if (name.starts_with("steps"))
      return 2;
    if (name.contains("_slots"))
      return value("sequences") + 2;
    if (name.starts_with("checkpoints"))
      return value("tokens") / 64 + 1;
    if (name.starts_with("ids"))
      return mostRows();
    return isDigit(name.back()) && !name.contains('_') ? 7 : 200;
  }

  int64_t mostRows() const {
    uint64_t product = 1;
    for (StringRef name : make_first_range(values))
      if (name.starts_with("rows"))
        product = SaturatingMultiply<uint64_t>(product, value(name));
    return int64_t(std::clamp<uint64_t>(product, 1 << 16, UINT32_MAX));
  }

  std::map<std::string, std::optional<int64_t>> values;
};

/// Makes values that are valid for each role.
class Generator {
public:
  Generator(ArrayRef<HostTensor> tensors, uint64_t seed)
      : tensors(tensors), engine(seed) {}

  void fill(HostTensor &tensor) {
    StringRef role = tensor.parameter().role;
    StringRef operand = role.split('.').second;
    auto each = [&](function_ref<double()> draw) {
      for (int64_t i = 0; i < tensor.size(); ++i)
        tensor.set(i, draw());
    };
    if (tensor.parameter().isScalar)
      tensor.set(0, 1);
    else if (operand == "cu_seqlens")
      fillBoundaries(tensor);
    else if (role == "grouped_gemm.offsets")
      fillEnds(tensor);
    else if (role == "experts.topk_ids")
      each([&] { return std::floor(uniform(-1, firstExtent("experts.w13"))); });
    else if (operand == "checkpoint_starts")
      fillCheckpointStarts(tensor);
    else if (operand == "state_indices" || operand == "final_indices" ||
             operand == "checkpoint_indices")
      fillSlots(tensor);
    else if (operand == "accepted_tokens")
      each([] { return 1; });
    else if (operand == "expert_ids")
      each([&] { return std::floor(uniform(-1, 3)); });
    else if (isInteger(tensor.parameter().type))
      each([&] { return std::floor(uniform(0, 2)); });
    else if (operand == "q" || operand == "k")
      fillUnitRows(tensor);
    else if (operand == "g")
      each([&] { return std::exp(uniform(-0.05, 0)); });
    else if (operand == "log_g")
      each([&] { return uniform(-0.05, 0); });
    else if (operand == "a_log")
      each([&] { return uniform(-5, -1); });
    else if (operand == "beta")
      each([&] { return uniform(0, 1); });
    else if (operand.starts_with("extras") && tensor.size() == 1)
      each([&] { return uniform(0.5, 1.5); });
    else if ((role == "gemm.b" || role == "gemm.up" || role == "experts.w13" ||
              role == "experts.w2") &&
             tensor.parameter().type != ElementType::E4M3)
      each([&] { return normal(engine) / std::sqrt(tensor.rowSize()); });
    else
      each([&] { return normal(engine); });
  }

private:
  double uniform(double low, double high) {
    return std::uniform_real_distribution(low, high)(engine);
  }

  const HostTensor *withRole(StringRef role) const {
    const auto *found = find_if(tensors, [&](const HostTensor &tensor) {
      return tensor.parameter().role == role && !tensor.extents().empty();
    });
    return found == tensors.end() ? nullptr : found;
  }

  int64_t tokens() const {
    for (StringRef role : {"delta_rule.output", "delta_rule.q",
                           "causal_conv1d.x", "gated_delta_layer.qkv"})
      if (const HostTensor *tensor = withRole(role))
        return tensor->extents()[0];
    return 0;
  }

  double firstExtent(StringRef role) const {
    const HostTensor *tensor = withRole(role);
    return tensor ? double(tensor->extents()[0]) : 0;
  }

  void fillEnds(HostTensor &tensor) {
    double rows = std::max(firstExtent("grouped_gemm.a"),
                           firstExtent("grouped_gemm.out")),
           end = 0;
    for (int64_t i = 0; i < tensor.size(); ++i) {
      end = i + 1 == tensor.size() ? rows
                                   : std::round(uniform(end, (end + rows) / 2));
      tensor.set(i, end);
    }
  }

  void fillUnitRows(HostTensor &tensor) {
    std::vector<double> row(tensor.rowSize());
    for (int64_t first = 0; first < tensor.size(); first += tensor.rowSize()) {
      for (double &x : row)
        x = normal(engine);
      double norm = std::sqrt(
          std::inner_product(row.begin(), row.end(), row.begin(), 0.));
      for (auto [i, x] : enumerate(row))
        tensor.set(first + int64_t(i), x / norm);
    }
  }

  void fillBoundaries(HostTensor &tensor) {
    if (tensor.size() == 0)
      return;
    std::vector<double> cuts(tensor.size());
    for (double &cut : cuts)
      cut = std::round(uniform(0, double(tokens())));
    sort(cuts);
    cuts.back() = double(tokens());
    cuts.front() = 0;
    for (auto [i, cut] : enumerate(cuts))
      tensor.set(int64_t(i), cut);
  }

  /// Leaves room for a checkpoint every 64 tokens, the most often allowed.
  void fillCheckpointStarts(HostTensor &tensor) {
    const HostTensor *boundaries = withRole("delta_rule.cu_seqlens");
    for (int64_t i = 0; i < tensor.size(); ++i) {
      double token = boundaries && i < boundaries->size()
                         ? boundaries->get(i)
                         : double(i * tokens());
      tensor.set(i, std::floor(token / 64));
    }
  }

  /// Distinct slots, with one sequence of padding.
  void fillSlots(HostTensor &tensor) {
    int64_t slots = tensor.size() + 2;
    for (StringRef role :
         {"delta_rule.initial_state", "delta_rule.final_state",
          "causal_conv1d.conv_state", "gated_delta_layer.conv_state",
          "gated_delta_layer.state"})
      if (const HostTensor *pool = withRole(role))
        slots = std::min(slots, pool->extents()[0]);
    std::vector<int64_t> order(std::max(slots, tensor.size()), -1);
    std::iota(order.begin(), order.begin() + slots, 0);
    std::ranges::shuffle(order, engine);
    for (int64_t i = 0; i < tensor.size(); ++i)
      tensor.set(i, i == 1 ? -1 : double(order[i]));
  }

  ArrayRef<HostTensor> tensors;
  std::mt19937_64 engine;
  std::normal_distribution<double> normal;
};

} // namespace

static Error fillFrom(HostTensor &tensor, function_ref<double(int64_t)> value) {
  const Parameter &parameter = tensor.parameter();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    double x = value(i);
    if (!isInteger(parameter.type) || std::isfinite(x))
      tensor.set(i, x);
    if (isInteger(parameter.type) && tensor.get(i) != x)
      return createStringError(formatv("'{0}' is {1}, which cannot hold {2}",
                                       parameter.name, spelling(parameter.type),
                                       x));
  }
  return Error::success();
}

static Error fillFrom(HostTensor &tensor, const NpyArray &file) {
  if (tensor.extents() == ArrayRef(file.shape))
    return fillFrom(tensor, [&](int64_t i) { return file.get(i); });
  return createStringError(formatv(
      "the file for '{0}' has shape [{1}]; it must be [{2}]",
      tensor.parameter().name, make_range(file.shape.begin(), file.shape.end()),
      make_range(tensor.extents().begin(), tensor.extents().end())));
}

Expected<std::vector<HostTensor>> makeArguments(const runtime::Plan &plan,
                                                const Assignments &assigned,
                                                const Assignments &inputs,
                                                uint64_t seed) {
  ArrayRef<Parameter> parameters = plan.parameters;
  Extents extents(parameters);
  for (const auto &[name, text] : assigned)
    if (Error error = extents.assign(name, text))
      return error;

  std::map<size_t, NpyArray> files;
  std::map<size_t, double> numbers;
  for (const auto &[name, text] : inputs) {
    Expected<size_t> position = findParameter(parameters, name);
    if (!position)
      return position.takeError();
    if (double number = 0; to_float(text, number)) {
      numbers[*position] = number;
      continue;
    }
    if (Error error = NpyArray::read(text).moveInto(files[*position]))
      return error;
    extents.learn(parameters[*position], files[*position].shape);
  }

  std::vector<HostTensor> tensors(parameters.size());
  std::vector<std::vector<int64_t>> shapes = extents.of(plan);
  for (auto [parameter, shape, tensor] : zip(parameters, shapes, tensors))
    if (Error error = HostTensor::create(parameter, shape).moveInto(tensor))
      return error;
  for (const auto &[i, file] : files)
    if (Error error = fillFrom(tensors[i], file))
      return error;
  for (const auto &[i, number] : numbers)
    if (Error error = fillFrom(tensors[i], [&](int64_t) { return number; }))
      return error;

  // Checkpoint rows follow from the lengths, so they come last.
  Generator generator(tensors, seed);
  for (bool last : {false, true})
    for (auto [i, tensor] : enumerate(tensors))
      if (!files.contains(i) && !numbers.contains(i) &&
          last == (parameters[i].role == "delta_rule.checkpoint_starts"))
        generator.fill(tensor);
  return tensors;
}

} // namespace mlir::kernel::run
