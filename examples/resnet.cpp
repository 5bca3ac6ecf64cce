// Trains ResNet-20 (He et al., 2016) on Fashion-MNIST, with the usual aids against overfitting.
// residual_models.hpp has the model.

#include <print>

#include "mnist_data.hpp"
#include "program.hpp"
#include "residual_models.hpp"

using namespace spool;

namespace {

// 1. Augmentation. A garment is the same when it is mirrored or moved by a pixel, so each epoch can
// show the model other versions of the pictures [N, 1, H, W].
Tensor jittered(const Tensor& pictures) {
  const int64_t count = pictures.size(0);
  const Tensor framed = pad(pictures, {1, 1, 1, 1});
  const Tensor corners = randint(0, 3, {count, 2});
  std::vector<Tensor> crops;
  for (int64_t i = 0; i < count; ++i) {
    const auto top = corners.at<int64_t>(i, 0);
    const auto left = corners.at<int64_t>(i, 1);
    const Tensor rows = slice(framed[i], 1, top, top + pictures.size(2));
    crops.push_back(slice(rows, 2, left, left + pictures.size(3)));
  }
  const Tensor moved = stack(crops);
  return where(rand({count, 1, 1, 1}) < 0.5, flip(moved, 3), moved);
}

// 2. Training. Batch norm bears a high peak rate, weight decay keeps the weights small, and label
// smoothing keeps the model from growing too sure of the training set.
void train(nn::Layer& model, const data::TensorDataset& set, int epochs, int batch_size) {
  data::DataLoader loader(set, {.batch_size = batch_size, .shuffle = true});
  optim::SGD sgd(model.parameters(), {.momentum = 0.9, .weight_decay = 5e-4, .nesterov = true});
  optim::OneCycleLR schedule(sgd, 0.2, epochs * loader.size(),
                             {.pct_start = 0.2, .anneal_strategy = optim::Anneal::Linear});
  // A step of our own changes the pictures on their way to the model.
  const auto step = [&](const data::Batch& batch) {
    const Tensor scores = model(jittered(batch.input));
    return StepResult{cross_entropy(scores, batch.target, {.label_smoothing = 0.1}), scores};
  };
  Trainer(model, step, sgd, {.epochs = epochs, .step_schedule = &schedule}).fit(loader);
}

}  // namespace

int main(int argc, char** argv) {
  std::string folder = mnist::kFashionFolder;
  int epochs = 10;
  example::Program program("resnet", "Trains a residual network to classify pictures.");
  program.add_option("--data", folder, "A folder of MNIST-style IDX files")->type_name("DIR");
  program.add_count("--epochs", epochs, "Passes over the training set");
  return program.run(argc, argv, [&] {
    const data::TensorDataset train_set = mnist::read(folder, data::Split::Train, program.quick);
    const data::TensorDataset test_set = mnist::read(folder, data::Split::Test, program.quick);
    const mnist::Sizes sizes = mnist::sizes_of(train_set);
    mnist::require_fit(sizes, test_set);

    // 3. A function is a layer too. This one turns bytes into brightness between 0 and 1.
    nn::Sequential model{[](const Tensor& pixels) { return pixels / 255; },
                         vision::resnet20(1, sizes.classes)};
    train(model, train_set, epochs, program.quick ? 32 : 128);
    std::println("test accuracy: {:.4f}", mnist::accuracy(model, test_set));
  });
}
