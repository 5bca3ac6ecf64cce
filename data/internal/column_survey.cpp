#include <cmath>
#include <limits>
#include <spool/core/internal/log.hpp>
#include <spool/data/internal/column_survey.hpp>

namespace spool::data {
namespace {

constexpr int64_t kMostLabels = 20;
constexpr std::size_t kLongestCategory = 1000;

}  // namespace

void ColumnSurvey::add(const std::string& cell, int64_t line) {
  if (const auto number = parse_quantity(cell, decimal_)) {
    add_number(*number, cell, line);
  } else if (is_missing_number(cell)) {
    ++missing_;
  } else if (texts_++ == 0) {
    first_text_ = {cell, line};
  }
  is_prose_ = is_prose_ || cell.size() > kLongestCategory;
  has_given_up_ = has_too_many_values();
  if (has_given_up_) return;
  if (const auto known = spellings_.find(cell); known != spellings_.end() && known->second == cell)
    return;
  const auto [entry, is_new] = spellings_.try_emplace(category_key(cell, options_->case_sensitive));
  if (is_new) entry->second = entry->first.empty() ? "" : tidied(cell);
  if (respelling_.empty() && cell != entry->second && !entry->first.empty() &&
      tidied(cell) != entry->second)
    respelling_ = cell;
}

// Giving up early on measurements keeps a table of many thousand columns small.
bool ColumnSurvey::has_too_many_values() const {
  const int64_t values = std::ssize(spellings_);
  const bool is_measured = !is_named_ && !are_whole_ && numbers_ > texts_ && values > kMostLabels;
  return is_prose_ || has_given_up_ || values > options_->max_categories || is_measured;
}

// Welford's update, which stays accurate when the mean is far from zero.
void ColumnSurvey::add_number(const Quantity& number, const std::string& cell, int64_t line) {
  const double value = number.value;
  if (value != 0 && !unit_) unit_ = number.unit;
  if (value != 0 && unit_ != number.unit && first_other_unit_.line == 0)
    first_other_unit_ = {cell, line};
  are_whole_ = are_whole_ && value == std::floor(value) && number.unit.empty();
  is_rising_ = is_rising_ && (numbers_ == 0 || value > last_);
  last_ = value;
  const double distance = value - mean_;
  mean_ += distance / static_cast<double>(++numbers_);
  squares_ += distance * (value - mean_);
}

// Many cells such as "3+" are the column's way. A few are slips, which nobody should guess at.
bool ColumnSurvey::holds_numbers() const {
  const bool has_few_texts = texts_ < 10 || texts_ * 50 < numbers_;
  return numbers_ > 0 && numbers_ >= texts_ && has_few_texts;
}

bool ColumnSurvey::holds_labels() const {
  const int64_t values = std::ranges::count_if(
      spellings_, [](const auto& entry) { return !is_missing_number(entry.first); });
  return texts_ == 0 && are_whole_ && values <= kMostLabels &&
         (values <= 2 || 3 * values <= numbers_);
}

bool ColumnSurvey::holds_free_text() const {
  const int64_t values = std::ssize(spellings_);
  return has_too_many_values() || (values > kMostLabels && 2 * values > numbers_ + texts_);
}

std::string ColumnSurvey::first_text() const {
  return format_message("{} on line {}", shown(first_text_.text), first_text_.line);
}

ColumnEncoding ColumnSurvey::as_numbers() const {
  check(
      texts_ == 0,
      "column {} should hold numbers, but has {}; mend that, or name the column as categorical or "
      "to be ignored",
      shown(name_), first_text());
  check(first_other_unit_.line == 0,
        "column {} mixes units: {} on line {} is unlike the cells above it", shown(name_),
        shown(first_other_unit_.text), first_other_unit_.line);
  const double deviation = std::sqrt(squares_ / static_cast<double>(numbers_));
  check(std::isfinite(deviation), "column {} has numbers that are too large", shown(name_));
  return {.name = name_,
          .unit = std::string(unit_.value_or("")),
          .mean = mean_,
          .std = deviation > 0 ? deviation : 1,
          .has_missing = missing_ > 0};
}

ColumnEncoding ColumnSurvey::as_text() const {
  check(!is_prose_, "column {} has a value of more than {} bytes, which is no category",
        shown(name_), kLongestCategory);
  check(!has_too_many_values(),
        "column {} has more than {} different values; raise max_categories{}", shown(name_),
        options_->max_categories, holds_some_numbers() ? ", or mend " + first_text() : "");
  if (!respelling_.empty()) {
    log_message(LogLevel::Warning, "column {}: took {} for {}, and other such spellings likewise",
                shown(name_), shown(respelling_),
                shown(spellings_.at(category_key(respelling_, options_->case_sensitive))));
  }
  // Numbers come first and by size, so that the labels 0 to 10 are the classes 0 to 10.
  std::vector<std::tuple<double, std::string_view, std::string_view>> order;
  order.reserve(spellings_.size());
  for (const auto& [key, spelling] : spellings_) {
    const auto number = parse_quantity(key, decimal_);
    order.emplace_back(number ? number->value : std::numeric_limits<double>::infinity(), key,
                       spelling);
  }
  std::ranges::sort(order);
  ColumnEncoding column{name_};
  for (const auto& [value, key, spelling] : order) column.categories.emplace_back(spelling);
  return column;
}

}  // namespace spool::data
