#include <cmath>
#include <numbers>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/random.hpp>
#include <spool/kernels/sampling.hpp>
#include <spool/kernels/sort.hpp>
#include <unsupported/Eigen/SpecialFunctions>

namespace spool::kernels {
namespace {

// Float64 numbers in (0, 1).
Array open_uniform(const Shape& shape, RandomStream stream) {
  Array draws = Array::empty(shape, DType::Float64);
  fill_uniform(draws, 0x1p-54, 1, stream);
  return draws;
}

// Every class waits for an exponential time whose rate is its weight; the first to arrive are
// drawn.
void fill_distinct_classes(const Array& out, const Array& weights, RandomStream stream) {
  const Array times = open_uniform(weights.shape(), stream);
  parallel_for(times.numel(), grain_for(32), [&](int64_t begin, int64_t end) {
    auto* time = times.data<double>();
    for (int64_t i = begin; i < end; ++i) {
      time[i] = std::log(-std::log(time[i])) - std::log(weights.data<double>()[i]);
    }
  });
  copy(out, sorted_positions(times, out.shape().back(), false));
}

}  // namespace

// Inverts the distribution function, on the negative side, where small tails keep their precision.
void fill_truncated_normal(const Array& out, double low, double high, RandomStream stream) {
  const double sign = low > -high ? -1 : 1;
  const auto mass_below = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
  const double first = mass_below(sign * low);
  const double width = mass_below(sign * high) - first;
  const double least = std::min(first, first + width);
  const Array draws = open_uniform(out.shape(), stream);
  parallel_for(draws.numel(), grain_for(32), [&](int64_t begin, int64_t end) {
    auto* values = draws.data<double>();
    for (int64_t i = begin; i < end; ++i) {
      const double mass = std::min(least + std::abs(width) * values[i], 1 - 0x1p-53);
      values[i] = std::clamp(sign * Eigen::numext::ndtri(mass), low, high);
    }
  });
  copy(out, draws);
}

void fill_classes(const Array& out, const Array& weights, bool replacement, RandomStream stream) {
  const int64_t classes = weights.shape().back();
  const int64_t samples = out.shape().back();
  if (!replacement && samples > 1) return fill_distinct_classes(out, weights, stream);

  const Array draws = open_uniform(out.shape(), stream);
  const Array running = Array::empty(weights.shape(), DType::Float64);
  const int64_t grain = grain_for(4 * classes + 32 * samples);
  parallel_for(out.numel() / samples, grain, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const double* weight = weights.data<double>() + row * classes;
      double* totals = running.data<double>() + row * classes;
      const double largest = *std::max_element(weight, weight + classes);  // Against overflow.
      double total = 0;
      for (int64_t i = 0; i < classes; ++i) totals[i] = total += weight[i] / largest;
      for (int64_t i = row * samples; i < (row + 1) * samples; ++i) {
        const double target = draws.data<double>()[i] * total;
        out.data<int64_t>()[i] = std::lower_bound(totals, totals + classes, target) - totals;
      }
    }
  });
}

}  // namespace spool::kernels
