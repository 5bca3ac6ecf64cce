#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// Gives arrays that are used no longer than it lives. Inside a piece of a parallel_for they lie in
/// the thread's scratch memory, which stays in its cache and takes no lock.
class Workspace {
 public:
  Workspace() = default;
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  /// Uninitialised, with `strides` that leave no gaps.
  Array empty(const Shape& shape, const Strides& strides, DType dtype);
  Array empty(const Shape& shape, DType dtype) {
    return empty(shape, contiguous_strides(shape), dtype);
  }
  /// Uninitialised and channels-last.
  Array images(const Shape& shape, DType dtype) {
    return empty(shape, channels_last_strides(shape), dtype);
  }
  /// `from` itself if it is channels-last or undefined, else a channels-last copy.
  Array channels_last(const Array& from);

 private:
  int scratches_ = 0;
};

/// A slice of `whole` for one task. It is borrowed, since threads that counted references to one
/// storage would wait for each other.
Array borrowed(const Array& whole, int64_t axis, int64_t first, int64_t count);

}  // namespace spool::kernels
