#include <cstdlib>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/block_copy.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/strings.hpp>
#include <spool/kernels/tiling.hpp>

namespace spool::kernels {

namespace {

// Copies `count` elements to consecutive ones, from a row whose stride is one or zero.
void copy_row(const Plane& to, const Plane& from, int64_t count) {
  parallel_evenly(count, 1, [to, from](int64_t begin, int64_t end) {
    const auto advanced = [begin](Plane row) {
      row.data = static_cast<std::byte*>(row.data) + begin * row.col_stride * size_of(row.dtype);
      return row;
    };
    copy_plane(advanced(to), advanced(from), 1, end - begin);
  });
}

}  // namespace

void copy(const Array& to, const Array& from) {
  if (to.dtype() == DType::String || from.dtype() == DType::String) return copy_strings(to, from);
  const bool is_alike = from.shape() == to.shape() && from.has_strides(to.strides());
  if ((is_alike || from.dim() == 0) && to.is_dense()) {
    return copy_row({to.data(), to.dtype(), 0, 1}, {from.data(), from.dtype(), 0, is_alike ? 1 : 0},
                    to.numel());
  }
  const std::array arrays{&to, &from};
  Tiling tiling(arrays);
  tiling.limit_tiles(Tiling::kUnbuffered);
  if (to.dtype() == from.dtype() && tiling.tile_count() >= 64) {
    const Tiling::Tile tile = tiling.first_tile();
    const bool has_runs = tile.cols >= 8 && tile.planes[0].col_stride == 1 &&
                          std::abs(tile.planes[1].col_stride) <= 1;
    if (!has_runs && tile.rows * tile.cols < 256) return copy_blocks(to, from);
  }
  tiling.for_each_in_parallel([](const Tiling::Tile& tile) {
    copy_plane(tile.planes[0], tile.planes[1], tile.rows, tile.cols);
  });
}

void fill(const Array& to, double value) {
  if (!to.is_dense()) return copy(to, Array::borrow(&value, {}, {}, DType::Float64));
  copy_row({to.data(), to.dtype(), 0, 1}, Plane::of(&value, 0, 0), to.numel());
}

Array full(const Shape& shape, double value, DType dtype) {
  Array array = Array::empty(shape, dtype);
  fill(array, value);
  return array;
}

Array clone(const Array& from) {
  Array array = Array::empty_like(from);
  copy(array, from);
  return array;
}

Array with_layout(const Array& from, const Strides& strides, DType dtype) {
  if (from.dtype() == dtype && from.has_strides(strides)) return from.view(from.shape(), strides);
  Array array = Array::empty(from.shape(), strides, dtype);
  copy(array, from);
  return array;
}

Array with_dtype(const Array& from, DType dtype) {
  if (!from.defined() || from.dtype() == dtype) return from;
  Array array = Array::empty_like(from, dtype);
  copy(array, from);
  return array;
}

Array contiguous(const Array& from) {
  return with_layout(from, contiguous_strides(from.shape()), from.dtype());
}

Array channels_last(const Array& from) {
  return with_layout(from, channels_last_strides(from.shape()), from.dtype());
}

}  // namespace spool::kernels
