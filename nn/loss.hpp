#pragma once

// The losses as modules: `nn::MSELoss criterion; criterion(input, target)`.

#include <spool/nn/module.hpp>
#include <spool/ops/cross_entropy.hpp>
#include <spool/ops/ctc.hpp>
#include <spool/ops/embedding_loss.hpp>

namespace spool::nn {

/// A loss function with its options, which are checked at construction. Tensors among them are
/// buffers, so they are converted, saved and loaded with the module.
template <class Self, class Options>
class Loss : public Callable<Self> {
 public:
  /// Takes the options of the loss function.
  explicit Loss(const Options& options = {});

  /// The options, with the tensors that the buffers now hold.
  Options options() const;

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  Options options_;
  const Tensor* weight_ = nullptr;
  const Tensor* pos_weight_ = nullptr;
};

/// A loss of an input and a target.
template <class Self, class Options, Tensor kLoss(const Tensor&, const Tensor&, const Options&)>
class TargetLoss : public Loss<Self, Options> {
 public:
  using Loss<Self, Options>::Loss;
  /// The loss, with these options.
  Tensor forward(const Tensor& input, const Tensor& target) {
    return kLoss(input, target, this->options());
  }
};

/// cross_entropy() as a module.
struct CrossEntropyLoss : TargetLoss<CrossEntropyLoss, CrossEntropyOptions, cross_entropy> {
  using TargetLoss::TargetLoss;
};

/// nll_loss() as a module.
struct NLLLoss : TargetLoss<NLLLoss, NLLOptions, nll_loss> {
  using TargetLoss::TargetLoss;
};

/// binary_cross_entropy() as a module.
struct BCELoss : TargetLoss<BCELoss, BCEOptions, binary_cross_entropy> {
  using TargetLoss::TargetLoss;
};

/// binary_cross_entropy_with_logits() as a module.
struct BCEWithLogitsLoss
    : TargetLoss<BCEWithLogitsLoss, BCEWithLogitsOptions, binary_cross_entropy_with_logits> {
  using TargetLoss::TargetLoss;
};

/// mse_loss() as a module.
struct MSELoss : TargetLoss<MSELoss, LossOptions, mse_loss> {
  using TargetLoss::TargetLoss;
};

/// l1_loss() as a module.
struct L1Loss : TargetLoss<L1Loss, LossOptions, l1_loss> {
  using TargetLoss::TargetLoss;
};

/// huber_loss() as a module.
struct HuberLoss : TargetLoss<HuberLoss, HuberOptions, huber_loss> {
  using TargetLoss::TargetLoss;
};

/// smooth_l1_loss() as a module.
struct SmoothL1Loss : TargetLoss<SmoothL1Loss, SmoothL1Options, smooth_l1_loss> {
  using TargetLoss::TargetLoss;
};

/// kl_div() as a module.
struct KLDivLoss : TargetLoss<KLDivLoss, KLDivOptions, kl_div> {
  using TargetLoss::TargetLoss;
};

/// hinge_loss() as a module.
struct HingeLoss : TargetLoss<HingeLoss, HingeOptions, hinge_loss> {
  using TargetLoss::TargetLoss;
};

/// hinge_embedding_loss() as a module.
struct HingeEmbeddingLoss : TargetLoss<HingeEmbeddingLoss, HingeOptions, hinge_embedding_loss> {
  using TargetLoss::TargetLoss;
};

/// cosine_embedding_loss() as a module.
struct CosineEmbeddingLoss : Loss<CosineEmbeddingLoss, CosineEmbeddingOptions> {
  using Loss::Loss;
  /// The loss, with these options.
  Tensor forward(const Tensor& input1, const Tensor& input2, const Tensor& target) {
    return cosine_embedding_loss(input1, input2, target, options());
  }
};

/// triplet_margin_loss() as a module.
struct TripletMarginLoss : Loss<TripletMarginLoss, TripletMarginOptions> {
  using Loss::Loss;
  /// The loss, with these options.
  Tensor forward(const Tensor& anchor, const Tensor& positive, const Tensor& negative) {
    return triplet_margin_loss(anchor, positive, negative, options());
  }
};

/// ctc_loss() as a module.
struct CTCLoss : Loss<CTCLoss, CTCOptions> {
  using Loss::Loss;
  /// The loss, with these options.
  Tensor forward(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                 const Tensor& target_lengths) {
    return ctc_loss(log_probs, targets, input_lengths, target_lengths, options());
  }
};

}  // namespace spool::nn
