#pragma once

#include <spool/data/csv.hpp>
#include <spool/data/internal/csv_layout.hpp>
#include <spool/data/internal/input_file.hpp>
#include <unordered_map>

namespace spool::data {

/// A CSV file whose delimiter, header, decimal mark and rows of data have been found. Any number
/// of threads can read it. Errors do not name the file.
class CsvFile {
 public:
  /// The `wanted` names help to tell the header from what stands above it.
  CsvFile(const std::filesystem::path& path, const CsvFormat& format,
          const std::vector<std::string>& wanted);

  /// By column; empty where a column has none.
  const std::vector<std::string>& names() const { return names_; }
  /// The column with exactly this name, or else with another spelling of it.
  std::optional<int64_t> find(const std::string& name) const;
  /// The same, but an error that lists the names if there is none.
  int64_t column(const std::string& name) const;
  /// The number of rows of data.
  int64_t rows() const { return rows_; }
  char decimal() const { return decimal_; }
  const DecimalVote& decimal_vote() const { return vote_; }

  /// Visits the rows of data in order.
  void for_each_row(FunctionRef<void(const Row&)> visit) const;
  /// The row at a place that for_each_row() gave.
  Row row_at(const RowPlace& place) const;

 private:
  std::string read(int64_t offset, int64_t count) const;
  void scan(RowPlace from, char delimiter, int64_t chunk,
            FunctionRef<bool(const Row&)> visit) const;
  std::vector<Row> first_rows(char delimiter) const;
  char likeliest_delimiter() const;
  void find_header(const std::vector<std::string>& wanted);
  void set_names(const std::vector<std::string>& cells);
  void check_width(const Row& row) const;
  void find_rows();

  CsvFormat format_;
  std::optional<InputFile> file_;
  std::string converted_;  // The whole text, if the file is a pipe or not UTF-8.
  RowPlace start_;
  char delimiter_ = ',';
  char decimal_ = '.';
  DecimalVote vote_;
  int64_t rows_ = 0;
  std::optional<Row> header_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::vector<int64_t>> columns_;  // By name_key().
  std::vector<int64_t> skipped_;  // Offsets of rows that are no data.
};

}  // namespace spool::data
