#include <set>
#include <spool/core/internal/log.hpp>
#include <spool/data/internal/column_survey.hpp>
#include <spool/data/internal/fit_encoding.hpp>

namespace spool::data {
namespace {

std::set<int64_t> columns_named(const CsvFile& file, const std::vector<std::string>& names) {
  std::set<int64_t> columns;
  for (const std::string& name : names) columns.insert(file.column(name));
  return columns;
}

std::vector<int64_t> input_columns(const CsvFile& file, const CsvOptions& options,
                                   std::optional<int64_t> target) {
  std::vector<int64_t> columns;
  for (const std::string& name : options.features) {
    columns.push_back(file.column(name));
    check(columns.back() != target, "column {} cannot be both a feature and the target",
          shown(name));
  }
  for (int64_t column = 0; options.features.empty() && column < std::ssize(file.names());
       ++column) {
    // Looking a name up refuses one that two columns have.
    if (!file.names()[column].empty()) columns.push_back(file.column(file.names()[column]));
  }
  const std::set<int64_t> ignored = columns_named(file, options.ignore);
  std::erase_if(columns,
                [&](int64_t column) { return column == target || ignored.contains(column); });
  return columns;
}

bool is_name_of_row_numbers(const std::string& name) {
  const std::string key = name_key(name);
  return key == "id" || name.ends_with("Id") || name.ends_with("ID") || key.ends_with("_id") ||
         key.ends_with(" id") || key == "index" || key == "row" || key == "#" ||
         key == "unnamed: 0";
}

// Why a column that nobody asked for is of no use; empty if it is of use.
std::string objection_to(const ColumnSurvey& survey) {
  if (survey.counts_up() && is_name_of_row_numbers(survey.name())) return "it numbers the rows";
  if (survey.holds_numbers()) return "";
  if (survey.holds_other_dates()) return "dates are read only in the form 2024-01-31";
  if (!survey.holds_free_text()) return "";
  if (survey.holds_some_numbers())
    return "it mixes numbers with text such as " + survey.first_text();
  return "its text has too many different values to be categories, such as " + survey.first_text();
}

std::optional<ColumnEncoding> encode_input(const ColumnSurvey& survey, bool is_chosen,
                                           bool is_categorical) {
  std::string objection = is_chosen || is_categorical ? "" : objection_to(survey);
  if (survey.is_empty()) objection = "it has no values";
  if (!objection.empty()) {
    log_message(LogLevel::Warning, "left out column {}: {}", shown(survey.name()), objection);
    return {};
  }
  if (is_categorical) return survey.as_text();
  if (survey.holds_numbers()) return survey.as_numbers();
  if (survey.holds_some_numbers()) {
    log_message(LogLevel::Warning, "column {} is read as text, since it has many cells like {}",
                shown(survey.name()), survey.first_text());
  }
  return survey.as_text();
}

ColumnEncoding encode_target(const ColumnSurvey& survey, std::optional<bool> classify) {
  check(!survey.is_empty(), "the target column {} has no values", shown(survey.name()));
  check(classify.has_value() || survey.holds_numbers() || !survey.holds_free_text(),
        "the target column {} has too many different values to be classes, and {} is no number",
        shown(survey.name()), survey.first_text());
  if (!classify.value_or(!survey.holds_numbers() || survey.holds_labels()))
    return survey.as_numbers();
  return survey.as_text();
}

// Tells `surveys`, which go with `columns`, of each row that `counts`.
void survey_rows(const CsvFile& file, const std::vector<int64_t>& columns,
                 std::vector<ColumnSurvey>& surveys, FunctionRef<bool(const Row&)> counts) {
  file.for_each_row([&](const Row& row) {
    if (!counts(row)) return;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      surveys[i].add(row.cells[columns[i]], row.place.line);
    }
  });
}

std::string describe(const ColumnEncoding& column) {
  if (column.is_text()) return format_message("{} (text, {} values)", column.name, column.width());
  return format_message("{} ({}{})", column.name, column.unit == "date" ? "dates" : "numbers",
                        column.has_missing ? ", some missing" : "");
}

void log_encoding(const TableEncoding& encoding) {
  std::vector<std::string> inputs(encoding.columns.size());
  std::ranges::transform(encoding.columns, inputs.begin(), describe);
  log_message(LogLevel::Info, "inputs: {}", listed(inputs));
  if (!encoding.target) return;
  const ColumnEncoding& target = *encoding.target;
  log_message(LogLevel::Info, "target: {} ({})", target.name,
              target.is_text() ? "classes " + listed(target.categories) : "numbers");
}

}  // namespace

TableEncoding fit_encoding(const CsvFile& file, const CsvOptions& options) {
  std::optional<int64_t> target;
  if (!options.target.empty()) target = file.column(options.target);
  const std::set<int64_t> categorical = columns_named(file, options.categorical);
  std::vector<int64_t> columns = input_columns(file, options, target);
  const std::size_t inputs = columns.size();
  if (target) columns.push_back(*target);

  std::vector<ColumnSurvey> surveys;
  surveys.reserve(columns.size());
  for (const int64_t column : columns) {
    const bool is_named =
        column == target || categorical.contains(column) || !options.features.empty();
    surveys.emplace_back(file.names()[column], options, file.decimal(), is_named);
  }
  const std::vector<ColumnSurvey> blank = surveys;
  std::set<std::size_t> unnamed;
  bool has_dash_for_target = false;
  survey_rows(file, columns, surveys, [&](const Row& row) {
    if (target && is_missing(row.cells[*target])) return false;
    has_dash_for_target = has_dash_for_target || (target && is_missing_number(row.cells[*target]));
    for (std::size_t i = 0; i < std::min(row.cells.size(), file.names().size()); ++i) {
      if (file.names()[i].empty() && !row.cells[i].empty() && unnamed.insert(i).second) {
        log_message(LogLevel::Warning, "left out column {}: it has no name", i + 1);
      }
    }
    return true;
  });
  // Only now is it known that a target such as "-" is no class, and that its row is left out.
  if (has_dash_for_target && surveys.back().holds_numbers()) {
    surveys = blank;
    survey_rows(file, columns, surveys,
                [&](const Row& row) { return !is_missing_number(row.cells[*target]); });
  }

  TableEncoding encoding{
      .columns = {}, .case_sensitive = options.case_sensitive, .decimal = file.decimal()};
  if (target) {
    encoding.target =
        encode_target(surveys.back(), categorical.contains(*target) ? true : options.classify);
  }
  for (std::size_t i = 0; i < inputs; ++i) {
    auto column =
        encode_input(surveys[i], !options.features.empty(), categorical.contains(columns[i]));
    if (column) encoding.columns.push_back(std::move(*column));
  }
  check(!encoding.columns.empty(), "no column is left to be an input");
  log_encoding(encoding);
  return encoding;
}

}  // namespace spool::data
