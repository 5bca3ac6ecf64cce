#include <ostream>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

constexpr int64_t kMostInFull = 1000;
constexpr int64_t kEdgeItems = 3;

std::string element_text(const Tensor& x) {
  if (x.dtype() == DType::Bool) return x.item<bool>() ? "True" : "False";
  if (is_integer(x.dtype())) return std::to_string(x.item<int64_t>());
  if (is_floating(x.dtype())) return format_message("{:g}", x.item<double>());
  return format_message("{:g}{:+g}j", x.item<Complex64>().real(), x.item<Complex64>().imag());
}

void print(std::ostream& stream, const Array& x, int64_t depth, bool elide) {
  if (x.dim() == 0) {
    stream << element_text(Tensor(x));
    return;
  }
  const std::string separator =
      std::string(x.dim() - 1, '\n') + std::string(x.dim() > 1 ? depth + 1 : 1, ' ');
  stream << '[';
  for (int64_t i = 0; i < x.size(0); ++i) {
    if (i > 0) stream << separator;
    if (elide && i == kEdgeItems && x.size(0) > 2 * kEdgeItems) {
      stream << "..." << separator;
      i = x.size(0) - kEdgeItems;
    }
    print(stream, x.selected(0, i), depth + 1, elide);
  }
  stream << ']';
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Tensor& x) {
  if (!x.defined()) return stream << "undefined";
  if (x.numel() == 0) return stream << "[]";
  print(stream, x.array(), 0, x.numel() > kMostInFull);
  return stream;
}

}  // namespace spool
