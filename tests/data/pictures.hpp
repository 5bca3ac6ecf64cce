#pragma once

// Writes picture files without Spool's help.

#include <zlib.h>

#include <cstdio>
#include <spool/ops/ops.hpp>
#include <string>

// It needs FILE.
#include <jpeglib.h>

namespace spool::test {

inline std::string big_endian(std::uint64_t value, int bytes = 4) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

inline std::string png_chunk(const std::string& type, const std::string& body) {
  const std::string both = type + body;
  return big_endian(body.size()) + both +
         big_endian(crc32(0, reinterpret_cast<const Bytef*>(both.data()), both.size()));
}

/// A PNG whose one row has the bytes `row`, with `chunks` before it.
inline std::string png_row(int64_t width, int depth, int colour_type, std::vector<uint8_t> row,
                           const std::string& chunks = "") {
  row.insert(row.begin(), 0);
  uLongf size = compressBound(row.size());
  std::string deflated(size, '\0');
  compress(reinterpret_cast<Bytef*>(deflated.data()), &size, row.data(), row.size());
  const std::string header = big_endian(width) + big_endian(1) + big_endian(depth, 1) +
                             big_endian(colour_type, 1) + big_endian(0, 3);
  return "\x89PNG\r\n\x1A\n" + png_chunk("IHDR", header) + chunks +
         png_chunk("IDAT", deflated.substr(0, size)) + png_chunk("IEND", "");
}

/// A TIFF header and one directory, which holds the orientation.
inline std::string exif_body(int orientation) {
  return "MM" + big_endian(42, 2) + big_endian(8) + big_endian(1, 2) + big_endian(0x112, 2) +
         big_endian(3, 2) + big_endian(1) + big_endian(orientation, 2) + big_endian(0, 6);
}

/// A JPEG of uint8 [C, H, W]: grey, RGB or inverted CMYK.
inline std::string jpeg_bytes(const Tensor& image, int orientation = 0, bool progressive = false) {
  const Tensor pixels = contiguous(permute(image, {1, 2, 0}));
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &buffer, &size);
  jpeg.image_height = image.size(1);
  jpeg.image_width = image.size(2);
  jpeg.input_components = static_cast<int>(image.size(0));
  jpeg.in_color_space = image.size(0) == 1   ? JCS_GRAYSCALE
                        : image.size(0) == 3 ? JCS_RGB
                                             : JCS_CMYK;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  if (progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  if (orientation != 0) {
    const std::string exif = "Exif" + big_endian(0, 2) + exif_body(orientation);
    jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()),
                      exif.size());
  }
  for (int64_t y = 0; y < image.size(1); ++y) {
    auto* row = pixels[y].data<uint8_t>();
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string bytes(buffer, buffer + size);
  std::free(buffer);
  return bytes;
}

}  // namespace spool::test
