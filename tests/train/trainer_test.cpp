#include <cmath>

#include "train/toy.hpp"

using namespace spool;
using namespace spool::test;

TEST_CASE("the Trainer takes the same steps as a hand-written loop") {
  Toy by_hand(true);
  optim::OneCycleLR own_cycle(by_hand.adam, 0.05, 21);
  std::vector<double> losses;
  std::vector<double> accuracies;
  for (int epoch = 0; epoch < 3; ++epoch) {
    losses.push_back(0);
    accuracies.push_back(0);
    for (const auto& [points, labels] : by_hand.training) {
      by_hand.adam.zero_grad();
      const Tensor scores = by_hand.model(points);
      const Tensor loss = cross_entropy(scores, labels);
      loss.backward();
      optim::clip_grad_value(by_hand.model.parameters(), 0.2);
      optim::clip_grad_norm(by_hand.model.parameters(), 0.5);
      by_hand.adam.step();
      own_cycle.step();
      losses.back() += loss.item<double>() * labels.size(0) / 100;
      accuracies.back() += sum(argmax(scores, 1) == labels).item<double>() / 100;
    }
  }

  Toy toy(true);
  optim::OneCycleLR cycle(toy.adam, 0.05, 21);
  const History history = toy.fit(
      {.epochs = 3, .clip_grad_norm = 0.5, .clip_grad_value = 0.2, .step_schedule = &cycle});
  CHECK(identical(toy.model.state_dict(), by_hand.model.state_dict()));
  check_values(tensor(history["loss"]), losses, 1e-12);
  check_values(tensor(history["accuracy"]), accuracies, 1e-12);
  check_values(tensor(history["step"]), {7, 14, 21});
  CHECK(history["val_accuracy"].back() == evaluate(by_hand.model, by_hand.validation)["accuracy"]);
  CHECK(!toy.model.is_training());
}

TEST_CASE("the training accuracy of sequences leaves out the ignored labels") {
  // Each of 3 positions has its highest score at the class with its own number.
  const Tensor labels = tensor({0, 1, 0, 2, 2, 2}, {2, 3});
  data::DataLoader loader(data::TensorDataset(broadcast_to(eye(3), {2, 3, 3}), labels),
                          {.batch_size = 2});
  nn::PReLU model;
  optim::SGD sgd(model.parameters());
  Trainer trainer(model, sgd, {.ignore_index = 2, .progress = false});
  check_values(tensor(trainer.fit(loader)["accuracy"]), {2. / 3});
}

TEST_CASE("accumulated batches give the step of one large batch, also when they are uneven") {
  const auto trained = [](int64_t batch_size, int64_t accumulate) {
    Toy toy;
    data::DataLoader loader(quadrants(100), {.batch_size = batch_size});
    optim::SGD sgd(toy.model.parameters(), {.lr = 0.5});
    Trainer trainer(toy.model, sgd, {.epochs = 2, .accumulate = accumulate, .progress = false});
    CHECK(trainer.fit(loader)["step"].back() == 4);
    return toy.model.state_dict();
  };
  const StateDict large = trained(64, 1);
  for (const auto& [name, value] : trained(16, 4)) check_close(value, large.at(name));
}

TEST_CASE("class weights, ignored labels and a step's own weight do not depend on the batching") {
  const Tensor weight = tensor({0.F, 0.3F, 1.F, 7.F});
  const auto loss_of = [&](int kind, const Tensor& scores, const Tensor& labels) -> StepResult {
    if (kind == 0) return {cross_entropy(scores, labels, {.weight = weight}), scores};
    if (kind == 1) return {nll_loss(log_softmax(scores, 1), labels, {.ignore_index = 1}) * 2};
    const Tensor each = index_select(weight, 0, labels);
    const Tensor losses = cross_entropy(scores, labels, {.reduction = Reduction::None});
    return {sum(losses * each) / sum(each), scores, sum(each).item<double>()};
  };
  for (const int kind : {0, 1, 2}) {
    CAPTURE(kind);
    Toy by_hand;
    const data::TensorDataset points = quadrants(41);
    const auto whole_loss = [&] {
      return loss_of(kind, by_hand.model(points.inputs()), points.targets()).loss;
    };
    const Tensor loss = whole_loss();
    loss.backward();
    optim::SGD(by_hand.model.parameters(), {.lr = 0.5}).step();

    Toy toy;
    data::DataLoader pairs(points, {.batch_size = 2});  // Some weigh nothing.
    optim::SGD sgd(toy.model.parameters(), {.lr = 0.5});
    const auto step = [&](const data::Batch& batch) {
      return loss_of(kind, toy.model(batch.input), batch.target);
    };
    Trainer trainer(toy.model, step, sgd, {.accumulate = 21, .progress = false});
    check_values(loss, trainer.fit(pairs)["loss"], 1e-5);
    check_values(whole_loss(), {trainer.evaluate(pairs)["loss"]}, 1e-5);
    const StateDict expected = by_hand.model.state_dict();
    for (const auto& [name, value] : toy.model.state_dict()) check_close(value, expected.at(name));
  }
}

TEST_CASE("regression works with any loss, and with L-BFGS") {
  manual_seed(0);
  const Tensor x = randn({64, 3});
  data::DataLoader loader(data::TensorDataset(x, sum(x * tensor({1.F, -2.F, 3.F}), 1) + 4),
                          {.batch_size = 64});
  const auto lambda = [](const Tensor& y, const Tensor& t) { return mean(pow(y - t, 2)); };
  for (const LossFunction& loss : std::vector<LossFunction>{{}, huber_loss, lambda}) {
    nn::Linear line(3, 1);
    optim::LBFGS lbfgs(line.parameters(), {.line_search_fn = optim::LineSearch::StrongWolfe});
    Trainer trainer(line, lbfgs,
                    {.epochs = 3, .task = Task::Regression, .loss = loss, .progress = false});
    CHECK(trainer.fit(loader)["loss"][0] > 1);
    check_values(line.state_dict().at("weight"), {1, -2, 3}, 1e-3);
    CHECK(trainer.evaluate(loader)["r2"] > 0.9999);
    check_error([&] { Trainer(line, lbfgs).fit(loader); }, {"Task::Regression"});
  }
}

TEST_CASE("a step of one's own trains a model of any signature, without targets") {
  struct Shift : nn::Callable<Shift> {
    Tensor forward(const Tensor& x, double scale) const { return x * scale - offset; }
    Tensor& offset = parameter("offset", zeros({}));
  } model;
  data::DataLoader loader(data::TensorDataset(tensor({1.F, 2.F, 6.F})), {.batch_size = 3});
  optim::SGD sgd(model.parameters(), {.lr = 0.5});
  const auto step = [&](const data::Batch& batch) {
    return StepResult{mean(pow(model(batch.input, 2), 2))};
  };
  const History history = Trainer(model, step, sgd, {.progress = false}).fit(loader);
  check_values(model.offset, {6});
  check_error([&] { history["accuracy"]; }, {"no 'accuracy'", "epoch, step, loss"});
}

TEST_CASE("schedules, early stopping and the best model follow the monitored score") {
  Toy toy;
  optim::ReduceLROnPlateau plateau(toy.adam, {.mode = optim::Mode::Max, .patience = 1});
  const std::vector<double> script = {1, 3, 2, 3, NAN, 9};
  std::vector<StateDict> models;
  const History history = toy.fit({.epochs = 6,
                                   .epoch_schedule = &plateau,
                                   .monitor = "own_f1",
                                   .patience = 3,
                                   .keep_best = true},
                                  [&](Trainer& trainer) {
                                    trainer.on_epoch([&](Scores& scores) {
                                      scores["own_f1"] = script[models.size()];
                                      models.push_back(copy_of(toy.model));
                                    });
                                  });
  check_values(tensor(history["lr"]), {0.02, 0.02, 0.02, 0.02, 0.002}, 1e-12);
  CHECK(identical(toy.model.state_dict(), models[1]));

  Toy other;
  optim::ExponentialLR halving(other.adam, 0.5);
  check_values(tensor(other.fit({.epochs = 3, .epoch_schedule = &halving})["lr"]),
               {0.02, 0.01, 0.005}, 1e-12);
}

TEST_CASE("a callback sees each step, and can stop the run") {
  Toy toy;
  std::vector<int64_t> epochs;
  const History history = toy.fit({.epochs = 5}, [&](Trainer& trainer) {
    trainer.on_step([&](const StepInfo& info) {
      epochs.push_back(info.epoch);
      if (info.step == 9) trainer.stop();
    });
  });
  check_values(tensor(epochs), {1, 1, 1, 1, 1, 1, 1, 2, 2});
  check_values(tensor(history["step"]), {7, 9});
}

TEST_CASE("a layer that was put in eval mode stays in it through validation") {
  Toy toy(true);
  toy.model.named_children()[1].second->eval();
  toy.fit({.epochs = 2});
  check_values(sum(abs(toy.model.state_dict().at("1.running_mean"))), {0});
}

TEST_CASE("options that make no sense are refused") {
  Toy toy;
  optim::ReduceLROnPlateau plateau(toy.adam);
  check_error([&] { toy.fit({.epochs = 0}); }, {"epochs is 0"});
  check_error([&] { toy.fit({.accumulate = -1}); }, {"accumulate is -1"});
  check_error([&] { toy.fit({.resume = true}); }, {"folder"});
  check_error([&] { toy.fit({.step_schedule = &plateau}); }, {"epoch_schedule"});
  check_error([&] { toy.fit({.epoch_schedule = &plateau, .monitor = "val_accuracy"}); },
              {"Mode::Min", "better when higher"});
  check_error([&] { toy.fit({.monitor = "val_acc", .keep_best = true}); },
              {"no 'val_acc'", "val_accuracy"});
  check_error([&] { Trainer(toy.model, toy.adam, {.monitor = "val_f1"}).fit(toy.training); },
              {"needs a validation loader"});
  Toy other;
  check_error([&] { Trainer(toy.model, other.adam).fit(toy.training); }, {"none of the model's"});
  data::DataLoader none(quadrants(3), {.batch_size = 4, .drop_last = true});
  check_error([&] { Trainer(toy.model, toy.adam).fit(none); }, {"no batches"});
}
