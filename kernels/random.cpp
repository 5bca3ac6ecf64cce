#include <cmath>
#include <numbers>
#include <numeric>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/random.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/random.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/math.hpp>
#include <spool/kernels/simd/philox.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

using std::uint32_t;
using std::uint64_t;

// Calls `use(first, count, words)` over [0, total), with `words_each` random words per element.
template <class Use>
void for_each_batch(int64_t total, int64_t words_each, RandomStream stream, const Use& use) {
  const int64_t size = kRandomBatch / words_each;
  parallel_evenly(ceil_div(total, size), 4 * kRandomBatch, [&](int64_t begin, int64_t end) {
    uint32_t words[kRandomBatch];
    for (int64_t batch = begin; batch < end; ++batch) {
      random_batch(stream, batch, words);
      use(batch * size, std::min(size, total - batch * size), words);
    }
  });
}

uint64_t wide_word(const uint32_t* words, int64_t i) {
  return uint64_t{words[i]} << 32U | words[kRandomBatch / 2 + i];
}

// In [0, 1), with every bit of a T random.
template <class T>
T unit(const uint32_t* words, int64_t i) {
  if constexpr (sizeof(T) == 4)
    return static_cast<T>(static_cast<int32_t>(words[i] >> 8U)) * 0x1p-24F;
  return static_cast<T>(static_cast<int64_t>(wide_word(words, i) >> 11U)) * static_cast<T>(0x1p-53);
}

// Which elements of a batch survive dropout. Element i has bit i / kKeptWords of word i %
// kKeptWords.
constexpr int64_t kKeptWords = kRandomBatch / 16;
using Kept = std::array<std::uint16_t, kKeptWords>;

template <class T>
HWY_INLINE void keep_and_scale(T* to, const T* from, int64_t count, const Kept& kept, double p) {
  using Word = hwy::MakeUnsigned<T>;
  Word words[kKeptWords];
  std::ranges::copy(kept, words);
  const Vec<T> scale = splat(static_cast<T>(p < 1 ? 1 / (1 - p) : 0));
  for_lanes<T>(count, [&](std::uint64_t i, auto lanes) {
    const auto is_kept =
        hn::TestBit(load(words + i % kKeptWords), splat(Word{1} << i / kKeptWords));
    store(load(from + i, lanes) * hn::IfThenElseZero(hn::RebindMask(Tag<T>(), is_kept), scale),
          to + i, lanes);
  });
}

}  // namespace

template <class T>
void fill_uniform(const Array& out, double low, double high, RandomStream stream) {
  const auto start = static_cast<T>(low);
  const auto width = static_cast<T>(high - low);
  const T largest = std::nextafter(static_cast<T>(high), start);  // Rounding could reach `high`.
  for_each_batch(out.numel(), sizeof(T) / 4, stream,
                 [&](int64_t first, int64_t count, const uint32_t* words) {
                   T* to = out.data<T>() + first;
                   for (int64_t i = 0; i < count; ++i) {
                     to[i] = std::min(start + width * unit<T>(words, i), largest);
                   }
                 });
}

// The Box-Muller transform, which turns two uniform numbers into two normal ones.
template <class T>
void fill_normal(const Array& out, double mean, double stddev, RandomStream stream) {
  using V = Vec<T>;
  constexpr int64_t kPairs = kRandomBatch / (sizeof(T) / 4) / 2;
  const auto transform = [&](int64_t first, int64_t count, const uint32_t* words) {
    T values[2 * kPairs];
    for (int64_t i = 0; i < 2 * kPairs; ++i) values[i] = unit<T>(words, i);
    for (int64_t i = 0; i < kPairs; i += kLanes<T>) {
      const V logarithm = hn::Log(Tag<T>(), constant<V>(1) - load(values + i));
      const V radius = constant<V>(stddev) * hn::Sqrt(constant<V>(-2) * logarithm);
      const V angle = constant<V>(2 * std::numbers::pi) * load(values + kPairs + i);
      store(hn::MulAdd(radius, hn::Cos(Tag<T>(), angle), constant<V>(mean)), values + i);
      store(hn::MulAdd(radius, hn::Sin(Tag<T>(), angle), constant<V>(mean)), values + kPairs + i);
    }
    std::copy_n(values, count, out.data<T>() + first);
  };
  for_each_batch(out.numel(), sizeof(T) / 4, stream, transform);
}

void fill_bits(const Array& out, RandomStream stream) {
  for_each_batch(out.numel(), 2, stream, [&](int64_t first, int64_t count, const uint32_t* words) {
    for (int64_t i = 0; i < count; ++i) out.data<uint64_t>()[first + i] = wide_word(words, i);
  });
}

template <class T>
Array dropout(const Array& out, const Array& x, double p, RandomStream stream, bool remembers) {
  const auto threshold = static_cast<uint32_t>(std::min(p * 0x1p32, 0x1p32 - 1));
  const Shape shape{ceil_div(out.numel(), kRandomBatch), sizeof(Kept)};
  Array all_kept = remembers ? Array::empty(shape, DType::UInt8) : Array();
  for_each_batch(out.numel(), 1, stream, [&](int64_t first, int64_t count, const uint32_t* words) {
    Kept kept;
    for (int64_t lane = 0; lane < kKeptWords; lane += kLanes<int32_t>) {
      // Unsigned numbers compare as signed ones do once their top bits are flipped.
      const Vec<int32_t> top = splat(INT32_MIN);
      const Vec<int32_t> limit = hn::Xor(splat(static_cast<int32_t>(threshold)), top);
      Vec<int32_t> bits = splat(0);
      for (int64_t i = lane, bit = 1; i < kRandomBatch; i += kKeptWords, bit *= 2) {
        const Vec<int32_t> word = hn::Xor(load(reinterpret_cast<const int32_t*>(words) + i), top);
        bits = hn::Or(bits, hn::IfThenZeroElse(word < limit, splat(static_cast<int32_t>(bit))));
      }
      const hn::Rebind<std::uint16_t, Tag<int32_t>> narrow;
      hn::StoreU(hn::DemoteTo(narrow, bits), narrow, &kept[lane]);
    }
    if (remembers) all_kept.data<Kept>()[first / kRandomBatch] = kept;
    keep_and_scale(out.data<T>() + first, x.data<T>() + first, count, kept, p);
  });
  return all_kept;
}

template <class T>
void repeat_dropout(const Array& out, const Array& x, double p, const Array& kept) {
  parallel_evenly(kept.size(0), kRandomBatch, [&](int64_t begin, int64_t end) {
    for (int64_t batch = begin; batch < end; ++batch) {
      const int64_t first = batch * kRandomBatch;
      keep_and_scale(out.data<T>() + first, x.data<T>() + first,
                     std::min(kRandomBatch, out.numel() - first), kept.data<Kept>()[batch], p);
    }
  });
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {
namespace {

// Maps 64 random bits to [0, bound), with a bias of at most bound / 2^64.
std::uint64_t below(std::uint64_t bound, std::uint64_t bits) {
  std::uint64_t upper = 0;
  hwy::Mul128(bits, bound, &upper);
  return upper;
}

}  // namespace

void fill_uniform(const Array& out, double low, double high, RandomStream stream) {
  SPOOL_DISPATCH_REAL(out.dtype(), fill_uniform)(out, low, high, stream);
}

void fill_normal(const Array& out, double mean, double stddev, RandomStream stream) {
  SPOOL_DISPATCH_REAL(out.dtype(), fill_normal)(out, mean, stddev, stream);
}

void fill_integers(const Array& out, int64_t low, int64_t high, RandomStream stream) {
  SPOOL_DISPATCH(fill_bits)(out, stream);
  const std::uint64_t span = static_cast<std::uint64_t>(high) - low;
  auto* values = out.data<std::uint64_t>();
  parallel_for(out.numel(), grain_for(4), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) values[i] = low + below(span, values[i]);
  });
}

// Fisher and Yates's shuffle, inside out: each slot's random bits are read before it is first set.
void fill_permutation(const Array& out, RandomStream stream) {
  SPOOL_DISPATCH(fill_bits)(out, stream);
  auto* values = out.data<std::uint64_t>();
  const auto count = static_cast<std::uint64_t>(out.numel());
  for (std::uint64_t i = 0; i < count; ++i) {
    const std::uint64_t other = below(i + 1, values[i]);
    values[i] = values[other];
    values[other] = i;
  }
}

Array dropout(const Array& out, const Array& x, double p, RandomStream stream, bool remembers) {
  return SPOOL_DISPATCH_REAL(out.dtype(), dropout)(out, x, p, stream, remembers);
}

void repeat_dropout(const Array& out, const Array& x, double p, const Array& kept) {
  SPOOL_DISPATCH_REAL(out.dtype(), repeat_dropout)(out, x, p, kept);
}

}  // namespace spool::kernels
#endif
