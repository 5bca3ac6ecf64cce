#include "support/op_table.hpp"

namespace spool::test {
namespace {

// The mask depends on the seed and the layout, so both are fixed.
Tensor seeded_dropout(const Tensor& x) {
  manual_seed(1);
  return dropout(contiguous(x), 0.75);
}

const OpFamily family("dropout", [](OpTable& table) {
  for (const Shape& shape : {Shape{5, 7}, Shape{}, Shape{0, 3}}) {
    table.add({"dropout",
               to_string(shape),
               {shape},
               [](const Inputs& in) { return seeded_dropout(in[0]); },
               [shape](const Refs& in) {
                 const Ref kept(seeded_dropout(ones(shape)) != 0);
                 return elementwise({in[0], kept},
                                    [](const std::vector<double>& x) { return 4 * x[0] * x[1]; });
               }});
  }
});

}  // namespace
}  // namespace spool::test
