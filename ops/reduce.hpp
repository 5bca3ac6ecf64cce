#pragma once

// Reductions. No `dims` means all axes. `keepdim` leaves the reduced axes in place with size one.

#include <concepts>
#include <optional>
#include <spool/autograd/tensor.hpp>
#include <spool/ops/binary.hpp>

namespace spool {

/// Options of var() and stddev().
struct VarianceOptions {
  double correction = 1;  ///< Subtracted from the count to give the divisor.
  bool keepdim = false;   ///< Leave the reduced axes in place with size one.
};

/// Options of cumsum() and cumprod().
struct ScanOptions {
  bool exclusive = false;  ///< Leave each element out of its own total.
  bool reverse = false;    ///< Start from the end.
};

/// The sum. Bool and integers give int64.
Tensor sum(const Tensor& x, const Ints& dims = {}, bool keepdim = false);
/// The product. Bool and integers give int64.
Tensor prod(const Tensor& x, const Ints& dims = {}, bool keepdim = false);
/// The mean of a floating-point tensor.
Tensor mean(const Tensor& x, const Ints& dims = {}, bool keepdim = false);
/// The variance of a floating-point tensor, by default with the divisor n - 1.
Tensor var(const Tensor& x, const Ints& dims = {}, const VarianceOptions& options = {});
/// The square root of var().
Tensor stddev(const Tensor& x, const Ints& dims = {}, const VarianceOptions& options = {});
/// The vector norm sum(|x|^p)^(1/p). `p` may be infinite, and zero counts the nonzero elements.
Tensor norm(const Tensor& x, double p = 2, const Ints& dims = {}, bool keepdim = false);
/// log(sum(exp(x))), without its overflow.
Tensor logsumexp(const Tensor& x, const Ints& dims = {}, bool keepdim = false);

/// The smallest value, or NaN if there is one. Ties share the gradient evenly.
Tensor min(const Tensor& x, const Ints& dims = {}, bool keepdim = false);
/// The largest value, or NaN if there is one. Ties share the gradient evenly.
Tensor max(const Tensor& x, const Ints& dims = {}, bool keepdim = false);

/// minimum(), as in PyTorch. A number in second place would be an axis.
template <std::derived_from<Tensor> T>
Tensor min(const Tensor& a, const T& b) {
  return minimum(a, b);
}
/// maximum(), in the same way.
template <std::derived_from<Tensor> T>
Tensor max(const Tensor& a, const T& b) {
  return maximum(a, b);
}

/// The int64 position of the first minimum, or first NaN, along `dim` or in the flattened tensor.
Tensor argmin(const Tensor& x, std::optional<int64_t> dim = {}, bool keepdim = false);
/// The int64 position of the first maximum, or first NaN, along `dim` or in the flattened tensor.
Tensor argmax(const Tensor& x, std::optional<int64_t> dim = {}, bool keepdim = false);

/// Whether every element is nonzero, as bool.
Tensor all(const Tensor& x, const Ints& dims = {}, bool keepdim = false);
/// Whether some element is nonzero, as bool.
Tensor any(const Tensor& x, const Ints& dims = {}, bool keepdim = false);
/// Whether |a - b| <= atol + rtol * |b| everywhere. An infinity is close only to itself.
bool allclose(const Operand& a, const Operand& b, double rtol = 1e-5, double atol = 1e-8,
              bool equal_nan = false);

/// The running sum along `dim`. Bool and integers give int64.
Tensor cumsum(const Tensor& x, int64_t dim, const ScanOptions& options = {});
/// The running product along `dim`. Bool and integers give int64.
Tensor cumprod(const Tensor& x, int64_t dim, const ScanOptions& options = {});

}  // namespace spool
