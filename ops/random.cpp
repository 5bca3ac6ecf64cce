#include <spool/core/internal/function_ref.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/random.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

using Fill = FunctionRef<void(const Array&, RandomStream)>;

struct Draw final : Function {
  Draw(std::string_view name, const Shape& shape, DType dtype, Generator* generator, Fill fill)
      : Function(name), shape(shape), dtype(dtype), generator(generator), fill(fill) {}
  Tensors forward(const Tensors& /*in*/) override {
    const Tensor values = empty(shape, kernels::compute_type(dtype));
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

Tensor draw_integers(std::string_view op, const Shape& shape, const RandomIntegerOptions& options,
                     Fill fill) {
  return cast(apply<Draw>({}, op, shape, DType::Int64, options.generator, fill), options.dtype);
}

// The mask is never stored. It is a function of the stream and of positions in memory, so backward
// is the same op on a gradient with the same layout.
struct Dropout final : Function {
  Dropout(double p, RandomStream stream, const Strides& layout)
      : Function("dropout"), p(p), stream(stream), layout(layout) {}
  Tensors forward(const Tensors& in) override { return {masked(in[0], false)}; }
  Tensors backward(const Tensors& grads) override {
    return {is_grad_enabled() ? apply<Dropout>(grads, p, stream, layout) : masked(grads[0], true)};
  }
  Attributes attributes() const override { return {{"p", p}}; }

  Tensor masked(const Tensor& x, bool may_overwrite) const {
    const bool rearrange = !x.array().has_strides(layout);
    const Array out = may_overwrite && !rearrange ? reuse_or_empty_like(x, x.array())
                                                  : Array::empty(x.shape(), layout, x.dtype());
    if (rearrange) kernels::copy(out, x.array());
    kernels::dropout(out, rearrange ? out : x.array(), p, stream);
    return Tensor(out);
  }

  double p;
  RandomStream stream;
  Strides layout;
};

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

Tensor randint(int64_t low, int64_t high, const Shape& shape, const RandomIntegerOptions& options) {
  check(low < high, "randint: the range [{}, {}) is empty", low, high);
  return draw_integers("randint", shape, options, [&](const Array& out, RandomStream stream) {
    kernels::fill_integers(out, low, high, stream);
  });
}

Tensor randperm(int64_t count, const RandomIntegerOptions& options) {
  check(count >= 0, "randperm: the count {} is negative", count);
  return draw_integers("randperm", {count}, options, [](const Array& out, RandomStream stream) {
    kernels::fill_permutation(out, stream);
  });
}

Tensor dropout(const Tensor& x, double p, bool training) {
  check(p >= 0 && p <= 1, "dropout: the probability {} is not between 0 and 1", p);
  if (!training || p == 0) return x;
  check_floating("dropout", x);
  const Strides layout = x.array().is_dense() ? x.strides() : contiguous_strides(x.shape());
  return cast(apply<Dropout>({widened(x)}, p, default_generator().next(), layout), x.dtype());
}

}  // namespace spool
