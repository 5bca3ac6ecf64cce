#include <charconv>
#include <cmath>
#include <span>
#include <spool/core/internal/check.hpp>
#include <spool/data/strings.hpp>
#include <spool/data/table_encoding.hpp>
#include <utility>

namespace spool::data {
namespace {

constexpr const char* kSignature = "table encoding 1";
constexpr const char* kDamaged = "TableEncoding: the tensor is no saved encoding";

void append(std::vector<std::string>& strings, const char* role, const ColumnEncoding& column) {
  strings.insert(strings.end(), {role, column.name, column.unit, format_message("{}", column.mean),
                                 format_message("{}", column.std), column.has_missing ? "1" : "0",
                                 std::to_string(column.categories.size())});
  strings.append_range(column.categories);
}

struct Reader {
  const std::string& text() {
    check(!rest.empty(), kDamaged);
    return std::exchange(rest, rest.subspan(1)).front();
  }
  double number() {
    const std::string& digits = text();
    double value = NAN;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    check(std::isfinite(value), kDamaged);
    return value;
  }
  ColumnEncoding column() {
    ColumnEncoding column{.name = text(),
                          .unit = text(),
                          .mean = number(),
                          .std = number(),
                          .has_missing = number() != 0};
    const double count = number();
    while (std::ssize(column.categories) < count) column.categories.push_back(text());
    return column;
  }

  std::span<const std::string> rest;
};

}  // namespace

int64_t TableEncoding::width() const {
  int64_t total = 0;
  for (const ColumnEncoding& column : columns) total += column.width();
  return total;
}

std::vector<std::string> TableEncoding::feature_names() const {
  std::vector<std::string> names;
  for (const ColumnEncoding& column : columns) {
    for (const std::string& category : column.categories) {
      names.push_back(column.name + " is " + (category.empty() ? "missing" : category));
    }
    if (column.is_text()) continue;
    names.push_back(column.name);
    if (column.has_missing) names.push_back(column.name + " is missing");
  }
  return names;
}

Tensor TableEncoding::to_tensor() const {
  std::vector<std::string> strings{kSignature, case_sensitive ? "1" : "0", std::string(1, decimal)};
  for (const ColumnEncoding& column : columns) append(strings, "input", column);
  if (target) append(strings, "target", *target);
  return pack_strings(strings);
}

TableEncoding TableEncoding::from_tensor(const Tensor& saved) {
  const std::vector<std::string> strings = unpack_strings(saved);
  Reader reader{strings};
  check(reader.text() == kSignature, kDamaged);
  TableEncoding encoding{
      .columns = {}, .case_sensitive = reader.number() != 0, .decimal = reader.text()[0]};
  while (!reader.rest.empty()) {
    if (reader.text() == "target") {
      encoding.target = reader.column();
    } else {
      encoding.columns.push_back(reader.column());
    }
  }
  return encoding;
}

}  // namespace spool::data
