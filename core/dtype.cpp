#include <Eigen/Core>
#include <ostream>
#include <spool/core/dtype.hpp>
#include <spool/core/error.hpp>

namespace spool {

using Eigen::numext::bit_cast;

Float16::Float16(float value) : bits(bit_cast<std::uint16_t>(Eigen::half(value))) {}
Float16::operator float() const { return static_cast<float>(bit_cast<Eigen::half>(bits)); }

BFloat16::BFloat16(float value) : bits(bit_cast<std::uint16_t>(Eigen::bfloat16(value))) {}
BFloat16::operator float() const { return static_cast<float>(bit_cast<Eigen::bfloat16>(bits)); }

void detail::throw_not_numeric() { throw Error("a string tensor holds no numbers"); }

std::string_view to_string(DType dtype) {
  switch (dtype) {
    case DType::Bool: return "bool";
    case DType::UInt8: return "uint8";
    case DType::Int32: return "int32";
    case DType::Int64: return "int64";
    case DType::Float16: return "float16";
    case DType::BFloat16: return "bfloat16";
    case DType::Float32: return "float32";
    case DType::Float64: return "float64";
    case DType::Complex64: return "complex64";
    case DType::String: return "string";
  }
  return "unknown";
}

std::ostream& operator<<(std::ostream& stream, DType dtype) { return stream << to_string(dtype); }

}  // namespace spool
