#include <cmath>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/fourier/fourier.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

// The first `outputs` values of a transform, as `dtype`: a real one takes the real parts. With
// that and the padding of its input, the adjoint is the same op in the other direction.
struct Fourier final : Function {
  Fourier(std::string_view name, const kernels::Fourier& transform, int64_t dim, int64_t outputs,
          DType dtype)
      : Function(name), transform(transform), dim(dim), outputs(outputs), dtype(dtype) {}
  Tensors forward(const Tensors& in) override {
    const Shape shape = in[0].shape().replaced(dim, outputs);
    if (in[0].numel() == 0 || outputs == 0) return {zeros(shape, dtype)};
    const Array x = kernels::with_dtype(
        in[0].array(), in[0].dtype() == DType::Complex64 ? DType::Complex64 : DType::Float32);
    const Array y = Array::empty(shape, dtype == DType::Complex64 ? dtype : DType::Float32);
    const int64_t last = x.dim() - 1;
    kernels::fourier(y.transposed(dim, last), x.transposed(dim, last), transform);
    return {Tensor(kernels::with_dtype(y, dtype))};
  }
  Tensors backward(const Tensors& grads) override {
    const kernels::Fourier adjoint{transform.length, !transform.inverse, transform.scale};
    return {apply<Fourier>({grads[0]}, name(), adjoint, dim, input_shape(0)[dim], input_dtype(0))};
  }
  Attributes attributes() const override {
    return {{"n", transform.length}, {"dim", dim}, {"scale", transform.scale}};
  }

  kernels::Fourier transform;
  int64_t dim, outputs;
  DType dtype;
};

int64_t axis_of(std::string_view op, const Tensor& x, int64_t dim) {
  check(x.dtype() != DType::String, "{}: is not defined for {}", op, x.dtype());
  return normalize_axis(op, dim, x.dim());
}

kernels::Fourier plan(std::string_view op, int64_t length, bool inverse, FftNorm norm) {
  check(length >= 1 && length <= kernels::kMaxFourierLength,
        "{}: the length {} must be between 1 and {}", op, length, kernels::kMaxFourierLength);
  const double share = 1 / static_cast<double>(length);
  if (norm == FftNorm::Ortho) return {length, inverse, std::sqrt(share)};
  return {length, inverse, inverse == (norm == FftNorm::Backward) ? share : 1};
}

Tensor at_most(const Tensor& x, int64_t dim, int64_t size) {
  return x.size(dim) > size ? slice(x, dim, 0, size) : x;
}

Tensor to_complex(std::string_view op, const Tensor& x, std::optional<int64_t> n, int64_t dim,
                  FftNorm norm, bool inverse, bool half) {
  dim = axis_of(op, x, dim);
  const kernels::Fourier transform = plan(op, n.value_or(x.size(dim)), inverse, norm);
  const int64_t length = transform.length;
  return apply<Fourier>({at_most(x, dim, length)}, op, transform, dim,
                        half ? length / 2 + 1 : length, DType::Complex64);
}

}  // namespace

Tensor fft(const Tensor& x, std::optional<int64_t> n, int64_t dim, FftNorm norm) {
  return to_complex("fft", x, n, dim, norm, false, false);
}

Tensor ifft(const Tensor& x, std::optional<int64_t> n, int64_t dim, FftNorm norm) {
  return to_complex("ifft", x, n, dim, norm, true, false);
}

Tensor rfft(const Tensor& x, std::optional<int64_t> n, int64_t dim, FftNorm norm) {
  check(x.dtype() != DType::Complex64, "rfft: needs a real tensor, not complex64; use fft()");
  return to_complex("rfft", x, n, dim, norm, false, true);
}

Tensor irfft(const Tensor& x, std::optional<int64_t> n, int64_t dim, FftNorm norm) {
  dim = axis_of("irfft", x, dim);
  const kernels::Fourier transform = plan("irfft", n.value_or(2 * (x.size(dim) - 1)), true, norm);
  const int64_t length = transform.length;
  const Tensor spectrum = at_most(x, dim, length / 2 + 1);
  // A frequency and its missing conjugate add up to twice its real part.
  std::vector<float> copies(spectrum.size(dim));
  for (int64_t k = 0; k < std::ssize(copies); ++k) copies[k] = k == 0 || 2 * k == length ? 1 : 2;
  const Shape along = Dims::filled(x.dim(), 1).replaced(dim, spectrum.size(dim));
  return apply<Fourier>({spectrum * tensor(copies, along)}, "irfft", transform, dim, length,
                        DType::Float32);
}

}  // namespace spool
