// A user's program that touches every layer: it fits a line, saves the model and loads it again.

#include <spool/spool.hpp>

using namespace spool;

int main() {
  const Tensor x = randn({256, 2});
  const Tensor y = matmul(x, tensor<float>({3, -2}, {2, 1})) + 1;
  data::DataLoader loader(data::TensorDataset(x, y), {.batch_size = 8, .shuffle = true});

  nn::Linear model(2, 1);
  optim::SGD sgd(model.parameters(), {.lr = 0.1});
  ProgressBar progress("fit", x.size(0));
  for (const auto& [input, target] : loader) {
    sgd.zero_grad();
    const Tensor error = model(input) - target;
    const Tensor loss = mean(error * error);
    loss.backward();
    sgd.step();
    progress.update(input.size(0), loss.item<double>());
  }
  io::save(model, "line.spool");

  nn::Linear reloaded(2, 1);
  io::load(reloaded, "line.spool");
  const Tensor error = reloaded(x) - y;
  return mean(error * error).item<float>() < 1e-2F ? 0 : 1;
}
