#include <spool/autograd/checkpoint.hpp>
#include <spool/nn/batch_norm.hpp>
#include <spool/nn/internal/options.hpp>
#include <spool/nn/internal/shared_batch_norm.hpp>
#include <spool/ops/create.hpp>
#include <spool/ops/internal/conv_chain.hpp>

namespace spool::nn {

template <int kAxes>
BatchNorm<kAxes>::BatchNorm(int64_t num_features, const BatchNormOptions& options)
    : num_features_(detail::at_least(1, "BatchNorm", "num_features", num_features)),
      options_(options),
      weight(parameter("weight", options.affine ? ones({num_features}) : Tensor())),
      bias(parameter("bias", options.affine ? zeros({num_features}) : Tensor())),
      running_mean(
          buffer("running_mean", options.track_running_stats ? zeros({num_features}) : Tensor())),
      running_var(
          buffer("running_var", options.track_running_stats ? ones({num_features}) : Tensor())),
      num_batches_tracked(buffer("num_batches_tracked", options.track_running_stats
                                                            ? zeros({}, DType::Int64)
                                                            : Tensor())) {
  check(options.eps > 0, "BatchNorm: eps is {}, but must be above 0", options.eps);
  detail::fraction("BatchNorm", "momentum", options.momentum.value_or(0));
}

template <int kAxes>
bool BatchNorm<kAxes>::fits(const Shape& x) const {
  return (x.size() == kAxes + 2 || (kAxes == 1 && x.size() == 2)) && x[1] == num_features_;
}

template <int kAxes>
spool::BatchNormOptions BatchNorm<kAxes>::next_options(Activation activation) const {
  const bool tracks = is_training() && options_.track_running_stats;
  const int64_t batches = tracks ? *num_batches_tracked.data<int64_t>() + 1 : 1;
  return {.training = is_training() || !options_.track_running_stats,
          .momentum = options_.momentum.value_or(1 / static_cast<double>(batches)),
          .eps = options_.eps,
          .activation = activation};
}

template <int kAxes>
void BatchNorm<kAxes>::count_batch() {
  if (!is_training() || !options_.track_running_stats || is_recomputing()) return;
  ++*num_batches_tracked.data<int64_t>();
}

template <int kAxes>
Tensor BatchNorm<kAxes>::normalize(const Tensor& x, Activation activation) {
  check(fits(x.shape()), "the input is {}, but must have {} axes and {} channels", x.shape(),
        std::array{"2 or 3", "4", "5"}[kAxes - 1], num_features_);
  const spool::BatchNormOptions next = next_options(activation);
  Tensor y =
      sum_shares_ && is_training()
          ? detail::shared_batch_norm(x, running_mean, running_var, weight, bias, next, sum_shares_)
          : batch_norm(x, running_mean, running_var, weight, bias, next);
  count_batch();
  return y;
}

template <int kAxes>
bool BatchNorm<kAxes>::join(ConvChain& chain) {
  const bool joined =
      fits(chain.shape()) && chain.add_batch_norm({running_mean, running_var, weight, bias,
                                                   next_options(Activation::None)});
  if (joined) count_batch();
  return joined;
}

template <int kAxes>
Tensor BatchNorm<kAxes>::forward(const Tensor& x) {
  return normalize(x, Activation::None);
}

template <int kAxes>
Layer::Role BatchNorm<kAxes>::role() const {
  return sum_shares_ ? Role::Other : if_exactly<BatchNorm>(Role::AbsorbsReLU);
}

template <int kAxes>
Tensor BatchNorm<kAxes>::forward_with_relu(const Tensor& x) {
  return normalize(x, Activation::ReLU);
}

template <int kAxes>
std::unique_ptr<Module> BatchNorm<kAxes>::rebuild() const {
  return std::make_unique<BatchNorm>(num_features_, options_);
}

template class BatchNorm<1>;
template class BatchNorm<2>;
template class BatchNorm<3>;

}  // namespace spool::nn
