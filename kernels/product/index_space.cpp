#include <spool/kernels/product/index_space.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/product/index_space.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

// There is at least one axis and one offset.
void write_offsets(const Dims& sizes, const Strides& strides, int64_t first, int64_t count,
                   int64_t* table) {
  const int64_t last = sizes.size() - 1;
  Dims position = sizes;
  int64_t start = 0;
  for (int64_t axis = last; axis >= 0; --axis) {
    const int64_t outer = first < sizes[axis] ? 0 : first / sizes[axis];
    position[axis] = first - outer * sizes[axis];
    start += position[axis] * strides[axis];
    first = outer;
  }
  const int64_t length = sizes[last];
  const int64_t stride = strides[last];
  int64_t ramp[kLanes<int64_t>];
  for (int64_t i = 0; i < kLanes<int64_t>; ++i) ramp[i] = i * stride;
  const Vec<int64_t> steps = load(ramp);
  for (int64_t skipped = position[last];; skipped = 0) {
    const int64_t run = std::min(count, length - skipped);
    for (int64_t i = 0; i < run; i += kLanes<int64_t>) {
      // What spills into the next run is overwritten.
      const Vec<int64_t> offsets = steps + splat(start + i * stride);
      if (i + kLanes<int64_t> <= count) {
        store(offsets, table + i);
      } else {
        store(offsets, table + i, count - i);
      }
    }
    table += run;
    count -= run;
    if (count == 0) return;
    // Carries, as an odometer does.
    start += strides[last - 1] - skipped * stride;
    for (int64_t axis = last - 1; ++position[axis] == sizes[axis]; --axis) {
      position[axis] = 0;
      start += strides[axis - 1] - sizes[axis] * strides[axis];
    }
  }
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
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
  if (count == 1) table[0] = offset(first);
  if (count > 1) SPOOL_DISPATCH(write_offsets)(sizes_, strides_, first, count, table);
}

std::vector<int64_t> IndexSpace::table() const {
  std::vector<int64_t> all(size_);
  offsets(0, size_, all.data());
  return all;
}

}  // namespace spool::kernels
#endif
