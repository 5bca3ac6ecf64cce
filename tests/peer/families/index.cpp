#include <sstream>

#include "peer/family.hpp"

namespace spool::test {
namespace {

// Slices come as int64 vectors and the ellipsis as text, so index tensors are int32.
Subscripts subscripts_from(const Args& a, std::size_t first) {
  std::vector<Subscript> items;
  for (std::size_t i = first; i < a.all.size(); ++i) {
    if (!a[i].defined()) {
      items.emplace_back(NewAxis);
    } else if (a[i].dtype() == DType::UInt8) {
      items.emplace_back(Ellipsis);
    } else if (a[i].dim() == 0) {
      items.emplace_back(a.integer(i));
    } else if (a[i].dtype() == DType::Int64) {
      const Ints bounds = a.ints(i);
      items.emplace_back(Slice(bounds[0], bounds[1], bounds[2]));
    } else {
      items.emplace_back(a[i]);
    }
  }
  return items;
}

Outputs both(const Sorted& sorted) { return {sorted.values, sorted.indices}; }

const PeerFamily family("index", [](PeerOps& ops) {
  using A = const Args&;
  ops["index_select"] = [](A a) { return index_select(a[0], a.integer(1), a[2]); };
  ops["gather"] = [](A a) { return gather(a[0], a.integer(1), a[2]); };
  ops["scatter"] = [](A a) { return scatter(a[0], a.integer(1), a[2], a[3]); };
  ops["scatter_add"] = [](A a) { return scatter_add(a[0], a.integer(1), a[2], a[3]); };
  ops["index_add"] = [](A a) { return index_add(a[0], a.integer(1), a[2], a[3]); };
  ops["masked_fill"] = [](A a) { return masked_fill(a[0], a[1], a.number(2)); };
  ops["nonzero"] = [](A a) { return nonzero(a[0]); };
  ops["sort"] = [](A a) { return both(sort(a[0], a.integer(1), a.flag(2))); };
  ops["topk"] = [](A a) { return both(topk(a[0], a.integer(2), a.integer(1), a.flag(3))); };
  ops["operator[]"] = [](A a) {
    const Tensor written = clone(a[0]);
    written[subscripts_from(a, 2)] += a[1];
    return Outputs{a[0][subscripts_from(a, 2)], written};
  };
  ops["flip"] = [](A a) { return flip(a[0], a.ints(1)); };
  ops["roll"] = [](A a) { return roll(a[0], a.ints(2), a.ints(1)); };
  ops["tile"] = [](A a) { return tile(a[0], a.ints(1)); };
  ops["repeat_interleave"] = [](A a) { return repeat_interleave(a[0], a[2], a.integer(1)); };
  ops["chunk"] = [](A a) { return chunk(a[0], a.integer(2), a.integer(1)); };
  ops["pad"] = [](A a) {
    return pad(a[0], a[1].to_vector<int64_t>(), static_cast<PadMode>(a.integer(2)), a.number(3));
  };
  ops["tril"] = [](A a) { return tril(a[0], a.integer(1)); };
  ops["triu"] = [](A a) { return triu(a[0], a.integer(1)); };
  ops["diagonal"] = [](A a) { return diagonal(a[0], a.integer(1), -1, 0); };
  ops["depth_to_space"] = [](A a) { return depth_to_space(a[0], a.integer(1)); };
  ops["space_to_depth"] = [](A a) { return space_to_depth(a[0], a.integer(1)); };
  ops["one_hot"] = [](A a) { return one_hot(a[0], a.integer(1)); };
  ops["linspace"] = [](A a) { return linspace(a.real(0), a.real(1), a.integer(2)); };
  ops["operator<<"] = [](A a) {
    std::ostringstream stream;
    stream << a[0];
    const std::string text = stream.str();
    return tensor(std::vector<uint8_t>(text.begin(), text.end()));
  };
});

}  // namespace
}  // namespace spool::test
