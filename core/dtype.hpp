#pragma once

#include <complex>
#include <cstdint>
#include <format>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>

namespace spool {

/// The type of a tensor's elements. Within each kind, later ones are wider.
enum class DType : std::uint8_t {
  Bool,
  UInt8,
  Int32,
  Int64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  String,  ///< Elements are std::string objects, not plain bytes.
};

/// An IEEE half-precision number. Arithmetic on it goes through float.
struct Float16 {
  Float16() = default;
  /// Rounds to the nearest, and overflows to infinity.
  explicit Float16(float value);
  /// Widening is exact.
  operator float() const;
  std::uint16_t bits;  ///< Sign, exponent and fraction, from the top down.
};

/// A float cut to its upper 16 bits. Arithmetic on it goes through float.
struct BFloat16 {
  BFloat16() = default;
  /// Rounds to the nearest.
  explicit BFloat16(float value);
  /// Widening is exact.
  operator float() const;
  std::uint16_t bits;  ///< Sign, exponent and fraction, from the top down.
};

/// An element of DType::Complex64.
using Complex64 = std::complex<float>;

namespace detail {
[[noreturn]] void throw_not_numeric();
}  // namespace detail

/// Calls `f.operator()<T>()` with the C++ type T of `dtype`: `visit_dtype(d, []<class T> {...})`.
/// It is for numbers, and throws for DType::String.
template <class F>
constexpr decltype(auto) visit_dtype(DType dtype, F&& f) {
  switch (dtype) {
    case DType::Bool: return f.template operator()<bool>();
    case DType::UInt8: return f.template operator()<std::uint8_t>();
    case DType::Int32: return f.template operator()<std::int32_t>();
    case DType::Int64: return f.template operator()<std::int64_t>();
    case DType::Float16: return f.template operator()<Float16>();
    case DType::BFloat16: return f.template operator()<BFloat16>();
    case DType::Float32: return f.template operator()<float>();
    case DType::Float64: return f.template operator()<double>();
    case DType::Complex64: return f.template operator()<Complex64>();
    case DType::String: break;
  }
  detail::throw_not_numeric();
}

/// The dtype whose elements are a T.
template <class T>
inline constexpr DType dtype_of = [] {
  using U = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<U, bool>) return DType::Bool;
  if constexpr (std::is_same_v<U, std::uint8_t>) return DType::UInt8;
  if constexpr (std::is_same_v<U, std::int32_t>) return DType::Int32;
  if constexpr (std::is_same_v<U, long> || std::is_same_v<U, long long>) return DType::Int64;
  if constexpr (std::is_same_v<U, Float16>) return DType::Float16;
  if constexpr (std::is_same_v<U, BFloat16>) return DType::BFloat16;
  if constexpr (std::is_same_v<U, float>) return DType::Float32;
  if constexpr (std::is_same_v<U, double>) return DType::Float64;
  if constexpr (std::is_same_v<U, Complex64>) return DType::Complex64;
  if constexpr (std::is_same_v<U, std::string>) return DType::String;
}();

/// Bytes per element.
constexpr std::int64_t size_of(DType dtype) {
  if (dtype == DType::String) return sizeof(std::string);
  return visit_dtype(dtype, []<class T> { return std::int64_t{sizeof(T)}; });
}

/// Whether `dtype` is uint8, int32 or int64.
constexpr bool is_integer(DType dtype) { return dtype >= DType::UInt8 && dtype <= DType::Int64; }
/// Whether `dtype` is a real floating-point type.
constexpr bool is_floating(DType dtype) {
  return dtype >= DType::Float16 && dtype <= DType::Float64;
}
/// Whether tensors of `dtype` can have gradients.
constexpr bool is_differentiable(DType dtype) {
  return is_floating(dtype) || dtype == DType::Complex64;
}

/// The dtype in which `a` and `b` are combined, by PyTorch's rules.
constexpr DType promote_types(DType a, DType b) {
  const DType lower = a < b ? a : b;
  const DType higher = a < b ? b : a;
  return lower == DType::Float16 && higher == DType::BFloat16 ? DType::Float32 : higher;
}

/// "float32" and so on.
std::string_view to_string(DType dtype);
/// Writes the name of `dtype`.
std::ostream& operator<<(std::ostream& stream, DType dtype);

}  // namespace spool

/// Gives std::format and std::println the name of a dtype.
template <>
struct std::formatter<spool::DType> : std::formatter<std::string_view> {
  /// Writes the name.
  auto format(spool::DType dtype, auto& context) const {
    return std::formatter<std::string_view>::format(to_string(dtype), context);
  }
};
