#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

// In both directions, position p of the small array is paired with the position of the large one
// that is p but for axis `dim`, where it is `index[p]`. The index is int64, in range, and
// broadcasts to the small array. The two arrays have one dtype and do not overlap.

/// Reads `out` from `x`.
void gather(const Array& out, const Array& x, int64_t dim, const Array& index);

/// What happens when a value lands on an element.
enum class Collision : std::uint8_t { Replace, Add };

/// Writes `values` into `x`, in order along `dim`. Adding needs a compute type.
void scatter(const Array& x, int64_t dim, const Array& index, const Array& values,
             Collision collision);

/// Reads `out` from `x` from the end of `dim` backwards, leaving zero in each element that it
/// reads. That is the gradient of a scatter which replaces: of values that meet, the last takes it
/// all.
void take_back(const Array& out, const Array& x, int64_t dim, const Array& index);

}  // namespace spool::kernels
