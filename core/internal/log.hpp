#pragma once

#include <spool/core/internal/check.hpp>
#include <string_view>

namespace spool {

enum class LogLevel { Debug, Info, Warning };

/// Whether messages of `level` are shown. SPOOL_LOG sets the lowest that is: debug, info (the
/// default), warning or off.
bool is_logged(LogLevel level);

namespace detail {
void write_log(LogLevel level, std::string_view message);
}  // namespace detail

/// Writes a line with the time to standard error. The message is formatted only if it is shown.
template <class... Args>
void log_message(LogLevel level, std::string_view format, const Args&... args) {
  if (is_logged(level)) detail::write_log(level, format_message(format, args...));
}

}  // namespace spool
