#include <cerrno>
#include <spool/core/internal/check.hpp>
#include <spool/core/internal/files.hpp>
#include <system_error>

namespace spool {

void naming_file(std::string_view what, const std::filesystem::path& path,
                 FunctionRef<void()> action) {
  try {
    action();
  } catch (const std::system_error& error) {
    fail("{} '{}': {}", what, path.string(), error.code().message());
  } catch (const std::runtime_error& error) {
    fail("{} '{}': {}", what, path.string(), error.what());
  }
}

void check_system(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

}  // namespace spool
