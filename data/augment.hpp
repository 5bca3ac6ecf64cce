#pragma once

#include <array>
#include <spool/data/transform.hpp>
#include <vector>

// Those for pictures take [C, H, W], or [N, C, H, W] and then treat each picture on its own. A
// size is {height, width}, or one number for both.

namespace spool::data {

/// Each of `transforms` in turn.
Transform compose(std::vector<Transform> transforms);

/// `(x - mean) / std` in float32, with one value or one per channel. uint8 is first divided by 255.
Transform normalize(std::vector<double> mean, std::vector<double> std);

/// Stretches to `size`, bilinearly and without aliasing. The dtype stays.
Transform resize(const Ints& size);

/// Cuts `size` from the middle.
Transform center_crop(const Ints& size);

/// Options of random_crop().
struct CropOptions {
  int64_t padding = 0;  ///< The width of a frame that is first put around the picture.
  double fill = 0;      ///< The frame's value.
};

/// Cuts `size` from a random place.
Transform random_crop(const Ints& size, const CropOptions& options = {});

/// Swaps left and right with probability `p`.
Transform random_horizontal_flip(double p = 0.5);
/// Swaps top and bottom with probability `p`.
Transform random_vertical_flip(double p = 0.5);

/// Options of random_erasing().
struct ErasingOptions {
  double p = 0.5;                              ///< The chance for each picture.
  std::array<double, 2> scale = {0.02, 0.33};  ///< The rectangle's share of the area.
  std::array<double, 2> ratio = {0.3, 3.3};    ///< Its height over its width.
  double value = 0;  ///< The paint, in all channels and in the picture's own units.
};

/// With probability `p`, paints over a random rectangle (Zhong et al., 2017).
Transform random_erasing(const ErasingOptions& options = {});

/// For DataLoaderOptions::transform: blends each sample of a batch with the one before it, by a
/// weight drawn from Beta(alpha, alpha) (Zhang et al., 2018). Labels [N] become probabilities
/// [N, num_classes], which cross_entropy() takes, and integer inputs become float32.
Transform mixup(int64_t num_classes, double alpha = 1);

}  // namespace spool::data
