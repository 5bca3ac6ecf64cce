#pragma once

#include <spool/autograd/tensor.hpp>
#include <spool/core/generator.hpp>

namespace spool {

/// Options of rand() and randn().
struct RandomOptions {
  Generator* generator = nullptr;  ///< Null means default_generator().
  DType dtype = DType::Float32;
};

/// Options of randint() and randperm().
struct RandomIntegerOptions {
  Generator* generator = nullptr;  ///< Null means default_generator().
  DType dtype = DType::Int64;
};

/// Numbers drawn uniformly from [0, 1).
Tensor rand(const Shape& shape, const RandomOptions& options = {});

/// Numbers drawn from the standard normal distribution.
Tensor randn(const Shape& shape, const RandomOptions& options = {});

/// Integers drawn uniformly from [low, high).
Tensor randint(int64_t low, int64_t high, const Shape& shape,
               const RandomIntegerOptions& options = {});

/// 0 to `count - 1` in random order.
Tensor randperm(int64_t count, const RandomIntegerOptions& options = {});

/// When `training`, zeroes each element with probability `p` and scales the rest by 1 / (1 - p).
Tensor dropout(const Tensor& x, double p = 0.5, bool training = true);

}  // namespace spool
