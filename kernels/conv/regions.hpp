#pragma once

#include <spool/kernels/conv/conv.hpp>
#include <spool/kernels/product/index_space.hpp>
#include <vector>

namespace spool::kernels {

/// A box of pixels, in every image, whose windows have the same taps inside the input. A loop over
/// it needs no padding and tests no edge. Offsets count the elements of channels-last arrays.
struct Region {
  struct Tap {
    int64_t offset;  ///< From a window.
    int64_t index;   ///< Within the row-major filter.
  };
  int64_t pixels_per_image = 1;
  int64_t first_pixel = 0;
  IndexSpace pixels = {};   ///< From the first pixel.
  IndexSpace windows = {};  ///< One for each pixel.
  std::vector<Tap> taps = {};
};

/// Regions that cover y, with their windows in x.
std::vector<Region> output_regions(const ConvGeometry& g);

/// Regions that cover x. A pixel's window is the pixels of y that it contributes to.
std::vector<Region> input_regions(const ConvGeometry& g);

}  // namespace spool::kernels
