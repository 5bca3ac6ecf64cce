#include <cstring>
#include <spool/core/internal/check.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/nn/internal/load.hpp>

namespace spool::nn::detail {
namespace {

struct Transfer {
  std::string_view name;
  Array to;
  Array from;
};

bool fits(const Tensor& source, const Tensor& target) {
  return source.shape() == target.shape() &&
         (source.dtype() == target.dtype() ||
          (is_floating(source.dtype()) && is_floating(target.dtype())));
}

// Whether both write to one tied tensor, and disagree.
bool conflict(const Transfer& a, const Transfer& b) {
  if (a.to.data() != b.to.data() || a.to.numel() == 0 || a.to.shape() != b.to.shape() ||
      a.to.strides() != b.to.strides()) {
    return false;
  }
  const Strides strides = contiguous_strides(a.to.shape());
  return std::memcmp(kernels::with_layout(a.from, strides, a.to.dtype()).data(),
                     kernels::with_layout(b.from, strides, a.to.dtype()).data(),
                     a.to.numel() * size_of(a.to.dtype())) != 0;
}

void write(std::vector<Transfer>& transfers) {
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
}

}  // namespace

IncompatibleKeys load(std::string_view owner, const StateDict& targets, const StateDict& sources,
                      const LoadOptions& options) {
  IncompatibleKeys keys;
  std::vector<Transfer> transfers;
  std::string mismatches;
  for (const auto& [name, target] : targets) {
    const auto found = sources.find(name);
    if (found == sources.end() || !found->second.defined()) {
      keys.missing_keys.push_back(name);
      if (options.strict) mismatches += format_message("\n  {} is missing", name);
      continue;
    }
    const Tensor& source = found->second;
    if (!fits(source, target)) {
      mismatches += format_message("\n  {} is {} {}, but should be {} {}", name, source.dtype(),
                                   source.shape(), target.dtype(), target.shape());
      continue;
    }
    Transfer transfer{name, target.array(), source.array()};
    for (const Transfer& earlier : transfers) {
      if (!conflict(earlier, transfer)) continue;
      mismatches +=
          format_message("\n  {} differs from {}, to which it is tied", name, earlier.name);
    }
    transfers.push_back(std::move(transfer));
  }
  for (const auto& [name, source] : sources) {
    if (targets.contains(name)) continue;
    keys.unexpected_keys.push_back(name);
    if (options.strict) mismatches += format_message("\n  {} is unexpected", name);
  }
  check(mismatches.empty(), "{}: the state does not match, so nothing was loaded:{}", owner,
        mismatches);
  write(transfers);
  return keys;
}

}  // namespace spool::nn::detail
