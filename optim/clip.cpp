#include <cmath>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/optimizer.hpp>
#include <spool/ops/internal/support.hpp>
#include <spool/optim/clip.hpp>
#include <unordered_set>

namespace spool::optim {
namespace {

// That of a parameter which is listed twice comes once.
std::vector<Tensor> gradients(std::string_view caller, const std::vector<Tensor>& parameters) {
  std::unordered_set<const TensorImpl*> seen;
  std::vector<Tensor> grads;
  for (const Tensor& parameter : parameters) {
    const Tensor grad = parameter.grad();
    if (!grad.defined() || grad.numel() == 0 || !seen.insert(&grad.impl()).second) continue;
    check_floating(caller, grad);
    grads.push_back(grad);
  }
  return grads;
}

// In float64 and relative to the largest magnitude, so that nothing overflows.
double any_norm(const std::vector<Tensor>& grads, double p) {
  double largest = 0;
  for (const Tensor& grad : grads) {
    const auto magnitude = max(abs(grad)).item<double>();
    if (std::isnan(magnitude)) return magnitude;
    largest = std::max(largest, magnitude);
  }
  if (std::isinf(p) || std::isinf(largest) || largest == 0) return largest;
  double total = 0;
  for (const Tensor& grad : grads) {
    total += sum(pow(abs(cast(grad, DType::Float64)) / largest, p)).item<double>();
  }
  return largest * std::pow(total, 1 / p);
}

double joint_norm(const std::vector<Tensor>& grads, double p) {
  if (p != 2) return any_norm(grads, p);
  std::vector<Array> arrays;
  arrays.reserve(grads.size());
  for (const Tensor& grad : grads) arrays.push_back(widened(grad).array());
  const double squares = kernels::sum_of_squares(arrays);
  return std::isinf(squares) ? any_norm(grads, p) : std::sqrt(squares);
}

}  // namespace

double clip_grad_norm(const std::vector<Tensor>& parameters, double max_norm,
                      const ClipOptions& options) {
  check(max_norm >= 0, "clip_grad_norm: max_norm is {}, but must be at least 0", max_norm);
  check(options.norm_type > 0, "clip_grad_norm: norm_type is {}, but must be above 0",
        options.norm_type);
  const std::vector<Tensor> grads = gradients("clip_grad_norm", parameters);
  const double norm = joint_norm(grads, options.norm_type);
  check(std::isfinite(norm) || !options.error_if_nonfinite,
        "clip_grad_norm: the norm of the gradients is {}", norm);
  const double factor = max_norm / (norm + 1e-6);
  if (factor >= 1 || std::isinf(max_norm)) return norm;
  for (const Tensor& grad : grads) grad *= factor;
  return norm;
}

void clip_grad_value(const std::vector<Tensor>& parameters, double clip_value) {
  check(clip_value >= 0, "clip_grad_value: clip_value is {}, but must be at least 0", clip_value);
  for (const Tensor& grad : gradients("clip_grad_value", parameters)) {
    copy(grad, clamp(grad, -clip_value, clip_value));
  }
}

}  // namespace spool::optim
