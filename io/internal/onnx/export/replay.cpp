#include <spool/core/precision.hpp>
#include <spool/io/internal/onnx/export/recording.hpp>
#include <spool/io/internal/onnx/import/program.hpp>

namespace spool::io::onnx {
namespace {

bool agree_but_for_rounding(const Tensor& a, const Tensor& b) {
  if (!is_floating(a.dtype())) return all(a == b).item<bool>();
  const bool is_coarse = size_of(a.dtype()) == 2 || matmul_precision() == Precision::BFloat16;
  const double tolerance = is_coarse ? 2e-2 : 1e-4;
  return allclose(cast(a, DType::Float64), cast(b, DType::Float64), tolerance, tolerance, true);
}

}  // namespace

void check_gives(const Graph& graph, const std::vector<Tensor>& inputs,
                 const std::vector<Tensor>& expected) {
  const Program program(graph);
  std::vector<const Tensor*> weights;
  weights.reserve(program.weights.size());
  for (const Weight& weight : program.weights) weights.push_back(&weight.value);
  const std::vector<Tensor> actual = program.run(weights, inputs, false);
  check(actual.size() == expected.size(), "it gives {} outputs, not {}", actual.size(),
        expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const std::string& name = graph.outputs[i].name;
    check(actual[i].shape() == expected[i].shape() && actual[i].dtype() == expected[i].dtype(),
          "'{}' is {} {}, not {} {}", name, actual[i].dtype(), actual[i].shape(),
          expected[i].dtype(), expected[i].shape());
    check(agree_but_for_rounding(actual[i], expected[i]), "'{}' has other values", name);
  }
}

}  // namespace spool::io::onnx
