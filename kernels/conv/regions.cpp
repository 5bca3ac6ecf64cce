#include <spool/core/internal/arithmetic.hpp>
#include <spool/kernels/conv/regions.hpp>

namespace spool::kernels {
namespace {

// Evenly spaced pixels along one axis, with evenly spaced windows.
struct Run {
  int64_t first, count, pixel_step, window_step;
  std::vector<Region::Tap> taps;  // Where the first pixel's lie.
};

// Cuts `run` wherever a tap enters or leaves [0, size), and appends the pieces.
void cut(std::vector<Run>& pieces, const Run& run, int64_t size) {
  std::vector<int64_t> cuts{0, run.count};
  for (const Region::Tap& tap : run.taps) {
    for (const int64_t distance : {-tap.offset, size - tap.offset}) {
      if (distance > 0) cuts.push_back(std::min(ceil_div(distance, run.window_step), run.count));
    }
  }
  std::ranges::sort(cuts);
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    if (cuts[i] == cuts[i + 1]) continue;
    Run& piece = pieces.emplace_back(Run{run.first + cuts[i] * run.pixel_step,
                                         cuts[i + 1] - cuts[i],
                                         run.pixel_step,
                                         run.window_step,
                                         {}});
    for (const Region::Tap& tap : run.taps) {
      const int64_t offset = tap.offset + cuts[i] * run.window_step;
      if (offset >= 0 && offset < size) piece.taps.push_back({offset, tap.index});
    }
  }
}

// Every combination of one run from each axis.
std::vector<Region> combine(const std::vector<std::vector<Run>>& axes, const Shape& pixels,
                            const Shape& windows, const Shape& weight) {
  const Strides pixel_strides = channels_last_strides(pixels);
  const Strides window_strides = channels_last_strides(windows);
  std::vector<Region> regions{{.pixels = {pixels[0], pixel_strides[0]},
                               .windows = {windows[0], window_strides[0]},
                               .taps = {{0, 0}}}};
  for (int64_t axis = 2; axis < pixels.size(); ++axis) {
    std::vector<Region> extended;
    for (const Region& outer : regions) {
      for (const Run& run : axes[axis - 2]) {
        Region& region = extended.emplace_back(Region{
            outer.pixels_per_image * run.count, outer.first_pixel + run.first * pixel_strides[axis],
            outer.pixels, outer.windows});
        region.pixels.add_axis(run.count, run.pixel_step * pixel_strides[axis]);
        region.windows.add_axis(run.count, run.window_step * window_strides[axis]);
        region.taps.reserve(outer.taps.size() * run.taps.size());
        for (const Region::Tap& a : outer.taps) {
          for (const Region::Tap& b : run.taps) {
            region.taps.push_back(
                {a.offset + b.offset * window_strides[axis], a.index * weight[axis] + b.index});
          }
        }
      }
    }
    regions = std::move(extended);
  }
  return regions;
}

}  // namespace

std::vector<Region> output_regions(const ConvGeometry& g) {
  std::vector<std::vector<Run>> axes(g.stride.size());
  for (int64_t i = 0; i < g.stride.size(); ++i) {
    Run all{0, g.y[i + 2], 1, g.stride[i], {}};
    for (int64_t tap = 0; tap < g.weight[i + 2]; ++tap) {
      all.taps.push_back({tap * g.dilation[i] - g.padding[i], tap});
    }
    cut(axes[i], all, g.x[i + 2]);
  }
  return combine(axes, g.y, g.x, g.weight);
}

// Pixels that are a stride apart meet the same taps.
std::vector<Region> input_regions(const ConvGeometry& g) {
  std::vector<std::vector<Run>> axes(g.stride.size());
  for (int64_t i = 0; i < g.stride.size(); ++i) {
    for (int64_t first = 0; first < std::min(g.stride[i], g.x[i + 2]); ++first) {
      Run phase{first, ceil_div(g.x[i + 2] - first, g.stride[i]), g.stride[i], 1, {}};
      for (int64_t tap = 0; tap < g.weight[i + 2]; ++tap) {
        const int64_t start = first + g.padding[i] - tap * g.dilation[i];
        if (start % g.stride[i] == 0) phase.taps.push_back({start / g.stride[i], tap});
      }
      cut(axes[i], phase, g.y[i + 2]);
    }
  }
  return combine(axes, g.x, g.y, g.weight);
}

}  // namespace spool::kernels
