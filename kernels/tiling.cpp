#include <cstdlib>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/kernels/tiling.hpp>

namespace spool::kernels {

Tiling::Tiling(std::span<const Array* const> arrays, const Dims& order) : arrays_(arrays) {
  for (int64_t i = order.size() - 1; i >= 0; --i) add_axis(order[i]);
  while (rank_ < 2) axes_[rank_++] = {.size = 1, .tile = 1, .strides = {}};
  if (arrays[0]->numel() == 0) {
    tile_count_ = 0;
    return;
  }

  constexpr int64_t kTransposedRows = 32;
  const int64_t least_rows = find_transposed_axis() ? std::min(axes_[1].size, kTransposedRows) : 1;
  axes_[0].tile = std::min(axes_[0].size, kMaxElements / least_rows / 16 * 16);
  axes_[1].tile = std::min(axes_[1].size, kMaxElements / axes_[0].tile);
  for (int i = 0; i < rank_; ++i) tile_count_ *= ceil_div(axes_[i].size, axes_[i].tile);
}

void Tiling::add_axis(int64_t axis) {
  const Array& first = *arrays_[0];
  Axis added{.size = first.size(axis), .tile = 1, .strides = {}};
  if (added.size == 1) return;
  bool continues_previous = rank_ > 0;
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    const Array& array = *arrays_[i];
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
  for (std::size_t i = 1; i < arrays_.size(); ++i) {
    if (std::abs(axes_[0].strides[i]) <= 1) continue;
    for (int axis = 1; axis < rank_; ++axis) {
      if (axes_[axis].strides[i] != 1) continue;
      std::rotate(axes_.begin() + 1, axes_.begin() + axis, axes_.begin() + axis + 1);
      return true;
    }
  }
  return false;
}

Tiling::Tile Tiling::tile(int64_t index) const {
  std::array<int64_t, kMaxRank> start{};
  for (int axis = 0; index > 0; ++axis) {
    const int64_t count = ceil_div(axes_[axis].size, axes_[axis].tile);
    start[axis] = index % count * axes_[axis].tile;
    index /= count;
  }
  Tile tile;
  tile.cols = std::min(axes_[0].tile, axes_[0].size - start[0]);
  tile.rows = std::min(axes_[1].tile, axes_[1].size - start[1]);
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    int64_t offset = 0;
    for (int axis = 0; axis < rank_; ++axis) offset += start[axis] * axes_[axis].strides[i];
    const DType dtype = arrays_[i]->dtype();
    tile.planes[i] = {arrays_[i]->data() + offset * size_of(dtype), dtype, axes_[1].strides[i],
                      axes_[0].strides[i]};
  }
  return tile;
}

}  // namespace spool::kernels
