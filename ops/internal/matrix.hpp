#pragma once

// What the linear algebra ops share.

#include <spool/kernels/copy.hpp>
#include <spool/kernels/linalg/linalg.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {

/// Each matrix of a batch, transposed.
inline Tensor transposed(const Tensor& a) { return transpose(a, -1, -2); }

/// A kernel's result as a row-major tensor of `model`'s dtype.
inline Tensor result_like(const Tensor& model, const Array& result) {
  return Tensor(kernels::with_layout(result, contiguous_strides(result.shape()), model.dtype()));
}

/// Throws, naming `op`, unless `a` is a batch of real floating-point matrices.
inline void check_matrices(std::string_view op, const Tensor& a) {
  check(a.dim() >= 2, "{}: needs matrices [..., m, n], not {}", op, a.shape());
  check_floating(op, a);
}

/// The same for square ones.
inline void check_square(std::string_view op, const Tensor& a) {
  check_matrices(op, a);
  check(a.size(-1) == a.size(-2), "{}: needs square matrices, not {}", op, a.shape());
}

/// Throws, naming `op` and the matrix of `a` that has the `fault`, if there is one.
inline void check_no_failure(std::string_view op, const Tensor& a, kernels::Failure failure,
                             std::string_view fault) {
  if (!failure) return;
  if (a.dim() == 2) fail("{}: the {} matrix {}", op, a.shape(), fault);
  fail("{}: matrix {} of the batch {} {}", op, *failure, a.shape(), fault);
}

}  // namespace spool
