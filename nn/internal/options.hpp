#pragma once

// Checks on the options of layers. Each returns its value, so it fits in a member initialiser.

#include <spool/core/dims.hpp>
#include <spool/core/internal/check.hpp>

namespace spool::nn::detail {

/// `value`, if it is at least `least`.
inline int64_t at_least(int64_t least, std::string_view layer, std::string_view option,
                        int64_t value) {
  check(value >= least, "{}: {} is {}, but must be at least {}", layer, option, value, least);
  return value;
}

/// `value`, if it is between 0 and 1.
inline double fraction(std::string_view layer, std::string_view option, double value) {
  check(value >= 0 && value <= 1, "{}: {} is {}, but must be between 0 and 1", layer, option,
        value);
  return value;
}

/// One number per axis, from one for all `axes` or one each, if none is below `least`.
inline Dims per_axis(int64_t axes, int64_t least, std::string_view layer, std::string_view option,
                     const Dims& values) {
  check(values.size() == 1 || values.size() == axes, "{}: {} is {}, but must be one number or {}",
        layer, option, values, axes);
  for (const int64_t value : values) at_least(least, layer, option, value);
  return values.size() == axes ? values : Dims::filled(axes, values[0]);
}

}  // namespace spool::nn::detail
