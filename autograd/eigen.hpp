#pragma once

// Zero-copy views between tensors and Eigen. spool.hpp leaves this header out; a program that
// includes it also links Eigen3::Eigen, of any version from 3.4 and with any flags.

#include <Eigen/Core>
#include <spool/autograd/tensor.hpp>
#include <spool/core/error.hpp>
#include <string>

namespace spool {

namespace detail {
template <class T>
using EigenMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using EigenStride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using EigenMap =
    Eigen::Map<std::conditional_t<std::is_const_v<T>, const EigenMatrix<std::remove_const_t<T>>,
                                  EigenMatrix<T>>,
               Eigen::Unaligned, EigenStride>;
}  // namespace detail

/// An Eigen::Map that keeps a tensor's elements alive.
template <class T>
class EigenView : public detail::EigenMap<T> {
 public:
  /// `matrix` has two axes and T's dtype.
  explicit EigenView(const Array& matrix)
      : detail::EigenMap<T>(matrix.data<T>(), matrix.size(0), matrix.size(1),
                            detail::EigenStride(matrix.stride(0), matrix.stride(1))),
        elements_(matrix) {}
  EigenView(const EigenView&) = default;
  ~EigenView() = default;

  using detail::EigenMap<T>::operator=;
  /// Writes the elements, as assigning to any Map does.
  EigenView& operator=(const EigenView& other) {
    detail::EigenMap<T>::operator=(other);
    return *this;
  }

 private:
  Array elements_;
};

/// A matrix on the elements of `x`, which may have any strides; a vector becomes a column. T is
/// the element type, const for reading. Asking for a writable view counts as a write, so backward
/// refuses an earlier graph that needs `x`. The writes themselves are not differentiated.
template <class T>
EigenView<T> as_eigen(const Tensor& x) {
  const auto refuse = [&](const std::string& reason) {
    throw Error("as_eigen: the tensor is " + std::string(to_string(x.dtype())) + " " +
                to_string(x.shape()) + ", " + reason);
  };
  if (x.dtype() != dtype_of<T>) refuse("not " + std::string(to_string(dtype_of<T>)));
  if (x.dim() != 1 && x.dim() != 2) refuse("not a vector or a matrix; reshape() or index it");
  if constexpr (!std::is_const_v<T>) {
    if (x.array().is_broadcast()) refuse("and broadcast, so only a const view can be taken");
    x.array().mark_written();
  }
  return EigenView<T>(x.dim() == 1 ? x.array().unsqueezed(1) : x.array());
}

/// A tensor on the elements of an Eigen matrix, array, map or block, which must outlive it. A type
/// that is a vector gives one axis.
template <class Dense>
  requires requires(Dense&& dense) { *dense.data() = *dense.data(); }
Tensor from_eigen(Dense&& dense) {
  using Type = std::remove_reference_t<Dense>;
  static_assert(
      std::is_lvalue_reference_v<Dense> || !std::is_base_of_v<Eigen::PlainObjectBase<Type>, Type>,
      "from_eigen: a temporary matrix would not outlive the tensor");
  constexpr DType kDType = dtype_of<typename Type::Scalar>;
  if constexpr (Type::IsVectorAtCompileTime) {
    return Tensor(Array::borrow(dense.data(), {dense.size()}, {dense.innerStride()}, kDType));
  } else {
    return Tensor(Array::borrow(dense.data(), {dense.rows(), dense.cols()},
                                {dense.rowStride(), dense.colStride()}, kDType));
  }
}

}  // namespace spool
