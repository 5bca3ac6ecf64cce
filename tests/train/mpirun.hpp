#pragma once

#include <string>

#include "support/files.hpp"

namespace spool::test {

/// The start of a command that runs `ranks` processes on this host, whatever its cores and user.
inline std::string mpirun(int ranks) {
  return "env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
         "ASAN_OPTIONS=detect_leaks=0 "
         "'" SPOOL_MPIRUN
         "' --oversubscribe --timeout 240 --mca pml ob1 --mca btl self,vader "
         "--mca oob_tcp_if_include lo --mca odls_base_sigkill_timeout 0 -np " +
         std::to_string(ranks) + " ";
}

/// What a job has printed, and whether it succeeded.
struct Job {
  explicit Job(const std::string& command) {
    const TempFolder folder;
    const std::string log = folder / "log";
    // NOLINTNEXTLINE(bugprone-command-processor)
    succeeded = std::system((command + " </dev/null >'" + log + "' 2>&1").c_str()) == 0;
    output = read_file(log);
  }
  bool says(std::string_view text) const { return output.contains(text); }

  bool succeeded;
  std::string output;
};

}  // namespace spool::test
