#include <cmath>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

Tensor cube(const Tensor& x) { return x * x * x; }

// `f` of the elements of `x`, on the diagonal of a result with `x`'s shape twice.
Ref diagonal_of(const Ref& x, double (*f)(double)) {
  const auto count = static_cast<int64_t>(x.values.size());
  std::vector<double> values(count * count);
  for (int64_t i = 0; i < count; ++i) values[i * count + i] = f(x.values[i]);
  return Ref(tensor(values, x.shape.joined(x.shape)));
}

const OpFamily family("jacobian", [](OpTable& table) {
  static constexpr DerivativeOptions kGraph{.create_graph = true};
  for (const Shape& shape : {Shape{2, 2}, Shape{}, Shape{0, 3}}) {
    table.add(
        {"jacobian",
         to_string(shape),
         {shape},
         [](const Inputs& in) { return jacobian(cube, in[0], kGraph); },
         [](const Refs& in) { return diagonal_of(in[0], [](double x) { return 3 * x * x; }); }});
    table.add(
        {"hessian",
         to_string(shape),
         {shape},
         [](const Inputs& in) {
           return hessian([](const Tensor& x) { return sum(exp(x)); }, in[0], kGraph);
         },
         [](const Refs& in) { return diagonal_of(in[0], [](double x) { return std::exp(x); }); }});
    table.add({"jvp",
               to_string(shape),
               {shape, shape},
               [](const Inputs& in) { return jvp(cube, in[0], in[1], kGraph).product; },
               [](const Refs& in) {
                 return elementwise(
                     in, [](const std::vector<double>& x) { return 3 * x[0] * x[0] * x[1]; });
               }});
  }
  table.add_error("jacobian", [] { jacobian(cube, arange(3)); }, {"int64"});
  table.add_error("hessian", [] { hessian(cube, ones({3})); }, {"[3]", "one element"});
  table.add_error("jvp", [] { jvp(cube, ones({3}), ones({2})); }, {"[2]", "[3]"});
});

}  // namespace
}  // namespace spool::test
