#pragma once

// What the targets for io::load share.

#include <cstdlib>
#include <spool/io/io.hpp>
#include <spool/ops/ops.hpp>

#include "target.hpp"

namespace spool::fuzz {

/// Saves a small tensor of each dtype, in files with kFileName's extension.
inline void save_each_dtype(const std::filesystem::path& folder) {
  for (int i = 0; i <= static_cast<int>(DType::Complex64); ++i) {
    const Shape shape = Shape{2, 1, 3, 0}.slice(0, i % 5);
    io::save(ones(shape, static_cast<DType>(i)), folder / (std::to_string(i) + kFileName));
  }
}

/// A module with a tied tensor.
struct Tied : nn::Module {
  Tied() {
    const Tensor weight = buffer("a", ones({2, 3}));
    buffer("b", weight);
    buffer("c", zeros({2}, DType::Bool));
  }
};

/// Loads `file` into a module, which must stay as it was if that fails, and then whole.
inline void load_both_ways(const std::filesystem::path& file) {
  Tied module;
  try {
    io::load(module, file, {.strict = false});
  } catch (const Error&) {
    for (const Tensor& buffer : module.buffers()) {
      if (buffer.array().version() != 0) std::abort();
    }
  }
  io::load(file);
}

}  // namespace spool::fuzz
