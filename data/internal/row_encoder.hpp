#pragma once

#include <map>
#include <spool/data/internal/csv_file.hpp>

namespace spool::data {

/// Turns the rows of one file into samples. Any number of threads can use it.
class RowEncoder {
 public:
  /// How often a column has had a value that the encoding lacks, and the first such value.
  using Surprises = std::map<std::string, std::pair<int64_t, std::string>>;

  /// The `encoding` must outlive it.
  RowEncoder(const TableEncoding& encoding, const CsvFile& file);

  /// Room for `count` samples, filled with zeros.
  Batch make_batch(int64_t count) const;
  /// Whether `row` should have a target and has none.
  bool lacks_target(const Row& row) const;
  /// Writes `row` as sample `index` of a batch from make_batch().
  void encode(const Row& row, const Batch& batch, int64_t index,
              Surprises* surprises = nullptr) const;

 private:
  struct Column {
    const ColumnEncoding* encoding;
    int64_t position;
    std::unordered_map<std::string, int64_t> categories = {};  // By key.
  };

  Column bind(const ColumnEncoding& encoding, const CsvFile& file) const;
  std::optional<int64_t> category_in(const Row& row, const Column& column) const;
  std::optional<float> number_in(const Row& row, const Column& column, double mean,
                                 double std) const;

  bool case_sensitive_;
  char decimal_;
  int64_t width_;
  std::vector<Column> inputs_;
  std::optional<Column> target_;
};

}  // namespace spool::data
