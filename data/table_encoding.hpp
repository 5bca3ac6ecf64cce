#pragma once

#include <optional>
#include <spool/autograd/tensor.hpp>
#include <string>
#include <vector>

namespace spool::data {

/// How one column of a table becomes numbers.
struct ColumnEncoding {
  std::string name;  ///< As in the header, or the column's number from 1.
  /// A text column's values, each a feature that is 0 or 1, or a class. Empty for numbers.
  std::vector<std::string> categories = {};
  std::string unit = {};     ///< What the numbers are written with: "", "%", a currency or "date".
  double mean = 0;           ///< A number x becomes (x - mean) / std, and a missing one 0.
  double std = 1;            ///< Above zero, also if all numbers were equal.
  bool has_missing = false;  ///< If so, a second feature is 1 where the number is missing.

  /// Whether it holds categories rather than numbers.
  bool is_text() const { return !categories.empty(); }
  /// How many features the column becomes.
  int64_t width() const { return is_text() ? std::ssize(categories) : (has_missing ? 2 : 1); }
};

/// How the rows of a table become samples. read_csv() works it out from one file, and can apply it
/// to others.
struct TableEncoding {
  std::vector<ColumnEncoding> columns;        ///< Those of the inputs, in order.
  std::optional<ColumnEncoding> target = {};  ///< Its categories, if any, are the classes.
  bool case_sensitive = false;                ///< As in CsvOptions.
  char decimal = '.';                         ///< The first file's decimal mark.

  /// The length of an input.
  int64_t width() const;
  /// What each element of an input stands for: "age", "age is missing", "city is Paris".
  std::vector<std::string> feature_names() const;

  /// A uint8 vector, to be saved with a model as one of its buffers.
  Tensor to_tensor() const;
  /// The encoding that to_tensor() was called on.
  static TableEncoding from_tensor(const Tensor& saved);
};

}  // namespace spool::data
