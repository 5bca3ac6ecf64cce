#include <algorithm>
#include <spool/ops/create.hpp>
#include <spool/train/distributed_scores.hpp>

namespace spool::distributed {
namespace {

struct Gathered {
  Prediction prediction;  // It has its input only on its owner.
  int owner;
};

std::vector<Gathered> gather(const std::vector<Prediction>& own) {
  std::vector<double> numbers;
  for (const Prediction& each : own) {
    numbers.insert(numbers.end(), {each.target, each.predicted, each.confidence, each.error});
  }
  const std::vector<Tensor> tables = all_gather(tensor(numbers));
  std::vector<Gathered> all;
  for (int owner = 0; owner < world_size(); ++owner) {
    for (int64_t i = 0; i < tables[owner].numel() / 4; ++i) {
      const double* row = tables[owner].data<double>() + 4 * i;
      const Tensor input = owner == rank() ? own[i].input : Tensor();
      all.push_back({{input, row[0], row[1], row[2], row[3]}, owner});
    }
  }
  return all;
}

}  // namespace

// In the order of the ranks, so that all round alike and decide alike.
Metrics all_reduce(const Metrics& metrics) {
  Metrics total(metrics.options());
  for (const Tensor& sums : all_gather(tensor(metrics.sums()))) {
    total.add_sums(sums.to_vector<double>());
  }
  return total;
}

Evaluation all_reduce(const Evaluation& evaluation) {
  if (world_size() == 1) return evaluation;
  Evaluation total{all_reduce(evaluation.metrics)};

  std::vector<Gathered> mistakes = gather(evaluation.mistakes);
  std::ranges::stable_sort(mistakes, {}, [](const Gathered& x) { return -x.prediction.error; });
  mistakes.resize(std::min(mistakes.size(), Evaluation::kMistakes));
  for (auto& [mistake, owner] : mistakes) {
    const bool is_text = mistake.input.defined() && mistake.input.dtype() == DType::String;
    mistake.input = broadcast(is_text ? Tensor() : mistake.input, owner);
    total.mistakes.push_back(mistake);
  }

  const std::vector<Gathered> estimates = gather(evaluation.estimates);
  const int64_t kept = std::min(std::ssize(estimates), Evaluation::kEstimates);
  for (int64_t i = 0; i < kept; ++i) {
    total.estimates.push_back(estimates[i * std::ssize(estimates) / kept].prediction);
  }
  return total;
}

}  // namespace spool::distributed
