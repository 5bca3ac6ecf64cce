#include <sys/resource.h>

#include <cmath>
#include <csignal>

#include "train/toy.hpp"

using namespace spool;
using namespace spool::test;
namespace fs = std::filesystem;

namespace {

using Action = std::function<void(Toy&)>;

// A run with every kind of state, of 4 steps an epoch, in which `action` follows one step.
History eventful_run(const fs::path& folder, int64_t step = 0, const Action& action = {}) {
  Toy toy(true);
  optim::ExponentialLR decay(toy.adam, 0.99);
  optim::ReduceLROnPlateau plateau(toy.adam, {.patience = 0, .threshold = 0.5});
  return toy.fit({.epochs = 3,
                  .accumulate = 2,
                  .step_schedule = &decay,
                  .epoch_schedule = &plateau,
                  .patience = 5,
                  .keep_best = true,
                  .folder = folder,
                  .resume = true,
                  .checkpoint_steps = 1,
                  .log_steps = 3},
                 [&](Trainer& trainer) {
                   trainer.on_step([&](const StepInfo& info) {
                     if (info.step == step) action(toy);
                   });
                 });
}

bool same_but_for_time(const History& a, const History& b) {
  StateDict first = a.state_dict();
  StateDict second = b.state_dict();
  return first.erase("seconds") == second.erase("seconds") && identical(first, second);
}

int64_t saved_step(const fs::path& folder) {
  return Checkpoint::read_part(RunPaths{folder}.checkpoint, "run")["counters.step"].item<int64_t>();
}

}  // namespace

TEST_CASE("a run that is interrupted or fails at any step resumes to the same model and scores") {
  const TempFolder unbroken;
  const History expected = eventful_run(unbroken.path());
  const std::string model = read_file(unbroken / "model.spool");
  for (int64_t step = 1; step <= 12; ++step) {
    CAPTURE(step);
    const TempFolder paused;
    const auto signal = [&](Toy&) { std::raise(step % 2 == 0 ? SIGINT : SIGTERM); };
    CHECK_THROWS_AS(eventful_run(paused.path(), step, signal), Interrupted);
    CHECK(saved_step(paused.path()) == step);
    CHECK(!fs::exists(paused / "model.spool"));

    const TempFolder failed;
    CHECK_THROWS_AS(eventful_run(failed.path(), step, [](Toy&) { throw Error("crash"); }), Error);
    for (const TempFolder* folder : {&paused, &failed, &unbroken}) {
      CHECK(same_but_for_time(eventful_run(folder->path()), expected));
      CHECK((read_file(*folder / "model.spool") == model));
      CHECK(std::ranges::count(read_file(*folder / "metrics.csv"), '\n') == 4);
    }
  }
  CHECK(!fs::exists(unbroken / "earlier-runs"));
}

TEST_CASE("a finished run can be resumed for more epochs, but not for fewer") {
  const TempFolder folder;
  Toy whole(true);
  whole.fit({.epochs = 3});
  Toy(true).fit({.epochs = 2, .folder = folder.path()});
  Toy longer(true);
  longer.fit({.epochs = 3, .folder = folder.path(), .resume = true});
  CHECK(identical(longer.model.state_dict(), whole.model.state_dict()));
  check_error([&] { Toy(true).fit({.epochs = 2, .folder = folder.path(), .resume = true}); },
              {"further than the 2 epochs"});
}

TEST_CASE("a parameter that is trained beside the model is resumed too") {
  const auto scale_after = [](const TrainerOptions& options) {
    Toy toy;
    nn::PReLU outside;
    std::vector<Tensor> parameters = toy.model.parameters();
    parameters.push_back(outside.parameters()[0]);
    optim::Adam adam(parameters);
    const auto step = [&](const data::Batch& batch) {
      return StepResult{cross_entropy(outside(toy.model(batch.input)), batch.target)};
    };
    Trainer(toy.model, step, adam, options).fit(toy.training);
    return parameters.back().item<double>();
  };
  const TempFolder folder;
  scale_after({.epochs = 1, .folder = folder.path(), .progress = false});
  CHECK(scale_after({.epochs = 2, .folder = folder.path(), .resume = true, .progress = false}) ==
        scale_after({.epochs = 2, .progress = false}));
}

TEST_CASE("divergence leaves a checkpoint from before the weights were ruined") {
  // With 1e38 the weights are finite, and only the next loss is not. Steps 4 and 12 end epochs.
  for (const double poison : {double{NAN}, 1e38}) {
    for (const int64_t step : {1, 4, 6, 12}) {
      CAPTURE(poison);
      CAPTURE(step);
      const TempFolder folder;
      const auto ruin = [&](Toy& toy) {
        const NoGrad unrecorded;
        for (const Tensor& parameter : toy.model.parameters()) fill(parameter, poison);
      };
      check_error([&] { eventful_run(folder.path(), step, ruin); },
                  {"diverged", "last good checkpoint", "last.spool"});
      CHECK(saved_step(folder.path()) == step - 1);
      CHECK(!fs::exists(folder / "model.spool"));
    }
  }
}

TEST_CASE("NaN weights that no loss has shown stop a run without a folder too") {
  Toy toy;
  Trainer trainer(toy.model, toy.adam, {.progress = false});
  trainer.on_step([&](const StepInfo& info) {
    if (info.step == 7) fill(detach(toy.model.parameters()[1]), NAN);
  });
  check_error([&] { trainer.fit(toy.training); }, {"0.bias is NaN at step 7"});
}

TEST_CASE("resuming with other settings, options, data or layers says so, and changes nothing") {
  const TempFolder folder;
  const TrainerOptions options{.folder = folder.path(), .resume = true, .settings = {{"a", "1"}}};
  Toy().fit(options);
  const std::string saved = read_file(folder / "checkpoints/last.spool");
  const auto check_refused = [&](const std::function<void(Toy&, TrainerOptions&)>& change,
                                 std::string_view cause) {
    Toy toy;
    TrainerOptions changed = options;
    change(toy, changed);
    const StateDict before = copy_of(toy.model);
    check_error([&] { toy.fit(changed); }, {"last.spool", cause});
    CHECK(identical(toy.model.state_dict(), before));
  };
  check_refused([](Toy&, auto& o) { o.settings = {{"a", "2"}}; }, "a was '1', and is now '2'");
  check_refused([](Toy&, auto& o) { o.settings["b"] = ""; }, "b was not set");
  check_refused([](Toy&, auto& o) { o.accumulate = 2; }, "accumulate");
  check_refused([](Toy&, auto& o) { o.keep_best = true; }, "best");
  check_refused([](Toy& toy, auto&) { toy.adam.set_lr(1); }, "lr was '0.02', and is now '1'");
  check_refused([](Toy& toy, auto&) { toy.training.dataset().get(99).target += 1; },
                "the training data");
  check_refused(
      [](Toy& toy, auto&) {
        toy.validation = data::DataLoader(
            dynamic_cast<const data::TensorDataset&>(toy.validation.dataset()), {.batch_size = 5});
      },
      "batch_size");
  check_error([&] { Toy(true).fit(options); }, {"its model does not fit"});
  CHECK((read_file(folder / "checkpoints/last.spool") == saved));
}

TEST_CASE("resuming notices one changed label among wrapped pictures") {
  const TempFolder folder;
  const data::TensorDataset pictures(zeros({200, 1, 2, 2}), zeros({200}, DType::Int64));
  const auto fit = [&] {
    nn::Sequential model{nn::Flatten(), nn::Linear(4, 2)};
    optim::SGD sgd(model.parameters());
    data::DataLoader loader(data::map(pictures, data::random_vertical_flip()), {.batch_size = 200});
    Trainer(model, sgd, {.folder = folder.path(), .resume = true, .progress = false}).fit(loader);
  };
  fit();
  pictures.get(1).target += 1;
  check_error(fit, {"the training data"});
}

TEST_CASE("a new run keeps the earlier ones, and two cannot share a folder") {
  const TempFolder folder;
  write_file(folder / "model.onnx", "an export");
  std::vector<std::string> checkpoints;
  for (const int64_t epochs : {1, 2, 3}) {
    Toy().fit({.epochs = epochs, .folder = folder.path()});
    checkpoints.push_back(read_file(folder / "checkpoints/last.spool"));
  }
  CHECK(read_file(folder / "earlier-runs/1/model.onnx") == "an export");
  CHECK((read_file(folder / "earlier-runs/2/checkpoints/last.spool") == checkpoints[0]));
  CHECK((read_file(folder / "earlier-runs/3/checkpoints/last.spool") == checkpoints[1]));
  CHECK(
      identical(io::load(folder / "earlier-runs/3/model.spool"),
                Checkpoint::read_part(folder / "earlier-runs/3/checkpoints/last.spool", "model")));

  const RunFolder taken(folder.path(), {.resume = true});
  check_error([&] { Toy().fit({.folder = folder.path()}); }, {"another run is using it"});
  CHECK((read_file(taken.checkpoint) == checkpoints[2]));
}

TEST_CASE("a full disk is an error that keeps the last checkpoint") {
  const TempFolder folder;
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  std::string message;
  try {
    eventful_run(folder.path(), 5, [&](Toy&) {
      const rlimit small{fs::file_size(folder / "checkpoints/last.spool") - 1, before.rlim_max};
      setrlimit(RLIMIT_FSIZE, &small);
    });
  } catch (const Error& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  CHECK_MESSAGE(message.contains("File too large"), message);
  CHECK(saved_step(folder.path()) == 4);
}

TEST_CASE("a hand-written loop resumes with the same parts") {
  const auto train = [](const fs::path& path, int64_t steps) {
    Toy toy(true);
    BestModel best(toy.model);
    Checkpoint checkpoint;
    checkpoint.add("model", toy.model).add("adam", toy.adam).add("loader", toy.training);
    checkpoint.add("best", best);
    const RunFolder folder(path, {.resume = true});
    if (folder.resumes()) io::load(checkpoint, folder.checkpoint);
    while (toy.training.epoch() < 2) {
      for (const auto& [points, labels] : toy.training) {
        toy.adam.zero_grad();
        const Tensor loss = cross_entropy(toy.model(points), labels);
        loss.backward();
        best.step(loss.item<double>());
        toy.adam.step();
        if (--steps != 0) continue;
        io::save(checkpoint, folder.checkpoint);
        return StateDict();
      }
    }
    return checkpoint.state_dict();
  };
  const TempFolder whole;
  const TempFolder pieces;
  train(pieces.path(), 3);
  train(pieces.path(), 6);
  CHECK(identical(train(pieces.path(), -1), train(whole.path(), -1)));
}
