// Spool's side of `./run bench ops`, which peers/compare_ops.py drives. It prints each row as JSON,
// then a time for each round, and waits for a line of input before every one of those.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>
#include <map>
#include <regex>
#include <spool/core/core.hpp>
#include <spool/ops/ops.hpp>
#include <sstream>

#include "../timing.hpp"
#include "cases.hpp"
#include "inputs.hpp"

namespace spool::bench {
namespace {

struct Options {
  std::string folder;
  std::string pattern;
  int rounds = 1;
  double seconds = 0.002;
  int threads = get_num_threads();
};

struct Row {
  const Family& family;
  const Case& op;
  const Size& size;
  bool is_strided;
  bool is_backward;

  std::string name() const {
    return fmt::format("{} {} {} {} {}", family.name, op.name, size.name,
                       is_strided ? "strided" : "contiguous", is_backward ? "backward" : "forward");
  }
};

void answer(const std::string& line) { std::cout << line << '\n' << std::flush; }

void await_turn() {
  std::string line;
  if (!std::getline(std::cin, line)) throw Error("the comparison has ended");
}

std::vector<int64_t> listed(const Dims& dims) { return {dims.begin(), dims.end()}; }

// Each input is drawn once, and left in a file for the peer.
const Tensor& shared_input(const std::string& file, std::string_view notation, const Size& size) {
  static std::map<std::string, Tensor> drawn;
  Tensor& x = drawn[file];
  if (x.defined()) return x;
  x = contiguous(draw_input(notation, size));
  std::ofstream(file, std::ios::binary)
      .write(x.array().data<char>(), x.numel() * size_of(x.dtype()));
  return x;
}

void run_row(const Row& row, const Options& options) {
  std::vector<Tensor> inputs;
  std::vector<std::string> described;
  std::istringstream notations{std::string(row.op.inputs)};
  for (std::string notation; notations >> notation;) {
    const std::string file =
        fmt::format("{}/{}-{}-{}", options.folder, row.size.name, inputs.size(), notation);
    Tensor x = clone(shared_input(file, notation, row.size));
    if (row.is_strided && inputs.empty() && x.dim() > 1) x = strided(x);
    inputs.push_back(x.set_requires_grad(row.is_backward && has_gradient(notation)));
    described.push_back(fmt::format(
        R"({{"file": "{}", "dtype": "{}", "shape": {}, "strides": {}, "requires_grad": {}}})", file,
        to_string(x.dtype()), listed(x.shape()), listed(x.strides()), x.requires_grad()));
  }
  if (row.is_strided && (inputs.empty() || inputs[0].is_contiguous())) return;
  inputs.resize(5);
  const Arguments arguments{inputs[0], inputs[1],     inputs[2],    inputs[3],
                            inputs[4], row.size['M'], row.size['N']};
  const Tensor y = row.op.spool(arguments);
  if (row.is_backward && !y.requires_grad()) return;

  const bool is_compared = !row.is_backward && !row.family.is_random;
  const auto magnitude = [&] { return mean(abs(y * 1.0)).item<double>(); };
  answer(fmt::format(R"({{"name": "{}", "counted": {}, "backward": {}, "expression": "{}", )"
                     R"("m": {}, "n": {}, "inputs": [{}], "shape": {}, "magnitude": {}}})",
                     row.name(), row.family.is_counted, row.is_backward, row.op.pytorch,
                     arguments.m, arguments.n, fmt::join(described, ", "), listed(y.shape()),
                     is_compared ? fmt::to_string(magnitude()) : "null"));
  await_turn();

  const Tensor seed = row.is_backward ? ones_like(y) : Tensor();
  const auto run = [&] {
    if (!row.is_backward) return void(row.op.spool(arguments));
    for (std::size_t i = 0; i < described.size(); ++i) inputs[i].set_grad({});
    y.backward(seed, {.retain_graph = true});
  };
  for (int round = 0; round < options.rounds; ++round) {
    answer(fmt::to_string(median_microseconds(run, options.seconds)));
    await_turn();
  }
}

void run_rows(const Options& options) {
  const std::regex pattern(options.pattern);
  await_turn();
  for (const Family& family : families()) {
    for (const Case& op : family.cases) {
      for (const Size& size : kSizes) {
        for (const int variant : {0, 1, 2, 3}) {
          const Row row{family, op, size, variant / 2 == 1, variant % 2 == 1};
          if (std::regex_search(row.name(), pattern)) run_row(row, options);
        }
      }
    }
  }
  answer("null");
}

}  // namespace
}  // namespace spool::bench

int main(int argc, char** argv) try {
  spool::bench::Options options;
  CLI::App app("Times single ops for ./run bench ops.");
  app.add_option("folder", options.folder, "Where to leave the inputs")->required();
  app.add_option("pattern", options.pattern, "A regular expression for the rows' names");
  app.add_option("--rounds", options.rounds, "Timings of each row");
  app.add_option("--seconds", options.seconds, "The least time for each of those");
  app.add_option("--threads", options.threads, "Compute threads");
  CLI11_PARSE(app, argc, argv);
  spool::set_num_threads(options.threads);
  spool::manual_seed(0);
  spool::bench::run_rows(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
