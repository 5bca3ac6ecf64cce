#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/string.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/io/internal/checksum.hpp>
#include <spool/io/internal/formats.hpp>
#include <utility>

namespace spool::io {
namespace {

using std::uint32_t;
using std::uint64_t;
using Output = cereal::PortableBinaryOutputArchive;
using Input = cereal::PortableBinaryInputArchive;

// Files depend on all of these: they can be added to, but never changed.
constexpr uint32_t kVersion = 1;
constexpr uint64_t kMaxNameBytes = 4096;
constexpr std::pair<DType, std::string_view> kDTypeNames[] = {
    {DType::Bool, "bool"},       {DType::UInt8, "uint8"},     {DType::Int32, "int32"},
    {DType::Int64, "int64"},     {DType::Float16, "float16"}, {DType::BFloat16, "bfloat16"},
    {DType::Float32, "float32"}, {DType::Float64, "float64"}, {DType::Complex64, "complex64"}};

void write_entry(Output& archive, const std::string& name, const Tensor& tensor) {
  check(name.size() <= kMaxNameBytes, "a tensor's name is longer than {} bytes", kMaxNameBytes);
  const auto* known =
      std::ranges::find(kDTypeNames, tensor.dtype(), [](auto x) { return x.first; });
  archive(name, std::string(known->second), static_cast<uint64_t>(tensor.dim()));
  for (const int64_t size : tensor.shape()) archive(size);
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

// An entry as the index spells it, before its checksum has vouched for it.
struct Listed {
  std::string name;
  std::string dtype;
  Shape shape;
};

Listed read_entry(Input& archive) {
  Listed entry{read_name(archive), read_name(archive), {}};
  const auto rank = read<uint64_t>(archive);
  check(rank <= kMaxRank, "it is damaged: a tensor claims {} axes", rank);
  for (uint64_t axis = 0; axis < rank; ++axis) entry.shape.push_back(read<int64_t>(archive));
  return entry;
}

DType dtype_of_entry(const Listed& entry) {
  for (const auto& [dtype, name] : kDTypeNames) {
    if (name == entry.dtype) return dtype;
  }
  fail("the tensor '{}' is {}, which needs a newer Spool", entry.name, entry.dtype);
}

std::vector<Listed> read_index(Tally& tally) try {
  std::istream stream(&tally);
  Input archive(stream);
  const auto version = read<uint32_t>(archive);
  check(version == kVersion,
        "it has format version {} and this Spool reads version {}: it needs a newer Spool, or is "
        "damaged",
        version, kVersion);
  std::vector<Listed> index;
  for (auto left = read<uint64_t>(archive); left > 0; --left) {
    Listed entry = read_entry(archive);
    check(index.empty() || index.back().name < entry.name,
          "it is damaged: its names are repeated or out of order");
    index.push_back(std::move(entry));
  }
  const uint32_t computed = tally.checksum();
  check(read<uint32_t>(archive) == computed, "it is damaged: the index fails its checksum");
  return index;
} catch (const cereal::Exception&) {  // Thrown only when the bytes run out.
  fail("it is truncated or damaged: it ends too soon");
}

class SummedStream : public FileStream {
 public:
  SummedStream(std::streambuf& file, const Entry& entry)
      : FileStream(file, entry.position), name_(entry.name) {}

  void read(void* to, int64_t bytes) override {
    FileStream::read(to, bytes);
    checksum_ = extended(checksum_, to, bytes);
  }
  void finish() override {
    uint32_t stored = 0;
    FileStream::read(&stored, sizeof stored);
    check(stored == checksum_, "it is damaged: the tensor '{}' fails its checksum", name_);
  }

 private:
  std::string_view name_;
  uint32_t checksum_ = 0;
};

class SpoolArchive : public FlatArchive {
 public:
  explicit SpoolArchive(const std::filesystem::path& path) : FlatArchive(path) {
    Tally tally(&file_);
    std::string magic(kSpoolMagic.size(), '\0');
    magic.resize(tally.sgetn(magic.data(), kSpoolMagic.size()));
    check(kSpoolMagic.starts_with(magic),
          "it is not a .spool file, and its name does not end in .safetensors, .npz or .npy");
    const int byte_order = file_.sgetc();
    check(byte_order == 1 || byte_order == EOF,
          "it is damaged: it does not claim to be little-endian");

    const std::vector<Listed> index = read_index(tally);
    int64_t position = tally.bytes();
    for (const Listed& listed : index) {
      const Entry entry{listed.name, {dtype_of_entry(listed)}, listed.shape, position};
      add(entry);
      position += entry.bytes() + int64_t{sizeof(uint32_t)};
      check_holds(entry, position);
    }
    check_ends_at(position);
  }

 protected:
  std::unique_ptr<Stream> open(const Entry& entry) override {
    return std::make_unique<SummedStream>(file_, entry);
  }
  bool has_checksums() const override { return true; }
};

}  // namespace

void write_spool(const StateDict& state, std::streambuf& file) {
  Tally tally(&file);
  tally.sputn(kSpoolMagic.data(), kSpoolMagic.size());
  std::ostream stream(&tally);
  Output archive(stream, Output::Options::LittleEndian());
  archive(kVersion, static_cast<uint64_t>(state.size()));
  for (const auto& [name, tensor] : state) write_entry(archive, name, tensor);
  write_checksum(archive, tally);
  for (const auto& [name, tensor] : state) {
    write_elements(tally, tensor.array(), tensor.dtype());
    write_checksum(archive, tally);
  }
}

std::unique_ptr<Archive> open_spool(const std::filesystem::path& path) {
  return std::make_unique<SpoolArchive>(path);
}

}  // namespace spool::io
