#pragma once

// What the text in one cell of a table means.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spool::data {

/// A number, and what it was written with: "", "%", a currency's sign or "date".
struct Quantity {
  double value;
  std::string_view unit;
};

/// The number in `cell`, if that is all it holds. A percentage is divided by 100, and a date that
/// starts with its year becomes days since 1970.
std::optional<Quantity> parse_quantity(std::string_view cell, char decimal);

/// Whether `cell` looks like a date that ends in its year, whose day and month may be either way.
bool is_other_date(std::string_view cell);

/// Whether `cell` is empty, or says that there is no value, as "NA" and "#DIV/0!" do.
bool is_missing(std::string_view cell);
/// The same where a number is expected, and "-" or "none" cannot be a value either.
bool is_missing_number(std::string_view cell);

/// `cell` with accents joined to their letters, no space around it, and single spaces within.
std::string tidied(std::string_view cell);

/// What all spellings of a column's name have in common.
std::string name_key(std::string_view name);

/// What all spellings of a text value have in common.
std::string category_key(std::string_view cell, bool case_sensitive);

/// The start of `cell` in quotes, for a message.
std::string shown(std::string_view cell);

/// The first few dozen of `items`, for a message.
std::string listed(const std::vector<std::string>& items);

}  // namespace spool::data
