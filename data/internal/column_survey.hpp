#pragma once

#include <spool/data/csv.hpp>
#include <spool/data/internal/cells.hpp>
#include <unordered_map>

namespace spool::data {

/// What the cells of one column have in them, gathered in bounded memory.
class ColumnSurvey {
 public:
  /// The `options` must outlive it. A column that `is_named` by them may have to be text in the
  /// end, whatever it holds.
  ColumnSurvey(std::string name, const CsvOptions& options, char decimal, bool is_named)
      : name_(std::move(name)), options_(&options), decimal_(decimal), is_named_(is_named) {}

  void add(const std::string& cell, int64_t line);

  const std::string& name() const { return name_; }
  bool is_empty() const { return numbers_ + texts_ == 0 && spellings_.size() < 2; }
  /// Whether it is for numbers, perhaps with a few slips that as_numbers() will point out.
  bool holds_numbers() const;
  /// Whether it holds a few whole numbers many times over.
  bool holds_labels() const;
  /// Whether it holds whole numbers that only ever rise.
  bool counts_up() const { return texts_ == 0 && are_whole_ && is_rising_ && numbers_ > 2; }
  /// Whether it holds too many different values for a model to learn from.
  bool holds_free_text() const;
  bool holds_other_dates() const { return texts_ > numbers_ && is_other_date(first_text_.text); }
  /// Whether most cells are numbers, but not all.
  bool holds_some_numbers() const { return texts_ > 0 && numbers_ >= texts_; }
  /// The first cell that is no number, and its line, for a message.
  std::string first_text() const;

  ColumnEncoding as_numbers() const;
  ColumnEncoding as_text() const;

 private:
  struct Cell {
    std::string text;
    int64_t line = 0;
  };

  void add_number(const Quantity& number, const std::string& cell, int64_t line);
  bool has_too_many_values() const;

  std::string name_;
  const CsvOptions* options_;
  char decimal_;
  bool is_named_;
  int64_t missing_ = 0;
  int64_t numbers_ = 0;
  int64_t texts_ = 0;
  Cell first_text_;
  Cell first_other_unit_;
  std::optional<std::string_view> unit_;
  double mean_ = 0;
  double squares_ = 0;  // Of the distances from the mean.
  double last_ = 0;
  bool are_whole_ = true;
  bool is_rising_ = true;
  bool is_prose_ = false;
  bool has_given_up_ = false;                               // On keeping its values.
  std::unordered_map<std::string, std::string> spellings_;  // The first of each value, by its key.
  std::string respelling_;                                  // The first that differs from those.
};

}  // namespace spool::data
