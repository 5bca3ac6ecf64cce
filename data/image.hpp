#pragma once

#include <filesystem>
#include <spool/autograd/tensor.hpp>
#include <string>
#include <string_view>

namespace spool::data {

/// Options of read_image().
struct ImageOptions {
  /// 1 (grey), 3 (RGB) or 4 (RGBA); 0 is whichever holds the picture. With 1 or 3, what is
  /// transparent is laid over white.
  int64_t channels = 0;
  /// Stretch to {height, width}, or to one side for both, as resize() does. A large JPEG is then
  /// decoded at a fraction of the cost.
  Ints size = {};
  int64_t max_pixels = int64_t{1} << 28;  ///< A larger picture is refused.
};

/// The PNG or JPEG picture in a file, as uint8 [C, H, W], turned upright if its EXIF data say so.
Tensor read_image(const std::filesystem::path& path, const ImageOptions& options = {});

/// The same from a file's bytes.
Tensor decode_image(std::string_view bytes, const ImageOptions& options = {});

/// The bytes of a PNG file of `image`, which is uint8 [C, H, W] with 1, 3 or 4 channels.
std::string encode_png(const Tensor& image);

/// Writes those bytes. Whatever happens, `path` holds the whole of either the old file or the new.
void write_png(const Tensor& image, const std::filesystem::path& path);

}  // namespace spool::data
