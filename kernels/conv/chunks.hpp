#pragma once

#include <spool/core/internal/function_ref.hpp>
#include <spool/kernels/conv/conv.hpp>
#include <spool/kernels/map.hpp>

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
  /// Has this chunk's products fetch the next one's part of the `batches`.
  void look_past(const Chunk& chunk, std::initializer_list<ArrayRef> batches) const;

 private:
  Chunk at(int64_t index) const;

  int64_t images_;
  int64_t count_ = 1;
};

}  // namespace spool::kernels
