#pragma once

#include <filesystem>
#include <spool/autograd/tensor.hpp>
#include <string>
#include <vector>

namespace spool::test {

/// What PyTorch gave. An element may be off by `tolerance` times (its magnitude plus `scale`).
struct PeerResult {
  Tensor value;  ///< Undefined if there is nothing to compare.
  double tolerance = 0;
  double scale = 0;
  bool signed_zeros = false;
};

/// One recorded call.
struct PeerCase {
  std::string op;
  std::string note;
  std::vector<Tensor> arguments;
  std::vector<PeerResult> gradients;  ///< One per argument.
  std::vector<PeerResult> outputs;
  std::vector<Tensor> upstream;  ///< One per output; undefined where no gradient flows.
};

/// The cases in a file that generate.py wrote.
std::vector<PeerCase> read_peer_cases(const std::filesystem::path& path);

/// Where `actual` first departs from `expected`, in words; empty if they agree.
std::string difference(const Tensor& actual, const PeerResult& expected);

}  // namespace spool::test
