#pragma once

// Discrete Fourier transforms along one axis, in O(n log n) for any length. Given `n`, the input is
// first cut or padded with zeros to fit it. Spectra are complex64 and signals float32.

#include <optional>
#include <spool/autograd/tensor.hpp>

namespace spool {

/// Which direction divides by n. Ortho has each divide by its square root.
enum class FftNorm : std::uint8_t { Backward, Forward, Ortho };

/// The spectrum of a real or complex signal.
Tensor fft(const Tensor& x, std::optional<int64_t> n = {}, int64_t dim = -1,
           FftNorm norm = FftNorm::Backward);
/// The inverse of fft().
Tensor ifft(const Tensor& x, std::optional<int64_t> n = {}, int64_t dim = -1,
            FftNorm norm = FftNorm::Backward);

/// The first n / 2 + 1 frequencies of a real signal. The rest are their conjugates.
Tensor rfft(const Tensor& x, std::optional<int64_t> n = {}, int64_t dim = -1,
            FftNorm norm = FftNorm::Backward);
/// The inverse of rfft(): a real signal of length `n`, by default 2 * (x.size(dim) - 1).
Tensor irfft(const Tensor& x, std::optional<int64_t> n = {}, int64_t dim = -1,
             FftNorm norm = FftNorm::Backward);

}  // namespace spool
