#pragma once

// Reductions. No `dims` means all axes. `keepdim` leaves the reduced axes in place with size one.

#include <optional>
#include <spool/autograd/tensor.hpp>

namespace spool {

/// The sum. Bool and integers give int64.
Tensor sum(const Tensor& x, const Ints& dims = {}, bool keepdim = false);
/// The mean of a floating-point tensor.
Tensor mean(const Tensor& x, const Ints& dims = {}, bool keepdim = false);

/// The smallest value, or NaN if there is one. Ties share the gradient evenly.
Tensor min(const Tensor& x, const Ints& dims = {}, bool keepdim = false);
/// The largest value, or NaN if there is one. Ties share the gradient evenly.
Tensor max(const Tensor& x, const Ints& dims = {}, bool keepdim = false);

/// The int64 position of the first minimum, or first NaN, along `dim` or in the flattened tensor.
Tensor argmin(const Tensor& x, std::optional<int64_t> dim = {}, bool keepdim = false);
/// The int64 position of the first maximum, or first NaN, along `dim` or in the flattened tensor.
Tensor argmax(const Tensor& x, std::optional<int64_t> dim = {}, bool keepdim = false);

}  // namespace spool
