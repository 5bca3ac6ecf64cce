#include <iconv.h>
#include <strings.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <spool/core/internal/check.hpp>
#include <spool/core/internal/files.hpp>
#include <spool/data/internal/unicode.hpp>

namespace spool::data {
namespace {

// Writing has a few. Putting them in order takes quadratic time.
constexpr int kMostMarksInARow = 256;

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::string encoding_of(std::string_view start, const std::string& stated) {
  if (start.starts_with(kByteOrderMark)) return "UTF-8";
  if (start.starts_with(std::string_view("\xFF\xFE\0\0", 4))) return "UTF-32";
  return start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ? "UTF-16" : stated;
}

std::string converted(std::string bytes, const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  check(reinterpret_cast<std::intptr_t>(opened) != -1, "there is no encoding '{}'", encoding);
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text(4 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter.get(), &in, &unread, &out, &room);
  check(unread == 0, "byte {} is not {}", bytes.size() - unread + 1, encoding);
  iconv(converter.get(), nullptr, nullptr, &out,
        &room);  // Gives up a letter that awaits an accent.
  return text.substr(0, text.size() - room);
}

std::string normalized(std::string_view text, int options) {
  int marks = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::int32_t code = take_character(rest);
    const bool is_mark = utf8proc_get_property(code)->combining_class != 0 ||
                         utf8proc_get_property(code)->boundclass == UTF8PROC_BOUNDCLASS_EXTEND;
    marks = is_mark ? marks + 1 : 0;
    check(marks <= kMostMarksInARow, "a letter has more than {} accents", kMostMarksInARow);
  }
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(bytes_of(text), std::ssize(text), &result,
                                 static_cast<utf8proc_option_t>(options | UTF8PROC_COMPOSE));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(result, std::free);
  if (size < 0) fail("{}", utf8proc_errmsg(size));
  return {result, result + size};
}

}  // namespace

bool is_stored_as_utf8(std::string_view start, const std::string& encoding) {
  return strcasecmp(encoding_of(start, encoding).c_str(), "UTF-8") == 0;
}

std::string read_as_utf8(const std::filesystem::path& path, const std::string& encoding) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  check_system(file != nullptr);
  std::string bytes;
  std::array<char, 1 << 16> chunk{};
  while (std::feof(file.get()) == 0) {
    bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    check_system(std::ferror(file.get()) == 0);
  }
  if (is_stored_as_utf8(bytes, encoding)) return bytes;
  const std::string stored = encoding_of(bytes, encoding);
  return converted(std::move(bytes), stored);
}

void check_utf8(std::string_view text, std::int64_t line) {
  if (is_ascii(text)) return;
  for (std::int32_t code = 0; !text.empty();) {
    const auto length = utf8proc_iterate(bytes_of(text), std::ssize(text), &code);
    check(length > 0,
          "line {} is not UTF-8 text; save the file as UTF-8, or name its encoding, such as "
          "windows-1252",
          line);
    if (code == '\n') ++line;
    text.remove_prefix(length);
  }
}

std::int32_t take_character(std::string_view& text) {
  std::int32_t code = static_cast<unsigned char>(text.front());
  const auto length = code < 0x80 ? 1 : utf8proc_iterate(bytes_of(text), std::ssize(text), &code);
  check(length > 0, "the text is not UTF-8");
  text.remove_prefix(length);
  return code;
}

std::string composed(std::string_view text) {
  return is_ascii(text) ? std::string(text) : normalized(text, 0);
}

std::string plain_form(std::string_view text) {
  return is_ascii(text) ? std::string(text) : normalized(text, UTF8PROC_COMPAT | UTF8PROC_IGNORE);
}

std::string case_folded(std::string_view text) {
  if (!is_ascii(text))
    return normalized(text, UTF8PROC_COMPAT | UTF8PROC_IGNORE | UTF8PROC_CASEFOLD);
  std::string folded(text);
  for (char& c : folded) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return folded;
}

}  // namespace spool::data
