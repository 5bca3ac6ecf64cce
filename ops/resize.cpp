#include <cmath>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/resample.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

// One axis: `outputs` pixels, at `in / out` input pixels apart. Keeping that a fraction makes
// positions that should be whole numbers exactly that.
struct Stretch {
  int64_t inputs, outputs;
  double in = static_cast<double>(inputs);
  double out = static_cast<double>(outputs);
};

struct Method {
  std::string_view name;
  bool linear;
  Coordinates coordinates;

  double position(const Stretch& axis, double i) const {
    if (coordinates == Coordinates::Asymmetric) return i * axis.in / axis.out;
    if (coordinates == Coordinates::HalfPixel) return (i + 0.5) * axis.in / axis.out - 0.5;
    return i * static_cast<double>(axis.inputs - 1) /
           static_cast<double>(std::max<int64_t>(axis.outputs - 1, 1));
  }

  kernels::Taps taps(const Stretch& axis) const {
    const double rounding = linear || coordinates == Coordinates::Asymmetric ? 0 : 0.5;
    const int64_t last = axis.inputs - 1;
    kernels::Taps taps;
    taps.reserve(2 * axis.outputs);
    for (int64_t i = 0; i < axis.outputs; ++i) {
      if (axis.inputs == axis.outputs) {
        taps.push_back({i, i, 1});
        continue;
      }
      const double at = std::max(position(axis, static_cast<double>(i)) + rounding, 0.0);
      const int64_t before = std::min(static_cast<int64_t>(at), last);
      const double fraction = linear ? at - static_cast<double>(before) : 0;
      taps.push_back({before, i, 1 - fraction});
      if (linear) taps.push_back({std::min(before + 1, last), i, fraction});
    }
    return taps;
  }
};

// Resizes [N, C, H, W], or is the adjoint of that: the same taps, read the other way.
struct Resize final : Function {
  Resize(const Method& method, const Stretch& height, const Stretch& width, bool adjoint)
      : Function(method.name), method(method), height(height), width(width), adjoint(adjoint) {}
  Tensors forward(const Tensors& in) override {
    const Array& x = in[0].array();
    const Shape shape = x.shape().slice(0, 2).joined(
        adjoint ? Shape{height.inputs, width.inputs} : Shape{height.outputs, width.outputs});
    const auto layout = x.size(1) > 1 && x.stride(1) == 1 && !x.is_contiguous()
                            ? channels_last_strides
                            : contiguous_strides;
    const Array y = Array::empty(shape, layout(shape), x.dtype());
    kernels::resample(y, kernels::with_layout(x, layout(x.shape()), x.dtype()), taps(height),
                      taps(width));
    return {Tensor(y)};
  }
  Tensors backward(const Tensors& grads) override {
    return {apply<Resize>({grads[0]}, method, height, width, !adjoint)};
  }
  Attributes attributes() const override {
    constexpr std::string_view kNames[] = {"half_pixel", "align_corners", "asymmetric"};
    return {{"size", Dims{height.outputs, width.outputs}},
            {"mode", std::string_view(method.linear ? "linear" : "nearest")},
            {"coordinates", kNames[static_cast<int>(method.coordinates)]},
            {"scale_height", height.out / height.in},
            {"scale_width", width.out / width.in}};
  }

  kernels::Taps taps(const Stretch& axis) const {
    kernels::Taps taps = method.taps(axis);
    if (adjoint) {
      for (kernels::Tap& tap : taps) std::swap(tap.from, tap.to);
    }
    return taps;
  }

  Method method;
  Stretch height, width;
  bool adjoint;
};

Tensor resize_floats(const Method& method, const Tensor& x, const std::vector<Stretch>& axes) {
  const auto resize_as = [&](const Tensor& image, const Shape& shape, const Stretch& height,
                             const Stretch& width) {
    const Tensor planes = reshape(image, shape.joined({height.inputs, width.inputs}));
    return apply<Resize>({planes}, method, height, width, false);
  };
  if (axes.size() == 2) return apply<Resize>({x}, method, axes[0], axes[1], false);
  const Shape leading = x.shape().slice(0, 2);
  if (axes.size() == 1) return squeeze(resize_as(x, leading, {1, 1}, axes[0]), 2);
  // A volume: each slice, and then the depth with a slice as one long row.
  const Tensor slices = resize_as(x, {x.size(0), x.size(1) * x.size(2)}, axes[1], axes[2]);
  const int64_t area = axes[1].outputs * axes[2].outputs;
  return reshape(resize_as(slices, leading, axes[0], {area, area}),
                 leading.joined({axes[0].outputs, axes[1].outputs, axes[2].outputs}));
}

// `x` is [N, C, ...], with one of `axes` for each further axis.
Tensor resize(const Method& method, const Tensor& x, const std::vector<Stretch>& axes) {
  Shape shape = x.shape().slice(0, 2);
  for (const Stretch& axis : axes) shape.push_back(axis.outputs);
  check_shape(shape);
  for (const Shape& image : {x.shape(), shape}) {
    const int64_t pixels = image.slice(2, image.size()).product();
    check(pixels > 0 && pixels <= INT32_MAX / 16, "{}: {} must have between 1 and {} pixels",
          method.name, image, INT32_MAX / 16);
  }
  if (is_floating(x.dtype())) return cast(resize_floats(method, widened(x), axes), x.dtype());
  if (method.linear) {
    check(x.dtype() == DType::UInt8, "{}: blends floating-point or uint8 pixels, not {}",
          method.name, x.dtype());
    return cast(resize_floats(method, cast(x, DType::Float32), axes) + 0.5, DType::UInt8);
  }
  Tensor y = x;
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    std::vector<int64_t> sources;
    for (const kernels::Tap& tap : method.taps(axes[i])) sources.push_back(tap.from);
    y = index_select(y, i + 2, tensor(sources));
  }
  return y;
}

Tensor resize_image(const Method& method, const Tensor& x, const Dims& size) {
  check(x.dim() == 3 || x.dim() == 4, "{}: input {} needs 3 or 4 axes", method.name, x.shape());
  if (x.dim() == 3) return squeeze(resize_image(method, unsqueeze(x, 0), size), 0);
  const Dims outputs = per_axis(method.name, "size", size, 2, 1);
  return resize(method, x, {{x.size(2), outputs[0]}, {x.size(3), outputs[1]}});
}

Stretch scaled(int64_t inputs, double factor) {
  const double outputs = std::floor(static_cast<double>(inputs) * factor);
  check(outputs >= 1 && outputs <= INT32_MAX,
        "interpolate: scale_factor {} turns {} pixels into {}", factor, inputs, outputs);
  return {inputs, static_cast<int64_t>(outputs), 1, factor};
}

}  // namespace

Tensor resize_bilinear(const Tensor& x, const Ints& size, Coordinates coordinates) {
  return resize_image({"resize_bilinear", true, coordinates}, x, size);
}

Tensor resize_nearest(const Tensor& x, const Ints& size, Coordinates coordinates) {
  return resize_image({"resize_nearest", false, coordinates}, x, size);
}

Tensor interpolate(const Tensor& x, const InterpolateOptions& options) {
  const int64_t rank = x.dim() - 2;
  const std::vector<double>& factors = options.scale_factor;
  check(rank >= 1 && rank <= 3, "interpolate: input {} needs 3, 4 or 5 axes", x.shape());
  check(options.size.empty() != factors.empty(), "interpolate: give either size or scale_factor");
  check(factors.size() <= 1 || std::ssize(factors) == rank,
        "interpolate: scale_factor needs 1 or {} numbers, not {}", rank, factors.size());
  std::vector<Stretch> axes;
  axes.reserve(rank);
  for (int64_t i = 0; i < rank; ++i) {
    axes.push_back(factors.empty() ? Stretch{x.size(i + 2), per_axis("interpolate", "size",
                                                                     options.size, rank, 1)[i]}
                                   : scaled(x.size(i + 2), factors[factors.size() == 1 ? 0 : i]));
  }
  Method method{"interpolate", options.mode == Interpolation::Linear, Coordinates::HalfPixel};
  if (options.mode == Interpolation::Nearest) method.coordinates = Coordinates::Asymmetric;
  if (options.align_corners) method.coordinates = Coordinates::AlignCorners;
  return resize(method, x, axes);
}

}  // namespace spool
