// Turns a struct that states an elementwise formula into the loops that map() runs.
#if defined(SPOOL_SIMD_FORMULA) == defined(HWY_TARGET_TOGGLE)
#ifdef SPOOL_SIMD_FORMULA
#undef SPOOL_SIMD_FORMULA
#else
#define SPOOL_SIMD_FORMULA
#endif

#include <array>
#include <spool/kernels/map.hpp>
#include <spool/kernels/simd/vec.hpp>
#include <utility>

/// The Formula for the struct `Name`, which derives from Elementwise.
#define SPOOL_FORMULA(Name)                                              \
  Formula {                                                              \
    [](DType compute) { return SPOOL_DISPATCH(Name::select)(compute); }, \
        HWY_STATIC_DISPATCH(Name)::kCost                                 \
  }

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

/// F has a static function for each kind of number that it makes sense for: `real` on vectors of
/// float or double, `integer` on int64_t, `complex` on Complex64. Each takes `kInputs` elements and
/// then `kSettings` numbers that are the same throughout.
template <class F, std::size_t kInputs, std::size_t kSettings = 0>
class Elementwise {
 public:
  /// A formula lowers this to UInt8 to get loops of their own for the narrow integers, or to Bool
  /// if it also maps zeros and ones to zeros and ones.
  static constexpr DType kNarrowest = DType::Int64;

  /// A long formula raises this, so that threads share shorter rows.
  static constexpr int64_t kCost = 1;

  static RowKernel select(DType compute) {
    return select_for(compute, std::make_index_sequence<kInputs + kSettings>());
  }

 private:
  // Argument I of a real formula. A repeated input is read from one vector over and over, which
  // takes neither a branch nor a loop of its own.
  template <std::size_t I, class T>
  class Argument {
   public:
    HWY_INLINE Argument(const T* from, unsigned repeated, T* spare) : from_(from) {
      if constexpr (I >= kInputs) {
        setting_ = *from;
      } else if (kInputs > 1 && (repeated >> I & 1U) != 0) {
        store(splat(*from), spare);
        from_ = spare;
        mask_ = 0;
      }
    }
    template <class Lanes>
    HWY_INLINE Vec<T> at(int64_t i, Lanes lanes) const {
      return I < kInputs ? load(from_ + (i & mask_), lanes) : splat(setting_);
    }

   private:
    const T* from_;
    int64_t mask_ = -1;
    T setting_ = 0;
  };

  template <class T, class... Arguments>
  static HWY_INLINE void real_row(T* to, int64_t count, Arguments... arguments) {
    for_lanes<T>(count, [=](int64_t i, auto lanes) {
      store(F::real(arguments.at(i, lanes)...), to + i, lanes);
    });
  }

  template <class T, std::size_t... I>
  static HWY_FLATTEN void row(void* out, const void* const* in, int64_t count,
                              [[maybe_unused]] unsigned repeated) {
    T* to = static_cast<T*>(out);
    const std::array from{static_cast<const T*>(in[I])...};
    if constexpr (std::is_floating_point_v<T>) {
      HWY_ALIGN T spare[sizeof...(I)][kLanes<T>];
      real_row(to, count, Argument<I, T>(from[I], repeated, spare[I])...);
    } else {
      const std::array settings{(I < kInputs ? T() : *from[I])...};
      for (int64_t i = 0; i < count; ++i) {
        if constexpr (std::is_integral_v<T>) {
          to[i] = static_cast<T>(F::integer((I < kInputs ? from[I][i] : settings[I])...));
        } else {
          to[i] = F::complex((I < kInputs ? from[I][i] : settings[I])...);
        }
      }
    }
  }

  template <std::size_t... I>
  static RowKernel select_for(DType compute, std::index_sequence<I...> /*arguments*/) {
    if constexpr (requires(const Vec<float>* x) { F::real(x[I]...); }) {
      if (compute == DType::Float32) return row<float, I...>;
      if (compute == DType::Float64) return row<double, I...>;
    }
    if constexpr (requires(const int64_t* x) { F::integer(x[I]...); }) {
      if (compute == DType::Int64) return row<int64_t, I...>;
      if constexpr (F::kNarrowest <= DType::UInt8) {
        if (compute == DType::Int32) return row<int32_t, I...>;
        if (compute >= F::kNarrowest && compute <= DType::UInt8) return row<uint8_t, I...>;
      }
    }
    if constexpr (requires(const Complex64* x) { F::complex(x[I]...); }) {
      if (compute == DType::Complex64) return row<Complex64, I...>;
    }
    return nullptr;
  }
};

/// A constant in every lane of a vector like `model`.
template <class V>
HWY_INLINE V like(V /*model*/, double value) {
  return constant<V>(value);
}

/// One where `mask` is set and zero elsewhere, which is how formulas return truth.
template <class V, class Mask>
HWY_INLINE V indicator(Mask mask) {
  return hn::IfThenElseZero(mask, constant<V>(1));
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
