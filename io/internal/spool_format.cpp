#include <zlib.h>

#include <bit>
#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/string.hpp>
#include <fstream>
#include <span>
#include <spool/core/internal/check.hpp>
#include <spool/core/internal/files.hpp>
#include <spool/io/internal/spool_format.hpp>
#include <spool/kernels/copy.hpp>
#include <utility>

namespace spool::io {
namespace {

using std::uint32_t;
using std::uint64_t;
using Output = cereal::PortableBinaryOutputArchive;
using Input = cereal::PortableBinaryInputArchive;

static_assert(std::endian::native == std::endian::little, "elements are stored as in memory");

// Files depend on all of these: they can be added to, but never changed.
constexpr std::string_view kMagic = "\x89SPOOL\r\n";
constexpr uint32_t kVersion = 1;
constexpr uint64_t kMaxNameBytes = 4096;
constexpr std::pair<DType, std::string_view> kDTypeNames[] = {
    {DType::Bool, "bool"},       {DType::UInt8, "uint8"},     {DType::Int32, "int32"},
    {DType::Int64, "int64"},     {DType::Float16, "float16"}, {DType::BFloat16, "bfloat16"},
    {DType::Float32, "float32"}, {DType::Float64, "float64"}, {DType::Complex64, "complex64"}};

// Passes bytes to or from a file, and keeps their count and CRC-32.
class Tally : public std::streambuf {
 public:
  explicit Tally(std::streambuf& file) : file_(&file) {}

  int64_t bytes() const { return bytes_; }
  uint32_t checksum() const { return checksum_; }
  void restart_checksum() { checksum_ = 0; }

 protected:
  std::streamsize xsputn(const char* data, std::streamsize count) override {
    return add(data, file_->sputn(data, count));
  }
  std::streamsize xsgetn(char* data, std::streamsize count) override {
    return add(data, file_->sgetn(data, count));
  }

 private:
  std::streamsize add(const char* data, std::streamsize count) {
    checksum_ = crc32_z(checksum_, reinterpret_cast<const Bytef*>(data), count);
    bytes_ += count;
    return count;
  }

  std::streambuf* file_;
  int64_t bytes_ = 0;
  uint32_t checksum_ = 0;
};

// What the index says of one tensor.
struct Entry {
  std::string name;
  std::string dtype;
  Shape shape;
};

int64_t bytes_of(const Shape& shape, DType dtype) { return shape.product() * size_of(dtype); }

void write_entry(Output& archive, const std::string& name, const Tensor& tensor) {
  check(name.size() <= kMaxNameBytes, "a tensor's name is longer than {} bytes", kMaxNameBytes);
  check(tensor.defined(), "the tensor '{}' is undefined", name);
  const auto* known =
      std::ranges::find(kDTypeNames, tensor.dtype(), [](auto x) { return x.first; });
  check(known != std::end(kDTypeNames), "the format has no dtype {}", tensor.dtype());
  archive(name, std::string(known->second), static_cast<uint64_t>(tensor.dim()));
  for (const int64_t size : tensor.shape()) archive(size);
}

// An array that is not row-major is halved until the copy that makes it so is small.
void write_elements(Output& archive, const Array& array) {
  constexpr int64_t kMaxCopyBytes = 4 << 20;
  const int64_t bytes = bytes_of(array.shape(), array.dtype());
  if (bytes == 0) return;
  if (bytes <= kMaxCopyBytes || array.is_contiguous()) {
    archive(cereal::binary_data(kernels::contiguous(array).data(), bytes));
  } else if (const int64_t rows = array.size(0); rows == 1) {
    write_elements(archive, array.selected(0, 0));
  } else {
    write_elements(archive, array.sliced(0, 0, rows / 2));
    write_elements(archive, array.sliced(0, rows / 2, rows - rows / 2));
  }
}

void write_checksum(Output& archive, Tally& tally) {
  archive(tally.checksum());
  tally.restart_checksum();
}

template <class T>
T read(Input& archive) {
  T value{};
  archive(value);
  return value;
}

// cereal's own reader of strings would allocate whatever a damaged length says.
std::string read_name(Input& archive) {
  const auto length = read<uint64_t>(archive);
  check(length <= kMaxNameBytes, "it is damaged: a name claims {} bytes", length);
  std::string name(length, '\0');
  archive(cereal::binary_data(name.data(), length));
  return name;
}

Entry read_entry(Input& archive) {
  Entry entry{read_name(archive), read_name(archive), {}};
  const auto rank = read<uint64_t>(archive);
  check(rank <= kMaxRank, "it is damaged: a tensor claims {} axes", rank);
  for (uint64_t axis = 0; axis < rank; ++axis) entry.shape.push_back(read<int64_t>(archive));
  return entry;
}

DType dtype_of_entry(const Entry& entry) {
  for (const auto& [dtype, name] : kDTypeNames) {
    if (name == entry.dtype) return dtype;
  }
  fail("the tensor '{}' is {}, which needs a newer Spool", entry.name, entry.dtype);
}

void verify_checksum(Input& archive, Tally& tally, std::string_view part) {
  const uint32_t computed = tally.checksum();
  check(read<uint32_t>(archive) == computed, "it is damaged: {} fails its checksum", part);
  tally.restart_checksum();
}

std::vector<Entry> read_index(Input& archive, Tally& tally) {
  const auto version = read<uint32_t>(archive);
  check(version == kVersion,
        "it has format version {} and this Spool reads version {}: it needs a newer Spool, or is "
        "damaged",
        version, kVersion);
  std::vector<Entry> index;
  for (auto left = read<uint64_t>(archive); left > 0; --left) {
    Entry entry = read_entry(archive);
    check(index.empty() || index.back().name < entry.name,
          "it is damaged: its names are repeated or out of order");
    index.push_back(std::move(entry));
  }
  verify_checksum(archive, tally, "the index");
  return index;
}

// Nothing is allocated for a tensor until the file is known to hold them all.
void verify_size(const std::vector<Entry>& index, int64_t bytes_left) {
  for (const Entry& entry : index) {
    check_shape(entry.shape);
    bytes_left -= bytes_of(entry.shape, dtype_of_entry(entry)) + int64_t{sizeof(uint32_t)};
    check(bytes_left >= 0, "it is truncated: it ends within the tensor '{}' of shape {}",
          entry.name, entry.shape);
  }
  check(bytes_left == 0, "it is damaged: {} bytes follow the last tensor", bytes_left);
}

Tensor read_tensor(Input& archive, Tally& tally, const Entry& entry) {
  const Array array = Array::empty(entry.shape, dtype_of_entry(entry));
  const std::span bytes(array.data<uint8_t>(), bytes_of(array.shape(), array.dtype()));
  archive(cereal::binary_data(bytes.data(), bytes.size()));
  verify_checksum(archive, tally, format_message("the tensor '{}'", entry.name));
  check(array.dtype() != DType::Bool || std::ranges::all_of(bytes, [](int x) { return x <= 1; }),
        "it is damaged: the bool tensor '{}' holds more than zeros and ones", entry.name);
  return Tensor(array);
}

}  // namespace

void write_spool(const StateDict& state, std::streambuf& file) {
  Tally tally(file);
  tally.sputn(kMagic.data(), kMagic.size());
  std::ostream stream(&tally);
  Output archive(stream, Output::Options::LittleEndian());
  archive(kVersion, static_cast<uint64_t>(state.size()));
  for (const auto& [name, tensor] : state) write_entry(archive, name, tensor);
  write_checksum(archive, tally);
  for (const auto& [name, tensor] : state) {
    write_elements(archive, tensor.array());
    write_checksum(archive, tally);
  }
}

StateDict read_spool(const std::filesystem::path& path) try {
  const auto file_size = static_cast<int64_t>(std::filesystem::file_size(path));
  std::filebuf file;
  check_system(file.open(path, std::ios::in | std::ios::binary) != nullptr);
  Tally tally(file);
  std::string magic(kMagic.size(), '\0');
  magic.resize(tally.sgetn(magic.data(), kMagic.size()));
  check(!magic.empty(), "it is empty");
  check(kMagic.starts_with(magic), "it is not a .spool file");
  const int byte_order = file.sgetc();
  check(byte_order == 1 || byte_order == EOF,
        "it is damaged: it does not claim to be little-endian");

  std::istream stream(&tally);
  Input archive(stream);
  const std::vector<Entry> index = read_index(archive, tally);
  verify_size(index, file_size - tally.bytes());
  StateDict state;
  for (const Entry& entry : index) state.emplace(entry.name, read_tensor(archive, tally, entry));
  return state;
} catch (const cereal::Exception&) {  // Thrown only when the bytes run out.
  fail("it is truncated or damaged: it ends too soon");
}

}  // namespace spool::io
