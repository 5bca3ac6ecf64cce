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
  const int64_t length = sizes_.empty() ? 1 : sizes_.back();
  const int64_t stride = sizes_.empty() ? 0 : strides_.back();
  while (count > 0) {
    const int64_t run = std::min(count, length - first % length);
    int64_t next = offset(first);
    for (int64_t i = 0; i < run; ++i, next += stride) *table++ = next;
    first += run;
    count -= run;
  }
}

}  // namespace spool::kernels
