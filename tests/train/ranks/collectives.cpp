#include "train/ranks/support.hpp"

using namespace spool;
using namespace spool::test;
using namespace spool::distributed;

TEST_SUITE_BEGIN("agreeing");

TEST_CASE("all_reduce combines any number of elements of any dtype") {
  const int ranks = world_size();
  for (const int64_t count : {0, 1, 2, 3, 5, 70'001}) {
    const Tensor base = arange(count) % 7;
    for (const DType dtype : {DType::UInt8, DType::Int64, DType::BFloat16, DType::Float32,
                              DType::Float64, DType::Complex64}) {
      const Tensor own = cast(base + rank(), dtype);
      CHECK(identical(all_reduce(own), cast(base * ranks + ranks * (ranks - 1) / 2, dtype)));
      if (dtype == DType::Complex64) continue;
      CHECK(identical(all_reduce(own, ReduceOp::Min), cast(base, dtype)));
      CHECK(identical(all_reduce(own, ReduceOp::Max), cast(base + ranks - 1, dtype)));
    }
  }
  check_same_everywhere(all_reduce(transpose(randn({300, 70}) * (rank() + 0.1), 0, 1)));
}

TEST_CASE("gathering and broadcasting carry shapes, dtypes and names") {
  const std::vector<Tensor> all = all_gather(rank() == 1 ? Tensor() : arange(rank()));
  REQUIRE(std::ssize(all) == world_size());
  for (int i = 0; i < world_size(); ++i) {
    CHECK((i == 1 ? !all[i].defined() : identical(all[i], arange(i))));
  }
  const StateDict state{{"", tensor({true})}, {"b.c", tensor({1.5, 2.5})}};
  const StateDict received = broadcast(rank() == 1 ? state : StateDict{{"x", ones({1})}}, 1);
  REQUIRE(received.size() == 2);
  for (const auto& [name, value] : state) CHECK(identical(received.at(name), value));
}

TEST_CASE("each sample goes to exactly one rank, even if their seeds differ") {
  manual_seed(rank());
  data::DataLoader loader(data::TensorDataset(arange(23), arange(23)),
                          {.batch_size = 7, .shuffle = true});
  shard(loader);
  Tensor seen = zeros({23});
  for (const data::Batch& batch : loader) {
    for (const int64_t index : batch.input.to_vector<int64_t>()) seen.data<float>()[index] += 1;
  }
  CHECK(identical(all_reduce(seen), ones({23})));
}

TEST_CASE("ranks that differ all get an error that says how") {
  const bool is_odd_one = rank() == 1;
  check_error([&] { all_reduce(ones({is_odd_one ? 3 : 2})); },
              {"rank 0 wants the sum of a float32 [2]", "rank 1 wants the sum of a float32 [3]"});
  check_error([&] { is_odd_one ? barrier() : void(broadcast(ones({1}))); },
              {"rank 1 is at a barrier"});

  nn::Linear wide(2, is_odd_one ? 4 : 3);
  check_error([&] { DataParallel{wide}; },
              {"rank 0 has a model whose weight is float32 [3, 2]", "[4, 2]"});
  nn::Sequential layers{nn::Linear(2, 2)};
  is_odd_one ? void(layers.push_back(nn::Tanh())) : void(layers.push_back(nn::ReLU()));
  check_error([&] { DataParallel{layers}; }, {"'1' is a ReLU", "'1' is a Tanh"});

  data::DataLoader loader(data::TensorDataset(ones({is_odd_one ? 5 : 6})));
  check_error([&] { shard(loader); }, {"samples = 6", "samples = 5"});

  nn::Linear model(2, 2);
  DataParallel parallel(model);
  model.bias.set_requires_grad(!is_odd_one);
  check_error([&] { parallel.backward(sum(model(ones({1, 2}))), 1); }, {"frozen parameters"});
}

TEST_SUITE_END();
