#include <limits>
#include <spool/core/internal/float_mode.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/attention/score_tiling.hpp>

namespace spool::kernels {
namespace {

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

}  // namespace

Array attend(const Array& out, const Attention& job) {
  const FlushDenormals flush;
  return out.dtype() == DType::Float64 ? Forward<double>(out, job).run()
                                       : Forward<float>(out, job).run();
}

}  // namespace spool::kernels
