#include <nn/models.hpp>
#include <spool/optim/sgd.hpp>
#include <support/checks.hpp>

namespace spool::test {
namespace {

using namespace models;

struct Scaled : nn::Layer {
  explicit Scaled(double scale = 1) : scale(scale) {}
  Tensor forward(const Tensor& x) override { return scale * fc(x); }
  nn::Linear& fc = child("fc", nn::Linear(2, 2));
  double scale;
};

TEST_CASE("a clone is equal and independent") {
  Net net;
  net.encoder[0].set_requires_grad(false);
  net.encoder.eval();
  net.to(DType::Float64);
  const Tensor x = randn({20, 2}, {.dtype = DType::Float64});

  manual_seed(1);
  Net copy = nn::clone(net);
  const Tensor from_copy = copy(x);
  manual_seed(1);
  CHECK(identical(from_copy, net(x)));
  CHECK(copy.is_training());
  CHECK_FALSE(copy.encoder[2].is_training());
  CHECK_FALSE(copy.parameters()[0].requires_grad());

  sum(from_copy).backward();
  optim::SGD(copy.parameters(), {.lr = 1}).step();
  CHECK_FALSE(net.parameters()[1].grad().defined());
  check_values(net.encoder.at<Block>(2).gain, {2});
  CHECK(copy.encoder.at<Block>(2).gain.item<double>() != 2);
}

TEST_CASE("a clone keeps options, functions and ties") {
  nn::Sequential net(nn::Linear(2, 2), nn::Dropout(0), nn::Linear(2, 2), Tied(),
                     [](const Tensor& x) { return 3 * x; });
  net.at<nn::Linear>(2).bias = net.at<nn::Linear>(0).bias;
  nn::Sequential copy = nn::clone(net);
  const Tensor x = randn({20, 2});
  CHECK(identical(copy(x), net(x)));
  CHECK(names_of(copy.named_parameters()) == names_of(net.named_parameters()));
  CHECK_FALSE(copy.at<nn::Linear>(2).bias.is_same(net.at<nn::Linear>(2).bias));
}

TEST_CASE("a clone never guesses a constructor's arguments") {
  Scaled scaled(3);
  check_error([&] { nn::clone(scaled); }, {"clone", "Scaled", "arguments"});
  CHECK(identical(nn::clone(scaled, 3)(ones({2})), scaled(ones({2}))));

  Net grown;
  grown.encoder.push_back(nn::ReLU());
  check_error([&] { nn::clone(grown); }, {"clone", "other layers"});
}

}  // namespace
}  // namespace spool::test
