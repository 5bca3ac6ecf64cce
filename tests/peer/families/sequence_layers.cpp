#include <iterator>
#include <spool/nn/nn.hpp>
#include <sstream>

#include "peer/family.hpp"

namespace spool::test {
namespace {

// The settings come first, then the names of the weights, and the inputs from here on.
constexpr std::size_t kInput = 2;

// Loading checks the names and shapes. The recorded copy then leads each parameter's gradient on to
// the argument that it came from.
template <class Layer>
Layer with_weights(Layer layer, const Args& a) {
  std::istringstream text(a.text(1));
  const std::vector<std::string> names{std::istream_iterator<std::string>(text), {}};
  StateDict state;
  std::size_t next = a.all.size() - names.size();
  for (const std::string& name : names) state[name] = a[next++];
  layer.load_state_dict(state);
  layer.set_requires_grad(false);
  for (const auto& [name, parameter] : layer.named_parameters()) copy(parameter, state.at(name));
  return layer;
}

nn::Nonlinearity nonlinearity(int64_t relu) {
  return relu != 0 ? nn::Nonlinearity::ReLU : nn::Nonlinearity::Tanh;
}

template <class Layer, class Options>
Layer recurrent(const Args& a, Options options) {
  const Ints s = a.ints(0);
  options.num_layers = s[2];
  options.bias = s[3] != 0;
  options.batch_first = s[4] != 0;
  options.bidirectional = s[5] != 0;
  return with_weights(Layer(s[0], s[1], options), a);
}

void add_recurrent(PeerOps& ops) {
  ops["RNN"] = [](const Args& a) {
    const nn::RNNOptions options{.nonlinearity = nonlinearity(a.ints(0)[6])};
    const auto [output, h] = recurrent<nn::RNN>(a, options)(a[kInput], a[3], a[5]);
    return Outputs{output, h};
  };
  ops["GRU"] = [](const Args& a) {
    const auto [output, h] = recurrent<nn::GRU>(a, nn::GRUOptions())(a[kInput], a[3], a[5]);
    return Outputs{output, h};
  };
  ops["LSTM"] = [](const Args& a) {
    const auto [output, state] =
        recurrent<nn::LSTM>(a, nn::LSTMOptions())(a[kInput], {a[3], a[4]}, a[5]);
    return Outputs{output, state.h, state.c};
  };
  ops["RNNCell"] = [](const Args& a) {
    const Ints s = a.ints(0);
    return with_weights(nn::RNNCell(s[0], s[1], {s[2] != 0, nonlinearity(s[3])}), a)(a[kInput],
                                                                                     a[3]);
  };
  ops["GRUCell"] = [](const Args& a) {
    const Ints s = a.ints(0);
    return with_weights(nn::GRUCell(s[0], s[1], {s[2] != 0}), a)(a[kInput], a[3]);
  };
  ops["LSTMCell"] = [](const Args& a) {
    const Ints s = a.ints(0);
    const auto [h, c] =
        with_weights(nn::LSTMCell(s[0], s[1], {s[2] != 0}), a)(a[kInput], {a[3], a[4]});
    return Outputs{h, c};
  };
}

nn::TransformerEncoderLayerOptions transformer_options(const Ints& s) {
  nn::TransformerEncoderLayerOptions options{.dim_feedforward = 3,
                                             .dropout = 0,
                                             .batch_first = s[5] != 0,
                                             .norm_first = s[6] != 0,
                                             .bias = s[4] != 0};
  if (s[7] != 0) options.activation = [](const Tensor& x) { return tanh(x); };
  return options;
}

void add_attention(PeerOps& ops) {
  ops["MultiheadAttention"] = [](const Args& a) {
    const Ints s = a.ints(0);
    auto layer =
        with_weights(nn::MultiheadAttention(s[0], s[1], {0, s[4] != 0, s[2], s[3], s[5] != 0}), a);
    const bool alone = !a[5].defined();
    const auto [output, weights] = layer(a[kInput], a[alone ? kInput : 5], a[alone ? kInput : 6],
                                         {a[4], s[6] != 0, a[3], s[7] != 0});
    return weights.defined() ? Outputs{output, weights} : Outputs(output);
  };
  ops["TransformerEncoderLayer"] = [](const Args& a) {
    const Ints s = a.ints(0);
    return with_weights(nn::TransformerEncoderLayer(s[0], s[1], transformer_options(s)), a)(
        a[kInput], {a[3], a[4]});
  };
  ops["TransformerDecoderLayer"] = [](const Args& a) {
    const Ints s = a.ints(0);
    return with_weights(nn::TransformerDecoderLayer(s[0], s[1], transformer_options(s)), a)(
        a[kInput], a[3], {a[4], a[5], a[6], a[7]});
  };
}

// A layer of one input, which `make` builds from the settings.
template <class Make>
auto plain(Make make) {
  return [make](const Args& a) { return with_weights(make(a.ints(0)), a)(a[kInput]); };
}

const PeerFamily family("sequence_layers", [](PeerOps& ops) {
  add_recurrent(ops);
  add_attention(ops);
  ops["Embedding"] = plain([](const Ints& s) { return nn::Embedding(s[0], s[1], {s[2]}); });
  ops["LayerNorm"] = plain(
      [](const Ints& s) { return nn::LayerNorm({2, s[1]}, {0.1, s[2] + s[3] > 0, s[4] != 0}); });
  ops["RMSNorm"] = plain([](const Ints& s) { return nn::RMSNorm(s[1], {{}, s[2] + s[3] > 0}); });
  ops["GroupNorm"] =
      plain([](const Ints& s) { return nn::GroupNorm(2, s[0], {0.1, s[2] + s[3] > 0}); });
  ops["InstanceNorm2d"] = plain([](const Ints& s) {
    nn::InstanceNorm2d layer(s[0], {0.1, 0.1, s[2] != 0, s[3] != 0});
    layer.train(s[4] != 0);
    return layer;
  });
  ops["LocalResponseNorm"] =
      plain([](const Ints& s) { return nn::LocalResponseNorm(s[1], {0.5}); });
});

}  // namespace
}  // namespace spool::test
