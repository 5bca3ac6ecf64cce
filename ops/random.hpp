#pragma once

#include <spool/autograd/tensor.hpp>
#include <spool/core/generator.hpp>

namespace spool {

/// Options of the ops that draw real numbers.
struct RandomOptions {
  Generator* generator = nullptr;  ///< Null means default_generator().
  DType dtype = DType::Float32;    ///< Any floating-point type.
};

/// Options of randint() and randperm().
struct RandomIntegerOptions {
  Generator* generator = nullptr;  ///< Null means default_generator().
  DType dtype = DType::Int64;      ///< It must hold every value that can be drawn.
};

/// Numbers drawn uniformly from [0, 1).
Tensor rand(const Shape& shape, const RandomOptions& options = {});

/// Numbers drawn from the standard normal distribution.
Tensor randn(const Shape& shape, const RandomOptions& options = {});

/// rand() in `x`'s shape and dtype.
Tensor rand_like(const Tensor& x, Generator* generator = nullptr);
/// randn() in `x`'s shape and dtype.
Tensor randn_like(const Tensor& x, Generator* generator = nullptr);

/// Numbers drawn from the part of the standard normal distribution between `low` and `high`.
Tensor truncated_normal(const Shape& shape, double low, double high,
                        const RandomOptions& options = {});
/// The same within two standard deviations.
Tensor truncated_normal(const Shape& shape, const RandomOptions& options = {});

/// Integers drawn uniformly from [low, high).
Tensor randint(int64_t low, int64_t high, const Shape& shape,
               const RandomIntegerOptions& options = {});

/// 0 to `count - 1` in random order.
Tensor randperm(int64_t count, const RandomIntegerOptions& options = {});

/// One with probability `p`, else zero, in `p`'s shape and dtype.
Tensor bernoulli(const Tensor& p, Generator* generator = nullptr);

/// For `weights` [classes] or [rows, classes], which need not add up to one, `num_samples` int64
/// classes per row. Without `replacement` no class comes twice.
Tensor multinomial(const Tensor& weights, int64_t num_samples, bool replacement = false,
                   Generator* generator = nullptr);
/// The generator comes fourth; in third place it would convert to `true`.
Tensor multinomial(const Tensor& weights, int64_t num_samples, Generator* generator) = delete;

/// When `training`, zeroes each element with probability `p` and scales the rest by 1 / (1 - p).
Tensor dropout(const Tensor& x, double p = 0.5, bool training = true);

}  // namespace spool
