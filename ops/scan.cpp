#include <spool/kernels/copy.hpp>
#include <spool/ops/internal/reduced.hpp>

namespace spool {
namespace {

using kernels::Fold;

struct Scan final : Function {
  Scan(std::string_view name, Fold fold, int64_t dim, const ScanOptions& options)
      : Function(name), fold(fold), dim(dim), options(options) {}
  Tensors forward(const Tensors& in) override {
    const Array totals =
        kernels::scan(fold, in[0].array(), dim, options.exclusive, options.reverse);
    const Tensor y(kernels::with_dtype(totals, total_type(in[0].dtype())));
    if (fold == Fold::Prod) {
      save(in[0]);
      save(y);
    }
    return {y};
  }
  Tensors backward(const Tensors& grads) override {
    const ScanOptions opposite{options.exclusive, !options.reverse};
    if (fold == Fold::Sum) return {cumsum(grads[0], dim, opposite)};
    const Tensor x = conj(saved(0));
    if (all(x).item<bool>()) return {cumsum(grads[0] * conj(saved(1)), dim, opposite) / x};

    // At zeros, solve later[i] = grad[i] + x[i + 1] * later[i + 1] by doubling the reach.
    Tensor later = options.exclusive ? ahead(grads[0], 1) : grads[0];
    Tensor factor = ahead(x, 1);
    for (int64_t reach = 1; reach < x.size(dim); reach *= 2) {
      later = later + factor * ahead(later, reach);
      factor = factor * ahead(factor, reach);
    }
    return {cumprod(x, dim, {true, options.reverse}) * later};
  }
  Attributes attributes() const override {
    return {{"dim", dim},
            {"exclusive", int64_t{options.exclusive}},
            {"reverse", int64_t{options.reverse}}};
  }

  // For each position, the element `steps` further on in the scan, or zero past its end.
  Tensor ahead(const Tensor& x, int64_t steps) const {
    const Tensor past = zeros(x.shape().replaced(dim, steps), x.dtype());
    if (options.reverse) return concat({past, slice(x, dim, 0, -steps)}, dim);
    return concat({slice(x, dim, steps), past}, dim);
  }

  Fold fold;
  int64_t dim;
  ScanOptions options;
};

Tensor apply_scan(std::string_view op, Fold fold, const Tensor& x, int64_t dim,
                  const ScanOptions& options) {
  if (x.dim() == 0) return reshape(apply_scan(op, fold, reshape(x, {1}), dim, options), {});
  return apply<Scan>({x}, op, fold, normalize_axis(op, dim, x.dim()), options);
}

}  // namespace

Tensor cumsum(const Tensor& x, int64_t dim, const ScanOptions& options) {
  return apply_scan("cumsum", Fold::Sum, x, dim, options);
}

Tensor cumprod(const Tensor& x, int64_t dim, const ScanOptions& options) {
  return apply_scan("cumprod", Fold::Prod, x, dim, options);
}

}  // namespace spool
