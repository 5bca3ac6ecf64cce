#include <numeric>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/positions.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/positions.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

bool all_below(std::span<const int64_t> values, int64_t size) {
  // A value in [0, size) clears the top bit of both terms. Unlike comparisons, this vectorises.
  std::uint64_t signs = 0;
  for (const std::uint64_t value : values) signs |= value | (size - 1 - value);
  return signs <= INT64_MAX;
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

bool all_below(std::span<const int64_t> values, int64_t size) {
  return SPOOL_DISPATCH(all_below)(values, size);
}

Array true_positions(const Array& mask) {
  constexpr int64_t kPiece = grain_for(1);
  const Array flat = contiguous(mask);
  const auto* flags = flat.data<uint8_t>();
  std::vector<int64_t> starts(ceil_div(flat.numel(), kPiece) + 1);
  parallel_for(flat.numel(), kPiece, [&](int64_t begin, int64_t end) {
    starts[begin / kPiece + 1] = std::accumulate(flags + begin, flags + end, 0);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Array positions = Array::empty({starts.back()}, DType::Int64);
  parallel_for(flat.numel(), kPiece, [&](int64_t begin, int64_t /*end*/) {
    // Every position is written and only true ones are kept, as a branch would be unpredictable.
    int64_t* next = positions.data<int64_t>() + starts[begin / kPiece];
    const int64_t* last = positions.data<int64_t>() + starts[begin / kPiece + 1];
    for (int64_t i = begin; next != last; next += flags[i++]) *next = i;
  });
  return positions;
}

// The coordinates advance like an odometer, and so seldom need a division.
void unravel(const Array& out, const Array& positions, const Shape& shape) {
  const int64_t rank = shape.size();
  parallel_for(positions.numel(), grain_for(4 * rank), [&](int64_t begin, int64_t end) {
    Dims at = Dims::filled(rank, 0);
    int64_t row_start = 0;
    for (int64_t i = begin; i < end; ++i) {
      const int64_t position = positions.data<int64_t>()[i];
      at.back() = position - row_start;
      for (int64_t axis = rank - 1; at[axis] >= shape[axis]; --axis) {
        at[axis - 1] += at[axis] / shape[axis];
        at[axis] %= shape[axis];
        row_start = position - at.back();
      }
      for (int64_t axis = 0; axis < rank; ++axis) out.data<int64_t>()[i * rank + axis] = at[axis];
    }
  });
}

}  // namespace spool::kernels
#endif
