#include <cmath>
#include <span>
#include <spool/core/internal/check.hpp>
#include <spool/data/internal/resample.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/ops/rearrange.hpp>

namespace spool::data {
namespace {

// Blends the rows of the row-major `from` [H, ...] into `count` rows of float32.
template <class T>
Array blend_rows(const Array& from, int64_t count) {
  const Array to = kernels::full(from.shape().replaced(0, count), 0, DType::Float32);
  const int64_t length = from.numel() / from.size(0);
  const double scale = static_cast<double>(from.size(0)) / static_cast<double>(count);
  const double reach = std::max(scale, 1.0);
  for (int64_t row = 0; row < count; ++row) {
    const double centre = (static_cast<double>(row) + 0.5) * scale - 0.5;
    const auto weight_of = [&](int64_t source) { return reach - std::abs(source - centre); };
    const int64_t first = std::max<int64_t>(0, std::floor(centre - reach) + 1);
    const int64_t last = std::min<int64_t>(from.size(0), std::ceil(centre + reach));
    double total = 0;
    for (int64_t source = first; source < last; ++source) total += weight_of(source);

    float* out = to.data<float>() + row * length;
    for (int64_t source = first; source < last; ++source) {
      const auto weight = static_cast<float>(weight_of(source) / total);
      const T* in = from.data<T>() + source * length;
#pragma omp simd
      for (int64_t i = 0; i < length; ++i) out[i] += weight * static_cast<float>(in[i]);
    }
  }
  return to;
}

template <class T>
Array mirrored_as(const Array& from, int64_t axis) {
  Array to = Array::empty(from.shape(), from.dtype());
  const int64_t height = from.size(1);
  const int64_t width = from.size(2);
  for (int64_t channel = 0; channel < from.size(0); ++channel) {
    for (int64_t y = 0; y < height; ++y) {
      const T* in = from.data<T>() + (channel * height + y) * width;
      if (axis == 1) {
        std::copy_n(in, width, to.data<T>() + (channel * height + height - 1 - y) * width);
      } else {
        std::reverse_copy(in, in + width, to.data<T>() + (channel * height + y) * width);
      }
    }
  }
  return to;
}

}  // namespace

Dims height_and_width(std::string_view who, const Ints& size) {
  check((size.size() == 1 || size.size() == 2) && size[0] > 0 && size.back() > 0,
        "{}: the size {} is not one or two positive numbers", who, static_cast<const Dims&>(size));
  return {size[0], size.back()};
}

// Both passes blend whole rows, which vectorises; the second works on the transpose.
Array resample(const Array& image, const Dims& size) {
  if (image.shape().slice(1, 3) == size) return kernels::contiguous(image);
  const bool is_interleaved = image.size(0) > 1 && image.stride(0) == 1;
  const Array rows =
      kernels::contiguous(image.permuted(is_interleaved ? Dims{1, 2, 0} : Dims{1, 0, 2}));
  const Array shorter = image.dtype() == DType::UInt8
                            ? blend_rows<uint8_t>(rows, size[0])
                            : blend_rows<float>(kernels::with_dtype(rows, DType::Float32), size[0]);
  const Array columns =
      kernels::contiguous(shorter.permuted(is_interleaved ? Dims{1, 2, 0} : Dims{2, 1, 0}));
  const Array blended = blend_rows<float>(columns, size[1]);
  if (image.dtype() == DType::UInt8) {  // The cast below rounds down.
    for (float& value : std::span(blended.data<float>(), blended.numel())) value += 0.5F;
  }
  const Array result = blended.permuted({1, 2, 0});
  return kernels::with_layout(result, contiguous_strides(result.shape()), image.dtype());
}

// flip() gathers by index, which takes several times as long on a small picture.
Array mirrored(const Array& image, int64_t axis) {
  const Array from = kernels::contiguous(image);
  if (size_of(from.dtype()) == 1) return mirrored_as<uint8_t>(from, axis);
  if (from.dtype() == DType::Float32) return mirrored_as<float>(from, axis);
  return flip(Tensor(from), axis).array();
}

}  // namespace spool::data
