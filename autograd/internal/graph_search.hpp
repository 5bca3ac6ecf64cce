#pragma once

// What a backward pass finds out about the graph before it runs any op.

#include <spool/autograd/internal/leaf_watcher.hpp>
#include <unordered_set>
#include <vector>

namespace spool {

/// The nodes that lie on a path from one of `outputs` to one of `inputs`, the latter included.
std::unordered_set<const Function*> nodes_between(const std::vector<Tensor>& outputs,
                                                  const std::vector<Tensor>& inputs);

/// A leaf's gradient is complete once backward has passed the first op that used it.
struct Claim {
  int64_t first_use;
  std::shared_ptr<Function> leaf;
};

/// The leaves that `watcher` claims, in order of their first use.
std::vector<Claim> claims_of(LeafWatcher& watcher, const Tensor& output);

}  // namespace spool
