#include <unistd.h>

#include <cstdio>
#include <spool/nn/nn.hpp>
#include <spool/optim/sgd.hpp>
#include <support/checks.hpp>

namespace spool::test {
namespace {

struct PlainMember : nn::Layer {
  nn::Linear& registered = child("registered", nn::Linear(2, 2));
  nn::Linear forgotten{2, 2};
  Tensor forward(const Tensor& x) override { return forgotten(registered(x)); }
};

struct InVector : nn::Layer {
  std::vector<nn::Sequential> blocks;
  InVector() { blocks.emplace_back(nn::Linear(2, 2), nn::ReLU()); }
  Tensor forward(const Tensor& x) override { return blocks[0](x); }
};

struct Student : nn::Layer {
  explicit Student(std::function<Tensor(const Tensor&)> teach) : teach(std::move(teach)) {}
  Tensor forward(const Tensor& x) override { return teach(fc(x)) - fc(x); }
  nn::Linear& fc = child("fc", nn::Linear(2, 2));
  std::function<Tensor(const Tensor&)> teach;
};

void learn(nn::Layer& net) { sum(net(ones({1, 2}))).backward(); }

std::string warnings_on_saving(const nn::Module& net) {
  std::FILE* const captured = std::tmpfile();
  const int original = dup(STDERR_FILENO);
  dup2(fileno(captured), STDERR_FILENO);
  net.state_dict();
  dup2(original, STDERR_FILENO);
  close(original);
  std::string text(200, ' ');
  text.resize(pread(fileno(captured), text.data(), text.size(), 0));
  std::fclose(captured);
  return text;
}

TEST_CASE("a layer that is a plain member is an error by the first backward") {
  PlainMember net;
  const optim::SGD sgd(net.parameters());
  check_error([&] { learn(net); }, {"PlainMember", "Linear", "not registered", "child("});
  CHECK_FALSE(net.registered.weight.grad().defined());

  nn::Sequential nested{nn::Tanh(), PlainMember()};
  check_error([&] { learn(nested); }, {"PlainMember", "not registered"});
}

TEST_CASE("so is one in a vector") {
  InVector net;
  check_error([&] { learn(net); }, {"InVector", "Sequential", "ModuleList"});
  check_error([&] { optim::SGD{net.parameters()}; }, {"SGD", "no parameters", "child()"});
}

TEST_CASE("so is one that a bare forward() calls") {
  PlainMember net;
  check_error([&] { sum(net.forward(ones({1, 2}))).backward(); }, {"PlainMember", "Linear"});
}

TEST_CASE("so is one that is never called, but reached through forward() or its weight") {
  struct Indirect : nn::Layer {
    nn::Linear& registered = child("registered", nn::Linear(2, 2));
    nn::Linear forgotten{2, 2};
    bool by_weight = false;
    Tensor forward(const Tensor& x) override {
      return by_weight ? linear(registered(x), forgotten.weight) : forgotten.forward(registered(x));
    }
  };
  for (const bool by_weight : {false, true}) {
    Indirect made;
    made.by_weight = by_weight;
    nn::Sequential net{nn::Tanh(), std::move(made)};
    const optim::SGD sgd(net.parameters());
    net(ones({1, 2}));  // A first call that no backward follows.
    check_error([&] { learn(net); }, {"Linear", "not registered"});
    const optim::SGD apart(net.at<Indirect>(1).forgotten.parameters());
    CHECK_NOTHROW(learn(net));
  }
}

TEST_CASE("so is a dropout layer that eval() could not reach") {
  struct Noisy : nn::Layer {
    nn::ReLU harmless;
    nn::Dropout drop{0.5};
    Tensor forward(const Tensor& x) override { return drop(harmless(x)); }
  } net;
  CHECK_NOTHROW(net(ones({2})));
  net.eval();
  check_error([&] { net(ones({2})); }, {"Noisy", "Dropout", "eval()"});
}

TEST_CASE("a plain member with an optimizer of its own trains, but is not left out silently") {
  PlainMember net;
  const optim::SGD sgd(net.forgotten.parameters());
  learn(net);
  CHECK(warnings_on_saving(net).contains("PlainMember uses a Linear"));
  CHECK(warnings_on_saving(net.forgotten).empty());
}

TEST_CASE("a weight that is replaced by a constant is an error") {
  nn::Linear layer(2, 2);
  layer.weight = zeros({2, 2});
  check_error([&] { layer.parameters(); }, {"Linear", "weight", "copy()"});
  layer.weight.set_requires_grad();
  layer.set_requires_grad(false);
  CHECK(nn::clone(layer).parameters().size() == 2);
}

TEST_CASE("another model's weight may come in as an input, or from before the call") {
  nn::Linear other(2, 2);
  nn::Linear layer(2, 2);
  CHECK_NOTHROW(sum(layer(other.weight)).backward());
  const Tensor memory = other(ones({1, 2}));
  Student decoder([&](const Tensor& x) { return x + memory; });
  CHECK_NOTHROW(learn(decoder));
}

TEST_CASE("a frozen plain member is not left out silently") {
  PlainMember net;
  net.forgotten.set_requires_grad(false);
  learn(net);
  CHECK(warnings_on_saving(net).contains("PlainMember uses a Linear"));
}

TEST_CASE("lone layers need no owner") {
  nn::Sequential model(nn::Linear(2, 2));
  const optim::SGD sgd(model.parameters());
  nn::Linear first(2, 2);
  nn::Linear second(2, 2);
  sum(second(model(first(ones({1, 2}))))).backward();
  CHECK(first.weight.grad().defined());

  const nn::ModuleList<> list(1, [](int64_t /*index*/) { return nn::Linear(2, 2); });
  nn::Linear head(2, 2);
  CHECK_NOTHROW(sum(head(list[0](ones({1, 2})))).backward());
}

TEST_CASE("a teacher that does not learn needs no owner") {
  nn::Sequential teacher(nn::Linear(2, 2), nn::Dropout());
  Student student([&](const Tensor& x) { return teacher(x); });
  SUBCASE("frozen") { teacher.set_requires_grad(false); }
  SUBCASE("in eval mode") { teacher.eval(); }
  SUBCASE("detached") {
    student.teach = [&](const Tensor& x) { return detach(teacher(x)); };
  }
  SUBCASE("under NoGrad") {
    student.teach = [&](const Tensor& x) {
      const NoGrad guard;
      return teacher(x);
    };
  }
  learn(student);
  CHECK(student.fc.weight.grad().defined());
  CHECK(warnings_on_saving(student).empty());
}

TEST_CASE("a module that is trained apart needs no owner") {
  nn::Linear critic(2, 2);
  Student generator([&](const Tensor& x) { return critic(x); });
  const Tensor loss = sum(generator(ones({1, 2})));
  SUBCASE("by an optimizer") { optim::SGD(critic.parameters()).zero_grad(); }
  SUBCASE("by hand") { critic.zero_grad(); }
  loss.backward();
  learn(generator);
  CHECK(critic.weight.grad().defined());
  CHECK(warnings_on_saving(generator).empty());
}

TEST_CASE("nor do the halves of a GAN, each with its optimizer") {
  struct Gan : nn::Layer {
    nn::Linear generator{2, 2};
    nn::Linear critic{2, 1};
    Tensor forward(const Tensor& x) override { return critic(generator(x)); }
  } gan;
  const optim::SGD for_generator(gan.generator.parameters());
  const optim::SGD for_critic(gan.critic.parameters());
  learn(gan);
  CHECK(gan.generator.weight.grad().defined());
}

TEST_CASE("a layer may call any other of the same model") {
  nn::Sequential model;
  auto& shared = model.push_back(nn::Linear(2, 2));
  model.push_back([&](const Tensor& x) { return shared(x); });
  learn(model);
  CHECK(shared.weight.grad().defined());
}

}  // namespace
}  // namespace spool::test
