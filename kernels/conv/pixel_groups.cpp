#include <spool/kernels/conv/pixel_groups.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/product/micro_kernel.hpp>
#include <spool/kernels/reduce.hpp>

namespace spool::kernels {

PixelGroups::PixelGroups(const Shape& weight, const Array& y, const ConvGeometry& geometry)
    : weight_(weight), geometry_(geometry) {
  constexpr int64_t kWorthRestating = 1024;  // Pixels.
  if (geometry.groups != 1 || geometry.dilation.back() != 1) return;
  if (y.numel() < kWorthRestating * y.size(1)) return;
  const int64_t lanes = MicroKernel<float>::current().lanes * 4 / size_of(y.dtype());
  for (int64_t pixels = 2; pixels * weight[0] <= lanes; ++pixels) {
    const bool less_work = window_width(pixels) * pixels_ < window_width(pixels_) * pixels;
    if (y.shape().back() % pixels == 0 && less_work) pixels_ = pixels;
  }
}

int64_t PixelGroups::window_width(int64_t pixels) const {
  return weight_.back() + (pixels - 1) * geometry_.stride.back();
}

ConvGeometry PixelGroups::geometry() const {
  ConvGeometry restated = geometry_;
  restated.stride.back() *= pixels_;
  return restated;
}

Array PixelGroups::output(const Array& y) const {
  Shape shape = y.shape();
  shape[1] *= pixels_;
  shape.back() /= pixels_;
  return y.view(shape, channels_last_strides(shape));
}

Array PixelGroups::empty_weight(DType dtype) const {
  Shape shape = weight_;
  shape[0] *= pixels_;
  shape.back() = window_width(pixels_);
  return Array::empty(shape, dtype);
}

// [pixels, original weight...]: each pixel's copy lies one stride further along the window.
Array PixelGroups::copies_in(const Array& restated) const {
  const int64_t step = weight_[0] * restated.stride(0) + geometry_.stride.back();
  return restated.view(weight_.inserted(0, pixels_), restated.strides().inserted(0, step));
}

Array PixelGroups::weight(const Array& original) const {
  if (!original.defined()) return {};
  Array restated = empty_weight(original.dtype());
  fill(restated, 0);
  copy(copies_in(restated), original);
  return restated;
}

Array PixelGroups::bias(const Array& original) const {
  if (!original.defined()) return {};
  return contiguous(original.broadcast_to({pixels_, weight_[0]})).view({pixels_ * weight_[0]}, {1});
}

void PixelGroups::collect_gradient(const Array& original, const Array& restated) const {
  copy(original, reduce(Fold::Sum, copies_in(restated), {0}).selected(0, 0));
}

}  // namespace spool::kernels
