// The Trainer on several ranks, beside a loop of one process.

#include "support/files.hpp"
#include "train/ranks/support.hpp"

using namespace spool;
using namespace spool::test;
using namespace spool::distributed;

namespace {

// A third of the labels are ignored, so some shares have none that count.
data::DataLoader partly_labelled(int64_t batch_size) {
  manual_seed(4);
  const Tensor images = cast(randn({47, 2, 6, 6}), DType::Float64);
  const Tensor labels = where(arange(47) % 3 == 2, -100, randint(0, 3, {47}));
  return data::DataLoader(data::TensorDataset(images, labels), {.batch_size = batch_size});
}

}  // namespace

TEST_SUITE_BEGIN("agreeing");

TEST_CASE("the Trainer fits and scores as one process does") {
  // The weight of zero leaves some shares with labels that count for nothing.
  const Tensor weight = tensor({0.2, 0.0, 3.0});
  const auto weighted = [&](const Tensor& scores, const Tensor& labels) {
    return cross_entropy(scores, labels, {.weight = weight});
  };
  for (const auto& [batch_norm, accumulate] : {std::pair(false, 2), {true, 2}, {true, 1}}) {
    nn::Sequential model = small_cnn(DType::Float64, batch_norm, 1 + rank());
    optim::Adam adam(model.parameters());
    data::DataLoader training = partly_labelled(12 / accumulate);
    data::DataLoader validation = partly_labelled(5);
    Trainer trainer(model, adam,
                    {.epochs = 4,
                     .loss = weighted,
                     .accumulate = accumulate,
                     .clip_grad_norm = 0.5,
                     .sync_batch_norm = batch_norm,
                     .progress = false});
    const History history = trainer.fit(training, validation);

    nn::Sequential twin = small_cnn(DType::Float64, batch_norm);
    optim::Adam twins_adam(twin.parameters());
    for (int epoch = 0; epoch < 4; ++epoch) {
      Metrics seen;
      Tensors outputs;
      Tensors targets;
      for (const auto& [input, target] : training) {  // It serves whole batches again.
        outputs.push_back(twin(input));
        targets.push_back(target);
        if (std::ssize(outputs) < accumulate) continue;
        const Tensor output = concat(std::exchange(outputs, {}));
        const Tensor labels = concat(std::exchange(targets, {}));
        const Tensor loss = weighted(output, labels);
        loss.backward();
        seen.add(output, labels);
        seen.add_loss(loss.item<double>(), labels.size(0));
        optim::clip_grad_norm(twin.parameters(), 0.5);
        twins_adam.step();
        twins_adam.zero_grad();
      }
      for (const char* name : {"loss", "accuracy"}) {
        CHECK(std::abs(history[name][epoch] - seen.scores()[name]) < 1e-9);
      }
    }
    check_follows(model, twin, 1e-9);

    const Evaluation expected = evaluate(twin, supervised_step(twin, weighted), validation);
    for (const auto& [name, value] : expected.metrics.scores()) {
      CHECK(std::abs(history["val_" + name].back() - value) < 1e-9);
    }
    const Evaluation shared = trainer.evaluate(validation);
    CHECK(identical(shared.metrics.confusion().to_tensor(),
                    expected.metrics.confusion().to_tensor()));
    REQUIRE(shared.mistakes.size() == expected.mistakes.size());
    REQUIRE(!shared.mistakes.empty());
    for (std::size_t i = 0; i < shared.mistakes.size(); ++i) {
      CHECK(identical(shared.mistakes[i].input, expected.mistakes[i].input));
    }
  }
}

TEST_CASE("regression scores and estimates cover all ranks") {
  manual_seed(0);
  nn::Linear model(1, 1);
  optim::SGD sgd(model.parameters());
  data::DataLoader loader(data::TensorDataset(randn({10, 1}), randn({10})), {.batch_size = 3});
  const Evaluation shared = Trainer(model, sgd, {.task = Task::Regression}).evaluate(loader);
  const Evaluation expected = evaluate(model, loader, {.task = Task::Regression});
  CHECK(shared.estimates.size() == 10);
  for (const char* name : {"loss", "mae", "r2"})
    CHECK(shared[name] == doctest::Approx(expected[name]));
}

TEST_CASE("one rank can stop the run, and a NaN on one stops all") {
  nn::Sequential model = small_cnn(DType::Float64, false);
  optim::SGD sgd(model.parameters());
  data::DataLoader training = small_images(DType::Float64);
  Trainer trainer(model, sgd, {.epochs = 9, .progress = false});
  trainer.on_step([&](const StepInfo& info) {
    if (rank() == 1 && info.step == 3) trainer.stop();
  });
  CHECK(trainer.fit(training)["step"] == std::vector{3.0});

  const auto poisoned = [&](const data::Batch& batch) {
    return StepResult{sum(model(batch.input)) * (rank() == 1 ? NAN : 1)};
  };
  CHECK_THROWS_AS(Trainer(model, poisoned, sgd, {.progress = false}).fit(training), Diverged);
}

TEST_CASE("a run resumes with state that the other ranks' fresh optimizers do not keep") {
  const auto fit = [](const TempFolder& folder, int64_t epochs) {
    nn::Sequential model = small_cnn(DType::Float64, false);
    optim::SGD sgd(model.parameters(), {.lr = 0.01});
    data::DataLoader training = small_images(DType::Float64);
    Trainer trainer(model, sgd,
                    {.epochs = epochs, .folder = folder.path(), .resume = true, .progress = false});
    trainer.on_step([&](const StepInfo& info) {
      if (info.step == 2) sgd.set_options({.lr = 0.01, .momentum = 0.9});
    });
    trainer.fit(training);
    return model;
  };
  const TempFolder broken;
  fit(broken, 1);
  check_follows(fit(broken, 2), fit(TempFolder(), 2), 0);
}

TEST_CASE("ranks with different data are an error at the start") {
  nn::Linear model(1, 2);
  optim::SGD sgd(model.parameters());
  data::DataLoader training(data::TensorDataset(ones({2, 1}) * rank(), arange(2)));
  check_error([&] { Trainer(model, sgd).fit(training); }, {"rank 1 trains on 2 samples with"});
}

TEST_SUITE_END();
