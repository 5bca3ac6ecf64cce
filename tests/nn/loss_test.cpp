#include <cmath>
#include <numbers>
#include <spool/autograd/grad.hpp>
#include <spool/nn/nn.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

TEST_CASE("cross-entropy of far-apart logits neither overflows nor saturates") {
  const Tensor logits = tensor({-431.0F, 279.0F, 427.0F}).set_requires_grad();
  for (const Tensor& target : {full({}, 0), tensor({1.0F, 0.0F, 0.0F})}) {
    logits.set_grad({});
    const Tensor loss = cross_entropy(logits, target);
    loss.backward();
    check_values(loss, {858});
    check_values(logits.grad(), {-1, 0, 1});
  }
}

TEST_CASE("ignored rows change neither loss nor gradient, whatever they hold") {
  manual_seed(0);
  const Tensor kept = randn({2, 5}).set_requires_grad();
  const Tensor ignored = stack({full({5}, NAN), full({5}, -INFINITY)}).set_requires_grad();
  for (const Tensor& weight : {Tensor(), rand({5})}) {
    const CrossEntropyOptions options{.weight = weight, .label_smoothing = 0.2};
    const Tensor all = cross_entropy(concat({ignored, kept}), tensor({-100, -100, 1, 4}), options);
    const Tensor alone = cross_entropy(kept, tensor({1, 4}), options);
    check_close(all, alone);
    const std::vector<Tensor> gradients = grad({all}, {kept, ignored});
    check_close(gradients[0], grad(alone, kept));
    check_close(gradients[1], zeros({2, 5}));
  }
}

TEST_CASE("a class that is masked out costs nothing") {
  const Tensor logits = tensor({0.0F, -INFINITY, 0.0F}).set_requires_grad();
  const Tensor loss = cross_entropy(logits, full({}, 0));
  check_values(loss, {std::numbers::ln2});
  check_values(grad(loss, logits), {-0.5, 0, 0.5});
}

TEST_CASE("binary cross-entropy is finite at certainty, and keeps the digits of tiny losses") {
  const Tensor targets = tensor({1, 0, 0, 1});
  check_values(
      binary_cross_entropy(tensor({0.0F, 1.0F, 0.0F, 1.0F}), targets, {{}, Reduction::None}),
      {100, 100, 0, 0});
  const Tensor losses = binary_cross_entropy_with_logits(tensor({-1e4F, 1e4F, -30.0F, 30.0F}),
                                                         targets, {{}, Reduction::None});
  check_values(losses / tensor({1e4, 1e4, std::exp(-30), std::exp(-30)}), {1, 1, 1, 1});
}

TEST_CASE("CTC keeps its accuracy over a long input, on any number of threads") {
  manual_seed(0);
  const Tensor log_probs = log_softmax(randn({1500, 3, 20}), 2).set_requires_grad();
  const Tensor targets = randint(1, 20, {3, 100});
  const auto slopes = [&] {
    const CTCOptions summed{.reduction = Reduction::Sum};
    return grad(ctc_loss(log_probs, targets, full({3}, 1500), full({3}, 100), summed), log_probs);
  };
  const Tensor expected = slopes();
  check_close(sum(expected, 2), -ones({1500, 3}));  // Each alignment takes one class per frame.
  with_threads(3, [&] { CHECK(identical(slopes(), expected)); });
}

TEST_CASE("CTC takes one sample, no frames and targets that cannot be spelled") {
  const Tensor uniform = full({2, 2}, std::log(0.5)).set_requires_grad();
  const auto loss = [&](const Tensor& target, int frames, bool zero_infinity = false) {
    return ctc_loss(uniform, target, full({}, frames), full({}, target.numel()),
                    {.zero_infinity = zero_infinity});
  };
  check_values(loss(tensor({1}), 2), {-std::log(0.75)});
  check_values(loss(arange(0), 0), {0});
  check_values(loss(tensor({1}), 0), {INFINITY});
  check_values(loss(tensor({1, 1}), 2), {INFINITY});
  check_values(loss(tensor({1, 1}), 2, true), {0});
  check_values(grad(loss(tensor({1, 1}), 2, true), uniform), {0, 0, 0, 0});
}

TEST_CASE("each module, and its clone, is its function") {
  manual_seed(0);
  const Tensor x = rand({4, 3});
  const Tensor y = rand({4, 3});
  const Tensor classes = tensor({0, 2, 1, 1});
  const Tensor signs = 2 * randint(0, 2, {4, 3}) - 1;
  const Tensor weight = rand({3});
  const auto same = [](auto module, const auto& function, const auto&... inputs) {
    CHECK(identical(nn::clone(module)(inputs...), function(inputs..., module.options())));
    CHECK(module(inputs...).dim() > 0);  // So the options arrived.
  };
  constexpr Reduction kNone = Reduction::None;
  same(nn::CrossEntropyLoss({weight, 2, kNone, 0.1}), cross_entropy, x, classes);
  same(nn::NLLLoss({weight, 2, kNone}), nll_loss, x, classes);
  same(nn::BCELoss({weight, kNone}), binary_cross_entropy, x, y);
  same(nn::BCEWithLogitsLoss({{}, kNone, weight}), binary_cross_entropy_with_logits, x, y);
  same(nn::MSELoss({.reduction = kNone}), mse_loss, x, y);
  same(nn::L1Loss({.reduction = kNone}), l1_loss, x, y);
  same(nn::HuberLoss({kNone, 0.1}), huber_loss, x, y);
  same(nn::SmoothL1Loss({kNone, 0.1}), smooth_l1_loss, x, y);
  same(nn::KLDivLoss({kNone, true}), kl_div, x, y);
  same(nn::HingeLoss({2, kNone}), hinge_loss, x, signs);
  same(nn::HingeEmbeddingLoss({2, kNone}), hinge_embedding_loss, x, signs);
  same(nn::CosineEmbeddingLoss({0.5, kNone}), cosine_embedding_loss, x, y, select(signs, 1, 0));
  same(nn::TripletMarginLoss({.reduction = kNone}), triplet_margin_loss, x, y, x * y);
  same(nn::CTCLoss({2, kNone}), ctc_loss, unsqueeze(x, 1), arange(2), tensor({4}), tensor({2}));
  check_close(nn::MSELoss()(x, y), mean(square(x - y)));
}

TEST_CASE("a module's weights are buffers of its own") {
  const Tensor given = ones({2});
  nn::BCEWithLogitsLoss loss({.weight = given, .pos_weight = given});
  loss.to(DType::Float64);
  loss.load_state_dict({{"weight", full({2}, 2.0)}, {"pos_weight", full({2}, 3.0)}});
  check_values(loss(zeros({2}), ones({2})), {6 * std::numbers::ln2});
  CHECK(identical(given, ones({2})));
  CHECK(loss.parameters().empty());
  CHECK(nn::CrossEntropyLoss().state_dict().empty());
}

TEST_CASE("a bad option of a loss is an error at construction") {
  check_error([] { nn::CrossEntropyLoss({.label_smoothing = 1.5}); },
              {"CrossEntropyLoss", "label_smoothing is 1.5"});
  check_error([] { nn::NLLLoss({.weight = ones({2, 2})}); }, {"NLLLoss", "[2, 2]"});
  check_error([] { nn::HuberLoss({.delta = 0}); }, {"HuberLoss", "delta"});
  check_error([] { nn::SmoothL1Loss({.beta = -1}); }, {"SmoothL1Loss", "beta"});
  check_error([] { nn::HingeLoss({.margin = NAN}); }, {"HingeLoss", "margin"});
  check_error([] { nn::TripletMarginLoss({.p = -1}); }, {"TripletMarginLoss", "p is -1"});
  check_error([] { nn::CTCLoss({.blank = -1}); }, {"CTCLoss", "blank"});
}
