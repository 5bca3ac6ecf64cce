#pragma once

// Distributions that are made from uniform numbers.

#include <spool/core/array.hpp>
#include <spool/core/generator.hpp>

namespace spool::kernels {

/// Beyond so many standard deviations, the mass of the normal distribution's tail nears underflow.
inline constexpr double kFarthestTail = 35;

/// Fills the row-major `out` from the standard normal distribution within [low, high].
void fill_truncated_normal(const Array& out, double low, double high, RandomStream stream);

/// Fills each row of the row-major int64 `out` with classes, drawn in proportion to that row of the
/// row-major float64 `weights`.
void fill_classes(const Array& out, const Array& weights, bool replacement, RandomStream stream);

}  // namespace spool::kernels
