#include <map>
#include <spool/nn/nn.hpp>
#include <sstream>

#include "peer/family.hpp"

namespace spool::test {
namespace {

// A case's arguments are the input, the names in PyTorch's state, the settings and that state.
// Loading it checks the names and shapes.
void load(nn::Layer& layer, const Args& a) {
  std::istringstream text(a.text(1));
  const std::vector<std::string> names{std::istream_iterator<std::string>(text), {}};
  StateDict state;
  std::size_t next = a.all.size() - names.size();
  for (const std::string& name : names) state[name] = a[next++];
  layer.to(a[0].dtype());
  layer.load_state_dict(state);
}

// The parameters then become the arguments themselves, whose gradients are compared.
template <class L>
void take_state(L& layer, const Args& a) {
  load(layer, a);
  [[maybe_unused]] std::size_t next = a.all.size() - layer.state_dict().size();
  if constexpr (requires { layer.weight; }) {
    if (layer.weight.defined()) layer.weight = a[next++];
  }
  if constexpr (requires { layer.bias; }) {
    if (layer.bias.defined()) layer.bias = a[next];
  }
}

// Running a clone checks that it gets the same settings.
template <class L>
Outputs run(const L& original, const Args& a) {
  L layer = nn::clone(original);
  take_state(layer, a);
  return layer(a[0]);
}

template <class L>
Outputs with_defaults(const Args& a) {
  return run(L(), a);
}

template <int kAxes>
Outputs train_then_eval(const Args& a) {
  const auto momentum = a[4].defined() ? std::optional(a.real(4)) : std::nullopt;
  nn::BatchNorm<kAxes> layer(a.integer(2), {a.real(3), momentum, a.flag(5), a.flag(6)});
  take_state(layer, a);
  Outputs outputs{layer(a[0]), layer(a[0] * a[0])};
  layer.eval();
  outputs.push_back(layer(a[0]));
  for (const Tensor& buffer : layer.buffers()) outputs.push_back(buffer);
  return outputs;
}

template <class L, class... Settings>
auto initial(Settings... settings) {
  return [=](const Args& /*none*/) {
    manual_seed(0);
    const L layer(settings...);
    Outputs sizes;
    for (const auto& tensors : {layer.parameters(), layer.buffers()}) {
      for (const Tensor& tensor : tensors) {
        const Tensor t = cast(detach(tensor), DType::Float32);
        sizes.push_back(100 * stack({-min(t), max(t), mean(abs(t))}));
      }
    }
    return sizes;
  };
}

MaxPoolOptions extremes(const Args& a) { return {a.ints(3), a.ints(4), 1, a.flag(5)}; }

template <int kAxes>
void add_with_axes(PeerOps& ops) {
  const std::string d = std::to_string(kAxes) + "d";
  ops["Conv" + d] = [](const Args& a) {
    const std::map<std::string, PadMode> modes{{"zeros", PadMode::Constant},
                                               {"reflect", PadMode::Reflect},
                                               {"replicate", PadMode::Replicate},
                                               {"circular", PadMode::Circular}};
    const nn::ConvOptions options{a.ints(5),    a.ints(6), a.ints(7),
                                  a.integer(8), a.flag(9), modes.at(a.text(10))};
    return run(nn::Conv<kAxes>(a.integer(2), a.integer(3), a.ints(4), options), a);
  };
  ops["ConvTranspose" + d] = [](const Args& a) {
    const nn::ConvTransposeOptions options{a.ints(5),    a.ints(6), a.ints(7),
                                           a.integer(8), a.flag(9), a.ints(10)};
    return run(nn::ConvTranspose<kAxes>(a.integer(2), a.integer(3), a.ints(4), options), a);
  };
  ops["BatchNorm" + d] = train_then_eval<kAxes>;
  ops["MaxPool" + d] = [](const Args& a) {
    return run(nn::MaxPool<kAxes>(a.ints(2), extremes(a)), a);
  };
  ops["MinPool" + d] = [](const Args& a) {
    return run(nn::MinPool<kAxes>(a.ints(2), extremes(a)), a);
  };
  ops["AvgPool" + d] = [](const Args& a) {
    return run(nn::AvgPool<kAxes>(a.ints(2), {a.ints(3), a.ints(4), a.flag(5), a.flag(6)}), a);
  };
  ops["AdaptiveMaxPool" + d] = [](const Args& a) {
    return run(nn::AdaptiveMaxPool<kAxes>(a.ints(2)), a);
  };
  ops["AdaptiveAvgPool" + d] = [](const Args& a) {
    return run(nn::AdaptiveAvgPool<kAxes>(a.ints(2)), a);
  };
  ops["Conv" + d + "/initial"] = initial<nn::Conv<kAxes>>(4, 4096, 2, nn::ConvOptions{.groups = 2});
  ops["ConvTranspose" + d + "/initial"] =
      initial<nn::ConvTranspose<kAxes>>(4, 4096, 2, nn::ConvTransposeOptions{.groups = 2});
  ops["BatchNorm" + d + "/initial"] = initial<nn::BatchNorm<kAxes>>(3);
}

Outputs upsample(const Args& a) {
  InterpolateOptions options{.size = a.ints(2), .align_corners = a[5].defined() && a.flag(5)};
  if (a[3].defined()) options.scale_factor = {a.real(3)};
  if (a.text(4) == "bilinear") options.mode = Interpolation::Bilinear;
  return run(nn::Upsample(options), a);
}

const PeerFamily family("layers", [](PeerOps& ops) {
  add_with_axes<1>(ops);
  add_with_axes<2>(ops);
  add_with_axes<3>(ops);
  ops["Identity"] = with_defaults<nn::Identity>;
  ops["Flatten"] = with_defaults<nn::Flatten>;
  ops["ReLU"] = with_defaults<nn::ReLU>;
  ops["ReLU6"] = with_defaults<nn::ReLU6>;
  ops["LeakyReLU"] = with_defaults<nn::LeakyReLU>;
  ops["ELU"] = with_defaults<nn::ELU>;
  ops["SELU"] = with_defaults<nn::SELU>;
  ops["GELU"] = with_defaults<nn::GELU>;
  ops["SiLU"] = with_defaults<nn::SiLU>;
  ops["Mish"] = with_defaults<nn::Mish>;
  ops["Sigmoid"] = with_defaults<nn::Sigmoid>;
  ops["Hardsigmoid"] = with_defaults<nn::Hardsigmoid>;
  ops["Hardswish"] = with_defaults<nn::Hardswish>;
  ops["Softplus"] = with_defaults<nn::Softplus>;
  ops["Tanh"] = with_defaults<nn::Tanh>;
  ops["GlobalMaxPool"] = with_defaults<nn::GlobalMaxPool>;
  ops["GlobalMinPool"] = with_defaults<nn::GlobalMinPool>;
  ops["GlobalAvgPool"] = with_defaults<nn::GlobalAvgPool>;
  ops["Linear"] = [](const Args& a) {
    return run(nn::Linear(a.integer(2), a.integer(3), {a.flag(4)}), a);
  };
  ops["Upsample"] = upsample;
  ops["Unflatten"] = [](const Args& a) { return run(nn::Unflatten(a.integer(2), a.ints(3)), a); };
  ops["PReLU"] = [](const Args& a) { return run(nn::PReLU(a.integer(2)), a); };
  ops["Softmax"] = [](const Args& a) { return run(nn::Softmax(a.integer(2)), a); };
  ops["LogSoftmax"] = [](const Args& a) { return run(nn::LogSoftmax(a.integer(2)), a); };
  ops["ClippedReLU"] = [](const Args& a) { return run(nn::ClippedReLU(a.real(2)), a); };
  ops["LeakyReLU/slope"] = [](const Args& a) { return run(nn::LeakyReLU(a.real(2)), a); };
  ops["ELU/alpha"] = [](const Args& a) { return run(nn::ELU(a.real(2)), a); };
  ops["GELU/tanh"] = [](const Args& a) { return run(nn::GELU("tanh"), a); };
  ops["Softplus/beta"] = [](const Args& a) { return run(nn::Softplus(a.real(2), a.real(3)), a); };
  ops["Linear/initial"] = initial<nn::Linear>(5, 4096);
  ops["PReLU/initial"] = initial<nn::PReLU>(3);
});

}  // namespace
}  // namespace spool::test
