#include <zip.h>

#include <cstring>
#include <deque>
#include <spool/core/internal/check.hpp>
#include <spool/io/internal/formats.hpp>
#include <spool/io/internal/npy_header.hpp>

namespace spool::io {
namespace {

using Zip = std::unique_ptr<zip_t, void (*)(zip_t*)>;

constexpr std::string_view kSuffix = ".npy";

Zip open_zip(const std::filesystem::path& path, int flags) {
  int code = ZIP_ER_OK;
  Zip zip(zip_open(path.c_str(), flags, &code), zip_discard);
  if (zip != nullptr) return zip;
  check(code != ZIP_ER_NOZIP, "it is not a .npz file, or it is truncated");
  check(code != ZIP_ER_EXISTS, "a name in it is repeated");
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  fail("{}{}", code == ZIP_ER_OPEN ? "" : "it is truncated or damaged: ", cause);
}

// One member of an archive, inflated.
class MemberStream : public Stream {
 public:
  MemberStream(zip_t* zip, int64_t index) : file_(zip_fopen_index(zip, index, 0), zip_fclose) {
    if (file_ == nullptr) fail("{}", zip_strerror(zip));
  }

  void read(void* to, int64_t bytes) override {
    check(read_some(to, bytes) == bytes, "it is truncated or damaged: an array ends too soon");
  }
  // Reading past the end is what makes libzip verify the checksum.
  void finish() override {
    char extra = 0;
    check(read_some(&extra, 1) == 0, "it is damaged: an array is longer than its header says");
  }

 private:
  int64_t read_some(void* to, int64_t bytes) {
    const int64_t count = zip_fread(file_.get(), to, bytes);
    if (count < 0) fail("it is damaged: {}", zip_file_strerror(file_.get()));
    return count;
  }

  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
};

class NpzArchive : public Archive {
 public:
  explicit NpzArchive(const std::filesystem::path& path)
      : zip_(open_zip(path, ZIP_RDONLY | ZIP_CHECKCONS)) {
    std::uintmax_t unclaimed = std::filesystem::file_size(path);
    for (int64_t index = 0; index < zip_get_num_entries(zip_.get(), 0); ++index) {
      zip_stat_t member;
      if (zip_stat_index(zip_.get(), index, 0, &member) != 0) fail("{}", zip_strerror(zip_.get()));
      const std::string_view name = member.name;
      if (name.ends_with('/') || name.starts_with("__MACOSX/")) continue;
      check(member.comp_size <= unclaimed, "it is damaged: its members claim more than it holds");
      unclaimed -= member.comp_size;
      try {
        add_member(member);
      } catch (const Error& error) {
        fail("its member '{}': {}", name, error.what());
      }
    }
  }

  int64_t inflated_bytes() const override { return inflated_bytes_; }

 protected:
  std::unique_ptr<Stream> open(const Entry& entry) override {
    auto stream = std::make_unique<MemberStream>(zip_.get(), entry.position);
    read_npy_header(*stream);
    return stream;
  }
  bool has_checksums() const override { return true; }

 private:
  void add_member(const zip_stat_t& member) {
    const std::string_view name = member.name;
    check(name.ends_with(kSuffix), "it is not a .npy file");
    const bool deflated = member.comp_method == ZIP_CM_DEFLATE;
    check(deflated || member.comp_method == ZIP_CM_STORE, "it is neither stored nor deflated");
    // Deflate shrinks data at most 1032 times.
    check(member.size <= member.comp_size * (deflated ? 1032 : 1),
          "it is damaged: it claims {} bytes, which it cannot hold", member.size);

    MemberStream stream(zip_.get(), static_cast<int64_t>(member.index));
    Entry entry = read_npy_header(stream);
    check(std::cmp_equal(entry.position + entry.bytes(), member.size),
          "it is truncated or damaged: its {} bytes do not fit its shape {}", member.size,
          entry.shape);
    entry.name = name.substr(0, name.size() - kSuffix.size());
    entry.position = static_cast<int64_t>(member.index);
    add(entry);
    if (deflated) inflated_bytes_ += entry.shape.product() * size_of(entry.encoding.dtype);
  }

  Zip zip_;
  int64_t inflated_bytes_ = 0;
};

// Makes the bytes of a .npy file as libzip asks for them.
class MemberSource {
 public:
  MemberSource(const Array& array, std::exception_ptr& failure)
      : dtype_(npy_dtype(array.dtype())),
        header_(npy_header(array)),
        pieces_(pieces_of(array)),
        size_(std::ssize(header_) + array.numel() * size_of(dtype_)),
        failure_(&failure) {}

  static zip_int64_t answer(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& source = *static_cast<MemberSource*>(self);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_READ: return source.read(data, length);
      case ZIP_SOURCE_STAT:
        static_cast<zip_stat_t*>(data)->size = source.size_;
        static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_ERROR: {
        const zip_error_t error{ZIP_ER_INTERNAL, 0, nullptr};
        return zip_error_to_data(&error, data, length);
      }
      default: return 0;
    }
  }

 private:
  // An exception must not pass through C.
  int64_t read(void* to, std::size_t length) noexcept try {
    if (ready_.empty()) {
      piece_ = next_ < pieces_.size() ? packed(pieces_[next_++], dtype_) : Array();
      if (piece_.defined()) ready_ = std::string_view(piece_.data<char>(), bytes_of_piece());
    }
    const std::size_t count = ready_.copy(static_cast<char*>(to), length);
    ready_.remove_prefix(count);
    return static_cast<int64_t>(count);
  } catch (...) {
    *failure_ = std::current_exception();
    return -1;
  }
  int64_t bytes_of_piece() const { return piece_.numel() * size_of(dtype_); }

  DType dtype_;
  std::string header_;
  std::vector<Array> pieces_;
  int64_t size_;
  std::exception_ptr* failure_;
  std::size_t next_ = 0;
  Array piece_;
  std::string_view ready_ = header_;
};

void write_zip(const StateDict& state, const std::filesystem::path& path) {
  std::exception_ptr failure;
  std::deque<MemberSource> sources;
  Zip zip = open_zip(path, ZIP_TRUNCATE);
  const auto check_zip = [&](bool succeeded) {
    if (failure) std::rethrow_exception(failure);
    if (!succeeded) fail("{}", zip_strerror(zip.get()));
  };
  for (const auto& [name, tensor] : state) {
    check(name.size() <= 4096 && name.find('\0') == std::string::npos,
          "a tensor's name is longer than 4096 bytes, or has a zero byte");
    zip_source_t* source = zip_source_function(zip.get(), MemberSource::answer,
                                               &sources.emplace_back(tensor.array(), failure));
    const std::string member = name + std::string(kSuffix);
    const int64_t index = zip_file_add(zip.get(), member.c_str(), source, ZIP_FL_ENC_UTF_8);
    if (index < 0) zip_source_free(source);
    // NumPy's fixed date, 1980-01-01, so that equal tensors give equal files.
    check_zip(index >= 0 && zip_set_file_compression(zip.get(), index, ZIP_CM_STORE, 0) == 0 &&
              zip_file_set_dostime(zip.get(), index, 0, 0x21, 0) == 0);
  }
  check_zip(zip_close(zip.get()) == 0);
  std::ignore = zip.release();  // Closing freed it.
}

}  // namespace

void write_npz(const StateDict& state, AtomicFile& file) {
  if (state.empty()) {  // libzip deletes an archive that has no members.
    constexpr char kEndOfDirectory[22] = "PK\5\6";
    file.sputn(kEndOfDirectory, sizeof kEndOfDirectory);
  } else {
    file.write_by_name([&](const std::filesystem::path& path) { write_zip(state, path); });
  }
}

std::unique_ptr<Archive> open_npz(const std::filesystem::path& path) {
  return std::make_unique<NpzArchive>(path);
}

}  // namespace spool::io
