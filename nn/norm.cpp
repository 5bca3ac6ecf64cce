#include <spool/nn/internal/options.hpp>
#include <spool/nn/norm.hpp>
#include <spool/ops/create.hpp>
#include <spool/ops/view.hpp>

namespace spool::nn {
namespace {

// Checks what all these layers have, and gives the first weight if one is `wanted`.
Tensor first_weight(std::string_view layer, std::string_view option, const Shape& shape, double eps,
                    bool wanted) {
  check(!shape.empty(), "{}: {} is empty", layer, option);
  for (const int64_t size : shape) detail::at_least(1, layer, option, size);
  check(eps >= 0, "{}: eps is {}, but must not be negative", layer, eps);
  return wanted ? ones(shape) : Tensor();
}

Tensor zeros_if(bool wanted, const Shape& shape) { return wanted ? zeros(shape) : Tensor(); }

}  // namespace

LayerNorm::LayerNorm(const Ints& normalized_shape, const LayerNormOptions& options)
    : weight(parameter("weight", first_weight("LayerNorm", "normalized_shape", normalized_shape,
                                              options.eps, options.elementwise_affine))),
      bias(parameter("bias", zeros_if(weight.defined() && options.bias, normalized_shape))),
      shape_(normalized_shape),
      options_(options) {}

Tensor LayerNorm::forward(const Tensor& x) {
  return layer_norm(x, shape_, weight, bias, options_.eps);
}

std::unique_ptr<Module> LayerNorm::rebuild() const {
  return std::make_unique<LayerNorm>(shape_, options_);
}

RMSNorm::RMSNorm(const Ints& normalized_shape, const RMSNormOptions& options)
    : weight(
          parameter("weight", first_weight("RMSNorm", "normalized_shape", normalized_shape,
                                           options.eps.value_or(0), options.elementwise_affine))),
      shape_(normalized_shape),
      options_(options) {}

Tensor RMSNorm::forward(const Tensor& x) { return rms_norm(x, shape_, weight, options_.eps); }

std::unique_ptr<Module> RMSNorm::rebuild() const {
  return std::make_unique<RMSNorm>(shape_, options_);
}

GroupNorm::GroupNorm(int64_t num_groups, int64_t num_channels, const GroupNormOptions& options)
    : weight(parameter("weight", first_weight("GroupNorm", "num_channels", {num_channels},
                                              options.eps, options.affine))),
      bias(parameter("bias", zeros_if(options.affine, {num_channels}))),
      num_groups_(detail::at_least(1, "GroupNorm", "num_groups", num_groups)),
      num_channels_(num_channels),
      options_(options) {
  check(num_channels % num_groups == 0, "GroupNorm: {} channels do not divide into {} groups",
        num_channels, num_groups);
}

Tensor GroupNorm::forward(const Tensor& x) {
  check(x.dim() >= 2 && x.size(1) == num_channels_, "the input is {}, but must be [N, {}, ...]",
        x.shape(), num_channels_);
  return group_norm(x, num_groups_, weight, bias, options_.eps);
}

std::unique_ptr<Module> GroupNorm::rebuild() const {
  return std::make_unique<GroupNorm>(num_groups_, num_channels_, options_);
}

template <int kAxes>
InstanceNorm<kAxes>::InstanceNorm(int64_t num_features, const InstanceNormOptions& options)
    : weight(parameter("weight", first_weight("InstanceNorm", "num_features", {num_features},
                                              options.eps, options.affine))),
      bias(parameter("bias", zeros_if(options.affine, {num_features}))),
      running_mean(buffer("running_mean", zeros_if(options.track_running_stats, {num_features}))),
      running_var(buffer("running_var", running_mean.defined() ? ones({num_features}) : Tensor())),
      num_features_(num_features),
      options_(options) {
  detail::fraction("InstanceNorm", "momentum", options.momentum);
  // PyTorch's files have it, although it stays zero.
  if (options.track_running_stats) buffer("num_batches_tracked", zeros({}, DType::Int64));
}

template <int kAxes>
Tensor InstanceNorm<kAxes>::forward(const Tensor& x) {
  const bool batched = x.dim() == kAxes + 2;
  check((batched || x.dim() == kAxes + 1) && x.size(-kAxes - 1) == num_features_,
        "the input is {}, but must have {} or {} axes and {} channels", x.shape(), kAxes + 1,
        kAxes + 2, num_features_);
  const Tensor y =
      instance_norm(batched ? x : unsqueeze(x, 0), running_mean, running_var, weight, bias,
                    {.use_input_stats = is_training() || !options_.track_running_stats,
                     .momentum = options_.momentum,
                     .eps = options_.eps});
  return batched ? y : squeeze(y, 0);
}

template <int kAxes>
std::unique_ptr<Module> InstanceNorm<kAxes>::rebuild() const {
  return std::make_unique<InstanceNorm>(num_features_, options_);
}

template class InstanceNorm<1>;
template class InstanceNorm<2>;
template class InstanceNorm<3>;

LocalResponseNorm::LocalResponseNorm(int64_t size, const LocalResponseNormOptions& options)
    : size_(detail::at_least(1, "LocalResponseNorm", "size", size)), options_(options) {}

Tensor LocalResponseNorm::forward(const Tensor& x) {
  return local_response_norm(x, size_, options_);
}

std::unique_ptr<Module> LocalResponseNorm::rebuild() const {
  return std::make_unique<LocalResponseNorm>(size_, options_);
}

}  // namespace spool::nn
