#pragma once

#include <filesystem>
#include <map>
#include <spool/autograd/state_dict.hpp>
#include <string>
#include <vector>

namespace spool {

/// Figures by name, such as "loss" and "accuracy".
using Scores = std::map<std::string, double, std::less<>>;

/// A table of scores that grows by a row at a time, usually one per epoch.
class History {
 public:
  /// Each score by name, with one value per row.
  using Columns = std::map<std::string, std::vector<double>, std::less<>>;

  /// Adds a row. A column holds NaN in the rows that lack its name.
  void add(const Scores& row);

  /// How many rows have been added, which is the length of every column.
  int64_t size() const { return rows_; }
  /// Every name that any row has had, in alphabetical order.
  const Columns& columns() const { return columns_; }
  /// One column. Throws, and lists the names, if there is no such column.
  const std::vector<double>& operator[](std::string_view name) const;

  /// Writes the table with a header, "epoch" and "step" first, and empty cells for NaN. The file is
  /// replaced in one piece.
  void write_csv(const std::filesystem::path& path) const;

  /// A copy of the table, with a float64 vector per column.
  StateDict state_dict() const;
  /// Replaces the whole table with a saved one.
  void load_state_dict(const StateDict& state);

 private:
  Columns columns_;
  int64_t rows_ = 0;
};

}  // namespace spool
