#include <bit>
#include <cstring>
#include <span>
#include <spool/core/internal/check.hpp>
#include <spool/io/internal/elements.hpp>
#include <spool/kernels/copy.hpp>
#include <vector>

namespace spool::io {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are stored as in memory");

void halve(const Array& array, std::vector<Array>& pieces) {
  constexpr int64_t kMaxBytes = 1 << 20;
  if (array.numel() * size_of(array.dtype()) <= kMaxBytes) {
    pieces.push_back(array);
  } else if (const int64_t rows = array.size(0); rows == 1) {
    halve(array.selected(0, 0), pieces);
  } else {
    halve(array.sliced(0, 0, rows / 2), pieces);
    halve(array.sliced(0, rows / 2, rows - rows / 2), pieces);
  }
}

// Views of about a megabyte at most that make up `array` in row-major order.
std::vector<Array> pieces_of(const Array& array) {
  std::vector<Array> pieces;
  if (array.numel() > 0) halve(array, pieces);
  return pieces;
}

template <class Word>
void reverse_each(std::span<uint8_t> bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Word)) {
    std::ranges::reverse(bytes.subspan(at, sizeof(Word)));
  }
}

// The narrow integers lie at the start of the array, so working backwards overwrites none early.
template <class Narrow, class Wide>
void widen(const Array& array) {
  for (int64_t i = array.numel() - 1; i >= 0; --i) {
    Narrow value = 0;
    std::memcpy(&value, array.data<Narrow>() + i, sizeof value);
    array.data<Wide>()[i] = value;  // NOLINT(bugprone-signed-char-misuse): it is a number.
  }
}

// Turns the bytes that were read into a contiguous array into its elements.
void decode(const Encoding& encoding, const Array& array) {
  const std::span bytes(array.data<uint8_t>(), array.numel() * encoding.bytes);
  if (encoding.big_endian) {
    const int64_t word = encoding.dtype == DType::Complex64 ? 4 : encoding.bytes;
    if (word == 2) reverse_each<std::int16_t>(bytes);
    if (word == 4) reverse_each<int32_t>(bytes);
    if (word == 8) reverse_each<int64_t>(bytes);
  }
  if (encoding.dtype == DType::Bool) {
    check(std::ranges::max(bytes) <= 1, "it is damaged: a bool holds more than zeros and ones");
  } else if (encoding.is_unsigned) {
    if (encoding.bytes == 2) return widen<std::uint16_t, int32_t>(array);
    if (encoding.bytes == 4) return widen<std::uint32_t, int64_t>(array);
    check(std::ranges::min(std::span(array.data<int64_t>(), array.numel())) >= 0,
          "a uint64 is too large for int64, which is Spool's widest integer");
  } else if (encoding.dtype == DType::Int32) {
    if (encoding.bytes == 1) widen<std::int8_t, int32_t>(array);
    if (encoding.bytes == 2) widen<std::int16_t, int32_t>(array);
  }
}

}  // namespace

void read_elements(Stream& stream, const Encoding& encoding, const Array& to) {
  for (const Array& piece : pieces_of(to)) {
    const bool in_place = piece.is_contiguous() && piece.dtype() == encoding.dtype;
    const Array buffer = in_place ? piece : Array::empty(piece.shape(), encoding.dtype);
    stream.read(buffer.data(), buffer.numel() * encoding.bytes);
    decode(encoding, buffer);
    if (!in_place) kernels::copy(piece, buffer);
  }
}

void write_elements(std::streambuf& file, const Array& array, DType dtype) {
  for (const Array& piece : pieces_of(array)) {
    const Array packed = kernels::with_layout(piece, contiguous_strides(piece.shape()), dtype);
    file.sputn(packed.data<char>(), piece.numel() * size_of(dtype));
  }
}

}  // namespace spool::io
