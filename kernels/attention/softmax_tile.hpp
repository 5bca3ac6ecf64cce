#pragma once

#include <cstdint>

namespace spool::kernels {

using std::int64_t;

/// Attention scores with a row per key and a column per query. Each query then has a SIMD lane to
/// itself, and its softmax needs no sum across lanes.
template <class T>
struct ScoreTile {
  T* data;
  int64_t keys;
  int64_t width;  ///< A whole number of vectors, and the distance between rows.
};

/// The steps of a softmax that sees its scores a tile at a time, for the current SIMD target.
/// `largest`, `total` and the like hold one number per query.
template <class T>
struct SoftmaxTile {
  /// Multiplies every element by `factor`.
  void (*scale)(ScoreTile<T> tile, T factor);
  /// Adds `mask`, which is laid out like the tile.
  void (*add)(ScoreTile<T> scores, const T* mask);
  /// Hides key k from the first `k + offset` queries.
  void (*hide_future)(ScoreTile<T> scores, int64_t offset);
  /// Raises `largest` to cover the scores, turns them into exp(score - largest), and adds those to
  /// `total`. What `total` and `sums` held is rescaled to the new `largest`.
  void (*advance)(ScoreTile<T> scores, T* largest, T* total, ScoreTile<T> sums);
  /// Inverts `total`, leaving zero as it is, and scales `sums` by the result.
  void (*finish)(ScoreTile<T> sums, T* total);
  /// Turns scores into probabilities, from what advance() and finish() left.
  void (*replay)(ScoreTile<T> scores, const T* largest, const T* inverse_total);
  /// Each column's dot product with the same column of `other`.
  void (*dot)(T* dots, ScoreTile<T> tile, const T* other);
  /// Turns the gradient of `kept`, the probabilities after dropout, into that of the scores. `dots`
  /// holds the dot products of the output with its gradient.
  void (*backward)(ScoreTile<T> grads, const T* probabilities, const T* kept, const T* dots);

  static SoftmaxTile current();
};

}  // namespace spool::kernels
