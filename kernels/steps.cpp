#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/plane.hpp>
#include <spool/kernels/steps.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/steps.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

template <class T>
void fill_steps(const Array& out, T start, T step, int64_t first) {
  constexpr DType kComputed = std::is_integral_v<T> ? DType::Int64 : DType::Float64;
  constexpr int kBlock = 1024;
  parallel_evenly(out.numel(), 2, [&](int64_t begin, int64_t end) {
    HWY_ALIGN T buffer[kBlock];
    for (int64_t block = begin; block < end; block += kBlock) {
      const auto count = static_cast<int>(std::min<int64_t>(kBlock, end - block));
      const Plane part{out.data() + block * size_of(out.dtype()), out.dtype(), 0, 1};
      T* HWY_RESTRICT values = part.dtype == kComputed ? part.row<T>(0) : buffer;
      const auto position = static_cast<T>(first + block);
      for (int i = 0; i < count; ++i) values[i] = start + (position + static_cast<T>(i)) * step;
      if (values == buffer) copy_plane(part, {values, kComputed, 0, 1}, 1, count);
    }
  });
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

void fill_steps(const Array& out, double start, double step, int64_t first) {
  SPOOL_DISPATCH(fill_steps<double>)(out, start, step, first);
}

void fill_steps(const Array& out, int64_t start, int64_t step) {
  SPOOL_DISPATCH(fill_steps<std::uint64_t>)(out, start, step, 0);
}

}  // namespace spool::kernels
#endif
