// Whether Winograd is used and in which way. The thresholds are measured, over random shapes.

#include <spool/kernels/conv/algorithms.hpp>
#include <spool/kernels/conv/winograd/transforms.hpp>
#include <vector>

namespace spool::kernels::winograd {
namespace {

int64_t tile_count(const ConvGeometry& g) { return g.y[0] * Tiles(g).per_image(); }

bool is_wider_than(const ConvGeometry& g, int64_t channels) {
  return g.x[1] * g.y[1] > channels * channels;
}

// Few tiles make few cached tasks, each of which would read the whole weight.
bool stages_forward(const ConvGeometry& g) {
  return is_wider_than(g, tile_count(g) < 96 ? 96 : 256);
}

// Each would also have a sum of its own for the weight's gradient, which takes more tiles to repay.
bool stages_backward(const ConvGeometry& g) {
  return tile_count(g) < 144 || is_wider_than(g, tile_count(g) < 400 ? 80 : 128);
}

// Each group is a convolution of its own.
ConvGeometry one_group(ConvGeometry g) {
  g.x[1] /= g.groups;
  g.y[1] /= g.groups;
  g.weight[0] /= g.groups;
  g.groups = 1;
  return g;
}

struct Group {
  int64_t index, count;

  Array of(const Array& x, int64_t axis) const {
    if (!x.defined() || count == 1) return x;
    const int64_t size = x.size(axis) / count;
    return x.sliced(axis, index * size, size);
  }
};

}  // namespace

bool pays_off(const ConvGeometry& g) {
  const int64_t window = g.weight.back();
  if (window < 3 || window > 5 || spatial(g.weight) != Dims{window, window} ||
      g.stride != Dims{1, 1} || g.dilation != Dims{1, 1}) {
    return false;
  }
  const ConvGeometry each = one_group(g);
  const bool is_grouped = g.groups > 1;
  const int64_t inputs = each.x[1];
  if (std::min(inputs, each.y[1]) < (is_grouped ? 6 : 4)) return false;
  if (tile_count(each) < (is_grouped ? 144 : kRowMultiple)) return false;
  // Both count multiplications, idle lanes included. The weight's transform costs as much as some
  // more tiles, and those of the images as much as some more channels.
  const int64_t lanes = lanes_of(DType::Float32);
  const auto pairs = static_cast<double>(inputs * round_up(each.y[1], lanes));
  const auto channels = static_cast<double>(round_up(inputs, lanes) + round_up(each.y[1], lanes));
  const auto direct = static_cast<double>(each.y.erased(1).product() * window * window);
  const auto at_points = static_cast<double>(kPoints * (tile_count(each) + 24));
  return direct * share_inside(each) * pairs >= at_points * (pairs + 14 * channels);
}

ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu) {
  const ConvGeometry each = one_group(g);
  const auto prepare = stages_forward(each) ? staged::forward : cached::forward;
  std::vector<ConvForward> groups(g.groups);
  for (Group group{0, g.groups}; group.index < group.count; ++group.index) {
    groups[group.index] = prepare(each, group.of(weight, 0), group.of(bias, 0), relu);
  }
  return [groups = std::move(groups)](const Array& y, const Array& x) {
    for (Group group{0, std::ssize(groups)}; group.index < group.count; ++group.index) {
      groups[group.index](group.of(y, 1), group.of(x, 1));
    }
  };
}

ConvBackward backward(const ConvGeometry& g, DType dtype, const Array& weight) {
  const ConvGeometry each = one_group(g);
  const auto prepare = stages_backward(each) ? staged::backward : cached::backward;
  std::vector<ConvBackward> groups(g.groups);
  for (Group group{0, g.groups}; group.index < group.count; ++group.index) {
    groups[group.index] = prepare(each, dtype, group.of(weight, 0));
  }
  return [groups = std::move(groups)](const ConvParts& grads, const Array& x) {
    for (Group group{0, std::ssize(groups)}; group.index < group.count; ++group.index) {
      groups[group.index]({group.of(grads.x, 1), group.of(grads.weight, 0), group.of(grads.y, 1)},
                          group.of(x, 1));
    }
  };
}

}  // namespace spool::kernels::winograd
