#include "peer/family.hpp"

namespace spool::test {
namespace {

const PeerFamily family("composed", [](PeerOps& ops) {
  ops["add_n"] = [](const Args& a) { return add_n(a.all); };
  ops["scaled_add"] = [](const Args& a) { return scaled_add(0.3, a[0], -2, a[1]); };
  ops["lerp"] = [](const Args& a) { return lerp(a[0], a[1], a[2]); };
  ops["logsigmoid"] = [](const Args& a) { return logsigmoid(a[0]); };
  ops["log2"] = [](const Args& a) { return log2(a[0]); };
  ops["log10"] = [](const Args& a) { return log10(a[0]); };
  ops["dot"] = [](const Args& a) { return dot(a[0], a[1]); };
  ops["cosine_similarity"] = [](const Args& a) {
    return cosine_similarity(a[0], a[1], a.integer(2));
  };
  ops["meshgrid"] = [](const Args& a) { return meshgrid(a.from(1), a.text(0)); };
  ops["pixel_shuffle"] = [](const Args& a) { return pixel_shuffle(a[0], a.integer(1)); };
  ops["pixel_unshuffle"] = [](const Args& a) { return pixel_unshuffle(a[0], a.integer(1)); };
  ops["squared_difference"] = [](const Args& a) { return squared_difference(a[0], a[1]); };
  ops["clipped_relu"] = [](const Args& a) { return clipped_relu(a[0], 1.5); };
  ops["step"] = [](const Args& a) { return step(a[0], 0.25); };
  ops["allclose"] = [](const Args& a) { return full({}, allclose(a[0], a[1], 0.5, 3)); };
  ops["argsort"] = [](const Args& a) { return argsort(a[0]); };
  ops["gather_nd"] = [](const Args& a) { return gather_nd(a[0], a[1]); };
  ops["scatter_nd"] = [](const Args& a) { return scatter_nd(a[0], a[1], a.ints(2)); };
  ops["sparse_to_dense"] = [](const Args& a) { return sparse_to_dense(a[0], a[1], a.ints(2), 5); };
  ops["unsorted_segment_sum"] = [](const Args& a) { return unsorted_segment_sum(a[0], a[1], 3); };
  ops["strided_slice"] = [](const Args& a) {
    return strided_slice(
        a[0], {-1, 0, 0, 1}, {0, 0, 0, 0}, {1, 1, 1, 2},
        {.end_mask = 8, .ellipsis_mask = 4, .new_axis_mask = 2, .shrink_axis_mask = 1});
  };
  ops["space_to_batch"] = [](const Args& a) {
    return space_to_batch(a[0], {2, 3}, {1, 2 - a[0].size(3) % 3, 0, a[0].size(2) % 2});
  };
  ops["batch_to_space"] = [](const Args& a) { return batch_to_space(a[0], {2, 2}); };
  ops["global_max_pool"] = [](const Args& a) { return global_max_pool(a[0]); };
  ops["global_min_pool"] = [](const Args& a) { return global_min_pool(a[0]); };
  ops["global_avg_pool"] = [](const Args& a) { return global_avg_pool(a[0]); };
  ops["resize_nearest"] = [](const Args& a) { return resize_nearest(a[0], a.ints(1)); };
  ops["max_pool1d"] = [](const Args& a) { return max_pool1d(a[0], a.ints(1)); };
  ops["max_pool2d"] = [](const Args& a) { return max_pool2d(a[0], a.ints(1)); };
  ops["max_pool3d"] = [](const Args& a) { return max_pool3d(a[0], a.ints(1)); };
  ops["adaptive_max_pool1d"] = [](const Args& a) { return adaptive_max_pool1d(a[0], a.ints(1)); };
  ops["adaptive_max_pool2d"] = [](const Args& a) { return adaptive_max_pool2d(a[0], a.ints(1)); };
  ops["adaptive_max_pool3d"] = [](const Args& a) { return adaptive_max_pool3d(a[0], a.ints(1)); };
});

}  // namespace
}  // namespace spool::test
