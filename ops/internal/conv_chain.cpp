#include <spool/autograd/internal/repeatable.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/ops/internal/conv_chain.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

using Link = ConvChain::Link;

// The node's inputs are these two, and then four for each link.
enum Input : std::uint8_t { kX, kAddend, kLinks };
enum Parameter : std::uint8_t { kWeight, kBias, kNormWeight, kNormBias, kParameters };

constexpr std::size_t slot(std::size_t link, Parameter parameter = kWeight) {
  return kLinks + link * kParameters + parameter;
}

Array empty_images(const Shape& shape, DType dtype) {
  return Array::empty(shape, channels_last_strides(shape), dtype);
}

// It saves its parameters in their inputs' places, each link's result and positions, its output,
// and last x or what x follows from.
class Chain final : public Repeatable {
 public:
  Chain(std::vector<Link> links, bool ends_in_relu)
      : Repeatable("conv_chain"), links_(std::move(links)), ends_in_relu_(ends_in_relu) {}

  const Normalization& normalization(std::size_t link) const { return links_[link].normalization; }

  Tensors forward(const Tensors& in) override {
    for (std::size_t i = 0; i < in.size(); ++i) save(i < kLinks ? Tensor() : in[i]);
    const Tensor y(empty_images(links_.back().shape, in[kX].dtype()));
    const int64_t images = y.size(0);
    const int64_t parts = part_count();
    for (int64_t part = 0; part < parts; ++part) {
      const int64_t first = images * part / parts;
      const int64_t count = images * (part + 1) / parts - first;
      const auto of = [&](const Tensor& x) {
        return x.defined() ? x.array().sliced(0, first, count) : Array();
      };
      run_links(of(y), of(in[kX]), of(in[kAddend]), in);
    }
    save(ends_in_relu_ ? y : Tensor());
    has_addend_ = in[kAddend].defined();
    repeats_x_ =
        needs_grad(slot(0, kWeight)) && is_from_chain(in[kX]) && save_ingredients(*this, in[kX]);
    if (!repeats_x_) save(in[kX]);
    return {y};
  }

  bool can_repeat() const override { return links_.back().norm && !has_addend_; }
  bool is_ingredient(std::size_t position) const override {
    return position == result_position(links_.size() - 1);
  }
  Array repeat(const Tensors& ingredients) const override {
    const Array& result = ingredients[0].array();
    Array y = empty_images(result.shape(), result.dtype());
    kernels::normalize_channels(y, result, links_.back().normalization.affine());
    return y;
  }

  Tensors backward(const Tensors& grads) override {
    const std::size_t inputs = slot(links_.size());
    const Tensor of_sum = activation_backward(ends_in_relu_ ? Activation::ReLU : Activation::None,
                                              grads[0], saved(output_position()));
    Tensors result = std::vector<Tensor>(inputs);
    if (is_grad_enabled() && needs_grad_before(links_.size())) {
      Tensors in{saved_x()};
      for (std::size_t i = kAddend; i < inputs; ++i) in.push_back(saved(i));
      result = differentiate([this](const Tensors& x) { return composed(x); }, in, of_sum);
    }
    result[kAddend] = of_sum;
    if (is_grad_enabled()) return result;
    Array grad = of_sum.array();
    kernels::ChannelSums sums;
    if (const std::size_t last = links_.size() - 1; links_[last].norm) {
      grad = kernels::channels_last(grad);
      sums = kernels::channel_gradient_sums(grad, result_of(last), normalization(last).affine());
    }
    for (std::size_t i = links_.size(); i-- > 0 && grad.defined();) {
      grad = propagate(i, grad, sums, result);
    }
    if (grad.defined()) result[kX] = Tensor(grad);
    return result;
  }

 private:
  // Only a chain's ingredient is private. An activation's is its input, which users may change.
  bool is_from_chain(const Tensor& x) const {
    return needs_grad(kX) &&
           dynamic_cast<Chain*>(TensorImpl::current_edge(name(), x).node.get()) != nullptr;
  }

  // Unless backward or a norm needs the whole batch, it goes through in parts that stay in cache.
  int64_t part_count() const {
    constexpr int64_t kCacheElements = int64_t{1} << 20;
    constexpr int64_t kFewestImages = 32;
    int64_t largest = 0;
    for (const Link& link : links_) {
      if (is_recorded() || (link.norm && link.norm->training)) return 1;
      if (link.norm || &link != &links_.back()) largest = std::max(largest, link.shape.product());
    }
    return std::max<int64_t>(
        1, std::min(largest / kCacheElements, links_[0].shape[0] / kFewestImages));
  }

  void run_links(const Array& out, Array x, const Array& addend, const Tensors& in) {
    const Link& last = links_.back();
    for (std::size_t i = 0; i < links_.size(); ++i) {
      Link& link = links_[i];
      link.shape[0] = link.geometry.x[0] = link.geometry.y[0] = out.size(0);
      const bool is_final = &link == &last && !(last.norm && is_recorded());
      const Array y = is_final ? out : empty_images(link.shape, x.dtype());
      convolve(i, y, x, in);
      x = y;
    }
    if (!last.norm) return;
    kernels::ChannelAffine affine = last.normalization.affine();
    affine.relu |= ends_in_relu_;
    kernels::normalize_channels(out, x, affine,
                                addend.defined() ? kernels::channels_last(addend) : addend);
  }

  kernels::Convolution convolution(std::size_t i) const {
    const Link& link = links_[i];
    return {.geometry = link.geometry,
            .before = i > 0 && links_[i - 1].norm ? &normalization(i - 1).affine() : nullptr,
            .relu = link.options.activation == Activation::ReLU,
            .pool = link.pool ? &link.pool->windows : nullptr};
  }

  void convolve(std::size_t i, const Array& y, const Array& x, const Tensors& in) {
    Link& link = links_[i];
    kernels::Convolution conv = convolution(i);
    conv.x = x;
    conv.weight = in[slot(i, kWeight)].array();
    conv.bias = array_or_none(in[slot(i, kBias)]);
    conv.y = y;
    if (link.pool && is_recorded()) {
      conv.positions = empty_images(link.shape, kernels::position_type(x.dtype()));
    }
    kernels::ChannelMoments moments;
    const bool measures = link.norm && link.norm->training;
    kernels::conv_forward(conv, measures ? &moments : nullptr);
    if (measures) {
      link.normalization = {*link.norm, std::move(moments), in[slot(i, kNormWeight)],
                            in[slot(i, kNormBias)]};
    }
    save(link.norm || conv.relu ? Tensor(y) : Tensor());
    save(conv.positions.defined() ? Tensor(conv.positions) : Tensor());
  }

  std::size_t result_position(std::size_t link) const { return slot(links_.size()) + 2 * link; }
  std::size_t output_position() const { return result_position(links_.size()); }
  Array result_of(std::size_t link) { return array_or_none(saved(result_position(link))); }
  Tensor saved_x() {
    const std::size_t position = output_position() + 1;
    return repeats_x_ ? first_input(*this, position) : saved(position);
  }

  bool needs_grad_before(std::size_t link) const {
    for (std::size_t i = 0; i < slot(link); ++i) {
      if (i != kAddend && needs_grad(i)) return true;
    }
    return false;
  }

  // Takes the gradient and the `sums` from the end of link i to the end of the one before it.
  Array propagate(std::size_t i, const Array& grad, kernels::ChannelSums& sums, Tensors& result) {
    const Link& link = links_[i];
    Normalization::Gradients norm;
    if (link.norm) norm = link.normalization.backward(std::exchange(sums, kernels::ChannelSums()));
    const auto want = [&](Parameter parameter, const Tensor& computed = {}) {
      const std::size_t at = slot(i, parameter);
      if (parameter >= kNormWeight) saved(at);  // Refuses one that has changed.
      if (!needs_grad(at)) return Array();
      result[at] = computed.defined() ? cast(computed, input_dtype(at))
                                      : empty(input_shape(at), input_dtype(at));
      return result[at].array();
    };
    want(kNormWeight, norm.weight);
    want(kNormBias, norm.bias);

    kernels::Convolution conv = convolution(i);
    // What no gradient needs may have been changed in place, as in `x += frozen(x)`.
    if (i > 0 || needs_grad(slot(i, kWeight)))
      conv.x = i > 0 ? result_of(i - 1) : saved_x().array();
    conv.y = result_of(i);
    conv.positions = array_or_none(saved(result_position(i) + 1));
    kernels::ConvGradients grads{.y = grad,
                                 .after = link.norm ? &norm.x : nullptr,
                                 .weight = want(kWeight),
                                 .bias = want(kBias)};
    if (needs_grad_before(i)) {
      conv.weight = saved(slot(i, kWeight)).array();
      const bool is_spare = i + 1 < links_.size() && grad.shape() == link.geometry.x;
      grads.x = is_spare ? grad : empty_images(link.geometry.x, grad.dtype());
      if (i > 0) grads.before = &sums;
    }
    kernels::conv_backward(grads, conv);
    return grads.x;
  }

  // The links alone, without the addend.
  Tensor composed(const Tensors& in) const {
    Tensor y = in[kX];
    const int64_t axes = y.dim() - 2;
    for (std::size_t i = 0; i < links_.size(); ++i) {
      const Link& link = links_[i];
      y = std::array{conv1d, conv2d, conv3d}[axes - 1](y, in[slot(i, kWeight)], in[slot(i, kBias)],
                                                       link.options);
      if (link.pool) {
        y = std::array{max_pool1d, max_pool2d, max_pool3d}[axes - 1](y, link.pool->size,
                                                                     link.pool->options);
      }
      if (!link.norm) continue;
      y = link.normalization.composed(y, in[slot(i, kNormWeight)], in[slot(i, kNormBias)]);
    }
    return y;
  }

  std::vector<Link> links_;
  bool ends_in_relu_;  // After the addend.
  bool has_addend_ = false;
  bool repeats_x_ = false;
};

// A norm with fixed statistics can scale the weight instead of the result, if that is the smaller.
void fold_norm(Link& link, Tensor& weight, Tensor& bias) {
  if (link.pool || link.options.activation != Activation::None) return;
  if (link.shape.product() < 8 * weight.numel()) return;
  const kernels::ChannelAffine& affine = link.normalization.affine();
  kernels::PerChannel shift =
      bias.defined() ? bias.to_vector<double>() : kernels::PerChannel(weight.size(0));
  for (std::size_t c = 0; c < shift.size(); ++c) {
    shift[c] = (shift[c] - affine.center[c]) * affine.scale[c] + affine.shift[c];
  }
  const Shape per_output = Dims::filled(weight.dim(), 1).replaced(0, weight.size(0));
  weight = weight * cast(tensor(affine.scale, per_output), weight.dtype());
  bias = cast(tensor(shift), weight.dtype());
  link.options.activation = link.norm->activation;
  link.norm.reset();
}

template <class Action>
bool succeeds(const Action& action) try {
  action();
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

bool ConvChain::add_conv(const Tensor& weight, const Tensor& bias, const ConvOptions& options) {
  const DType dtype = x_.dtype();
  if (addend_.defined() || (!links_.empty() && !links_.back().norm)) return false;
  if (dtype != DType::Float32 && dtype != DType::Float64) return false;
  if (!weight.defined() || weight.dim() != shape_.size() || weight.dtype() != dtype) return false;
  if (bias.defined() && bias.dtype() != dtype) return false;
  return succeeds([&] {
    links_.push_back({options, plan_conv("conv", shape_, weight, bias, options)});
    shape_ = links_.back().shape = links_.back().geometry.y;
    parameters_.insert(parameters_.end(), {weight, bias, Tensor(), Tensor()});
  });
}

bool ConvChain::add_max_pool(int64_t axes, const Dims& size, const MaxPoolOptions& options) {
  if (links_.empty() || links_.back().pool || links_.back().norm) return false;
  return axes + 2 == shape_.size() && succeeds([&] {
           Link& link = links_.back();
           link.pool = {size, options, plan_max_pool(shape_, size, options)};
           shape_ = link.shape = kernels::pooled_shape(shape_, link.pool->windows);
         });
}

bool ConvChain::add_batch_norm(const NormArguments& arguments) {
  if (links_.empty() || links_.back().norm) return false;
  if (!succeeds([&] { arguments.check_against(shape_); })) return false;
  links_.back().norm = arguments.options;
  parameters_.rbegin()[1] = arguments.weight;
  parameters_.back() = arguments.bias;
  norms_.push_back(arguments);
  return true;
}

bool ConvChain::add_relu() {
  if (links_.empty()) return false;
  if (addend_.defined()) {
    ends_in_relu_ = true;
  } else if (Link& link = links_.back(); link.norm) {
    link.norm->activation = Activation::ReLU;
  } else {
    link.options.activation = Activation::ReLU;
  }
  return true;
}

bool ConvChain::add_sum_with(const Tensor& addend) {
  if (links_.empty() || addend.shape() != shape_ || addend.dtype() != x_.dtype()) return false;
  const std::optional<BatchNormOptions>& norm = links_.back().norm;
  if (addend_.defined() || !norm || norm->activation != Activation::None) return false;
  addend_ = addend;
  return true;
}

Tensor ConvChain::run() && {
  for (std::size_t i = 0; i < norms_.size(); ++i) {
    Link& link = links_[i];
    if (!link.norm || link.norm->training) continue;
    link.normalization = {*link.norm, norms_[i].running(), norms_[i].weight, norms_[i].bias};
    if (!is_grad_enabled() && (i + 1 < links_.size() || !addend_.defined())) {
      fold_norm(link, parameters_[i * kParameters + kWeight], parameters_[i * kParameters + kBias]);
    }
  }
  parameters_.insert(parameters_.begin(), {x_, addend_});
  const auto chain = std::make_shared<Chain>(std::move(links_), ends_in_relu_);
  Tensor y = apply_function(chain, std::move(parameters_))[0];
  for (std::size_t i = 0; i < norms_.size(); ++i) {
    norms_[i].update_running(chain->normalization(i).moments());
  }
  return y;
}

}  // namespace spool
