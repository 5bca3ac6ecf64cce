#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/threads.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/map.hpp>
#include <spool/kernels/sort.hpp>
#include <utility>

namespace spool::kernels {
namespace {

using std::uint64_t;

struct Entry {
  uint64_t key;
  int64_t position;
};

constexpr auto kInOrder = [](const Entry& a, const Entry& b) {
  return a.key != b.key ? a.key < b.key : a.position < b.position;
};

// An unsigned number that sorts as `value` does, with both zeros alike and every NaN last.
template <class T>
uint64_t key_of(T value) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, uint64_t>;
  constexpr Bits kSign = Bits{1} << (8 * sizeof(T) - 1);
  if constexpr (std::is_integral_v<T>) {
    return static_cast<Bits>(value) ^ kSign;
  } else {
    const auto bits = std::bit_cast<Bits>(value + 0);
    const Bits flipped = bits ^ (kSign | (0 - (bits >> (8 * sizeof(T) - 1))));
    return std::isnan(value) ? std::numeric_limits<Bits>::max() : flipped;
  }
}

// Sorts stably by one byte after another, between two buffers. Returns the one with the result.
Entry* radix_sort(Entry* entries, Entry* spare, int64_t count) {
  uint64_t varying = 0;
  for (int64_t i = 0; i < count; ++i) varying |= entries[i].key ^ entries[0].key;
  for (unsigned shift = 0; shift < 64; shift += 8) {
    if (static_cast<uint8_t>(varying >> shift) == 0) continue;
    const auto digit = [&](int64_t i) { return static_cast<uint8_t>(entries[i].key >> shift); };
    std::array<int64_t, 256> next{};
    for (int64_t i = 0; i < count; ++i) ++next[digit(i)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), int64_t{0});
    for (int64_t i = 0; i < count; ++i) spare[next[digit(i)]++] = entries[i];
    std::swap(entries, spare);
  }
  return entries;
}

// How many entries a row needs. When few are wanted, it is thinned out each time they are full.
int64_t capacity_for(int64_t length, int64_t count) { return std::min(length, 2 * count + 8); }

template <class T>
void sort_row(int64_t* out, int64_t count, const void* row, int64_t length, uint64_t flip,
              Entry* entries) {
  const int64_t capacity = capacity_for(length, count);
  const T* values = static_cast<const T*>(row);
  int64_t held = 0;
  for (; held < capacity; ++held) entries[held] = {key_of(values[held]) ^ flip, held};
  uint64_t worst = 0;
  const auto thin_out = [&] {
    std::nth_element(entries, entries + count - 1, entries + held, kInOrder);
    held = count;
    worst = entries[count - 1].key;
  };
  for (int64_t i = capacity; i < length; ++i) {
    if (held == capacity) thin_out();
    // Most values lose a plain comparison, which is cheaper than their key.
    const T limit = values[entries[count - 1].position];
    while (i + 1 < length && (flip != 0 ? values[i] <= limit : values[i] >= limit)) ++i;
    const uint64_t key = key_of(values[i]) ^ flip;
    if (key < worst) entries[held++] = {key, i};
  }
  constexpr int64_t kWorthRadix = 48;
  if (capacity == length && length >= kWorthRadix) {
    entries = radix_sort(entries, entries + capacity, length);
  } else {
    std::sort(entries, entries + held, kInOrder);
  }
  for (int64_t i = 0; i < count; ++i) out[i] = entries[i].position;
}

}  // namespace

Array sorted_positions(const Array& x, int64_t count, bool descending) {
  Array out = Array::empty(x.shape().replaced(x.dim() - 1, count), DType::Int64);
  if (out.numel() == 0) return out;
  const DType dtype = compute_type(x.dtype());
  const Array values = with_layout(x, contiguous_strides(x.shape()), dtype);
  const auto sort = dtype == DType::Float32   ? sort_row<float>
                    : dtype == DType::Float64 ? sort_row<double>
                                              : sort_row<int64_t>;
  const int64_t length = x.shape().back();
  const int64_t rows = x.numel() / length;
  // Rows are independent, so one piece per thread changes no result and bounds the buffers.
  const int64_t grain = std::max(grain_for(8 * length), ceil_div(rows, get_num_threads()));
  const int64_t per_piece = 2 * capacity_for(length, count) + 8;  // The extra keeps threads apart.
  const Array buffers = Array::empty({ceil_div(rows, grain), per_piece, 2}, DType::Int64);
  parallel_for(rows, grain, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      sort(out.data<int64_t>() + row * count, count, values.data() + row * length * size_of(dtype),
           length, descending ? UINT64_MAX : 0, buffers.data<Entry>() + begin / grain * per_piece);
    }
  });
  return out;
}

}  // namespace spool::kernels
