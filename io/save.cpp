#include <spool/core/internal/files.hpp>
#include <spool/core/internal/log.hpp>
#include <spool/io/internal/atomic_file.hpp>
#include <spool/io/internal/spool_format.hpp>
#include <spool/io/save.hpp>

namespace spool::io {

void save(const StateDict& state, const std::filesystem::path& path) {
  naming_file("cannot save", path, [&] {
    AtomicFile file(path);
    write_spool(state, file);
    file.commit();
  });
  log_message(LogLevel::Debug, "saved {} tensors to {}", state.size(), path.string());
}

StateDict load(const std::filesystem::path& path) {
  StateDict state;
  naming_file("cannot load", path, [&] { state = read_spool(path); });
  log_message(LogLevel::Debug, "loaded {} tensors from {}", state.size(), path.string());
  return state;
}

void detail::load_with(const std::filesystem::path& path,
                       const std::function<void(const StateDict&)>& load_state_dict) {
  const StateDict state = load(path);
  naming_file("cannot load", path, [&] { load_state_dict(state); });
}

}  // namespace spool::io
