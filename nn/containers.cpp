#include <spool/core/internal/check.hpp>
#include <spool/nn/containers.hpp>
#include <spool/nn/internal/tree.hpp>

namespace spool::nn::detail {

Module& Container::find(int64_t index) const {
  return *modules_[checked_index(*this, index, size())];
}

Module& Container::find(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  if (found != names_.end()) return *modules_[found - names_.begin()];
  std::string known;
  for (const std::string& each : names_) known += (known.empty() ? "" : ", ") + each;
  fail("{}: there is no module \"{}\"; the keys are [{}]", type_name(), name, known);
}

std::unique_ptr<Module> Container::refill(std::unique_ptr<Container> copy) const {
  copy->modules_ = Tree::rebuild_children(*this, *copy);
  copy->names_ = names_;
  return copy;
}

}  // namespace spool::nn::detail
