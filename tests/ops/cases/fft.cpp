// The table asks for float64 precision, which complex64 has only for four whole numbers. Other
// lengths and the gradients are in linalg_test.cpp and in the comparison with PyTorch.

#include <numbers>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

using Complex = std::complex<double>;

// The real and then the imaginary parts of `scale` times the sum, over the first axis of x, of
// x[j] turned by `direction` * j * k quarters.
auto four_points(int64_t outputs, double direction, double scale) {
  return [=](const Refs& in) {
    return generate({2, outputs, in[0].shape[1]}, [&](const Index& i) {
      Complex sum;
      for (int64_t j = 0; j < std::min<int64_t>(in[0].shape[0], 4); ++j) {
        sum += in[0][{j, i[2]}] * std::polar(scale, direction * std::numbers::pi / 2 * j * i[1]);
      }
      return i[0] == 0 ? sum.real() : sum.imag();
    });
  };
}

void add(OpTable& table, const char* op, decltype(&fft) transform, FftNorm norm,
         const std::function<Ref(const Refs&)>& expected) {
  for (const Shape& shape : {Shape{4, 3}, Shape{3, 2}, Shape{6, 1}, Shape{4, 0}}) {
    table.add({op,
               to_string(shape),
               {integers(-9, 9, shape)},
               [=](const Inputs& in) {
                 const Tensor y = transform(in[0], 4, 0, norm);
                 return stack({real(y), imag(y)});
               },
               expected});
  }
}

void add_rows(OpTable& table) {
  add(table, "fft", fft, FftNorm::Backward, four_points(4, -1, 1));
  add(table, "ifft", ifft, FftNorm::Backward, four_points(4, 1, 0.25));
  add(table, "rfft", rfft, FftNorm::Ortho, four_points(3, -1, 0.5));
  table.add({"irfft",
             "undoes rfft",
             {integers(-9, 9, {3, 4})},
             [](const Inputs& in) { return irfft(rfft(in[0])); },
             [](const Refs& in) { return in[0]; }});

  table.add_error("fft", [] { fft(ones({3}), INT64_MAX); }, {"9223372036854775807"});
  table.add_error("ifft", [] { ifft(ones({3}), {}, 1); }, {"axis 1"});
  table.add_error("rfft", [] { rfft(ones({3}, DType::Complex64)); }, {"complex64"});
  table.add_error("irfft", [] { irfft(ones({1})); }, {"length 0"});
}

const OpFamily family("fft", add_rows);

}  // namespace
}  // namespace spool::test
