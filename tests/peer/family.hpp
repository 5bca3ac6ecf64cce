#pragma once

// Spool's side of the comparison with PyTorch. See README.md.

#include <functional>
#include <map>
#include <optional>
#include <spool/ops/ops.hpp>
#include <string>
#include <vector>

namespace spool::test {

/// The arguments that the Python side drew, by position.
struct Args {
  /// A tensor; undefined for None.
  const Tensor& operator[](std::size_t i) const { return all.at(i); }
  /// The tensors from position `first` on.
  std::vector<Tensor> from(std::size_t first) const;

  bool flag(std::size_t i) const;
  int64_t integer(std::size_t i) const;
  /// An integer or None.
  std::optional<int64_t> optional(std::size_t i) const;
  double real(std::size_t i) const;
  /// A bool, an integer or a float, as a plain number of that kind.
  Operand number(std::size_t i) const;
  /// An integer or a list of them; empty for None.
  Ints ints(std::size_t i) const;
  std::string text(std::size_t i) const;

  std::vector<Tensor> all;
};

/// What an op gives: one tensor or several.
struct Outputs : std::vector<Tensor> {
  using vector::vector;
  Outputs(const Tensor& only) : vector{only} {}
  Outputs(std::vector<Tensor> several) : vector(std::move(several)) {}
};

/// A family's ops, under the names that its Python module gives them.
using PeerOps = std::map<std::string, std::function<Outputs(const Args&)>>;

/// Every family in the program.
std::map<std::string, PeerOps>& peer_families();

/// Define one at namespace scope to add a family.
struct PeerFamily {
  PeerFamily(const char* name, void (*add_ops)(PeerOps&)) { add_ops(peer_families()[name]); }
};

}  // namespace spool::test
