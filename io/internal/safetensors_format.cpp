#include <nlohmann/json.hpp>
#include <optional>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/io/internal/formats.hpp>

namespace spool::io {
namespace {

using nlohmann::json;

constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;
constexpr char kMetadata[] = "__metadata__";

// Each dtype's own code comes before any other that is loaded as it.
constexpr std::pair<std::string_view, Encoding> kCodes[] = {
    {"BOOL", {DType::Bool}},          {"U8", {DType::UInt8}},
    {"I32", {DType::Int32}},          {"I64", {DType::Int64}},
    {"F16", {DType::Float16}},        {"BF16", {DType::BFloat16}},
    {"F32", {DType::Float32}},        {"F64", {DType::Float64}},
    {"C64", {DType::Complex64}},      {"I8", {DType::Int32, 1}},
    {"I16", {DType::Int32, 2}},       {"U16", {DType::Int32, 2, true}},
    {"U32", {DType::Int64, 4, true}}, {"U64", {DType::Int64, 8, true}}};

// Takes the header event by event. A tree of it would hide repeated names, and could take fifty
// times its size.
class Header : public json::json_sax_t {
 public:
  std::vector<Entry> entries;  // Positions count from the end of the header.
  std::vector<std::pair<std::string, std::string>> metadata;

  bool key(std::string& key) override {
    if (depth_ <= 2) (depth_ == 1 ? name_ : field_) = key;
    return true;
  }
  bool string(std::string& value) override {
    if (depth_ == 2 && name_ == kMetadata) {
      metadata.emplace_back(field_, value);
    } else if (depth_ == 2 && field_ == "dtype" && !dtype_) {
      dtype_ = value;
    } else {
      ignore();
    }
    return true;
  }
  bool number_unsigned(std::uint64_t value) override {
    std::optional<Dims>* numbers = current_numbers();
    if (depth_ != 3 || numbers == nullptr || value > INT64_MAX) return ignore();
    (*numbers)->push_back(static_cast<int64_t>(value));
    return true;
  }
  bool start_array(std::size_t /*size*/) override {
    std::optional<Dims>* numbers = current_numbers();
    if (depth_ == 2 && numbers != nullptr && !*numbers) {
      numbers->emplace();
    } else {
      ignore();
    }
    return enter();
  }
  bool start_object(std::size_t /*size*/) override { return (depth_ < 2 || ignore()) && enter(); }
  bool end_array() override { return --depth_ >= 0; }
  bool end_object() override {
    if (--depth_ == 1 && name_ != kMetadata) entries.push_back(finish_entry());
    return true;
  }
  bool null() override { return (depth_ == 1 && name_ == kMetadata) || ignore(); }
  bool boolean(bool /*value*/) override { return ignore(); }
  bool number_integer(int64_t /*value*/) override { return ignore(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return ignore(); }
  bool binary(json::binary_t& /*value*/) override { return ignore(); }
  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const json::exception& /*error*/) override {
    fail("it is damaged: its header stops being JSON at byte {}", position);
  }

 private:
  bool enter() {
    check(++depth_ <= 128, "it is damaged: its header is nested too deeply");
    return true;
  }

  std::optional<Dims>* current_numbers() {
    if (name_ == kMetadata) return nullptr;
    return field_ == "shape" ? &shape_ : field_ == "data_offsets" ? &offsets_ : nullptr;
  }

  // Allows a value only where it means nothing to us.
  bool ignore() {
    check(depth_ >= 2, "it is damaged: its header is not an object of objects");
    check(name_ == kMetadata || (field_ != "dtype" && current_numbers() == nullptr),
          "it is damaged: the tensor '{}' has an invalid {}", name_, field_);
    return true;
  }

  Entry finish_entry() {
    check(dtype_ && shape_ && offsets_ && offsets_->size() == 2,
          "it is damaged: the tensor '{}' needs a dtype, a shape and two data_offsets", name_);
    const auto* code = std::ranges::find(kCodes, *dtype_, [](auto x) { return x.first; });
    check(code != std::end(kCodes), "the tensor '{}' is {}, for which Spool has no dtype", name_,
          *dtype_);
    check_shape(*shape_);
    Entry entry{name_, code->second, *shape_, (*offsets_)[0]};
    check(offsets_->back() - entry.position == entry.bytes(),
          "it is damaged: the tensor '{}' is {} {}, which does not fit its data_offsets {}", name_,
          *dtype_, *shape_, *offsets_);
    dtype_.reset();
    shape_ = offsets_ = std::nullopt;
    return entry;
  }

  int depth_ = 0;
  std::string name_;
  std::string field_;
  std::optional<std::string> dtype_;
  std::optional<Dims> shape_;
  std::optional<Dims> offsets_;
};

class SafetensorsArchive : public FlatArchive {
 public:
  explicit SafetensorsArchive(const std::filesystem::path& path) : FlatArchive(path) {
    FileStream stream(file_, 0);
    std::uint64_t length = 0;
    stream.read(&length, sizeof length);
    check(length <= kMaxHeaderBytes,
          "it is not a safetensors file: its header claims {} bytes, and the limit is {}", length,
          kMaxHeaderBytes);
    check(std::cmp_less_equal(length, file_size_ - stream.position()),
          "it is truncated: it ends within its header");
    std::string text(length, '\0');
    stream.read(text.data(), std::ssize(text));
    Header header;
    json::sax_parse(text, &header);

    std::ranges::sort(header.entries, {},
                      [](const Entry& entry) { return std::pair(entry.position, entry.bytes()); });
    int64_t end = stream.position();
    for (Entry& entry : header.entries) {
      check(entry.position == end - stream.position(),
            "it is damaged: the tensor '{}' overlaps another or follows a hole", entry.name);
      entry.position = std::exchange(end, end + entry.bytes());
      check_holds(entry, end);
      add(entry);
    }
    check_ends_at(end);
    // Python stores a tied weight once, and its other names here.
    for (const auto& [key, value] : header.metadata) {
      if (key != "format") add_alias(key, value);
    }
  }
};

}  // namespace

void write_safetensors(const StateDict& state, std::streambuf& file) try {
  check(!state.contains(kMetadata), "safetensors reserves the name {}", kMetadata);
  // With the widest elements first, all are aligned for readers that map the file.
  std::vector<std::pair<std::string, Tensor>> tensors(state.begin(), state.end());
  std::ranges::stable_sort(tensors, {}, [](const auto& x) { return -size_of(x.second.dtype()); });

  json header{{kMetadata, {{"format", "pt"}}}};  // Hugging Face's loaders ask for this.
  int64_t end = 0;
  for (const auto& [name, tensor] : tensors) {
    const int64_t begin = std::exchange(end, end + tensor.numel() * size_of(tensor.dtype()));
    const auto* code =
        std::ranges::find(kCodes, tensor.dtype(), [](auto x) { return x.second.dtype; });
    header[name] = {{"dtype", code->first},
                    {"shape", std::vector(tensor.shape().begin(), tensor.shape().end())},
                    {"data_offsets", {begin, end}}};
  }
  std::string text = header.dump();
  text.resize(round_up(std::ssize(text), 8), ' ');
  const std::uint64_t length = text.size();
  check(length <= kMaxHeaderBytes, "its header would pass the limit of {} bytes", kMaxHeaderBytes);

  file.sputn(reinterpret_cast<const char*>(&length), sizeof length);
  file.sputn(text.data(), std::ssize(text));
  for (const auto& [name, tensor] : tensors) write_elements(file, tensor.array(), tensor.dtype());
} catch (const json::type_error&) {
  fail("a tensor's name is not UTF-8");
}

std::unique_ptr<Archive> open_safetensors(const std::filesystem::path& path) {
  return std::make_unique<SafetensorsArchive>(path);
}

}  // namespace spool::io
