#include <bit>
#include <numbers>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/fourier.hpp>
#include <spool/kernels/product/index_space.hpp>
#include <unsupported/Eigen/FFT>

namespace spool::kernels {
namespace {

using Complex = std::complex<double>;
using Signal = std::vector<Complex>;

// Eigen takes time in proportion to a length's prime factors.
bool has_large_factor(int64_t n) {
  constexpr int64_t kLargestDirectFactor = 31;
  for (int64_t factor = 2; factor <= kLargestDirectFactor; ++factor) {
    while (n % factor == 0) n /= factor;
  }
  return n > 1;
}

// The forward transform of one length. It holds working memory, so each thread needs its own.
class Plan {
 public:
  explicit Plan(int64_t length) : length_(length), result_(length) {
    if (!has_large_factor(length)) return;
    // Bluestein: as 2jk = j^2 + k^2 - (k - j)^2, the transform is a convolution with a chirp,
    // and a convolution can be padded to a power of two.
    const auto padded = static_cast<int64_t>(std::bit_ceil<std::uint64_t>(2 * length - 1));
    Signal filter(padded);
    for (int64_t k = 0; k < length; ++k) {
      const double turns = static_cast<double>(k * k % (2 * length)) / static_cast<double>(length);
      chirp_.push_back(std::polar(1.0, -std::numbers::pi * turns));
      filter[k] = filter[(padded - k) % padded] =
          std::conj(chirp_[k]) / static_cast<double>(padded);
    }
    result_.resize(padded);
    run_eigen(filter);
    filter_spectrum_ = result_;
  }

  int64_t length() const { return length_; }

  // Overwrites `x`, which is padded with zeros. The result lasts until the next call.
  const Signal& transform(Signal& x) {
    x.resize(result_.size());
    if (chirp_.empty()) return run_eigen(x);
    for (int64_t k = 0; k < length_; ++k) x[k] *= chirp_[k];
    run_eigen(x);
    for (std::size_t k = 0; k < x.size(); ++k) x[k] = std::conj(result_[k] * filter_spectrum_[k]);
    run_eigen(x);
    for (int64_t k = 0; k < length_; ++k) result_[k] = std::conj(result_[k]) * chirp_[k];
    return result_;
  }

  // A real signal takes Eigen half the work.
  const Signal& transform(std::vector<double>& x) {
    x.resize(length_);
    if (chirp_.empty()) return run_eigen(x);
    Signal complex(x.begin(), x.end());
    return transform(complex);
  }

 private:
  template <class T>
  const Signal& run_eigen(const std::vector<T>& x) {
    if (x.size() == 1) return result_ = {x[0]};  // Eigen cannot factor one.
    eigen_.fwd(result_.data(), x.data(), std::ssize(x));
    return result_;
  }

  int64_t length_;
  Signal result_, chirp_, filter_spectrum_;
  Eigen::FFT<double> eigen_;
};

// Planning costs several transforms, so each thread keeps its last plan unless that is large.
std::shared_ptr<Plan> plan_for(int64_t length) {
  constexpr int64_t kLongestKept = 1 << 16;
  thread_local std::shared_ptr<Plan> kept;
  if (length > kLongestKept) return std::make_shared<Plan>(length);
  if (kept == nullptr || kept->length() != length) kept = std::make_shared<Plan>(length);
  return kept;
}

template <class In, class Wide>
void transform_rows(const Array& y, const Array& x, const Fourier& transform) {
  const int64_t last = x.dim() - 1;
  const IndexSpace x_rows(x.shape().erased(last), x.strides());
  const IndexSpace y_rows(y.shape().erased(last), y.strides());
  const int64_t length = transform.length;
  const int64_t grain = std::max<int64_t>(grain_for(32 * length), 4);
  parallel_for(x_rows.size(), grain, [&](int64_t begin, int64_t end) {
    const std::shared_ptr<Plan> plan = plan_for(length);
    std::vector<Wide> signal;
    for (int64_t row = begin; row < end; ++row) {
      const In* in = x.data<In>() + x_rows.offset(row);
      signal.resize(x.size(last));
      for (int64_t i = 0; i < x.size(last); ++i) signal[i] = in[i * x.stride(last)];
      const Signal& spectrum = plan->transform(signal);
      Complex64* out = y.data<Complex64>() + y_rows.offset(row);
      for (int64_t i = 0; i < y.size(last); ++i) {
        // The inverse is the forward transform at the opposite frequency.
        const int64_t frequency = transform.inverse && i > 0 ? length - i : i;
        out[i * y.stride(last)] = Complex64(spectrum[frequency] * transform.scale);
      }
    }
  });
}

}  // namespace

void fourier(const Array& y, const Array& x, const Fourier& transform) {
  if (x.dtype() == DType::Float32) return transform_rows<float, double>(y, x, transform);
  transform_rows<Complex64, Complex>(y, x, transform);
}

}  // namespace spool::kernels
