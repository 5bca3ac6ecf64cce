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
  using Columns = std::map<std::string, std::vector<double>, std::less<>>;

  /// Adds a row. A column holds NaN in the rows that lack its name.
  void add(const Scores& row);

  /// The number of rows.
  int64_t size() const { return rows_; }
  /// All columns.
  const Columns& columns() const { return columns_; }
  /// One column. Throws, and lists the names, if there is no such column.
  const std::vector<double>& operator[](std::string_view name) const;

  /// Writes the table with a header, "epoch" and "step" first, and empty cells for NaN. The file is
  /// replaced in one piece.
  void write_csv(const std::filesystem::path& path) const;

  /// The state to save, and to restore.
  StateDict state_dict() const;
  void load_state_dict(const StateDict& state);

 private:
  Columns columns_;
  int64_t rows_ = 0;
};

}  // namespace spool
