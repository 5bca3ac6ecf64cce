#include <isa-l/crc.h>

#include <bit>
#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/train/internal/event_file.hpp>

namespace spool::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t kLongest = std::uint64_t{1} << 27;

template <class T>
std::string bytes_of(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

// CRC-32C, masked. ISA-L leaves the inversions to its caller, and does not write to the bytes.
std::string checksum(std::string_view bytes) {
  auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
  const std::uint32_t crc = ~crc32_iscsi(data, static_cast<int>(bytes.size()), ~0U);
  return bytes_of<std::uint32_t>(std::rotr(crc, 15) + 0xa282ead8);
}

std::optional<std::string> read_checked(std::istream& file, std::size_t count) {
  std::string bytes(count, '\0');
  std::string stated(sizeof(std::uint32_t), '\0');
  file.read(bytes.data(), std::ssize(bytes)).read(stated.data(), std::ssize(stated));
  if (!file || checksum(bytes) != stated) return {};
  return bytes;
}

}  // namespace

std::string as_record(std::string_view bytes) {
  check(bytes.size() <= kLongest, "SummaryWriter: an event of {} bytes is over the limit of {}",
        bytes.size(), kLongest);
  const std::string length = bytes_of<std::uint64_t>(bytes.size());
  return (length + checksum(length)).append(bytes).append(checksum(bytes));
}

std::optional<std::string> read_record(std::istream& file) {
  std::uint64_t length = 0;
  const std::optional<std::string> header = read_checked(file, sizeof length);
  if (!header) return {};
  std::memcpy(&length, header->data(), sizeof length);
  return length <= kLongest ? read_checked(file, length) : std::nullopt;
}

std::int64_t step_of(const std::string& event) try {
  protozero::pbf_reader fields(event);
  return fields.next(kStep, protozero::pbf_wire_type::varint) ? fields.get_int64() : 0;
} catch (const protozero::exception&) {
  fail("a record holds something other than an event");
}

}  // namespace spool::detail
