#include <ranges>
#include <spool/io/internal/onnx/export/recording.hpp>
#include <spool/ops/create.hpp>

namespace spool::io::onnx {

std::string Recording::fresh_name(std::string_view kind) {
  return format_message("/{}_{}", kind, names_++);
}

Values Recording::add_all(std::string_view type, const Values& inputs, AttributeMap attributes,
                          std::size_t outputs) {
  Node node{std::string(type), {}, {}, std::move(attributes)};
  for (const Value& input : inputs) node.inputs.push_back(input.name);
  while (!node.inputs.empty() && node.inputs.back().empty()) node.inputs.pop_back();
  Values values;
  while (values.size() < outputs) {
    values.push_back({node.outputs.emplace_back(fresh_name(op)), inputs[0].dtype});
  }
  nodes.push_back(std::move(node));
  return values;
}

Value Recording::add(std::string_view type, const Values& inputs, AttributeMap attributes) {
  return add_all(type, inputs, std::move(attributes), 1)[0];
}

Value Recording::add_as(DType dtype, std::string_view type, const Values& inputs,
                        AttributeMap attributes) {
  return {add(type, inputs, std::move(attributes)).name, dtype};
}

Value Recording::constant(const Tensor& value) {
  Value result{fresh_name("constant"), value.dtype()};
  constants.emplace(result.name, Constant{value, value.dtype(), "a value given to " + op});
  return result;
}

Value Recording::number(double value, DType dtype) {
  return cast(constant(tensor({value}, {})), dtype);
}

Value Recording::list(const List& values) { return constant(tensor(values, {std::ssize(values)})); }

Value Recording::cast(const Value& x, DType dtype) {
  if (x.name.empty() || x.dtype == dtype) return x;
  const auto found = constants.find(x.name);
  if (found == constants.end() || x.dtype != found->second.value.dtype()) {
    return add_as(dtype, "Cast", {x}, {{"to", code_of(dtype)}});
  }
  Value result{fresh_name("constant"), dtype};
  constants.emplace(result.name, Constant{found->second.value, dtype, found->second.origin});
  return result;
}

Value Recording::reshape(const Value& x, const Shape& shape) {
  const Value target = list(shape);
  if (shape.contains(0)) return add("Reshape", {x, target}, {{"allowzero", 1}});
  constants.at(target.name).is_reshape_target = true;
  return add("Reshape", {x, target});
}

// It is a node without a type, so that any refusals among its sources are found and listed too.
Value Recording::refuse(std::string reason, Values sources, DType dtype) {
  sources.emplace_back();
  return add_as(dtype, "", sources, {{"reason", std::move(reason)}});
}

void Recording::keep_only_sources() {
  std::set<std::string> needed;
  for (const Value& result : results) needed.insert(result.name);
  std::vector<Node> kept;
  for (Node& node : std::views::reverse(nodes)) {
    const auto is_needed = [&](const std::string& name) { return needed.contains(name); };
    if (std::ranges::none_of(node.outputs, is_needed)) continue;
    needed.insert_range(node.inputs);
    kept.push_back(std::move(node));
  }
  nodes.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
  std::erase_if(constants, [&](const auto& each) { return !needed.contains(each.first); });
  std::erase_if(weights, [&](const Weight& each) { return !needed.contains(each.name); });

  std::set<std::string> reasons;
  for (const Node& node : nodes) {
    if (node.type.empty()) reasons.insert(std::get<std::string>(node.attributes.at("reason")));
  }
  check(reasons.empty(), "the model uses what has no ONNX form: {}", listed(reasons, "; "));
}

}  // namespace spool::io::onnx
