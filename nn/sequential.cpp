#include <spool/autograd/observer.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/nn/internal/tree.hpp>
#include <spool/nn/sequential.hpp>
#include <spool/ops/binary.hpp>
#include <spool/ops/internal/conv_chain.hpp>

namespace spool::nn {
namespace {

Tensor end_with(const Tensor& y, const Tensor& addend, bool ends_in_relu) {
  if (!addend.defined()) return y;
  return ends_in_relu ? relu(y + addend) : y + addend;
}

}  // namespace

Lambda::Lambda(std::function<Tensor(const Tensor&)> function) : function_(std::move(function)) {
  check(function_ != nullptr, "Lambda: the function is empty");
}

std::unique_ptr<Module> Lambda::rebuild() const { return std::make_unique<Lambda>(function_); }

Layer& Sequential::operator[](int64_t index) const {
  return static_cast<Layer&>(*layers_[detail::checked_index(*this, index, size())]);
}

// Opens up nested Sequentials, so that layers fuse across their borders.
void Sequential::append_to(Flat& flat) const {
  for (Layer& layer : *this) {
    if (typeid(layer) == typeid(Sequential) && !layer.has_hooks()) {
      static_cast<Sequential&>(layer).append_to(flat);
    } else {
      flat.push_back(&layer);
    }
  }
}

// Planned anew on each call, which takes little time and leaves nothing to go stale or to lock.
Tensor Sequential::run(const Tensor& x, const Tensor& addend, bool ends_in_relu) {
  Flat flat;
  append_to(flat);
  const auto role = [&](std::size_t i) {
    return i < flat.size() && !flat[i]->has_hooks() ? flat[i]->role() : Role::Other;
  };

  Tensor y = x;
  for (std::size_t i = 0; i < flat.size();) {
    if (role(i) == Role::AbsorbsReLU && y.defined() && y.dim() > 2 && !Observer::is_watching()) {
      ConvChain chain(y);
      const std::size_t first = i;
      while (role(i) != Role::Other && flat[i]->join(chain)) ++i;
      if (i == flat.size() && addend.defined() && chain.add_sum_with(addend)) {
        if (ends_in_relu) chain.add_relu();
        return std::move(chain).run();
      }
      if (i > first) {
        y = std::move(chain).run();
        continue;
      }
    }
    // After pooling, the ReLU and its backward have a fraction of the elements to go through.
    if (role(i) == Role::ReLU && role(i + 1) == Role::CommutesWithReLU) {
      std::swap(flat[i], flat[i + 1]);
    }
    Layer& layer = *flat[i];
    const bool absorbs = role(i) == Role::AbsorbsReLU && role(i + 1) == Role::ReLU &&
                         role(i + 2) != Role::CommutesWithReLU;
    y = absorbs ? layer.call([&] { return layer.forward_with_relu(y); }, y) : layer(y);
    i += absorbs ? 2 : 1;
  }
  return end_with(y, addend, ends_in_relu);
}

Tensor Sequential::forward(const Tensor& x) { return run(x, {}, false); }

Tensor Sequential::forward_and_add(const Tensor& x, const Tensor& addend, bool ends_in_relu) {
  if (has_hooks()) return end_with((*this)(x), addend, ends_in_relu);
  return call([&] { return run(x, addend, ends_in_relu); }, x);
}

std::unique_ptr<Module> Sequential::rebuild() const {
  auto copy = std::make_unique<Sequential>();
  copy->layers_ = detail::Tree::rebuild_children(*this, *copy);
  return copy;
}

}  // namespace spool::nn
