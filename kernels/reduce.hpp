#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// How values are combined. Complex numbers have only Sum and Prod, and only floating-point ones
/// have SumOfSquares.
enum class Fold : std::uint8_t { Sum, Prod, Min, Max, SumOfSquares };

/// Folds `x` along `axes`, which stay with size one. The result has `x`'s compute type. Values are
/// combined as a tree, so a sum's error grows with the logarithm of its length. NaN propagates.
Array reduce(Fold fold, const Array& x, const Dims& axes);

/// The int64 positions of the first minimum or maximum along `axis`, which stays with size one.
/// NaN counts as the extreme.
Array arg_reduce(Fold fold, const Array& x, int64_t axis);

/// The running Sum or Prod along `axis`, in `x`'s compute type. Totals are carried in double.
/// `exclusive` leaves each element out of its own total, and `reverse` starts from the end.
Array scan(Fold fold, const Array& x, int64_t axis, bool exclusive, bool reverse);

}  // namespace spool::kernels
