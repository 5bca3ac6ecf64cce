#include "cases.hpp"

#include <spool/ops/ops.hpp>

// Spool's side of a case, as an expression of the Arguments.
#define SPOOL(...)                                                  \
  [](const Arguments& arguments) -> Tensor {                        \
    [[maybe_unused]] const auto& [a, b, c, d, e, m, n] = arguments; \
    return __VA_ARGS__;                                             \
  }

namespace spool::bench {
namespace {

std::vector<Case> create_cases() {
  return {
      {"zeros", "", SPOOL(zeros({m, n})), "torch.zeros(m, n)"},
      {"full", "", SPOOL(full({m, n}, 1.5)), "torch.full((m, n), 1.5)"},
      {"arange", "", SPOOL(arange(m * n)), "torch.arange(m * n)"},
      {"arange/float", "", SPOOL(arange(0, m * n, 1.5)), "torch.arange(0, m * n, 1.5)"},
      {"linspace", "", SPOOL(linspace(0, 1, m * n)), "torch.linspace(0, 1, m * n)"},
      {"eye", "", SPOOL(eye(m, n)), "torch.eye(m, n)"},
      {"one_hot", "belowN:M", SPOOL(one_hot(a, n)), "F.one_hot(a, n)"},
      {"clone", "normal:MN", SPOOL(clone(a)), "a.clone()"},
      {"cast/bfloat16", "normal:MN", SPOOL(cast(a, DType::BFloat16)), "a.bfloat16()"},
      {"cast/integers", "belowN:MN", SPOOL(cast(a, DType::Float32)), "a.float()"},
  };
}

std::vector<Case> binary_cases() {
  return {
      {"add", "normal:MN normal:MN", SPOOL(a + b), "a + b"},
      {"add/row", "normal:MN normal:N", SPOOL(a + b), "a + b"},
      {"add/channel", "normal:BCHH normal:C11", SPOOL(a + b), "a + b"},
      {"add/double", "double:MN double:MN", SPOOL(a + b), "a + b"},
      {"add/integers", "belowN:MN belowN:MN", SPOOL(a + b), "a + b"},
      {"sub/column", "normal:MN normal:M1", SPOOL(a - b), "a - b"},
      {"mul", "normal:MN normal:MN", SPOOL(a * b), "a * b"},
      {"mul/number", "normal:MN", SPOOL(a * 1.5), "a * 1.5"},
      {"mul/bfloat16", "bfloat16:MN bfloat16:MN", SPOOL(a * b), "a * b"},
      {"mul/complex", "complex:MN complex:MN", SPOOL(a * b), "a * b"},
      {"mul/in_place", "sign:MN sign:MN", SPOOL(a *= b), "a.mul_(b)"},
      {"div", "normal:MN unit:MN", SPOOL(a / b), "a / b"},
      {"remainder", "unit:MN unit:MN", SPOOL(remainder(a, b)), "torch.remainder(a, b)"},
      {"pow", "unit:MN unit:MN", SPOOL(pow(a, b)), "torch.pow(a, b)"},
      {"maximum", "normal:MN normal:MN", SPOOL(maximum(a, b)), "torch.maximum(a, b)"},
      {"atan2", "normal:MN normal:MN", SPOOL(atan2(a, b)), "torch.atan2(a, b)"},
      {"lt", "normal:MN normal:MN", SPOOL(a < b), "a < b"},
      {"gt/number", "normal:MN", SPOOL(a > 0), "a > 0"},
      {"logical_and", "mask:MN mask:MN", SPOOL(a & b), "a & b"},
  };
}

std::vector<Case> unary_cases() {
  return {
      {"neg", "normal:MN", SPOOL(neg(a)), "torch.neg(a)"},
      {"abs", "normal:MN", SPOOL(abs(a)), "torch.abs(a)"},
      {"floor", "normal:MN", SPOOL(floor(a)), "torch.floor(a)"},
      {"clamp", "normal:MN", SPOOL(clamp(a, -1, 1)), "a.clamp(-1, 1)"},
      {"pow/number", "unit:MN", SPOOL(pow(a, 1.7)), "a ** 1.7"},
      {"sqrt", "unit:MN", SPOOL(sqrt(a)), "torch.sqrt(a)"},
      {"reciprocal", "unit:MN", SPOOL(reciprocal(a)), "torch.reciprocal(a)"},
      {"log", "unit:MN", SPOOL(log(a)), "torch.log(a)"},
      {"log1p", "unit:MN", SPOOL(log1p(a)), "torch.log1p(a)"},
      {"asin", "unit:MN", SPOOL(asin(a)), "torch.asin(a)"},
      {"exp", "normal:MN", SPOOL(exp(a)), "torch.exp(a)"},
      {"sin", "normal:MN", SPOOL(sin(a)), "torch.sin(a)"},
      {"tan", "normal:MN", SPOOL(tan(a)), "torch.tan(a)"},
      {"sinh", "normal:MN", SPOOL(sinh(a)), "torch.sinh(a)"},
      {"tanh", "normal:MN", SPOOL(tanh(a)), "torch.tanh(a)"},
      {"erf", "normal:MN", SPOOL(erf(a)), "torch.erf(a)"},
      {"isnan", "normal:MN", SPOOL(isnan(a)), "torch.isnan(a)"},
      {"lgamma", "unit:MN", SPOOL(lgamma(a)), "torch.lgamma(a)"},
      {"exp/double", "double:MN", SPOOL(exp(a)), "a.exp()"},
      {"exp/stepped", "normal:MN", SPOOL(exp(slice(a, 1, 0, {}, 2))), "a[:, ::2].exp()"},
      {"abs/complex", "complex:MN", SPOOL(abs(a)), "a.abs()"},
  };
}

std::vector<Case> activation_cases() {
  return {
      {"relu", "normal:MN", SPOOL(relu(a)), "F.relu(a)"},
      {"leaky_relu", "normal:MN", SPOOL(leaky_relu(a)), "F.leaky_relu(a)"},
      {"elu", "normal:MN", SPOOL(elu(a)), "F.elu(a)"},
      {"gelu", "normal:MN", SPOOL(gelu(a)), "F.gelu(a)"},
      {"silu", "normal:MN", SPOOL(silu(a)), "F.silu(a)"},
      {"mish", "normal:MN", SPOOL(mish(a)), "F.mish(a)"},
      {"hardswish", "normal:MN", SPOOL(hardswish(a)), "F.hardswish(a)"},
      {"softplus", "normal:MN", SPOOL(softplus(a)), "F.softplus(a)"},
      {"sigmoid", "normal:MN", SPOOL(sigmoid(a)), "torch.sigmoid(a)"},
      {"prelu", "normal:BCHH unit:C", SPOOL(prelu(a, b)), "F.prelu(a, b)"},
      {"softmax", "normal:MN", SPOOL(softmax(a, 1)), "torch.softmax(a, 1)"},
      {"log_softmax", "normal:MN", SPOOL(log_softmax(a, 1)), "torch.log_softmax(a, 1)"},
      {"softmax/channels", "normal:BCHH", SPOOL(softmax(a, 1)), "torch.softmax(a, 1)"},
  };
}

std::vector<Case> reduce_cases() {
  return {
      {"sum", "normal:MN", SPOOL(sum(a)), "a.sum()"},
      {"sum/rows", "normal:MN", SPOOL(sum(a, 1)), "a.sum(1)"},
      {"sum/mask", "mask:MN", SPOOL(sum(a)), "a.sum()"},
      {"mean/columns", "normal:MN", SPOOL(mean(a, 0)), "a.mean(0)"},
      {"mean/channels", "normal:BCHH", SPOOL(mean(a, {0, 2, 3})), "a.mean((0, 2, 3))"},
      {"prod", "near_one:MN", SPOOL(prod(a, 1)), "a.prod(1)"},
      {"var", "normal:MN", SPOOL(var(a, 1)), "a.var(1)"},
      {"max", "normal:MN", SPOOL(max(a)), "a.amax()"},
      {"max/rows", "normal:MN", SPOOL(max(a, 1)), "a.amax(1)"},
      {"argmax", "normal:MN", SPOOL(argmax(a, 1)), "a.argmax(1)"},
      {"any", "mask:MN", SPOOL(any(a, 1)), "a.any(1)"},
      {"logsumexp", "normal:MN", SPOOL(logsumexp(a, 1)), "a.logsumexp(1)"},
      {"norm", "normal:MN", SPOOL(norm(a, 2, 1)), "torch.linalg.vector_norm(a, 2, 1)"},
      {"cumsum", "normal:MN", SPOOL(cumsum(a, 1)), "a.cumsum(1)"},
      {"cumprod", "near_one:MN", SPOOL(cumprod(a, 1)), "a.cumprod(1)"},
  };
}

std::vector<Case> shape_cases() {
  return {
      {"transpose", "normal:MN", SPOOL(transpose(a, 0, 1)), "a.transpose(0, 1)"},
      {"flatten", "normal:BCHH", SPOOL(flatten(a, 1)), "a.flatten(1)"},
      {"slice", "normal:MN", SPOOL(slice(a, 1, 2, -2)), "a[:, 2:-2]"},
      {"chunk", "normal:MN", SPOOL(chunk(a, 4, 1)[1]), "a.chunk(4, 1)[1]"},
      {"concat", "normal:MN normal:MN", SPOOL(concat({a, b}, 1)), "torch.cat((a, b), 1)"},
      {"stack", "normal:MN normal:MN", SPOOL(stack({a, b})), "torch.stack((a, b))"},
      {"flip", "normal:MN", SPOOL(flip(a, 1)), "a.flip(1)"},
      {"roll", "normal:MN", SPOOL(roll(a, 5, 1)), "a.roll(5, 1)"},
      {"tile", "normal:MN", SPOOL(tile(a, {1, 2})), "a.tile(1, 2)"},
      {"repeat_interleave", "normal:MN", SPOOL(repeat_interleave(a, 2, 1)),
       "a.repeat_interleave(2, 1)"},
      {"pad", "normal:BCHH", SPOOL(pad(a, {1, 1, 1, 1})), "F.pad(a, (1, 1, 1, 1))"},
      {"pad/reflect", "normal:BCHH", SPOOL(pad(a, {2, 2, 2, 2}, PadMode::Reflect)),
       "F.pad(a, (2, 2, 2, 2), 'reflect')"},
      {"tril", "normal:MN", SPOOL(tril(a)), "a.tril()"},
      {"depth_to_space", "normal:BCHH", SPOOL(depth_to_space(a, 2)), "F.pixel_shuffle(a, 2)"},
  };
}

std::vector<Case> index_cases() {
  return {
      {"index_select/rows", "normal:MN belowM:M", SPOOL(index_select(a, 0, b)),
       "a.index_select(0, b)"},
      {"index_select/columns", "normal:MN belowN:N", SPOOL(index_select(a, 1, b)),
       "a.index_select(1, b)"},
      {"gather", "normal:MN belowN:MN", SPOOL(gather(a, 1, b)), "a.gather(1, b)"},
      {"scatter", "normal:MN belowN:MF normal:MF", SPOOL(scatter(a, 1, b, c)),
       "a.scatter(1, b, c)"},
      {"scatter_add", "normal:MN belowN:MN normal:MN", SPOOL(scatter_add(a, 1, b, c)),
       "a.scatter_add(1, b, c)"},
      {"index_add", "normal:MN belowM:M normal:MN", SPOOL(index_add(a, 0, b, c)),
       "a.index_add(0, b, c)"},
      {"subscript/pairs", "normal:MN belowM:MF belowN:MF", SPOOL(a[b, c]), "a[b, c]"},
      {"subscript/mask", "normal:MN mask:MN", SPOOL(a[b]), "a[b]"},
      {"where", "normal:MN normal:MN mask:MN", SPOOL(where(c, a, b)), "torch.where(c, a, b)"},
      {"masked_fill", "normal:MN mask:MN", SPOOL(masked_fill(a, b, 0)), "a.masked_fill(b, 0)"},
      {"nonzero", "mask:MN", SPOOL(nonzero(a)), "a.nonzero()"},
      {"sort", "normal:TN", SPOOL(sort(a).values), "a.sort(stable=True).values"},
      {"topk", "normal:MN", SPOOL(topk(a, 5).values), "a.topk(5).values"},
  };
}

std::vector<Case> loss_cases() {
  return {
      {"mse_loss", "normal:MN target:MN", SPOOL(mse_loss(a, b)), "F.mse_loss(a, b)"},
      {"l1_loss", "normal:MN target:MN", SPOOL(l1_loss(a, b)), "F.l1_loss(a, b)"},
      {"huber_loss", "normal:MN target:MN", SPOOL(huber_loss(a, b)), "F.huber_loss(a, b)"},
      {"binary_cross_entropy_with_logits", "normal:MN target:MN",
       SPOOL(binary_cross_entropy_with_logits(a, b)), "F.binary_cross_entropy_with_logits(a, b)"},
      {"binary_cross_entropy", "unit:MN target:MN", SPOOL(binary_cross_entropy(a, b)),
       "F.binary_cross_entropy(a, b)"},
      {"kl_div", "normal:MN target:MN", SPOOL(kl_div(a, b, {Reduction::Sum})),
       "F.kl_div(a, b, reduction='sum')"},
      {"hinge_embedding_loss", "normal:MN sign:MN", SPOOL(hinge_embedding_loss(a, b)),
       "F.hinge_embedding_loss(a, b)"},
      {"cross_entropy", "normal:MN belowN:M", SPOOL(cross_entropy(a, b)), "F.cross_entropy(a, b)"},
      {"nll_loss", "normal:MN belowN:M", SPOOL(nll_loss(a, b)), "F.nll_loss(a, b)"},
      {"cross_entropy/pixels", "normal:BCHH belowC:BHH", SPOOL(cross_entropy(a, b)),
       "F.cross_entropy(a, b)"},
      {"cosine_embedding_loss", "normal:MN normal:MN sign:M", SPOOL(cosine_embedding_loss(a, b, c)),
       "F.cosine_embedding_loss(a, b, c)"},
      {"triplet_margin_loss", "normal:MN normal:MN normal:MN", SPOOL(triplet_margin_loss(a, b, c)),
       "F.triplet_margin_loss(a, b, c)"},
      {"ctc_loss", "normal:TBF below7:BB",
       SPOOL(ctc_loss(a, b, full({b.size(0)}, a.size(0)), full({b.size(0)}, b.size(1)),
                      {.blank = 7})),
       "F.ctc_loss(a, b, [len(a)] * len(b), [len(b)] * len(b), blank=7)"},
  };
}

std::vector<Case> product_cases() {
  return {
      {"matmul", "normal:MS normal:SN", SPOOL(matmul(a, b)), "a @ b"},
      {"matmul/batched", "normal:CTF normal:CFT", SPOOL(matmul(a, b)), "a @ b"},
      {"matmul/vector", "normal:MN normal:N", SPOOL(matmul(a, b)), "a @ b"},
      {"matmul/double", "double:SS double:SS", SPOOL(matmul(a, b)), "a @ b"},
      {"linear", "normal:TN normal:SN normal:S", SPOOL(linear(a, b, c)), "F.linear(a, b, c)"},
      {"outer", "normal:M normal:N", SPOOL(outer(a, b)), "torch.outer(a, b)"},
      {"einsum", "normal:BTF normal:BSF", SPOOL(einsum("btf,bsf->bts", {a, b})),
       "torch.einsum('btf,bsf->bts', a, b)"},
  };
}

std::vector<Case> conv_cases() {
  return {
      {"conv1d", "normal:BFT normal:FF5 normal:F", SPOOL(conv1d(a, b, c)), "F.conv1d(a, b, c)"},
      {"conv2d", "normal:BCHH normal:CC33 normal:C", SPOOL(conv2d(a, b, c, {.padding = 1})),
       "F.conv2d(a, b, c, padding=1)"},
      {"conv2d/1x1", "normal:BCHH normal:CC11", SPOOL(conv2d(a, b)), "F.conv2d(a, b)"},
      {"conv2d/stem", "normal:B3HH normal:C377",
       SPOOL(conv2d(a, b, {}, {.stride = 2, .padding = 3})), "F.conv2d(a, b, stride=2, padding=3)"},
      {"conv2d/depthwise", "normal:BCHH normal:C133",
       SPOOL(conv2d(a, b, {}, {.groups = a.size(1)})), "F.conv2d(a, b, groups=len(b))"},
      {"conv3d", "normal:2BBHH normal:CB233", SPOOL(conv3d(a, b)), "F.conv3d(a, b)"},
      {"conv_transpose2d", "normal:BCHH normal:CB22",
       SPOOL(conv_transpose2d(a, b, {}, {.stride = 2})), "F.conv_transpose2d(a, b, stride=2)"},
  };
}

std::vector<Case> pool_cases() {
  return {
      {"max_pool1d", "normal:BFN", SPOOL(max_pool1d(a, 2)), "F.max_pool1d(a, 2)"},
      {"max_pool2d", "normal:BCHH", SPOOL(max_pool2d(a, 3, {.stride = 2, .padding = 1})),
       "F.max_pool2d(a, 3, 2, 1)"},
      {"max_pool3d", "normal:2CBHH", SPOOL(max_pool3d(a, 2)), "F.max_pool3d(a, 2)"},
      {"avg_pool2d", "normal:BCHH", SPOOL(avg_pool2d(a, 2)), "F.avg_pool2d(a, 2)"},
      {"adaptive_avg_pool2d", "normal:BCHH", SPOOL(adaptive_avg_pool2d(a, 3)),
       "F.adaptive_avg_pool2d(a, 3)"},
      {"global_avg_pool", "normal:BCHH", SPOOL(global_avg_pool(a, true)),
       "F.adaptive_avg_pool2d(a, 1)"},
  };
}

std::vector<Case> norm_cases() {
  return {
      {"batch_norm", "normal:BCHH normal:C normal:C",
       SPOOL(batch_norm(a, {}, {}, b, c, {.training = true})),
       "F.batch_norm(a, None, None, b, c, True)"},
      {"batch_norm/eval", "normal:BCHH target:C target:C normal:C normal:C",
       SPOOL(batch_norm(a, b, c, d, e)), "F.batch_norm(a, b, c, d, e)"},
      {"layer_norm", "normal:MN normal:N normal:N", SPOOL(layer_norm(a, n, b, c)),
       "F.layer_norm(a, (n,), b, c)"},
      {"rms_norm", "normal:MN normal:N", SPOOL(rms_norm(a, n, b)), "F.rms_norm(a, (n,), b)"},
      {"group_norm", "normal:BCHH normal:C normal:C", SPOOL(group_norm(a, 4, b, c)),
       "F.group_norm(a, 4, b, c)"},
      {"instance_norm", "normal:BCHH", SPOOL(instance_norm(a)), "F.instance_norm(a)"},
      {"local_response_norm", "normal:BCHH", SPOOL(local_response_norm(a, 5)),
       "F.local_response_norm(a, 5)"},
      {"normalize", "normal:MN", SPOOL(normalize(a)), "F.normalize(a)"},
  };
}

std::vector<Case> sequence_cases() {
  return {
      {"embedding", "normal:MS belowM:BT", SPOOL(embedding(b, a)), "F.embedding(b, a)"},
      {"attention", "normal:BTF normal:BTF normal:BTF",
       SPOOL(scaled_dot_product_attention(a, b, c, {.is_causal = true})),
       "F.scaled_dot_product_attention(a[None], b[None], c[None], is_causal=True)[0]"},
      {"attention/one_query", "normal:CTF normal:CTF normal:C1F",
       SPOOL(scaled_dot_product_attention(c, a, b)),
       "F.scaled_dot_product_attention(c[None], a[None], b[None])[0]"},
      {"lstm", "normal:HBF weight:4FF weight:4FF",
       SPOOL(lstm(a, {}, {}, {flatten(b, 0, 1), flatten(c, 0, 1)}).output),
       "torch.lstm(a, [torch.zeros_like(a[:1])] * 2, *one_layer(b, c))[0]"},
      {"gru", "normal:HBF weight:3FF weight:3FF",
       SPOOL(gru(a, {}, {flatten(b, 0, 1), flatten(c, 0, 1)}).output),
       "torch.gru(a, torch.zeros_like(a[:1]), *one_layer(b, c))[0]"},
  };
}

std::vector<Case> image_cases() {
  return {
      {"resize_bilinear", "normal:4CHH", SPOOL(resize_bilinear(a, 2 * a.size(2))),
       "F.interpolate(a, 2 * a.size(2), mode='bilinear')"},
      {"resize_bilinear/down", "normal:BCHH", SPOOL(resize_bilinear(a, a.size(2) / 2 + 1)),
       "F.interpolate(a, a.size(2) // 2 + 1, mode='bilinear')"},
      {"resize_nearest", "normal:4CHH", SPOOL(resize_nearest(a, 2 * a.size(2))),
       "F.interpolate(a, 2 * a.size(2))"},
  };
}

std::vector<Case> random_cases() {
  return {
      {"rand", "", SPOOL(rand({m, n})), "torch.rand(m, n)"},
      {"randn", "", SPOOL(randn({m, n})), "torch.randn(m, n)"},
      {"truncated_normal", "", SPOOL(truncated_normal({m, n})),
       "torch.nn.init.trunc_normal_(torch.empty(m, n))"},
      {"randint", "", SPOOL(randint(0, 100, {m, n})), "torch.randint(0, 100, (m, n))"},
      {"randperm", "", SPOOL(randperm(64 * m)), "torch.randperm(64 * m)"},
      {"bernoulli", "target:MN", SPOOL(bernoulli(a)), "torch.bernoulli(a)"},
      {"multinomial", "target:TN", SPOOL(multinomial(a, 1)), "torch.multinomial(a, 1)"},
      {"dropout", "normal:MN", SPOOL(dropout(a, 0.1)), "F.dropout(a, 0.1)"},
  };
}

std::vector<Case> linalg_cases() {
  return {
      {"solve", "definite:SS normal:SB", SPOOL(solve(a, b)), "torch.linalg.solve(a, b)"},
      {"solve/batched", "definite:M44 normal:M41", SPOOL(solve(a, b)), "torch.linalg.solve(a, b)"},
      {"solve_triangular", "definite:SS normal:SS", SPOOL(solve_triangular(a, b, true)),
       "torch.linalg.solve_triangular(a, b, upper=True)"},
      {"inverse", "definite:SS", SPOOL(inverse(a)), "torch.linalg.inv(a)"},
      {"slogdet", "definite:SS", SPOOL(slogdet(a).logabsdet), "torch.linalg.slogdet(a).logabsdet"},
      {"cholesky", "definite:SS", SPOOL(cholesky(a)), "torch.linalg.cholesky(a)"},
      {"qr", "normal:SS", SPOOL(qr(a).r), "torch.linalg.qr(a).R"},
      {"svd", "normal:FF", SPOOL(svd(a, false).s), "torch.linalg.svd(a, False).S"},
      {"eigh", "definite:FF", SPOOL(eigh(a).eigenvalues), "torch.linalg.eigh(a).eigenvalues"},
  };
}

std::vector<Case> fft_cases() {
  return {
      {"fft", "complex:MT", SPOOL(fft(a)), "torch.fft.fft(a)"},
      {"fft/prime", "complex:MT", SPOOL(fft(a, 127)), "torch.fft.fft(a, 127)"},
      {"rfft", "normal:TN", SPOOL(rfft(a)), "torch.fft.rfft(a)"},
      {"irfft", "complex:MT", SPOOL(irfft(a, a.size(1))), "torch.fft.irfft(a, a.size(1))"},
  };
}

std::vector<Case> generic_product_cases() {
  return {
      {"matmul/complex", "complex:SS complex:SS", SPOOL(matmul(a, b)), "a @ b"},
      {"matmul/integers", "below9:SS below9:SS", SPOOL(matmul(a, b)), "a @ b"},
  };
}

}  // namespace

std::vector<Family> families() {
  return {
      {"create", create_cases()},
      {"binary", binary_cases()},
      {"unary", unary_cases()},
      {"activation", activation_cases()},
      {"reduce", reduce_cases()},
      {"shape", shape_cases()},
      {"index", index_cases()},
      {"loss", loss_cases()},
      {"product", product_cases()},
      {"conv", conv_cases()},
      {"pool", pool_cases()},
      {"norm", norm_cases()},
      {"sequence", sequence_cases()},
      {"image", image_cases()},
      {.name = "random", .cases = random_cases(), .is_random = true},
      {.name = "linalg", .cases = linalg_cases(), .is_counted = false},
      {.name = "fft", .cases = fft_cases(), .is_counted = false},
      {.name = "generic_product", .cases = generic_product_cases(), .is_counted = false},
  };
}

}  // namespace spool::bench
