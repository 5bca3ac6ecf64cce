#include <csv.h>

#include <algorithm>
#include <spool/core/internal/check.hpp>
#include <spool/data/internal/csv_rows.hpp>
#include <spool/data/internal/unicode.hpp>

namespace spool::data {
namespace {

constexpr std::size_t kLongestRow = std::size_t{16} << 20;
constexpr std::size_t kMostCells = std::size_t{1} << 20;
constexpr const char* kBadQuotes =
    "the quotation marks from line {} on do not pair up; mend them, or set the quote to none if "
    "they are plain text";

std::unique_ptr<csv_parser, void (*)(csv_parser*)> make_parser(char delimiter, char quote,
                                                               int options) {
  const auto destroy = [](csv_parser* parser) {
    csv_free(parser);
    delete parser;
  };
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser(new csv_parser, destroy);
  csv_init(parser.get(), options);
  csv_set_delim(parser.get(), delimiter);
  csv_set_quote(parser.get(), quote != '\0' ? quote : 0xFF);  // UTF-8 has no such byte.
  csv_set_blk_size(parser.get(), 1 << 16);
  return parser;
}

struct Progress {
  std::vector<std::string>& cells;
  bool has_ended = false;
};

void on_cell(void* text, std::size_t size, void* progress) {
  std::vector<std::string>& cells = static_cast<Progress*>(progress)->cells;
  if (cells.size() <= kMostCells)
    cells.emplace_back(std::string_view(static_cast<char*>(text), size));
}

void on_row_end(int /*byte*/, void* progress) {
  static_cast<Progress*>(progress)->has_ended = true;
}

bool ends_line(std::string_view text) { return text.ends_with('\n') || text.ends_with('\r'); }

bool is_blank(const std::string& cell) {
  return std::ranges::all_of(cell, [](unsigned char byte) { return byte <= ' '; });
}

}  // namespace

RowReader::RowReader(Source source, char delimiter, char quote, RowPlace place)
    : source_(source), parser_(make_parser(delimiter, quote, CSV_REPALL_NL)), place_(place) {}

const Row* RowReader::next() {
  while (read_row()) {
    check_utf8(row_text_, row_.place.line);
    if (!std::ranges::all_of(row_.cells, is_blank)) return &row_;
  }
  return nullptr;
}

// Up to the next byte that can end a row, or to the end of the buffer.
std::string_view RowReader::take_line() {
  if (used_ == buffer_.size()) {
    buffer_ = source_(place_.offset);
    used_ = 0;
  }
  const std::string_view rest = std::string_view(buffer_).substr(used_);
  const auto* end = std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line = rest.substr(0, end - rest.begin() + 1);
  used_ += line.size();
  place_.offset += std::ssize(line);
  if (end != rest.end() && (line != "\n" || !is_after_return_)) ++place_.line;
  is_after_return_ = line.ends_with('\r');
  return line;
}

bool RowReader::read_row() {
  row_.place = place_;
  row_.cells.clear();
  row_text_.clear();
  Progress progress{row_.cells};
  bool spans_lines = false;
  while (!progress.has_ended) {
    std::string_view line = take_line();
    if (line.empty() && row_text_.empty()) return false;
    if (line.empty()) {  // The last line needs no line end, unless that would fall within quotes.
      check(!ends_line(row_text_), kBadQuotes, row_.place.line);
      line = "\n";
    }
    row_text_ += line;
    const std::size_t parsed =
        csv_parse(parser_.get(), line.data(), line.size(), on_cell, on_row_end, &progress);
    check(parsed == line.size(), "out of memory");
    check(row_text_.size() <= kLongestRow && row_.cells.size() <= kMostCells,
          "the row on line {} has more than {} bytes or {} cells; is a quotation mark left open?",
          row_.place.line, kLongestRow, kMostCells);
    spans_lines = spans_lines || (ends_line(line) && !progress.has_ended);
  }
  if (spans_lines) check_quotes();
  return true;
}

// A stray mark, as in 5" disk, is taken as text. But one that has swallowed a line end may have
// joined two rows, so such a row must keep strictly to the rules.
void RowReader::check_quotes() const {
  const auto strict = make_parser(static_cast<char>(csv_get_delim(parser_.get())),
                                  static_cast<char>(csv_get_quote(parser_.get())), CSV_STRICT);
  const std::size_t parsed =
      csv_parse(strict.get(), row_text_.data(), row_text_.size(), nullptr, nullptr, nullptr);
  check(parsed == row_text_.size(), kBadQuotes, row_.place.line);
}

}  // namespace spool::data
