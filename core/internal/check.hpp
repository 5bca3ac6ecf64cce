#pragma once

#include <fmt/core.h>

#include <spool/core/error.hpp>
#include <string>
#include <string_view>

namespace spool {
namespace detail {

std::string format_erased(std::string_view format, fmt::format_args args);

// Spool's own types print through to_string, which keeps fmt out of the public headers.
template <class T>
decltype(auto) printable(const T& value) {
  if constexpr (requires { to_string(value); }) {
    return to_string(value);
  } else {
    return value;
  }
}

}  // namespace detail

/// Formats as fmt does, and also takes shapes and dtypes.
template <class... Args>
std::string format_message(std::string_view format, const Args&... args) {
  return [format](const auto&... printed) {
    return detail::format_erased(format, fmt::make_format_args(printed...));
  }(detail::printable(args)...);
}

/// Throws an Error with the formatted message.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view format, const Args&... args) {
  throw Error(format_message(format, args...));
}

/// Throws an Error unless `condition` holds. The message is formatted only on failure.
template <class... Args>
void check(bool condition, std::string_view format, const Args&... args) {
  if (!condition) fail(format, args...);
}

}  // namespace spool
