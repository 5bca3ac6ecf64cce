#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <spool/core/dims.hpp>
#include <spool/core/dtype.hpp>

namespace spool {

/// Strides of a row-major array of `shape`.
Strides contiguous_strides(const Shape& shape);

/// Strides that store `shape` without gaps, with the axes nested in `order`, outermost first.
Strides dense_strides(const Shape& shape, const Dims& order);

/// Strides that store [N, C, ...] as [N, ..., C].
Strides channels_last_strides(const Shape& shape);

/// A strided window on shared storage. Copies and views share the elements, and none of the
/// methods touches them. Axes are in [0, dim()) and unchecked: ops check, arrays trust.
class Array {
 public:
  /// No array at all, as for an absent bias.
  Array() = default;

  /// Uninitialised and row-major.
  static Array empty(const Shape& shape, DType dtype);
  /// Uninitialised, with `strides` that leave no gaps.
  static Array empty(const Shape& shape, const Strides& strides, DType dtype);
  /// Uninitialised, with the axes in the same memory order as `model`'s.
  static Array empty_like(const Array& model, DType dtype);
  /// The same with the dtype of `model`.
  static Array empty_like(const Array& model) { return empty_like(model, model.dtype()); }
  /// A window on memory that the caller owns and keeps alive.
  static Array borrow(void* data, const Shape& shape, const Strides& strides, DType dtype);

  /// These are as for a Tensor, but axes count from the start only.
  bool defined() const { return storage_ != nullptr; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  const Strides& strides() const { return strides_; }
  int64_t dim() const { return shape_.size(); }
  int64_t size(int64_t axis) const { return shape_[axis]; }
  int64_t stride(int64_t axis) const { return strides_[axis]; }
  int64_t numel() const { return shape_.product(); }

  /// The element at index zero; null for an undefined array. T is not checked.
  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(data_);
  }

  /// Whether the elements lie exactly as `strides` would put them.
  bool has_strides(const Strides& strides) const;
  /// Whether the elements lie in row-major order without gaps.
  bool is_contiguous() const;
  /// Whether the elements fill numel() slots from data() on, in any order of axes.
  bool is_dense() const;
  /// Whether several indices name one element, as after a broadcast.
  bool is_broadcast() const;
  /// The axes from the largest stride to the smallest.
  Dims memory_order() const;

  /// Any window on the same storage, starting `offset` elements after this one.
  Array view(const Shape& shape, const Strides& strides, int64_t offset = 0) const;
  /// Axis i of the result is axis `order[i]`.
  Array permuted(const Dims& order) const;
  /// With axes `a` and `b` swapped.
  Array transposed(int64_t a, int64_t b) const;
  /// `count` positions along `axis`, from `start`, `step` apart.
  Array sliced(int64_t axis, int64_t start, int64_t count, int64_t step = 1) const;
  /// Position `index` of `axis`, without that axis.
  Array selected(int64_t axis, int64_t index) const;
  /// With a new axis of size one at `axis`.
  Array unsqueezed(int64_t axis) const;
  /// Repeated to `shape`, by strides of zero.
  Array broadcast_to(const Shape& shape) const;
  /// The same elements in row-major order under `shape`, if strides can express that.
  std::optional<Array> reshaped(const Shape& shape) const;

  /// Whether both are windows on one block of memory.
  bool shares_storage(const Array& other) const { return storage_ == other.storage_; }
  /// Whether the two arrays' address ranges meet.
  bool may_overlap(const Array& other) const;
  /// Whether the storage is the pool's and exactly `arrays` arrays refer to it.
  bool is_held_only_by(int arrays) const;

  /// How often the storage has been written to since it was first filled.
  int64_t version() const;
  /// Whoever changes existing elements calls this, so that backward can notice.
  void mark_written() const;
  /// Notes that the program has a pointer to the storage, and may write without telling.
  void mark_exposed() const;
  /// Whether it has, or the memory is borrowed.
  bool is_exposed() const;

 private:
  struct Storage;

  Array(std::shared_ptr<Storage> storage, void* data, const Shape& shape, const Strides& strides,
        DType dtype)
      : storage_(std::move(storage)),
        data_(data),
        shape_(shape),
        strides_(strides),
        dtype_(dtype) {}

  std::shared_ptr<Storage> storage_;
  void* data_ = nullptr;
  Shape shape_;
  Strides strides_;
  DType dtype_ = DType::Float32;
};

}  // namespace spool
