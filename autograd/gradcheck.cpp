#include <cmath>
#include <numeric>
#include <spool/autograd/grad.hpp>
#include <spool/autograd/grad_mode.hpp>
#include <spool/autograd/gradcheck.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/random.hpp>

namespace spool {
namespace {

double& element_at(const Array& array, int64_t flat_index) {
  int64_t offset = 0;
  for (int64_t axis = array.dim() - 1; axis >= 0; --axis) {
    offset += flat_index % array.size(axis) * array.stride(axis);
    flat_index /= array.size(axis);
  }
  return array.data<double>()[offset];
}

std::vector<int64_t> choose_probes(int64_t count, int64_t at_most, Generator& generator) {
  const Array order = Array::empty({count}, DType::Int64);
  kernels::fill_permutation(order, generator.next());
  return {order.data<int64_t>(), order.data<int64_t>() + std::min(count, at_most)};
}

// The function's output with one element of an input moved by `step`.
std::vector<double> nudged_output(const TensorFunction& f, const std::vector<Tensor>& inputs,
                                  double& element, double step) {
  struct Restore {
    double& element;
    double value;
    ~Restore() { element = value; }
  } const restore{element, element};
  element += step;
  return f(inputs).to_vector<double>();
}

}  // namespace

bool gradcheck(const TensorFunction& f, const std::vector<Tensor>& inputs,
               const GradcheckOptions& options) {
  std::vector<Tensor> variables;
  for (const Tensor& input : inputs) {
    if (!input.requires_grad()) continue;
    check(input.dtype() == DType::Float64, "gradcheck: an input is {}; differences need float64",
          input.dtype());
    check(!input.array().is_broadcast(),
          "gradcheck: an input repeats its elements; broadcast inside the function instead");
    variables.push_back(input);
  }
  check(!variables.empty(), "gradcheck: no input requires a gradient");

  const GradMode recording(true);
  Generator generator(options.seed);
  const Tensor output = f(inputs);
  check(output.dtype() == DType::Float64, "gradcheck: the output is {}, not float64",
        output.dtype());
  const Tensor upstream(Array::empty(output.shape(), DType::Float64));
  kernels::fill_normal(upstream.array(), 0, 1, generator.next());
  const std::vector<Tensor> grads =
      grad({output}, variables, {.grad_outputs = {upstream}, .materialize_grads = true});

  auto next_grad = grads.begin();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].requires_grad()) continue;
    const Array& analytic = (next_grad++)->array();
    for (const int64_t probe : choose_probes(analytic.numel(), options.max_probes, generator)) {
      double& element = element_at(inputs[i].array(), probe);
      const std::vector<double> above = nudged_output(f, inputs, element, options.eps);
      const std::vector<double> below = nudged_output(f, inputs, element, -options.eps);
      double expected = 0;
      for (std::size_t j = 0; j < above.size(); ++j) {
        if (above[j] == below[j]) continue;  // Also when both are infinite.
        expected += upstream.data<double>()[j] * (above[j] - below[j]) / (2 * options.eps);
      }
      const double actual = element_at(analytic, probe);
      check(std::abs(actual - expected) <= options.atol + options.rtol * std::abs(expected),
            "gradcheck: element {} of input {} has gradient {}, but finite differences give {}",
            probe, i, actual, expected);
    }
  }
  return true;
}

}  // namespace spool
