#include <functional>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/map.hpp>
#include <spool/kernels/reduce.hpp>
#include <utility>

namespace spool::kernels {
namespace {

// T is the element, and Total the type that carries the result.
template <class T, class Total, class Combine>
struct Scanner {
  // Runs `count` lines side by side, each `gap` after the one before.
  template <int64_t kMost>
  void run(T* to, const T* from, auto count, int64_t gap) const {
    std::array<Total, kMost> totals;
    std::fill_n(totals.begin(), int64_t{count}, identity);
    for (int64_t i = 0, at = step < 0 ? (1 - length) * step : 0; i < length; ++i, at += step) {
      for (int64_t j = 0; j < count; ++j) {
        const Total before = totals[j];
        totals[j] = Combine()(before, static_cast<Total>(from[at + j * gap]));
        to[at + j * gap] = static_cast<T>(exclusive ? before : totals[j]);
      }
    }
  }

  int64_t length, step;
  bool exclusive;
  Total identity;
};

// `x` and `y` are row-major.
template <class T, class Total, class Combine>
void scan_with(const Array& y, const Array& x, int64_t axis, bool exclusive, bool reverse,
               Total identity) {
  const int64_t length = x.size(axis);
  const int64_t inner = x.shape().slice(axis + 1, x.dim()).product();
  const int64_t outer = x.numel() / length / inner;
  const Scanner<T, Total, Combine> scanner{length, reverse ? -inner : inner, exclusive, identity};
  if (inner == 1) {
    return parallel_evenly(outer, 4 * length, [&](int64_t row, int64_t end) {
      const auto take = [&]<int64_t kRows>(std::integral_constant<int64_t, kRows> rows) {
        for (; row + kRows <= end; row += kRows) {
          scanner.template run<kRows>(y.data<T>() + row * length, x.data<T>() + row * length, rows,
                                      length);
        }
      };
      take(std::integral_constant<int64_t, 4>());  // Each step of one row waits for the last.
      take(std::integral_constant<int64_t, 1>());
    });
  }
  constexpr int64_t kWidth = 512;
  const int64_t strips = ceil_div(inner, kWidth);
  parallel_evenly(outer * strips, 4 * length * std::min(inner, kWidth),
                  [&](int64_t begin, int64_t end) {
                    for (int64_t strip = begin; strip < end; ++strip) {
                      const int64_t col = strip % strips * kWidth;
                      const int64_t first = strip / strips * length * inner + col;
                      scanner.template run<kWidth>(y.data<T>() + first, x.data<T>() + first,
                                                   std::min(kWidth, inner - col), 1);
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
  Array out = in.shares_storage(x) ? Array::empty_like(in) : in;
  if (out.numel() == 0) return out;
  const auto run = compute == DType::Int64     ? scan_as<int64_t, std::uint64_t>
                   : compute == DType::Float32 ? scan_as<float, double>
                   : compute == DType::Float64 ? scan_as<double, double>
                                               : scan_as<Complex64, std::complex<double>>;
  run(fold, out, in, axis, exclusive, reverse);
  return out;
}

}  // namespace spool::kernels
