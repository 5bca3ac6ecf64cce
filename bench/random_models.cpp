#include "random_models.hpp"

#include <cmath>
#include <random>
#include <spool/nn/nn.hpp>
#include <spool/ops/ops.hpp>

namespace spool::bench {
namespace {

// Forward multiply-adds. Larger models are drawn again, so that a step takes well under a second.
constexpr double kMostWork = 6e9;
constexpr int64_t kMostActivations = 30'000'000;

// An LSTM or GRU as a layer, from [N, T, in] to [N, T, out].
template <class Recurrent>
struct OverTime : nn::Layer {
  OverTime(int64_t in, int64_t out)
      : body(child("body", Recurrent(in, out, {.batch_first = true}))) {}
  Tensor forward(const Tensor& x) override { return body(x).output; }

  Recurrent& body;
};

class Draft {
 public:
  explicit Draft(std::mt19937_64& bits) : bits_(bits) {}

  bool fits() const { return work_ <= kMostWork && activations_ <= kMostActivations; }

  Workload finish() {
    const int64_t classes = size(2, 100);
    add_linear(classes);
    const auto make_model = [steps = steps_] {
      auto model = std::make_unique<nn::Sequential>();
      for (const auto& step : steps) step(*model);
      return model;
    };
    return {recipe_, make_model, input_, classes};
  }

  void perceptron() {
    start({size(1, 512), size(4, 2048)});
    for (int64_t depth = pick(1, 4); depth > 0; --depth) {
      add_linear(size(8, 2048));
      add_activation();
    }
  }

  void convolutional() {
    const int64_t side = size(12, 224);
    start({size(1, 512), pick(0, 1) == 0 ? 1 : 3, side, side + pick(0, 3)});
    const bool normalize = pick(0, 1) == 0;
    for (int64_t depth = pick(2, 6); depth > 0; --depth) {
      add_convolution();
      if (normalize && shape_.erased(1).product() > 1) {
        add("batch_norm", {shape_[1]}, [c = shape_[1]] { return nn::BatchNorm2d(c); });
      }
      add_activation();
      if (shape_[2] >= 8 && pick(0, 2) == 0) {
        shape_ = {shape_[0], shape_[1], shape_[2] / 2, shape_[3] / 2};
        add("max_pool", {2}, [] { return nn::MaxPool2d(2); });
      }
    }
    shape_ = shape_.slice(0, 2);
    add("global_pool", {}, [] { return nn::Sequential(nn::AdaptiveAvgPool2d(1), nn::Flatten()); });
  }

  void recurrent() {
    start({size(1, 512), size(4, 1024), size(4, 256)});
    for (int64_t depth = pick(1, 2); depth > 0; --depth) {
      const int64_t out = size(16, 512);
      const int64_t in = std::exchange(shape_.back(), out);
      if (pick(0, 1) == 0) {
        add("lstm", {in, out}, [=] { return OverTime<nn::LSTM>(in, out); }, 4 * (in + out));
      } else {
        add("gru", {in, out}, [=] { return OverTime<nn::GRU>(in, out); }, 3 * (in + out));
      }
    }
    average_over_time();
  }

  void transformer() {
    const int64_t heads = pick(1, 8);
    const int64_t width = heads * size(8, 64);
    const int64_t hidden = width * pick(1, 4);
    start({size(1, 512), size(4, 1024), width});
    const auto make = [=] {
      return nn::TransformerEncoderLayer(
          width, heads, {.dim_feedforward = hidden, .dropout = 0, .batch_first = true});
    };
    for (int64_t depth = pick(1, 3); depth > 0; --depth) {
      add("encoder", {width, heads, hidden}, make, 4 * width + 2 * hidden + 2 * shape_[1]);
    }
    average_over_time();
  }

 private:
  int64_t pick(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits_() % (high - low + 1));
  }
  // Uniform in the logarithm, so that small and large sizes are as likely.
  int64_t size(double low, double high) {
    return std::llround(low * std::pow(high / low, static_cast<double>(bits_()) * 0x1p-64));
  }

  void write(const std::string& word, const Dims& numbers) {
    recipe_ += (recipe_.empty() ? "" : " ") + word;
    for (const int64_t number : numbers) recipe_.append(",").append(std::to_string(number));
  }
  void start(const Shape& input) {
    input_ = shape_ = input;
    write("input", input);
  }
  // Adds a layer that gives shape_, at `work_each` multiply-adds per element.
  template <class Make>
  void add(const std::string& word, const Dims& numbers, Make make, int64_t work_each = 1) {
    write(word, numbers);
    steps_.emplace_back([make](nn::Sequential& model) { model.push_back(make()); });
    work_ += static_cast<double>(shape_.product()) * static_cast<double>(work_each);
    activations_ += shape_.product();
  }

  void average_over_time() {
    shape_ = shape_.erased(1);
    add("mean", {}, [] { return nn::Lambda([](const Tensor& x) { return mean(x, 1); }); });
  }

  void add_activation() {
    if (pick(0, 3) == 0) return add("tanh", {}, [] { return nn::Tanh(); });
    add("relu", {}, [] { return nn::ReLU(); });
  }

  void add_linear(int64_t out) {
    const int64_t in = std::exchange(shape_.back(), out);
    add("linear", {in, out}, [=] { return nn::Linear(in, out); }, in);
  }

  void add_convolution() {
    const int64_t in = shape_[1];
    const int64_t kernel = pick(0, 1) == 0 ? 3 : pick(1, 7);
    const int64_t stride = shape_[2] >= 8 && pick(0, 2) == 0 ? pick(2, 3) : 1;
    const int64_t padding = shape_[2] < 2 * kernel || pick(0, 1) == 0 ? kernel / 2 : 0;
    int64_t groups = in > 3 && pick(0, 3) == 0 ? pick(2, 8) : 1;
    if (in % groups != 0) groups = in;
    int64_t out = size(8, 384);
    if (pick(0, 1) == 0) out = (out + 15) / 16 * 16;
    out = groups == in && in > 1 ? in : (out + groups - 1) / groups * groups;
    shape_[1] = out;
    for (const int axis : {2, 3}) shape_[axis] = (shape_[axis] + 2 * padding - kernel) / stride + 1;
    const auto make = [=] {
      return nn::Conv2d(in, out, kernel, {.stride = stride, .padding = padding, .groups = groups});
    };
    add("conv", {in, out, kernel, stride, padding, groups}, make, in / groups * kernel * kernel);
  }

  std::mt19937_64& bits_;
  std::string recipe_;
  std::vector<std::function<void(nn::Sequential&)>> steps_;
  Shape input_, shape_;
  double work_ = 0;
  int64_t activations_ = 0;
};

}  // namespace

Workload random_workload(std::uint64_t seed) {
  std::mt19937_64 bits(seed);
  const std::array kinds{&Draft::perceptron,    &Draft::convolutional, &Draft::convolutional,
                         &Draft::convolutional, &Draft::recurrent,     &Draft::transformer};
  const auto kind = kinds[bits() % kinds.size()];
  while (true) {
    Draft draft(bits);
    (draft.*kind)();
    if (draft.fits()) return draft.finish();
  }
}

}  // namespace spool::bench
