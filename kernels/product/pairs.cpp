#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include <cstdlib>
#include <cstring>
#include <spool/core/internal/scratch.hpp>
#include <spool/core/precision.hpp>
#include <spool/kernels/map.hpp>
#include <spool/kernels/product/pairs.hpp>

namespace spool::kernels {
namespace {

void pair_row(void* out, const void* const* in, int64_t count, unsigned repeated) {
  const Scratch<float> spare(repeated != 0 ? 2 * count : 0);
  const auto row = [&](int i) -> const float* {
    const auto* given = static_cast<const float*>(in[i]);
    if ((repeated >> i & 1U) == 0) return given;
    return std::fill_n(spare.data() + i * count, count, *given) - count;
  };
  pair_plane({out}, Plane::of(row(0), 0), row(1), 1, count);
}

constexpr Formula kPair{[](DType /*compute*/) -> RowKernel { return pair_row; }};

}  // namespace

bool pairs_pay_off(DType dtype, int64_t multiply_adds, int64_t elements) {
  constexpr int64_t kLeastReuse = 24;
  constexpr int64_t kLeastWork = int64_t{1} << 20;
  return matmul_precision() == Precision::BFloat16 && dtype == DType::Float32 &&
         multiply_adds >= std::max(kLeastWork, kLeastReuse * elements) && has_bfloat16_products();
}

Array paired(const Array& x, int64_t axis, Workspace& workspace) {
  const int64_t half = paired_size(x.size(axis));
  const int64_t whole = x.size(axis) / 2;
  const Shape shape = x.shape().replaced(axis, half);
  Array pairs = workspace.empty(shape, dense_strides(shape, x.memory_order()), DType::Float32);
  map(kPair, pairs.sliced(axis, 0, whole), {x.sliced(axis, 0, whole), x.sliced(axis, half, whole)});
  if (whole < half) {
    float zero = 0;
    map(kPair, pairs.sliced(axis, whole, 1),
        {x.sliced(axis, whole, 1), Array::borrow(&zero, {}, {}, DType::Float32)});
  }
  return pairs;
}

#ifdef __x86_64__
namespace {

// Highway 1.0 has no such conversion.
[[gnu::target("avx512f,avx512bw,avx512bf16")]] void pair_with_avx512(Plane to, Plane low,
                                                                     const float* high,
                                                                     int64_t rows, int64_t cols) {
  const __m512i interleave =
      _mm512_set_epi16(31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24, 8,  //
                       23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t col = 0; col < cols; col += 16) {
      const auto lanes = static_cast<__mmask16>((1U << std::min<int64_t>(cols - col, 16)) - 1);
      const __m512bh halves = _mm512_cvtne2ps_pbh(
          high == nullptr ? _mm512_setzero_ps()
                          : _mm512_maskz_loadu_ps(lanes, high + row * low.row_stride + col),
          _mm512_maskz_loadu_ps(lanes, low.row<float>(row) + col));
      _mm512_mask_storeu_epi32(
          to.row<float>(row) + col, lanes,
          _mm512_permutexvar_epi16(interleave, reinterpret_cast<__m512i>(halves)));
    }
  }
}

}  // namespace

void pair_plane(const Plane& to, const Plane& low, const float* high, int64_t rows, int64_t cols) {
  pair_with_avx512(to, low, high, rows, cols);
}
#elif defined(__aarch64__)
void pair_plane(const Plane& to, const Plane& low, const float* high, int64_t rows, int64_t cols) {
  // The first `count` of four numbers, rounded and each in the low half of its lane.
  const auto rounded = [](const float* from, int64_t count) {
    float lanes[4] = {};
    if (count < 4) std::copy_n(from, count, lanes);
    uint16x4_t halves;
    asm(".arch_extension bf16\n bfcvtn %0.4h, %1.4s"
        : "=w"(halves)
        : "w"(vld1q_f32(count < 4 ? lanes : from)));
    return vmovl_u16(halves);
  };
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t col = 0; col < cols; col += 4) {
      const int64_t count = std::min<int64_t>(cols - col, 4);
      uint32x4_t pairs = rounded(low.row<float>(row) + col, count);
      if (high != nullptr)
        pairs = vsliq_n_u32(pairs, rounded(high + row * low.row_stride + col, count), 16);
      count == 4 ? std::memcpy(to.row<float>(row) + col, &pairs, sizeof(pairs))
                 : std::memcpy(to.row<float>(row) + col, &pairs, count * sizeof(float));
    }
  }
}
#else
// Never called, since pairs pay off on no other CPU.
void pair_plane(const Plane& /*to*/, const Plane& /*low*/, const float* /*high*/, int64_t /*rows*/,
                int64_t /*cols*/) {
  std::abort();
}
#endif

}  // namespace spool::kernels
