#include <spool/nn/internal/load.hpp>
#include <spool/ops/create.hpp>
#include <spool/train/internal/states.hpp>

namespace spool {

void add_part(StateDict& whole, std::string_view name, const StateDict& part) {
  for (const auto& [key, value] : part) whole.emplace(std::string(name) + '.' + key, value);
}

StateDict part_of(const StateDict& whole, std::string_view name) {
  const std::string prefix = std::string(name) + '.';
  StateDict part;
  for (auto at = whole.lower_bound(prefix); at != whole.end(); ++at) {
    if (!at->first.starts_with(prefix)) break;
    part.emplace(at->first.substr(prefix.size()), at->second);
  }
  return part;
}

StateDict snapshot(StateDict state, const StateDict& next) {
  for (auto& [name, value] : state) {
    if (!nn::detail::gives_back(next, name, value)) value = clone(detach(value));
  }
  return state;
}

}  // namespace spool
