#include <bit>
#include <cstring>
#include <spool/kernels/plane.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/plane.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

template <class To, class From>
HWY_INLINE To converted(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<From, Complex64>) {
    if constexpr (std::is_same_v<To, bool>) return value != Complex64();
    return converted<To>(value.real());
  } else if constexpr (std::is_same_v<From, BFloat16>) {
    // This and the next are BFloat16's own conversions, in a form that vectorises.
    return converted<To>(std::bit_cast<float>(std::uint32_t{value.bits} << 16U));
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    const auto bits = std::bit_cast<std::uint32_t>(converted<float>(value));
    const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
    const std::uint32_t rounded = is_nan ? bits | 0x400000U : bits + 0x7fffU + (bits >> 16U & 1U);
    To narrow;
    narrow.bits = static_cast<std::uint16_t>(rounded >> 16U);
    return narrow;
  } else if constexpr (std::is_class_v<From> || std::is_class_v<To>) {
    const auto single = static_cast<float>(value);
    if constexpr (std::is_class_v<To>) {
      return To(single);
    } else {
      return converted<To>(single);
    }
  } else if constexpr (std::is_same_v<To, uint8_t> && std::is_floating_point_v<From>) {
    return static_cast<To>(static_cast<int32_t>(value));  // Negative numbers wrap, as in PyTorch.
  } else {
    return static_cast<To>(value);
  }
}

// Converts the whole vectors of a row that the CPU has an instruction for, and says how far it got.
template <class To, class From>
HWY_INLINE int64_t convert_halves([[maybe_unused]] To* out, [[maybe_unused]] const From* in,
                                  [[maybe_unused]] int64_t count) {
  int64_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  using Half = hwy::float16_t;
  [[maybe_unused]] const hn::Rebind<Half, Tag<float>> halves;
  if constexpr (std::is_same_v<To, float> && std::is_same_v<From, Float16>) {
    for (; i + kLanes<float> <= count; i += kLanes<float>) {
      store(hn::PromoteTo(Tag<float>(), hn::LoadU(halves, reinterpret_cast<const Half*>(in + i))),
            out + i);
    }
  } else if constexpr (std::is_same_v<To, Float16> && std::is_same_v<From, float>) {
    for (; i + kLanes<float> <= count; i += kLanes<float>) {
      hn::StoreU(hn::DemoteTo(halves, load(in + i)), halves, reinterpret_cast<Half*>(out + i));
    }
  }
#endif
  return i;
}

template <class To, class From>
void copy_elements(const Plane& to, const Plane& from, int64_t rows, int64_t cols) {
  const int64_t to_step = to.col_stride;
  const int64_t from_step = from.col_stride;
  for (int64_t row = 0; row < rows; ++row) {
    To* HWY_RESTRICT out = static_cast<To*>(to.data) + row * to.row_stride;
    const From* HWY_RESTRICT in = static_cast<const From*>(from.data) + row * from.row_stride;
    if (to_step == 1 && from_step == 1) {
      for (int64_t col = convert_halves(out, in, cols); col < cols; ++col) {
        out[col] = converted<To>(in[col]);
      }
    } else if (to_step == 1 && from_step == 0) {
      const To value = converted<To>(*in);
      for (int64_t col = 0; col < cols; ++col) out[col] = value;
    } else {
      for (int64_t col = 0; col < cols; ++col) {
        out[col * to_step] = converted<To>(in[col * from_step]);
      }
    }
  }
}

template <class T>
HWY_INLINE void transpose_registers([[maybe_unused]] Vec<T> (&rows)[kLanes<T>]) {
#if HWY_TARGET == HWY_AVX2
  // Shuffles between a vector's halves are slow here, so each quarter is transposed where it lies.
  constexpr int64_t kHalf = kLanes<T> / 2;
  Vec<T> quarters[kLanes<T>];
  SPOOL_UNROLL
  for (int64_t bit = 1; bit < kHalf; bit *= 2) {
    SPOOL_UNROLL
    for (int64_t i = 0; i < kHalf; ++i) {
      // Each half of the rows is shuffled like a pack of cards: its first half with its second.
      const int64_t from = i < kHalf / 2 ? i : i + kHalf / 2;
      quarters[2 * i] = hn::InterleaveLower(Tag<T>(), rows[from], rows[from + kHalf / 2]);
      quarters[2 * i + 1] = hn::InterleaveUpper(Tag<T>(), rows[from], rows[from + kHalf / 2]);
    }
    SPOOL_UNROLL
    for (int64_t i = 0; i < kLanes<T>; ++i) rows[i] = quarters[i];
  }
  SPOOL_UNROLL
  for (int64_t i = 0; i < kHalf; ++i) {
    rows[i] = hn::ConcatLowerLower(Tag<T>(), quarters[kHalf + i], quarters[i]);
    rows[kHalf + i] = hn::ConcatUpperUpper(Tag<T>(), quarters[kHalf + i], quarters[i]);
  }
#elif HWY_TARGET != HWY_SCALAR
  // Dealing the lanes into evens and odds rotates each element's index by one bit.
  constexpr int64_t kHalf = kLanes<T> / 2;
  SPOOL_UNROLL
  for (int64_t bit = 1; bit < kLanes<T>; bit *= 2) {
    Vec<T> dealt[kLanes<T>];
    SPOOL_UNROLL
    for (int64_t i = 0; i < kHalf; ++i) {
      dealt[i] = hn::ConcatEven(Tag<T>(), rows[2 * i + 1], rows[2 * i]);
      dealt[kHalf + i] = hn::ConcatOdd(Tag<T>(), rows[2 * i + 1], rows[2 * i]);
    }
    SPOOL_UNROLL
    for (int64_t i = 0; i < kLanes<T>; ++i) rows[i] = dealt[i];
  }
#endif
}

constexpr bool covers(AllLanes /*lanes*/, int64_t /*lane*/) { return true; }
constexpr bool covers(int64_t lanes, int64_t lane) { return lane < lanes; }

// Out of line, or the compiler keeps each row's address across blocks, and runs out of registers.
template <class T>
HWY_NOINLINE void transpose_block(T* to, int64_t to_stride, const T* from, int64_t from_stride,
                                  auto rows, auto cols) {
  Vec<T> block[kLanes<T>];
  SPOOL_UNROLL
  for (int64_t i = 0; i < kLanes<T>; ++i) {
    block[i] = load(from, rows);
    if (covers(cols, i + 1)) from += from_stride;
  }
  transpose_registers<T>(block);
  SPOOL_UNROLL
  for (int64_t i = 0; i < kLanes<T>; ++i, to += to_stride) {
    if (!covers(rows, i)) break;
    store(block[i], to, cols);
  }
}

// to[row * to_stride + col] = from[col * from_stride + row]
template <class T>
void transpose(T* to, int64_t to_stride, const T* from, int64_t from_stride, int64_t rows,
               int64_t cols) {
  constexpr int64_t kSide = kLanes<T>;
  for (int64_t col = 0; col < cols; col += kSide) {
    for (int64_t row = 0; row < rows; row += kSide) {
      const T* in = from + col * from_stride + row;
      T* out = to + row * to_stride + col;
      const int64_t height = std::min(kSide, rows - row);
      const int64_t width = std::min(kSide, cols - col);
      if (height == kSide && width == kSide) {
        transpose_block(out, to_stride, in, from_stride, AllLanes{}, AllLanes{});
      } else {
        transpose_block(out, to_stride, in, from_stride, height, width);
      }
    }
  }
}

// It beats a vector loop on long rows that are aligned alike.
HWY_INLINE bool suits_memcpy(const void* to, const void* from, std::size_t bytes) {
  return bytes >= 4096 &&
         (std::bit_cast<std::uintptr_t>(to) - std::bit_cast<std::uintptr_t>(from)) % 64 == 0;
}

template <class T>
void copy_reals(const Plane& to, const Plane& from, int64_t rows, int64_t cols) {
  T* out = static_cast<T*>(to.data);
  const T* in = static_cast<const T*>(from.data);
  if (to.col_stride == 1 && from.col_stride == 1) {
    const int64_t to_stride = to.row_stride;
    const int64_t from_stride = from.row_stride;
    for (int64_t row = 0; row < rows; ++row) {
      if (suits_memcpy(to.row<T>(row), from.row<T>(row), cols * sizeof(T))) {
        std::memcpy(to.row<T>(row), from.row<T>(row), cols * sizeof(T));
        continue;
      }
      const T* source = in + row * from_stride;
      T* target = out + row * to_stride;
      if (cols < kLanes<T>) {
        store(load(source, cols), target, cols);
        continue;
      }
      // The last vector overlaps the one before, which costs less than a partial one.
      const int64_t last = cols - kLanes<T>;
      for (int64_t i = 0; i < last; i += kLanes<T>) store(load(source + i), target + i);
      store(load(source + last), target + last);
    }
  } else if (to.col_stride == 1 && from.col_stride == 0) {
    for (int64_t row = 0; row < rows; ++row) {
      const Vec<T> value = splat(*from.row<T>(row));
      T* filled = to.row<T>(row);
      for_lanes<T>(cols, [=](int64_t i, auto lanes) { store(value, filled + i, lanes); });
    }
  } else if (to.col_stride == 1 && from.col_stride == -1) {
    for (int64_t row = 0; row < rows; ++row) {
      const T* end = from.row<T>(row) + 1;
      T* reversed = to.row<T>(row);
      int64_t i = 0;
      for (; i + kLanes<T> <= cols; i += kLanes<T>) {
        store(hn::Reverse(Tag<T>(), load(end - i - kLanes<T>)), reversed + i);
      }
      std::reverse_copy(end - cols, end - i, reversed + i);
    }
  } else if (to.col_stride == 1 && from.row_stride == 1 && rows > 1) {
    transpose(out, to.row_stride, in, from.col_stride, rows, cols);
  } else {
    copy_elements<T, T>(to, from, rows, cols);
  }
}

}  // namespace

void copy_plane(const Plane& to, const Plane& from, int64_t rows, int64_t cols) {
  if (to.dtype == from.dtype) {
    // That only moves bits, so it serves any dtype of the same size.
    if (size_of(to.dtype) == 4) return copy_reals<float>(to, from, rows, cols);
    if (size_of(to.dtype) == 8) return copy_reals<double>(to, from, rows, cols);
  }
  // Compilers vectorise loads of bytes, but not of bools.
  const DType source = from.dtype == DType::Bool ? DType::UInt8 : from.dtype;
  const auto copy = visit_dtype(to.dtype, [&]<class To> {
    return visit_dtype(source, []<class From> { return &copy_elements<To, From>; });
  });
  copy(to, from, rows, cols);
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

void copy_plane(const Plane& to, const Plane& from, int64_t rows, int64_t cols) {
  const auto copy = SPOOL_DISPATCH(copy_plane);
  if (rows > 1 && (cols <= 2 || (to.row_stride == 1 && to.col_stride != 1))) {
    copy(to.transposed(), from.transposed(), cols, rows);  // NOLINT(*-suspicious-call-argument)
  } else {
    copy(to, from, rows, cols);
  }
}

}  // namespace spool::kernels
#endif
