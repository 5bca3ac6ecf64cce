#include <limits>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/map.hpp>
#include <spool/kernels/plane.hpp>
#include <spool/kernels/reduce.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/reduce.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

template <Fold kFold, class T>
constexpr T identity() {
  using Limits = std::numeric_limits<T>;
  if constexpr (kFold == Fold::Sum) return T();
  if constexpr (kFold == Fold::Min)
    return Limits::has_infinity ? Limits::infinity() : Limits::max();
  if constexpr (kFold == Fold::Max)
    return Limits::has_infinity ? -Limits::infinity() : Limits::min();
}

template <Fold kFold, class V>
HWY_INLINE V combine(V a, V b) {
  if constexpr (std::is_integral_v<V>) {
    if constexpr (kFold == Fold::Sum) return static_cast<V>(static_cast<std::uint64_t>(a) + b);
    return kFold == Fold::Min ? std::min(a, b) : std::max(a, b);
  } else if constexpr (kFold == Fold::Sum) {
    return a + b;
  } else {
    return kFold == Fold::Min ? min_or_nan(a, b) : max_or_nan(a, b);
  }
}

// Folds `count` vectors that lie `stride` apart. Four chains hide the latency of each step.
template <Fold kFold, class T, class Lanes>
HWY_INLINE Vec<T> fold_vectors(const T* from, int64_t count, int64_t stride, Lanes lanes) {
  Vec<T> chains[4];
  for (Vec<T>& chain : chains) chain = splat(identity<kFold, T>());
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    SPOOL_UNROLL
    for (int j = 0; j < 4; ++j) {
      chains[j] = combine<kFold>(chains[j], load(from + (i + j) * stride, lanes));
    }
  }
  for (; i < count; ++i) chains[0] = combine<kFold>(chains[0], load(from + i * stride, lanes));
  return combine<kFold>(combine<kFold>(chains[0], chains[1]), combine<kFold>(chains[2], chains[3]));
}

template <Fold kFold, class T>
HWY_INLINE T fold_row(const T* from, int64_t count) {
  const int64_t whole = count / kLanes<T>;
  const int64_t rest = count % kLanes<T>;
  const Vec<T> tail =
      first_lanes(load(from + count - rest, rest), rest, splat(identity<kFold, T>()));
  const Vec<T> lanes =
      combine<kFold>(fold_vectors<kFold>(from, whole, kLanes<T>, AllLanes{}), tail);
  if constexpr (kFold == Fold::Sum) return sum_of_lanes(lanes);
  if (!hn::AllFalse(Tag<T>(), hn::IsNaN(lanes))) return std::numeric_limits<T>::quiet_NaN();
  return hn::GetLane(kFold == Fold::Min ? hn::MinOfLanes(Tag<T>(), lanes)
                                        : hn::MaxOfLanes(Tag<T>(), lanes));
}

// out[col] = the fold of from[row * stride + col] over the rows.
template <Fold kFold, class T>
void fold_block(void* out, const void* in, int64_t rows, int64_t cols, int64_t stride) {
  T* to = static_cast<T*>(out);
  const T* from = static_cast<const T*>(in);
  if constexpr (std::is_floating_point_v<T>) {
    if (stride == 1) {
      *to = fold_row<kFold>(from, rows);
      return;
    }
    for_lanes<T>(cols, [&](int64_t col, auto lanes) {
      store(fold_vectors<kFold>(from + col, rows, stride, lanes), to + col, lanes);
    });
  } else {
    for (int64_t col = 0; col < cols; ++col) {
      T total = identity<kFold, T>();
      for (int64_t row = 0; row < rows; ++row)
        total = combine<kFold>(total, from[row * stride + col]);
      to[col] = total;
    }
  }
}

template <Fold kFold>
auto block_folder_for(DType compute) {
  if constexpr (kFold == Fold::Sum) {
    if (compute == DType::Complex64) return &fold_block<kFold, Complex64>;
  }
  if (compute == DType::Int64) return &fold_block<kFold, int64_t>;
  return compute == DType::Float32 ? &fold_block<kFold, float> : &fold_block<kFold, double>;
}

}  // namespace

auto block_folder(Fold fold, DType compute) {
  if (fold == Fold::Sum) return block_folder_for<Fold::Sum>(compute);
  return fold == Fold::Min ? block_folder_for<Fold::Min>(compute)
                           : block_folder_for<Fold::Max>(compute);
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {
namespace {

// One level of the tree: folds a dense [outer, length, inner] to [outer, parts, inner].
Array fold_level(Fold fold, const Array& x, int64_t outer, int64_t length, int64_t inner) {
  const DType compute = compute_type(x.dtype());
  const auto fold_block = SPOOL_DISPATCH(block_folder)(fold, compute);
  const int64_t block_rows = inner == 1 ? 4096 : 64;
  const int64_t block_cols = std::min<int64_t>(inner, 256);
  const int64_t parts = std::max<int64_t>(1, ceil_div(length, block_rows));
  const int64_t strips = ceil_div(inner, block_cols);
  const int64_t block_size = std::min(length, block_rows) * block_cols;
  const int64_t in_element = size_of(x.dtype());
  const int64_t out_element = size_of(compute);

  Array out = Array::empty({outer, parts, inner}, compute);
  parallel_for(outer * parts * strips, grain_for(block_size), [&](int64_t begin, int64_t end) {
    const Scratch<std::byte> converted(block_size * out_element);
    for (int64_t block = begin; block < end; ++block) {
      const int64_t col = block % strips * block_cols;
      const int64_t row = block / strips % parts * block_rows;
      const int64_t rows = std::min(block_rows, length - row);
      const int64_t cols = std::min(block_cols, inner - col);
      const int64_t first = (block / strips / parts * length + row) * inner + col;
      Plane from{x.data() + first * in_element, x.dtype(), inner, 1};
      if (x.dtype() != compute) {
        const Plane buffer{converted.data(), compute, cols, 1};
        copy_plane(buffer, std::exchange(from, buffer), rows, cols);
      }
      fold_block(out.data() + (block / strips * inner + col) * out_element, from.data, rows, cols,
                 from.row_stride);
    }
  });
  return parts == 1 ? out : fold_level(fold, out, outer, parts, inner);
}

template <class T>
void find_extremes(Fold fold, const Array& out, const Array& rows) {
  const int64_t length = rows.shape().back();
  parallel_for(out.numel(), grain_for(length * 8), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const T* values = rows.data<T>() + row * length;
      int64_t best = 0;
      for (int64_t i = 1; i < length && !std::isnan(values[best]); ++i) {
        const bool stays =
            fold == Fold::Max ? values[best] >= values[i] : values[best] <= values[i];
        if (!stays) best = i;
      }
      out.data<int64_t>()[row] = best;
    }
  });
}

}  // namespace

Array reduce(Fold fold, const Array& x, const Dims& axes) {
  const DType compute = compute_type(x.dtype());
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape[axis] = 1;
  if (shape.product() == 0) return Array::empty(shape, compute);

  Array values = x.is_dense() ? x : clone(x);
  const Dims order = values.memory_order();
  // Axes that are neighbours in memory fold together, the innermost run of them first.
  int64_t inner = 1;
  for (int64_t i = order.size(); i > 0;) {
    int64_t length = 1;
    for (; i > 0 && shape[order[i - 1]] == 1; --i) length *= x.size(order[i - 1]);
    int64_t outer = 1;
    for (int64_t j = 0; j < i; ++j) outer *= x.size(order[j]);
    if (length != 1 && outer > 0) values = fold_level(fold, values, outer, length, inner);
    if (i > 0) inner *= x.size(order[--i]);
  }
  values = values.view(shape, dense_strides(shape, order));
  if (!values.shares_storage(x)) return with_dtype(values, compute);
  Array result = Array::empty_like(values, compute);
  copy(result, values);
  return result;
}

Array arg_reduce(Fold fold, const Array& x, int64_t axis) {
  const Array moved = x.permuted(Dims::iota(x.dim()).erased(axis).joined({axis}));
  const Array rows = with_layout(moved, contiguous_strides(moved.shape()), compute_type(x.dtype()));
  Array out = Array::empty(x.shape().replaced(axis, 1), DType::Int64);
  if (rows.dtype() == DType::Int64) find_extremes<int64_t>(fold, out, rows);
  if (rows.dtype() == DType::Float32) find_extremes<float>(fold, out, rows);
  if (rows.dtype() == DType::Float64) find_extremes<double>(fold, out, rows);
  return out;
}

}  // namespace spool::kernels
#endif
