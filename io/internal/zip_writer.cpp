// The records are those of PKWARE's APPNOTE.TXT, sections 4.3 and 4.5.3.

#include <utf8proc.h>

#include <algorithm>
#include <spool/core/internal/check.hpp>
#include <spool/io/internal/checksum.hpp>
#include <spool/io/internal/zip_writer.hpp>

namespace spool::io {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

constexpr uint16_t kVersion = 45;  // The first with ZIP64.
constexpr uint16_t kMadeOnUnix = 3 << 8 | kVersion;
constexpr uint16_t kNameIsUtf8 = 1 << 11;
constexpr uint16_t kStored = 0;
constexpr uint32_t kStartOf1980 = 0x21 << 16;
constexpr uint32_t kPlainFile = 0100644U << 16;
constexpr uint32_t kSeeZip64 = UINT32_MAX;
constexpr uint16_t kZip64Field = 1;

template <class... Numbers>
std::string bytes_of(Numbers... numbers) {
  return (std::string(reinterpret_cast<const char*>(&numbers), sizeof numbers) + ...);
}

// Readers refuse the whole archive for such a name.
void check_name(const std::string& name) {
  check(name.size() <= UINT16_MAX, "a tensor's name is too long for a ZIP archive");
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n'; };
  check(std::ranges::none_of(name, is_control), "a tensor's name has a control character");
  check(utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name),
                           nullptr, 0, UTF8PROC_STABLE) >= 0,
        "a tensor's name is not UTF-8");
}

}  // namespace

void ZipWriter::add(const std::string& name, FunctionRef<void(std::streambuf&)> write) {
  check_name(name);
  Tally tally;
  write(tally);
  const uint64_t size = tally.bytes();
  const std::string described =
      bytes_of(kVersion, kNameIsUtf8, kStored, kStartOf1980, tally.checksum(), kSeeZip64, kSeeZip64,
               static_cast<uint16_t>(name.size()));

  const std::string sizes = bytes_of(kZip64Field, uint16_t{16}, size, size);
  const std::string header =
      "PK\3\4" + described + bytes_of(static_cast<uint16_t>(sizes.size())) + name + sizes;
  put(header);
  write(*file_);

  const std::string place = bytes_of(kZip64Field, uint16_t{24}, size, size, position_);
  directory_ += "PK\1\2" + bytes_of(kMadeOnUnix) + described +
                bytes_of(static_cast<uint16_t>(place.size()), /*comment*/ uint16_t{0},
                         /*disk*/ uint16_t{0}, /*is text*/ uint16_t{0}, kPlainFile, kSeeZip64) +
                name + place;
  position_ += header.size() + size;
  ++members_;
}

void ZipWriter::finish() {
  const uint64_t size = directory_.size();
  if (members_ > 0) {  // NumPy knows an empty archive by its starting with the last record.
    put(directory_);
    put("PK\6\6" + bytes_of(/*bytes that follow*/ uint64_t{44}, kMadeOnUnix, kVersion,
                            /*disks*/ uint64_t{0}, members_, members_, size, position_));
    put("PK\6\7" + bytes_of(/*disk*/ uint32_t{0}, position_ + size, /*of*/ uint32_t{1}));
  }
  const auto count = static_cast<uint16_t>(std::min<uint64_t>(members_, UINT16_MAX));
  const auto narrow = [](uint64_t x) {
    return static_cast<uint32_t>(std::min<uint64_t>(x, kSeeZip64));
  };
  put("PK\5\6" + bytes_of(/*disks*/ uint32_t{0}, count, count, narrow(size), narrow(position_),
                          /*comment*/ uint16_t{0}));
}

}  // namespace spool::io
