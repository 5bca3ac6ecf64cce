#include <spool/kernels/product/index_space.hpp>

namespace spool::kernels {

void IndexSpace::add_axis(int64_t size, int64_t stride) {
  size_ *= size;
  if (size == 1) return;
  if (!sizes_.empty() && strides_.back() == size * stride) {
    sizes_.back() *= size;
    strides_.back() = stride;
  } else {
    sizes_.push_back(size);
    strides_.push_back(stride);
  }
}

int64_t IndexSpace::offset(int64_t index) const {
  int64_t offset = 0;
  for (int64_t axis = sizes_.size() - 1; index > 0; --axis) {
    offset += index % sizes_[axis] * strides_[axis];
    index /= sizes_[axis];
  }
  return offset;
}

void IndexSpace::offsets(int64_t first, int64_t count, int64_t* table) const {
  if (count == 0) return;
  const int64_t last = sizes_.size() - 1;
  const int64_t stride = last < 0 ? 0 : strides_[last];
  Dims position = sizes_;
  int64_t next = 0;
  for (int64_t axis = last; axis >= 0; first /= sizes_[axis--]) {
    position[axis] = first % sizes_[axis];
    next += position[axis] * strides_[axis];
  }
  while (true) {
    const int64_t run = last < 0 ? count : std::min(count, sizes_[last] - position[last]);
    for (int64_t i = 0; i < run; ++i, next += stride) *table++ = next;
    count -= run;
    if (count == 0) return;
    // Carries, as an odometer does.
    position[last] += run;
    for (int64_t axis = last; position[axis] == sizes_[axis]; ++position[--axis]) {
      position[axis] = 0;
      next += strides_[axis - 1] - sizes_[axis] * strides_[axis];
    }
  }
}

}  // namespace spool::kernels
