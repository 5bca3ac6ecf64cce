#include <cstring>
#include <spool/core/internal/check.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/nn/internal/load.hpp>

namespace spool::nn::detail {
namespace {

bool fits(const Tensor& source, const Tensor& target) {
  return source.shape() == target.shape() &&
         (source.dtype() == target.dtype() ||
          (is_floating(source.dtype()) && is_floating(target.dtype())));
}

// The targets that have a source, by the address of their elements.
class Filled {
 public:
  void add(const std::string& name, const Array& array) {
    if (array.numel() > 0) by_address_.emplace(array.data(), std::pair(&name, &array));
  }

  // The name of the one to which `array` is tied, if any.
  const std::string* tied_to(const Array& array) const {
    for (auto [at, end] = by_address_.equal_range(array.data()); at != end; ++at) {
      const auto [name, other] = at->second;
      if (other->shape() == array.shape() && other->strides() == array.strides()) return name;
    }
    return nullptr;
  }

 private:
  std::multimap<const void*, std::pair<const std::string*, const Array*>> by_address_;
};

}  // namespace

bool gives_back(const StateDict& state, std::string_view name, const Tensor& own) {
  const auto found = state.find(name);
  if (found == state.end() || !found->second.defined() || !own.defined()) return false;
  const Array& given = found->second.array();
  return given.data() == own.array().data() && given.dtype() == own.dtype() &&
         given.shape() == own.shape() && given.strides() == own.strides();
}

Tensor stand_in(const Shape& shape, DType dtype) {
  return Tensor(kernels::full({}, 0, dtype).broadcast_to(shape));
}

Match match(std::string_view owner, const StateDict& targets, const StateDict& sources,
            const LoadOptions& options, Differ differ) {
  Match match;
  Filled filled;
  std::vector<std::string> absent;
  std::string mismatches;
  for (const auto& [name, target] : targets) {
    const auto found = sources.find(name);
    if (found == sources.end() || !found->second.defined()) {
      absent.push_back(name);
    } else if (const Tensor& source = found->second; !fits(source, target)) {
      mismatches += format_message("\n  {} is {} {}, but should be {} {}", name, source.dtype(),
                                   source.shape(), target.dtype(), target.shape());
    } else if (const std::string* twin = filled.tied_to(target.array()); twin == nullptr) {
      filled.add(name, target.array());
      match.names.push_back(name);
    } else if (differ(name, *twin, target.dtype())) {
      mismatches += format_message("\n  {} differs from {}, to which it is tied", name, *twin);
    }
  }
  for (const std::string& name : absent) {
    // Files often have a tied weight under only one of its names.
    if (filled.tied_to(targets.at(name).array()) != nullptr) continue;
    match.keys.missing_keys.push_back(name);
    if (options.strict) mismatches += format_message("\n  {} is missing", name);
  }
  for (const auto& [name, source] : sources) {
    if (targets.contains(name)) continue;
    match.keys.unexpected_keys.push_back(name);
    if (options.strict) mismatches += format_message("\n  {} is unexpected", name);
  }
  check(mismatches.empty(), "{}: the state does not match, so nothing was loaded:{}", owner,
        mismatches);
  return match;
}

IncompatibleKeys load(std::string_view owner, const StateDict& targets, const StateDict& sources,
                      const LoadOptions& options) {
  const auto differ = [&](const std::string& a, const std::string& b, DType dtype) {
    if (gives_back(sources, a, sources.at(b))) return false;
    const Array& first = sources.at(a).array();
    const Strides strides = contiguous_strides(first.shape());
    return std::memcmp(kernels::with_layout(first, strides, dtype).data(),
                       kernels::with_layout(sources.at(b).array(), strides, dtype).data(),
                       first.numel() * size_of(dtype)) != 0;
  };
  const auto [keys, names] = match(owner, targets, sources, options, differ);

  struct Transfer {
    Array to;
    Array from;
  };
  std::vector<Transfer> transfers;
  transfers.reserve(names.size());
  for (const std::string& name : names) {
    if (gives_back(sources, name, targets.at(name))) continue;
    transfers.push_back({targets.at(name).array(), sources.at(name).array()});
  }
  // A source may be one of the targets, as when a module gets its own state under other names.
  for (Transfer& each : transfers) {
    const auto overwrites = [&](const Transfer& other) {
      return other.to.shares_storage(each.from);
    };
    if (std::ranges::any_of(transfers, overwrites)) each.from = kernels::clone(each.from);
  }
  for (const Transfer& each : transfers) {
    kernels::copy(each.to, each.from);
    each.to.mark_written();
  }
  return keys;
}

}  // namespace spool::nn::detail
