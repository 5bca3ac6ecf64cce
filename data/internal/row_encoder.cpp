#include <cmath>
#include <limits>
#include <spool/core/internal/check.hpp>
#include <spool/data/internal/cells.hpp>
#include <spool/data/internal/row_encoder.hpp>
#include <spool/ops/create.hpp>

namespace spool::data {

RowEncoder::RowEncoder(const TableEncoding& encoding, const CsvFile& file)
    : case_sensitive_(encoding.case_sensitive), decimal_(file.decimal()), width_(encoding.width()) {
  for (const ColumnEncoding& column : encoding.columns) inputs_.push_back(bind(column, file));
  if (encoding.target && file.find(encoding.target->name)) target_ = bind(*encoding.target, file);
}

RowEncoder::Column RowEncoder::bind(const ColumnEncoding& encoding, const CsvFile& file) const {
  Column column{&encoding, file.column(encoding.name)};
  for (int64_t i = 0; i < std::ssize(encoding.categories); ++i) {
    column.categories.emplace(category_key(encoding.categories[i], case_sensitive_), i);
  }
  return column;
}

Batch RowEncoder::make_batch(int64_t count) const {
  Batch batch{zeros({count, width_})};
  if (target_) {
    batch.target = target_->encoding->is_text() ? zeros({count}, DType::Int64) : zeros({count, 1});
  }
  return batch;
}

bool RowEncoder::lacks_target(const Row& row) const {
  if (!target_) return false;
  const std::string& cell = row.cells[target_->position];
  return is_missing_number(cell) && !category_in(row, *target_);
}

std::optional<int64_t> RowEncoder::category_in(const Row& row, const Column& column) const {
  const auto found =
      column.categories.find(category_key(row.cells[column.position], case_sensitive_));
  return found != column.categories.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<float> RowEncoder::number_in(const Row& row, const Column& column, double mean,
                                           double std) const {
  const std::string& cell = row.cells[column.position];
  const auto refuse = [&](std::string_view why) {
    fail("{} on line {} in column {} is {}", shown(cell), row.place.line,
         shown(column.encoding->name), why);
  };
  const std::optional<Quantity> number = parse_quantity(cell, decimal_);
  if (!number && is_missing_number(cell)) return {};
  const std::string& unit = column.encoding->unit;
  if (!number || (number->value != 0 && number->unit != unit)) {
    refuse(unit == "date" ? "no date such as 2024-01-31"
           : unit.empty() ? "no plain number"
                          : "no number with " + unit);
  }
  const double value = (number->value - mean) / std;
  if (std::isnan(value) || std::abs(value) > std::numeric_limits<float>::max())
    refuse("too large for float32");
  return static_cast<float>(value);
}

void RowEncoder::encode(const Row& row, const Batch& batch, int64_t index,
                        Surprises* surprises) const {
  float* features = batch.input.array().data<float>() + index * width_;
  for (const Column& column : inputs_) {
    const ColumnEncoding& encoding = *column.encoding;
    bool is_known = true;
    if (encoding.is_text()) {
      const std::optional<int64_t> category = category_in(row, column);
      is_known = category.has_value();
      if (category) features[*category] = 1;
    } else {
      const std::optional<float> number = number_in(row, column, encoding.mean, encoding.std);
      is_known = number || encoding.has_missing;
      features[0] = number.value_or(0);
      if (encoding.has_missing) features[1] = number ? 0 : 1;
    }
    if (!is_known && surprises != nullptr) {
      auto& [count, first] = (*surprises)[encoding.name];
      if (count++ == 0) first = row.cells[column.position];
    }
    features += encoding.width();
  }

  if (!target_) return;
  if (target_->encoding->is_text()) {
    const std::optional<int64_t> label = category_in(row, *target_);
    if (!label) {
      fail("{} on line {} is none of the classes of {}", shown(row.cells[target_->position]),
           row.place.line, shown(target_->encoding->name));
    }
    batch.target.array().data<int64_t>()[index] = *label;
  } else {
    batch.target.array().data<float>()[index] = number_in(row, *target_, 0, 1).value_or(NAN);
  }
}

}  // namespace spool::data
