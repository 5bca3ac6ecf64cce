#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace spool::data {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Whether a file that starts with these bytes is UTF-8 as it stands. A byte-order mark overrules
/// the `encoding`.
bool is_stored_as_utf8(std::string_view start, const std::string& encoding);

/// All of a file or a pipe, converted from `encoding`. It is not yet checked to be UTF-8.
std::string read_as_utf8(const std::filesystem::path& path, const std::string& encoding);

/// Throws, naming the line, unless `text`, which starts on `line`, is UTF-8.
void check_utf8(std::string_view text, std::int64_t line = 1);

/// Takes the first character off the UTF-8 `text`, and returns its code point.
std::int32_t take_character(std::string_view& text);

/// Each accent joined to its letter (NFC).
std::string composed(std::string_view text);

/// Also full-width letters, no-break spaces and the like as their plain forms (NFKC).
std::string plain_form(std::string_view text);

/// The same without letter case.
std::string case_folded(std::string_view text);

}  // namespace spool::data
