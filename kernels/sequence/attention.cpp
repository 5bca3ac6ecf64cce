// Attention a tile of scores at a time, after Dao et al., "FlashAttention" (2022). A block of
// queries is transposed once and becomes the right side of every product, which leaves the keys and
// values on the left, where the micro-kernel reads them with any strides.

#include <limits>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/float_mode.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/plane.hpp>
#include <spool/kernels/product/dots.hpp>
#include <spool/kernels/random.hpp>
#include <spool/kernels/reduce.hpp>
#include <spool/kernels/sequence/attention.hpp>
#include <spool/kernels/sequence/softmax_tile.hpp>
#include <spool/kernels/sequence/tile_product.hpp>

namespace spool::kernels {
namespace {

constexpr int64_t kTileKeys = 96;
// Widths are multiples of the widest vector, so tiles and dropout are alike on every target.
constexpr int64_t kWidestVector = 16;
constexpr int64_t kEnoughTasks = 8;

// One matrix per head: an array's last two axes.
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

// What the two passes share: how the scores are cut into tiles, and how a tile is computed.
template <class T>
struct ScoreTiling {
  // Some of one head's queries, and the number of keys that any of them sees.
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

  // A matrix's rows as the left side of a product that gives a tile, and then its columns.
  TileProduct<T> by_rows(const Matrices<T>& x) const {
    return {{tile_keys, x.row_stride}, {x.cols, x.col_stride}, width};
  }
  TileProduct<T> by_columns(const Matrices<T>& x) const {
    return {{x.cols, x.col_stride}, {tile_keys, x.row_stride}, width};
  }

  // The block's rows of `x` become columns, and back.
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

  // The masked scores from key `first` on, in `to`.
  ScoreTile<T> score(T* to, const T* queries, const Block& block, int64_t first) const {
    const ScoreTile<T> tile{to, std::min(tile_keys, block.keys - first), width};
    if (block.count <= kMostDotRows && query.col_stride == 1 && key.col_stride == 1) {
      score_few(tile, block, first);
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

  // So few queries, as in sampling, would leave most of the micro-kernel's lanes idle.
  void score_few(ScoreTile<T> tile, const Block& block, int64_t first) const {
    const auto rows = [&](const Matrices<T>& x, int64_t row, int64_t count) {
      return Array::borrow(x.at(block.head, row), {count, x.cols}, {x.row_stride, 1}, dtype_of<T>);
    };
    std::fill_n(tile.data, tile.keys * width, 0);
    dot_rows(Array::borrow(tile.data, {block.count, tile.keys}, {1, width}, dtype_of<T>),
             rows(query, block.first, block.count), rows(key, first, tile.keys));
    softmax.scale(tile, static_cast<T>(job.scale));
  }

  // The tile after dropout, which is put in `room` if there is any. Each tile has its own stream.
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
  // Half of each tile on the diagonal is masked, which in a short sequence calls for narrow ones.
  const int64_t width = std::min<int64_t>(job.causal && query.rows <= 256 ? 32 : 64,
                                          round_up(query.rows, kWidestVector));
  const int64_t blocks = ceil_div(query.rows, width);
  const int64_t tile_keys = std::min(kTileKeys, key.rows);
  const SoftmaxTile<T> softmax = SoftmaxTile<T>::current();
  const TileProduct<T> times_keys = by_rows(key);
};

template <class T>
class Forward : ScoreTiling<T> {
  using Block = ScoreTiling<T>::Block;
  using ScoreTiling<T>::value, ScoreTiling<T>::width, ScoreTiling<T>::blocks,
      ScoreTiling<T>::softmax;

 public:
  Forward(const Array& out, const Attention& job) : ScoreTiling<T>(job), out_(out) {}

  Array run() const {
    parallel_for(this->heads * blocks, grain_for(this->block_cost()),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t i = begin; i < end; ++i) {
                     attend(this->block_at(i / blocks, i % blocks));
                   }
                 });
    return statistics_;
  }

 private:
  void attend(const Block& block) const {
    const Scratch<T> queries(this->query.cols * width);
    const Scratch<T> scores(this->tile_keys * width);
    const Scratch<T> sums(value.cols * width);
    T* largest = statistics_.data<T>() + block.index * 2 * width;
    T* total = largest + width;
    // Not minus infinity, or a query that sees no key would subtract that from itself.
    std::fill_n(largest, width, std::numeric_limits<T>::lowest());
    std::fill_n(total, width, 0);
    this->load_scaled_queries(queries.data(), block);
    for (int64_t first = 0; first < block.keys; first += this->tile_keys) {
      const ScoreTile<T> tile = this->score(scores.data(), queries.data(), block, first);
      softmax.advance(tile, largest, total, {sums.data(), first > 0 ? value.cols : 0, width});
      const T* weights = this->dropped(tile, tile.data, block, first);
      if (block.count <= kMostDotRows && value.col_stride == 1 && value.cols % kWidestVector == 0) {
        weigh_few(sums.data(), weights, block, first, tile.keys);
      } else {
        weigh_values_(sums.data(), value.at(block.head, first), weights, width,
                      {value.cols, width, tile.keys}, {.accumulate = first > 0});
      }
    }
    softmax.finish({sums.data(), value.cols, width}, total);
    this->store_columns(out_, sums.data(), block);
  }

  // For few queries the values are the right side, which fills the lanes.
  void weigh_few(T* sums, const T* weights, const Block& block, int64_t first, int64_t keys) const {
    const Scratch<T> rows(block.count * value.cols);
    weigh_rows_(rows.data(), weights, value.at(block.head, first), value.row_stride,
                {block.count, value.cols, keys});
    if (first == 0) std::fill_n(sums, value.cols * width, 0);
    for (int64_t i = 0; i < block.count; ++i) {
      for (int64_t j = 0; j < value.cols; ++j) sums[j * width + i] += rows[i * value.cols + j];
    }
  }

  Matrices<T> out_;
  Array statistics_ = Array::empty({this->heads * blocks, 2, width}, dtype_of<T>);
  TileProduct<T> weigh_values_ = this->by_columns(value);
  TileProduct<T> weigh_rows_{{kMostDotRows, 1}, {this->tile_keys, width}, value.cols};
};

// The gradient of the keys or the values, to which every block of queries adds. With few heads,
// several tasks share a head's blocks, and each adds to a copy of its own.
template <class T>
class SharedGradient {
 public:
  SharedGradient(const Array& grad, int64_t copies, const ScoreTiling<T>& tiling)
      : grad_(grad),
        copies_(copies > 1 ? Array::empty({copies, grad.numel()}, dtype_of<T>) : grad),
        layout_(grad),
        stride_(round_up(layout_.cols, kWidestVector)),
        product_({tiling.tile_keys, tiling.width}, {tiling.width, 1}, layout_.row_stride) {}

  // The size of what pack() writes.
  int64_t packed_size(int64_t rows) const { return rows * stride_; }
  void pack(T* to, const Plane& from, int64_t rows) const {
    copy_plane(Plane::of(to, stride_), from, rows, layout_.cols);
  }

  void clear_from(int64_t copy, int64_t head, int64_t row) const {
    for (; row < layout_.rows; ++row) std::fill_n(at(copy, head, row), layout_.cols, 0);
  }
  // The product of a tile, `keys` by `queries`, and the packed rows goes to the rows from `to` on.
  void put(T* to, const T* tile, const T* packed, int64_t keys, int64_t queries,
           bool accumulate) const {
    product_(to, tile, packed, stride_, {keys, layout_.cols, queries}, {.accumulate = accumulate});
  }
  T* at(int64_t copy, int64_t head, int64_t row) const {
    return copies_.data<T>() + copy * grad_.numel() + (layout_.at(head, row) - layout_.data);
  }

  void sum_copies() const {
    if (copies_.shares_storage(grad_)) return;
    copy(grad_.view({1, grad_.numel()}, {0, 1}), reduce(Fold::Sum, copies_, {0}));
  }

 private:
  Array grad_, copies_;
  Matrices<T> layout_;
  int64_t stride_;
  TileProduct<T> product_;
};

template <class T>
class Backward : ScoreTiling<T> {
  using Block = ScoreTiling<T>::Block;
  using ScoreTiling<T>::query, ScoreTiling<T>::key, ScoreTiling<T>::value, ScoreTiling<T>::width,
      ScoreTiling<T>::blocks, ScoreTiling<T>::softmax;

 public:
  Backward(const AttentionGradients& grads, const Array& grad_out, const Array& out,
           const Array& statistics, const Attention& job)
      : ScoreTiling<T>(job),
        out_(out),
        grad_out_(grad_out),
        grad_query_(grads.query),
        grad_mask_(grads.mask),
        statistics_(statistics.data<T>()),
        copies_(std::clamp<int64_t>(std::min(kEnoughTasks / this->heads, blocks / 2), 1, blocks)),
        grad_key_(grads.key, copies_, *this),
        grad_value_(grads.value, copies_, *this) {}

  void run() const {
    const int64_t grain = grain_for(2 * this->block_cost() * blocks / copies_);
    parallel_for(this->heads * copies_, grain, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t head = task / copies_;
        const int64_t copy = task % copies_;
        // The last block sees the most keys, so it sets what the others add to.
        const Block last = this->block_at(head, blocks - 1 - copy);
        grad_key_.clear_from(copy, head, last.keys);
        grad_value_.clear_from(copy, head, last.keys);
        propagate(last, copy, false);
        for (int64_t i = blocks - 1 - copy - copies_; i >= 0; i -= copies_) {
          propagate(this->block_at(head, i), copy, true);
        }
      }
    });
    grad_key_.sum_copies();
    grad_value_.sum_copies();
  }

 private:
  void propagate(const Block& block, int64_t copy, bool accumulate) const {
    const int64_t tile_size = this->tile_keys * width;
    const Scratch<T> queries(key.cols * width);
    const Scratch<T> query_rows(grad_key_.packed_size(width));
    const Scratch<T> grads(value.cols * width);
    const Scratch<T> grad_rows(grad_value_.packed_size(width));
    const Scratch<T> sums(std::max(key.cols, value.cols) * width);
    const Scratch<T> dots(width);
    const Scratch<T> tiles(3 * tile_size);
    const auto scale = static_cast<T>(this->job.scale);
    const T* largest = statistics_ + block.index * 2 * width;

    this->load_scaled_queries(queries.data(), block);
    grad_key_.pack(query_rows.data(), query.plane(block.head, block.first), block.count);
    softmax.scale({query_rows.data(), block.count, grad_key_.packed_size(1)}, scale);
    this->load_columns(grads.data(), grad_out_, block);
    grad_value_.pack(grad_rows.data(), grad_out_.plane(block.head, block.first), block.count);
    this->load_columns(sums.data(), out_, block);
    softmax.dot(dots.data(), {sums.data(), value.cols, width}, grads.data());

    for (int64_t first = 0; first < block.keys; first += this->tile_keys) {
      const ScoreTile<T> tile = this->score(tiles.data(), queries.data(), block, first);
      softmax.replay(tile, largest, largest + width);
      const T* kept = this->dropped(tile, &tiles[2 * tile_size], block, first);
      grad_value_.put(grad_value_.at(copy, block.head, first), kept, grad_rows.data(), tile.keys,
                      block.count, accumulate);

      T* grad_scores = &tiles[tile_size];
      times_values_(grad_scores, value.at(block.head, first), grads.data(), width,
                    {tile.keys, width, value.cols});
      softmax.backward({grad_scores, tile.keys, width}, tile.data, kept, dots.data());
      grad_key_.put(grad_key_.at(copy, block.head, first), grad_scores, query_rows.data(),
                    tile.keys, block.count, accumulate);
      weigh_keys_(sums.data(), key.at(block.head, first), grad_scores, width,
                  {key.cols, width, tile.keys}, {.accumulate = first > 0});
      if (grad_mask_.data != nullptr) {
        copy_plane(grad_mask_.plane(block.head, block.first, first),
                   Plane::of(grad_scores, 1, width), block.count, tile.keys);
      }
    }
    softmax.scale({sums.data(), key.cols, width}, scale);
    this->store_columns(grad_query_, sums.data(), block);
  }

  Matrices<T> out_, grad_out_, grad_query_, grad_mask_;
  const T* statistics_;
  int64_t copies_;
  SharedGradient<T> grad_key_, grad_value_;
  TileProduct<T> times_values_ = this->by_rows(value);
  TileProduct<T> weigh_keys_ = this->by_columns(key);
};

}  // namespace

Array attend(const Array& out, const Attention& job) {
  const FlushDenormals flush;
  return out.dtype() == DType::Float64 ? Forward<double>(out, job).run()
                                       : Forward<float>(out, job).run();
}

void attend_backward(const AttentionGradients& grads, const Array& grad_out, const Array& out,
                     const Array& statistics, const Attention& job) {
  const FlushDenormals flush;
  if (out.dtype() == DType::Float64) {
    Backward<double>(grads, grad_out, out, statistics, job).run();
  } else {
    Backward<float>(grads, grad_out, out, statistics, job).run();
  }
}

}  // namespace spool::kernels
