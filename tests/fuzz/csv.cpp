#include <cstdlib>
#include <fstream>
#include <spool/data/csv.hpp>
#include <stdexcept>

#include "target.hpp"

namespace spool::fuzz {

const char* const kFileName = "input.csv";

void write_seeds(const std::filesystem::path& folder) {
  setenv("SPOOL_LOG", "off", 1);
  std::ofstream(folder / "commas")
      << "id,a,b,y\n1,\"1,234.5\",\"x\ny\",no\n2,NA,é.,No\n3,(2),z,yes\n";
  std::ofstream(folder / "semicolons")
      << "\xEF\xBB\xBFTitle;\r\na;y\r\n1.234,5 €;5%\r\n;\r\n−2 €;7%\r\nTotal;1";
  std::ofstream(folder / "tabs") << "\ta\tb\ty\r0\t2024-01-31T10:00:00.5Z\t31/01/2024\t1.0\r";
}

// Whatever is accepted must read the same from the file as from memory.
void read(const std::filesystem::path& file) {
  const std::string target = std::filesystem::file_size(file) % 4 != 0 ? "y" : "";
  const data::Table table = data::read_csv(file, {.target = target});
  const data::Table again =
      data::read_csv(file, {.target = target, .format = {.max_cached_bytes = 0}});
  for (const int64_t row : {int64_t{0}, table.size() - 1}) {
    if (again.get(row).input.to_vector<float>() != table.get(row).input.to_vector<float>()) {
      throw std::logic_error("a row changed");
    }
  }
  data::read_csv_like(table.encoding(), file);
}

}  // namespace spool::fuzz
