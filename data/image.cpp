#include <libexif/exif-data.h>

#include <spool/core/internal/check.hpp>
#include <spool/core/internal/files.hpp>
#include <spool/data/image.hpp>
#include <spool/data/internal/codecs.hpp>
#include <spool/data/internal/input_file.hpp>
#include <spool/data/internal/resample.hpp>
#include <spool/io/internal/atomic_file.hpp>
#include <spool/kernels/copy.hpp>

namespace spool::data {
namespace {

constexpr std::string_view kPngStart = "\x89PNG";
constexpr std::string_view kJpegStart = "\xFF\xD8\xFF";

// EXIF's code from 1 to 8 for how the stored rows and columns lie; 1 is upright.
int orientation_in(const std::string& exif) {
  if (exif.empty()) return 1;
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(exif.data()), exif.size()),
      exif_data_unref);
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  const int code = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  return code >= 1 && code <= 8 ? code : 1;
}

Tensor upright(const Array& stored, int orientation) {
  Array image = orientation >= 5 ? stored.transposed(1, 2) : stored;
  if (Dims{2, 3, 6, 7}.contains(orientation)) image = mirrored(image, 2);
  if (Dims{3, 4, 7, 8}.contains(orientation)) image = mirrored(image, 1);
  return Tensor(kernels::contiguous(image));
}

// From [H, W, C] to [H, W, channels]. Grey is the luma of ITU-R BT.601.
Array with_channels(const Array& pixels, int64_t channels) {
  const int64_t stored = pixels.size(2);
  if (channels == 0 || channels == stored) return pixels;
  const Array result = Array::empty(pixels.shape().replaced(2, channels), DType::UInt8);
  const uint8_t* in = pixels.data<uint8_t>();
  auto* out = result.data<uint8_t>();
  for (const uint8_t* end = in + pixels.numel(); in != end; in += stored, out += channels) {
    std::array<int, 4> rgba{in[0], in[0], in[0], 255};
    for (int c = 1; c < stored; ++c) rgba[c] = in[c];
    for (int c = 0; c < 3; ++c) rgba[c] = 255 - ((255 - rgba[c]) * rgba[3] + 127) / 255;
    if (channels == 1) rgba[0] = (299 * rgba[0] + 587 * rgba[1] + 114 * rgba[2] + 500) / 1000;
    for (int c = 0; c < channels; ++c) out[c] = static_cast<uint8_t>(rgba[c]);
  }
  return result;
}

}  // namespace

bool has_picture_signature(const InputFile& file) {
  const std::string start = file.read(0, std::min<int64_t>(file.size(), kPngStart.size()));
  return start.starts_with(kPngStart) || start.starts_with(kJpegStart);
}

void check_pixels(int64_t height, int64_t width, const ImageOptions& options) {
  check(height * width <= options.max_pixels,
        "its {}x{} pixels are more than the limit of {}; raise max_pixels", width, height,
        options.max_pixels);
}

Tensor decode_image(std::string_view bytes, const ImageOptions& options) {
  check(Dims{0, 1, 3, 4}.contains(options.channels), "the channels must be 0, 1, 3 or 4, not {}",
        options.channels);
  const Dims size = options.size.empty() ? Dims() : height_and_width("read_image", options.size);
  const bool is_png = bytes.starts_with(kPngStart);
  check(is_png || bytes.starts_with(kJpegStart), "it is neither a PNG nor a JPEG");
  const StoredImage stored = is_png ? decode_png(bytes, options) : decode_jpeg(bytes, options);
  const int orientation = orientation_in(stored.exif);
  Array image = with_channels(stored.pixels, options.channels).permuted({2, 0, 1});
  if (!size.empty()) image = resample(image, orientation >= 5 ? Dims{size[1], size[0]} : size);
  return upright(image, orientation);
}

Tensor read_image(const std::filesystem::path& path, const ImageOptions& options) {
  Tensor image;
  naming_file("cannot read", path, [&] {
    const InputFile file(path);
    // A film is refused without being read.
    image = decode_image(file.read(0, has_picture_signature(file) ? file.size() : 0), options);
  });
  return image;
}

void write_png(const Tensor& image, const std::filesystem::path& path) {
  const std::string bytes = encode_png(image);
  naming_file("cannot write", path, [&] {
    io::AtomicFile file(path);
    file.sputn(bytes.data(), std::ssize(bytes));
    file.commit();
  });
}

}  // namespace spool::data
