#include <cstring>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/block_copy.hpp>
#include <spool/kernels/tiling.hpp>

namespace spool::kernels {
namespace {

constexpr int64_t kLargestBlock = 4096;

// Where each element of a block lies.
struct Offsets {
  // Repeats the block so far along one more axis.
  void extend(int64_t size, int64_t to_stride, int64_t from_stride) {
    is_dense = is_dense && (size == 1 || to_stride == count);
    for (int64_t step = 1; step < size; ++step) {
      for (int64_t i = 0, first = step * count, last = count; i < last; ++i) {
        to[first + i] = to[i] + step * to_stride;
        from[first + i] = from[i] + step * from_stride;
      }
    }
    count *= size;
  }

  Scratch<int64_t> to{kLargestBlock};
  Scratch<int64_t> from{kLargestBlock};
  int64_t count = 1;
  bool is_dense = true;  // Whether `to` just counts up.
};

// Each element of the tile is the start of a block.
template <int64_t kBytes>
void move_blocks(const Tiling::Tile& tile, const Offsets& offsets) {
  const int64_t* to = offsets.to.data();
  const int64_t* from = offsets.from.data();
  const int64_t count = offsets.count;
  for (int64_t row = 0; row < tile.rows; ++row) {
    for (int64_t col = 0; col < tile.cols; ++col) {
      const auto start = [&](const Plane& plane) {
        return static_cast<std::byte*>(plane.data) +
               (row * plane.row_stride + col * plane.col_stride) * kBytes;
      };
      std::byte* out = start(tile.planes[0]);
      const std::byte* in = start(tile.planes[1]);
      if (offsets.is_dense) {
#pragma GCC unroll 8
        for (int64_t i = 0; i < count; ++i)
          std::memcpy(out + i * kBytes, in + from[i] * kBytes, kBytes);
      } else {
        for (int64_t i = 0; i < count; ++i)
          std::memcpy(out + to[i] * kBytes, in + from[i] * kBytes, kBytes);
      }
    }
  }
}

}  // namespace

void copy_blocks(const Array& to, const Array& from) {
  const Dims order = to.memory_order();
  Array targets = to.permuted(order);
  Array sources = from.broadcast_to(to.shape()).permuted(order);
  // The list must be used often enough to repay its making.
  const int64_t limit = std::min(kLargestBlock, to.numel() / 16);
  Offsets offsets;
  offsets.to[0] = offsets.from[0] = 0;
  for (int64_t axis = to.dim() - 1; offsets.count * targets.size(axis) <= limit; --axis) {
    offsets.extend(targets.size(axis), targets.stride(axis), sources.stride(axis));
    targets = targets.selected(axis, 0);
    sources = sources.selected(axis, 0);
  }

  const std::array<const Array*, 2> arrays{&targets, &sources};
  Tiling tiling(arrays);
  tiling.limit_tiles(kLargestBlock / offsets.count);
  const int64_t bytes = size_of(to.dtype());
  const auto move = bytes == 1   ? move_blocks<1>
                    : bytes == 2 ? move_blocks<2>
                    : bytes == 4 ? move_blocks<4>
                                 : move_blocks<8>;
  const Tiling::Tile first = tiling.first_tile();
  const int64_t cost = 4 * first.rows * first.cols * offsets.count;
  parallel_evenly(tiling.tile_count(), cost, [&](int64_t begin, int64_t end) {
    tiling.for_each(begin, end, [&](const Tiling::Tile& tile) { move(tile, offsets); });
  });
}

}  // namespace spool::kernels
