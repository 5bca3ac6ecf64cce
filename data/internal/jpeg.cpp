#include <array>
#include <cstdio>
#include <spool/core/internal/check.hpp>
#include <spool/data/internal/codecs.hpp>

// These need FILE, and the second needs the first.
#include <jpeglib.h>
// A line between them keeps that order.
#include <jerror.h>

namespace spool::data {
namespace {

// Encoders write about ten. Each costs a pass over the picture, however few bytes it takes.
constexpr int kMaxScans = 100;

// The exception unwinds through libjpeg, as the longjmp that it expects would.
[[noreturn]] void on_error(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> cause{};
  jpeg->err->format_message(jpeg, cause.data());
  fail("it is a damaged or unusual JPEG: {}", cause.data());
}

// After these warnings libjpeg would make up the pixels that it lacks. Others are harmless.
void on_message(j_common_ptr jpeg, int /*level*/) {
  const int code = jpeg->err->msg_code;
  // Some files lack only their end marker. Once rows are coming out, missing data gives a warning
  // of its own, unless the coding is arithmetic.
  const auto& decoder = *reinterpret_cast<j_decompress_ptr>(jpeg);
  check(code != JWRN_JPEG_EOF || (decoder.output_scanline > 0 && decoder.arith_code == FALSE),
        "it is a truncated JPEG");
  if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC) {
    on_error(jpeg);
  }
}

void on_progress(j_common_ptr jpeg) {
  check(reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number <= kMaxScans,
        "it is a JPEG of more than {} scans", kMaxScans);
}

struct Decoder {
  Decoder() {
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = on_error;
    errors.emit_message = on_message;
    jpeg_create_decompress(&jpeg);
    progress.progress_monitor = on_progress;
    jpeg.progress = &progress;
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(&jpeg); }

  jpeg_decompress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg_progress_mgr progress{};
};

std::string exif_of(const jpeg_decompress_struct& jpeg) {
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    std::string bytes(marker->data, marker->data + marker->data_length);
    if (bytes.starts_with("Exif")) return bytes;
  }
  return {};
}

// JPEG files hold their inks inverted, as Photoshop first wrote them.
Array rgb_of_cmyk(const Array& inks) {
  const Array rgb = Array::empty(inks.shape().replaced(2, 3), DType::UInt8);
  for (int64_t pixel = 0; pixel < inks.numel() / 4; ++pixel) {
    const uint8_t* ink = inks.data<uint8_t>() + 4 * pixel;
    for (int c = 0; c < 3; ++c) rgb.data<uint8_t>()[3 * pixel + c] = (ink[c] * ink[3] + 127) / 255;
  }
  return rgb;
}

}  // namespace

StoredImage decode_jpeg(std::string_view bytes, const ImageOptions& options) {
  Decoder decoder;
  jpeg_decompress_struct& jpeg = decoder.jpeg;
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xFFFF);
  jpeg_read_header(&jpeg, TRUE);
  check_pixels(jpeg.image_height, jpeg.image_width, options);
  if (!options.size.empty()) {
    // Twice the wanted size is kept, so that the filter which follows decides how it looks.
    const int64_t room =
        std::min(jpeg.image_height, jpeg.image_width) / 2 / *std::ranges::max_element(options.size);
    while (jpeg.scale_denom < 8 && int64_t{jpeg.scale_denom} * 2 <= room) jpeg.scale_denom *= 2;
  }

  jpeg_start_decompress(&jpeg);
  check(Dims{1, 3, 4}.contains(jpeg.output_components), "it is a JPEG of {} channels",
        jpeg.output_components);
  const Array pixels =
      Array::empty({jpeg.output_height, jpeg.output_width, jpeg.output_components}, DType::UInt8);
  while (jpeg.output_scanline < jpeg.output_height) {
    JSAMPROW row = pixels.data<uint8_t>() + jpeg.output_scanline * pixels.stride(0);
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  return {pixels.size(2) == 4 ? rgb_of_cmyk(pixels) : pixels, exif_of(jpeg)};
}

}  // namespace spool::data
