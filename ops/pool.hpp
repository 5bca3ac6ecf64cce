#pragma once

// Pooling over the last axes of [N, C, ...] or [C, ...]. One number stands for all of those axes.

#include <spool/autograd/tensor.hpp>

namespace spool {

/// Options of max pooling.
struct MaxPoolOptions {
  Ints stride = {};  ///< Empty means the kernel size.
  Ints padding = 0;  ///< At most half the kernel.
  Ints dilation = 1;
  bool ceil_mode = false;  ///< Also take a last window that sticks out past the end.
};

/// Options of average pooling.
struct AvgPoolOptions {
  Ints stride = {};        ///< Empty means the kernel size.
  Ints padding = 0;        ///< At most half the kernel.
  bool ceil_mode = false;  ///< Also take a last window that sticks out past the end.
  bool count_include_pad = true;
};

/// The largest value in each window, or NaN if there is one. The first maximum gets the gradient.
Tensor max_pool2d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options = {});

/// The mean of each window.
Tensor avg_pool2d(const Tensor& x, const Ints& kernel_size, const AvgPoolOptions& options = {});

/// The means of windows chosen so that the result has `output_size`.
Tensor adaptive_avg_pool2d(const Tensor& x, const Ints& output_size);

}  // namespace spool
