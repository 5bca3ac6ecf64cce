// Loading files into modules and optimizers, in each format.

#include <spool/io/io.hpp>
#include <spool/nn/nn.hpp>
#include <spool/optim/optim.hpp>

#include "io/support.hpp"

using namespace spool;
using namespace spool::test;

namespace {

using Names = std::vector<std::string>;

nn::Sequential classifier(int64_t classes = 3) {
  return nn::Sequential{nn::Conv2d(2, 4, 3), nn::BatchNorm2d(4), nn::Flatten(),
                        nn::Linear(4, classes)};
}

nn::Sequential tied(int64_t width = 2) {
  nn::Sequential model{nn::Linear(width, width, {.bias = false}),
                       nn::Linear(width, width, {.bias = false}), nn::BatchNorm1d(width)};
  model[1].as<nn::Linear>().weight = model[0].as<nn::Linear>().weight;
  return model;
}

StateDict snapshot(const auto& object) {
  StateDict state = object.state_dict();
  for (auto& [name, value] : state) value = clone(value);
  return state;
}

void for_each_format(const std::function<void(const std::filesystem::path&)>& body) {
  const TempFolder folder;
  for (const std::string name : kStateFiles) {
    CAPTURE(name);
    body(folder / name);
  }
}

}  // namespace

TEST_CASE("a reloaded model with batch norm gives identical outputs in eval mode") {
  for_each_format([](const auto& path) {
    nn::Sequential model = classifier();
    const Tensor x = randn({5, 2, 3, 3});
    model(x);
    io::save(model, path);
    nn::Sequential reloaded = classifier();
    io::load(reloaded, path);
    check_same(reloaded.state_dict(), model.state_dict());
    model.eval();
    reloaded.eval();
    CHECK(identical(reloaded(x), model(x)));

    reloaded.to(DType::Float64);
    io::load(reloaded, path);
    model.to(DType::Float64);
    check_same(reloaded.state_dict(), model.state_dict());
  });
}

TEST_CASE("a file that does not fit lists every mismatch, and changes nothing") {
  for_each_format([](const auto& path) {
    StateDict state = classifier(5).state_dict();
    state["extra"] = ones({1});
    state["1.running_var"] = ones({4}, DType::Int64);
    state.erase("0.bias");
    io::save(state, path);
    nn::Sequential model = classifier();
    const StateDict before = snapshot(model);
    check_error([&] { io::load(model, path); },
                {path.c_str(), "0.bias is missing", "extra is unexpected",
                 "3.weight is float32 [5, 4]", "3.bias", "1.running_var is int64"});
    check_same(model.state_dict(), before);
  });
}

TEST_CASE("a partial load is explicit, and reports what it left out") {
  for_each_format([](const auto& path) {
    StateDict state = classifier(5).state_dict();
    state["extra"] = ones({1});
    state.erase("0.bias");
    io::save(state, path);
    nn::Sequential model = classifier();
    StateDict expected = snapshot(model);
    check_error([&] { io::load(model, path, {.strict = false}); }, {"3.weight"});
    check_error([&] { io::load(model, path, {.ignore_mismatched_sizes = true}); }, {"0.bias"});

    const io::Skipped skipped =
        io::load(model, path, {.strict = false, .ignore_mismatched_sizes = true});
    CHECK(skipped.missing_keys == Names{"0.bias"});
    CHECK(skipped.unexpected_keys == Names{"extra"});
    CHECK(skipped.mismatched_keys == Names{"3.bias", "3.weight"});
    expected["0.weight"] = state.at("0.weight");
    check_same(model.state_dict(), expected);

    io::save({{"module.0.weight", state.at("0.weight")}}, path);
    check_error([&] { io::load(model, path, {.strict = false}); }, {"none of its 1 tensors"});
  });
}

TEST_CASE("damage to any byte leaves the model as it was, or does no harm") {
  const TempFolder folder;
  const nn::Sequential saved{nn::Linear(1, 2)};
  for (const std::string name : {"a.spool", "a.npz"}) {
    io::save(saved, folder / name);
    const std::string good = read_file(folder / name);
    for (std::size_t at = 0; at < good.size(); ++at) {
      std::string bad = good;
      bad[at] = static_cast<char>(bad[at] ^ 0x10);
      std::filesystem::remove(folder / name);
      write_file(folder / name, bad);
      nn::Sequential model{nn::Linear(1, 2)};
      StateDict expected = snapshot(model);
      try {
        io::load(model, folder / name);
        CHECK(name != "a.spool");
        expected = saved.state_dict();
      } catch (const Error& error) {
        CHECK(!std::string_view(error.what()).contains("partly"));
      }
      check_same(model.state_dict(), expected);
    }
  }
}

TEST_CASE("a tied weight loads under both names or one, and stays tied") {
  for_each_format([](const auto& path) {
    StateDict state = tied().state_dict();
    io::save(state, path);
    CHECK(io::load(path).size() == state.size());
    nn::Sequential model = tied();
    io::load(model, path);
    check_same(model.state_dict(), state);
    CHECK(model.parameters().size() == 3);

    state["1.weight"] = ones({2, 2});
    io::save(state, path);
    check_error([&] { io::load(model, path); }, {"1.weight differs from 0.weight"});
    state.erase("0.weight");
    io::save(state, path);
    io::load(model, path);
    check_values(model.state_dict().at("0.weight"), {1, 1, 1, 1});
  });
}

TEST_CASE("Python's tied weight and batch count load, also into a model without the tie") {
  nn::Sequential untied{nn::Linear(2, 2, {.bias = false}), nn::Linear(2, 2, {.bias = false}),
                        nn::BatchNorm1d(2)};
  nn::Sequential with_tie = tied();
  for (nn::Sequential* model : {&untied, &with_tie}) {
    io::load(*model, fixture("io/python/tied.safetensors"));
    const StateDict state = model->state_dict();
    check_values(state.at("0.weight"), {1, 2, 3, 4});
    check_values(state.at("1.weight"), {1, 2, 3, 4});
    check_values(state.at("2.num_batches_tracked"), {5});
  }
}

TEST_CASE("neither saving nor loading makes a second copy of a model") {
  for_each_format([](const auto& path) {
    const nn::Sequential saved = tied(1200);
    nn::Sequential model = tied(1200);
    CHECK(peak_growth([&] { io::save(saved, path); }) <= 1 << 20);
    CHECK(peak_growth([&] { io::load(model, path); }) <= 1 << 20);
    check_same(model.state_dict(), saved.state_dict());
  });
}

TEST_CASE("a load between forward and backward makes backward throw") {
  for_each_format([](const auto& path) {
    nn::Linear model(2, 2);
    io::save(model, path);
    const Tensor loss = sum(model(randn({1, 2}).set_requires_grad()));
    io::load(model, path);
    check_error([&] { loss.backward(); }, {"linear"});
  });
}

TEST_CASE("a module's own load_state_dict is used") {
  struct Custom : nn::Module {
    void load_state_dict(const StateDict& state) { seen = state.size(); }
    std::size_t seen = 0;
  } custom;
  io::load(custom, fixture("io/python/stored.npz"));
  CHECK(custom.seen == 16);
}

TEST_CASE("loading an optimizer's file twice is the same as once, options included") {
  for_each_format([](const auto& path) {
    nn::Linear model(2, 2);
    optim::Adam saved(model.parameters(), {.lr = 0.5});
    sum(model(ones({1, 2}))).backward();
    saved.step();
    io::save(saved, path);
    optim::Adam adam(model.parameters());
    for (int i = 0; i < 2; ++i) {
      io::load(adam, path);
      check_same(adam.state_dict(), saved.state_dict());
    }
  });
}

TEST_CASE("an optimizer loads without a second copy, and a damaged file leaves it as it was") {
  for_each_format([](const auto& path) {
    nn::Linear model(1200, 1200, {.bias = false});
    const auto step = [&](optim::Adam& adam) {
      sum(model(randn({1, 1200}))).backward();
      adam.step();
      adam.zero_grad();
    };
    optim::Adam saved(model.parameters());
    step(saved);
    io::save(saved, path);
    optim::Adam adam(model.parameters());
    const int64_t moments = 2 * model.weight.numel() * 4;
    CHECK(peak_growth([&] { io::load(adam, path); }) <= moments + (1 << 20));
    check_same(adam.state_dict(), saved.state_dict());
    step(adam);
    CHECK(peak_growth([&] { io::load(adam, path); }) <= 1 << 20);
    check_same(adam.state_dict(), saved.state_dict());

    if (path.extension() == ".safetensors") return;
    step(adam);
    io::save(adam, path);
    std::string bytes = read_file(path);
    bytes[bytes.size() * 3 / 4] ^= 1;
    write_file(path, bytes);
    const StateDict before = snapshot(saved);
    check_error([&] { io::load(saved, path); }, {"fails its checksum"});
    check_same(saved.state_dict(), before);
  });
}
