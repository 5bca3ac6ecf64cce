#pragma once

// Attention a tile of scores at a time, after Dao et al., "FlashAttention" (2022). A block of
// queries is transposed once and becomes the right side of every product, which leaves the keys and
// values on the left, where the micro-kernel reads them with any strides.

#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/attention/attention.hpp>
#include <spool/kernels/attention/softmax_tile.hpp>
#include <spool/kernels/plane.hpp>
#include <spool/kernels/product/dots.hpp>
#include <spool/kernels/product/tile_product.hpp>
#include <spool/kernels/random.hpp>

namespace spool::kernels {

inline constexpr int64_t kTileKeys = 96;
/// Widths are multiples of the widest vector, so tiles and dropout are alike on every target.
inline constexpr int64_t kWidestVector = 16;

/// One matrix per head: an array's last two axes.
template <class T>
struct Matrices {
  explicit Matrices(const Array& x) : data(x.data<T>()) {
    if (!x.defined()) return;
    const int64_t row = x.dim() - 2;
    heads = IndexSpace(x.shape().slice(0, row), x.strides());
    rows = x.size(row);
    cols = x.size(row + 1);
    row_stride = x.stride(row);
    col_stride = x.stride(row + 1);
  }

  T* at(int64_t head, int64_t row) const { return data + heads.offset(head) + row * row_stride; }
  Plane plane(int64_t head, int64_t row, int64_t col = 0) const {
    return Plane::of(at(head, row) + col * col_stride, row_stride, col_stride);
  }

  T* data;
  IndexSpace heads;
  int64_t rows = 0, cols = 0, row_stride = 0, col_stride = 0;
};

/// What the two passes share: how the scores are cut into tiles, and how a tile is computed.
template <class T>
struct ScoreTiling {
  /// Some of one head's queries, and the number of keys that any of them sees.
  struct Block {
    int64_t index, head, first, count, keys;
  };

  explicit ScoreTiling(const Attention& job) : job(job) {}

  Block block_at(int64_t head, int64_t position) const {
    const int64_t first = position * width;
    const int64_t count = std::min(width, query.rows - first);
    return {head * blocks + position, head, first, count,
            job.causal ? std::min(key.rows, first + count) : key.rows};
  }
  int64_t block_cost() const { return width * key.rows * (key.cols + value.cols + 64) / 16; }

  /// A matrix's rows as the left side of a product that gives a tile, and then its columns.
  TileProduct<T> by_rows(const Matrices<T>& x) const {
    return {{tile_keys, x.row_stride}, {x.cols, x.col_stride}, width};
  }
  TileProduct<T> by_columns(const Matrices<T>& x) const {
    return {{x.cols, x.col_stride}, {tile_keys, x.row_stride}, width};
  }

  /// The block's rows of `x` become columns, and back.
  void load_columns(T* to, const Matrices<T>& x, const Block& block) const {
    copy_plane(Plane::of(to, width), x.plane(block.head, block.first).transposed(), x.cols,
               block.count);
  }
  void store_columns(const Matrices<T>& x, const T* from, const Block& block) const {
    copy_plane(x.plane(block.head, block.first), Plane::of(from, 1, width), block.count, x.cols);
  }

  void load_scaled_queries(T* to, const Block& block) const {
    load_columns(to, query, block);
    softmax.scale({to, query.cols, width}, static_cast<T>(job.scale));
  }

  /// The masked scores from key `first` on, in `to`.
  ScoreTile<T> score(T* to, const T* queries, const Block& block, int64_t first) const {
    const ScoreTile<T> tile{to, std::min(tile_keys, block.keys - first), width};
    if (are_few(query, key, block)) {
      dot_few(tile, query, key, block, first);
      softmax.scale(tile, static_cast<T>(job.scale));
    } else {
      times_keys(to, key.at(block.head, first), queries, width, {tile.keys, width, key.cols});
    }
    if (job.mask.defined()) {
      const Scratch<T> addends(tile.keys * width);
      copy_plane(Plane::of(addends.data(), width),
                 mask.plane(block.head, block.first, first).transposed(), tile.keys, block.count);
      softmax.add(tile, addends.data());
    }
    if (job.causal) softmax.hide_future(tile, first - block.first);
    return tile;
  }

  /// So few queries, as in sampling, would leave most of the micro-kernel's lanes idle.
  static bool are_few(const Matrices<T>& per_query, const Matrices<T>& per_key,
                      const Block& block) {
    return block.count <= kMostDotRows && per_query.col_stride == 1 && per_key.col_stride == 1;
  }
  /// Fills a tile with the dot products of the two matrices' rows, where are_few() holds.
  void dot_few(ScoreTile<T> tile, const Matrices<T>& per_query, const Matrices<T>& per_key,
               const Block& block, int64_t first) const {
    const auto rows = [&](const Matrices<T>& x, int64_t row, int64_t count) {
      return Array::borrow(x.at(block.head, row), {count, x.cols}, {x.row_stride, 1}, dtype_of<T>);
    };
    std::fill_n(tile.data, tile.keys * width, 0);
    dot_rows(Array::borrow(tile.data, {block.count, tile.keys}, {1, width}, dtype_of<T>),
             rows(per_query, block.first, block.count), rows(per_key, first, tile.keys),
             heads * per_key.rows * per_key.cols);
  }

  /// The tile after dropout, which is put in `room` if there is any. Each tile has its own stream.
  const T* dropped(ScoreTile<T> tile, T* room, const Block& block, int64_t first) const {
    if (job.dropout == 0) return tile.data;
    const auto flat = [&](T* data) {
      return Array::borrow(data, {tile.keys * width}, {1}, dtype_of<T>);
    };
    const auto number = static_cast<std::uint64_t>(block.index * key.rows + first + 1);
    dropout(flat(room), flat(tile.data), job.dropout,
            {job.stream.seed + number * 0x9E3779B97F4A7C15U, job.stream.index});
    return room;
  }

  const Attention& job;
  const Matrices<T> query{job.query}, key{job.key}, value{job.value}, mask{job.mask};
  const int64_t heads = query.heads.size();
  /// Half of each tile on the diagonal is masked, which in a short sequence calls for narrow ones.
  const int64_t width = std::min<int64_t>(job.causal && query.rows <= 256 ? 32 : 64,
                                          round_up(query.rows, kWidestVector));
  const int64_t blocks = ceil_div(query.rows, width);
  const int64_t tile_keys = std::min(kTileKeys, key.rows);
  const SoftmaxTile<T> softmax = SoftmaxTile<T>::current();
  const TileProduct<T> times_keys = by_rows(key);
};

}  // namespace spool::kernels
