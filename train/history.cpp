#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <spool/core/internal/check.hpp>
#include <spool/ops/create.hpp>
#include <spool/train/history.hpp>
#include <spool/train/internal/text_file.hpp>

namespace spool {
namespace {

std::vector<std::string_view> names_of(const History::Columns& columns) {
  std::vector<std::string_view> names;
  for (const auto& [name, values] : columns) names.push_back(name);
  std::ranges::stable_partition(names, [](auto name) { return name == "epoch" || name == "step"; });
  return names;
}

// A spreadsheet runs a cell that starts like a formula, even in quotes. An apostrophe stops it.
std::string text_cell(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r\n ") == 0 ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of("\",;\t\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

}  // namespace

void History::add(const Scores& row) {
  ++rows_;
  for (const auto& [name, value] : row) columns_.try_emplace(name);
  for (auto& [name, values] : columns_) values.resize(rows_, NAN);
  for (const auto& [name, value] : row) columns_[name].back() = value;
}

const std::vector<double>& History::operator[](std::string_view name) const {
  const auto found = columns_.find(name);
  if (found == columns_.end()) {
    fail("History: there is no '{}', only: {}", name,
         fmt::to_string(fmt::join(names_of(columns_), ", ")));
  }
  return found->second;
}

void History::write_csv(const std::filesystem::path& path) const {
  const std::vector<std::string_view> names = names_of(columns_);
  std::string text;
  const auto add_line = [&](const auto& cell_of) {
    for (const std::string_view name : names) {
      text += cell_of(name) + (name == names.back() ? '\n' : ',');
    }
  };
  add_line(text_cell);
  for (int64_t row = 0; row < rows_; ++row) {
    add_line([&](std::string_view name) {
      const double value = (*this)[name][row];
      return std::isnan(value) ? std::string() : fmt::format("{:.10g}", value);
    });
  }
  write_text_file(path, text);
}

StateDict History::state_dict() const {
  StateDict state;
  for (const auto& [name, values] : columns_) state.emplace(name, tensor(values));
  return state;
}

void History::load_state_dict(const StateDict& state) {
  History loaded;
  if (!state.empty()) loaded.rows_ = state.begin()->second.numel();
  for (const auto& [name, values] : state) {
    check(values.shape() == Shape{loaded.rows_}, "History: '{}' is {}, not a column of {} rows",
          name, values.shape(), loaded.rows_);
    loaded.columns_.emplace(name, values.to_vector<double>());
  }
  *this = std::move(loaded);
}

}  // namespace spool
