#include <spool/core/internal/check.hpp>
#include <spool/ops/binary.hpp>
#include <spool/ops/create.hpp>
#include <spool/train/internal/fingerprint.hpp>
#include <spool/train/internal/own_randomness.hpp>
#include <spool/train/internal/ranks.hpp>
#include <spool/train/internal/run.hpp>
#include <spool/train/internal/setup.hpp>
#include <spool/train/internal/team.hpp>

namespace spool::detail {

using distributed::meet;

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
  const bool is_first = distributed::rank() == 0;
  const StateDict state = distributed::broadcast(is_first ? shared.state_dict() : StateDict());
  try {
    if (!is_first) shared.load_state_dict(state);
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
  Tally own;
  for (const data::Batch& batch : batches) {
    const bool is_last = &batch == &batches.back();
    Tensor loss;
    double terms = 0;
    if (batch.input.size(0) > 0 || run_->options.sync_batch_norm) {
      const StepResult result = step(batch);
      loss = result.loss * ((is_last ? last_rows : batch_size_) / total.samples);
      terms = loss_terms(result.output, batch, options);
      if (terms > 0) own += Tally::of(result, batch, options);
    }
    const double mean =
        is_last ? parallel_.backward(loss, terms) : parallel_.accumulate(loss, terms);
    total.loss_sum += mean * total.samples;
  }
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
