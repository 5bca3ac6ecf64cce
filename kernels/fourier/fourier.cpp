#include <bit>
#include <numbers>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/fourier/fourier.hpp>
#include <spool/kernels/fourier/passes.hpp>
#include <spool/kernels/plane.hpp>

namespace spool::kernels {
namespace {

bool has_large_factor(int64_t n) {
  for (int64_t factor = 2; factor <= kLargestRadix; ++factor) {
    while (n % factor == 0) n /= factor;
  }
  return n > 1;
}

std::complex<double> root_of_unity(int64_t power, int64_t order) {
  return std::polar(
      1.0, -2 * std::numbers::pi * static_cast<double>(power) / static_cast<double>(order));
}

// Two sets of signals, between which a transform moves back and forth.
struct Buffers {
  Buffers(int64_t length, int64_t width)
      : memory(Array::empty({2, 2 * length * width + kGap}, DType::Float32)),
        x(signals(0, length, width)),
        spare(signals(1, length, width)) {}

  Signals signals(int64_t index, int64_t length, int64_t width) const {
    float* re = memory.data<float>() + index * memory.stride(0);
    return width == 1 ? Signals{re, re + length, 1, 1} : Signals{re, re + width, width, 2 * width};
  }

  // Zeros the points of `x` from `first` to `last`.
  void clear(int64_t first, int64_t last) const {
    constexpr float kZero = 0;
    for (const float* part : {x.re, x.im}) {
      copy_plane(Plane::of(part + first * x.pitch, x.pitch), Plane::of(&kZero, 0, 0), last - first,
                 x.width);
    }
  }

  static constexpr int64_t kGap = 48;  // Keeps the two out of each other's cache sets.
  Array memory;
  Signals x, spare;
};

// The forward transform of one length.
class Plan {
 public:
  explicit Plan(int64_t length) : length_(length) {
    // Bluestein: as 2jk = j^2 + k^2 - (k - j)^2, the transform is a convolution with a chirp,
    // and a convolution can be padded to a power of two.
    const bool convolves = has_large_factor(length);
    const auto padded =
        convolves ? static_cast<int64_t>(std::bit_ceil<std::uint64_t>(2 * length - 1)) : length;
    const std::complex<double> step = root_of_unity(1, padded);
    std::complex<double> root;
    roots_.reserve(padded);
    for (int64_t k = 0; k < padded; ++k) {
      root = k % 64 == 0 ? root_of_unity(k, padded) : root * step;
      roots_.emplace_back(root);
    }
    if (!convolves) return;

    Buffers filter(padded, 1);
    filter.clear(0, padded);
    for (int64_t k = 0; k < length; ++k) {
      chirp_.emplace_back(root_of_unity(k * k % (2 * length), 2 * length));
      for (const int64_t at : {k, (padded - k) % padded}) {
        filter.x.re[at] = chirp_[k].real() / static_cast<float>(padded);
        filter.x.im[at] = -chirp_[k].imag() / static_cast<float>(padded);
      }
    }
    passes_.transform(filter.x, filter.spare, roots_);
    for (int64_t k = 0; k < padded; ++k) filter_.emplace_back(filter.x.re[k], filter.x.im[k]);
  }

  bool suits(int64_t length) const {
    return length == length_ && passes_.transform == Passes::current().transform;
  }
  /// The points that the buffers must hold, with zeros after the signal.
  int64_t padded_length() const { return std::ssize(roots_); }

  void run(Buffers& buffers, bool inverse) const {
    const auto turn_around = [&] {
      buffers.x = buffers.x.swapped();
      buffers.spare = buffers.spare.swapped();
    };
    if (inverse) turn_around();
    passes_.multiply(buffers.x, chirp_);
    passes_.transform(buffers.x, buffers.spare, roots_);
    if (!chirp_.empty()) {
      passes_.multiply(buffers.x, filter_);
      turn_around();
      passes_.transform(buffers.x, buffers.spare, roots_);
      turn_around();
      passes_.multiply(buffers.x, chirp_);
    }
    if (inverse) turn_around();
  }

 private:
  int64_t length_;
  Passes passes_ = Passes::current();
  std::vector<Complex64> roots_, chirp_, filter_;
};

// Planning costs several transforms, so each thread keeps its last plan unless that is large.
std::shared_ptr<const Plan> plan_for(int64_t length) {
  constexpr int64_t kLongestKept = 1 << 16;
  thread_local std::shared_ptr<const Plan> kept;
  if (length > kLongestKept) return std::make_shared<Plan>(length);
  if (kept == nullptr || !kept->suits(length)) kept = std::make_shared<Plan>(length);
  return kept;
}

// Calls `move(signals, matrix, points)` on planes of floats that between them pair the rows of the
// real or complex `matrix` from `row` on with `signals`.
void for_each_part(const Signals& signals, const Array& matrix, int64_t row, const auto& move) {
  const int64_t parts = matrix.dtype() == DType::Complex64 ? 2 : 1;
  const float* first = matrix.data<float>() + row * matrix.stride(0) * parts;
  const auto plane = [&](int64_t part, int64_t step) {
    return Plane::of(first + part, step, matrix.stride(0) * parts);
  };
  if (parts == 2 && signals.width > 1 && matrix.stride(1) == 1) {  // One transposition does both.
    return move(Plane::of(signals.re, signals.width), plane(0, 1), 2 * matrix.size(1));
  }
  for (int64_t part = 0; part < parts; ++part) {
    move(Plane::of(part == 0 ? signals.re : signals.im, signals.pitch),
         plane(part, matrix.stride(1) * parts), matrix.size(1));
  }
}

void transform_rows(const Array& y, const Array& x, const Fourier& transform) {
  const std::shared_ptr<const Plan> plan = plan_for(transform.length);
  const int64_t padded = plan->padded_length();
  const int64_t rows = x.size(0);
  // Side by side, every lane has work in every pass, but the signals must still fit the cache.
  const int64_t width = rows >= 4 && padded <= 4096 ? Passes::current().lanes : 1;
  const auto scale = static_cast<float>(transform.scale);
  parallel_evenly(ceil_div(rows, width), 16 * padded * width, [&](int64_t begin, int64_t end) {
    Buffers buffers(padded, width);
    for (int64_t row = begin * width; row < std::min(end * width, rows); row += width) {
      const int64_t count = std::min(width, rows - row);
      buffers.clear(x.dtype() == DType::Complex64 && count == width ? x.size(1) : 0, padded);
      for_each_part(buffers.x, x, row,
                    [&](const Plane& signals, const Plane& matrix, int64_t points) {
                      copy_plane(signals, matrix, points, count);
                    });
      plan->run(buffers, transform.inverse);
      if (scale != 1) {
        for (float& value : std::span(buffers.x.re, 2 * padded * width)) value *= scale;
      }
      for_each_part(buffers.x, y, row,
                    [&](const Plane& signals, const Plane& matrix, int64_t points) {
                      copy_plane(matrix, signals, points, count);
                    });
    }
  });
}

}  // namespace

void fourier(const Array& y, const Array& x, const Fourier& transform) {
  const int64_t rows = x.numel() / x.shape().back();
  const auto as_rows = [rows](const Array& array) {
    return array.reshaped({rows, array.shape().back()});
  };
  const Array in = as_rows(x) ? x : contiguous(x);
  const Array out = as_rows(y) ? y : Array::empty(y.shape(), y.dtype());
  transform_rows(*as_rows(out), *as_rows(in), transform);
  if (!out.shares_storage(y)) copy(y, out);
}

}  // namespace spool::kernels
