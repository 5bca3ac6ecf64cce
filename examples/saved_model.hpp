#pragma once

// What the examples that predict from a saved model have in common.

#include <cmath>
#include <spool/spool.hpp>
#include <string>

namespace example {

/// The model that a run left in `folder`. It must have the `buffer` that this example saves.
inline spool::StateDict load_trained(const std::string& folder, const std::string& buffer) {
  const std::string file = spool::RunPaths{folder}.model.string();
  if (!std::filesystem::exists(file)) {
    throw spool::Error("there is no '" + file +
                       "'; train with --data first, or give its folder as --out");
  }
  spool::StateDict state = spool::io::load(file);
  if (!state.contains(buffer)) throw spool::Error("'" + file + "' was not saved by this example");
  return state;
}

/// The class with the highest of `logits`, and how sure the model is: "cat (97%)".
inline std::string likeliest(const spool::Tensor& logits, const std::vector<std::string>& classes) {
  const auto best = argmax(logits, 0).item<int64_t>();
  const auto probability = softmax(logits, 0).at<double>(best);
  return classes.at(best) + " (" + std::to_string(std::lround(100 * probability)) + "%)";
}

}  // namespace example
