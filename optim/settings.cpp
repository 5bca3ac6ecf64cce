#include <spool/core/internal/check.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/nn/internal/load.hpp>
#include <spool/optim/settings.hpp>

namespace spool::optim {

void Settings::add_elements(std::string_view name, void* data, const Shape& shape, DType dtype,
                            const Range& range) {
  const Tensor view(Array::borrow(data, shape, contiguous_strides(shape), dtype));
  for (const double value : view.to_vector<double>()) {
    check(value >= range.lowest && value <= range.highest, "{}: {} is {}, but must be {}", owner_,
          name, value, range.in_words);
  }
  views_.emplace(prefix_ + std::string(name), view);
}

void Settings::require(bool condition, std::string_view complaint) const {
  check(condition, "{}: {}", owner_, complaint);
}

StateDict Settings::values() const {
  StateDict copies;
  for (const auto& [name, view] : views_)
    copies.emplace(name, Tensor(kernels::clone(view.array())));
  return copies;
}

void Settings::load(const StateDict& state, const std::function<void()>& finish) const {
  const StateDict previous = values();
  nn::detail::load(owner_, views_, state, {.strict = false});
  try {
    finish();
  } catch (...) {
    nn::detail::load(owner_, views_, previous);
    throw;
  }
}

}  // namespace spool::optim
