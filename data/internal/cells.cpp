#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <ctime>
#include <spool/core/internal/check.hpp>
#include <spool/data/internal/cells.hpp>
#include <spool/data/internal/unicode.hpp>

namespace spool::data {
namespace {

constexpr std::size_t kLongestNumber = 100;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  while (text.starts_with(' ')) text.remove_prefix(1);
  return true;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  while (text.ends_with(' ')) text.remove_suffix(1);
  return true;
}

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !std::isfinite(value)) return {};
  return value;
}

// Digits without a sign. Marks between thousands count only where they leave groups of three.
std::optional<double> parse_digits(std::string_view text, char decimal) {
  if (text.empty() || (!is_digit(text[0]) && text[0] != decimal)) return {};
  std::string digits;
  const std::size_t lead = std::ranges::find_if_not(text, is_digit) - text.begin();
  const char mark =
      lead >= 1 && lead <= 3 && lead < text.size() && text[0] != '0' ? text[lead] : '0';
  if (mark != decimal && std::string_view(".,' ").contains(mark)) {
    digits = text.substr(0, lead);
    text.remove_prefix(lead);
    while (text.size() >= 4 && text[0] == mark &&
           std::ranges::all_of(text.substr(1, 3), is_digit)) {
      digits += text.substr(1, 3);
      text.remove_prefix(4);
    }
    if (!text.empty() && text[0] != decimal) return {};
  }
  if (decimal != '.' && text.contains('.')) return {};
  digits += text;
  std::ranges::replace(digits, decimal, '.');
  return parse_plain(digits);
}

std::optional<double> parse_date(const std::string& text) {
  if (text.size() < 8 || !std::all_of(text.begin(), text.begin() + 4, is_digit)) return {};
  std::tm time{};
  const auto parse = [&](const char* from, std::initializer_list<const char*> formats) {
    for (const char* format : formats) {
      if (const char* end = strptime(from, format, &time)) return end;
    }
    return from;
  };
  const char* date_end = parse(text.c_str(), {"%Y-%m-%d", "%Y/%m/%d"});
  const char* end = parse(date_end, {"T%T", " %T", "T%R", " %R"});
  if (end != date_end && *end == '.')
    end = std::find_if_not(end + 1, text.c_str() + text.size(), is_digit);
  if (end != date_end) end = parse(end, {"%z"});
  const std::chrono::year_month_day date =
      std::chrono::year(time.tm_year + 1900) / (time.tm_mon + 1) / time.tm_mday;
  if (date_end == text.c_str() || *end != '\0' || !date.ok()) return {};
  const double seconds = time.tm_hour * 3600 + time.tm_min * 60 + time.tm_sec - time.tm_gmtoff;
  return std::chrono::sys_days(date).time_since_epoch().count() + seconds / 86400;
}

// Control characters count as spaces.
std::string single_spaced(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  const auto both_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
  text.erase(std::ranges::unique(text, both_spaces).begin(), text.end());
  if (text.ends_with(' ')) text.pop_back();
  return text.starts_with(' ') ? text.substr(1) : text;
}

bool is_one_of(std::string_view cell, std::initializer_list<std::string_view> words) {
  return cell.size() <= 16 && std::ranges::contains(words, name_key(cell));
}

}  // namespace

std::optional<Quantity> parse_quantity(std::string_view cell, char decimal) {
  if (decimal == '.') {
    if (const auto value = parse_plain(cell)) return Quantity{*value, ""};
  }
  // The plain form of 10² would be 102.
  const auto is_raised = [&](std::string_view sign) { return cell.contains(sign); };
  if (cell.size() > kLongestNumber ||
      std::ranges::any_of(std::array{"¹", "²", "³", "\xE2\x81", "\xE2\x82\x80", "\xE2\x91"},
                          is_raised)) {
    return {};
  }
  const std::string plain = single_spaced(plain_form(cell));
  std::string_view text = plain;
  const auto take_minus = [&] { return take_prefix(text, "-") || take_prefix(text, "−"); };
  bool is_negative =
      text.ends_with(')') ? take_prefix(text, "(") && take_suffix(text, ")") : take_minus();
  if (!is_negative) take_prefix(text, "+");
  std::string_view unit = take_suffix(text, "%") ? "%" : "";
  for (const std::string_view currency : {"$", "€", "£", "¥", "₹"}) {
    if (unit.empty() && (take_prefix(text, currency) || take_suffix(text, currency))) {
      unit = currency;
      is_negative = is_negative || take_minus();
    }
  }
  if (const auto value = parse_digits(text, decimal)) {
    return Quantity{(is_negative ? -*value : *value) / (unit == "%" ? 100 : 1), unit};
  }
  if (const auto days = parse_date(plain)) return Quantity{*days, "date"};
  return {};
}

bool is_other_date(std::string_view cell) {
  const std::string text(cell);
  return std::ranges::any_of(std::array{"%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%m-%y", "%d %b %y",
                                        "%d-%b-%y", "%b %d, %y"},
                             [&](const char* format) {
                               std::tm time{};
                               return text.size() >= 8 &&
                                      strptime(text.c_str(), format, &time) != nullptr;
                             });
}

bool is_missing(std::string_view cell) {
  return is_one_of(cell, {"", "na", "n/a", "<na>", "nan", "-nan", "null", "\\n", "?", "#n/a",
                          "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"});
}

bool is_missing_number(std::string_view cell) {
  return is_missing(cell) ||
         is_one_of(cell, {"-", "--", "–", "—", ".", "none", "missing", "unknown"});
}

std::string tidied(std::string_view cell) { return single_spaced(composed(cell)); }

std::string name_key(std::string_view name) { return single_spaced(case_folded(name)); }

std::string category_key(std::string_view cell, bool case_sensitive) {
  std::string key = single_spaced(plain_form(cell));
  // "3.0" is "3", and "Paris." is "Paris".
  const std::size_t point = key.find_last_not_of('0');
  if (point != std::string::npos && point > 0 && key[point] == '.' &&
      (point + 1 == key.size() || key.find_first_not_of("-0123456789") == point)) {
    key.resize(point);
  }
  if (case_sensitive) return key;
  // Case tells short codes apart: the letters "A" and "a", or the genotypes "AA" and "Aa".
  std::string folded = case_folded(key);
  const auto characters = std::ranges::count_if(key, [](char c) { return (c & 0xC0) != 0x80; });
  return characters > 2 || folded == "no" ? folded : key;
}

std::string shown(std::string_view cell) {
  std::string_view rest = cell;
  for (int count = 0; count < 40 && !rest.empty(); ++count) take_character(rest);
  const std::string start = single_spaced(std::string(cell.begin(), rest.begin()));
  return format_message("'{}{}'", start, rest.empty() ? "" : "...");
}

std::string listed(const std::vector<std::string>& items) {
  const std::size_t count = std::min<std::size_t>(items.size(), 40);
  std::string list;
  for (std::size_t i = 0; i < count; ++i) list.append(i > 0 ? ", " : "").append(items[i]);
  return count < items.size() ? format_message("{} and {} more", list, items.size() - count) : list;
}

}  // namespace spool::data
