#include <cmath>
#include <spool/core/internal/function_ref.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/random.hpp>
#include <spool/kernels/sampling.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

using Fill = FunctionRef<void(const Array&, RandomStream)>;

struct Draw final : Function {
  Draw(std::string_view name, const Shape& shape, DType dtype, Generator* generator, Fill fill)
      : Function(name), shape(shape), dtype(dtype), generator(generator), fill(fill) {}
  Tensors forward(const Tensors& /*in*/) override {
    const Tensor values(checked_empty(name(), shape, kernels::compute_type(dtype)));
    fill(values.array(), (generator != nullptr ? *generator : default_generator()).next());
    return {cast(values, dtype)};
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }

  Shape shape;
  DType dtype;
  Generator* generator;
  Fill fill;
};

Tensor draw_reals(std::string_view op, const Shape& shape, const RandomOptions& options,
                  Fill fill) {
  check(is_floating(options.dtype), "{}: cannot draw {} numbers", op, options.dtype);
  return apply<Draw>({}, op, shape, options.dtype, options.generator, fill);
}

// Whether `dtype` holds `value` and every integer nearer to zero.
bool holds(DType dtype, int64_t value) {
  const auto within = [&](int64_t low, int64_t high) { return value >= low && value <= high; };
  const auto within_digits = [&](int bits) { return within(-(1LL << bits), 1LL << bits); };
  switch (dtype) {
    case DType::Bool: return within(0, 1);
    case DType::UInt8: return within(0, UINT8_MAX);
    case DType::Int32: return within(INT32_MIN, INT32_MAX);
    case DType::Int64: return true;
    case DType::Float16: return within_digits(11);
    case DType::BFloat16: return within_digits(8);
    case DType::Float32: return within_digits(24);
    case DType::Float64: return within_digits(53);
    default: return false;
  }
}

Tensor draw_integers(std::string_view op, int64_t low, int64_t high, const Shape& shape,
                     const RandomIntegerOptions& options, Fill fill) {
  check(holds(options.dtype, low) && holds(options.dtype, std::max(low, high - 1)),
        "{}: {} cannot hold every integer in [{}, {})", op, options.dtype, low, high);
  return cast(apply<Draw>({}, op, shape, DType::Int64, options.generator, fill), options.dtype);
}

// Throws unless each row of the contiguous float64 `weights` gives `needed` classes a chance.
void check_weights(const Array& weights, int64_t needed) {
  const int64_t classes = weights.shape().back();
  for (int64_t row = 0; row < weights.numel() / classes; ++row) {
    int64_t possible = 0;
    for (const double weight : std::span(weights.data<double>() + row * classes, classes)) {
      check(weight >= 0 && std::isfinite(weight),
            "multinomial: the weight {} is negative or not finite", weight);
      possible += static_cast<int64_t>(weight > 0);
    }
    check(possible >= needed, "multinomial: row {} has {} positive weights, but needs {}", row,
          possible, needed);
  }
}

}  // namespace

Tensor rand(const Shape& shape, const RandomOptions& options) {
  // Rounding to 16 bits must not carry a number up to one.
  const double high = size_of(options.dtype) > 2        ? 1
                      : options.dtype == DType::Float16 ? 1 - 0x1p-12
                                                        : 1 - 0x1p-9;
  return draw_reals("rand", shape, options, [high](const Array& out, RandomStream stream) {
    kernels::fill_uniform(out, 0, high, stream);
  });
}

Tensor randn(const Shape& shape, const RandomOptions& options) {
  return draw_reals("randn", shape, options, [](const Array& out, RandomStream stream) {
    kernels::fill_normal(out, 0, 1, stream);
  });
}

Tensor rand_like(const Tensor& x, Generator* generator) {
  check_floating("rand_like", x);
  return rand(x.shape(), {generator, x.dtype()});
}

Tensor randn_like(const Tensor& x, Generator* generator) {
  check_floating("randn_like", x);
  return randn(x.shape(), {generator, x.dtype()});
}

Tensor truncated_normal(const Shape& shape, double low, double high, const RandomOptions& options) {
  check(low < high, "truncated_normal: the range [{}, {}] is empty", low, high);
  check(low < kernels::kFarthestTail && high > -kernels::kFarthestTail,
        "truncated_normal: the range [{}, {}] must come within {} of zero", low, high,
        kernels::kFarthestTail);
  return draw_reals("truncated_normal", shape, options, [&](const Array& out, RandomStream stream) {
    kernels::fill_truncated_normal(out, low, high, stream);
  });
}

Tensor truncated_normal(const Shape& shape, const RandomOptions& options) {
  return truncated_normal(shape, -2, 2, options);
}

Tensor randint(int64_t low, int64_t high, const Shape& shape, const RandomIntegerOptions& options) {
  check(low < high, "randint: the range [{}, {}) is empty", low, high);
  return draw_integers("randint", low, high, shape, options,
                       [&](const Array& out, RandomStream stream) {
                         kernels::fill_integers(out, low, high, stream);
                       });
}

Tensor randperm(int64_t count, const RandomIntegerOptions& options) {
  check(count >= 0, "randperm: the count {} is negative", count);
  return draw_integers(
      "randperm", 0, count, {count}, options,
      [](const Array& out, RandomStream stream) { kernels::fill_permutation(out, stream); });
}

Tensor bernoulli(const Tensor& p, Generator* generator) {
  check_floating("bernoulli", p);
  const Tensor chances = widened(detach(p));
  if (p.numel() > 0) {
    for (const double extreme : {min(chances).item<double>(), max(chances).item<double>()}) {
      check(extreme >= 0 && extreme <= 1, "bernoulli: the probability {} is not between 0 and 1",
            extreme);
    }
  }
  const RandomOptions options{.generator = generator, .dtype = chances.dtype()};
  const Tensor draws =
      draw_reals("bernoulli", p.shape(), options,
                 [](const Array& out, auto stream) { kernels::fill_uniform(out, 0, 1, stream); });
  return cast(draws < chances, p.dtype());
}

Tensor multinomial(const Tensor& weights, int64_t num_samples, bool replacement,
                   Generator* generator) {
  check_floating("multinomial", weights);
  check((weights.dim() == 1 || weights.dim() == 2) && weights.size(-1) > 0,
        "multinomial: the weights have shape {}, not [classes] or [rows, classes]",
        weights.shape());
  check(num_samples > 0, "multinomial: the number of samples, {}, is not positive", num_samples);
  const Array rows =
      kernels::with_layout(weights.array(), contiguous_strides(weights.shape()), DType::Float64);
  check_weights(rows, replacement ? 1 : num_samples);
  const auto draw = [&](const Array& out, RandomStream stream) {
    kernels::fill_classes(out, rows, replacement, stream);
  };
  return apply<Draw>({}, "multinomial", weights.shape().replaced(weights.dim() - 1, num_samples),
                     DType::Int64, generator, draw);
}

}  // namespace spool
