#include <cmath>
#include <span>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/cross_entropy.hpp>
#include <spool/kernels/reduce.hpp>
#include <spool/kernels/softmax.hpp>
#include <spool/ops/internal/class_weight.hpp>
#include <spool/ops/internal/loss_support.hpp>

namespace spool {
namespace {

enum class Scores : std::uint8_t { Logits, LogProbs };

thread_local std::optional<double> class_weight;

int64_t class_axis(const Tensor& scores) { return scores.dim() > 1 ? 1 : 0; }

// Spreads the share `smoothing` of the probabilities evenly along their last axis.
Tensor smoothed(const Tensor& probabilities, double smoothing) {
  if (smoothing == 0) return probabilities;
  return probabilities * (1 - smoothing) + smoothing / static_cast<double>(probabilities.size(-1));
}

// Takes scores [N, classes, ...], contiguous int64 targets [N, ...] and contiguous weights
// [classes]. Its reduction is None, Mean or Sum.
struct ClassLoss final : Function {
  ClassLoss(std::string_view name, Scores scores, const CrossEntropyOptions& options,
            Reduction reduction)
      : Function(name),
        from_logits(scores == Scores::Logits),
        ignored(options.ignore_index),
        smoothing(options.label_smoothing),
        reduction(reduction) {}

  Tensors forward(const Tensors& in) override {
    const double total_weight = in[2].dtype() == DType::Float32
                                    ? weigh_targets<float>(in[1], in[2])
                                    : weigh_targets<double>(in[1], in[2]);
    if (reduction == Reduction::Mean) {
      scale = 1 / total_weight;
      class_weight = class_weight.value_or(0) + total_weight;
    }
    Array log_probs = kernels::contiguous(in[0].array());
    save(in[1]);
    save(in[2]);
    if (from_logits) {
      const Array logits = std::exchange(log_probs, Array::empty(in[0].shape(), in[0].dtype()));
      kernels::softmax(log_probs, logits, 1, true);
      save(in[0]);
      save(Tensor(log_probs));
    }

    const Array losses = kernels::class_losses(log_probs, labels(in[1], in[2]));
    if (reduction == Reduction::None) return {Tensor(losses)};
    const Tensor total(
        kernels::reduce(kernels::Fold::Sum, losses, Dims::iota(losses.dim())).view({}, {}));
    kernels::fill(total.array(), total.item<double>() * scale);
    return {total};
  }

  Tensors backward(const Tensors& grads) override {
    const Tensor weights = saved(1);
    if (!is_grad_enabled()) {
      // A mean of no weight is NaN, but passes on zeros if it counts for nothing.
      const double factor = std::isinf(scale) && grads[0].item<double>() == 0 ? 0 : scale;
      const Array log_probs = from_logits ? saved(3).array() : Array();
      return {Tensor(kernels::class_losses_backward(
          log_probs, labels(saved(0), weights), kernels::contiguous(grads[0].array()), factor))};
    }
    const Tensor targets = unsqueeze(saved(0), -1);
    const Tensor certain = cast(targets == arange(weights.numel()), weights.dtype());
    const Tensor wanted = weights * smoothed(certain, smoothing);
    const Tensor slope =
        from_logits ? softmax(movedim(saved(2), 1, -1), -1) * sum(wanted, -1, true) - wanted
                    : -wanted;
    return {movedim(where(targets == ignored, 0, unsqueeze(grads[0], -1) * scale * slope), -1, 1)};
  }

  Attributes attributes() const override {
    return {{"ignore_index", ignored},
            {"reduction", static_cast<int64_t>(reduction)},
            {"label_smoothing", smoothing}};
  }

  kernels::Labels labels(const Tensor& targets, const Tensor& weights) const {
    return {targets.array(), weights.array(), ignored, smoothing};
  }

  // Checks the targets on the way.
  template <class T>
  double weigh_targets(const Tensor& targets, const Tensor& weights) const {
    const std::span of_class(weights.data<T>(), weights.numel());
    double total = 0;
    for (const int64_t target : std::span(targets.data<int64_t>(), targets.numel())) {
      if (target == ignored) continue;
      check(target >= 0 && target < std::ssize(of_class), "{}: class {} is out of range [0, {})",
            name(), target, of_class.size());
      total += of_class[target];
    }
    return total;
  }

  bool from_logits;
  int64_t ignored;
  double smoothing;
  Reduction reduction;
  double scale = 1;
};

// Checks all but the target, and returns the weights in the dtype that the loss is computed in.
Tensor class_weights(std::string_view op, const Tensor& input, const CrossEntropyOptions& options) {
  check_options(op, options);
  check_floating(op, input);
  check(input.dim() > 0, "{}: the input is a scalar, but must be [N, classes, ...]", op);
  const int64_t classes = input.size(class_axis(input));
  const DType dtype = kernels::compute_type(input.dtype());
  if (!options.weight.defined()) return Tensor(kernels::full({classes}, 1, dtype));
  check(options.weight.numel() == classes, "{}: weight is {}, but the input {} has {} classes", op,
        options.weight.shape(), input.shape(), classes);
  return contiguous(cast(options.weight, dtype));
}

Tensor class_loss(std::string_view op, Scores scores, const Tensor& input, const Tensor& target,
                  const CrossEntropyOptions& options) {
  const Tensor weights = class_weights(op, input, options);
  check(!weights.requires_grad(), "{}: weight can have no gradient; detach() it", op);
  check(is_integer(target.dtype()), "{}: the target is {}, but classes are integers", op,
        target.dtype());
  check(input.shape().erased(class_axis(input)) == target.shape(),
        "{}: target {} does not fit input {}, which is [N, classes, ...]; it must be {}", op,
        target.shape(), input.shape(), input.shape().erased(class_axis(input)));
  Tensors in{widened(input), contiguous(cast(target, DType::Int64)), weights};
  if (input.dim() == 1 || (input.dim() > 2 && !kernels::suits_softmax(input.array(), 1))) {
    in[0] = reshape(movedim(in[0], class_axis(input), -1), {target.numel(), weights.numel()});
    in[1] = flatten(in[1]);
  }
  if (options.reduction == Reduction::Mean || options.reduction == Reduction::Sum) {
    return cast(apply<ClassLoss>(in, op, scores, options, options.reduction), input.dtype());
  }
  const Tensor losses = apply<ClassLoss>(in, op, scores, options, Reduction::None);
  return reduce_losses(reshape(losses, target.shape()), options.reduction, input.dtype());
}

Tensor soft_cross_entropy(const Tensor& logits, const Tensor& target,
                          const CrossEntropyOptions& options) {
  constexpr std::string_view kOp = "cross_entropy";
  const Tensor weights = class_weights(kOp, logits, options);
  check(target.shape() == logits.shape(),
        "{}: a {} target holds probabilities, so it must be {} like the logits, not {}; cast() "
        "classes to int64",
        kOp, target.dtype(), logits.shape(), target.shape());
  check(options.ignore_index < 0, "{}: ignore_index needs an integer target", kOp);
  const auto classes_last = [&](const Tensor& x) {
    return movedim(cast(x, weights.dtype()), class_axis(x), -1);
  };
  Tensor wanted = smoothed(classes_last(target), options.label_smoothing);
  if (options.weight.defined()) wanted = wanted * weights;
  return reduce_losses(-sum(wanted * log_softmax(classes_last(logits), -1), -1), options.reduction,
                       logits.dtype());
}

}  // namespace

std::optional<double> detail::take_class_weight() { return std::exchange(class_weight, {}); }

Tensor cross_entropy(const Tensor& logits, const Tensor& target,
                     const CrossEntropyOptions& options) {
  if (is_floating(target.dtype())) return soft_cross_entropy(logits, target, options);
  return class_loss("cross_entropy", Scores::Logits, logits, target, options);
}

Tensor nll_loss(const Tensor& log_probs, const Tensor& target, const NLLOptions& options) {
  return class_loss("nll_loss", Scores::LogProbs, log_probs, target,
                    {options.weight, options.ignore_index, options.reduction});
}

}  // namespace spool
