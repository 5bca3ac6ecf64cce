#pragma once

#include <filesystem>
#include <spool/core/internal/function_ref.hpp>
#include <string_view>

namespace spool {

/// Runs `action`, and turns its failure into the Error "`what` 'path': cause".
void naming_file(std::string_view what, const std::filesystem::path& path,
                 FunctionRef<void()> action);

/// Throws what errno says unless a system call `succeeded`.
void check_system(bool succeeded);

}  // namespace spool
