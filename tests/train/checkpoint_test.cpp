#include "io/support.hpp"
#include "train/toy.hpp"

using namespace spool;
using namespace spool::test;

namespace {

// Each kind of part that has tensors as large as the model, and one that loads after them all.
struct Parts {
  explicit Parts(int steps, int64_t samples = 4) : loader(data::TensorDataset(ones({samples, 1}))) {
    checkpoint.add("adam", adam).add("average", average).add("best", best).add("model", model);
    checkpoint.add("the_loader", loader);
    for (int step = 0; step < steps; ++step) {
      sum(model(randn({1, kWidth}))).backward();
      adam.step();
      adam.zero_grad();
      average.update();
      best.step(-step);
    }
  }

  static constexpr int64_t kWidth = 1200;
  nn::Linear model{kWidth, kWidth};
  optim::Adam adam{model.parameters()};
  optim::WeightAverage average{model};
  BestModel best{model};
  data::DataLoader loader;
  Checkpoint checkpoint;
};

}  // namespace

TEST_CASE("a checkpoint is saved and loaded without a second copy") {
  const TempFolder folder;
  constexpr int64_t kSlack = 2 << 20;
  constexpr int64_t kModelBytes = 4 * Parts::kWidth * Parts::kWidth;
  const Parts saved(3);
  CHECK(peak_growth([&] { io::save(saved.checkpoint, folder / "a.spool"); }) <= kSlack);
  for (const int steps : {0, 1}) {
    Parts parts(steps);
    const int64_t lacking = steps == 0 ? 3 * kModelBytes : 0;  // Two moments, and the best model.
    CHECK(peak_growth([&] { io::load(parts.checkpoint, folder / "a.spool"); }) <= lacking + kSlack);
    check_same(parts.checkpoint.state_dict(), io::load(folder / "a.spool"));
  }
  const auto read_model = [&] { return Checkpoint::read_part(folder / "a.spool", "model"); };
  CHECK(peak_growth(read_model) <= kModelBytes + kSlack);
  check_same(read_model(), saved.model.state_dict());
}

TEST_CASE("a checkpoint whose last part does not fit changes none of the others") {
  const TempFolder folder;
  for (const int saved_steps : {0, 3}) {
    io::save(Parts(saved_steps, 5).checkpoint, folder / "a.spool");
    for (const int steps : {0, 1}) {
      Parts parts(steps);
      const StateDict before = copy_of(parts.checkpoint);
      check_error([&] { io::load(parts.checkpoint, folder / "a.spool"); }, {"the_loader"});
      check_same(parts.checkpoint.state_dict(), before);
    }
  }
}

TEST_CASE("a checkpoint's tied weights stay tied, and must be equal in the file") {
  const TempFolder folder;
  const auto make = [] { return nn::Sequential{nn::Linear(2, 2), nn::Linear(2, 2)}; };
  const auto tie = [](nn::Sequential& model) {
    model[1].as<nn::Linear>().weight = model[0].as<nn::Linear>().weight;
  };
  nn::Sequential saved = make();
  nn::Sequential model = make();
  tie(model);
  const auto save_and_load = [&] {
    io::save(Checkpoint().add("model", saved), folder / "a.spool");
    io::load(Checkpoint().add("model", model), folder / "a.spool");
  };
  const StateDict before = copy_of(model);
  check_error(save_and_load, {"model.1.weight differs from model.0.weight"});
  check_same(model.state_dict(), before);
  tie(saved);
  save_and_load();
  check_same(model.state_dict(), saved.state_dict());
}
