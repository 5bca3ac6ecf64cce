#pragma once

#include <spool/data/image.hpp>
#include <spool/data/internal/input_file.hpp>

namespace spool::data {

/// A picture as its file stores it.
struct StoredImage {
  Array pixels;      ///< Row-major uint8 [H, W, C], with 1, 3 or 4 channels.
  std::string exif;  ///< From "Exif" on; empty if there is none.
};

/// Whether a file starts as a PNG or a JPEG does.
bool has_picture_signature(const InputFile& file);

/// Throws if a picture has more pixels than `options` allow.
void check_pixels(int64_t height, int64_t width, const ImageOptions& options);

StoredImage decode_png(std::string_view bytes, const ImageOptions& options);

/// May shrink the picture, but not below `options.size`.
StoredImage decode_jpeg(std::string_view bytes, const ImageOptions& options);

}  // namespace spool::data
