#pragma once

// Normalisation of each sample on its own. `weight` and `bias` are optional throughout.

#include <optional>
#include <spool/autograd/tensor.hpp>

namespace spool {

/// (x - mean) / sqrt(variance + eps) * weight + bias, with the mean and the variance taken over the
/// last axes. Those, `weight` and `bias` have `normalized_shape`.
Tensor layer_norm(const Tensor& x, const Ints& normalized_shape, const Tensor& weight = {},
                  const Tensor& bias = {}, double eps = 1e-5);

/// x / sqrt(mean(x^2) + eps) * weight, over the last axes. The default `eps` is the machine epsilon
/// of float32, or of float64 for such a tensor.
Tensor rms_norm(const Tensor& x, const Ints& normalized_shape, const Tensor& weight = {},
                std::optional<double> eps = {});

/// Standardises each of `num_groups` groups of channels in each sample of [N, C, ...], then scales
/// and shifts each channel by `weight` and `bias`, both [C].
Tensor group_norm(const Tensor& x, int64_t num_groups, const Tensor& weight = {},
                  const Tensor& bias = {}, double eps = 1e-5);

/// Options of instance_norm().
struct InstanceNormOptions {
  bool use_input_stats = true;  ///< If false, the running statistics are used.
  double momentum = 0.1;        ///< The batch's share in the updated running statistics.
  double eps = 1e-5;            ///< Added to the variance.
};

/// group_norm() with a group per channel. It moves `running_mean` and `running_var`, if they are
/// defined, towards the means of the samples' statistics.
Tensor instance_norm(const Tensor& x, const Tensor& running_mean = {},
                     const Tensor& running_var = {}, const Tensor& weight = {},
                     const Tensor& bias = {}, const InstanceNormOptions& options = {});

/// Options of local_response_norm().
struct LocalResponseNormOptions {
  double alpha = 1e-4;  ///< The weight of the neighbours' mean square.
  double beta = 0.75;   ///< The exponent of the divisor.
  double k = 1;         ///< The divisor's base where the neighbours are zero.
};

/// x / (k + alpha * m)^beta for [N, C, ...], where m is the mean of x^2 over `size` neighbouring
/// channels, with zeros beyond the ends.
Tensor local_response_norm(const Tensor& x, int64_t size,
                           const LocalResponseNormOptions& options = {});

/// x / max(its `p`-norm along `dims`, eps).
Tensor normalize(const Tensor& x, double p = 2, const Ints& dims = 1, double eps = 1e-12);

/// The cosine of the angle between `x1` and `x2` along `dim`, once they are broadcast together. A
/// length below `eps` counts as `eps`.
Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, int64_t dim = 1, double eps = 1e-8);

}  // namespace spool
