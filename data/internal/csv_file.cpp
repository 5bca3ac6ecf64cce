#include <functional>
#include <spool/core/internal/log.hpp>
#include <spool/data/internal/cells.hpp>
#include <spool/data/internal/csv_file.hpp>
#include <spool/data/internal/unicode.hpp>

namespace spool::data {
namespace {

constexpr int64_t kChunk = 1 << 16;
constexpr std::size_t kFirstRows = 100;
constexpr int64_t kFirstBytes = 1 << 20;

}  // namespace

CsvFile::CsvFile(const std::filesystem::path& path, const CsvFormat& format,
                 const std::vector<std::string>& wanted)
    : format_(format) {
  check(format.decimal.value_or('.') == '.' || format.decimal == ',',
        "the decimal mark must be '.' or ','");
  if (std::filesystem::is_regular_file(path)) file_.emplace(path);
  if (!file_ || !is_stored_as_utf8(read(0, 4), format.encoding)) {
    file_.reset();
    converted_ = read_as_utf8(path, format.encoding);
  }
  const std::string start = read(0, 4);
  check(start != "PK\3\4" && start != "\xD0\xCF\x11\xE0",
        "it is a workbook or an archive; save the sheet as CSV");
  check(!start.starts_with("\x1F\x8B"), "it is gzipped; unpack it first");
  if (start.starts_with(kByteOrderMark)) start_.offset = kByteOrderMark.size();
  delimiter_ = format.delimiter ? *format.delimiter : likeliest_delimiter();
  find_header(wanted);
  find_rows();
}

std::string CsvFile::read(int64_t offset, int64_t count) const {
  if (!file_) return converted_.substr(offset, count);
  return file_->read(offset, std::min(count, file_->size() - offset));
}

void CsvFile::scan(RowPlace from, char delimiter, int64_t chunk,
                   FunctionRef<bool(const Row&)> visit) const {
  const auto source = [&](int64_t offset) { return read(offset, chunk); };
  RowReader reader(source, delimiter, format_.quote, from);
  const Row* row = reader.next();
  while (row != nullptr && visit(*row)) row = reader.next();
}

std::vector<Row> CsvFile::first_rows(char delimiter) const {
  std::vector<Row> rows;
  try {
    scan(start_, delimiter, kChunk, [&](const Row& row) {
      rows.push_back(row);
      return rows.size() < kFirstRows && row.place.offset < kFirstBytes;
    });
  } catch (const Error&) {
    return rows;  // If this is the right delimiter, a later scan meets the error again.
  }
  return rows;
}

// The one that gives most rows the same number of cells. Commas come last, since a file with
// another delimiter may have one in each row too.
char CsvFile::likeliest_delimiter() const {
  char best = ',';
  int64_t most_rows = 0;
  for (const char delimiter : {'\t', ';', '|', ','}) {
    const int64_t rows = rows_of_usual_width(first_rows(delimiter));
    if (rows > most_rows) best = delimiter;
    most_rows = std::max(most_rows, rows);
  }
  return best;
}

void CsvFile::find_header(const std::vector<std::string>& wanted) {
  const std::vector<Row> rows = first_rows(delimiter_);
  if (rows.empty())
    scan(start_, delimiter_, kChunk, [](const Row&) { return false; });  // May say why.
  check(!rows.empty(), "it is empty");
  if (format_.header == false) {
    std::vector<std::string> numbers;
    while (numbers.size() < rows[0].cells.size())
      numbers.push_back(std::to_string(numbers.size() + 1));
    return set_names(numbers);
  }

  header_ = header_among(rows, wanted, format_.header == true);
  start_ = header_->place;
  set_names(header_->cells);
}

void CsvFile::set_names(const std::vector<std::string>& cells) {
  for (const std::string& cell : cells) {
    const std::string key = name_key(cell);
    if (!key.empty()) columns_[key].push_back(std::ssize(names_));
    names_.push_back(key.empty() ? "" : tidied(cell));
  }
}

std::optional<int64_t> CsvFile::find(const std::string& name) const {
  const auto found = columns_.find(name_key(name));
  if (found == columns_.end()) return {};
  std::vector<int64_t> exact = found->second;
  std::erase_if(exact, [&](int64_t column) { return names_[column] != name; });
  const std::vector<int64_t>& matches = exact.empty() ? found->second : exact;
  if (matches.size() > 1) {
    fail("columns {} and {} are both called {}; rename one", matches[0] + 1, matches[1] + 1,
         shown(name));
  }
  return matches[0];
}

int64_t CsvFile::column(const std::string& name) const {
  if (const auto found = find(name)) return *found;
  std::vector<std::string> others;
  for (const std::string& other : names_) {
    if (!other.empty()) others.push_back(shown(other));
  }
  fail("it has no column {}, only {}", shown(name), listed(others));
}

// Empty cells at the end of the header or of a row do not count.
void CsvFile::check_width(const Row& row) const {
  const auto is_empty_from = [](const std::vector<std::string>& cells, std::size_t first) {
    return std::all_of(cells.begin() + std::min(first, cells.size()), cells.end(),
                       std::mem_fn(&std::string::empty));
  };
  check(is_empty_from(row.cells, names_.size()) && is_empty_from(names_, row.cells.size()),
        "line {} has {} cells, but the table has {} columns; mend or remove it", row.place.line,
        row.cells.size(), names_.size());
}

void CsvFile::find_rows() {
  Summaries summaries;
  scan(start_, delimiter_, kChunk, [&](const Row& row) {
    if (header_ && row.cells == header_->cells) {  // It comes again where files were joined.
      skipped_.push_back(row.place.offset);
      return true;
    }
    check_width(row);
    vote_.add(row);
    ++rows_;
    summaries.add(row);
    return true;
  });
  for (const RowPlace& place : summaries.places()) {
    if (rows_ == 1) break;
    --rows_;
    log_message(LogLevel::Warning, "left out line {}, which sums up the others", place.line);
    skipped_.insert(std::ranges::upper_bound(skipped_, place.offset), place.offset);
  }
  check(rows_ > 0, "it has no rows of data");
  decimal_ = format_.decimal ? *format_.decimal : vote_.result(delimiter_);
}

void CsvFile::for_each_row(FunctionRef<void(const Row&)> visit) const {
  scan(start_, delimiter_, kChunk, [&](const Row& row) {
    if (std::ranges::binary_search(skipped_, row.place.offset)) return true;
    check_width(row);  // The file may have changed.
    visit(row);
    return true;
  });
}

Row CsvFile::row_at(const RowPlace& place) const {
  Row found;
  scan(place, delimiter_, 2048, [&](const Row& row) {
    found = row;
    return false;
  });
  check_width(found);
  return found;
}

}  // namespace spool::data
