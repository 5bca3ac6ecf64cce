#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <map>
#include <spool/core/internal/log.hpp>
#include <spool/data/internal/cells.hpp>
#include <spool/data/internal/csv_layout.hpp>

namespace spool::data {
namespace {

using std::int64_t;

constexpr std::array kTotals = {"total",  "totals", "grand total", "sum",  "summe", "gesamt",
                                "totale", "totaal", "итого",       "合计", "合計"};
// These are common values too, so they sum up a table only below a total.
constexpr std::array kAverages = {"average", "mean", "median"};

bool is_number(const std::string& cell) {
  return parse_quantity(cell, '.') || parse_quantity(cell, ',');
}

// The first cell counts even if it is empty, as it is above row numbers.
int64_t filled_cells(const Row& row) {
  return 1 + std::count_if(row.cells.begin() + 1, row.cells.end(),
                           [](auto& cell) { return !cell.empty(); });
}

bool has_name(const Row& row, const std::string& name) {
  const std::string key = name_key(name);
  return std::ranges::any_of(row.cells, [&](auto& cell) { return name_key(cell) == key; });
}

// Empty unless `row` is one of those words, and numbers.
std::string label_of(const Row& row) {
  const auto label = std::ranges::find_if_not(row.cells, &std::string::empty);
  if (label->size() > 12 || parse_quantity(*label, '.')) return "";
  std::string key = name_key(*label);
  if (key.ends_with(':')) key.pop_back();
  const auto is_figure = [](const std::string& cell) { return cell.empty() || is_number(cell); };
  const bool is_known =
      std::ranges::contains(kTotals, key) || std::ranges::contains(kAverages, key);
  return is_known && std::all_of(label + 1, row.cells.end(), is_figure) ? key : "";
}

bool is_ip_address(const std::string& cell) {
  in_addr address{};
  return inet_pton(AF_INET, cell.c_str(), &address) == 1;
}

}  // namespace

int64_t rows_of_usual_width(const std::vector<Row>& rows) {
  std::map<std::size_t, int64_t> counts;
  int64_t most = 0;
  for (const Row& row : rows) {
    if (row.cells.size() > 1) most = std::max(most, ++counts[row.cells.size()]);
  }
  return most;
}

const Row& header_among(const std::vector<Row>& rows, const std::vector<std::string>& wanted,
                        bool is_certain) {
  // Titles, notes and the names of groups of columns fill few cells.
  int64_t fullest = 0;
  for (const Row& row : rows) fullest = std::max(fullest, filled_cells(row));
  auto header =
      std::ranges::find_if(rows, [&](const Row& row) { return 2 * filled_cells(row) > fullest; });
  // A name that is asked for is better evidence, unless it comes below the first row of numbers.
  const auto name = std::ranges::find_if_not(wanted, is_number);
  bool is_named = name != wanted.end() && has_name(*header, *name);
  for (auto row = rows.begin(); name != wanted.end() && row != rows.end() && !is_named; ++row) {
    is_named =
        has_name(*row, *name) && (row >= header || row->cells.size() == header->cells.size());
    if (is_named) header = row;
    if (row >= header && 2 * std::ranges::count_if(row->cells, is_number) > fullest) break;
  }
  const auto number = std::ranges::find_if(header->cells, is_number);
  if (!is_named && !is_certain && number != header->cells.end()) {
    fail(
        "line {} should name the columns{}, but holds the number {}; say whether the file has a "
        "header",
        header->place.line, name != wanted.end() ? ", " + shown(*name) + " among them" : "",
        shown(*number));
  }
  if (header != rows.begin()) {
    log_message(LogLevel::Warning, "the table starts on line {}; left out what stands above it",
                header->place.line);
  }
  return *header;
}

void Summaries::add(const Row& row) {
  const std::string label = label_of(row);
  if (labels_.empty() && !std::ranges::contains(kTotals, label)) return;
  if (!label.empty()) {
    is_data_ = is_data_ || !labels_.insert(label).second;
    if (!is_data_) places_.push_back(row.place);
  } else {
    const bool is_note = row.cells.size() > 1 && filled_cells(row) == 1;
    is_data_ = is_data_ || !is_note;
  }
}

void DecimalVote::add(const Row& row) {
  if (std::abs(for_point_) > 1000) return;
  for (const std::string& cell : row.cells) {
    if (cell.find_first_of(".,") == std::string::npos) continue;
    const auto with_point = parse_quantity(cell, '.');
    const auto with_comma = parse_quantity(cell, ',');
    for_point_ += (with_point ? 1 : 0) - (with_comma && !is_ip_address(cell) ? 1 : 0);
    if (with_point && with_comma && with_point->value != with_comma->value && doubtful_.empty()) {
      doubtful_ = cell;
      line_ = row.place.line;
    }
  }
}

void DecimalVote::require_certain() const {
  check(for_point_ != 0 || doubtful_.empty(),
        "{} on line {} may have decimals or thousands; say whether the decimal mark is '.' or ','",
        shown(doubtful_), line_);
}

char DecimalVote::result(char delimiter) const {
  // Programs that write a decimal comma put semicolons between cells.
  const bool is_usual = delimiter == ',' || (delimiter != ';' && !doubtful_.contains(','));
  if (!is_usual) require_certain();
  return for_point_ < 0 ? ',' : '.';
}

}  // namespace spool::data
