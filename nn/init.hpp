#pragma once

// Initialisers. Each overwrites a floating-point tensor, without recording that, and returns it.

#include <spool/autograd/tensor.hpp>

namespace spool::nn::init {

/// `value` everywhere.
Tensor constant(const Tensor& tensor, double value);
/// Uniform between `a` and `b`.
Tensor uniform(const Tensor& tensor, double a = 0, double b = 1);
/// Normal with the given `mean` and standard deviation.
Tensor normal(const Tensor& tensor, double mean = 0, double std = 1);

}  // namespace spool::nn::init
