#include <limits>
#include <spool/autograd/checkpoint.hpp>
#include <spool/autograd/internal/repeatable.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/norm/norm.hpp>
#include <spool/kernels/reduce.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

// (x, weight, bias) -> y, for layer, RMS and group norm. The first two see x as a matrix with
// `channels` columns and one group per row.
struct SampleNorm final : Repeatable {
  enum class Kind : std::uint8_t { Layer, Rms, Group };

  SampleNorm(std::string_view name, Kind kind, int64_t channels, int64_t groups, double eps)
      : Repeatable(name), kind(kind), channels(channels), groups(groups), eps(eps) {}

  Tensors forward(const Tensors& in) override {
    for (const Tensor& input : in) save(input);
    if (in[0].numel() == 0) return {empty(in[0].shape(), in[0].dtype())};
    auto [y, statistics] = normalize(in);
    save(Tensor(std::move(statistics)));
    return {std::move(y)};
  }

  bool can_repeat() const override { return true; }
  Array repeat(const Tensors& saved) const override { return normalize(saved).first.array(); }

  // The result and its statistics.
  std::pair<Tensor, Array> normalize(const Tensors& in) const {
    kernels::Norm norm = describe(in[0], in[1]);
    norm.statistics = Array::empty({norm.x.size(0), groups, 3}, norm.x.dtype());
    const Array y = Array::empty_like(norm.x);
    const auto kernel = kind == Kind::Group ? kernels::normalize_groups : kernels::normalize_rows;
    kernel(y, norm, per_channel(in[2], 0, y.dtype()), eps);
    return {shaped(y, in[0].shape()), norm.statistics};
  }

  Tensors backward(const Tensors& grads) override {
    const Tensor x = saved(0);
    if (is_grad_enabled()) {
      return differentiate([this](const Tensors& in) { return composed(in[0], in[1], in[2]); },
                           {x, saved(1), saved(2)}, grads[0]);
    }
    if (x.numel() == 0) {
      Tensors result;
      for (int i = 0; i < 3; ++i) result.push_back(needs_grad(i) ? zeros_like(saved(i)) : Tensor());
      return result;
    }
    kernels::Norm norm = describe(x, saved(1));
    norm.statistics = saved(3).array();
    const Array like = shaped(norm.x, x.shape()).array();
    const Array grad_x = reuse_or_empty_like(grads[0], like);
    const Array grad_y = kernels::with_layout(grads[0].array(), like.strides(), x.dtype());
    const auto as_x = [&](const Array& any) { return any.view(norm.x.shape(), norm.x.strides()); };
    const auto kernel =
        kind == Kind::Group ? kernels::normalize_groups_backward : kernels::normalize_rows_backward;
    const Array parts = kernel(as_x(grad_x), as_x(grad_y), norm);
    Tensors result{Tensor(grad_x), {}, {}};
    for (int i = 1; i < 3; ++i) {
      if (!needs_grad(i)) continue;
      const Array total = kernels::reduce(kernels::Fold::Sum, parts.selected(1, i - 1), {0});
      result[i] = Tensor(total.view(input_shape(i), contiguous_strides(input_shape(i))));
    }
    return result;
  }

  Attributes attributes() const override {
    return {{"channels", channels}, {"groups", groups}, {"eps", eps}};
  }

  Array per_channel(const Tensor& values, double otherwise, DType dtype) const {
    return values.defined() ? kernels::contiguous(values.array())
                            : kernels::full({channels}, otherwise, dtype);
  }
  kernels::Norm describe(const Tensor& x, const Tensor& weight) const {
    const bool channels_last = kind == Kind::Group && !x.is_contiguous() && x.strides()[1] == 1;
    Array dense =
        channels_last ? kernels::channels_last(x.array()) : kernels::contiguous(x.array());
    if (kind != Kind::Group) dense = dense.view({x.numel() / channels, channels}, {channels, 1});
    return {dense, per_channel(weight, 1, x.dtype()), {}, kind != Kind::Rms};
  }
  Tensor shaped(const Array& dense, const Shape& shape) const {
    return Tensor(kind == Kind::Group ? dense : dense.view(shape, contiguous_strides(shape)));
  }

  Tensor composed(const Tensor& x, const Tensor& weight, const Tensor& bias) const {
    const int64_t rows =
        kind == Kind::Group ? x.size(0) * groups : x.numel() / std::max<int64_t>(channels, 1);
    Tensor y = reshape(x, {rows, x.numel() / std::max<int64_t>(rows, 1)});
    if (kind != Kind::Rms) y = y - mean(y, 1, true);
    y = reshape(y / sqrt(mean(y * y, 1, true) + eps), x.shape());
    const auto aligned = [&](const Tensor& values) {
      return kind == Kind::Group ? along_channels(values, x.dim()) : values;
    };
    if (weight.defined()) y = y * aligned(weight);
    return bias.defined() ? y + aligned(bias) : y;
  }

  Kind kind;
  int64_t channels, groups;
  double eps;
};

void check_per_channel(std::string_view op, const Tensor& x, const Shape& shape,
                       const Tensors& tensors) {
  for (const Tensor& values : tensors) {
    if (!values.defined()) continue;
    check(values.shape() == shape, "{}: input {} needs weights and statistics of shape {}, not {}",
          op, x.shape(), shape, values.shape());
    check_floating(op, values);
  }
}

Tensor sample_norm(std::string_view op, SampleNorm::Kind kind, const Tensor& x, const Shape& shape,
                   int64_t groups, const Tensor& weight, const Tensor& bias, double eps) {
  check_floating(op, x);
  check_per_channel(op, x, shape, {weight, bias});
  check(eps >= 0, "{}: eps {} is negative", op, eps);
  const Tensor wide = widened(x);
  const auto alike = [&](const Tensor& any) {
    return any.defined() ? cast(any, wide.dtype()) : any;
  };
  return cast(
      apply<SampleNorm>({wide, alike(weight), alike(bias)}, op, kind, shape.product(), groups, eps),
      x.dtype());
}

Tensor last_axes_norm(std::string_view op, SampleNorm::Kind kind, const Tensor& x,
                      const Shape& shape, const Tensor& weight, const Tensor& bias, double eps) {
  check(!shape.empty() && shape.size() <= x.dim() &&
            x.shape().slice(x.dim() - shape.size(), x.dim()) == shape,
        "{}: input {} does not end in normalized_shape {}", op, x.shape(), shape);
  return sample_norm(op, kind, x, shape, 1, weight, bias, eps);
}

}  // namespace

Tensor layer_norm(const Tensor& x, const Ints& normalized_shape, const Tensor& weight,
                  const Tensor& bias, double eps) {
  return last_axes_norm("layer_norm", SampleNorm::Kind::Layer, x, normalized_shape, weight, bias,
                        eps);
}

Tensor rms_norm(const Tensor& x, const Ints& normalized_shape, const Tensor& weight,
                std::optional<double> eps) {
  const double epsilon = x.dtype() == DType::Float64 ? std::numeric_limits<double>::epsilon()
                                                     : std::numeric_limits<float>::epsilon();
  return last_axes_norm("rms_norm", SampleNorm::Kind::Rms, x, normalized_shape, weight, {},
                        eps.value_or(epsilon));
}

Tensor group_norm(const Tensor& x, int64_t num_groups, const Tensor& weight, const Tensor& bias,
                  double eps) {
  check(x.dim() >= 2, "group_norm: input {} is not [N, C, ...]", x.shape());
  check(num_groups > 0 && x.size(1) % num_groups == 0,
        "group_norm: the {} channels of input {} do not divide into {} groups", x.size(1),
        x.shape(), num_groups);
  return sample_norm("group_norm", SampleNorm::Kind::Group, x, {x.size(1)}, num_groups, weight,
                     bias, eps);
}

Tensor instance_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var,
                     const Tensor& weight, const Tensor& bias, const InstanceNormOptions& options) {
  check(x.dim() >= 3, "instance_norm: input {} is not [N, C, L, ...]", x.shape());
  check_per_channel("instance_norm", x, {x.size(1)}, {running_mean, running_var, weight, bias});
  const bool tracks = running_mean.defined() && running_var.defined();
  check(tracks || (options.use_input_stats && !running_mean.defined() && !running_var.defined()),
        "instance_norm: needs both running_mean and running_var, or with use_input_stats neither");
  if (!options.use_input_stats) {
    return batch_norm(x, running_mean, running_var, weight, bias, {.eps = options.eps});
  }
  const int64_t positions = x.shape().slice(2, x.dim()).product();
  check(positions != 1, "instance_norm: needs more than one value per channel, but the input is {}",
        x.shape());
  Tensor y = sample_norm("instance_norm", SampleNorm::Kind::Group, x, {x.size(1)}, x.size(1),
                         weight, bias, options.eps);
  if (tracks && x.numel() > 0 && !is_recomputing()) {
    const NoGrad no_grad;
    const Tensor values = flatten(widened(x), 2);
    const Tensor means = mean(values, 2, true);
    const Tensor deviations = values - means;
    const Tensor variance = mean(sum(deviations * deviations, 2), 0) / (positions - 1);
    running_mean += options.momentum * (mean(means, {0, 2}) - running_mean);
    running_var += options.momentum * (variance - running_var);
  }
  return y;
}

Tensor local_response_norm(const Tensor& x, int64_t size, const LocalResponseNormOptions& options) {
  check(x.dim() >= 3, "local_response_norm: input {} is not [N, C, L, ...]", x.shape());
  check_floating("local_response_norm", x);
  check(size > 0, "local_response_norm: the size {} is not positive", size);
  if (x.numel() == 0) return clone(x);
  const int64_t channels = x.size(1);
  const Tensor wide = widened(x);
  // With the channels as an image's height and the positions as its channels, pooling is along
  // them.
  const Tensor squares = unsqueeze(transpose(flatten(wide * wide, 2), 1, 2), 3);
  const Tensor pooled = avg_pool2d(squares, {size, 1}, {.stride = 1, .padding = {size / 2, 0}});
  const Tensor means = reshape(transpose(slice(pooled, 2, 0, channels), 1, 2), x.shape());
  return cast(wide * pow(means * options.alpha + options.k, -options.beta), x.dtype());
}

Tensor normalize(const Tensor& x, double p, const Ints& dims, double eps) {
  check_floating("normalize", x);
  normalize_axes("normalize", dims, std::max<int64_t>(x.dim(), 1));
  const Tensor wide = widened(x);
  const Tensor length = norm(wide, p, dims, true);
  return cast(wide / where(length < eps, eps, length), x.dtype());
}

Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, int64_t dim, double eps) {
  constexpr std::string_view kOp = "cosine_similarity";
  const DType dtype = result_type(x1, x2);
  check(is_floating(dtype), "{}: needs floating-point tensors, not {} and {}", kOp, x1.dtype(),
        x2.dtype());
  check(eps >= 0, "{}: eps is {}, but must be at least 0", kOp, eps);
  const Shape shape = broadcast_shapes(kOp, x1.shape(), x2.shape());
  const int64_t axis = normalize_axis(kOp, dim, std::max<int64_t>(shape.size(), 1));
  const auto direction = [&](const Tensor& x) {
    return normalize(broadcast_to(cast(x, kernels::compute_type(dtype)), shape), 2, axis, eps);
  };
  return cast(sum(direction(x1) * direction(x2), axis), dtype);
}

}  // namespace spool
