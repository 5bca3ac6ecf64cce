#include <spool/core/internal/check.hpp>
#include <spool/nn/internal/tree.hpp>
#include <spool/nn/sequential.hpp>

namespace spool::nn {

Lambda::Lambda(std::function<Tensor(const Tensor&)> function) : function_(std::move(function)) {
  check(function_ != nullptr, "Lambda: the function is empty");
}

std::unique_ptr<Module> Lambda::rebuild() const { return std::make_unique<Lambda>(function_); }

Layer& Sequential::operator[](int64_t index) const {
  return static_cast<Layer&>(*layers_[detail::checked_index(*this, index, size())]);
}

// Opens up nested Sequentials, so that layers fuse across their borders.
void Sequential::append_to(Chain& chain) const {
  for (Layer& layer : *this) {
    if (typeid(layer) == typeid(Sequential) && !layer.has_hooks()) {
      static_cast<Sequential&>(layer).append_to(chain);
    } else {
      chain.push_back(&layer);
    }
  }
}

// Planned anew on each call, which takes nanoseconds and leaves nothing to go stale or to lock.
Tensor Sequential::forward(const Tensor& x) {
  Chain chain;
  append_to(chain);
  const auto is = [&](std::size_t i, Role role) {
    return i < chain.size() && !chain[i]->has_hooks() && chain[i]->role() == role;
  };

  Tensor y = x;
  for (std::size_t i = 0; i < chain.size(); ++i) {
    // After pooling, the ReLU and its backward have a fraction of the elements to go through.
    if (is(i, Role::ReLU) && is(i + 1, Role::CommutesWithReLU)) std::swap(chain[i], chain[i + 1]);
    Layer& layer = *chain[i];
    if (is(i + 1, Role::ReLU) && is(i, Role::AbsorbsReLU) && !is(i + 2, Role::CommutesWithReLU)) {
      y = layer.call([&] { return layer.forward_with_relu(y); }, y);
      ++i;
    } else {
      y = layer(y);
    }
  }
  return y;
}

std::unique_ptr<Module> Sequential::rebuild() const {
  auto copy = std::make_unique<Sequential>();
  copy->layers_ = detail::Tree::rebuild_children(*this, *copy);
  return copy;
}

}  // namespace spool::nn
