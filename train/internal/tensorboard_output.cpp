#include <cmath>
#include <spool/ops/ops.hpp>
#include <spool/train/internal/outputs.hpp>
#include <spool/train/internal/picture.hpp>
#include <spool/train/internal/run.hpp>
#include <spool/train/tensorboard.hpp>

namespace spool::detail {
namespace {

// The pictures in rows of eight; undefined if there are none.
Tensor sheet_of(const std::vector<Prediction>& mistakes) {
  constexpr int64_t kColumns = 8;
  std::vector<Tensor> pictures;
  for (const Prediction& mistake : mistakes) {
    const Tensor picture = picture_of(mistake.input);
    if (!picture.defined() || (!pictures.empty() && picture.shape() != pictures[0].shape()))
      continue;
    pictures.push_back(picture);
  }
  if (pictures.empty()) return {};
  while (pictures.size() % kColumns != 0) pictures.push_back(zeros_like(pictures[0]));
  std::vector<Tensor> rows;
  for (auto first = pictures.begin(); first != pictures.end(); first += kColumns) {
    rows.push_back(concat(std::vector(first, first + kColumns), 2));
  }
  return concat(rows, 1);
}

// All events have the optimizer's step, so those that a checkpoint does not cover are known by it.
class TensorBoardOutput final : public Output {
 public:
  using Output::Output;

  void step_done() override {
    if (run_.step % run_.options.log_steps == 0) add_last_row("step/", run_.steps);
  }
  void epoch_done() override {
    add_last_row("epoch/", run_.epochs);
    // These take more time and room, so a run of many epochs has about fifty of each.
    const int64_t period = (run_.options.epochs + 49) / 50;
    if (run_.epoch % period != 0 && !run_.is_over()) return;
    for (const auto& [name, values] : run_.model.named_parameters()) {
      writer_.add_histogram("weights/" + name, values, run_.step);
    }
    const Tensor sheet = run_.evaluation ? sheet_of(run_.evaluation->mistakes) : Tensor();
    if (sheet.defined()) writer_.add_image("worst_mistakes", sheet, run_.step);
  }

 private:
  void add_last_row(const std::string& prefix, const History& history) {
    for (const auto& [name, values] : history.columns()) {
      if (name == "step" || std::isnan(values.back())) continue;
      writer_.add_scalar(prefix + name, values.back(), run_.step);
    }
  }

  SummaryWriter writer_{run_.paths.tensorboard, {.purge_step = run_.step + 1}};
};

}  // namespace

std::unique_ptr<Output> tensorboard_output(const Run& run) {
  return std::make_unique<TensorBoardOutput>(run);
}

}  // namespace spool::detail
