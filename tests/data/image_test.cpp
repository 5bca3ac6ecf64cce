#include <spool/core/error.hpp>
#include <spool/core/memory.hpp>
#include <spool/data/image.hpp>

#include "data/pictures.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

using namespace spool;
using namespace spool::test;
using data::decode_image;

namespace {

Tensor noise(const Shape& shape) { return randint(0, 256, shape, {.dtype = DType::UInt8}); }

Tensor ramps(int64_t channels, int64_t height, int64_t width) {
  return cast(reshape(arange(channels) * 30, {-1, 1, 1}) + unsqueeze(linspace(0, 100, height), 1) +
                  linspace(0, 50, width),
              DType::UInt8);
}

int distance(const Tensor& a, const Tensor& b) {
  REQUIRE(a.shape() == b.shape());
  return max(abs(cast(a, DType::Int32) - cast(b, DType::Int32))).item<int>();
}

}  // namespace

TEST_CASE("a PNG keeps every pixel") {
  const TempFolder folder;
  for (const int64_t channels : {1, 3, 4}) {
    const Tensor image = transpose(noise({channels, 7, 5}), 1, 2);
    data::write_png(image, folder / "a.png");
    CHECK(identical(data::read_image(folder / "a.png"), image));
    CHECK(read_file(folder / "a.png") == data::encode_png(image));
  }
}

TEST_CASE("every kind of PNG pixel becomes bytes") {
  check_values(decode_image(png_row(3, 1, 0, {0b10100000})), {255, 0, 255});
  check_values(decode_image(png_row(2, 16, 0, {0x80, 0x80, 0xFF, 0xFF})), {128, 255});
  check_values(decode_image(png_row(2, 8, 2, {1, 2, 3, 4, 5, 6})), {1, 4, 2, 5, 3, 6});
  check_values(decode_image(png_row(1, 8, 4, {9, 77})), {9, 9, 9, 77});
  const std::string palette = png_chunk("PLTE", "\1\2\3\4\5\6");
  check_values(decode_image(png_row(2, 8, 3, {1, 0}, palette)), {4, 1, 5, 2, 6, 3});
  check_values(decode_image(png_row(1, 8, 3, {0}, palette + png_chunk("tRNS", "\7"))),
               {1, 2, 3, 7});
  check_values(decode_image(png_row(2, 8, 0, {1, 2}, png_chunk("eXIf", exif_body(2)))), {2, 1});
}

TEST_CASE("channels convert, and what is transparent lies over white") {
  const std::string rgba = png_row(3, 8, 6, {255, 0, 0, 255, 0, 0, 0, 0, 0, 0, 0, 51});
  check_values(decode_image(rgba, {.channels = 3}), {255, 255, 204, 0, 255, 204, 0, 255, 204});
  check_values(decode_image(rgba, {.channels = 1}), {76, 255, 204});
  check_values(decode_image(png_row(1, 8, 0, {9}), {.channels = 4}), {9, 9, 9, 255});
}

TEST_CASE("JPEGs are read in grey, colour and CMYK, progressive or not") {
  for (const bool progressive : {false, true}) {
    for (const int64_t channels : {1, 3}) {
      const Tensor image = ramps(channels, 40, 30);
      CHECK(distance(decode_image(jpeg_bytes(image, 0, progressive)), image) <= 3);
    }
  }
  const Tensor inks = tensor<uint8_t>({255, 100, 0, 51}, {4, 1, 1});
  CHECK(distance(decode_image(jpeg_bytes(inks)), tensor({51, 20, 0}, {3, 1, 1})) <= 1);
}

TEST_CASE("a photograph is turned upright, before it gets its size") {
  const Tensor stored = decode_image(jpeg_bytes(ramps(1, 24, 16)));
  // EXIF says on which side of the scene the first row and the first column lie.
  for (int code = 1; code <= 8; ++code) {
    const std::string bytes = jpeg_bytes(ramps(1, 24, 16), code);
    const Tensor image = decode_image(bytes);
    REQUIRE(image.shape() == (code < 5 ? Shape{1, 24, 16} : Shape{1, 16, 24}));
    const std::vector<Dims> first_pixel{{0, 0}, {0, -1}, {-1, -1}, {-1, 0}};
    const Dims& corner = first_pixel[(code - 1) % 4];
    CHECK(image.at<int>(0, corner[0], corner[1]) == stored.at<int>(0, 0, 0));
    CHECK(decode_image(bytes, {.size = {5, 9}}).shape() == Shape{1, 5, 9});
  }
}

TEST_CASE("a large JPEG shrinks as its PNG does") {
  const Tensor image = ramps(3, 400, 320);
  CHECK(distance(decode_image(jpeg_bytes(image), {.size = 16}),
                 decode_image(data::encode_png(image), {.size = 16})) <= 2);
}

TEST_CASE("a picture that is cut short is an error, never partly made up") {
  const Tensor image = noise({3, 16, 16});
  for (const std::string& bytes :
       {data::encode_png(image), jpeg_bytes(image), jpeg_bytes(image, 6, true)}) {
    for (std::size_t size = 0; size + 24 < bytes.size(); size += 7) {
      CHECK_THROWS_AS(decode_image(bytes.substr(0, size)), Error);
    }
  }
}

TEST_CASE("a JPEG that lacks only its end marker is whole") {
  const std::string bytes = jpeg_bytes(noise({3, 40, 16}));
  CHECK(identical(decode_image(bytes.substr(0, bytes.size() - 2)), decode_image(bytes)));
  check_error([&] { decode_image(bytes.substr(0, bytes.size() - 40)); }, {"premature end"});
}

TEST_CASE("sizes that a PNG only claims are not allocated") {
  const std::string header = big_endian(16'000) + big_endian(16'000) + big_endian(0x0806000000, 5);
  const std::string huge = png_row(1, 8, 0, {1}).replace(8, 25, png_chunk("IHDR", header));
  reset_peak_memory();
  check_error([&] { decode_image(huge); }, {"truncated"});
  CHECK(memory_stats().peak - memory_stats().live < 1000);
  check_error([] { decode_image(png_row(1, 8, 0, {1}, big_endian(2'000'000'000) + "eXIf")); },
              {"truncated"});
}

TEST_CASE("pictures explain bad input") {
  const TempFolder folder;
  write_file(folder / "a.jpg", "<html>");
  check_error([&] { data::read_image(folder / "a.jpg"); }, {"a.jpg", "neither a PNG nor a JPEG"});
  check_error([&] { data::read_image(folder / "b.jpg"); }, {"b.jpg", "No such file"});
  check_error([] { decode_image(png_row(3, 8, 0, {1, 2, 3}), {.max_pixels = 2}); }, {"3x1"});
  check_error([] { decode_image(png_row(1, 8, 0, {1}), {.channels = 2}); }, {"not 2"});
  check_error([] { decode_image(png_row(1, 8, 0, {1}), {.size = 0}); }, {"size [0]"});
  check_error([] { data::encode_png(ones({3, 2, 2})); }, {"float32", "uint8"});
  check_error([&] { data::write_png(noise({1, 1, 1}), folder / "no/a.png"); }, {"does not exist"});
}
