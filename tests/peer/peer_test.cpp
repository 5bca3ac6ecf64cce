// Replays what PyTorch computed. To run one family: --subcase=NAME. See README.md.

#include <cmath>
#include <cstdlib>
#include <spool/autograd/autograd.hpp>
#include <sstream>

#include "peer/family.hpp"
#include "peer/results.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

using namespace spool;
using namespace spool::test;

namespace {

// Copies, since an op may write to its arguments.
Args arguments_of(const PeerCase& recorded, bool column_major) {
  Args args{recorded.arguments};
  for (std::size_t i = 0; i < args.all.size(); ++i) {
    Tensor& x = args.all[i];
    if (!x.defined()) continue;
    x = column_major ? transpose(contiguous(transpose(clone(x)))) : clone(x);
    x = detach(x).set_requires_grad(recorded.gradients[i].value.defined());
  }
  return args;
}

// The first way in which Spool departs from the record; empty if there is none.
std::string replay(const PeerOps& ops, const PeerCase& recorded, bool column_major) try {
  const Args args = arguments_of(recorded, column_major);
  const Outputs outputs = ops.at(recorded.op)(args);
  if (outputs.size() != recorded.outputs.size()) return "the number of outputs differs";
  std::vector<Tensor> variables;
  std::ranges::copy_if(args.all, std::back_inserter(variables), &Tensor::requires_grad);
  std::vector<Tensor> roots;
  GradOptions options{.materialize_grads = true};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::string fault = difference(outputs[i], recorded.outputs[i]);
    if (!fault.empty()) return "output " + std::to_string(i) + ": " + fault;
    if (variables.empty() || !recorded.upstream[i].defined()) continue;
    if (!outputs[i].requires_grad()) return "output " + std::to_string(i) + " has no gradient";
    roots.push_back(outputs[i]);
    options.grad_outputs.push_back(recorded.upstream[i]);
  }
  if (variables.empty()) return {};
  const std::vector<Tensor> gradients = grad(roots, variables, options);
  for (std::size_t i = 0, next = 0; i < args.all.size(); ++i) {
    if (!args[i].requires_grad()) continue;
    const std::string fault = difference(gradients[next++], recorded.gradients[i]);
    if (!fault.empty()) return "gradient of argument " + std::to_string(i) + ": " + fault;
  }
  return {};
} catch (const std::exception& error) {
  return std::string("threw: ") + error.what();
}

std::string small_arguments(const PeerCase& recorded) {
  std::ostringstream text;
  for (std::size_t i = 0; i < recorded.arguments.size(); ++i) {
    const Tensor& x = recorded.arguments[i];
    if (x.defined() && x.numel() <= 24) text << "\n  argument " << i << ": " << flatten(x);
  }
  return text.str();
}

void check_family(const PeerOps& ops, const std::filesystem::path& results) {
  constexpr int kFaultsShownPerOp = 3;
  const std::vector<PeerCase> cases = read_peer_cases(results);
  std::map<std::string, int> faults;
  for (const PeerCase& recorded : cases) faults[recorded.op] = 0;
  for (const auto& op : ops) CHECK_MESSAGE(faults.contains(op.first), op.first, " has no results");
  for (const auto& op : faults)
    REQUIRE_MESSAGE(ops.contains(op.first), op.first, " has no C++ line");

  for (const PeerCase& recorded : cases) {
    std::string fault;
    for_each_simd_target([&] {
      for (const bool column_major : {false, true}) {
        if (!fault.empty() || faults[recorded.op] == kFaultsShownPerOp) return;
        fault = replay(ops, recorded, column_major);
        faults[recorded.op] += fault.empty() ? 0 : 1;
        CHECK_MESSAGE(fault.empty(), recorded.op, " on ", recorded.note,
                      std::string(column_major ? ", column-major\n  " : "\n  "), fault,
                      small_arguments(recorded));
      }
    });
  }
}

}  // namespace

TEST_CASE("values and gradients are PyTorch's") {
  const char* large_set = std::getenv("SPOOL_PEER_RESULTS");
  const std::filesystem::path folder = large_set != nullptr ? large_set : fixture("peer/results");
  for (const auto& family : peer_families()) {
    SUBCASE(family.first.c_str()) { check_family(family.second, folder / (family.first + ".gz")); }
  }
}

TEST_CASE("the comparison notices each kind of difference") {
  const PeerResult expected{tensor({0.0F, 100.0F, NAN}), 1e-3, 1, true};
  CHECK(difference(tensor({1e-4F, 100.1F, NAN}), expected).empty());
  for (const Tensor& wrong :
       {tensor({-0.0F, 100.0F, NAN}), tensor({0.01F, 100.0F, NAN}), tensor({0.0F, 100.2F, NAN}),
        tensor({0.0F, NAN, NAN}), tensor({0.0F, 100.0F, INFINITY}), unsqueeze(expected.value, 0),
        cast(expected.value, DType::Float64)}) {
    CHECK_FALSE(difference(wrong, expected).empty());
  }
  CHECK_FALSE(difference(tensor({INT64_MAX}), {tensor({INT64_MAX - 1})}).empty());
}
