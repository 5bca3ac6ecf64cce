#include <charconv>
#include <cmath>
#include <spool/core/internal/check.hpp>
#include <spool/ops/internal/element_text.hpp>

namespace spool {
namespace {

using Texts = std::vector<std::string>;

constexpr int kMostDecimals = 8;

double rounded_to(DType dtype, double value) {
  if (dtype == DType::Float16) return Float16(static_cast<float>(value));
  if (dtype == DType::BFloat16) return BFloat16(static_cast<float>(value));
  return dtype == DType::Float32 ? static_cast<float>(value) : value;
}

// From where on positional notation would show more digits than `dtype` has.
double positional_limit(DType dtype, double for_float64) {
  if (dtype == DType::Float64) return for_float64;
  return dtype == DType::Float32 ? 1e6 : 1e3;
}

// A finite number in the three parts that line up separately: "-1", "25", "e+07".
struct Digits {
  Digits(double value, bool scientific, int decimals) {
    const std::string text = format_message(scientific ? "{:.{}e}" : "{:.{}f}", value, decimals);
    const std::size_t end = std::min(text.find('e'), text.size());
    const std::size_t point = std::min(text.find('.'), end);
    whole = text.substr(0, point);
    if (point < end) fraction = text.substr(point + 1, end - point - 1);
    exponent = text.substr(end);
  }

  std::string whole, fraction, exponent;
};

// The fewest digits that tell `value` from every other number of its dtype, or at `most` so many
// decimals.
Digits shortest(double value, DType dtype, bool scientific, int most = 20) {
  for (int decimals = 0;; ++decimals) {
    Digits digits(value, scientific, decimals);
    const std::string text = digits.whole + "." + digits.fraction + digits.exponent;
    double read = 0;
    std::from_chars(text.data(), text.data() + text.size(), read);
    if (rounded_to(dtype, read) != value && decimals < most) continue;
    digits.fraction.erase(digits.fraction.find_last_not_of('0') + 1);
    return digits;
  }
}

std::string special_text(double value) {
  if (std::isnan(value)) return "nan";
  return value < 0 ? "-inf" : "inf";
}

std::string with_sign(const std::string& text) { return text[0] == '-' ? text : "+" + text; }

// `suffix` follows a whole number in positional notation.
std::string real_text(double value, DType dtype, std::string_view suffix) {
  if (!std::isfinite(value)) return special_text(value);
  const double size = std::abs(value);
  const bool scientific = size != 0 && (size < 1e-4 || size >= positional_limit(dtype, 1e16));
  const Digits digits = shortest(value, dtype, scientific);
  if (!digits.fraction.empty()) return digits.whole + "." + digits.fraction + digits.exponent;
  return digits.whole + (scientific ? digits.exponent : std::string(suffix));
}

Texts right_aligned(Texts texts, std::size_t width = 0) {
  for (const std::string& text : texts) width = std::max(width, text.size());
  for (std::string& text : texts) text.insert(0, width - text.size(), ' ');
  return texts;
}

bool needs_exponents(const std::vector<double>& values, DType dtype) {
  double least = INFINITY;
  double most = 0;
  for (const double value : values) {
    if (value == 0 || !std::isfinite(value)) continue;
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
  }
  return most >= positional_limit(dtype, 1e8) || least < rounded_to(dtype, 1e-4) ||
         rounded_to(dtype, most / least) > 1000;
}

Texts real_texts(const std::vector<double>& values, DType dtype, bool always_signed) {
  const bool scientific = needs_exponents(values, dtype);
  std::size_t decimals = 0;
  std::size_t exponent_width = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    const Digits digits = shortest(value, dtype, scientific, kMostDecimals);
    decimals = std::max(decimals, digits.fraction.size());
    exponent_width = std::max(exponent_width, digits.exponent.size());
  }
  const auto finite_text = [&](double value) {
    Digits digits = scientific ? Digits(value, true, static_cast<int>(decimals))
                               : shortest(value, dtype, false, kMostDecimals);
    digits.fraction.resize(decimals, ' ');
    if (scientific) digits.exponent.insert(2, exponent_width - digits.exponent.size(), '0');
    return digits.whole + "." + digits.fraction + digits.exponent;
  };
  Texts texts;
  for (const double value : values) {
    const std::string text = std::isfinite(value) ? finite_text(value) : special_text(value);
    texts.push_back(always_signed ? with_sign(text) : text);
  }
  return right_aligned(std::move(texts));
}

Texts complex_texts(const std::vector<Complex64>& values) {
  std::vector<double> reals;
  std::vector<double> imaginaries;
  for (const Complex64 value : values) {
    reals.push_back(value.real());
    imaginaries.push_back(value.imag());
  }
  Texts texts = real_texts(reals, DType::Float32, false);
  Texts tails = real_texts(imaginaries, DType::Float32, true);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    texts[i] += tails[i].insert(tails[i].find_last_not_of(' ') + 1, 1, 'j');
  }
  return texts;
}

// In quotes and with escapes, as Python writes it.
std::string as_literal(const std::string& text) {
  const char quote = text.contains('\'') && !text.contains('"') ? '"' : '\'';
  std::string result(1, quote);
  for (const char c : text) {
    const auto byte = static_cast<uint8_t>(c);
    if (c == quote || c == '\\') {
      result += {'\\', c};
    } else if (const std::size_t i = std::string_view("\t\n\r").find(c); i != std::string::npos) {
      result += {'\\', "tnr"[i]};
    } else if (byte < 0x20 || byte == 0x7F) {
      result += format_message("\\x{:02x}", int{byte});
    } else {
      result += c;
    }
  }
  return result + quote;
}

}  // namespace

std::string scalar_text(const Tensor& x) {
  if (x.dtype() == DType::String) return x.item<std::string>();
  if (x.dtype() == DType::Bool) return x.item<bool>() ? "True" : "False";
  if (is_integer(x.dtype())) return std::to_string(x.item<int64_t>());
  if (is_floating(x.dtype())) return real_text(x.item<double>(), x.dtype(), ".0");
  const auto value = x.item<Complex64>();
  std::string imaginary = real_text(value.imag(), DType::Float32, "") + "j";
  if (value.real() == 0 && !std::signbit(value.real())) return imaginary;
  return format_message("({}{})", real_text(value.real(), DType::Float32, ""),
                        with_sign(imaginary));
}

std::vector<std::string> column_texts(const Tensor& x) {
  if (x.dtype() == DType::Complex64) return complex_texts(x.to_vector<Complex64>());
  if (is_floating(x.dtype())) return real_texts(x.to_vector<double>(), x.dtype(), false);
  Texts texts;
  if (x.dtype() == DType::String) {
    for (const std::string& text : x.to_vector<std::string>()) texts.push_back(as_literal(text));
    return texts;
  }
  const bool is_bool = x.dtype() == DType::Bool;
  for (const int64_t value : x.to_vector<int64_t>()) {
    texts.push_back(is_bool ? (value != 0 ? "True" : "False") : std::to_string(value));
  }
  return right_aligned(std::move(texts), is_bool ? std::string_view("False").size() : 0);
}

}  // namespace spool
