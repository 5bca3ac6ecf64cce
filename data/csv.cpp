#include <spool/core/internal/files.hpp>
#include <spool/core/internal/log.hpp>
#include <spool/data/csv.hpp>
#include <spool/data/internal/cells.hpp>
#include <spool/data/internal/fit_encoding.hpp>
#include <spool/data/internal/row_encoder.hpp>
#include <spool/data/internal/samples.hpp>
#include <spool/ops/view.hpp>

namespace spool::data {

namespace fs = std::filesystem;

struct Table::Contents {
  Contents(fs::path name, const CsvFormat& format, const std::vector<std::string>& wanted,
           FunctionRef<TableEncoding(const CsvFile&)> encoding_for)
      : path(std::move(name)),
        file(path, format, wanted),
        encoding(encoding_for(file)),
        encoder(encoding, file) {
    read_rows(file.rows() * encoding.width() <= format.max_cached_bytes / int64_t{sizeof(float)});
  }

  // Every row is encoded once even if none is kept, so that a bad one shows before any training.
  void read_rows(bool keep) {
    const Batch all = encoder.make_batch(keep ? file.rows() : 1);
    RowEncoder::Surprises surprises;
    places.reserve(file.rows());
    file.for_each_row([&](const Row& row) {
      if (encoder.lacks_target(row)) return;
      check(std::ssize(places) < file.rows(), "it changed while it was read");
      encoder.encode(row, all, keep ? std::ssize(places) : 0, &surprises);
      places.push_back(row.place);
    });
    const int64_t count = std::ssize(places);
    check(count > 0, "none of its rows has a target");
    if (count < file.rows()) {
      log_message(LogLevel::Warning, "left out {} of {} rows, which have no {}",
                  file.rows() - count, file.rows(), shown(encoding.target->name));
    }
    for (const auto& [name, surprise] : surprises) {
      log_message(LogLevel::Warning,
                  "column {} has values that the first table lacked, such as {}; they count as "
                  "unknown in {} of {} rows",
                  shown(name), shown(surprise.second), surprise.first, count);
    }
    if (!keep) return;
    cached.emplace(slice(all.input, 0, 0, count),
                   all.target.defined() ? slice(all.target, 0, 0, count) : Tensor());
  }

  fs::path path;
  CsvFile file;
  TableEncoding encoding;
  RowEncoder encoder;
  std::vector<RowPlace> places;
  std::optional<TensorDataset> cached;
};

namespace {

Table open_table(const fs::path& path, const CsvFormat& format,
                 const std::vector<std::string>& wanted,
                 FunctionRef<TableEncoding(const CsvFile&)> encoding_for) {
  std::shared_ptr<const Table::Contents> contents;
  naming_file("cannot read", path, [&] {
    contents = std::make_shared<const Table::Contents>(path, format, wanted, encoding_for);
  });
  return Table(contents);
}

}  // namespace

int64_t Table::size() const { return std::ssize(contents_->places); }

Sample Table::get(int64_t index) const { return sample_from_batch(*this, index); }

Batch Table::get_batch(std::span<const int64_t> indices) const {
  for (const int64_t index : indices) check_index("Table", index, size());
  if (contents_->cached) return contents_->cached->get_batch(indices);
  Batch batch = contents_->encoder.make_batch(std::ssize(indices));
  naming_file("cannot read", contents_->path, [&] {
    for (int64_t i = 0; i < std::ssize(indices); ++i) {
      contents_->encoder.encode(contents_->file.row_at(contents_->places[indices[i]]), batch, i);
    }
  });
  return batch;
}

std::vector<std::string> Table::class_names() const {
  return encoding().target ? encoding().target->categories : std::vector<std::string>();
}

const TableEncoding& Table::encoding() const { return contents_->encoding; }

int64_t Table::line(int64_t index) const {
  check_index("Table", index, size());
  return contents_->places[index].line;
}

Table read_csv(const fs::path& path, const CsvOptions& options) {
  std::vector<std::string> wanted = options.features;
  if (!options.target.empty()) wanted.insert(wanted.begin(), options.target);
  return open_table(path, options.format, wanted,
                    [&](const CsvFile& file) { return fit_encoding(file, options); });
}

Table read_csv_like(const TableEncoding& encoding, const fs::path& path, const CsvFormat& format) {
  std::vector<std::string> wanted;
  wanted.reserve(encoding.columns.size());
  for (const ColumnEncoding& column : encoding.columns) wanted.push_back(column.name);
  return open_table(path, format, wanted, [&](const CsvFile& file) {
    // Where the first file had 1.234,5, a lone 1.234 is not to be guessed at.
    if (encoding.decimal == ',' && !format.decimal) file.decimal_vote().require_certain();
    return encoding;
  });
}

}  // namespace spool::data
