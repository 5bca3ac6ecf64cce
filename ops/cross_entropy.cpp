#include <span>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/cross_entropy.hpp>
#include <spool/kernels/reduce.hpp>
#include <spool/kernels/softmax.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

// Takes logits [rows, classes] and contiguous int64 targets [rows].
struct CrossEntropy final : Function {
  explicit CrossEntropy(const CrossEntropyOptions& options)
      : Function("cross_entropy"), ignored(options.ignore_index), reduction(options.reduction) {}

  Tensors forward(const Tensors& in) override {
    const Array& targets = in[1].array();
    const int64_t counted = count_targets(targets, in[0].size(1));
    if (reduction == Reduction::Mean) scale = 1 / static_cast<double>(counted);
    const Array log_probs = Array::empty(in[0].shape(), in[0].dtype());
    kernels::softmax(log_probs, kernels::contiguous(in[0].array()), true);
    save(in[0]);
    save(in[1]);
    save(Tensor(log_probs));

    const Array losses = kernels::pick_losses(log_probs, targets, ignored);
    if (reduction == Reduction::None) return {Tensor(losses)};
    const Tensor total(kernels::reduce(kernels::Fold::Sum, losses, {0}).selected(0, 0));
    kernels::fill(total.array(), total.item<double>() * scale);
    return {total};
  }

  Tensors backward(const Tensors& grads) override {
    if (!is_grad_enabled()) {
      return {Tensor(kernels::cross_entropy_backward(saved(2).array(), saved(1).array(), ignored,
                                                     grads[0].array(), scale))};
    }
    const Tensor logits = saved(0);
    const Tensor targets = unsqueeze(saved(1), 1);
    const Tensor one_hot = cast(targets == arange(logits.size(1)), logits.dtype());
    const Tensor weight = where(targets == ignored, 0, unsqueeze(grads[0], -1) * scale);
    return {weight * (softmax(logits, 1) - one_hot)};
  }

  int64_t count_targets(const Array& targets, int64_t classes) const {
    int64_t counted = 0;
    for (const int64_t target : std::span(targets.data<int64_t>(), targets.numel())) {
      if (target == ignored) continue;
      check(target >= 0 && target < classes, "cross_entropy: class {} is out of range [0, {})",
            target, classes);
      ++counted;
    }
    return counted;
  }

  int64_t ignored;
  Reduction reduction;
  double scale = 1;
};

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& target,
                     const CrossEntropyOptions& options) {
  check_floating("cross_entropy", logits);
  check(is_integer(target.dtype()), "cross_entropy: the target is {}, but classes are integers",
        target.dtype());
  const int64_t class_axis = logits.dim() > 1 ? 1 : 0;
  check(logits.dim() > 0 && logits.shape().erased(class_axis) == target.shape(),
        "cross_entropy: target {} does not fit logits {}, which are [N, classes, ...]",
        target.shape(), logits.shape());
  if (logits.dim() != 2) {
    const Tensor rows =
        reshape(movedim(logits, class_axis, -1), {target.numel(), logits.size(class_axis)});
    const Tensor loss = cross_entropy(rows, flatten(target), options);
    return options.reduction == Reduction::None ? reshape(loss, target.shape()) : loss;
  }
  const Tensors inputs{widened(logits), contiguous(cast(target, DType::Int64))};
  return cast(apply<CrossEntropy>(inputs, options), logits.dtype());
}

}  // namespace spool
