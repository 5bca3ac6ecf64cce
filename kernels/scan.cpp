#include <functional>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/map.hpp>
#include <spool/kernels/reduce.hpp>
#include <utility>

namespace spool::kernels {
namespace {

// `x` and `y` are row-major. T is their element, and Total the type that carries the result.
template <class T, class Total, class Combine>
void scan_with(const Array& y, const Array& x, int64_t axis, bool exclusive, bool reverse,
               Total identity) {
  constexpr int64_t kWidth = 512;
  const int64_t length = x.size(axis);
  const int64_t inner = x.shape().slice(axis + 1, x.dim()).product();
  const int64_t strips = ceil_div(inner, kWidth);
  const int64_t step = reverse ? -inner : inner;
  const auto advance = [exclusive](Total& total, T value) {
    const Total before = std::exchange(total, Combine()(total, static_cast<Total>(value)));
    return static_cast<T>(exclusive ? before : total);
  };
  const int64_t count = x.numel() / length / inner * strips;
  parallel_for(count, grain_for(4 * length * std::min(inner, kWidth)),
               [&](int64_t begin, int64_t end) {
                 for (int64_t strip = begin; strip < end; ++strip) {
                   const int64_t col = strip % strips * kWidth;
                   const int64_t first =
                       (strip / strips * length + (reverse ? length - 1 : 0)) * inner + col;
                   const T* from = x.data<T>() + first;
                   T* to = y.data<T>() + first;
                   if (inner == 1) {
                     Total total = identity;
                     for (int64_t i = 0; i < length; ++i)
                       to[i * step] = advance(total, from[i * step]);
                     continue;
                   }
                   const int64_t cols = std::min(kWidth, inner - col);
                   std::array<Total, kWidth> totals;
                   std::fill_n(totals.begin(), cols, identity);
                   for (int64_t i = 0; i < length; ++i) {
                     for (int64_t j = 0; j < cols; ++j)
                       to[i * step + j] = advance(totals[j], from[i * step + j]);
                   }
                 }
               });
}

template <class T, class Total>
void scan_as(Fold fold, const Array& y, const Array& x, int64_t axis, bool exclusive,
             bool reverse) {
  if (fold == Fold::Sum) return scan_with<T, Total, std::plus<>>(y, x, axis, exclusive, reverse, 0);
  scan_with<T, Total, std::multiplies<>>(y, x, axis, exclusive, reverse, 1);
}

}  // namespace

Array scan(Fold fold, const Array& x, int64_t axis, bool exclusive, bool reverse) {
  const DType compute = compute_type(x.dtype());
  const Array in = with_layout(x, contiguous_strides(x.shape()), compute);
  Array out = Array::empty_like(in);
  if (out.numel() == 0) return out;
  const auto run = compute == DType::Int64     ? scan_as<int64_t, std::uint64_t>
                   : compute == DType::Float32 ? scan_as<float, double>
                   : compute == DType::Float64 ? scan_as<double, double>
                                               : scan_as<Complex64, std::complex<double>>;
  run(fold, out, in, axis, exclusive, reverse);
  return out;
}

}  // namespace spool::kernels
