#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/conv/winograd/transforms.hpp>

namespace spool::kernels::winograd {
namespace {

int64_t tile_count(const ConvGeometry& g) { return g.y[0] * Tiles(g).per_image(); }

bool is_wider_than(const ConvGeometry& g, int64_t channels) {
  return g.x[1] * g.y[1] > channels * channels;
}

}  // namespace

bool pays_off(const ConvGeometry& g) {
  const int64_t window = g.weight.back();
  if (window < 3 || window > 5 || spatial(g.weight) != Dims{window, window} ||
      g.stride != Dims{1, 1} || g.dilation != Dims{1, 1} || g.groups != 1) {
    return false;
  }
  if (std::min(g.weight[0], g.weight[1]) < 12 || tile_count(g) < kRowMultiple) return false;
  // Both count multiplications for one pair of channels. The weight's transform costs as much as
  // some more tiles, and those of the images as much as some more channels.
  const auto direct = static_cast<double>(g.y.erased(1).product() * window * window);
  const auto at_points = static_cast<double>(kPoints * (tile_count(g) + 8));
  const double transforms = 10.0 / static_cast<double>(g.x[1]) + 10.0 / static_cast<double>(g.y[1]);
  return direct * share_inside(g) >= 1.1 * at_points * (1 + transforms);
}

ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu) {
  // Few tiles make few tasks, each of which would read the whole weight.
  const bool is_staged = is_wider_than(g, tile_count(g) < 96 ? 96 : 256);
  return (is_staged ? staged::forward : cached::forward)(g, weight, bias, relu);
}

ConvBackward backward(const ConvGeometry& g, DType dtype, const Array& weight) {
  // Each task would also have a sum of its own for the weight's gradient, which takes more tiles.
  const int64_t tiles = tile_count(g);
  const bool is_staged = tiles < 144 || is_wider_than(g, tiles < 400 ? 80 : 128);
  return (is_staged ? staged::backward : cached::backward)(g, dtype, weight);
}

}  // namespace spool::kernels::winograd
