// Learns which points lie inside a circle, saves the model, loads it again and tests it.

#include <iostream>
#include <spool/spool.hpp>

using namespace spool;

namespace {

nn::Sequential make_model() {
  return nn::Sequential{nn::Linear(2, 32), nn::ReLU(), nn::Linear(32, 2)};
}

data::DataLoader make_batches(int64_t count) {
  const Tensor points = randn({count, 2});
  const Tensor labels = cast(sum(points * points, 1) < 1, DType::Int64);
  return data::DataLoader(data::TensorDataset(points, labels), {.batch_size = 64, .shuffle = true});
}

}  // namespace

int main() {
  manual_seed(0);
  data::DataLoader train_batches = make_batches(4096);
  data::DataLoader test_batches = make_batches(1024);

  nn::Sequential model = make_model();
  optim::Adam adam(model.parameters(), {.lr = 1e-2});
  Trainer(model, adam, {.epochs = 5}).fit(train_batches);
  io::save(model, "circle.spool");

  nn::Sequential reloaded = make_model();
  io::load(reloaded, "circle.spool");
  std::cout << "test accuracy: " << evaluate(reloaded, test_batches)["accuracy"] << '\n';
}
