#include <cmath>
#include <numbers>
#include <spool/nn/init.hpp>
#include <spool/nn/internal/init_support.hpp>

namespace spool::nn::init {
namespace {

// gain / sqrt(fan), for a fan that is `out_share` fan-out and otherwise fan-in.
double deviation(std::string_view name, const Tensor& weight, double gain, double out_share) {
  check_weight(name, weight, gain);
  if (weight.numel() == 0) return 0;
  const auto count = static_cast<double>(weight.numel());
  const double fan_in = count / static_cast<double>(weight.size(0));
  const double fan_out = count / static_cast<double>(weight.size(1));
  return gain / std::sqrt(std::lerp(fan_in, fan_out, out_share));
}

double kaiming_deviation(std::string_view name, const Tensor& weight,
                         const KaimingOptions& options) {
  return deviation(name, weight, calculate_gain(options.nonlinearity, options.a),
                   options.mode == FanMode::FanOut ? 1 : 0);
}

Tensor uniform_with_deviation(const Tensor& weight, double std) {
  return uniform(weight, -std::numbers::sqrt3 * std, std::numbers::sqrt3 * std);
}

}  // namespace

Tensor constant(const Tensor& tensor, double value) {
  return overwrite("init::constant", tensor, value);
}

Tensor uniform(const Tensor& tensor, double a, double b) {
  check(a <= b && std::isfinite(b - a), "init::uniform: [{}, {}] is not a finite range", a, b);
  return overwrite("init::uniform", tensor, rand(tensor.shape(), drawn_for(tensor)) * (b - a) + a);
}

Tensor normal(const Tensor& tensor, double mean, double std) {
  check(std >= 0, "init::normal: std is {}, but must be at least 0", std);
  return overwrite("init::normal", tensor, randn(tensor.shape(), drawn_for(tensor)) * std + mean);
}

Tensor trunc_normal(const Tensor& tensor, double mean, double std, double a, double b) {
  check(std > 0, "init::trunc_normal: std is {}, but must be above 0", std);
  check(a < b, "init::trunc_normal: the range [{}, {}] is empty", a, b);
  const Tensor standard =
      truncated_normal(tensor.shape(), (a - mean) / std, (b - mean) / std, drawn_for(tensor));
  // Scaling back can round a value past a bound.
  return overwrite("init::trunc_normal", tensor, clamp(standard * std + mean, a, b));
}

double calculate_gain(Nonlinearity nonlinearity, double negative_slope) {
  switch (nonlinearity) {
    case Nonlinearity::Tanh: return 5.0 / 3;
    case Nonlinearity::ReLU: return std::numbers::sqrt2;
    case Nonlinearity::LeakyReLU: return std::sqrt(2 / (1 + negative_slope * negative_slope));
    case Nonlinearity::SELU: return 0.75;
    default: return 1;
  }
}

Tensor xavier_uniform(const Tensor& weight, double gain) {
  return uniform_with_deviation(weight, deviation("init::xavier_uniform", weight, gain, 0.5));
}

Tensor xavier_normal(const Tensor& weight, double gain) {
  return normal(weight, 0, deviation("init::xavier_normal", weight, gain, 0.5));
}

Tensor kaiming_uniform(const Tensor& weight, const KaimingOptions& options) {
  return uniform_with_deviation(weight,
                                kaiming_deviation("init::kaiming_uniform", weight, options));
}

Tensor kaiming_normal(const Tensor& weight, const KaimingOptions& options) {
  return normal(weight, 0, kaiming_deviation("init::kaiming_normal", weight, options));
}

Tensor lecun_uniform(const Tensor& weight) {
  return uniform_with_deviation(weight, deviation("init::lecun_uniform", weight, 1, 0));
}

Tensor lecun_normal(const Tensor& weight) {
  return normal(weight, 0, deviation("init::lecun_normal", weight, 1, 0));
}

}  // namespace spool::nn::init
