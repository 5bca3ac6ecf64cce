#include <spool/data/data.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

using namespace spool;
using namespace spool::test;
using namespace std::string_literals;

namespace {

void write_split(const TempFolder& folder, std::string_view images, std::string_view labels) {
  write_file(folder / images, idx_bytes(reshape(arange(12), {2, 2, 3})));
  write_file(folder / labels, idx_bytes(tensor({7, 200})));
}

}  // namespace

TEST_CASE("read_idx reads all six element types, plain or gzipped") {
  struct Case {
    char code;
    std::string elements;
    Tensor expected;
  };
  const Case cases[] = {{0x08, "\x01\xFF", tensor<uint8_t>({1, 255})},
                        {0x09, "\x01\xFF", tensor({1, -1})},
                        {0x0B, "\x01\x02\xFF\xFE", tensor({258, -2})},
                        {0x0C, "\x00\x01\x00\x02\xFF\xFF\xFF\xFE"s, tensor({65538, -2})},
                        {0x0D, "\x3F\x80\x00\x00\xC0\x20\x00\x00"s, tensor({1.0F, -2.5F})},
                        {0x0E, "\x3F\xF0\0\0\0\0\0\0\xC0\x04\0\0\0\0\0\0"s, tensor({1.0, -2.5})}};
  const TempFolder folder;
  for (const Case& c : cases) {
    for (const char* name : {"a", "a.gz"}) {
      write_file(folder / name, idx_header(c.code, {2}) + c.elements);
      CHECK(identical(data::read_idx(folder / name), c.expected));
    }
  }
}

TEST_CASE("read_idx reads scalars, empty and large arrays, and knows gzip by content") {
  const TempFolder folder;
  for (const Shape& shape : {Shape{}, Shape{0, 3}, Shape{301, 20, 30}}) {
    const Tensor values = randint(0, 256, shape, {.dtype = DType::UInt8});
    write_file(folder / "a.gz", idx_bytes(values));
    std::filesystem::rename(folder / "a.gz", folder / "a");
    CHECK(identical(data::read_idx(folder / "a"), values));
  }
}

TEST_CASE("read_idx names the file and what is wrong with it") {
  const TempFolder folder;
  const auto check_refused = [&](const char* name, const std::string& bytes, const char* cause) {
    write_file(folder / name, bytes);
    check_error([&] { data::read_idx(folder / name); }, {name, cause});
  };
  const std::string good = idx_bytes(arange(20));
  for (const char* name : {"images", "images.gz"}) {
    for (std::size_t size = 0; size < good.size(); ++size) {
      check_refused(name, good.substr(0, size), "truncated");
    }
    check_refused(name, good + "x", "more data");
    check_refused(name, "<html>Not found</html>", "not an IDX file");
    check_refused(name, idx_header(0x0A, {1}) + "x", "0x0a");
    check_refused(name, idx_header(0x08, {1 << 20, 1 << 20}), "[1048576, 1048576]");
    check_refused(name, idx_header(0x08, {UINT32_MAX, UINT32_MAX, 9}), "too many elements");
    check_refused(name, "\0\0\x08\x09"s + std::string(36, '\0'), "at most 8 axes");
  }

  write_file(folder / "good.gz", good);
  check_error([&] { data::read_idx(folder / "good.gz", {.max_bytes = 19}); }, {"limit of 19"});
  std::string packed = read_file(folder / "good.gz");
  for (std::size_t size = 0; size < packed.size(); ++size) {
    check_refused("cut", packed.substr(0, size), "truncated");
  }
  packed[packed.size() - 6] ^= 1;
  check_refused("flipped", packed, "damaged");
  check_error([&] { data::read_idx(folder / "absent"); }, {"absent", "No such file"});
}

TEST_CASE("read_mnist finds the files as they are published and unpacked") {
  const std::pair<const char*, const char*> names[] = {
      {"t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte.gz"},
      {"t10k-images.idx3-ubyte", "t10k-labels.idx1-ubyte"},
      {"T10K-IMAGES-IDX3-UBYTE.GZ", "T10k_Labels_idx1_ubyte"},
      {"emnist-letters-test-images-idx3-ubyte.gz", "emnist-letters-test-labels-idx1-ubyte.gz"}};
  for (const auto& [images, labels] : names) {
    const TempFolder folder;
    write_split(folder, images, labels);
    write_file(folder / ("._"s + images), "left by macOS");
    write_file(folder / "train-images-idx3-ubyte", "not asked for");
    std::filesystem::create_directory(folder / "test-images-idx3-ubyte");
    const data::TensorDataset set = data::read_mnist(folder.path(), data::Split::Test);
    CHECK(identical(set.inputs(), reshape(arange(12, DType::UInt8), {2, 1, 2, 3})));
    CHECK(identical(set.targets(), tensor<int64_t>({7, 200})));
  }
}

TEST_CASE("read_mnist says what is missing, ambiguous or mismatched") {
  const TempFolder folder;
  const auto read = [&] { return data::read_mnist(folder.path(), data::Split::Train); };
  check_error([&] { data::read_mnist(folder / "absent", data::Split::Test); },
              {"absent", "No such file"});
  check_error(read, {"no training set", "train-images-idx3-ubyte"});
  write_split(folder, "train-images-idx3-ubyte", "other");
  check_error(read, {"no train-labels-idx1-ubyte"});

  write_split(folder, "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte");
  CHECK(read().size() == 2);  // A file beside its gzipped twin is one set.
  write_file(folder / "train-labels-idx1-ubyte", idx_bytes(arange(3)));
  check_error(read, {"2 images", "3 labels"});
  write_file(folder / "train-images-idx3-ubyte", idx_bytes(arange(3)));
  check_error(read, {"[3], not [images, height, width]"});
  write_file(folder / "train-labels-idx1-ubyte", idx_bytes(ones({3, 2})));
  check_error(read, {"not a list of labels"});
  write_split(folder, "emnist-train-images-idx3-ubyte", "emnist-train-labels-idx1-ubyte");
  check_error(read, {"both", "emnist-train-images-idx3-ubyte"});
}
