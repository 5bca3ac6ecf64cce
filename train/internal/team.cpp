#include <numeric>
#include <spool/core/internal/check.hpp>
#include <spool/nn/internal/load.hpp>
#include <spool/ops/binary.hpp>
#include <spool/ops/create.hpp>
#include <spool/train/internal/accumulation.hpp>
#include <spool/train/internal/fingerprint.hpp>
#include <spool/train/internal/own_randomness.hpp>
#include <spool/train/internal/ranks.hpp>
#include <spool/train/internal/run.hpp>
#include <spool/train/internal/setup.hpp>
#include <spool/train/internal/team.hpp>

namespace spool::detail {

using distributed::meet;

namespace {

double over_all_ranks(double weight) {
  const std::vector<double> weights = meet("has weighed its share", weight);
  return std::accumulate(weights.begin(), weights.end(), 0.0);
}

// A resumed optimizer may keep tensors that a fresh one has no place for.
bool has_place_on_all_ranks(const StateDict& places, const std::string& name) {
  const auto found = places.find(name);
  std::optional<Shape> own;
  if (found != places.end()) own = found->second.shape();
  const std::vector all = meet("is looking for a tensor's place", own);
  return own && std::ranges::count(all, own) == std::ssize(all);
}

// As in a load from a file, the large tensors follow one by one, so that no rank holds them twice.
void take_from_first_rank(Checkpoint& checkpoint) {
  const bool is_first = distributed::rank() == 0;
  StateDict own = checkpoint.in_place_state();
  StateDict whole = is_first ? checkpoint.state_dict() : StateDict();
  StateDict state = whole;
  for (auto& [name, value] : state) {
    if (own.contains(name)) value = Tensor();
  }
  state = distributed::broadcast(state);

  std::vector<std::string> later;
  for (auto& [name, value] : state) {
    if (value.defined()) continue;
    if (has_place_on_all_ranks(own, name)) {
      later.push_back(name);
      value = own.at(name);
    } else {
      value = distributed::broadcast(whole[name]);
    }
  }
  if (!is_first) checkpoint.load_state_dict(state);
  own = checkpoint.in_place_state();
  for (const std::string& name : later) {
    const Tensor value = distributed::broadcast(own.at(name));
    if (!is_first) nn::detail::load("Checkpoint", {{name, own.at(name)}}, {{name, value}});
  }
}

}  // namespace

Sharded::Sharded(data::DataLoader& loader) : loader_(&loader) { distributed::shard(loader); }

Sharded::~Sharded() {
  if (distributed::world_size() > 1) loader_->set_shard(0, 1);
}

Team::Team(Run& run)
    : run_(&run),
      parallel_(run.model, {run.options.sync_batch_norm, run.optimizer.parameters()}),
      training_(run.training),
      batch_size_(run.training.state_dict().at("batch_size").item<int64_t>()) {
  meet(
      format_message("trains for {} epochs\ntrains on {}\nvalidates on {}\nhas {} folder",
                     run.options.epochs, fingerprint(run.training.dataset()),
                     run.validation == nullptr ? "nothing" : fingerprint(run.validation->dataset()),
                     run.options.folder.empty() ? "no" : "a"));
}

// The others never read the folder, so it need not be on a shared file system.
void Team::follow_first_rank(const Checkpoint& checkpoint) const {
  const bool resumes = on_any_rank(run_->folder && run_->folder->resumes());
  Checkpoint shared = resumes ? checkpoint_of(*run_, checkpoint) : checkpoint;
  try {
    take_from_first_rank(shared);
  } catch (const Error& error) {
    fail("rank {} cannot join the run of rank 0: {}", distributed::rank(), error.what());
  }
  distributed::meet_and_split_randomness("is starting to train");
}

Tally Team::backward(const StepFunction& step, std::span<const data::Batch> batches,
                     const MetricOptions& options) {
  // Only an epoch's last batch can be short.
  const int64_t last_rows = run_->training.global_batch_size();
  Tally total{.samples = static_cast<double>((std::ssize(batches) - 1) * batch_size_ + last_rows)};
  Accumulation accumulation(std::ssize(batches));
  Tally own;
  double loss = 0;
  for (const data::Batch& batch : batches) {
    StepResult result{.loss = {}, .weight = 0};
    if (batch.input.size(0) > 0 || run_->options.sync_batch_norm) {
      result = weighed_step(step, batch, options);
    }
    if (batch.input.size(0) > 0) own += Tally::of(result.output, batch, options);
    const double weight = *result.weight;
    const double share = batches.size() == 1 ? 1 : accumulation.share_of(over_all_ranks(weight));
    if (share != 1 && result.loss.defined()) result.loss = result.loss * share;
    const double mean = &batch == &batches.back() ? parallel_.backward(result.loss, weight)
                                                  : parallel_.accumulate(result.loss, weight);
    if (share > 0) loss += mean;
  }
  total.loss_sum = accumulation.finish(run_->optimizer, loss) * total.samples;
  for (const Tally& each : meet("has finished a step", own)) {
    total.labels += each.labels;
    total.right += each.right;
  }
  return total;
}

bool on_any_rank(bool flag) {
  const std::vector<int> flags = meet("is between steps", flag ? 1 : 0);
  return std::ranges::max(flags) == 1;
}

Scores from_first_rank(const Scores& scores) {
  StateDict state;
  for (const auto& [name, value] : scores) state[name] = tensor({value});
  Scores first;
  for (const auto& [name, value] : distributed::broadcast(state))
    first[name] = value.item<double>();
  return first;
}

}  // namespace spool::detail
