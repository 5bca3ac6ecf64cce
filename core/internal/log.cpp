#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <cstdlib>
#include <spool/core/internal/log.hpp>

namespace spool {
namespace {

spdlog::level::level_enum to_spdlog(LogLevel level) {
  if (level == LogLevel::Debug) return spdlog::level::debug;
  return level == LogLevel::Info ? spdlog::level::info : spdlog::level::warn;
}

spdlog::logger make_logger() {
  spdlog::logger logger("spool", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
  logger.set_pattern("%T %^%l%$: %v");
  const char* wanted = std::getenv("SPOOL_LOG");
  if (wanted == nullptr || *wanted == '\0') return logger;
  // spdlog takes any name that it does not know to mean "off".
  const auto level = spdlog::level::from_str(wanted);
  if (level != spdlog::level::off || std::string_view(wanted) == "off") {
    logger.set_level(level);
  } else {
    logger.log(spdlog::level::warn,
               spdlog::string_view_t(format_message(
                   "SPOOL_LOG is \"{}\", which is not debug, info, warning or off", wanted)));
  }
  return logger;
}

// It is not in spdlog's registry, so a program's own use of spdlog is left alone.
spdlog::logger& logger() {
  static spdlog::logger instance = make_logger();
  return instance;
}

}  // namespace

bool is_logged(LogLevel level) { return logger().should_log(to_spdlog(level)); }

void detail::write_log(LogLevel level, std::string_view message) {
  logger().log(to_spdlog(level), spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace spool
