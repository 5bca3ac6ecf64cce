#include <spool/core/internal/float_mode.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/attention/score_tiling.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/reduce.hpp>

namespace spool::kernels {
namespace {

constexpr int64_t kEnoughTasks = 8;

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
      if (this->are_few(grad_out_, value, block)) {
        this->dot_few({grad_scores, tile.keys, width}, grad_out_, value, block, first);
      } else {
        times_values_(grad_scores, value.at(block.head, first), grads.data(), width,
                      {tile.keys, width, value.cols});
      }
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
