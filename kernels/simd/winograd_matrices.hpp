// The transforms of Winograd's convolution, which evaluates polynomials at six points: 0, +-a, +-b
// and infinity. Then y = A' [(G w G') * (B x B')] A, with ' for the transpose. A patch of 6x6
// inputs gives a tile of 4x4 outputs for a 3x3 window, down to 2x2 for a 5x5 window.
#if defined(SPOOL_SIMD_WINOGRAD) == defined(HWY_TARGET_TOGGLE)
#ifdef SPOOL_SIMD_WINOGRAD
#undef SPOOL_SIMD_WINOGRAD
#else
#define SPOOL_SIMD_WINOGRAD
#endif

#include <array>
#include <spool/kernels/conv/winograd/transforms.hpp>
#include <spool/kernels/simd/vec.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE::winograd {

using kernels::winograd::kPatch;

/// A matrix with one row per point. Those of -a and -b are those of a and b with the odd columns
/// negated, so they are left out, and each pair costs one row and two additions.
template <int kColumns>
struct Matrix {
  static constexpr int kSize = kColumns;
  std::array<double, kColumns> zero, a, b, infinity;
};

// These points round several times less than the usual 1 and 2, and are exact in binary.
inline constexpr double kA = 0.625;
inline constexpr double kB = 1.5;
inline constexpr double kA2 = kA * kA;
inline constexpr double kB2 = kB * kB;
inline constexpr double kScaleA = 1 / (2 * kA2 * (kA2 - kB2));
inline constexpr double kScaleB = 1 / (2 * kB2 * (kB2 - kA2));

inline constexpr Matrix<6> kInput{{kA2 * kB2, 0, -(kA2 + kB2), 0, 1, 0},
                                  {0, -(kA * kB2), -kB2, kA, 1, 0},
                                  {0, -(kB * kA2), -kA2, kB, 1, 0},
                                  {0, (kA2 * kB2), 0, -(kA2 + kB2), 0, 1}};

/// Evaluates a polynomial with kColumns coefficients, and scales its values at the finite points.
template <int kColumns>
consteval Matrix<kColumns> powers(double at_zero, double at_a, double at_b) {
  Matrix<kColumns> m{{at_zero}, {at_a}, {at_b}, {}};
  for (int j = 1; j < kColumns; ++j) {
    m.a[j] = m.a[j - 1] * kA;
    m.b[j] = m.b[j - 1] * kB;
  }
  m.infinity.back() = 1;
  return m;
}

template <int kWindow>
inline constexpr Matrix<kWindow> kWeight = powers<kWindow>(1 / (kA2 * kB2), kScaleA, kScaleB);
template <int kWindow>
inline constexpr auto kOutput = powers<kPatch + 1 - kWindow>(1, 1, 1);

/// Calls `body.template operator()<window>()`, for a window of 3 to 5.
template <class Body>
HWY_INLINE void with_window(int64_t window, const Body& body) {
  if (window == 3) return body.template operator()<3>();
  if (window == 4) return body.template operator()<4>();
  body.template operator()<5>();
}

/// sum += factor * x. Factors are constants once inlined, so the tests cost nothing.
template <class V>
HWY_INLINE void add_term(V& sum, double factor, V x) {
  if (factor == 0) return;
  sum = factor == 1 ? sum + x : hn::MulAdd(constant<V>(factor), x, sum);
}

/// out = M in.
template <class V, int kSize>
HWY_INLINE void evaluate(const Matrix<kSize>& m, const V (&in)[kSize], V (&out)[kPatch]) {
  const V nothing = constant<V>(-0.0);  // The compiler drops an addition to this, but not to +0.
  V a[2] = {nothing, nothing};
  V b[2] = {nothing, nothing};
  out[0] = out[5] = nothing;
  SPOOL_UNROLL
  for (int j = kSize - 1; j >= 0; --j) {
    add_term(out[0], m.zero[j], in[j]);
    add_term(a[j % 2], m.a[j], in[j]);
    add_term(b[j % 2], m.b[j], in[j]);
    add_term(out[5], m.infinity[j], in[j]);
  }
  out[1] = a[0] + a[1];
  out[2] = a[0] - a[1];
  out[3] = b[0] + b[1];
  out[4] = b[0] - b[1];
}

/// out = M' in.
template <class V, int kSize>
HWY_INLINE void combine(const Matrix<kSize>& m, const V (&in)[kPatch], V (&out)[kSize]) {
  const V a[2] = {in[1] + in[2], in[1] - in[2]};
  const V b[2] = {in[3] + in[4], in[3] - in[4]};
  SPOOL_UNROLL
  for (int j = 0; j < kSize; ++j) {
    out[j] = constant<V>(-0.0);
    add_term(out[j], m.infinity[j], in[5]);
    add_term(out[j], m.zero[j], in[0]);
    add_term(out[j], m.a[j], a[j % 2]);
    add_term(out[j], m.b[j], b[j % 2]);
  }
}

/// Applies `along` to the columns and then the rows of a square. Its elements come from `read(i)`
/// and go to `write(i, value)`, with i in row-major order.
template <class V, int kIn, int kOut, class Along, class Read, class Write>
HWY_INLINE void transform_square(const Along& along, const Read& read, const Write& write) {
  V halfway[kOut][kIn];
  V out[kOut];
  SPOOL_UNROLL
  for (int col = 0; col < kIn; ++col) {
    V column[kIn];
    SPOOL_UNROLL
    for (int row = 0; row < kIn; ++row) column[row] = read(row * kIn + col);
    along(column, out);
    SPOOL_UNROLL
    for (int row = 0; row < kOut; ++row) halfway[row][col] = out[row];
  }
  SPOOL_UNROLL
  for (int row = 0; row < kOut; ++row) {
    along(halfway[row], out);
    SPOOL_UNROLL
    for (int col = 0; col < kOut; ++col) write(row * kOut + col, out[col]);
  }
}

/// points[p * stride + c] = (M s M')[p] for each channel c, where s[i] = square[i][c].
template <const auto& kMatrix, class T>
HWY_NOINLINE HWY_FLATTEN void to_points(T* const* square, int64_t channels, T* points,
                                        int64_t stride) {
  using V = Vec<T>;
  for_lanes<T>(channels, [&](int64_t c, auto lanes) {
    transform_square<V, kMatrix.kSize, kPatch>(
        [](const auto& in, auto& out) { evaluate(kMatrix, in, out); },
        [&](int i) { return load(square[i] + c, lanes); },
        [&](int p, V value) { store(value, points + p * stride + c); });
  });
}

/// The adjoint: square[i][c] = finish((M' p M)[i], &square[i][c], c, lanes).
template <const auto& kMatrix, class T, class Finish>
HWY_NOINLINE HWY_FLATTEN void from_points(const T* points, int64_t stride, int64_t channels,
                                          T* const* square, Finish finish) {
  using V = Vec<T>;
  for_lanes<T>(channels, [&](int64_t c, auto lanes) {
    transform_square<V, kPatch, kMatrix.kSize>(
        [](const auto& in, auto& out) { combine(kMatrix, in, out); },
        [&](int p) { return load(points + p * stride + c, lanes); },
        [&](int i, V value) {
          store(finish(value, square[i] + c, c, lanes), square[i] + c, lanes);
        });
  });
}

}  // namespace spool::kernels::HWY_NAMESPACE::winograd
HWY_AFTER_NAMESPACE();

#endif
