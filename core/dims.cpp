#include <ostream>
#include <spool/core/dims.hpp>
#include <spool/core/internal/check.hpp>

namespace spool {

Dims Dims::filled(int64_t count, int64_t value) {
  Dims dims;
  for (int64_t i = 0; i < count; ++i) dims.push_back(value);
  return dims;
}

Dims Dims::iota(int64_t count) {
  Dims dims;
  for (int64_t i = 0; i < count; ++i) dims.push_back(i);
  return dims;
}

Dims Dims::inserted(int64_t i, int64_t value) const {
  return slice(0, i).joined({value}).joined(slice(i, size_));
}

Dims Dims::erased(int64_t i) const { return slice(0, i).joined(slice(i + 1, size_)); }

Dims Dims::replaced(int64_t i, int64_t value) const {
  Dims dims = *this;
  dims[i] = value;
  return dims;
}

Dims Dims::joined(const Dims& tail) const {
  Dims dims = *this;
  for (const int64_t value : tail) dims.push_back(value);
  return dims;
}

void Dims::throw_too_many() { fail("a tensor can have at most {} axes", kMaxRank); }

std::string to_string(const Dims& dims) {
  std::string text = "[";
  for (int64_t i = 0; i < dims.size(); ++i) text += (i > 0 ? ", " : "") + std::to_string(dims[i]);
  return text + "]";
}

std::ostream& operator<<(std::ostream& stream, const Dims& dims) {
  return stream << to_string(dims);
}

int64_t normalize_axis(std::string_view op, int64_t axis, int64_t rank) {
  check(axis >= -rank && axis < rank, "{}: axis {} is out of range for {} axes", op, axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Dims normalize_axes(std::string_view op, const Dims& axes, int64_t rank) {
  Dims normalized;
  for (const int64_t given : axes) {
    const int64_t axis = normalize_axis(op, given, rank);
    check(!normalized.contains(axis), "{}: axis {} appears twice in {}", op, axis, axes);
    normalized.push_back(axis);
  }
  return normalized;
}

Shape broadcast_shapes(std::string_view op, const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  const int64_t extra = result.size() - shorter.size();
  for (int64_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = result[extra + i];
    check(size == shorter[i] || size == 1 || shorter[i] == 1,
          "{}: shapes {} and {} do not broadcast", op, a, b);
    if (size == 1) size = shorter[i];
  }
  return result;
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  const int64_t extra = to.size() - from.size();
  if (extra < 0) return false;
  for (int64_t i = 0; i < from.size(); ++i) {
    if (from[i] != 1 && from[i] != to[extra + i]) return false;
  }
  return true;
}

void check_shape(const Shape& shape) {
  // Leaves room to multiply by an element size. Zeros are skipped so that strides fit too.
  constexpr int64_t kMaxElements = int64_t{1} << 56;
  int64_t count = 1;
  for (const int64_t size : shape) {
    check(size >= 0, "shape {} has a negative size", shape);
    const bool overflows = __builtin_mul_overflow(count, std::max<int64_t>(size, 1), &count);
    check(!overflows && count <= kMaxElements, "shape {} has too many elements", shape);
  }
}

}  // namespace spool
