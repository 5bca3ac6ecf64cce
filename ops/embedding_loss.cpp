#include <spool/ops/internal/loss_support.hpp>

namespace spool {
namespace {

void check_embeddings(std::string_view op, const Tensor& x) {
  check(x.dim() > 0, "{}: the embeddings are scalars, but must be [..., features]", op);
}

}  // namespace

Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                             const CosineEmbeddingOptions& options) {
  constexpr std::string_view kOp = "cosine_embedding_loss";
  constexpr double kLeastSquare = 1e-12F;  // PyTorch's. A zero vector has a cosine of zero.
  check_options(kOp, options);
  check_embeddings(kOp, input1);
  const Tensor b = counterpart(kOp, "input2", input2, input1);
  const Tensor a = widened(input1);
  check(target.shape() == a.shape().erased(a.dim() - 1),
        "{}: the target is {}, but must have one element per embedding of {}", kOp, target.shape(),
        a.shape());
  check_signs(kOp, target);
  const auto length = [&](const Tensor& x) { return sqrt(sum(square(x), -1) + kLeastSquare); };
  const Tensor cosine = sum(a * b, -1) / (length(a) * length(b));
  return reduce_losses(where(target == 1, 1 - cosine, hinge(cosine - options.margin)),
                       options.reduction, input1.dtype());
}

Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           const TripletMarginOptions& options) {
  constexpr std::string_view kOp = "triplet_margin_loss";
  check_options(kOp, options);
  check_embeddings(kOp, anchor);
  const Tensor near = counterpart(kOp, "the positive", positive, anchor);
  const Tensor far = counterpart(kOp, "the negative", negative, anchor);
  const Tensor x = widened(anchor);
  const auto distance = [&](const Tensor& a, const Tensor& b) {
    return norm(a - b + options.eps, options.p, -1);
  };
  Tensor to_negative = distance(x, far);
  if (options.swap) to_negative = minimum(to_negative, distance(near, far));
  return reduce_losses(hinge(options.margin + distance(x, near) - to_negative), options.reduction,
                       anchor.dtype());
}

}  // namespace spool
