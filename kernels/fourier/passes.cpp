#include <spool/kernels/fourier/passes.hpp>
#include <utility>

#define HWY_TARGET_INCLUDE "spool/kernels/fourier/passes.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

struct Points {
  // An implicit constructor would not be compiled for the SIMD target, which NEON's vectors need.
  HWY_INLINE Points() {}  // NOLINT(modernize-use-equals-default, *-member-init)
  HWY_INLINE Points(Vec<float> re, Vec<float> im) : re(re), im(im) {}

  Vec<float> re, im;
};

HWY_INLINE Points plus(Points a, Points b) { return {a.re + b.re, a.im + b.im}; }
HWY_INLINE Points minus(Points a, Points b) { return {a.re - b.re, a.im - b.im}; }
HWY_INLINE Points times(Points a, Complex64 b) {
  const Vec<float> re = splat(b.real());
  const Vec<float> im = splat(b.imag());
  return {hn::NegMulAdd(a.im, im, a.re * re), hn::MulAdd(a.re, im, a.im * re)};
}

HWY_INLINE Points read(const Signals& x, int64_t at, auto lanes) {
  return {load(x.re + at, lanes), load(x.im + at, lanes)};
}
HWY_INLINE void write(Points points, const Signals& x, int64_t at, auto lanes) {
  store(points.re, x.re + at, lanes);
  store(points.im, x.im + at, lanes);
}

// The transform of `radix` points, which is kRadix unless that is zero.
template <int64_t kRadix>
HWY_INLINE void butterfly(Points* out, const Points* in, int64_t radix, const Complex64* roots) {
  if constexpr (kRadix == 2) {
    out[0] = plus(in[0], in[1]);
    out[1] = minus(in[0], in[1]);
  } else if constexpr (kRadix == 4) {
    const Points even[] = {plus(in[0], in[2]), minus(in[0], in[2])};
    const Points odd[] = {plus(in[1], in[3]), {in[1].im - in[3].im, in[3].re - in[1].re}};
    for (int k = 0; k < 2; ++k) {
      out[k] = plus(even[k], odd[k]);
      out[k + 2] = minus(even[k], odd[k]);
    }
  } else {
    for (int64_t k = 0; k < radix; ++k) {
      out[k] = in[0];
      for (int64_t j = 1, power = k; j < radix;
           ++j, power += k - (power + k >= radix ? radix : 0)) {
        out[k] = plus(out[k], k == 0 ? in[j] : times(in[j], roots[power]));
      }
    }
  }
}

// One step of Stockham's algorithm, which needs no reordering at the end. `from` holds `done`
// interleaved transforms that are still to do, and `to` gets `radix` times as many shorter ones.
template <int64_t kRadix>
void pass(const Signals to, const Signals from, int64_t done, int64_t any_radix,
          std::span<const Complex64> roots) {
  constexpr int64_t kMost = kRadix > 0 ? kRadix : kLargestRadix;
  const int64_t radix = kRadix > 0 ? kRadix : any_radix;
  const int64_t part = std::ssize(roots) / radix;
  const int64_t run = done * from.pitch;
  const int64_t spread = from.pitch == 1 ? 1 : 2;
  Complex64 own_roots[kMost];
  for (int64_t k = 0; k < radix; ++k) own_roots[k] = roots[k * part];
  for (int64_t first = 0; first < part; first += done) {
    Complex64 twiddles[kMost];
    for (int64_t k = 1; k < radix; ++k) twiddles[k] = roots[first * k];
    for_lanes<float>(done * from.width, [&](int64_t i, auto lanes) {
      Points in[kMost];
      Points out[kMost];
      for (int64_t j = 0; j < radix; ++j)
        in[j] = read(from, (first + j * part) * from.pitch + i * spread, lanes);
      butterfly<kRadix>(out, in, radix, own_roots);
      for (int64_t k = 0; k < radix; ++k) {
        write(k == 0 || first == 0 ? out[k] : times(out[k], twiddles[k]), to,
              first * radix * from.pitch + k * run + i * spread, lanes);
      }
    });
  }
}

void transform(Signals& x, Signals& spare, std::span<const Complex64> roots) {
  for (int64_t done = 1, left = std::ssize(roots); left > 1;) {
    int64_t radix = left % 4 == 0 ? 4 : 2;
    while (left % radix != 0) ++radix;
    const auto run = radix == 4 ? pass<4> : radix == 2 ? pass<2> : radix == 3 ? pass<3> : pass<0>;
    run(spare, x, done, radix, roots);
    std::swap(x, spare);
    done *= radix;
    left /= radix;
  }
}

void multiply(const Signals& x, std::span<const Complex64> factors) {
  for (int64_t at = 0; const Complex64 factor : factors) {
    write(times(read(x, at, x.width), factor), x, at, x.width);
    at += x.pitch;
  }
}

}  // namespace

Passes current_passes() { return {transform, multiply, kLanes<float>}; }

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

Passes Passes::current() { return SPOOL_DISPATCH(current_passes)(); }

}  // namespace spool::kernels
#endif
