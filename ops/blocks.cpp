// The ops of rearrange.hpp that trade blocks of pixels for channels or for batches.

#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

// Cuts `x` into `parts`, puts them in `order` and merges them into `shape`, in new storage.
Tensor regrouped(const Tensor& x, const Shape& parts, const Dims& order, const Shape& shape) {
  const Tensor result = reshape(permute(reshape(x, parts), order), shape);
  return result.array().shares_storage(x.array()) ? clone(result) : result;
}

// The same for images in six parts, which stay channels-last if they are. After the batch come the
// channels: three parts of `x` and one of the result, or the reverse.
Tensor regrouped_images(const Tensor& x, const Shape& parts, const Dims& order, const Shape& shape,
                        int64_t channel_parts) {
  if (x.is_contiguous() || x.strides()[x.dim() - 3] != 1) return regrouped(x, parts, order, shape);
  // Moves the `count` numbers from position `first` on to the end.
  const auto last = [](Dims dims, int64_t first, int64_t count) {
    std::rotate(dims.begin() + first, dims.begin() + first + count, dims.end());
    return dims;
  };
  const Dims stored = last(Dims::iota(parts.size()), 1, channel_parts);
  Dims stored_order = last(order, 1, 4 - channel_parts);
  for (int64_t& part : stored_order) part = std::ranges::find(stored, part) - stored.begin();
  return movedim(regrouped(movedim(x, -3, -1), last(parts, 1, channel_parts), stored_order,
                           last(shape, shape.size() - 3, 1)),
                 -1, -3);
}

// The axes of the images `x` that come before channels, height and width.
Shape batch_shape(std::string_view op, const Tensor& x, int64_t block) {
  check(x.dim() >= 3, "{}: shape {} is not [..., channels, height, width]", op, x.shape());
  check(block > 0 && block <= INT32_MAX, "{}: the block size {} is not between 1 and {}", op, block,
        INT32_MAX);
  return x.shape().slice(0, x.dim() - 3);
}

Tensor spread_channels(std::string_view op, const Tensor& x, int64_t block, BlockOrder order) {
  const Shape batch = batch_shape(op, x, block);
  check(x.size(-3) % (block * block) == 0,
        "{}: the channels of {} do not divide into blocks of {} by {}", op, x.shape(), block,
        block);
  const int64_t n = batch.product();
  const int64_t c = x.size(-3) / (block * block);
  const int64_t h = x.size(-2);
  const int64_t w = x.size(-1);
  const Shape shape = batch.joined({c, h * block, w * block});
  return order == BlockOrder::DepthMajor
             ? regrouped_images(x, {n, c, block, block, h, w}, {0, 1, 4, 2, 5, 3}, shape, 3)
             : regrouped_images(x, {n, block, block, c, h, w}, {0, 3, 4, 1, 5, 2}, shape, 3);
}

Tensor gather_pixels(std::string_view op, const Tensor& x, int64_t block, BlockOrder order) {
  const Shape batch = batch_shape(op, x, block);
  check(x.size(-2) % block == 0 && x.size(-1) % block == 0,
        "{}: the images of {} do not divide into blocks of {} by {}", op, x.shape(), block, block);
  const int64_t c = x.size(-3);
  const int64_t h = x.size(-2) / block;
  const int64_t w = x.size(-1) / block;
  check_shape({c, block, block});
  return regrouped_images(
      x, {batch.product(), c, h, block, w, block},
      order == BlockOrder::DepthMajor ? Dims{0, 1, 3, 5, 2, 4} : Dims{0, 3, 5, 1, 2, 4},
      batch.joined({c * block * block, h, w}), 1);
}

void check_blocks(std::string_view op, const Tensor& x, const Dims& block,
                  const std::vector<int64_t>& borders) {
  check(!block.empty() && block.size() < x.dim() && std::ranges::min(block) > 0,
        "{}: the block {} needs a positive size for each of the last axes of {}", op, block,
        x.shape());
  check_shape(block);
  check(borders.empty() ||
            (std::ssize(borders) == 2 * block.size() && std::ranges::min(borders) >= 0),
        "{}: the borders must be two sizes, not negative, for each axis of the block {}", op,
        block);
}

// The sizes between the batch axis and `axis`, and those after `axis`, each merged.
std::pair<int64_t, int64_t> around(const Shape& shape, int64_t axis) {
  return {shape.slice(1, axis).product(), shape.slice(axis + 1, shape.size()).product()};
}

}  // namespace

Tensor depth_to_space(const Tensor& x, int64_t block, BlockOrder order) {
  return spread_channels("depth_to_space", x, block, order);
}

Tensor space_to_depth(const Tensor& x, int64_t block, BlockOrder order) {
  return gather_pixels("space_to_depth", x, block, order);
}

Tensor pixel_shuffle(const Tensor& x, int64_t upscale_factor) {
  return spread_channels("pixel_shuffle", x, upscale_factor, BlockOrder::DepthMajor);
}

Tensor pixel_unshuffle(const Tensor& x, int64_t downscale_factor) {
  return gather_pixels("pixel_unshuffle", x, downscale_factor, BlockOrder::DepthMajor);
}

// Both of these move one axis at a time, which needs the same few axes at any rank.

Tensor space_to_batch(const Tensor& x, const Dims& block, const std::vector<int64_t>& padding) {
  check_blocks("space_to_batch", x, block, padding);
  Tensor result = padding.empty() ? x : pad(x, padding);
  const Shape padded = result.shape();
  for (int64_t i = block.size() - 1; i >= 0; --i) {
    const int64_t axis = x.dim() - block.size() + i;
    check(padded[axis] % block[i] == 0,
          "space_to_batch: the padded shape {} does not divide into blocks of {}", padded, block);
    const Shape shape = result.shape();
    const auto [outer, inner] = around(shape, axis);
    const int64_t size = shape[axis] / block[i];
    result = regrouped(result, {shape[0] * outer, size, block[i], inner}, {2, 0, 1, 3},
                       shape.replaced(0, shape[0] * block[i]).replaced(axis, size));
  }
  return result;
}

Tensor batch_to_space(const Tensor& x, const Dims& block, const std::vector<int64_t>& crops) {
  check_blocks("batch_to_space", x, block, crops);
  check(x.size(0) % block.product() == 0,
        "batch_to_space: the batch of {} does not divide into blocks of {}", x.shape(), block);
  Tensor result = x;
  for (int64_t i = 0; i < block.size(); ++i) {
    const int64_t axis = x.dim() - block.size() + i;
    const Shape shape = result.shape();
    const auto [outer, inner] = around(shape, axis);
    const int64_t batch = shape[0] / block[i];
    const int64_t size = shape[axis] * block[i];
    result = regrouped(result, {block[i], batch * outer, shape[axis], inner}, {1, 2, 0, 3},
                       shape.replaced(0, batch).replaced(axis, size));
    if (crops.empty()) continue;
    const int64_t* crop = &crops[2 * (block.size() - 1 - i)];
    check(crop[0] <= size - crop[1], "batch_to_space: cannot crop {} and {} from a size of {}",
          crop[0], crop[1], size);
    result = slice(result, axis, crop[0], size - crop[1]);
  }
  return result;
}

}  // namespace spool
