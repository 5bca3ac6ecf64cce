#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

struct Box {
  explicit Box(const double* corners)
      : left(std::min(corners[0], corners[2])),
        top(std::min(corners[1], corners[3])),
        right(std::max(corners[0], corners[2])),
        bottom(std::max(corners[1], corners[3])) {}

  double area() const { return (right - left) * (bottom - top); }
  bool overlaps(const Box& other, double threshold) const {
    const double width = std::max(std::min(right, other.right) - std::max(left, other.left), 0.0);
    const double height = std::max(std::min(bottom, other.bottom) - std::max(top, other.top), 0.0);
    const double shared = width * height;
    return shared > threshold * (area() + other.area() - shared);
  }

  double left, top, right, bottom;
};

struct NonMaxSuppression final : Function {
  NonMaxSuppression(double threshold, const SuppressionOptions& options)
      : Function("non_max_suppression"), threshold(threshold), options(options) {}
  Tensors forward(const Tensors& in) override {
    const std::vector<double> corners = in[0].to_vector<double>();
    const std::vector<double> scores = in[1].to_vector<double>();
    // Rounded as the scores were, so that a score of 0.1 does not exceed a threshold of 0.1.
    const auto least = full({}, options.score_threshold.value_or(0), in[1].dtype()).item<double>();
    std::vector<Box> taken;
    std::vector<int64_t> positions;
    for (const int64_t i : argsort(in[1], 0, /*descending=*/true).to_vector<int64_t>()) {
      if (std::ssize(taken) == options.max_output_size) break;
      if (options.score_threshold && !(scores[i] > least)) continue;
      const Box box(&corners[4 * i]);
      const auto hides_it = [&](const Box& better) { return box.overlaps(better, threshold); };
      if (std::ranges::any_of(taken, hides_it)) continue;
      taken.push_back(box);
      positions.push_back(i);
    }
    return {tensor(positions, {std::ssize(positions)})};
  }
  Attributes attributes() const override {
    Attributes all{{"iou_threshold", threshold}};
    if (options.max_output_size) all.push_back({"max_output_size", *options.max_output_size});
    if (options.score_threshold) all.push_back({"score_threshold", *options.score_threshold});
    return all;
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }

  double threshold;
  SuppressionOptions options;
};

}  // namespace

Tensor non_max_suppression(const Tensor& boxes, const Tensor& scores, double iou_threshold,
                           const SuppressionOptions& options) {
  constexpr std::string_view kOp = "non_max_suppression";
  check(scores.dim() == 1 && boxes.shape() == Shape{scores.numel(), 4},
        "{}: boxes {} and scores {} must be [N, 4] and [N]", kOp, boxes.shape(), scores.shape());
  if (!is_integer(boxes.dtype())) check_floating(kOp, boxes);
  check_floating(kOp, scores);
  check(iou_threshold >= 0 && iou_threshold <= 1, "{}: iou_threshold {} is outside [0, 1]", kOp,
        iou_threshold);
  check(options.max_output_size.value_or(0) >= 0, "{}: max_output_size {} is negative", kOp,
        options.max_output_size.value_or(0));
  return apply<NonMaxSuppression>({boxes, scores}, iou_threshold, options);
}

}  // namespace spool
