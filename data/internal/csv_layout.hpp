#pragma once

// Tells a table from what people write around it, and how its numbers are written.

#include <set>
#include <spool/data/internal/csv_rows.hpp>

namespace spool::data {

/// How many of `rows` share the commonest number of cells above one.
std::int64_t rows_of_usual_width(const std::vector<Row>& rows);

/// The one of a file's first `rows` that names the columns, some of them `wanted`. Throws if it
/// seems to be data, unless `is_certain` that there is a header.
const Row& header_among(const std::vector<Row>& rows, const std::vector<std::string>& wanted,
                        bool is_certain);

/// Finds the rows such as "total" and "average" that end a table. Only notes may follow them, and
/// each comes once; otherwise those words are values like any other.
class Summaries {
 public:
  void add(const Row& row);
  std::vector<RowPlace> places() const { return is_data_ ? std::vector<RowPlace>() : places_; }

 private:
  std::set<std::string> labels_;
  std::vector<RowPlace> places_;
  bool is_data_ = false;
};

/// Tells from cells such as 12,5 and 0.25 what the mark in 1,234 or 1.234 is.
class DecimalVote {
 public:
  void add(const Row& row);
  /// Throws if the mark matters and no cell tells it.
  void require_certain() const;
  /// The decimal mark. Throws likewise, unless the `delimiter` tells.
  char result(char delimiter) const;

 private:
  std::int64_t for_point_ = 0;
  std::string doubtful_;
  std::int64_t line_ = 0;
};

}  // namespace spool::data
