#pragma once

// Mixed precision. Two bfloat16 factors share the place of one float32, and the CPU multiplies two
// such pairs and adds both products in one instruction. Pairing both operands along their depth
// thus turns any product into one of half the depth, with nothing else changed.

#include <spool/kernels/plane.hpp>
#include <spool/kernels/workspace.hpp>

namespace spool::kernels {

/// Whether mixed precision is on, and a product gains from it: one that takes `multiply_adds`, and
/// whose two operands have `elements` between them.
bool pairs_pay_off(DType dtype, int64_t multiply_adds, int64_t elements);

/// The length of an axis once it is paired.
constexpr int64_t paired_size(int64_t size) { return (size + 1) / 2; }

/// The first half of `axis` paired with the second, and any odd one out with zero.
Array paired(const Array& x, int64_t axis, Workspace& workspace);

/// Pairs the elements of `low` with those of `high`, which are laid out alike, or with zero if that
/// is null. Rows are contiguous. Runs on the calling thread.
void pair_plane(const Plane& to, const Plane& low, const float* high, int64_t rows, int64_t cols);

}  // namespace spool::kernels
