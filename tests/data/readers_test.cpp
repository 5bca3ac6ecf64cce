#include <spool/core/memory.hpp>
#include <spool/data/data.hpp>
#include <spool/io/save.hpp>

#include "data/pictures.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

using namespace spool;
using namespace spool::test;
using data::Split;
namespace fs = std::filesystem;

namespace {

using Names = std::vector<std::string>;

// Its red plane counts up, and its blue one is 7.
std::string cifar_record(std::string labels) {
  for (int i = 0; i < 3072; ++i) labels += static_cast<char>(i < 2048 ? i : 7);
  return labels;
}

void put(const fs::path& path, const std::string& bytes) {
  fs::create_directories(path.parent_path());
  write_file(path, bytes);
}

}  // namespace

TEST_CASE("CIFAR-10 joins its five files") {
  const TempFolder folder;
  const fs::path inner = folder / "cifar-10-batches-bin";
  for (char part = 1; part <= 5; ++part) {
    put(inner / ("data_batch_" + std::to_string(part) + ".bin"),
        cifar_record({part}) + cifar_record({9}));
  }
  put(inner / "batches.meta.txt", "a\r\nb\r\nc\nd\ne\nf\ng\nh\ni\nj\n\n");
  const data::TensorDataset set = data::read_cifar10(folder.path(), Split::Train);
  check_values(set.targets(), {1, 9, 2, 9, 3, 9, 4, 9, 5, 9});
  CHECK(set.inputs().at<int>(9, 0, 2, 1) == 65);
  CHECK(set.inputs().at<int>(9, 2, 2, 1) == 7);
  CHECK(set.class_names().at(1) == "b");

  const auto read_test = [&] { data::read_cifar10(inner, Split::Test); };
  check_error(read_test, {"test_batch.bin", "No such file"});
  put(inner / "test_batch", "pickle");
  check_error(read_test, {"Python version"});
  put(inner / "test_batch.bin", cifar_record({10}));
  check_error(read_test, {"label 10", "10 classes"});
  put(inner / "test_batch.bin", cifar_record({1}).substr(1));
  check_error(read_test, {"truncated"});
}

TEST_CASE("CIFAR-100 has coarse and fine labels") {
  const TempFolder folder;
  put(folder / "test.bin", cifar_record({19, 99}) + cifar_record({3, 4}));
  const data::TensorDataset fine = data::read_cifar100(folder.path(), Split::Test);
  check_values(fine.targets(), {99, 4});
  CHECK(fine.inputs().at<int>(1, 0, 0, 5) == 5);
  check_values(data::read_cifar100(folder.path(), Split::Test, {.coarse = true}).targets(),
               {19, 3});
}

TEST_CASE("a folder of pictures may be as messy as real ones are") {
  const TempFolder folder;
  const auto flat = [](const Shape& shape, int value) { return full(shape, value, DType::UInt8); };
  put(folder / "dog/B.JPG", jpeg_bytes(flat({3, 20, 9}, 40)));
  put(folder / "dog/more/no extension", data::encode_png(flat({1, 3, 3}, 50)));
  put(folder / "cafe\xCC\x81/a.PNG", data::encode_png(flat({4, 5, 8}, 0)));
  for (const char* stray : {"README.md", "dog/page.jpg", "dog/Thumbs.db", "empty/notes.txt"}) {
    put(folder / stray, "<html>");
  }
  for (const char* hidden : {"dog/._B.JPG", ".ipynb_checkpoints/a.png", "__MACOSX/dog/a.png"}) {
    put(folder / hidden, data::encode_png(flat({1, 1, 1}, 1)));
  }
  fs::create_directory_symlink(folder.path(), folder / "dog/loop");

  const data::ImageFolder pictures(folder.path(), {.size = {4, 6}});
  const data::TensorDataset set = data::cache(pictures);
  CHECK(set.class_names() == Names{"café", "dog"});
  CHECK(set.inputs().shape() == Shape{3, 3, 4, 6});
  check_values(mean(cast(set.inputs(), DType::Float32), {1, 2, 3}), {255, 40, 50});
  check_values(set.targets(), {0, 1, 1});
  CHECK(pictures.path(1).filename() == "B.JPG");

  check_values(
      data::ImageFolder(folder.path(), {.class_names = {"dog", "ant", "café"}}).get(0).target, {2});
  check_error([&] { data::ImageFolder(folder.path(), {.class_names = {"dog"}}); }, {"'café'"});
  check_error([&] { data::ImageFolder(folder / "empty"); }, {"no subfolder"});
  check_error([&] { data::ImageFolder(folder / "none"); }, {"none", "No such file"});
  put(folder / "dog/B.JPG", jpeg_bytes(flat({3, 20, 9}, 40)).substr(0, 100));
  check_error([&] { data::cache(pictures); }, {"B.JPG", "truncated"});
  put(folder / "train/a/x", "");
  put(folder / "train/b/x", "");
  check_error([&] { data::ImageFolder(folder.path()); }, {"splits", "train"});
}

TEST_CASE("NumPy files stream, with a few batches in memory") {
  const TempFolder folder;
  const Tensor inputs = randn({512, 2, 1024});
  io::save(inputs, folder / "x.npy");
  io::save(arange(512), folder / "y.npy");
  const data::AnyDataset set = data::stream_npy(folder / "x.npy", folder / "y.npy");
  CHECK(identical(set.get(7).input, inputs[7]));
  reset_peak_memory();
  const int64_t before = memory_stats().live;
  int64_t rows = 0;
  for (const auto& [input, target] :
       data::DataLoader(set, {.batch_size = 4, .shuffle = true, .num_workers = 2})) {
    CHECK(identical(input, index_select(inputs, 0, target)));
    rows += input.size(0);
  }
  CHECK(rows == 512);
  CHECK(memory_stats().peak - before < inputs.numel() * 4 / 10);

  io::save(arange(3), folder / "y.npy");
  check_error([&] { data::stream_npy(folder / "x.npy", folder / "y.npy"); }, {"512 rows", "has 3"});
  fs::resize_file(folder / "x.npy", 5000);
  check_error([&] { data::stream_npy(folder / "x.npy"); }, {"x.npy", "truncated"});
  check_error([&] { set.get(7); }, {"x.npy", "truncated"});
}
