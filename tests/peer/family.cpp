#include "peer/family.hpp"

namespace spool::test {

std::vector<Tensor> Args::from(std::size_t first) const { return {all.begin() + first, all.end()}; }

bool Args::flag(std::size_t i) const { return all.at(i).item<bool>(); }

int64_t Args::integer(std::size_t i) const { return all.at(i).item<int64_t>(); }

std::optional<int64_t> Args::optional(std::size_t i) const {
  return all.at(i).defined() ? std::optional(integer(i)) : std::nullopt;
}

double Args::real(std::size_t i) const { return all.at(i).item<double>(); }

Operand Args::number(std::size_t i) const {
  if (all.at(i).dtype() == DType::Bool) return flag(i);
  return is_integer(all.at(i).dtype()) ? Operand(integer(i)) : Operand(real(i));
}

Ints Args::ints(std::size_t i) const {
  return all.at(i).defined() ? Dims(all.at(i).to_vector<int64_t>()) : Dims();
}

std::string Args::text(std::size_t i) const {
  const std::vector<uint8_t> bytes = all.at(i).to_vector<uint8_t>();
  return {bytes.begin(), bytes.end()};
}

std::map<std::string, PeerOps>& peer_families() {
  static std::map<std::string, PeerOps> families;
  return families;
}

}  // namespace spool::test
