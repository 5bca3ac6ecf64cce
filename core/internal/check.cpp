#include <fmt/format.h>

#include <spool/core/internal/check.hpp>

namespace spool::detail {

std::string format_erased(std::string_view format, fmt::format_args args) {
  return fmt::vformat(format, args);
}

}  // namespace spool::detail
