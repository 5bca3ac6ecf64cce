#include <spool/nn/internal/tree.hpp>
#include <spool/nn/loss.hpp>
#include <spool/ops/internal/loss_support.hpp>

namespace spool::nn {

template <class Self, class Options>
Loss<Self, Options>::Loss(const Options& options) : options_(options) {
  if constexpr (requires { check_options("", options); }) {
    check_options(detail::name_of(typeid(Self)), options);
  }
  // Copies, so that converting or loading the module leaves the caller's tensors alone.
  const auto keep = [this](const char* name, Tensor& value) {
    const Tensor given = std::exchange(value, Tensor());
    return &this->buffer(name, given.defined() ? spool::clone(detach(given)) : given);
  };
  if constexpr (requires { options.weight; }) weight_ = keep("weight", options_.weight);
  if constexpr (requires { options.pos_weight; })
    pos_weight_ = keep("pos_weight", options_.pos_weight);
}

template <class Self, class Options>
Options Loss<Self, Options>::options() const {
  Options options = options_;
  if constexpr (requires { options.weight; }) options.weight = *weight_;
  if constexpr (requires { options.pos_weight; }) options.pos_weight = *pos_weight_;
  return options;
}

template <class Self, class Options>
std::unique_ptr<Module> Loss<Self, Options>::rebuild() const {
  return std::make_unique<Self>(options());
}

template class Loss<CrossEntropyLoss, CrossEntropyOptions>;
template class Loss<NLLLoss, NLLOptions>;
template class Loss<BCELoss, BCEOptions>;
template class Loss<BCEWithLogitsLoss, BCEWithLogitsOptions>;
template class Loss<MSELoss, LossOptions>;
template class Loss<L1Loss, LossOptions>;
template class Loss<HuberLoss, HuberOptions>;
template class Loss<SmoothL1Loss, SmoothL1Options>;
template class Loss<KLDivLoss, KLDivOptions>;
template class Loss<HingeLoss, HingeOptions>;
template class Loss<HingeEmbeddingLoss, HingeOptions>;
template class Loss<CosineEmbeddingLoss, CosineEmbeddingOptions>;
template class Loss<TripletMarginLoss, TripletMarginOptions>;
template class Loss<CTCLoss, CTCOptions>;

}  // namespace spool::nn
