#pragma once

#include <array>
#include <span>
#include <spool/kernels/plane.hpp>

namespace spool::kernels {

/// Cuts arrays that broadcast to one shape into small two-dimensional tiles, in the memory order of
/// the first. Axes that all of them step through evenly are merged, so dense arrays become one long
/// row. If another array runs along a different axis, tiles span both, to use whole cache lines.
class Tiling {
 public:
  static constexpr int kMaxArrays = 7;
  static constexpr int64_t kMaxElements = 2048;

  struct Tile {
    int64_t rows = 0;
    int64_t cols = 0;
    std::array<Plane, kMaxArrays> planes;
  };

  explicit Tiling(std::span<const Array* const> arrays)
      : Tiling(arrays, arrays[0]->memory_order()) {}
  /// The same with the axes nested in `order`, outermost first.
  Tiling(std::span<const Array* const> arrays, const Dims& order);

  int64_t tile_count() const { return tile_count_; }
  /// The elements in a tile that no edge cuts short.
  int64_t tile_size() const { return axes_[0].tile * axes_[1].tile; }
  Tile tile(int64_t index) const;

 private:
  struct Axis {
    int64_t size;
    int64_t tile;
    std::array<int64_t, kMaxArrays> strides;
  };

  void add_axis(int64_t axis);
  bool find_transposed_axis();

  std::span<const Array* const> arrays_;
  std::array<Axis, kMaxRank> axes_;  // Columns, rows, then the rest from the inside out.
  int rank_ = 0;
  int64_t tile_count_ = 1;
};

}  // namespace spool::kernels
