#include <spool/nn/internal/options.hpp>
#include <spool/nn/shape.hpp>
#include <spool/ops/rearrange.hpp>
#include <spool/ops/view.hpp>

namespace spool::nn {
namespace {

Tensor split_axis(const Tensor& x, int64_t dim, const Shape& sizes) {
  const int64_t axis = normalize_axis("Unflatten", dim, x.dim());
  // Only the axis itself can say what -1 stands for when the batch is empty.
  const Shape known = reshape(Tensor(Array::empty({x.size(axis)}, DType::Bool)), sizes).shape();
  const Shape& shape = x.shape();
  return reshape(x, shape.slice(0, axis).joined(known).joined(shape.slice(axis + 1, x.dim())));
}

}  // namespace

Flatten::Flatten(int64_t start_dim, int64_t end_dim) : OpLayer(flatten, start_dim, end_dim) {}

Unflatten::Unflatten(int64_t dim, const Shape& sizes) : OpLayer(split_axis, dim, sizes) {
  check(!sizes.empty() && std::ranges::count(sizes, -1) <= 1 && std::ranges::min(sizes) >= -1,
        "Unflatten: sizes is {}, but must hold sizes and at most one -1", sizes);
}

PixelShuffle::PixelShuffle(int64_t upscale_factor)
    : OpLayer(pixel_shuffle,
              detail::at_least(1, "PixelShuffle", "upscale_factor", upscale_factor)) {}

PixelUnshuffle::PixelUnshuffle(int64_t downscale_factor)
    : OpLayer(pixel_unshuffle,
              detail::at_least(1, "PixelUnshuffle", "downscale_factor", downscale_factor)) {}

}  // namespace spool::nn
