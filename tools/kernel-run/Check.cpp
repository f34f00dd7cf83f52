#include "Check.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;

namespace mlir::kernel::run {

/// One row may be this many times worse than the whole.
static constexpr double rowAllowance = 8;

/// The relative L2 error that arithmetic on operands of this type may have.
static double toleranceOf(ElementType type) {
  switch (type) {
  case ElementType::BF16:
    return 9e-3;
  case ElementType::F16:
  case ElementType::E4M3:
    return 1.5e-3;
  default:
    return 1e-5;
  }
}

static bool checkOne(const HostTensor &actual, const HostTensor &expected,
                     double tolerance, raw_ostream &report) {
  report << actual.parameter().name << ": ";
  // For each row, the sums of squared errors and of squared values.
  std::vector<std::pair<double, double>> rows;
  double errors = 0, values = 0;
  for (int64_t i = 0; i < actual.size(); ++i) {
    if (i % actual.rowSize() == 0)
      rows.emplace_back();
    double x = actual.get(i), y = expected.get(i);
    if (std::isfinite(x) && std::isfinite(y)) {
      rows.back().first += (x - y) * (x - y);
      rows.back().second += y * y;
    } else if (x != y && !(std::isnan(x) && std::isnan(y))) {
      report << formatv("MISMATCH: element {0} is {1}; the reference has {2}\n",
                        i, x, y);
      return false;
    }
  }
  for (auto [error, value] : rows) {
    errors += error;
    values += value;
  }
  auto relative = [](double error, double value) {
    return error == 0 ? 0 : std::sqrt(error / value);
  };
  double overall = relative(errors, values), worst = 0;
  size_t worstRow = 0;
  for (auto [i, row] : enumerate(rows)) {
    double error =
        relative(row.first, std::max(row.second, values / double(rows.size())));
    if (error > worst)
      std::tie(worst, worstRow) = {error, i};
  }
  bool agrees = overall <= tolerance && worst <= rowAllowance * tolerance;
  report << formatv("{0}: relative error {1:e1} (limit {2:e1}), and {3:e1} in "
                    "row {4}, the worst (limit {5:e1})\n",
                    agrees ? "matches the reference" : "MISMATCH", overall,
                    tolerance, worst, worstRow, rowAllowance * tolerance);
  return agrees;
}

bool check(ArrayRef<HostTensor> actual, ArrayRef<HostTensor> expected,
           raw_ostream &report) {
  double tolerance = 0;
  for (const HostTensor &tensor : actual)
    tolerance = std::max(tolerance, toleranceOf(tensor.parameter().type));
  bool agrees = true;
  for (auto [ours, theirs] : zip_equal(actual, expected))
    if (ours.parameter().written || theirs.parameter().written)
      agrees &= checkOne(ours, theirs,
                         ours.parameter().type == ElementType::E4M3
                             ? toleranceOf(ElementType::BF16)
                             : tolerance,
                         report);
  return agrees;
}

} // namespace mlir::kernel::run
