# Joins the files of train/internal/report/ into one page, as a string for train/report.cpp.
set(report_dir "${PROJECT_SOURCE_DIR}/train/internal/report")
file(GLOB report_parts "${report_dir}/*")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${report_parts})

# The page names each other file between two @ signs, where that file's text belongs.
foreach(part IN LISTS report_parts)
  get_filename_component(name "${part}" NAME)
  file(READ "${part}" "${name}")
endforeach()
string(CONFIGURE "${page.html}" report_page @ONLY)

file(CONFIGURE OUTPUT "${SPOOL_INCLUDE_DIR}/report_page.hpp" @ONLY CONTENT [[
#include <string_view>

constexpr std::string_view kReportPage = R"page(@report_page@)page";
]])
