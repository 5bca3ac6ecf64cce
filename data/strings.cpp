#include <charconv>
#include <spool/core/internal/check.hpp>
#include <spool/data/strings.hpp>
#include <spool/ops/create.hpp>

namespace spool::data {

// Each string follows its length and a colon: "3:cat5:horse".
Tensor pack_strings(const std::vector<std::string>& strings) {
  std::string text;
  for (const std::string& string : strings) text += format_message("{}:{}", string.size(), string);
  return tensor(std::vector<uint8_t>(text.begin(), text.end()));
}

std::vector<std::string> unpack_strings(const Tensor& packed) {
  check(packed.defined() && packed.dtype() == DType::UInt8 && packed.dim() == 1,
        "unpack_strings: the tensor is not a uint8 vector");
  const Tensor bytes = contiguous(packed);
  const char* next = bytes.array().data<char>();
  const char* end = next + bytes.numel();
  std::vector<std::string> strings;
  while (next != end) {
    int64_t length = -1;
    const char* colon = std::from_chars(next, end, length).ptr;
    check(length >= 0 && length < end - colon && *colon == ':',
          "unpack_strings: the tensor was not made by pack_strings()");
    next = colon + 1 + length;
    strings.emplace_back(colon + 1, next);
  }
  return strings;
}

}  // namespace spool::data
