#include <atomic>
#include <cstdlib>
#include <span>
#include <spool/core/array.hpp>
#include <spool/core/internal/pool.hpp>
#include <spool/core/recycler.hpp>
#include <utility>

namespace spool {

struct Array::Storage {
  ~Storage() { std::ranges::destroy(strings); }

  Block block;                     // Empty when the memory is borrowed.
  std::span<std::string> strings;  // The objects that live in the block, if any do.
  std::atomic<int64_t> version = 0;
  std::atomic<bool> is_exposed = false;
};

namespace {

// The addresses [first, last) that an array with at least one element reaches.
std::pair<const std::byte*, const std::byte*> extent(const Array& array) {
  int64_t lowest = 0;
  int64_t highest = 0;
  for (int64_t axis = 0; axis < array.dim(); ++axis) {
    (array.stride(axis) < 0 ? lowest : highest) += (array.size(axis) - 1) * array.stride(axis);
  }
  const int64_t element = size_of(array.dtype());
  return {array.data() + lowest * element, array.data() + (highest + 1) * element};
}

}  // namespace

Strides contiguous_strides(const Shape& shape) {
  Strides strides = shape;
  int64_t stride = 1;
  for (int64_t axis = shape.size() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

Strides dense_strides(const Shape& shape, const Dims& order) {
  Strides strides = shape;
  int64_t stride = 1;
  for (int64_t i = shape.size() - 1; i >= 0; --i) {
    strides[order[i]] = stride;
    stride *= std::max<int64_t>(shape[order[i]], 1);
  }
  return strides;
}

Strides channels_last_strides(const Shape& shape) {
  return dense_strides(shape, Dims::iota(shape.size()).erased(1).joined({1}));
}

Array Array::empty(const Shape& shape, DType dtype) {
  check_shape(shape);
  return empty(shape, contiguous_strides(shape), dtype);
}

Array Array::empty(const Shape& shape, const Strides& strides, DType dtype) {
  Array array = borrow(nullptr, shape, strides, dtype);
  array.storage_->block = Block(shape.product() * size_of(dtype));
  array.data_ = array.storage_->block.data();
  if (dtype == DType::String) {
    array.storage_->strings = std::span(array.data<std::string>(), shape.product());
    std::ranges::uninitialized_default_construct(array.storage_->strings);
  }
  return array;
}

Array Array::empty_like(const Array& model, DType dtype) {
  if (model.is_dense()) return empty(model.shape_, model.strides_, dtype);
  if (model.is_broadcast()) return empty(model.shape_, dtype);
  return empty(model.shape_, dense_strides(model.shape_, model.memory_order()), dtype);
}

Array Array::borrow(void* data, const Shape& shape, const Strides& strides, DType dtype) {
  check_shape(shape);
  return {detail::make_recycled<Storage>(), data, shape, strides, dtype};
}

bool Array::has_strides(const Strides& strides) const {
  for (int64_t axis = 0; axis < dim(); ++axis) {
    if (shape_[axis] > 1 && strides_[axis] != strides[axis]) return numel() == 0;
  }
  return true;
}

bool Array::is_contiguous() const {
  int64_t expected = 1;
  for (int64_t axis = dim() - 1; axis >= 0; --axis) {
    if (shape_[axis] > 1 && strides_[axis] != expected) return numel() == 0;
    expected *= shape_[axis];
  }
  return true;
}

bool Array::is_dense() const {
  return is_contiguous() || has_strides(dense_strides(shape_, memory_order()));
}

bool Array::is_broadcast() const {
  for (int64_t axis = 0; axis < dim(); ++axis) {
    if (shape_[axis] > 1 && strides_[axis] == 0) return numel() > 0;
  }
  return false;
}

Dims Array::memory_order() const {
  // Insertion sort: stable, and unlike std::stable_sort it allocates nothing.
  Dims order = Dims::iota(dim());
  for (int64_t i = 1; i < dim(); ++i) {
    for (int64_t j = i; j > 0 && std::abs(stride(order[j - 1])) < std::abs(stride(order[j])); --j) {
      std::swap(order[j - 1], order[j]);
    }
  }
  return order;
}

Array Array::view(const Shape& shape, const Strides& strides, int64_t offset) const {
  const int64_t bytes = shape.product() > 0 ? offset * size_of(dtype_) : 0;
  return {storage_, data() + bytes, shape, strides, dtype_};
}

Array Array::permuted(const Dims& order) const {
  Array array = *this;
  for (int64_t axis = 0; axis < dim(); ++axis) {
    array.shape_[axis] = shape_[order[axis]];
    array.strides_[axis] = strides_[order[axis]];
  }
  return array;
}

Array Array::transposed(int64_t a, int64_t b) const {
  Array array = *this;
  std::swap(array.shape_[a], array.shape_[b]);
  std::swap(array.strides_[a], array.strides_[b]);
  return array;
}

Array Array::sliced(int64_t axis, int64_t start, int64_t count, int64_t step) const {
  return view(shape_.replaced(axis, count),
              strides_.replaced(axis, strides_[axis] * (count > 1 ? step : 1)),
              start * strides_[axis]);
}

Array Array::selected(int64_t axis, int64_t index) const {
  return view(shape_.erased(axis), strides_.erased(axis), index * strides_[axis]);
}

Array Array::unsqueezed(int64_t axis) const {
  return view(shape_.inserted(axis, 1), strides_.inserted(axis, 1));
}

Array Array::broadcast_to(const Shape& shape) const {
  Strides strides = Dims::filled(shape.size(), 0);
  const int64_t extra = shape.size() - dim();
  for (int64_t axis = 0; axis < dim(); ++axis) {
    if (shape_[axis] == shape[extra + axis]) strides[extra + axis] = strides_[axis];
  }
  return view(shape, strides);
}

std::optional<Array> Array::reshaped(const Shape& shape) const {
  if (is_contiguous()) return view(shape, contiguous_strides(shape));
  // From the innermost axis out, cut each new axis from a run of evenly spaced old elements.
  Strides strides = shape;
  int64_t old_axis = dim() - 1;
  int64_t run = 1;
  int64_t stride = 1;
  for (int64_t axis = shape.size() - 1; axis >= 0; --axis) {
    for (; run % shape[axis] != 0; --old_axis) {
      if (shape_[old_axis] == 1) continue;
      if (run == 1) stride = strides_[old_axis];
      if (strides_[old_axis] != stride * run) return std::nullopt;
      run *= shape_[old_axis];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    run /= shape[axis];
  }
  return view(shape, strides);
}

bool Array::may_overlap(const Array& other) const {
  if (numel() == 0 || other.numel() == 0) return false;
  const auto [first, last] = extent(*this);
  const auto [other_first, other_last] = extent(other);
  return first < other_last && other_first < last;
}

bool Array::is_held_only_by(int arrays) const {
  return storage_.use_count() == arrays && storage_->block.data() != nullptr;
}

int64_t Array::version() const { return storage_->version.load(std::memory_order_relaxed); }

bool Array::is_exposed() const {
  return storage_->block.data() == nullptr || storage_->is_exposed.load(std::memory_order_relaxed);
}

void Array::mark_exposed() const { storage_->is_exposed.store(true, std::memory_order_relaxed); }

void Array::mark_written() const { storage_->version.fetch_add(1, std::memory_order_relaxed); }

}  // namespace spool
