#pragma once

#include <filesystem>
#include <spool/data/dataset.hpp>
#include <spool/data/table_encoding.hpp>

namespace spool::data {

/// How a CSV or TSV file is written. What is not set is seen from the file.
struct CsvFormat {
  std::optional<char> delimiter = {};  ///< By default a comma, semicolon, tab or bar.
  std::optional<char> decimal = {};    ///< '.' or ','. The other may group thousands.
  char quote = '"';                    ///< '\0' if quotation marks are plain text.
  /// True takes the first full row for the names even if it holds numbers. With false the columns
  /// are called "1", "2" and so on.
  std::optional<bool> header = {};
  std::string encoding = "UTF-8";  ///< A name that iconv knows. A byte-order mark overrules it.
  /// A table whose samples would take more memory is not kept, but read row by row when asked for.
  int64_t max_cached_bytes = int64_t{256} << 20;
};

/// Options of read_csv(). Columns go by name, in any letter case.
struct CsvOptions {
  std::string target = {};                    ///< The column to predict, if any.
  std::vector<std::string> features = {};     ///< The inputs' columns; by default all the others.
  std::vector<std::string> ignore = {};       ///< Columns to leave out of those.
  std::vector<std::string> categorical = {};  ///< Columns that are text even if they hold numbers.
  /// Whether the target's values are classes. By default they are if they are text, or at most 20
  /// whole numbers that come three times each on average.
  std::optional<bool> classify = {};
  bool case_sensitive = false;    ///< Keep apart values that differ only in letter case.
  int64_t max_categories = 1000;  ///< The most values that a text column may have.
  CsvFormat format = {};          ///< By default seen from the file.
};

/// The rows of a CSV file. An input is float32 [encoding().width()]. A target is an int64 class, or
/// a number as float32 [1], which is not standardised.
class Table final : public Dataset {
 public:
  /// These are as for any Dataset. Rows without a target are not counted.
  int64_t size() const override;
  Sample get(int64_t index) const override;
  Batch get_batch(std::span<const int64_t> indices) const override;
  std::vector<std::string> class_names() const override;
  bool is_thread_safe() const override { return true; }

  /// How its cells became numbers.
  const TableEncoding& encoding() const;
  /// The line of the file on which the sample at `index` starts, counted from one.
  int64_t line(int64_t index) const;

  /// The file and what was made of it, for Spool's own use.
  struct Contents;
  /// Use read_csv(). Copies of a table share its contents.
  explicit Table(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

 private:
  std::shared_ptr<const Contents> contents_;
};

/// Reads a CSV or TSV file. Numbers are standardised, and a missing one becomes the mean. Each
/// value of a text column becomes a feature. A row without a target is left out. The log says how
/// each column was read, and docs/tables.md has the rules.
Table read_csv(const std::filesystem::path& path, const CsvOptions& options = {});

/// Reads another file as the one that `encoding` came from was read. Its columns may be in any
/// order, and its samples have no targets if it lacks that column.
Table read_csv_like(const TableEncoding& encoding, const std::filesystem::path& path,
                    const CsvFormat& format = {});

}  // namespace spool::data
