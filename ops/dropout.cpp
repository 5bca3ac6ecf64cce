#include <spool/kernels/copy.hpp>
#include <spool/kernels/random.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

// The mask is a function of the stream and of positions in memory, so backward is the same op on a
// gradient with the same layout. Keeping it, at one bit an element, only saves drawing it again.
struct Dropout final : Function {
  Dropout(double p, RandomStream stream, const Strides& layout)
      : Function("dropout"), p(p), stream(stream), layout(layout) {}
  Tensors forward(const Tensors& in) override { return {masked(in[0], false)}; }
  Tensors backward(const Tensors& grads) override {
    return {is_grad_enabled() ? apply<Dropout>(grads, p, stream, layout) : masked(grads[0], true)};
  }
  Attributes attributes() const override { return {{"p", p}}; }

  Tensor masked(const Tensor& x, bool is_backward) {
    const bool rearrange = !x.array().has_strides(layout);
    const Array out = is_backward && !rearrange ? reuse_or_empty_like(x, x.array())
                                                : Array::empty(x.shape(), layout, x.dtype());
    if (rearrange) kernels::copy(out, x.array());
    const Array& in = rearrange ? out : x.array();
    if (is_backward) {
      kernels::repeat_dropout(out, in, p, saved_constant(0).array());
    } else {
      save(Tensor(kernels::dropout(out, in, p, stream, is_recorded())));
    }
    return Tensor(out);
  }

  double p;
  RandomStream stream;
  Strides layout;
};

}  // namespace

Tensor dropout(const Tensor& x, double p, bool training) {
  check(p >= 0 && p <= 1, "dropout: the probability {} is not between 0 and 1", p);
  if (!training || p == 0) return x;
  check_floating("dropout", x);
  const Strides layout = x.array().is_dense() ? x.strides() : contiguous_strides(x.shape());
  return cast(apply<Dropout>({widened(x)}, p, default_generator().next(), layout), x.dtype());
}

}  // namespace spool
