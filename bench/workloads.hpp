#pragma once

#include <functional>
#include <memory>
#include <spool/nn/module.hpp>
#include <string>
#include <vector>

namespace spool::bench {

/// A model and the batches that it trains on. peers/torch_steps.py has the same list.
struct Workload {
  std::string name;
  std::function<std::unique_ptr<nn::Layer>()> make_model;
  Shape input;
  int64_t classes = 10;
  bool tokens = false;  ///< The input is int64 classes, and each of its elements has a target.
  bool sgd = false;     ///< SGD with momentum, rather than Adam.
};

const std::vector<Workload>& workloads();

}  // namespace spool::bench
