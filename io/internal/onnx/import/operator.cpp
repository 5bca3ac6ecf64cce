#include <spool/io/internal/onnx/import/operator.hpp>

namespace spool::io::onnx {

const Tensor& Inputs::operator[](std::size_t i) const {
  static const Tensor absent;
  return i < tensors.size() ? tensors[i] : absent;
}

List Inputs::list(std::size_t i, const List& otherwise) const {
  return (*this)[i].defined() ? tensors[i].to_vector<int64_t>() : otherwise;
}

Setup::Setup(const Node& node, int64_t opset) : node(node), opset(opset) {
  for (const auto& [name, value] : node.attributes) unread.insert(name);
}

const AttributeValue* Setup::take(std::string_view name) {
  unread.erase(name);
  const auto found = node.attributes.find(name);
  return found == node.attributes.end() ? nullptr : &found->second;
}

int64_t Setup::integer(std::string_view name, int64_t otherwise) {
  return find<int64_t>(name).value_or(otherwise);
}

double Setup::number(std::string_view name, double otherwise) {
  return find<double>(name).value_or(otherwise);
}

bool Setup::flag(std::string_view name, bool otherwise) {
  return integer(name, int64_t{otherwise}) != 0;
}

List Setup::list(std::string_view name) { return find<List>(name).value_or(List()); }

DType Setup::dtype(std::string_view name) {
  const auto code = need<int64_t>(name, code_of(DType::Float32));
  try {
    return dtype_from(code);
  } catch (const Error& error) {
    require(false, "to {}", error.what());
    return DType::Float32;
  }
}

std::size_t Setup::choice(std::string_view name, std::initializer_list<std::string_view> choices) {
  const std::optional<std::string> given = find<std::string>(name);
  if (!given) return 0;
  const auto* found = std::ranges::find(choices, *given);
  return require(found != choices.end(), "with {} = {}", name, *given) ? found - choices.begin()
                                                                       : 0;
}

void Setup::only(std::string_view name, int64_t value) {
  const int64_t given = integer(name, value);
  require(given == value, "with {} = {}", name, given);
}

bool Setup::has_input(std::size_t i) const {
  return i < node.inputs.size() && !node.inputs[i].empty();
}

Activation Setup::absorb_activation() {
  absorbed_relu = only_feeds_relu;
  return absorbed_relu ? Activation::ReLU : Activation::None;
}

const Operator* find_operator(std::string_view type) {
  static const auto by_type = [] {
    std::map<std::string_view, const Operator*> all;
    for (const Operators family :
         {activation_operators(), arithmetic_operators(), attention_operators(),
          convolution_operators(), creation_operators(), image_operators(), index_operators(),
          normalization_operators(), product_operators(), recurrent_operators(),
          reduction_operators(), sequence_operators(), shape_operators()}) {
      for (const Operator& each : family) all.emplace(each.type, &each);
    }
    return all;
  }();
  const auto found = by_type.find(type);
  return found == by_type.end() ? nullptr : found->second;
}

Tensor as_matrix(const Tensor& x, int64_t axis) {
  if (axis != x.dim()) axis = normalize_axis("axis", axis, x.dim());
  return reshape(x, {x.shape().slice(0, axis).product(), x.shape().slice(axis, x.dim()).product()});
}

List padding_of(const Dims& before, const Dims& after) {
  List padding;
  for (int64_t i = before.size(); i-- > 0;) padding.insert(padding.end(), {before[i], after[i]});
  return padding;
}

Dims at_least_zero(Dims sizes) {
  for (int64_t& size : sizes) size = std::max<int64_t>(size, 0);
  return sizes;
}

Tensor pad_by_difference(const Tensor& x, List padding, const List& less) {
  if (padding == less) return x;
  std::ranges::transform(padding, less, padding.begin(), std::minus());
  return pad(x, padding);
}

Tensor from_start(const Tensor& index, const Operand& size) {
  return where(index < 0, index + size, index);
}

}  // namespace spool::io::onnx
