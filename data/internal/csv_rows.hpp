#pragma once

#include <cstdint>
#include <memory>
#include <spool/core/internal/function_ref.hpp>
#include <string>
#include <vector>

struct csv_parser;

namespace spool::data {

/// Where a row lies in its file.
struct RowPlace {
  std::int64_t offset = 0;
  std::int64_t line = 1;
};

struct Row {
  RowPlace place;
  std::vector<std::string> cells;
};

/// Cuts text into rows of cells with libcsv, and keeps count of bytes and lines.
class RowReader {
 public:
  /// Gives some of the bytes from an offset on, and none at the end.
  using Source = FunctionRef<std::string(std::int64_t)>;

  /// Starts at `place`. The `source` must outlive this.
  RowReader(Source source, char delimiter, char quote, RowPlace place);

  /// The next row with anything in it, which lasts until the next call; null at the end.
  const Row* next();

 private:
  std::string_view take_line();
  bool read_row();
  void check_quotes() const;

  Source source_;
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  RowPlace place_;
  std::string buffer_;
  std::size_t used_ = 0;
  bool is_after_return_ = false;
  Row row_;
  std::string row_text_;
};

}  // namespace spool::data
