#include "peer/family.hpp"

namespace spool::test {
namespace {

Tensor curved(const Tensor& x) { return softmax(x, -1) * tanh(x); }

const PeerFamily family("basics", [](PeerOps& ops) {
  ops["zeros"] = [](const Args& a) { return zeros(a.ints(0)); };
  ops["ones"] = [](const Args& a) { return ones(a.ints(0)); };
  ops["full"] = [](const Args& a) { return full(a.ints(0), a.number(1)); };
  ops["arange"] = [](const Args& a) { return arange(a.number(0), a.number(1), a.number(2)); };
  ops["arange/integers"] = ops["arange"];
  ops["eye"] = [](const Args& a) { return eye(a.integer(0), a.integer(1)); };
  ops["zeros_like"] = [](const Args& a) { return zeros_like(a[0]); };
  ops["ones_like"] = [](const Args& a) { return ones_like(a[0]); };
  ops["full_like"] = [](const Args& a) { return full_like(a[0], a.number(1)); };
  ops["clone"] = [](const Args& a) { return clone(a[0]); };
  ops["detach"] = [](const Args& a) { return detach(a[0]); };
  ops["contiguous"] = [](const Args& a) { return contiguous(a[0]); };
  ops["cast"] = [](const Args& a) { return cast(a[0], a[1].dtype()); };
  ops["cast/integers"] = [](const Args& a) {
    return Outputs{cast(a[0], DType::Int64), cast(a[0], DType::Int32)};
  };
  ops["copy"] = [](const Args& a) {
    Tensor y = clone(a[0]);
    copy(y[-1], a[1]);
    return y;
  };
  ops["fill"] = [](const Args& a) {
    Tensor y = clone(a[0]);
    fill(y, a[1]);
    return y;
  };
  ops["where"] = [](const Args& a) { return where(a[0], a[1], a[2]); };
  ops["reshape"] = [](const Args& a) { return reshape(a[0], a.ints(1)); };
  ops["flatten"] = [](const Args& a) { return flatten(a[0], a.integer(1), a.integer(2)); };
  ops["squeeze"] = [](const Args& a) { return squeeze(a[0], a.ints(1)); };
  ops["unsqueeze"] = [](const Args& a) { return unsqueeze(a[0], a.integer(1)); };
  ops["permute"] = [](const Args& a) { return permute(a[0], a.ints(1)); };
  ops["transpose"] = [](const Args& a) { return transpose(a[0], a.integer(1), a.integer(2)); };
  ops["movedim"] = [](const Args& a) { return movedim(a[0], a.ints(1), a.ints(2)); };
  ops["broadcast_to"] = [](const Args& a) { return broadcast_to(a[0], a.ints(1)); };
  ops["slice"] = [](const Args& a) {
    return slice(a[0], a.integer(1), a.optional(2), a.optional(3), a.integer(4));
  };
  ops["select"] = [](const Args& a) { return select(a[0], a.integer(1), a.integer(2)); };
  ops["concat"] = [](const Args& a) { return concat(a.from(1), a.integer(0)); };
  ops["stack"] = [](const Args& a) { return stack({a[0], a[2]}, a.integer(1)); };
  ops["split"] = [](const Args& a) { return split(a[0], a.integer(2), a.integer(1)); };
  ops["tensor_split"] = [](const Args& a) {
    return tensor_split(a[0], a[2].to_vector<int64_t>(), a.integer(1));
  };
  ops["unstack"] = [](const Args& a) { return unstack(a[0], a.integer(1)); };
  ops["jacobian"] = [](const Args& a) { return jacobian(curved, a[0], {true}); };
  ops["hessian"] = [](const Args& a) {
    return hessian([](const Tensor& x) { return sum(curved(x)); }, a[0], {true});
  };
  ops["jvp"] = [](const Args& a) {
    const auto [output, product] = jvp(curved, a[0], a[1], {true});
    return Outputs{output, product};
  };
});

}  // namespace
}  // namespace spool::test
