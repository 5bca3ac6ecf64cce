#include <spool/kernels/attention/softmax_tile.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/attention/softmax_tile.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/math.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

// Calls `visit(i)` with the offset of each vector in the column that starts at `query`.
template <class T, class Visit>
HWY_INLINE void down_column(ScoreTile<T> tile, int64_t query, const Visit& visit) {
  for (int64_t i = query; i < tile.keys * tile.width; i += tile.width) visit(i);
}

template <class T>
HWY_INLINE void scale_column(ScoreTile<T> tile, int64_t query, Vec<T> factor) {
  down_column(tile, query, [&](int64_t i) { store(load(tile.data + i) * factor, tile.data + i); });
}

template <class T>
HWY_FLATTEN void scale(ScoreTile<T> tile, T factor) {
  for (int64_t query = 0; query < tile.width; query += kLanes<T>) {
    scale_column(tile, query, splat(factor));
  }
}

template <class T>
void add(ScoreTile<T> scores, const T* mask) {
  for (int64_t i = 0; i < scores.keys * scores.width; i += kLanes<T>) {
    store(load(scores.data + i) + load(mask + i), scores.data + i);
  }
}

template <class T>
void hide_future(ScoreTile<T> scores, int64_t offset) {
  for (int64_t key = std::max<int64_t>(0, 1 - offset); key < scores.keys; ++key) {
    T* row = scores.data + key * scores.width;
    for_lanes<T>(std::min(key + offset, scores.width), [&](int64_t i, auto lanes) {
      store(first_lanes(constant<Vec<T>>(-math::kInfinity), lanes, load(row + i)), row + i);
    });
  }
}

template <class T>
HWY_FLATTEN void advance(ScoreTile<T> scores, T* largest, T* total, ScoreTile<T> sums) {
  for (int64_t query = 0; query < scores.width; query += kLanes<T>) {
    // The maximum may miss a NaN, but the total will not.
    Vec<T> top = load(largest + query);
    down_column(scores, query, [&](int64_t i) { top = hn::Max(top, load(scores.data + i)); });
    Vec<T> added = splat<T>(0);
    down_column(scores, query, [&](int64_t i) {
      const Vec<T> power = math::exp(load(scores.data + i) - top);
      store(power, scores.data + i);
      added = added + power;
    });
    const Vec<T> shrink = math::exp(load(largest + query) - top);
    store(top, largest + query);
    store(hn::MulAdd(load(total + query), shrink, added), total + query);
    scale_column(sums, query, shrink);
  }
}

template <class T>
HWY_FLATTEN void finish(ScoreTile<T> sums, T* total) {
  for (int64_t query = 0; query < sums.width; query += kLanes<T>) {
    const Vec<T> sum = load(total + query);
    const Vec<T> inverse = hn::IfThenZeroElse(sum == splat<T>(0), splat<T>(1) / sum);
    store(inverse, total + query);
    scale_column(sums, query, inverse);
  }
}

template <class T>
HWY_FLATTEN void replay(ScoreTile<T> scores, const T* largest, const T* inverse_total) {
  for (int64_t query = 0; query < scores.width; query += kLanes<T>) {
    const Vec<T> top = load(largest + query);
    const Vec<T> inverse = load(inverse_total + query);
    down_column(scores, query, [&](int64_t i) {
      store(math::exp(load(scores.data + i) - top) * inverse, scores.data + i);
    });
  }
}

template <class T>
HWY_FLATTEN void dot(T* dots, ScoreTile<T> tile, const T* other) {
  for (int64_t query = 0; query < tile.width; query += kLanes<T>) {
    Vec<T> sum = splat<T>(0);
    down_column(tile, query,
                [&](int64_t i) { sum = hn::MulAdd(load(tile.data + i), load(other + i), sum); });
    store(sum, dots + query);
  }
}

template <class T>
HWY_FLATTEN void backward(ScoreTile<T> grads, const T* probabilities, const T* kept,
                          const T* dots) {
  for (int64_t query = 0; query < grads.width; query += kLanes<T>) {
    const Vec<T> mean = load(dots + query);
    down_column(grads, query, [&](int64_t i) {
      store(hn::NegMulAdd(load(probabilities + i), mean, load(grads.data + i) * load(kept + i)),
            grads.data + i);
    });
  }
}

}  // namespace

template <class T>
SoftmaxTile<T> softmax_tile() {
  return {&scale<T>,  &add<T>,    &hide_future<T>, &advance<T>,
          &finish<T>, &replay<T>, &dot<T>,         &backward<T>};
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

template <class T>
SoftmaxTile<T> SoftmaxTile<T>::current() {
  return SPOOL_DISPATCH(softmax_tile<T>)();
}

template struct SoftmaxTile<float>;
template struct SoftmaxTile<double>;

}  // namespace spool::kernels
#endif
