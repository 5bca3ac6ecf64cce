#pragma once

#include <concepts>
#include <format>
#include <iosfwd>
#include <spool/autograd/tensor.hpp>
#include <string>
#include <string_view>

namespace spool {

/// Prints `x` as NumPy's `print` does: in aligned columns, on lines of 75 characters, with at most
/// 8 decimals. Past 1,000 elements, only the ends of each axis show.
std::ostream& operator<<(std::ostream& stream, const Tensor& x);

namespace detail {
std::string printed(const Tensor& x);
}  // namespace detail

}  // namespace spool

/// For std::format and std::println, `{}` is the same text, and `{:>20}` pads it. A format with a
/// precision or a floating-point type, as in `{:.4f}`, is for a tensor of one element.
template <std::derived_from<spool::Tensor> T>
struct std::formatter<T> {  // NOLINT(bugprone-std-namespace-modification)
  /// Reads what follows the colon.
  constexpr auto parse(std::format_parse_context& context) {
    int depth = 0;  // A width or a precision may be an argument, in braces of its own.
    for (const char c : context) {
      depth += c == '{' ? 1 : c == '}' ? -1 : 0;
      if (depth < 0) break;
      // What comes before an alignment is the fill.
      is_number_ = !std::string_view("<^>").contains(c) &&
                   (is_number_ || std::string_view(".aAeEfFgG").contains(c));
    }
    return is_number_ ? number_.parse(context) : text_.parse(context);
  }
  /// Writes `x`.
  auto format(const spool::Tensor& x, auto& context) const {
    return is_number_ ? number_.format(x.item(), context)
                      : text_.format(spool::detail::printed(x), context);
  }

 private:
  std::formatter<double> number_;
  std::formatter<std::string_view> text_;
  bool is_number_ = false;
};
