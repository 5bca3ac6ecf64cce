#pragma once

// Normalisation of each sample by its own statistics, in float32 or float64.

#include <algorithm>
#include <cmath>
#include <spool/core/array.hpp>

namespace spool::kernels {

/// Standardises x as (x - center - residual) * scale. The mean is kept in two parts because one
/// number cannot hold it closely enough when it dwarfs the spread.
template <class T>
struct Standardizer {
  T center, residual, scale;

  /// From the means of x - center and of its square.
  static Standardizer from(T center, double mean, double mean_square, double eps) {
    const double variance = std::max(mean_square - mean * mean, 0.0);
    return {center, static_cast<T>(mean), 1 / std::sqrt(static_cast<T>(variance + eps))};
  }
};

/// What both passes of a normalisation read. No array is empty.
struct Norm {
  Array x;
  Array weight;          ///< Contiguous, with one element per position on axis 1.
  Array statistics;      ///< [N, groups, 3], a Standardizer each. Forward writes it.
  bool centered = true;  ///< If not, the mean counts as zero. Only for normalize_rows().
};

/// y = standardized(x) * weight + bias along the rows of a row-major matrix, each one group.
void normalize_rows(const Array& y, const Norm& norm, const Array& bias, double eps);

/// Writes `grad_x`, which may be `grad_y`. Returns [parts, 2, columns]: summed over its first axis,
/// that is the gradients of the weight and the bias.
Array normalize_rows_backward(const Array& grad_x, const Array& grad_y, const Norm& norm);

/// The same pair over groups of the channels of [N, C, ...]. The arrays of one call have one
/// layout, either row-major or channels-last.
void normalize_groups(const Array& y, const Norm& norm, const Array& bias, double eps);
Array normalize_groups_backward(const Array& grad_x, const Array& grad_y, const Norm& norm);

}  // namespace spool::kernels
