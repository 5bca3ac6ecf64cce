#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <span>
#include <spool/autograd/tensor.hpp>
#include <vector>

namespace spool {

namespace detail {
Tensor copy_of_values(const void* values, int64_t count, DType dtype, const Shape& shape);
}  // namespace detail

/// A tensor of `shape` on the caller's row-major memory, which must outlive it. Nothing is copied.
Tensor from_blob(void* data, const Shape& shape, DType dtype = DType::Float32);

/// The same, with the dtype that the pointer has.
template <class T>
  requires(!std::is_void_v<T> && !std::is_const_v<T>)
Tensor from_blob(T* data, const Shape& shape) {
  return from_blob(static_cast<void*>(data), shape, dtype_of<T>);
}

/// A copy of `values`, in row-major order, with T's dtype. One size in `shape` may be -1.
template <class T>
Tensor tensor(std::initializer_list<T> values, const Shape& shape = {-1}) {
  return detail::copy_of_values(values.begin(), std::ssize(values), dtype_of<T>, shape);
}

/// The same from a vector.
template <class T>
Tensor tensor(const std::vector<T>& values, const Shape& shape = {-1}) {
  if constexpr (std::is_same_v<T, bool>) {
    const std::vector<uint8_t> bytes(values.begin(), values.end());
    return detail::copy_of_values(bytes.data(), std::ssize(bytes), DType::Bool, shape);
  } else {
    return detail::copy_of_values(values.data(), std::ssize(values), dtype_of<T>, shape);
  }
}

/// The same from an array.
template <class T, std::size_t N>
Tensor tensor(const std::array<T, N>& values, const Shape& shape = {-1}) {
  return detail::copy_of_values(values.data(), N, dtype_of<T>, shape);
}

/// The same from string literals.
inline Tensor tensor(std::initializer_list<const char*> values, const Shape& shape = {-1}) {
  return tensor(std::vector<std::string>(values.begin(), values.end()), shape);
}

/// One number, with T's dtype and no axes.
template <class T>
  requires std::is_arithmetic_v<T>
Tensor tensor(T value) {
  return detail::copy_of_values(&value, 1, dtype_of<T>, {});
}

/// A tensor whose elements are not set; strings are empty.
Tensor empty(const Shape& shape, DType dtype = DType::Float32);
/// A tensor of zeros.
Tensor zeros(const Shape& shape, DType dtype = DType::Float32);
/// A tensor of ones.
Tensor ones(const Shape& shape, DType dtype = DType::Float32);
/// `value` everywhere. The default dtype is bool, int64 or float32, as `value` is.
Tensor full(const Shape& shape, const Operand& value, std::optional<DType> dtype = {});

/// Elements that are not set, with `x`'s shape and layout, and by default its dtype.
Tensor empty_like(const Tensor& x, std::optional<DType> dtype = {});
/// Zeros with `x`'s shape and layout, and by default its dtype.
Tensor zeros_like(const Tensor& x, std::optional<DType> dtype = {});
/// Ones with `x`'s shape and layout, and by default its dtype.
Tensor ones_like(const Tensor& x, std::optional<DType> dtype = {});
/// `value` with `x`'s shape and layout, and by default its dtype.
Tensor full_like(const Tensor& x, const Operand& value, std::optional<DType> dtype = {});

/// `start`, `start + step`, ... short of `end`: by default int64 for integers, else float32.
Tensor arange(const Operand& start, const Operand& end, const Operand& step = 1,
              std::optional<DType> dtype = {});
/// 0, 1, ... short of `end`.
Tensor arange(const Operand& end, std::optional<DType> dtype = {});

/// `steps` evenly spaced numbers from `start` to `end`, both included.
Tensor linspace(double start, double end, int64_t steps, DType dtype = DType::Float32);

/// The `n` by `n` identity matrix.
Tensor eye(int64_t n, DType dtype = DType::Float32);
/// An `n` by `m` matrix with ones on its diagonal and zeros elsewhere.
Tensor eye(int64_t n, int64_t m, DType dtype = DType::Float32);

/// Options of one_hot().
struct OneHotOptions {
  Operand on = 1;                   ///< The value at the label.
  Operand off = 0;                  ///< The value everywhere else.
  std::optional<DType> dtype = {};  ///< By default int64 for integer values, else float32.
};

/// Adds a last axis of `num_classes` to the integer `labels`: `on` at the label, `off` elsewhere.
/// -1 means one more than the largest label.
Tensor one_hot(const Tensor& labels, int64_t num_classes = -1, const OneHotOptions& options = {});

/// A uint8 image [height, width, channels] with the first 1 to 4 channels of the pixels in `rgba`.
Tensor from_pixels(std::span<const uint8_t> rgba, int64_t height, int64_t width,
                   int64_t channels = 3);

/// A copy of `x` with storage of its own. Gradients flow back to `x`.
Tensor clone(const Tensor& x);
/// `x`'s elements, shared, without its history.
Tensor detach(const Tensor& x);
/// `x` converted to `dtype`; `x` itself if it has that dtype.
Tensor cast(const Tensor& x, DType dtype);
/// `x` in row-major memory; `x` itself if it is.
Tensor contiguous(const Tensor& x);

}  // namespace spool
