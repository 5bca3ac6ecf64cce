#include <png.h>

#include <cstdlib>
#include <cstring>
#include <spool/core/internal/check.hpp>
#include <spool/data/internal/codecs.hpp>
#include <spool/kernels/copy.hpp>

namespace spool::data {
namespace {

// libpng allocates whatever length an eXIf chunk claims. Its longest row takes half of this.
constexpr std::size_t kLargestBuffer = std::size_t{16} << 20;

struct Decoder {
  Decoder() {
    // The exception unwinds through libpng, as the longjmp that it expects would.
    const auto on_error = [](png_structp, const char* cause) {
      fail("it is a damaged PNG: {}", cause);
    };
    const auto on_warning = [](png_structp, const char*) {};
    const auto allocate = [](png_structp, png_alloc_size_t bytes) {
      return bytes <= kLargestBuffer ? std::malloc(bytes) : nullptr;
    };
    png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning, nullptr,
                                   allocate, nullptr);
    info = png_create_info_struct(png);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { png_destroy_read_struct(&png, &info, nullptr); }

  png_structp png = nullptr;
  png_infop info = nullptr;
};

void take_bytes(png_structp png, png_bytep to, std::size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  check(count <= rest.size(), "it is a truncated PNG");
  std::memcpy(to, rest.data(), count);
  rest.remove_prefix(count);
}

std::string exif_of(const Decoder& decoder) {
  png_uint_32 size = 0;
  png_bytep exif = nullptr;
  if (png_get_eXIf_1(decoder.png, decoder.info, &size, &exif) == 0) return {};
  return std::string("Exif\0\0", 6).append(exif, exif + size);
}

}  // namespace

StoredImage decode_png(std::string_view bytes, const ImageOptions& options) {
  const Decoder decoder;
  png_structp png = decoder.png;
  png_infop info = decoder.info;
  check(info != nullptr, "out of memory");
  png_set_read_fn(png, &bytes, take_bytes);
  // Skips text and colour profiles, which can inflate to any size.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT,
                              reinterpret_cast<png_const_bytep>("eXIf"), 1);
  png_read_info(png, info);
  const int64_t height = png_get_image_height(png, info);
  const int64_t width = png_get_image_width(png, info);
  check_pixels(height, width, options);
  // A pixel takes at least a bit, and deflate shrinks data at most 1032 times.
  check(height * width / 8 / 1032 <= std::ssize(bytes), "it is a truncated PNG");

  png_set_expand(png);  // Palettes, depths below 8 and transparent colours.
  png_set_scale_16(png);
  const bool has_alpha = (png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) != 0 ||
                         png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  if (has_alpha) png_set_gray_to_rgb(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);

  const Array pixels = Array::empty({height, width, png_get_channels(png, info)}, DType::UInt8);
  for (int pass = 0; pass < passes; ++pass) {
    for (int64_t row = 0; row < height; ++row) {
      png_read_row(png, pixels.data<uint8_t>() + row * pixels.stride(0), nullptr);
    }
  }
  return {pixels, exif_of(decoder)};
}

std::string encode_png(const Tensor& image) {
  check(image.dtype() == DType::UInt8 && image.dim() == 3 && image.numel() > 0 &&
            Dims{1, 3, 4}.contains(image.size(0)),
        "encode_png: the image is {} {}, not uint8 [1, 3 or 4 channels, height, width]",
        image.dtype(), image.shape());
  check(std::max(image.size(1), image.size(2)) <= PNG_USER_WIDTH_MAX,
        "encode_png: {} has a side above {}", image.shape(), PNG_USER_WIDTH_MAX);
  const Array pixels = kernels::contiguous(image.array().permuted({1, 2, 0}));
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.height = static_cast<png_uint_32>(pixels.size(0));
  png.width = static_cast<png_uint_32>(pixels.size(1));
  png.format = pixels.size(2) == 1   ? PNG_FORMAT_GRAY
               : pixels.size(2) == 3 ? PNG_FORMAT_RGB
                                     : PNG_FORMAT_RGBA;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  const int written =
      png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels.data(), 0, nullptr);
  check(written != 0, "encode_png: {}", static_cast<const char*>(png.message));
  bytes.resize(size);
  return bytes;
}

}  // namespace spool::data
