#include <cmath>
#include <numeric>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

using Values = std::vector<double>;

double total(const Values& x) { return std::accumulate(x.begin(), x.end(), 0.0); }

double variance(const Values& x, double correction) {
  const auto count = static_cast<double>(x.size());
  const double mean = total(x) / count;
  double squares = 0;
  for (const double value : x) squares += (value - mean) * (value - mean);
  return squares / (count - correction);
}

double p_norm(const Values& x, double p) {
  double powers = 0;
  for (const double value : x) powers += std::pow(std::abs(value), p);
  return std::pow(powers, 1 / p);
}

using In = const Tensor&;

// One row over axes 0 and 2, for what is built on the same loops as sum.
void add_small(OpTable& table, const std::string& op, Tensor (*run)(In, const Ints&),
               double (*expected)(const Values&)) {
  for (const Shape& shape : {Shape{3, 4, 5}, Shape{2, 0, 3}}) {
    table.add({op,
               to_string(shape),
               {shape},
               [run](const Inputs& in) { return run(in[0], {0, -1}); },
               [expected](const Refs& in) { return reduce_over(in[0], {0, 2}, false, expected); }});
  }
  table.add_error(op, [run] { run(ones({2, 3}), 2); }, {"axis 2"});
}

void add_scans(OpTable& table, int64_t dim, ScanOptions options) {
  const auto scanned = [dim, options](const Ref& x, bool product) {
    return generate(x.shape, [&](const Index& i) {
      double result = product ? 1 : 0;
      for (int64_t j = 0; j < x.shape[dim]; ++j) {
        if (j == i[dim] ? options.exclusive : (j > i[dim]) != options.reverse) continue;
        result = product ? result * x[i.replaced(dim, j)] : result + x[i.replaced(dim, j)];
      }
      return result;
    });
  };
  for (const Shape& shape : {Shape{6, 5}, Shape{0, 3}}) {
    table.add({"cumsum",
               to_string(shape),
               {shape},
               [=](const Inputs& in) { return cumsum(in[0], dim, options); },
               [=](const Refs& in) { return scanned(in[0], false); }});
    table.add({"cumprod",
               to_string(shape),
               {shape},
               [=](const Inputs& in) { return cumprod(in[0], dim, options); },
               [=](const Refs& in) { return scanned(in[0], true); }});
  }
}

void add_reduction(OpTable& table, const std::string& op,
                   Tensor (*run)(const Tensor&, const Ints&, bool),
                   double (*expected)(const Values&)) {
  const std::vector<std::pair<Shape, Dims>> cases{
      {{3, 4, 5}, {1}},  {{3, 4, 5}, {0, 2}}, {{3, 1, 5}, {0, 1, 2}}, {{2, 9000}, {1}},
      {{150, 300}, {0}}, {{4, 1}, {1}},       {{2, 1100, 3}, {1}},    {{}, {}},
      {{0, 3}, {1}}};
  for (const auto& [shape, axes] : cases) {
    const bool keepdim = shape.size() == 2;
    table.add({op,
               to_string(shape) + " over " + to_string(axes),
               {shape},
               [run, axes = axes, keepdim](const Inputs& in) { return run(in[0], axes, keepdim); },
               [expected, axes = axes, keepdim](const Refs& in) {
                 return reduce_over(in[0], axes, keepdim, expected);
               }});
  }
  table.add_error(op, [run] { run(ones({2, 3}), 2, false); }, {"axis 2"});
}

void add_rows(OpTable& table) {
  add_reduction(table, "sum", sum, total);
  add_reduction(table, "mean", mean,
                [](const Values& x) { return total(x) / static_cast<double>(x.size()); });
  add_reduction(table, "min", min, [](const Values& x) { return std::ranges::min(x); });
  add_reduction(table, "max", max, [](const Values& x) { return std::ranges::max(x); });
  add_small(
      table, "prod", [](In x, const Ints& dims) { return prod(x, dims); },
      [](const Values& x) { return std::accumulate(x.begin(), x.end(), 1.0, std::multiplies()); });
  add_small(
      table, "var", [](In x, const Ints& dims) { return var(x, dims); },
      [](const Values& x) { return variance(x, 1); });
  add_small(
      table, "stddev", [](In x, const Ints& dims) { return stddev(x, dims, {.correction = 0}); },
      [](const Values& x) { return std::sqrt(variance(x, 0)); });
  add_reduction(
      table, "norm", [](In x, const Ints& dims, bool keepdim) { return norm(x, 2, dims, keepdim); },
      [](const Values& x) { return p_norm(x, 2); });
  add_small(
      table, "norm", [](In x, const Ints& dims) { return norm(x, 3, dims); },
      [](const Values& x) { return p_norm(x, 3); });
  add_small(
      table, "logsumexp", [](In x, const Ints& dims) { return logsumexp(x, dims); },
      [](const Values& x) {
        double powers = 0;
        for (const double value : x) powers += std::exp(value);
        return std::log(powers);
      });
  add_small(
      table, "any", [](In x, const Ints& dims) { return any(x > 1.75, dims); },
      [](const Values& x) { return std::ranges::max(x) > 1.75 ? 1.0 : 0.0; });
  add_small(
      table, "all", [](In x, const Ints& dims) { return all(x < 1.75, dims); },
      [](const Values& x) { return std::ranges::max(x) < 1.75 ? 1.0 : 0.0; });
  for (const int64_t dim : {0, 1}) {
    for (const bool exclusive : {false, true}) {
      for (const bool reverse : {false, true}) add_scans(table, dim, {exclusive, reverse});
    }
  }
  table.add({"allclose",
             "inside and outside the tolerance",
             {constant(1, 2, {3, 4})},
             [](const Inputs& in) {
               return tensor(
                   {allclose(in[0] * 1.001, in[0], 2e-3), allclose(in[0] * 1.003, in[0], 2e-3)});
             },
             [](const Refs& /*in*/) { return Ref(tensor({1, 0})); }});
  table.add({"sum",
             "of nothing",
             {{2, 0, 3}},
             [](const Inputs& in) { return sum(in[0], -2); },
             [](const Refs& /*in*/) { return Ref(Shape{2, 3}); }});
  for (const Shape& shape : {Shape{3, 20, 5}, Shape{2, 200, 19}, Shape{2, 9000}}) {
    table.add({"argmax",
               to_string(shape),
               {constant(-2, 2, shape)},
               [](const Inputs& in) { return argmax(in[0], 1); },
               [](const Refs& in) {
                 return reduce_over(in[0], {1}, false, [](const Values& x) {
                   return static_cast<double>(std::ranges::max_element(x) - x.begin());
                 });
               }});
  }
  table.add({"argmin",
             "flattened",
             {{3, 4}},
             [](const Inputs& in) { return argmin(in[0]); },
             [](const Refs& in) {
               return reduce_over(in[0], {0, 1}, false, [](const Values& x) {
                 return static_cast<double>(std::ranges::min_element(x) - x.begin());
               });
             }});
  table.add_error("max", [] { max(ones({0, 3}), 0); }, {"[0, 3]", "no element"});
  table.add_error("argmax", [] { argmax(ones({0})); }, {"no element"});
  table.add_error("argmin", [] { argmin(ones({2}, DType::Complex64)); }, {"complex64"});
  table.add_error("var", [] { var(arange(3)); }, {"int64"});
  table.add_error("cumsum", [] { cumsum(ones({2}), 1); }, {"axis 1"});
  table.add_error("cumprod", [] { cumprod(empty({2}, DType::String), 0); }, {"string"});
  table.add_error("allclose", [] { allclose(ones({2}), ones({3})); }, {"[2]", "[3]"});
  table.add_error("mean", [] { mean(arange(3)); }, {"int64"});
}

const OpFamily family("reduce", add_rows);

}  // namespace
}  // namespace spool::test
