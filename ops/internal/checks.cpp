#include <spool/ops/internal/checks.hpp>

namespace spool {

void check_floating(std::string_view op, const Tensor& x) {
  check(is_floating(x.dtype()), "{}: needs a floating-point tensor, not {}; cast() it first", op,
        x.dtype());
}

void check_same_dtype(std::string_view op, const Tensor& x, const Tensor& other) {
  if (!other.defined()) return;
  check(x.dtype() == other.dtype(), "{}: dtypes {} and {} differ; cast() one to the other", op,
        x.dtype(), other.dtype());
}

void check_supported(std::string_view op, const kernels::Formula& formula, DType dtype) {
  check(formula.supports(dtype), "{}: is not defined for {}", op, dtype);
}

void check_convertible(std::string_view op, DType from, DType to) {
  check((from == DType::String) == (to == DType::String), "{}: cannot convert {} to {}", op, from,
        to);
}

void check_real(std::string_view op, DType dtype) {
  check(dtype <= DType::Float64, "{}: is not defined for {}", op, dtype);
}

void check_one_number(std::string_view op, const Tensor& value) {
  check(value.dim() == 0, "{}: the value has shape {}, but must be one number", op, value.shape());
}

void check_fill_value(std::string_view op, const Tensor& value, DType dtype) {
  check_one_number(op, value);
  if (!is_integer(dtype) || value.dtype() <= dtype || value.dtype() > DType::Float64) return;
  // As in PyTorch, small negative numbers may wrap around in uint8.
  const double limit = dtype == DType::UInt8 ? 256 : dtype == DType::Int32 ? 0x1p31 : 0x1p63;
  const auto number = value.item<double>();
  check(number >= -limit && number < limit, "{}: {} does not fit in {}", op, number, dtype);
}

Array checked_empty(std::string_view op, const Shape& shape, DType dtype) try {
  return Array::empty(shape, dtype);
} catch (const Error& error) {
  fail("{}: {}", op, error.what());
}

Dims per_axis(std::string_view op, std::string_view option, const Dims& values, int64_t rank,
              int64_t least) {
  check(values.size() == 1 || values.size() == rank, "{}: {} {} needs 1 or {} numbers", op, option,
        values, rank);
  for (const int64_t value : values) {
    check(value >= least && value <= INT32_MAX, "{}: {} {} must be between {} and {}", op, option,
          values, least, INT32_MAX);
  }
  return values.size() == rank ? values : Dims::filled(rank, values[0]);
}

}  // namespace spool
