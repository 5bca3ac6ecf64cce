#include <spool/kernels/loss.hpp>
#include <spool/ops/internal/loss_support.hpp>

namespace spool {
namespace {

// A loss with kernels of its own. Its `setting`, if it has one, broadcasts and gets no gradient.
class FusedLoss : public Function {
 public:
  FusedLoss(std::string_view name, const kernels::LossFormulas& formulas)
      : Function(name), formulas_(formulas) {}

  Tensors forward(const Tensors& in) final {
    const Tensor setting = in.size() > 2 ? in[2] : Tensor();
    for (const Tensor& input : {in[0], in[1], setting}) save(input);
    return {run(formulas_.value, in[0], setting, in[0].array(), in[1].array())};
  }

  Tensors backward(const Tensors& grads) final {
    const Point at{saved(0), saved(1), saved(2)};
    const Tensor target_grad = needs_grad(1) ? grads[0] * target_slope(at) : Tensor();
    if (!needs_grad(0)) return {{}, target_grad};
    if (is_grad_enabled()) return {grads[0] * input_slope(at), target_grad};
    return {run(formulas_.backward, at.x, at.setting, grads[0].array(), at.x.array(),
                at.target.array()),
            target_grad};
  }

 protected:
  struct Point {
    Tensor x;
    Tensor target;
    Tensor setting;
  };

  virtual Tensor input_slope(const Point& at) = 0;
  // The default suits a function of the difference.
  virtual Tensor target_slope(const Point& at) { return -input_slope(at); }

 private:
  static Tensor run(const kernels::Formula& formula, const Tensor& like, const Tensor& setting,
                    const auto&... arrays) {
    const Array out = empty_for(like.shape(), like.dtype(), {like});
    if (setting.defined()) {
      kernels::map(formula, out, {arrays..., setting.array()});
    } else {
      kernels::map(formula, out, {arrays...});
    }
    return Tensor(out);
  }

  const kernels::LossFormulas& formulas_;
};

struct SquaredError final : FusedLoss {
  explicit SquaredError(std::string_view name) : FusedLoss(name, kernels::squared_error) {}
  Tensor input_slope(const Point& at) override { return 2 * (at.x - at.target); }
};

struct Huber final : FusedLoss {
  explicit Huber(std::string_view name) : FusedLoss(name, kernels::huber) {}
  Tensor input_slope(const Point& at) override {
    const auto delta = at.setting.item<double>();
    return clamp(at.x - at.target, -delta, delta);
  }
};

struct BinaryCrossEntropy final : FusedLoss {
  explicit BinaryCrossEntropy(std::string_view name)
      : FusedLoss(name, kernels::binary_cross_entropy) {}
  Tensor input_slope(const Point& at) override {
    return (at.x - at.target) / maximum((1 - at.x) * at.x, kernels::kLeastVariance);
  }
  Tensor target_slope(const Point& at) override {
    return maximum(log1p(-at.x), -100) - maximum(log(at.x), -100);
  }
};

struct LogisticLoss final : FusedLoss {
  explicit LogisticLoss(std::string_view name) : FusedLoss(name, kernels::logistic_loss) {}
  Tensor input_slope(const Point& at) override {
    return (1 - at.target) * sigmoid(at.x) - at.setting * at.target * sigmoid(-at.x);
  }
  Tensor target_slope(const Point& at) override {
    return (1 - at.setting) * logsigmoid(at.x) - at.x;
  }
};

Tensor target_for(std::string_view op, const Tensor& input, const Tensor& target) {
  return counterpart(op, "the target", target, input);
}

Tensor weight_for(std::string_view op, std::string_view name, const Tensor& weight,
                  const Tensor& x) {
  check(broadcasts_to(weight.shape(), x.shape()), "{}: {} is {}, which does not broadcast to {}",
        op, name, weight.shape(), x.shape());
  return cast(weight, x.dtype());
}

Tensor weighted(std::string_view op, const Tensor& losses, const Tensor& weight) {
  return weight.defined() ? losses * weight_for(op, "weight", weight, losses) : losses;
}

void check_probabilities(std::string_view op, std::string_view name, const Tensor& x,
                         std::string_view advice = "") {
  if (x.numel() == 0) return;
  for (const double end : {min(detach(x)).item<double>(), max(detach(x)).item<double>()}) {
    check(end >= 0 && end <= 1, "{}: {} holds {}, but must be between 0 and 1{}", op, name, end,
          advice);
  }
}

}  // namespace

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  constexpr std::string_view kOp = "mse_loss";
  const Tensor losses = apply<SquaredError>({widened(input), target_for(kOp, input, target)}, kOp);
  return reduce_losses(losses, options.reduction, input.dtype());
}

Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  const Tensor losses = abs(widened(input) - target_for("l1_loss", input, target));
  return reduce_losses(losses, options.reduction, input.dtype());
}

Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberOptions& options) {
  constexpr std::string_view kOp = "huber_loss";
  check_options(kOp, options);
  const Tensor y = target_for(kOp, input, target);
  const Tensor losses = apply<Huber>({widened(input), y, full({}, options.delta, y.dtype())}, kOp);
  return reduce_losses(losses, options.reduction, input.dtype());
}

Tensor smooth_l1_loss(const Tensor& input, const Tensor& target, const SmoothL1Options& options) {
  constexpr std::string_view kOp = "smooth_l1_loss";
  check_options(kOp, options);
  const Tensor y = target_for(kOp, input, target);
  if (options.beta == 0) return l1_loss(input, y, {options.reduction});
  const Tensor loss = huber_loss(widened(input), y, {options.reduction, options.beta});
  return cast(loss / options.beta, input.dtype());
}

Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, const BCEOptions& options) {
  constexpr std::string_view kOp = "binary_cross_entropy";
  const Tensor y = target_for(kOp, input, target);
  check_probabilities(kOp, "the input", input,
                      "; for logits, use binary_cross_entropy_with_logits");
  check_probabilities(kOp, "the target", y);
  const Tensor losses = apply<BinaryCrossEntropy>({widened(input), y}, kOp);
  return reduce_losses(weighted(kOp, losses, options.weight), options.reduction, input.dtype());
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const BCEWithLogitsOptions& options) {
  constexpr std::string_view kOp = "binary_cross_entropy_with_logits";
  const Tensor y = target_for(kOp, logits, target);
  check(!options.pos_weight.requires_grad(), "{}: pos_weight can have no gradient; detach() it",
        kOp);
  const Tensor pos_weight = options.pos_weight.defined()
                                ? weight_for(kOp, "pos_weight", options.pos_weight, y)
                                : ones({}, y.dtype());
  const Tensor losses = apply<LogisticLoss>({widened(logits), y, pos_weight}, kOp);
  return reduce_losses(weighted(kOp, losses, options.weight), options.reduction, logits.dtype());
}

Tensor kl_div(const Tensor& input, const Tensor& target, const KLDivOptions& options) {
  const Tensor y = target_for("kl_div", input, target);
  // A target of zero adds nothing, although its logarithm is infinite.
  const Tensor losses = options.log_target ? exp(y) * (y - widened(input))
                                           : y * (log(where(y == 0, 1, y)) - widened(input));
  return reduce_losses(losses, options.reduction, input.dtype());
}

Tensor hinge_loss(const Tensor& input, const Tensor& target, const HingeOptions& options) {
  constexpr std::string_view kOp = "hinge_loss";
  check_options(kOp, options);
  const Tensor y = target_for(kOp, input, target);
  check_signs(kOp, y);
  const Tensor losses = hinge(options.margin - y * widened(input));
  return reduce_losses(losses, options.reduction, input.dtype());
}

Tensor hinge_embedding_loss(const Tensor& input, const Tensor& target,
                            const HingeOptions& options) {
  constexpr std::string_view kOp = "hinge_embedding_loss";
  check_options(kOp, options);
  const Tensor y = target_for(kOp, input, target);
  check_signs(kOp, y);
  const Tensor x = widened(input);
  return reduce_losses(where(y == 1, x, hinge(options.margin - x)), options.reduction,
                       input.dtype());
}

}  // namespace spool
