#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

enum class Fold : std::uint8_t { Sum, Min, Max };

/// Folds `x` along `axes`, which stay with size one. The result has `x`'s compute type. Values are
/// combined as a tree, so a sum's error grows with the logarithm of its length. NaN propagates.
Array reduce(Fold fold, const Array& x, const Dims& axes);

/// The int64 positions of the first minimum or maximum along `axis`, which stays with size one.
/// NaN counts as the extreme.
Array arg_reduce(Fold fold, const Array& x, int64_t axis);

}  // namespace spool::kernels
