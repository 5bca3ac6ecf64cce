#include <cstring>
#include <spool/core/internal/check.hpp>
#include <spool/core/internal/files.hpp>
#include <spool/data/cifar.hpp>
#include <spool/data/internal/input_file.hpp>
#include <spool/data/text.hpp>
#include <sstream>

namespace spool::data {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kPixelBytes = 3 * 32 * 32;

// A file is nothing but records, each one or two label bytes and then a picture.
struct Layout {
  std::string subfolder;
  std::vector<std::string> files;
  std::string names_file;
  int64_t classes;
  int64_t label_bytes = 1;
  int64_t label_position = 0;
};

std::vector<std::string> read_names(const fs::path& path, int64_t classes) {
  if (!fs::exists(path)) return {};
  std::istringstream words(read_text(path));
  std::vector<std::string> names;
  for (std::string name; words >> name;) names.push_back(name);
  check(std::ssize(names) == classes, "'{}' names {} classes, not {}", path.string(), names.size(),
        classes);
  return names;
}

int64_t count_records(const fs::path& path, int64_t record_bytes) {
  int64_t bytes = 0;
  naming_file("cannot read", path, [&] {
    check(fs::exists(path) || !fs::exists(fs::path(path).replace_extension()),
          "this folder has the Python version; download the binary one");
    bytes = static_cast<int64_t>(fs::file_size(path));
    check(bytes > 0 && bytes % record_bytes == 0,
          "it is truncated or of another set: {} bytes are no whole number of records of {}", bytes,
          record_bytes);
  });
  return bytes / record_bytes;
}

TensorDataset read_cifar(fs::path folder, const Layout& layout) {
  if (std::error_code absent; fs::is_directory(folder / layout.subfolder, absent))
    folder /= layout.subfolder;
  const int64_t record_bytes = layout.label_bytes + kPixelBytes;
  std::vector<int64_t> counts;
  int64_t total = 0;
  for (const std::string& name : layout.files) {
    total += counts.emplace_back(count_records(folder / name, record_bytes));
  }

  const Array pictures = Array::empty({total, 3, 32, 32}, DType::UInt8);
  const Array labels = Array::empty({total}, DType::Int64);
  std::vector<uint8_t> record(record_bytes);
  int64_t sample = 0;
  for (std::size_t part = 0; part < counts.size(); ++part) {
    const fs::path path = folder / layout.files[part];
    naming_file("cannot read", path, [&] {
      const InputFile file(path);
      for (int64_t i = 0; i < counts[part]; ++i, ++sample) {
        file.read(i * record_bytes, record_bytes, record.data());
        const int64_t label = record[layout.label_position];
        check(label < layout.classes, "record {} has the label {}, but there are {} classes", i,
              label, layout.classes);
        labels.data<int64_t>()[sample] = label;
        std::memcpy(pictures.data() + sample * kPixelBytes, &record[layout.label_bytes],
                    kPixelBytes);
      }
    });
  }
  return TensorDataset(Tensor(pictures), Tensor(labels),
                       read_names(folder / layout.names_file, layout.classes));
}

}  // namespace

TensorDataset read_cifar10(const fs::path& folder, Split split) {
  Layout layout{"cifar-10-batches-bin", {"test_batch.bin"}, "batches.meta.txt", 10};
  if (split == Split::Train) {
    layout.files.clear();
    for (int part = 1; part <= 5; ++part)
      layout.files.push_back(format_message("data_batch_{}.bin", part));
  }
  return read_cifar(folder, layout);
}

TensorDataset read_cifar100(const fs::path& folder, Split split, const Cifar100Options& options) {
  return read_cifar(
      folder, {.subfolder = "cifar-100-binary",
               .files = {split == Split::Train ? "train.bin" : "test.bin"},
               .names_file = options.coarse ? "coarse_label_names.txt" : "fine_label_names.txt",
               .classes = options.coarse ? 20 : 100,
               .label_bytes = 2,
               .label_position = options.coarse ? 0 : 1});
}

}  // namespace spool::data
