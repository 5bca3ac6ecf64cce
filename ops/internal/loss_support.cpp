#include <cmath>
#include <spool/ops/internal/loss_support.hpp>

namespace spool {
namespace {

void check_class_weights(std::string_view who, const Tensor& weight) {
  if (!weight.defined()) return;
  check(weight.dim() == 1, "{}: weight is {}, but must have one number per class", who,
        weight.shape());
}

void check_margin(std::string_view who, double margin) {
  check(std::isfinite(margin), "{}: margin is {}, but must be finite", who, margin);
}

}  // namespace

Tensor reduce_losses(const Tensor& losses, Reduction reduction, DType dtype) {
  if (reduction == Reduction::None) return cast(losses, dtype);
  if (reduction == Reduction::Mean) return cast(mean(losses), dtype);
  const bool per_sample = reduction == Reduction::BatchMean && losses.dim() > 0;
  return cast(per_sample ? sum(losses) / losses.size(0) : sum(losses), dtype);
}

Tensor counterpart(std::string_view op, std::string_view name, const Tensor& other,
                   const Tensor& input) {
  check_floating(op, input);
  check(other.dtype() <= DType::Float64, "{}: {} is {}, but must be real", op, name, other.dtype());
  check(other.shape() == input.shape(),
        "{}: {} is {}, but must be {} like the input; losses do not broadcast", op, name,
        other.shape(), input.shape());
  return cast(other, kernels::compute_type(input.dtype()));
}

void check_signs(std::string_view op, const Tensor& target) {
  if (target.numel() == 0) return;
  const Tensor is_wrong = abs(detach(target)) != 1;
  if (!max(is_wrong).item<bool>()) return;
  fail("{}: a target is {}, but must be 1 or -1", op,
       flatten(target).at<double>(argmax(is_wrong).item<int64_t>()));
}

void check_options(std::string_view who, const HuberOptions& options) {
  check(options.delta > 0, "{}: delta is {}, but must be above 0", who, options.delta);
}

void check_options(std::string_view who, const SmoothL1Options& options) {
  check(options.beta >= 0, "{}: beta is {}, but must be at least 0", who, options.beta);
}

void check_options(std::string_view who, const HingeOptions& options) {
  check_margin(who, options.margin);
}

void check_options(std::string_view who, const CrossEntropyOptions& options) {
  check_class_weights(who, options.weight);
  check(options.label_smoothing >= 0 && options.label_smoothing <= 1,
        "{}: label_smoothing is {}, but must be between 0 and 1", who, options.label_smoothing);
}

void check_options(std::string_view who, const NLLOptions& options) {
  check_class_weights(who, options.weight);
}

void check_options(std::string_view who, const CosineEmbeddingOptions& options) {
  check_margin(who, options.margin);
}

void check_options(std::string_view who, const TripletMarginOptions& options) {
  check(options.margin > 0, "{}: margin is {}, but must be above 0", who, options.margin);
  check(options.p > 0, "{}: p is {}, but must be above 0", who, options.p);
  check(options.eps >= 0, "{}: eps is {}, but must be at least 0", who, options.eps);
}

void check_options(std::string_view who, const CTCOptions& options) {
  check(options.blank >= 0, "{}: blank is {}, but must be at least 0", who, options.blank);
}

}  // namespace spool
