#include <fmt/ranges.h>

#include <charconv>
#include <optional>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/io/internal/npy_header.hpp>

namespace spool::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::uint32_t kMaxHeaderBytes = 65535;

// Each dtype's own code comes before any other that is loaded as it.
constexpr std::pair<std::string_view, Encoding> kCodes[] = {
    {"b1", {DType::Bool}},           {"u1", {DType::UInt8}},
    {"i4", {DType::Int32}},          {"i8", {DType::Int64}},
    {"f2", {DType::Float16}},        {"f4", {DType::Float32}},
    {"f8", {DType::Float64}},        {"c8", {DType::Complex64}},
    {"i1", {DType::Int32, 1}},       {"i2", {DType::Int32, 2}},
    {"u2", {DType::Int32, 2, true}}, {"u4", {DType::Int64, 4, true}},
    {"u8", {DType::Int64, 8, true}}};

Encoding encoding_of(std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  check(!code.starts_with('O'),
        "it holds pickled Python objects, which are code and are never loaded");
  for (auto [known, encoding] : kCodes) {
    encoding.big_endian = descr.starts_with('>');
    if (code == known) return encoding;
  }
  fail("Spool has no dtype for NumPy's '{}'; convert the array with astype", descr);
}

// Reads the Python literal {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Entry entry() {
    std::optional<Encoding> encoding;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    list("{", "}", [&] {
      const std::string_view key = text();
      require(accept(":"));
      if (key == "descr") {
        check(!accept("["), "it holds records; save each field as an array of its own");
        encoding = encoding_of(text());
      } else if (key == "fortran_order") {
        fortran_order = accept("True");
        require(*fortran_order || accept("False"));
      } else {
        require(key == "shape");
        shape.emplace();
        list("(", ")", [&] { shape->push_back(integer()); });
      }
    });
    skip_spaces();
    require(rest_.empty() && encoding && fortran_order && shape);
    check_shape(*shape);
    return {"", *encoding, *shape, 0, *fortran_order};
  }

 private:
  static void require(bool holds) { check(holds, "it is damaged: its header is not NumPy's"); }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void list(std::string_view open, std::string_view close, const auto& item) {
    require(accept(open));
    while (!accept(close)) {
      item();
      if (!accept(",")) return require(accept(close));
    }
  }

  std::string_view text() {
    const bool single = accept("'");
    require(single || accept("\""));
    const std::size_t end = rest_.find(single ? '\'' : '"');
    require(end != std::string_view::npos);
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  int64_t integer() {
    int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    require(error == std::errc());
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 wrote these.
    return value;
  }

  std::string_view rest_;
};

std::string header_for(const Shape& shape, DType dtype) {
  const auto* code = std::ranges::find(kCodes, dtype, [](auto x) { return x.second.dtype; });
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 size_of(dtype) == 1 ? '|' : '<', code->first,
                                 fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  constexpr int64_t kPrefixBytes = 10;
  const int64_t length = round_up(kPrefixBytes + std::ssize(text) + 1, 64) - kPrefixBytes;
  text.resize(length - 1, ' ');
  const std::string version_and_length{1, 0, static_cast<char>(length),
                                       static_cast<char>(length >> 8)};
  return std::string(kMagic) + version_and_length + text + '\n';
}

}  // namespace

void write_npy_array(std::streambuf& file, const Array& array) {
  const DType dtype = array.dtype() == DType::BFloat16 ? DType::Float32 : array.dtype();
  const std::string header = header_for(array.shape(), dtype);
  file.sputn(header.data(), std::ssize(header));
  write_elements(file, array, dtype);
}

Entry read_npy_header(Stream& stream) {
  std::string start(8, '\0');
  stream.read(start.data(), std::ssize(start));
  check(start.starts_with(kMagic), "it is not a .npy file");
  const int major = static_cast<uint8_t>(start[6]);
  const int minor = static_cast<uint8_t>(start[7]);
  check(major >= 1 && major <= 3 && minor == 0,
        "it has .npy version {}.{}, and Spool reads 1.0, 2.0 and 3.0", major, minor);

  std::uint32_t length = 0;
  const int64_t length_bytes = major == 1 ? 2 : 4;
  stream.read(&length, length_bytes);
  check(length <= kMaxHeaderBytes, "its header claims {} bytes, and the limit is {}", length,
        kMaxHeaderBytes);
  std::string text(length, '\0');
  stream.read(text.data(), length);
  Entry entry = Parser(text).entry();
  entry.position = std::ssize(start) + length_bytes + length;
  return entry;
}

}  // namespace spool::io
