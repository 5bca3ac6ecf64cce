// Each rank also trains a twin by itself on the whole batches, which is what to expect.

#include "train/ranks/support.hpp"

using namespace spool;
using namespace spool::test;
using namespace spool::distributed;

namespace {

void check_gradients(const nn::Module& model, const nn::Module& twin, double tolerance) {
  const std::vector<Tensor> expected = twin.parameters();
  auto next = expected.begin();
  for (const Tensor& parameter : model.parameters()) {
    const Tensor wanted = (*next++).grad();
    check_same_everywhere(parameter.grad());
    REQUIRE(parameter.grad().defined() == wanted.defined());
    if (wanted.defined()) CHECK(max(abs(parameter.grad() - wanted)).item<double>() <= tolerance);
  }
}

// Takes `steps` of `accumulate` batches each, with clipping, beside one process.
void check_training(DType dtype, bool batch_norm, int steps, int accumulate, double tolerance) {
  nn::Sequential twin = small_cnn(dtype, batch_norm);
  nn::Sequential model = small_cnn(dtype, batch_norm, 1 + rank());
  data::DataLoader whole = small_images(dtype);
  data::DataLoader shares = small_images(dtype);
  shard(shares);
  DataParallel parallel(model, {.sync_batch_norm = batch_norm});
  optim::Adam adams[] = {optim::Adam(model.parameters()), optim::Adam(twin.parameters())};

  for (int batches = 0; batches < steps * accumulate;) {
    auto all = whole.begin();
    for (const auto& [input, target] : shares) {
      const Tensor expected = cross_entropy(twin(all->input), all->target);
      expected.backward();
      ++all;
      const Tensor loss = cross_entropy(model(input), target);
      ++batches;
      // Of three batches, the first is exchanged at once and the second only with the third.
      const bool waits = accumulate == 3 && batches % 3 == 2;
      const auto samples = static_cast<double>(input.size(0));
      const double mean =
          waits ? parallel.accumulate(loss, samples) : parallel.backward(loss, samples);
      CHECK(std::abs(mean - expected.item<double>()) <= tolerance);
      if (batches % accumulate != 0) continue;
      if (batches == accumulate) check_gradients(model, twin, tolerance);
      for (optim::Adam& adam : adams) {
        optim::clip_grad_norm(adam.parameters(), 0.5);
        adam.step();
        adam.zero_grad();
      }
      if (dtype == DType::Float32) return;
    }
  }
  check_follows(model, twin, tolerance);
}

struct Experts : nn::Module {
  Tensor& nobodys = parameter("nobodys", ones({20'000}));
  Tensor& firsts = parameter("firsts", ones({20'000}));
  Tensor& shared = parameter("shared", ones({3}, DType::Float64));
  Tensor& lasts = parameter("lasts", transpose(ones({2, 3}, DType::BFloat16), 0, 1));
  Tensor& frozen = parameter("frozen", ones({1}));

  Experts() { frozen.set_requires_grad(false); }
  Tensor loss_of(int rank) const {
    Tensor loss = sum(shared * shared * frozen) * (rank + 1);
    if (rank == 0) loss = loss + sum(firsts);
    if (rank == world_size() - 1) loss = loss + sum(lasts * arange(2));
    return loss;
  }
};

}  // namespace

TEST_SUITE_BEGIN("agreeing");

TEST_CASE("the first float32 gradients are those of one process") {
  for (const bool batch_norm : {false, true}) {
    check_training(DType::Float32, batch_norm, 1, 1, 1e-5);
  }
}

TEST_CASE("float64 weights after 20 steps are those of one process") {
  for (const bool batch_norm : {false, true}) {
    check_training(DType::Float64, batch_norm, 20, 1, 1e-9);
  }
}

TEST_CASE("accumulated gradients are those of one process") {
  check_training(DType::Float64, true, 4, 3, 1e-9);
}

TEST_CASE("a parameter gets a gradient if any rank has used it") {
  Experts model;
  const Experts twin;
  const Tensor outside = leaf({2});
  const Tensor input = leaf({3});
  DataParallel parallel(model, {.other_parameters = {outside, model.shared}});
  for (const Experts* each : {&std::as_const(model), &twin}) {
    register_hook(each->shared, [](const Tensor& grad) { return grad * 2; });
  }
  parallel.backward(model.loss_of(rank()) + outside * rank() + input, 1);
  for (int each = 0; each < world_size(); ++each) (twin.loss_of(each) / world_size()).backward();
  check_gradients(model, twin, 1e-6);
  CHECK(!model.nobodys.grad().defined());
  check_values(outside.grad(), {(world_size() - 1) / 2.0});
  check_values(input.grad(), {1.0 / world_size()});
}

TEST_CASE("a rank without samples needs no loss") {
  nn::Linear model(1, 1);
  DataParallel parallel(model);
  const bool has_samples = rank() == 1;
  parallel.backward(has_samples ? sum(model(full({1, 1}, 5.0))) : Tensor(), has_samples ? 1 : 0);
  check_values(model.weight.grad(), {5});
}

TEST_CASE("without shared statistics, all ranks keep rank 0's") {
  nn::BatchNorm1d model(1, {.momentum = 1});
  DataParallel parallel(model);
  parallel.backward(sum(model(tensor<float>({1, 3}, {2, 1}) + rank())), 2);
  check_values(model.running_mean, {2});
}

TEST_CASE("shared statistics survive checkpoint(), and end with the DataParallel") {
  nn::Sequential twin = small_cnn(DType::Float64, true);
  nn::Sequential model = small_cnn(DType::Float64, true);
  const Tensor x = cast(randn({world_size(), 1, 2, 6, 6}), DType::Float64);
  {
    DataParallel parallel(model, {.sync_batch_norm = true});
    const Tensor y = checkpoint([&](const Tensor& input) { return model(input); }, x[rank()]);
    parallel.backward(mean(y * y), 1);
  }
  mean(pow(twin(flatten(x, 0, 1)), 2)).backward();
  check_gradients(model, twin, 1e-9);
  check_follows(model, twin, 1e-9);
  if (rank() == 0) model(x[0]);
}

TEST_CASE("ranks draw their own dropout masks, and the same numbers afterwards") {
  nn::Linear model(1, 1);
  {
    DataParallel parallel(model);
    std::vector<Tensor> masks;
    for (int step = 0; step < 2; ++step) {
      if (rank() == 1) rand({1});
      for (const Tensor& mask : all_gather(dropout(ones({200})))) masks.push_back(mask);
      parallel.backward(sum(model.bias), 1);
    }
    for (std::size_t i = 0; i < masks.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) CHECK(!identical(masks[i], masks[j]));
    }
  }
  check_same_everywhere(rand({5}));
}

TEST_CASE("a gradient that two parameters share is summed once for each") {
  nn::Sequential pair{nn::Linear(200, 200, {.bias = false}), nn::Linear(200, 200, {.bias = false})};
  DataParallel parallel(pair);
  const Tensors both = pair.parameters();
  parallel.backward(sum((both[0] + both[1]) * (ones({200, 200}) * (rank() + 1))), 1);
  for (const Tensor& each : both)
    check_close(each.grad(), ones({200, 200}) * (world_size() + 1) / 2);
}

TEST_SUITE_END();
