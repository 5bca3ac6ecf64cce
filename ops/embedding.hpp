#pragma once

#include <optional>
#include <spool/autograd/tensor.hpp>

namespace spool {

/// The rows of `weight`, [count, size], at the integer `indices`: [..., size]. Row `padding_idx`,
/// which may count from the end, gets no gradient.
Tensor embedding(const Tensor& indices, const Tensor& weight,
                 std::optional<int64_t> padding_idx = {});

}  // namespace spool
