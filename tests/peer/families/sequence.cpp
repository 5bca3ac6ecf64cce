#include "peer/family.hpp"

namespace spool::test {
namespace {

const PeerFamily family("sequence", [](PeerOps& ops) {
  ops["layer_norm"] = [](const Args& a) { return layer_norm(a[0], a.ints(1), a[2], a[3]); };
  ops["rms_norm"] = [](const Args& a) { return rms_norm(a[0], a.ints(1), a[2]); };
  ops["group_norm"] = [](const Args& a) { return group_norm(a[0], a.integer(1), a[2], a[3]); };
  ops["instance_norm"] = [](const Args& a) {
    return Outputs{instance_norm(a[0], a[1], a[2], a[3], a[4], {a.flag(5)}), a[1], a[2]};
  };
  ops["local_response_norm"] = [](const Args& a) {
    return local_response_norm(a[0], a.integer(1), {a.real(2), a.real(3), a.real(4)});
  };
  ops["normalize"] = [](const Args& a) { return normalize(a[0], a.real(1), a.ints(2)); };
  ops["embedding"] = [](const Args& a) { return embedding(a[0], a[1], a.optional(2)); };
  ops["scaled_dot_product_attention"] = [](const Args& a) {
    AttentionOptions options{.attn_mask = a[3], .is_causal = a.flag(4)};
    if (a[5].defined()) options.scale = a.real(5);
    return scaled_dot_product_attention(a[0], a[1], a[2], options);
  };
});

}  // namespace
}  // namespace spool::test
