// A variational autoencoder (Kingma and Welling, 2014). It learns to squeeze pictures into short
// codes that look like Gaussian noise, and to draw them again. Fresh noise then draws new pictures.

#include <print>

#include "mnist_data.hpp"
#include "program.hpp"

using namespace spool;

namespace {

constexpr int64_t kCodeSize = 16;

// 1. The encoder halves a picture's sides twice, and gives a mean and a log-variance for each
// number of its code.
nn::Sequential make_encoder(int64_t height, int64_t width) {
  return nn::Sequential{nn::Conv2d(1, 32, 4, {.stride = 2, .padding = 1}),
                        nn::ReLU(),
                        nn::Conv2d(32, 64, 4, {.stride = 2, .padding = 1}),
                        nn::ReLU(),
                        nn::Flatten(),
                        nn::Linear(64 * (height / 4) * (width / 4), 2 * kCodeSize)};
}

// 2. The decoder is its mirror image, from a code to a logit for each pixel.
nn::Sequential make_decoder(int64_t height, int64_t width) {
  return nn::Sequential{nn::Linear(kCodeSize, 64 * (height / 4) * (width / 4)),
                        nn::ReLU(),
                        nn::Unflatten(1, {64, height / 4, width / 4}),
                        nn::ConvTranspose2d(64, 32, 4, {.stride = 2, .padding = 1}),
                        nn::ReLU(),
                        nn::ConvTranspose2d(32, 1, 4, {.stride = 2, .padding = 1})};
}

// 3. The loss has two parts, in nats per picture: how badly it is drawn again, and how far its code
// is from standard noise. Writing the code as mean + deviation * noise lets gradients through.
struct Autoencoder : nn::Module {
  Autoencoder(int64_t height, int64_t width)
      : encoder(child("encoder", make_encoder(height, width))),
        decoder(child("decoder", make_decoder(height, width))) {}

  Tensor loss(const Tensor& pictures) {
    const std::vector<Tensor> halves = split(encoder(pictures), kCodeSize, 1);
    const Tensor& centre = halves[0];
    const Tensor& log_variance = halves[1];
    const Tensor code = centre + exp(log_variance / 2) * randn_like(centre);
    const Tensor redrawing = binary_cross_entropy_with_logits(decoder(code), pictures,
                                                              {.reduction = Reduction::BatchMean});
    const Tensor divergence =
        mean(sum(square(centre) + exp(log_variance) - log_variance - 1, 1)) / 2;
    return redrawing + divergence;
  }

  nn::Sequential& encoder;
  nn::Sequential& decoder;
};

// 4. Training needs no labels.
void train(Autoencoder& model, const data::TensorDataset& set, int epochs) {
  data::DataLoader loader(set, {.batch_size = 64, .shuffle = true});
  optim::Adam adam(model.parameters());
  optim::OneCycleLR schedule(adam, 3e-3, epochs * loader.size());
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    ProgressBar progress(mnist::epoch_label(epoch, epochs), set.size());
    for (const data::Batch& batch : loader) {
      adam.zero_grad();
      const Tensor loss = model.loss(batch.input / 255);
      loss.backward();
      adam.step();
      schedule.step();
      progress.update(batch.input.size(0), loss.item<double>());
    }
  }
}

// 5. Sampling: decode noise, and lay the pictures out as one sheet of `side` by `side`.
Tensor sample_sheet(Autoencoder& model, int64_t side) {
  const NoGrad no_grad;
  const Tensor pictures = sigmoid(model.decoder(randn({side * side, kCodeSize})));
  const Tensor grid = reshape(pictures, {side, side, pictures.size(2), pictures.size(3)});
  const Tensor sheet = reshape(transpose(grid, 1, 2), {1, side * pictures.size(2), -1});
  return cast(round(sheet * 255), DType::UInt8);
}

}  // namespace

int main(int argc, char** argv) {
  std::string folder = mnist::kFashionFolder;
  std::filesystem::path out = ".";
  int epochs = 3;
  example::Program program("autoencoder", "Trains a convolutional VAE and draws new pictures.");
  program.add_option("--data", folder, "A folder of MNIST-style IDX files")->type_name("DIR");
  program.add_option("--out", out, "Where to write samples.png")->type_name("DIR");
  program.add_count("--epochs", epochs, "Passes over the training set");
  return program.run(argc, argv, [&] {
    const data::TensorDataset set = mnist::read(folder, data::Split::Train, program.quick);
    const mnist::Sizes sizes = mnist::sizes_of(set);
    if (sizes.height % 4 != 0 || sizes.width % 4 != 0) {
      throw Error("the sides must be multiples of 4, but the set has " + describe(sizes));
    }
    std::filesystem::create_directories(out);
    Autoencoder model(sizes.height, sizes.width);
    train(model, set, epochs);
    data::write_png(sample_sheet(model, 10), out / "samples.png");
    std::println("wrote {}", (out / "samples.png").string());
  });
}
