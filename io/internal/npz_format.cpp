#include <zip.h>

#include <optional>
#include <spool/core/internal/check.hpp>
#include <spool/io/internal/checksum.hpp>
#include <spool/io/internal/formats.hpp>
#include <spool/io/internal/npy_header.hpp>
#include <spool/io/internal/zip_writer.hpp>

namespace spool::io {
namespace {

using Zip = std::unique_ptr<zip_t, void (*)(zip_t*)>;

constexpr std::string_view kSuffix = ".npy";

Zip open_zip(const std::filesystem::path& path) {
  int code = ZIP_ER_OK;
  Zip zip(zip_open(path.c_str(), ZIP_RDONLY | ZIP_CHECKCONS, &code), zip_discard);
  if (zip != nullptr) return zip;
  check(code != ZIP_ER_NOZIP, "it is not a .npz file, or it is truncated");
  check(code != ZIP_ER_EXISTS, "a name in it is repeated");
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  fail("{}{}", code == ZIP_ER_OPEN ? "" : "it is truncated or damaged: ", cause);
}

// The bytes of one member, inflated.
class MemberStream : public Stream {
 public:
  MemberStream(zip_t* zip, const zip_stat_t& member)
      : file_(zip_fopen_index(zip, member.index, 0), zip_fclose), expected_(member.crc) {
    if (file_ == nullptr) fail("{}", zip_strerror(zip));
  }

  void read(void* to, int64_t bytes) override {
    check(read_some(to, bytes) == bytes, "it is truncated or damaged: an array ends too soon");
    if (checksum_) checksum_ = extended(*checksum_, to, bytes);
  }
  void finish() override {
    char extra = 0;
    check(read_some(&extra, 1) == 0, "it is damaged: an array is longer than its header says");
    check(checksum_.value_or(expected_) == expected_, "it is damaged: an array fails its checksum");
  }

  // Goes on from where `other`, on the same stored member, has come to. libzip computes no checksum
  // once it has skipped bytes, and its own would take four times as long as the reading.
  void skip_to(int64_t position, const MemberStream& other) {
    if (zip_fseek(file_.get(), position, SEEK_SET) != 0) fail_as_damaged();
    checksum_ = other.checksum_;
  }
  void skip_checksum() { checksum_.reset(); }

 private:
  int64_t read_some(void* to, int64_t bytes) {
    const int64_t count = zip_fread(file_.get(), to, bytes);
    if (count < 0) fail_as_damaged();
    return count;
  }
  [[noreturn]] void fail_as_damaged() { fail("it is damaged: {}", zip_file_strerror(file_.get())); }

  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
  std::uint32_t expected_;
  std::optional<std::uint32_t> checksum_ = 0;
};

class NpzArchive : public Archive {
 public:
  explicit NpzArchive(const std::filesystem::path& path) : zip_(open_zip(path)) {
    std::uintmax_t unclaimed = std::filesystem::file_size(path);
    for (int64_t index = 0; index < zip_get_num_entries(zip_.get(), 0); ++index) {
      const zip_stat_t member = member_at(index);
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
  std::unique_ptr<Stream> open(const Entry& entry) override { return open_elements(entry); }
  std::unique_ptr<Stream> open_verified(const Entry& entry) override {
    std::unique_ptr<MemberStream> stream = open_elements(entry);
    stream->skip_checksum();
    return stream;
  }
  bool has_checksums() const override { return true; }

 private:
  zip_stat_t member_at(int64_t index) const {
    zip_stat_t member;
    if (zip_stat_index(zip_.get(), index, 0, &member) != 0) fail("{}", zip_strerror(zip_.get()));
    return member;
  }

  std::unique_ptr<MemberStream> open_elements(const Entry& entry) const {
    const zip_stat_t member = member_at(entry.position);
    auto start = std::make_unique<MemberStream>(zip_.get(), member);
    const int64_t header_bytes = read_npy_header(*start).position;
    if (member.comp_method != ZIP_CM_STORE) return start;
    auto rest = std::make_unique<MemberStream>(zip_.get(), member);
    rest->skip_to(header_bytes, *start);
    return rest;
  }

  void add_member(const zip_stat_t& member) {
    const std::string_view name = member.name;
    check(name.ends_with(kSuffix), "it is not a .npy file");
    const bool deflated = member.comp_method == ZIP_CM_DEFLATE;
    check(deflated || member.comp_method == ZIP_CM_STORE, "it is neither stored nor deflated");
    // Deflate shrinks data at most 1032 times.
    check(member.size <= member.comp_size * (deflated ? 1032 : 1),
          "it is damaged: it claims {} bytes, which it cannot hold", member.size);

    MemberStream stream(zip_.get(), member);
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

}  // namespace

void write_npz(const StateDict& state, std::streambuf& file) {
  ZipWriter zip(file);
  for (const auto& [name, tensor] : state) {
    const Array& array = tensor.array();
    zip.add(name + std::string(kSuffix), [&](std::streambuf& to) { write_npy_array(to, array); });
  }
  zip.finish();
}

std::unique_ptr<Archive> open_npz(const std::filesystem::path& path) {
  return std::make_unique<NpzArchive>(path);
}

}  // namespace spool::io
