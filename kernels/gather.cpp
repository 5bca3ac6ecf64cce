#include <cstdlib>
#include <functional>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/threads.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/gather.hpp>
#include <spool/kernels/tiling.hpp>
#include <utility>

namespace spool::kernels {
namespace {

enum class Move : std::uint8_t { Read, Take, Write, Add };

template <Move kMove, class T>
void move_one(T& small, T& large) {
  if constexpr (kMove == Move::Read) small = large;
  if constexpr (kMove == Move::Take) small = std::exchange(large, T());
  if constexpr (kMove == Move::Write) large = small;
  if constexpr (kMove == Move::Add) large += small;
}

template <Move kMove, class T>
void move_run(T* __restrict small, T* __restrict large, int64_t count) {
  if constexpr (kMove == Move::Read || kMove == Move::Take) std::copy_n(large, count, small);
  if constexpr (kMove == Move::Take) std::fill_n(large, count, T());
  if constexpr (kMove == Move::Write) std::copy_n(small, count, large);
  if constexpr (kMove == Move::Add) std::transform(large, large + count, small, large, std::plus());
}

// The indexed axis of the large array.
struct Axis {
  int64_t stride;
  // Rows of a tile that have one index outside [first, last) are left to another thread.
  int64_t first = 0;
  int64_t last = INT64_MAX;
};

// The tile's planes are the small array, the large one at position zero of `axis`, and the index.
template <Move kMove, class T>
void move_tile(const Tiling::Tile& tile, Axis axis) {
  const int64_t cols = tile.cols;
  const int64_t small_step = tile.planes[0].col_stride;
  const int64_t large_step = tile.planes[1].col_stride;
  const int64_t index_step = tile.planes[2].col_stride;
  for (int64_t row = 0; row < tile.rows; ++row) {
    T* __restrict small = tile.planes[0].row<T>(row);
    T* __restrict large = tile.planes[1].row<T>(row);
    const auto* index = tile.planes[2].row<int64_t>(row);
    if (index_step == 0 && (*index < axis.first || *index >= axis.last)) continue;
    if (index_step == 0 && small_step == 1 && large_step == 1) {
      move_run<kMove>(small, large + *index * axis.stride, cols);
    } else if (index_step == 1 && small_step == 1 && large_step == 0 && axis.stride == 1) {
#pragma GCC unroll 4
      for (int64_t col = 0; col < cols; ++col) move_one<kMove>(small[col], large[index[col]]);
    } else {
      for (int64_t col = 0; col < cols; ++col) {
        move_one<kMove>(small[col * small_step],
                        large[col * large_step + index[col * index_step] * axis.stride]);
      }
    }
  }
}

using TileKernel = void (*)(const Tiling::Tile&, Axis);

// Elements that are only moved need one loop per size, not per dtype.
template <std::size_t kSize>
struct Bytes {
  std::byte bytes[kSize];
};

template <Move kMove>
TileKernel moving_kernel(DType dtype) {
  switch (size_of(dtype)) {
    case 1: return move_tile<kMove, Bytes<1>>;
    case 2: return move_tile<kMove, Bytes<2>>;
    case 4: return move_tile<kMove, Bytes<4>>;
    case 8: return move_tile<kMove, Bytes<8>>;
    default: return move_tile<kMove, std::string>;
  }
}

TileKernel adding_kernel(DType dtype) {
  switch (dtype) {
    case DType::Float32: return move_tile<Move::Add, float>;
    case DType::Float64: return move_tile<Move::Add, double>;
    case DType::Complex64: return move_tile<Move::Add, Complex64>;
    default: return move_tile<Move::Add, std::uint64_t>;  // Unsigned, so that sums wrap.
  }
}

// `large` in `shape`, staying at position zero of `dim`.
Array origins(const Array& large, int64_t dim, const Shape& shape) {
  return large.view(shape, large.strides().replaced(dim, 0));
}

// Each element belongs to one thread, which gives it its values in order. So the result is the same
// however the work is cut.
void move_in_order(TileKernel kernel, const Array& x, int64_t dim, const Array& index,
                   const Array& values) {
  if (values.numel() == 0) return;
  const Dims order = x.memory_order();
  const Array to = origins(x, dim, values.shape());
  const Array where = index.broadcast_to(values.shape());
  const auto run = [&](const Array& small, const Array& large, const Array& positions, Axis axis) {
    const std::array arrays{&small, &large, &positions};
    const Tiling tiling(arrays, order);
    tiling.for_each(0, tiling.tile_count(), [&](const Tiling::Tile& tile) { kernel(tile, axis); });
  };
  const auto grain_along = [&](int64_t axis, int64_t size) {
    const int64_t per_line = ceil_div(64, size_of(x.dtype()) * std::abs(x.stride(axis)));
    const int64_t pieces = std::clamp<int64_t>(values.numel() / grain_for(1), 1, get_num_threads());
    return round_up(ceil_div(size, pieces), per_line);
  };
  const int64_t* other =
      std::ranges::find_if(order, [&](int64_t axis) { return axis != dim && to.size(axis) > 1; });
  if (other == order.end()) return run(values, to, where, {x.stride(dim)});

  // Whole rows, as of an embedding's gradient, are shared out by where they land. Cutting them up
  // would have threads fight over their cache lines.
  if (order[0] == dim && index.numel() == index.size(dim) && x.size(dim) > 1) {
    return parallel_for(
        x.size(dim), grain_along(dim, x.size(dim)),
        [&](int64_t first, int64_t last) { run(values, to, where, {x.stride(dim), first, last}); });
  }
  parallel_for(to.size(*other), grain_along(*other, to.size(*other)),
               [&](int64_t begin, int64_t end) {
                 const auto piece = [&](const Array& array) {
                   return array.sliced(*other, begin, end - begin);
                 };
                 run(piece(values), piece(to), piece(where), {x.stride(dim)});
               });
}

}  // namespace

void gather(const Array& out, const Array& x, int64_t dim, const Array& index) {
  if (out.numel() == 0) return;
  // If much of `x` is read across its grain, transposing it first is quicker.
  const Dims order = out.memory_order();
  const bool transposes =
      2 * out.numel() >= x.numel() && x.size(order.back()) > 1 && x.stride(order.back()) > 16;
  const Array source = transposes ? with_layout(x, dense_strides(x.shape(), order), x.dtype()) : x;
  const Array from = origins(source, dim, out.shape());
  const std::array arrays{&out, &from, &index};
  Tiling tiling(arrays, order);
  tiling.limit_tiles(Tiling::kUnbuffered);
  const TileKernel kernel = moving_kernel<Move::Read>(x.dtype());
  tiling.for_each_in_parallel(
      [&](const Tiling::Tile& tile) { kernel(tile, {source.stride(dim)}); });
}

void scatter(const Array& x, int64_t dim, const Array& index, const Array& values,
             Collision collision) {
  const bool adds = collision == Collision::Add;
  move_in_order(adds ? adding_kernel(x.dtype()) : moving_kernel<Move::Write>(x.dtype()), x, dim,
                index, values);
}

void take_back(const Array& out, const Array& x, int64_t dim, const Array& index) {
  const auto reversed = [dim](const Array& a) {
    return a.sliced(dim, a.size(dim) - 1, a.size(dim), -1);
  };
  move_in_order(moving_kernel<Move::Take>(x.dtype()), x, dim, reversed(index), reversed(out));
}

}  // namespace spool::kernels
