#pragma once

// The checks on arguments that ops of several families share.

#include <spool/autograd/tensor.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/kernels/map.hpp>

namespace spool {

/// Throws, naming `op` and the dtype, unless `x` is of a real floating-point type.
void check_floating(std::string_view op, const Tensor& x);

/// Throws, naming `op` and both dtypes, unless `other` is undefined or has `x`'s dtype.
void check_same_dtype(std::string_view op, const Tensor& x, const Tensor& other);

/// Throws, naming `op` and the dtype, unless `formula` has a meaning for `dtype`.
void check_supported(std::string_view op, const kernels::Formula& formula, DType dtype);

/// Throws, naming `op` and both dtypes, if one is string and the other is not.
void check_convertible(std::string_view op, DType from, DType to);

/// Throws, naming `op` and `dtype`, unless that is bool, an integer or real floating point.
void check_real(std::string_view op, DType dtype);

/// Throws, naming `op`, unless `value` has no axes.
void check_one_number(std::string_view op, const Tensor& value);

/// The same, and throws if it is beyond the range of an integer `dtype` that it is to fill.
void check_fill_value(std::string_view op, const Tensor& value, DType dtype);

/// An uninitialised, row-major array. Throws, naming `op`, for a shape that none can have.
Array checked_empty(std::string_view op, const Shape& shape, DType dtype);

/// An option with one number per spatial axis, given as that or as one number for all `rank`.
/// Throws, naming `op` and `option`, if it is neither or if a number is below `least`.
Dims per_axis(std::string_view op, std::string_view option, const Dims& values, int64_t rank,
              int64_t least);

}  // namespace spool
