#include <spool/ops/ops.hpp>
#include <spool/train/internal/picture.hpp>

namespace spool::detail {

Tensor picture_of(const Tensor& input) {
  constexpr int64_t kLongestSide = 128;
  if (!input.defined()) return {};
  const bool is_bytes = input.dtype() == DType::UInt8;
  const Tensor image = input.dim() == 2 && is_bytes ? unsqueeze(input, 0) : input;
  if (image.dim() != 3 || image.numel() == 0 || !(is_bytes || is_floating(image.dtype())))
    return {};
  if (image.size(0) == 2 || image.size(0) > 4) return {};

  Tensor pixels = cast(detach(image), DType::Float32);
  if (const int64_t side = std::max(image.size(1), image.size(2)); side > kLongestSide) {
    const auto shrunk = [&](int64_t axis) {
      return (image.size(axis) * kLongestSide - 1) / side + 1;
    };
    pixels = adaptive_avg_pool2d(unsqueeze(pixels, 0), {shrunk(1), shrunk(2)})[0];
  }
  if (!is_bytes) {
    pixels = pixels - min(pixels);
    pixels = pixels * 255 / max(pixels);
  }
  return cast(where(isfinite(pixels), pixels + 0.5, 0), DType::UInt8);
}

}  // namespace spool::detail
