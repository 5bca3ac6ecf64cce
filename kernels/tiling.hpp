#pragma once

#include <array>
#include <span>
#include <spool/core/internal/function_ref.hpp>
#include <spool/kernels/plane.hpp>

namespace spool::kernels {

/// Cuts arrays that broadcast to one shape into small two-dimensional tiles, in the memory order of
/// the first. Axes that all of them step through evenly are merged, so dense arrays become one long
/// row. If another array runs along a different axis, tiles span both, to use whole cache lines.
class Tiling {
 public:
  static constexpr int kMaxArrays = 7;
  static constexpr int64_t kMaxElements = 2048;
  /// A limit for tiles that need not fit a buffer.
  static constexpr int64_t kUnbuffered = 8192;

  struct Tile {
    int64_t rows = 0;
    int64_t cols = 0;
    std::array<Plane, kMaxArrays> planes;
  };

  explicit Tiling(std::span<const Array* const> arrays)
      : Tiling(arrays, arrays[0]->memory_order()) {}
  /// The same with the axes nested in `order`, outermost first.
  Tiling(std::span<const Array* const> arrays, const Dims& order);

  /// Cuts anew, into tiles of up to `elements`. Those that span a transposition stay small.
  void limit_tiles(int64_t elements);

  int64_t tile_count() const { return tile_count_; }
  /// A tile that no edge cuts short.
  Tile first_tile() const;
  /// What visiting a tile costs, for parallel_evenly.
  int64_t tile_cost() const {
    return axes_[0].tile * axes_[1].tile * (is_transposed_ ? 2 : 1) + 256;
  }
  /// Visits tiles [begin, end) in order.
  void for_each(int64_t begin, int64_t end, FunctionRef<void(const Tile&)> visit) const;
  /// Visits all tiles, on any threads.
  void for_each_in_parallel(FunctionRef<void(const Tile&)> visit) const;

 private:
  struct Axis {
    int64_t size;
    int64_t tile;
    std::array<int64_t, kMaxArrays> strides;
  };

  void add_axis(std::span<const Array* const> arrays, int64_t axis);
  bool find_transposed_axis();
  void move(Tile& tile, const Axis& axis, int64_t steps) const;

  // Other threads read all this, so it is compact and refers to nothing.
  std::size_t count_;  // Of arrays.
  int rank_ = 0;
  bool is_transposed_ = false;
  std::array<DType, kMaxArrays> dtypes_;
  int64_t tile_count_ = 1;
  std::array<void*, kMaxArrays> origins_;
  std::array<Axis, kMaxRank> axes_;  // Columns, rows, then the rest from the inside out.
};

}  // namespace spool::kernels
