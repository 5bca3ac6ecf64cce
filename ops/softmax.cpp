#include <spool/kernels/copy.hpp>
#include <spool/kernels/softmax.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

struct Softmax final : Function {
  Softmax(std::string_view name, int64_t dim, bool logarithm)
      : Function(name), dim(dim), logarithm(logarithm) {}
  Tensors forward(const Tensors& in) override {
    const Array x = as_rows(in[0]);
    const Array y = Array::empty_like(x);
    kernels::softmax(y, x, logarithm);
    const Tensor out = from_rows(y);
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
    const Array rows = as_rows(y);
    const Array out = Array::empty_like(rows);
    kernels::softmax_backward(out, as_rows(grad), rows, logarithm);
    return {from_rows(out)};
  }
  Attributes attributes() const override { return {{"dim", dim}}; }

  Array as_rows(const Tensor& x) const {
    return kernels::contiguous(x.array().permuted(Dims::iota(x.dim()).erased(dim).joined({dim})));
  }
  Tensor from_rows(const Array& rows) const {
    return Tensor(rows.permuted(Dims::iota(rows.dim() - 1).inserted(dim, rows.dim() - 1)));
  }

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
