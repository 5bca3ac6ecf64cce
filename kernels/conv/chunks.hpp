#pragma once

#include <spool/core/internal/function_ref.hpp>
#include <spool/kernels/conv/conv.hpp>

namespace spool::kernels {

/// Some consecutive images of a batch.
struct Chunk {
  int64_t index, first, images;

  Shape of(const Shape& batch) const { return batch.replaced(0, images); }
  /// Undefined if `batch` is.
  Array of(const Array& batch) const;
};

/// Cuts a batch into chunks that fit a core's cache, so that one task takes a chunk through several
/// kernels in one trip through memory. If the images are too few or too large for that, or the
/// weight is, the whole batch is one chunk, and each kernel shares out its own work.
class Chunks {
 public:
  explicit Chunks(const ConvGeometry& geometry);

  int64_t count() const { return count_; }
  void for_each(FunctionRef<void(const Chunk&)> visit) const;

 private:
  int64_t images_;
  int64_t count_ = 1;
};

}  // namespace spool::kernels
