#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <spool/core/internal/files.hpp>
#include <spool/core/internal/log.hpp>
#include <spool/data/idx.hpp>
#include <vector>

namespace spool::data {
namespace {

// A file's bytes, inflated if it is gzipped.
class Source {
 public:
  explicit Source(const std::filesystem::path& path)
      : file_size_(static_cast<int64_t>(std::filesystem::file_size(path))),
        file_(gzopen(path.c_str(), "rbe"), gzclose) {
    check_system(file_ != nullptr);
  }

  // The most bytes that the file can give. Deflate shrinks data at most 1032 times.
  int64_t capacity() const { return gzdirect(file_.get()) != 0 ? file_size_ : file_size_ * 1032; }

  void read(void* to, int64_t bytes) {
    check(try_read(to, bytes), "it is truncated: it ends too soon");
  }

  // Reaching the end is also what makes zlib verify gzip's checksum.
  void expect_end() {
    char extra = 0;
    check(!try_read(&extra, 1), "it holds more data than its header says");
  }

 private:
  bool try_read(void* to, int64_t bytes) {
    const auto count = static_cast<int64_t>(gzfread(to, 1, bytes, file_.get()));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    check_system(status != Z_ERRNO);
    check(status != Z_BUF_ERROR, "it is truncated: its gzip stream ends too soon");
    check(status == Z_OK, "its gzip stream is damaged");
    return count == bytes;
  }

  int64_t file_size_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

template <class T>
using Bytes = std::array<std::byte, sizeof(T)>;

template <class T>
T from_big_endian(Bytes<T> bytes) {
  if constexpr (std::endian::native == std::endian::little) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

template <class Stored, class Element = Stored>
Array read_elements(Source& source, const Shape& shape, int64_t max_bytes) {
  const int64_t count = shape.product();
  check(count * int64_t{sizeof(Stored)} <= source.capacity(),
        "it is truncated or damaged: it is too short for its shape {}", shape);
  check(count * int64_t{sizeof(Element)} <= max_bytes,
        "its shape {} takes more than the limit of {} bytes; raise max_bytes", shape, max_bytes);

  const Array array = Array::empty(shape, dtype_of<Element>);
  std::vector<Bytes<Stored>> chunk(1 << 16);
  for (int64_t done = 0; done < count; done += std::ssize(chunk)) {
    chunk.resize(std::min(std::ssize(chunk), count - done));
    source.read(chunk.data(), std::ssize(chunk) * int64_t{sizeof(Stored)});
    std::ranges::transform(chunk, array.data<Element>() + done, from_big_endian<Stored>);
  }
  source.expect_end();
  return array;
}

auto reader_for(uint8_t type_code) -> Array (*)(Source&, const Shape&, int64_t) {
  switch (type_code) {
    case 0x08: return read_elements<uint8_t>;
    case 0x09: return read_elements<std::int8_t, int32_t>;
    case 0x0B: return read_elements<std::int16_t, int32_t>;
    case 0x0C: return read_elements<int32_t>;
    case 0x0D: return read_elements<float>;
    case 0x0E: return read_elements<double>;
    default: fail("it is not an IDX file: there is no element type {:#04x}", type_code);
  }
}

Array read_array(Source& source, int64_t max_bytes) {
  std::array<uint8_t, 4> magic{};
  source.read(magic.data(), magic.size());
  check(magic[0] == 0 && magic[1] == 0, "it is not an IDX file, plain or gzipped");
  const auto reader = reader_for(magic[2]);
  Shape shape;
  const int64_t rank = magic[3];
  while (shape.size() < rank) {
    Bytes<std::uint32_t> size{};
    source.read(size.data(), size.size());
    shape.push_back(from_big_endian<std::uint32_t>(size));
  }
  check_shape(shape);
  return reader(source, shape, max_bytes);
}

}  // namespace

Tensor read_idx(const std::filesystem::path& path, const IdxOptions& options) {
  Array array;
  naming_file("cannot read", path, [&] {
    Source source(path);
    array = read_array(source, options.max_bytes);
  });
  log_message(LogLevel::Debug, "read {} {} from {}", array.dtype(), array.shape(), path.string());
  return Tensor(array);
}

}  // namespace spool::data
