#include <spool/autograd/checkpoint.hpp>
#include <spool/nn/internal/shared_batch_norm.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool::nn::detail {
namespace {

Tensor in_double(const Tensor& x) { return cast(x, DType::Float64); }

// (x, weight, bias) -> y
struct SharedBatchNorm final : Function {
  SharedBatchNorm(double eps, SumOverShares sum_shares)
      : Function("shared_batch_norm"), eps(eps), sum_shares(std::move(sum_shares)) {}

  Tensors forward(const Tensors& in) override {
    const Tensor& x = in[0];
    const Dims axes = Dims::iota(x.dim()).erased(1);
    Tensor sums = zeros({3, x.size(1)}, DType::Float64);  // Of 1, x and x squared.
    if (const int64_t own = x.shape().erased(1).product(); own > 0) {
      const Tensor center = in_double(spool::mean(x, axes));
      const Tensor spread = in_double(var(x, axes, {.correction = 0}));
      sums = stack({ones_like(center), center, spread + center * center}) * own;
    }
    sums = sum_shares(sums);
    count = sums.at<double>(0, 0);
    check(count > 1, "batch_norm: training needs more than one value per channel over all shares");
    mean = sums[1] / count;
    variance = relu(sums[2] / count - mean * mean);
    save(x);
    save(in[1]);
    return {batch_norm(x, mean, variance, in[1], in[2], {.eps = eps})};
  }

  Tensors backward(const Tensors& grads) override {
    const NoGrad unrecorded;  // The sums leave the tape, so there is no second derivative.
    const Tensor& grad = grads[0];
    const Tensor unit = batch_norm(saved(0), mean, variance, {}, {}, {.eps = eps});
    const Dims axes = Dims::iota(grad.dim()).erased(1);
    const Tensor plain = sum(grad, axes);
    const Tensor scaled = sum(grad * unit, axes);
    Tensor grad_x;
    if (needs_grad(0)) {
      const Tensor means = sum_shares(in_double(stack({plain, scaled}))) / count;
      const Tensor slope = along_channels(cast(means[1], grad.dtype()), grad.dim());
      // Subtracting, dividing by the deviation and scaling are what batch_norm does.
      grad_x = batch_norm(grad - unit * slope, means[0], variance, saved(1), {}, {.eps = eps});
    }
    return {grad_x, needs_grad(1) ? cast(scaled, input_dtype(1)) : Tensor(),
            needs_grad(2) ? cast(plain, input_dtype(2)) : Tensor()};
  }

  double eps;
  SumOverShares sum_shares;
  double count = 0;
  Tensor mean;
  Tensor variance;
};

}  // namespace

Tensor shared_batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var,
                         const Tensor& weight, const Tensor& bias,
                         const spool::BatchNormOptions& options, const SumOverShares& sum_shares) {
  check_floating("batch_norm", x);
  const auto op = std::make_shared<SharedBatchNorm>(options.eps, sum_shares);
  const Tensor y = apply_function(op, {widened(x), weight, bias})[0];
  if (running_mean.defined() && !is_recomputing()) {
    const auto update = [&](const Tensor& running, const Tensor& batch) {
      copy(running, (1 - options.momentum) * in_double(running) + options.momentum * batch);
    };
    update(running_mean, op->mean);
    update(running_var, op->variance * (op->count / (op->count - 1)));
  }
  return cast(options.activation == Activation::ReLU ? relu(y) : y, x.dtype());
}

}  // namespace spool::nn::detail
