#include <fstream>
#include <spool/train/internal/event_file.hpp>
#include <sstream>

#include "target.hpp"

namespace spool::fuzz {

const char* const kFileName = "input.tfevents";

void write_seeds(const std::filesystem::path& folder) {
  const std::string event = "\x09zero sec\x10\x07\x1a\x01x";
  std::ofstream(folder / "event") << event;
  std::ofstream(folder / "records") << detail::as_record(event) << detail::as_record("");
}

void read(const std::filesystem::path& file) {
  std::ifstream records(file);
  while (const auto event = detail::read_record(records)) detail::step_of(*event);
  // Few mutations get past a checksum, so the whole input is also taken for one event.
  std::ostringstream whole;
  whole << std::ifstream(file).rdbuf();
  detail::step_of(whole.str());
}

}  // namespace spool::fuzz
