#include "peer/family.hpp"

namespace spool::test {
namespace {

MaxPoolOptions max_options(const Args& a) { return {a.ints(2), a.ints(3), a.ints(4), a.flag(5)}; }

Outputs both(const Pooled& pooled) { return {pooled.values, pooled.indices}; }

void add_rank(PeerOps& ops, std::size_t i) {
  const std::string rank = std::to_string(i + 1) + "d";
  ops["conv" + rank] = [i](const Args& a) {
    return std::array{conv1d, conv2d, conv3d}[i](a[0], a[1], a[2],
                                                 {a.ints(3), a.ints(4), a.ints(5), a.integer(6)});
  };
  ops["conv_transpose" + rank] = [i](const Args& a) {
    return std::array{conv_transpose1d, conv_transpose2d, conv_transpose3d}[i](
        a[0], a[1], a[2], {a.ints(3), a.ints(4), a.ints(5), a.integer(6), a.ints(7)});
  };
  ops["avg_pool" + rank] = [i](const Args& a) {
    return std::array{avg_pool1d, avg_pool2d, avg_pool3d}[i](
        a[0], a.ints(1),
        {a.ints(2), a.ints(3), a.flag(4), a.flag(5), i > 0 ? a.optional(6) : std::nullopt});
  };
  ops["adaptive_avg_pool" + rank] = [i](const Args& a) {
    return std::array{adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d}[i](a[0],
                                                                                        a.ints(1));
  };
  ops["max_pool" + rank + "_with_indices"] = [i](const Args& a) {
    const std::array pools{max_pool1d_with_indices, max_pool2d_with_indices,
                           max_pool3d_with_indices};
    return both(pools[i](a[0], a.ints(1), max_options(a)));
  };
  ops["adaptive_max_pool" + rank + "_with_indices"] = [i](const Args& a) {
    const std::array pools{adaptive_max_pool1d_with_indices, adaptive_max_pool2d_with_indices,
                           adaptive_max_pool3d_with_indices};
    return both(pools[i](a[0], a.ints(1)));
  };
  ops["min_pool" + rank] = [i](const Args& a) {
    return std::array{min_pool1d, min_pool2d, min_pool3d}[i](a[0], a.ints(1), max_options(a));
  };
}

const PeerFamily family("spatial", [](PeerOps& ops) {
  for (std::size_t i = 0; i < 3; ++i) add_rank(ops, i);
  ops["interpolate"] = [](const Args& a) {
    return interpolate(
        a[0], {a.ints(1), a[2].defined() ? a[2].to_vector<double>() : std::vector<double>(),
               static_cast<Interpolation>(a.integer(3)), a.flag(4)});
  };
  ops["resize_bilinear"] = [](const Args& a) {
    return resize_bilinear(a[0], a.ints(1),
                           a.flag(2) ? Coordinates::AlignCorners : Coordinates::HalfPixel);
  };
});

}  // namespace
}  // namespace spool::test
