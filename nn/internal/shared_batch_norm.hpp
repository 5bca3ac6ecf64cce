#pragma once

#include <spool/nn/batch_norm.hpp>
#include <spool/ops/batch_norm.hpp>

namespace spool::nn::detail {

/// batch_norm() in training, where `x` is one share of the batch and may have no rows.
Tensor shared_batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var,
                         const Tensor& weight, const Tensor& bias,
                         const spool::BatchNormOptions& options, const SumOverShares& sum_shares);

}  // namespace spool::nn::detail
