#include <fstream>
#include <spool/data/image.hpp>

#include "../data/pictures.hpp"
#include "target.hpp"

namespace spool::fuzz {

const char* const kFileName = "input.image";

void write_seeds(const std::filesystem::path& folder) {
  for (const int channels : {1, 3, 4}) {
    const Tensor image = randint(0, 256, {channels, 17, 18}, {.dtype = DType::UInt8});
    const std::string name = std::to_string(channels);
    data::write_png(image, folder / (name + ".png"));
    std::ofstream(folder / (name + ".jpg")) << test::jpeg_bytes(image, 2 * channels, channels == 3);
  }
  const std::string chunks = test::png_chunk("PLTE", "\1\2\3") + test::png_chunk("tRNS", "\7") +
                             test::png_chunk("eXIf", test::exif_body(5));
  std::ofstream(folder / "palette.png") << test::png_row(2, 4, 3, {0}, chunks);
}

void read(const std::filesystem::path& file) {
  constexpr int64_t kMaxPixels = 1 << 16;
  data::read_image(file, {.max_pixels = kMaxPixels});
  data::read_image(file, {.channels = 3, .size = {3, 4}, .max_pixels = kMaxPixels});
}

}  // namespace spool::fuzz
