#pragma once

#include <spool/data/internal/csv_file.hpp>

namespace spool::data {

/// Decides from one pass over `file` how each column becomes numbers, and says so in the log.
TableEncoding fit_encoding(const CsvFile& file, const CsvOptions& options);

}  // namespace spool::data
