#include <cmath>
#include <spool/io/internal/onnx/import/operator.hpp>

namespace spool::io::onnx {
namespace {

enum class Mode : std::uint8_t { Nearest, Linear, Cubic };
enum class Rounding : std::uint8_t { HalfDown, HalfUp, Down, Up, UpIfShrinking };
enum class Fit : std::uint8_t { Stretch, NotLarger, NotSmaller };
enum class Grid : std::uint8_t { HalfPixel, Symmetric, PyTorch, AlignCorners, Asymmetric, Shifted };

// One axis to be resized. `scale` need not give a whole number of outputs.
struct Stretch {
  int64_t axis, inputs, outputs;
  double scale;

  double exact_outputs() const { return scale * static_cast<double>(inputs); }
  bool is_whole() const { return std::abs(exact_outputs() - static_cast<double>(outputs)) < 1e-9; }
};

struct Resize {
  // Where in the input each output lies.
  Tensor positions(const Stretch& s) const {
    Tensor i = arange(s.outputs, DType::Float64);
    const auto last = static_cast<double>(s.inputs - 1);
    if (s.outputs == 1 && (grid == Grid::PyTorch || grid == Grid::AlignCorners)) return i;
    switch (grid) {
      case Grid::AlignCorners: return i * last / (s.exact_outputs() - 1);
      case Grid::Asymmetric: return i / s.scale;
      case Grid::Shifted: return (i + 0.5) / s.scale;
      case Grid::Symmetric:
        return (i - static_cast<double>(s.outputs - 1) / 2) / s.scale + last / 2;
      default: return (i + 0.5) / s.scale - 0.5;
    }
  }

  // The input that is nearest to each output.
  Tensor nearest(const Stretch& s) const {
    // A scale of 0.6 is stored as 0.60000002, which must not move output 3 from input 5 to input 4.
    const Tensor rough = positions(s);
    const Tensor half = round(2 * rough) / 2;
    const Tensor at = where(abs(rough - half) < 1e-7 * (rough + 1), half, rough);
    switch (rounding) {
      case Rounding::HalfDown: return ceil(at - 0.5);
      case Rounding::HalfUp: return floor(at + 0.5);
      case Rounding::Down: return floor(at);
      case Rounding::Up: return ceil(at);
      default: return s.scale < 1 ? ceil(at) : floor(at);
    }
  }

  // The weight of a pixel at `distance`.
  Tensor filter(const Tensor& d) const {
    if (mode == Mode::Linear) return relu(1 - d);
    return where(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1,
                 where(d < 2, a * (((d - 5) * d + 8) * d - 4), 0));
  }

  Tensor along(const Tensor& x, const Stretch& s) const {
    const auto pick = [&](const Tensor& at) {
      return index_select(x, s.axis, cast(clamp(at, 0, s.inputs - 1), DType::Int64));
    };
    if (mode == Mode::Nearest) return pick(nearest(s));

    const double narrowing = antialias ? std::min(s.scale, 1.0) : 1;
    const double reach = std::ceil((mode == Mode::Linear ? 1 : 2) / narrowing);
    const Tensor at = unsqueeze(positions(s), 1);
    const Tensor taps = floor(at) + arange(1 - reach, reach + 1, 1, DType::Float64);
    Tensor weights = filter(abs(taps - at) * narrowing);
    if (exclude_outside) weights = where((taps < 0) | (taps >= s.inputs), 0, weights);
    weights = reshape(weights / sum(weights, 1, true),
                      weights.shape().joined(Dims::filled(x.dim() - s.axis - 1, 1)));
    return sum(pick(taps) * cast(weights, x.dtype()), s.axis + 1);
  }

  // The usual cases are ops of Spool's. Undefined for the others.
  Tensor as_one_op(const Tensor& x, const std::vector<Stretch>& axes) const {
    if (x.dim() != 4 || x.numel() == 0) return {};
    Shape shape = x.shape();
    for (const Stretch& s : axes) {
      if (s.axis < 2 || s.outputs < 2 || !s.is_whole() || (antialias && s.scale < 1)) return {};
      shape[s.axis] = s.outputs;
    }
    const Dims size = shape.slice(2, 4);
    if (mode == Mode::Nearest && grid == Grid::Asymmetric && rounding == Rounding::Down)
      return resize_nearest(x, size);
    if (mode != Mode::Linear || grid == Grid::Shifted) return {};
    if (grid == Grid::Asymmetric) return resize_bilinear(x, size, Coordinates::Asymmetric);
    return resize_bilinear(
        x, size, grid == Grid::AlignCorners ? Coordinates::AlignCorners : Coordinates::HalfPixel);
  }

  Tensor operator()(const Tensor& x, std::vector<Stretch> axes) const {
    std::erase_if(axes, [](const Stretch& s) { return s.scale == 1 && s.inputs == s.outputs; });
    const bool blends_integers = mode != Mode::Nearest && !is_floating(x.dtype());
    Tensor y = blends_integers ? cast(x, DType::Float64) : x;
    if (Tensor whole = as_one_op(y, axes); whole.defined()) {
      y = std::move(whole);
    } else {
      for (const Stretch& s : axes) y = along(y, s);
    }
    if (!blends_integers) return y;
    return cast(round(x.dtype() == DType::UInt8 ? clamp(y, 0, 255) : y), x.dtype());
  }

  Mode mode;
  Grid grid = Grid::Asymmetric;
  Rounding rounding = Rounding::Down;
  double a = -0.75;  // Of the cubic filter.
  bool exclude_outside = false;
  bool antialias = false;
};

std::vector<Stretch> by_scales(const Tensor& x, const Dims& axes,
                               const std::vector<double>& scales) {
  check(std::ssize(scales) == axes.size(), "{} scales do not fit the axes {}", scales.size(), axes);
  std::vector<Stretch> stretches;
  for (int64_t i = 0; i < axes.size(); ++i) {
    const int64_t inputs = x.size(axes[i]);
    // In float32, as the scale is stored: 0.7 of 10 pixels are 7.
    const float outputs = std::floor(static_cast<float>(scales[i]) * static_cast<float>(inputs));
    check(scales[i] > 0 && outputs < 0x1p31, "the scale {} is out of range", scales[i]);
    stretches.push_back({axes[i], inputs, static_cast<int64_t>(outputs), scales[i]});
  }
  return stretches;
}

std::vector<Stretch> by_sizes(const Tensor& x, const Dims& axes, const Shape& sizes, Fit fit) {
  check(sizes.size() == axes.size(), "the sizes {} do not fit the axes {}", sizes, axes);
  check_shape(sizes);
  std::vector<Stretch> stretches;
  for (int64_t i = 0; i < axes.size(); ++i) {
    const int64_t inputs = x.size(axes[i]);
    const double scale =
        inputs == sizes[i] ? 1 : static_cast<double>(sizes[i]) / static_cast<double>(inputs);
    check(scale > 0 && std::isfinite(scale), "cannot resize {} to {}", x.shape(), sizes);
    stretches.push_back({axes[i], inputs, sizes[i], scale});
  }
  if (fit == Fit::Stretch || stretches.empty()) return stretches;
  const auto [least, most] = std::ranges::minmax(stretches, {}, &Stretch::scale);
  for (Stretch& s : stretches) {
    s.scale = fit == Fit::NotLarger ? least.scale : most.scale;
    s.outputs = std::llround(s.exact_outputs());
  }
  return stretches;
}

Kernel map_upsample(Setup& node) {
  Resize resize{static_cast<Mode>(node.choice("mode", {"nearest", "linear"}))};
  // The first Resize names no rounding. This is that of its test cases, and of ONNX Runtime.
  if (node.node.type == "Resize") resize.rounding = Rounding::UpIfShrinking;
  using Scales = std::vector<double>;
  return [resize, fixed = node.has_input(1) ? Scales() : node.need<Scales>("scales")](In in) {
    const Scales scales = in[1].defined() ? in[1].to_vector<double>() : fixed;
    return resize(in[0], by_scales(in[0], Dims::iota(in[0].dim()), scales));
  };
}

Kernel map_resize(Setup& node) {
  if (node.opset < 11) return map_upsample(node);
  // This and the second input matter only to tf_crop_and_resize, which is refused.
  node.number("extrapolation_value", 0);
  const Resize resize{
      static_cast<Mode>(node.choice("mode", {"nearest", "linear", "cubic"})),
      static_cast<Grid>(node.choice("coordinate_transformation_mode",
                                    {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                     "align_corners", "asymmetric", "tf_half_pixel_for_nn"})),
      static_cast<Rounding>(node.choice(
          "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
      node.number("cubic_coeff_a", -0.75),
      node.flag("exclude_outside"),
      node.flag("antialias")};
  const auto fit = static_cast<Fit>(
      node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"}));
  node.require(node.has_input(2) || node.has_input(3), "without scales or sizes");
  return [resize, fit, fixed = node.find<List>("axes")](In in) {
    const Tensor& x = in[0];
    const Dims axes = normalize_axes("axes", fixed ? Dims(*fixed) : Dims::iota(x.dim()), x.dim());
    const bool has_scales = in[2].defined() && in[2].numel() > 0;
    return resize(x, has_scales ? by_scales(x, axes, in[2].to_vector<double>())
                                : by_sizes(x, axes, in.list(3), fit));
  };
}

Kernel map_non_max_suppression(Setup& node) {
  return [is_centred = node.flag("center_point_box")](In in) {
    Tensor boxes = in[0];
    if (is_centred) {
      const std::vector<Tensor> halves = split(boxes, {2, 2}, -1);
      boxes = concat({halves[0] - halves[1] / 2, halves[0] + halves[1] / 2}, -1);
    }
    SuppressionOptions options{in[2].defined() ? std::max<int64_t>(in[2].item<int64_t>(), 0) : 0};
    if (in[4].defined()) options.score_threshold = in[4].item<double>();
    const double overlap = in[3].defined() ? in[3].item<double>() : 0;
    List rows;
    for (int64_t image = 0; image < in[1].size(0); ++image) {
      for (int64_t kind = 0; kind < in[1].size(1); ++kind) {
        const Tensor kept = non_max_suppression(boxes[image], in[1][image][kind], overlap, options);
        for (const int64_t box : kept.to_vector<int64_t>())
          rows.insert(rows.end(), {image, kind, box});
      }
    }
    return tensor(rows, {std::ssize(rows) / 3, 3});
  };
}

constexpr Operator kOperators[] = {
    {"NonMaxSuppression", "SSsss", map_non_max_suppression},
    {"Resize", "Xsss", map_resize},
    {"Upsample", "Xs", map_upsample},
};

}  // namespace

Operators image_operators() { return kOperators; }

}  // namespace spool::io::onnx
