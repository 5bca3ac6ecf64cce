#pragma once

// Pooling over the last axes of [N, C, ...] or [C, ...]. One number stands for all of those axes.

#include <optional>
#include <spool/autograd/tensor.hpp>

namespace spool {

/// Options of max and min pooling.
struct MaxPoolOptions {
  Ints stride = {};        ///< Empty means the kernel size.
  Ints padding = 0;        ///< At most half the kernel.
  Ints dilation = 1;       ///< The distance between a window's taps.
  bool ceil_mode = false;  ///< Also take a last window that sticks out past the end.
};

/// Options of average pooling.
struct AvgPoolOptions {
  Ints stride = {};               ///< Empty means the kernel size.
  Ints padding = 0;               ///< At most half the kernel.
  bool ceil_mode = false;         ///< Also take a last window that sticks out past the end.
  bool count_include_pad = true;  ///< The padding's zeros count in the divisor.
  std::optional<int64_t> divisor_override = {};  ///< Divide by this instead of the count.
};

/// Maxima and their positions.
struct Pooled {
  Tensor values;   ///< What the op without indices gives.
  Tensor indices;  ///< int64, counting through the pooled axes in row-major order.
};

/// The largest value in each window, or NaN if there is one. The first maximum gets the gradient.
Tensor max_pool1d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options = {});
Tensor max_pool2d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options = {});
Tensor max_pool3d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options = {});

/// The maxima, and where they are.
Pooled max_pool1d_with_indices(const Tensor& x, const Ints& kernel_size,
                               const MaxPoolOptions& options = {});
Pooled max_pool2d_with_indices(const Tensor& x, const Ints& kernel_size,
                               const MaxPoolOptions& options = {});
Pooled max_pool3d_with_indices(const Tensor& x, const Ints& kernel_size,
                               const MaxPoolOptions& options = {});

/// The smallest value in each window, or NaN if there is one. The first minimum gets the gradient.
Tensor min_pool1d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options = {});
Tensor min_pool2d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options = {});
Tensor min_pool3d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options = {});

/// The mean of each window.
Tensor avg_pool1d(const Tensor& x, const Ints& kernel_size, const AvgPoolOptions& options = {});
Tensor avg_pool2d(const Tensor& x, const Ints& kernel_size, const AvgPoolOptions& options = {});
Tensor avg_pool3d(const Tensor& x, const Ints& kernel_size, const AvgPoolOptions& options = {});

/// The maxima of windows chosen so that the result has `output_size`.
Tensor adaptive_max_pool1d(const Tensor& x, const Ints& output_size);
Tensor adaptive_max_pool2d(const Tensor& x, const Ints& output_size);
Tensor adaptive_max_pool3d(const Tensor& x, const Ints& output_size);

/// Those maxima, and where they are.
Pooled adaptive_max_pool1d_with_indices(const Tensor& x, const Ints& output_size);
Pooled adaptive_max_pool2d_with_indices(const Tensor& x, const Ints& output_size);
Pooled adaptive_max_pool3d_with_indices(const Tensor& x, const Ints& output_size);

/// The means of windows chosen so that the result has `output_size`.
Tensor adaptive_avg_pool1d(const Tensor& x, const Ints& output_size);
Tensor adaptive_avg_pool2d(const Tensor& x, const Ints& output_size);
Tensor adaptive_avg_pool3d(const Tensor& x, const Ints& output_size);

/// The maximum of each channel: [N, C, ...] gives [N, C]. Ties share the gradient, as in max().
Tensor global_max_pool(const Tensor& x, bool keepdim = false);
/// The minimum of each channel.
Tensor global_min_pool(const Tensor& x, bool keepdim = false);
/// The mean of each channel.
Tensor global_avg_pool(const Tensor& x, bool keepdim = false);

}  // namespace spool
