#pragma once

// A TensorBoard file is a row of records: a 64-bit length, its checksum, an Event message and its.

#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <string_view>

namespace spool::detail {

enum EventField { kWallTime = 1, kStep = 2, kFileVersion = 3, kSummary = 5, kSessionLog = 7 };

std::string as_record(std::string_view bytes);

/// The bytes of the next record. None at the end of the file, and at a record that is damaged or
/// was cut short by a kill.
std::optional<std::string> read_record(std::istream& file);

std::int64_t step_of(const std::string& event);

}  // namespace spool::detail
