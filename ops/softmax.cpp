#include <spool/kernels/copy.hpp>
#include <spool/kernels/softmax.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

struct Softmax final : Function {
  Softmax(std::string_view name, int64_t dim, bool logarithm)
      : Function(name), dim(dim), logarithm(logarithm) {}
  Tensors forward(const Tensors& in) override {
    Array x = in[0].array();
    if (!kernels::suits_softmax(x, dim)) {
      const Dims dim_last = Dims::iota(x.dim()).erased(dim).joined({dim});
      x = kernels::with_layout(x, dense_strides(x.shape(), dim_last), x.dtype());
    }
    const Tensor out(Array::empty_like(x));
    kernels::softmax(out.array(), x, dim, logarithm);
    save(out);
    return {out};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor& grad = grads[0];
    const Tensor y = saved(0);
    if (is_grad_enabled()) {
      return {logarithm ? grad - exp(y) * sum(grad, dim, true)
                        : y * (grad - sum(grad * y, dim, true))};
    }
    const Array out = reuse_or_empty_like(grad, y.array());
    kernels::softmax_backward(out, kernels::with_layout(grad.array(), y.strides(), y.dtype()),
                              y.array(), dim, logarithm);
    return {Tensor(out)};
  }
  Attributes attributes() const override { return {{"dim", dim}}; }

  int64_t dim;
  bool logarithm;
};

Tensor apply_softmax(std::string_view op, const Tensor& x, int64_t dim, bool logarithm) {
  check_floating(op, x);
  if (x.dim() == 0) return reshape(apply_softmax(op, reshape(x, {1}), dim, logarithm), {});
  return cast(apply<Softmax>({widened(x)}, op, normalize_axis(op, dim, x.dim()), logarithm),
              x.dtype());
}

}  // namespace

Tensor softmax(const Tensor& x, int64_t dim) { return apply_softmax("softmax", x, dim, false); }

Tensor log_softmax(const Tensor& x, int64_t dim) {
  return apply_softmax("log_softmax", x, dim, true);
}

}  // namespace spool
