#include <algorithm>
#include <charconv>
#include <spool/core/internal/check.hpp>
#include <spool/io/internal/onnx/external_data.hpp>

namespace spool::io::onnx {
namespace {

namespace fs = std::filesystem;

std::int64_t parse_count(const std::string& key, const std::string& text) {
  std::int64_t count = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  check(count >= 0 && end == text.data() + text.size(),
        "its external {} '{}' is not a number of bytes", key, text);
  return count;
}

fs::path resolve(const fs::path& folder, const std::string& location) {
  const fs::path root = fs::canonical(folder);
  std::error_code missing;
  fs::path file = fs::canonical(root / location, missing);
  check(!missing && fs::is_regular_file(file),
        "its data file '{}' is missing from the model's folder", location);
  check(std::ranges::mismatch(root, file).in1 == root.end(),
        "its data file '{}' is outside the model's folder; copy it there", location);
  return file;
}

}  // namespace

std::ifstream open_external_data(const fs::path& folder,
                                 const std::map<std::string, std::string>& entries,
                                 std::int64_t bytes) {
  std::string location;
  std::int64_t offset = 0;
  for (const auto& [key, value] : entries) {
    if (key == "location") {
      location = value;
    } else if (key == "offset") {
      offset = parse_count(key, value);
    } else {
      check(key == "length", "its external data has a '{}', which is not supported", key);
      check(parse_count(key, value) == bytes, "it needs {} bytes, but its external length is {}",
            bytes, value);
    }
  }
  const fs::path file = resolve(folder, location);
  const auto size = static_cast<std::int64_t>(fs::file_size(file));
  check(bytes <= size - offset, "it needs {} bytes from offset {}, but '{}' is cut short at {}",
        bytes, offset, location, size);
  std::ifstream stream(file, std::ios::binary);
  check(stream.seekg(offset).good(), "its data file '{}' cannot be read", location);
  return stream;
}

}  // namespace spool::io::onnx
