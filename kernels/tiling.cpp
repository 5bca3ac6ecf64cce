#include <cstdlib>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/tiling.hpp>
#include <utility>

namespace spool::kernels {

Tiling::Tiling(std::span<const Array* const> arrays, const Dims& order) : count_(arrays.size()) {
  for (std::size_t i = 0; i < count_; ++i) {
    dtypes_[i] = arrays[i]->dtype();
    origins_[i] = arrays[i]->data();
  }
  if (arrays[0]->numel() == 0) tile_count_ = 0;
  for (int64_t i = order.size() - 1; i >= 0; --i) add_axis(arrays, order[i]);
  while (rank_ < 2) axes_[rank_++] = {.size = 1, .tile = 1, .strides = {}};
  is_transposed_ = find_transposed_axis();
  limit_tiles(kMaxElements);
}

void Tiling::limit_tiles(int64_t elements) {
  if (tile_count_ == 0) return;
  constexpr int64_t kTransposedRows = 32;
  if (is_transposed_) elements = std::min(elements, kMaxElements);
  const int64_t least_rows = is_transposed_ ? std::min(axes_[1].size, kTransposedRows) : 1;
  axes_[0].tile = std::min(axes_[0].size, std::max<int64_t>(elements / least_rows / 16 * 16, 1));
  axes_[1].tile = std::min(axes_[1].size, elements / axes_[0].tile);
  if (const int64_t bands = ceil_div(axes_[1].size, axes_[1].tile); bands > 1 && !is_transposed_) {
    // Equal bands leave each thread the same rows as it had in the op before.
    axes_[1].tile = ceil_div(axes_[1].size, round_up(bands, bands < 8 ? 2 : 8));
  }
  tile_count_ = 1;
  for (int i = 0; i < rank_; ++i) tile_count_ *= ceil_div(axes_[i].size, axes_[i].tile);
}

void Tiling::add_axis(std::span<const Array* const> arrays, int64_t axis) {
  const Array& first = *arrays[0];
  Axis added{.size = first.size(axis), .tile = 1, .strides = {}};
  if (added.size == 1) return;
  bool continues_previous = rank_ > 0;
  for (std::size_t i = 0; i < count_; ++i) {
    const Array& array = *arrays[i];
    const int64_t own_axis = axis - (first.dim() - array.dim());
    if (own_axis >= 0 && array.size(own_axis) != 1) added.strides[i] = array.stride(own_axis);
    continues_previous = continues_previous &&
                         added.strides[i] == axes_[rank_ - 1].strides[i] * axes_[rank_ - 1].size;
  }
  if (continues_previous) {
    axes_[rank_ - 1].size *= added.size;
  } else {
    axes_[rank_++] = added;
  }
}

// If some array is not contiguous along the columns but is along another axis, makes that the rows.
bool Tiling::find_transposed_axis() {
  for (std::size_t i = 1; i < count_; ++i) {
    if (std::abs(axes_[0].strides[i]) <= 1) continue;
    for (int axis = 1; axis < rank_; ++axis) {
      if (axes_[axis].strides[i] != 1) continue;
      std::rotate(axes_.begin() + 1, axes_.begin() + axis, axes_.begin() + axis + 1);
      return true;
    }
  }
  return false;
}

Tiling::Tile Tiling::first_tile() const {
  Tile tile{axes_[1].tile, axes_[0].tile, {}};
  for (std::size_t i = 0; i < count_; ++i) {
    tile.planes[i] = {origins_[i], dtypes_[i], axes_[1].strides[i], axes_[0].strides[i]};
  }
  return tile;
}

void Tiling::move(Tile& tile, const Axis& axis, int64_t steps) const {
  for (std::size_t i = 0; i < count_; ++i) {
    Plane& plane = tile.planes[i];
    plane.data =
        static_cast<std::byte*>(plane.data) + steps * axis.strides[i] * size_of(plane.dtype);
  }
}

// The position advances like an odometer, since dividing would cost as much as a small tile.
void Tiling::for_each(int64_t begin, int64_t end, FunctionRef<void(const Tile&)> visit) const {
  if (begin >= end) return;
  Tile tile = first_tile();
  std::array<int64_t, kMaxRank> start{};
  for (int64_t axis = 0, rest = begin; rest > 0; ++axis) {
    const int64_t count = ceil_div(axes_[axis].size, axes_[axis].tile);
    start[axis] = rest % count * axes_[axis].tile;
    move(tile, axes_[axis], start[axis]);
    rest /= count;
  }
  for (int64_t index = begin;;) {
    tile.cols = std::min(axes_[0].tile, axes_[0].size - start[0]);
    tile.rows = std::min(axes_[1].tile, axes_[1].size - start[1]);
    visit(tile);
    if (++index == end) return;
    int axis = 0;
    for (; start[axis] + axes_[axis].tile >= axes_[axis].size; ++axis) {
      if (start[axis] > 0) move(tile, axes_[axis], -std::exchange(start[axis], 0));
    }
    start[axis] += axes_[axis].tile;
    move(tile, axes_[axis], axes_[axis].tile);
  }
}

void Tiling::for_each_in_parallel(FunctionRef<void(const Tile&)> visit) const {
  parallel_evenly(tile_count_, tile_cost(),
                  [&](int64_t begin, int64_t end) { for_each(begin, end, visit); });
}

}  // namespace spool::kernels
