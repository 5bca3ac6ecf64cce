#pragma once

#include <spool/core/dims.hpp>
#include <vector>

namespace spool::kernels {

/// Several axes of an array counted through as one index, the last fastest. The rows of a
/// convolution's matrix, for one, are the index space of batch, height and width.
class IndexSpace {
 public:
  /// A single position, at offset zero.
  IndexSpace() = default;
  IndexSpace(int64_t size, int64_t stride) { add_axis(size, stride); }
  IndexSpace(const Dims& sizes, const Strides& strides) {
    for (int64_t i = 0; i < sizes.size(); ++i) add_axis(sizes[i], strides[i]);
  }

  /// Appends an axis, which becomes the fastest.
  void add_axis(int64_t size, int64_t stride);

  int64_t size() const { return size_; }
  /// How many positions in a row have offsets that count up by one.
  int64_t contiguous_run() const {
    return !sizes_.empty() && strides_.back() == 1 ? sizes_.back() : 1;
  }
  /// The offset of position `index`.
  int64_t offset(int64_t index) const;
  /// Writes the offsets of `count` positions from `first` on.
  void offsets(int64_t first, int64_t count, int64_t* table) const;
  /// The offsets of all positions.
  std::vector<int64_t> table() const;

 private:
  Dims sizes_;
  Strides strides_;
  int64_t size_ = 1;
};

}  // namespace spool::kernels
