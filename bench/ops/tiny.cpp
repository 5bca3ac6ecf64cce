// Prints the microseconds that it takes to record, differentiate and free one op on four floats.
// peers/compare_ops.py builds this file a second time, against LibTorch.

#ifdef WITH_LIBTORCH
#include <torch/types.h>
namespace framework = torch;
#else
#include <spool/ops/ops.hpp>
namespace framework = spool;
#endif

#include <iostream>

#include "../timing.hpp"

namespace {

using framework::Tensor;

template <class Op>
void time_chain(const char* name, const Tensor& start, const Op& op) {
  constexpr int kLength = 1000;
  const auto run = [&] {
    Tensor y = start;
    for (int i = 0; i < kLength; ++i) y = op(y);
    sum(y).backward();
  };
  std::cout << name << ' ' << spool::bench::median_microseconds(run, 0.03) / kLength << '\n';
}

}  // namespace

int main() try {
  // Reference counts cost more once a program has started threads, as any that trains has.
  exp(framework::ones({1000, 1000}));
  Tensor x = framework::ones({4});
  Tensor weight = framework::ones({4});
  const Tensor constant = framework::ones({4});
  x.set_requires_grad(true);
  weight.set_requires_grad(true);

  time_chain("tanh", x, [](const Tensor& y) { return tanh(y); });
  time_chain("relu", x, [](const Tensor& y) { return relu(y); });
  time_chain("add", x, [&](const Tensor& y) { return y + weight; });
  time_chain("add/number", x, [](const Tensor& y) { return y + 0.5; });
  time_chain("mul", x, [&](const Tensor& y) { return y * weight; });
  time_chain("mul/constant", x, [&](const Tensor& y) { return y * constant; });
  time_chain("mul/number", x, [](const Tensor& y) { return y * 1.001; });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
