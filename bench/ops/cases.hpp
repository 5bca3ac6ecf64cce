#pragma once

#include <spool/autograd/tensor.hpp>
#include <string_view>
#include <vector>

namespace spool::bench {

/// What a case computes from: its inputs in order, and the size's M and N.
struct Arguments {
  Tensor a, b, c, d, e;
  int64_t m = 0;
  int64_t n = 0;
};

/// One use of an op, in both frameworks.
struct Case {
  std::string_view name;
  std::string_view inputs;  ///< In the notation of inputs.hpp.
  Tensor (*spool)(const Arguments&);
  std::string_view pytorch;  ///< A Python expression of the same arguments.
};

/// Related cases.
struct Family {
  std::string_view name;
  std::vector<Case> cases;
  bool is_counted = true;  ///< Whether it is part of the overall mean.
  bool is_random = false;  ///< Whether the two frameworks' results may differ.
};

/// Every case.
std::vector<Family> families();

}  // namespace spool::bench
