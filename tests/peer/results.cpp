#include "peer/results.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <cmath>
#include <spool/ops/ops.hpp>
#include <stdexcept>

namespace spool::test {
namespace {

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) throw std::runtime_error("cannot open " + path.string());
  }

  bool at_end() { return gzungetc(gzgetc(file_.get()), file_.get()) < 0; }

  template <class T>
  T number() {
    T value{};
    read(&value, sizeof value);
    return value;
  }

  std::string text() {
    std::string text(number<uint8_t>(), ' ');
    read(text.data(), text.size());
    return text;
  }

  Tensor tensor() {
    const std::string dtype_name = text();
    if (dtype_name.empty()) return {};
    Shape shape = Shape::filled(number<uint8_t>(), 0);
    for (int64_t& size : shape) size = number<int32_t>();
    const Array array = Array::empty(shape, dtype_named(dtype_name));
    read(array.data(), array.numel() * size_of(array.dtype()));
    return Tensor(array);
  }

  PeerResult result() { return {tensor(), number<double>(), number<double>(), number<bool>()}; }

 private:
  static DType dtype_named(const std::string& name) {
    for (const DType dtype : {DType::Bool, DType::UInt8, DType::Int32, DType::Int64, DType::Float16,
                              DType::BFloat16, DType::Float32, DType::Float64, DType::Complex64}) {
      if (to_string(dtype) == name) return dtype;
    }
    throw std::runtime_error("Spool has no " + name);
  }

  void read(void* to, std::size_t bytes) {
    if (gzfread(to, 1, bytes, file_.get()) != bytes) throw std::runtime_error("truncated results");
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

bool agree(int64_t a, int64_t b, const PeerResult& /*bounds*/) { return a == b; }

bool agree(double a, double b, const PeerResult& bounds) {
  if (a == b) return !bounds.signed_zeros || std::signbit(a) == std::signbit(b);
  if (!std::isfinite(a) || !std::isfinite(b)) return std::isnan(a) && std::isnan(b);
  return std::abs(a - b) <= bounds.tolerance * std::abs(b) + bounds.tolerance * bounds.scale;
}

// Either part may err in proportion to the whole number's magnitude.
bool agree(Complex64 a, Complex64 b, const PeerResult& bounds) {
  const double magnitude = std::abs(std::complex<double>(b));
  const PeerResult parts{
      {}, bounds.tolerance, bounds.scale + (std::isfinite(magnitude) ? magnitude : 0)};
  return agree(double{a.real()}, double{b.real()}, parts) &&
         agree(double{a.imag()}, double{b.imag()}, parts);
}

std::string shown(auto value) { return fmt::format("{}", value); }
std::string shown(Complex64 value) { return fmt::format("({}, {})", value.real(), value.imag()); }

template <class T>
std::string first_difference(const Tensor& actual, const PeerResult& expected) {
  const std::vector<T> got = actual.to_vector<T>();
  const std::vector<T> wanted = expected.value.to_vector<T>();
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (agree(got[i], wanted[i], expected)) continue;
    return fmt::format("element {} is {}, not {} (tolerance {:.2g}, scale {:.2g})", i,
                       shown(got[i]), shown(wanted[i]), expected.tolerance, expected.scale);
  }
  return {};
}

std::string type_of(const Tensor& x) {
  return x.defined() ? std::string(to_string(x.dtype())) + to_string(x.shape()) : "undefined";
}

}  // namespace

std::vector<PeerCase> read_peer_cases(const std::filesystem::path& path) {
  std::vector<PeerCase> cases;
  for (Reader reader(path); !reader.at_end();) {
    PeerCase& each = cases.emplace_back();
    each.op = reader.text();
    each.note = reader.text();
    const int arguments = reader.number<uint8_t>();
    const int outputs = reader.number<uint8_t>();
    for (int i = 0; i < outputs; ++i) {
      each.outputs.push_back(reader.result());
      each.upstream.push_back(reader.tensor());
    }
    for (int i = 0; i < arguments; ++i) {
      each.arguments.push_back(reader.tensor());
      each.gradients.push_back(reader.result());
      each.note += ", " + type_of(each.arguments.back());
    }
  }
  return cases;
}

std::string difference(const Tensor& actual, const PeerResult& expected) {
  if (type_of(actual) != type_of(expected.value)) {
    return "it is " + type_of(actual) + ", not " + type_of(expected.value);
  }
  if (actual.dtype() == DType::Complex64) return first_difference<Complex64>(actual, expected);
  return is_floating(actual.dtype()) ? first_difference<double>(actual, expected)
                                     : first_difference<int64_t>(actual, expected);
}

}  // namespace spool::test
