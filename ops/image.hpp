#pragma once

#include <optional>
#include <spool/autograd/tensor.hpp>
#include <vector>

namespace spool {

/// Where output position i reads an axis that is resized from `in` to `out` pixels.
enum class Coordinates : std::uint8_t {
  HalfPixel,     ///< The images' edges meet: (i + 0.5) * in / out - 0.5.
  AlignCorners,  ///< The corner pixels' centres meet: i * (in - 1) / (out - 1).
  Asymmetric,    ///< i * in / out. The nearest pixel is then the one at or before it.
};

/// Resizes [N, C, H, W] or [C, H, W] to `size`, blending the four pixels around each position.
Tensor resize_bilinear(const Tensor& x, const Ints& size,
                       Coordinates coordinates = Coordinates::HalfPixel);

/// Resizes [N, C, H, W] or [C, H, W] to `size`, copying the nearest pixel.
Tensor resize_nearest(const Tensor& x, const Ints& size,
                      Coordinates coordinates = Coordinates::Asymmetric);

/// How interpolate() fills in. Linear is bilinear over two axes and trilinear over three.
enum class Interpolation : std::uint8_t { Nearest = 0, NearestExact = 1, Linear = 2, Bilinear = 2 };

/// One factor for all spatial axes, or one for each: `2` or `{2, 1.5}`.
struct ScaleFactors : std::vector<double> {
  /// None, one for all axes, or one each.
  ScaleFactors() = default;
  ScaleFactors(double all) : vector{all} {}
  ScaleFactors(std::initializer_list<double> each) : vector(each) {}
  ScaleFactors(std::vector<double> each) : vector(std::move(each)) {}
};

/// Options of interpolate(). Give `size` or `scale_factor`, for all spatial axes or for each.
struct InterpolateOptions {
  Ints size = {};                  ///< Of the result's spatial axes.
  ScaleFactors scale_factor = {};  ///< The result has floor(size * factor) along each axis.
  Interpolation mode = Interpolation::Nearest;  ///< Copy the nearest pixel, or blend those around.
  bool align_corners = false;  ///< For Linear: the corner pixels' centres meet, not the edges.
};

/// Resizes the one to three spatial axes of [N, C, ...], as PyTorch's function of this name does.
Tensor interpolate(const Tensor& x, const InterpolateOptions& options);

/// Options of non_max_suppression().
struct SuppressionOptions {
  std::optional<int64_t> max_output_size = {};  ///< Stop after this many boxes.
  std::optional<double> score_threshold = {};   ///< Take only boxes that score more.
};

/// Takes boxes from the best score down, passing over each whose intersection over union with a
/// box already taken exceeds `iou_threshold`, and gives their int64 positions. `boxes` is [N, 4],
/// each two opposite corners, and `scores` is [N].
Tensor non_max_suppression(const Tensor& boxes, const Tensor& scores, double iou_threshold = 0.5,
                           const SuppressionOptions& options = {});

}  // namespace spool
