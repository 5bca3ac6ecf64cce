#pragma once

#include <functional>
#include <memory>
#include <spool/data/dataset.hpp>
#include <spool/nn/module.hpp>
#include <spool/optim/optimizer.hpp>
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
  double gflop = 0;     ///< Of a step's products, without Winograd's saving. Zero if not counted.
};

const std::vector<Workload>& workloads();
/// Throws if there is no such workload.
const Workload& workload_named(std::string_view name);

std::unique_ptr<optim::Optimizer> make_optimizer(const Workload& workload, const nn::Layer& model);

/// Random inputs and targets.
data::Batch draw_batch(const Workload& workload);

}  // namespace spool::bench
