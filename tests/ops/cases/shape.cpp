#include "support/op_table.hpp"

namespace spool::test {
namespace {

using X = const Tensor&;
using I = const Index&;

// A source that stands for zero.
const Index kNowhere{-1};

// A row whose result has `shape`, and at each index holds the input at `source(index)`.
void add_rearranged(OpTable& table, const std::string& op, const Shape& input,
                    const std::function<Tensor(const Tensor&)>& run, const Shape& shape,
                    const std::function<Index(const Index&)>& source) {
  table.add({op,
             to_string(input) + " to " + to_string(shape),
             {input},
             [run](const Inputs& in) { return run(in[0]); },
             [=](const Refs& in) {
               return generate(shape, [&](const Index& i) {
                 return source(i) == kNowhere ? 0 : in[0][source(i)];
               });
             }});
}

// A row whose result has `shape` and the input's elements in row-major order.
void add_regrouped(OpTable& table, const std::string& op, const Shape& input,
                   const std::function<Tensor(const Tensor&)>& run, const Shape& shape) {
  table.add({op,
             to_string(input) + " to " + to_string(shape),
             {input},
             [run](const Inputs& in) { return run(in[0]); },
             [shape](const Refs& in) {
               Ref result = in[0];
               result.shape = shape;
               return result;
             }});
}

void add_views(OpTable& table) {
  add_regrouped(table, "reshape", {2, 3, 4}, [](X x) { return reshape(x, {4, -1}); }, {4, 6});
  add_regrouped(table, "reshape", {2, 6, 4}, [](X x) { return reshape(x, {2, 2, 3, 1, 4}); },
                {2, 2, 3, 1, 4});
  add_regrouped(table, "reshape", {0, 3}, [](X x) { return reshape(x, {3, 0}); }, {3, 0});
  add_regrouped(table, "flatten", {3, 40, 6, 7}, [](X x) { return flatten(x, 1); }, {3, 1680});
  add_regrouped(table, "flatten", {}, [](X x) { return flatten(x); }, {1});
  add_regrouped(table, "squeeze", {1, 3, 1}, [](X x) { return squeeze(x); }, {3});
  add_regrouped(table, "squeeze", {1, 3, 1}, [](X x) { return squeeze(x, -1); }, {1, 3});
  add_regrouped(table, "unsqueeze", {2, 3}, [](X x) { return unsqueeze(x, -2); }, {2, 1, 3});
  add_regrouped(table, "clone", {2, 3}, clone, {2, 3});
  add_regrouped(table, "contiguous", {37, 70}, contiguous, {37, 70});
  add_rearranged(
      table, "transpose", {2, 3, 4}, [](X x) { return transpose(x); }, {4, 3, 2},
      [](I i) { return Index{i[2], i[1], i[0]}; });
  add_rearranged(
      table, "transpose", {2, 3, 4}, [](X x) { return transpose(x, -1, 1); }, {2, 4, 3},
      [](I i) { return Index{i[0], i[2], i[1]}; });
  add_rearranged(
      table, "permute", {2, 3, 4}, [](X x) { return permute(x, {2, 0, 1}); }, {4, 2, 3},
      [](I i) { return Index{i[1], i[2], i[0]}; });
  add_rearranged(
      table, "movedim", {2, 3, 4}, [](X x) { return movedim(x, 0, -1); }, {3, 4, 2},
      [](I i) { return Index{i[2], i[0], i[1]}; });
  add_rearranged(
      table, "broadcast_to", {3, 1}, [](X x) { return broadcast_to(x, {2, 3, 4}); }, {2, 3, 4},
      [](I i) { return Index{i[1], 0}; });
  add_rearranged(
      table, "slice", {3, 9}, [](X x) { return slice(x, 1, 1, -1, 3); }, {3, 3},
      [](I i) { return Index{i[0], 1 + 3 * i[1]}; });
  add_rearranged(
      table, "slice", {5, 2}, [](X x) { return slice(x, 0, {}, {}, -2); }, {3, 2},
      [](I i) { return Index{4 - 2 * i[0], i[1]}; });
  add_rearranged(
      table, "slice", {5}, [](X x) { return slice(x, 0, 7); }, {0}, [](I i) { return i; });
  add_rearranged(
      table, "select", {3, 4}, [](X x) { return select(x, 1, -1); }, {3},
      [](I i) { return Index{i[0], 3}; });
  add_rearranged(
      table, "split", {3, 7}, [](X x) { return split(x, {2, 4, 1}, 1).at(1); }, {3, 4},
      [](I i) { return Index{i[0], i[1] + 2}; });
  add_rearranged(
      table, "split", {7, 2}, [](X x) { return split(x, 3).at(2); }, {1, 2},
      [](I i) { return Index{6, i[1]}; });

  table.add_error("reshape", [] { reshape(ones({2, 3}), {4, -1}); }, {"[2, 3]", "[4, -1]"});
  table.add_error("flatten", [] { flatten(ones({2, 3}), 1, 0); }, {"axis 1"});
  table.add_error("squeeze", [] { squeeze(ones({2}), 1); }, {"axis 1"});
  table.add_error("unsqueeze", [] { unsqueeze(ones({2}), 2); }, {"axis 2"});
  table.add_error("movedim", [] { movedim(ones({2, 3}), {0, 1}, 0); }, {"[0, 1]", "[0]"});
  table.add_error("slice", [] { slice(ones({2}), 0, {}, {}, 0); }, {"zero"});
  table.add_error("permute", [] { permute(ones({2, 3}), {0, 0}); }, {"twice"});
  table.add_error("transpose", [] { transpose(ones({2, 3}), 0, 2); }, {"axis 2"});
  table.add_error("broadcast_to", [] { broadcast_to(ones({2}), {3}); }, {"[2]", "[3]"});
  table.add_error("select", [] { ones({2})[2]; }, {"index 2", "[-2, 2)"});
  table.add_error("split", [] { split(ones({5}), {2, 2}); }, {"4", "[5]"});
}

void add_rearrangements(OpTable& table) {
  add_rearranged(
      table, "diagonal", {4, 2, 3}, [](X x) { return diagonal(x, 1, -1, 0); }, {2, 3},
      [](I i) { return Index{i[1] + 1, i[0], i[1]}; });
  add_rearranged(
      table, "diagonal", {2, 2}, [](X x) { return diagonal(x, INT64_MIN); }, {0},
      [](I i) { return i; });
  add_rearranged(
      table, "flip", {3, 2, 4}, [](X x) { return flip(x, {0, -1}); }, {3, 2, 4},
      [](I i) { return Index{2 - i[0], i[1], 3 - i[2]}; });
  add_regrouped(table, "flip", {}, [](X x) { return flip(x, 0); }, {});
  add_rearranged(
      table, "roll", {3, 5}, [](X x) { return roll(x, {-1, 7}, {0, 1}); }, {3, 5},
      [](I i) { return Index{(i[0] + 1) % 3, (i[1] + 3) % 5}; });
  add_rearranged(
      table, "tile", {2, 3}, [](X x) { return tile(x, {2, 1, 3}); }, {2, 2, 9},
      [](I i) { return Index{i[1], i[2] % 3}; });
  add_rearranged(
      table, "repeat_interleave", {2, 3, 2}, [](X x) { return repeat_interleave(x, 2, 1); },
      {2, 6, 2}, [](I i) { return i.replaced(1, i[1] / 2); });
  add_rearranged(
      table, "repeat_interleave", {2, 3},
      [](X x) { return repeat_interleave(x, tensor({3, 0, 1}), -1); }, {2, 4},
      [](I i) { return Index{i[0], i[1] < 3 ? 0 : 2}; });
  add_rearranged(
      table, "tril", {2, 3, 5}, [](X x) { return tril(x, 1); }, {2, 3, 5},
      [](I i) { return i[2] <= i[1] + 1 ? i : kNowhere; });
  add_rearranged(
      table, "triu", {5, 3}, [](X x) { return triu(x, -1); }, {5, 3},
      [](I i) { return i[1] >= i[0] - 1 ? i : kNowhere; });

  add_rearranged(
      table, "tile", {2, 2, 2, 2, 2, 2, 2}, [](X x) { return tile(x, {3, 1, 2}); },
      {2, 2, 2, 2, 6, 2, 4}, [](I i) { return i.replaced(4, i[4] % 2).replaced(6, i[6] % 2); });

  table.add_error("diagonal", [] { diagonal(ones({2, 2}), 0, 1, -1); }, {"twice"});
  table.add_error("flip", [] { flip(ones({2}), 1); }, {"axis 1"});
  table.add_error("roll", [] { roll(ones({2}), {1, 2}, 0); }, {"[1, 2]", "[0]"});
  table.add_error("tile", [] { tile(ones({2}), -1); }, {"negative"});
  table.add_error("repeat_interleave", [] { repeat_interleave(ones({3}), arange(2)); },
                  {"[2]", "[3]"});
  table.add_error("repeat_interleave", [] { repeat_interleave(ones({3}), INT64_MAX); },
                  {"too many"});
  table.add_error("tril", [] { tril(ones({2})); }, {"[2]"});
  table.add_error("triu", [] { triu(ones({})); }, {"[]"});
}

void add_pads(OpTable& table) {
  // Which of four positions each of -2 to 6 repeats; -1 for none.
  const std::pair<PadMode, std::vector<int64_t>> modes[] = {
      {PadMode::Constant, {-1, -1, 0, 1, 2, 3, -1, -1, -1}},
      {PadMode::Reflect, {2, 1, 0, 1, 2, 3, 2, 1, 0}},
      {PadMode::Replicate, {0, 0, 0, 1, 2, 3, 3, 3, 3}},
      {PadMode::Circular, {2, 3, 0, 1, 2, 3, 0, 1, 2}}};
  for (const auto& entry : modes) {
    add_rearranged(
        table, "pad", {2, 4, 4, 4},
        [entry](X x) { return pad(x, {2, 3, 1, 0, -1, 1}, entry.first); }, {2, 4, 5, 9},
        [from = entry.second](I i) {
          const Index source{i[0], from[i[1] + 3], from[i[2] + 1], from[i[3]]};
          return source.contains(-1) ? kNowhere : source;
        });
  }
  table.add_error("pad", [] { pad(ones({3}), {1}); }, {"pair", "[3]"});
  table.add_error("pad", [] { pad(ones({3}), {3, 0}, PadMode::Reflect); }, {"[3]", "up to 2"});
  table.add_error("pad", [] { pad(ones({3}), {-2, -2}); }, {"crop"});
}

void add_blocks(OpTable& table) {
  for (const BlockOrder order : {BlockOrder::DepthMajor, BlockOrder::BlockMajor}) {
    const int64_t channel_step = order == BlockOrder::DepthMajor ? 4 : 1;
    const int64_t pixel_step = order == BlockOrder::DepthMajor ? 1 : 3;
    add_rearranged(
        table, "depth_to_space", {2, 12, 2, 3}, [=](X x) { return depth_to_space(x, 2, order); },
        {2, 3, 4, 6},
        [=](I i) {
          const int64_t pixel = i[2] % 2 * 2 + i[3] % 2;
          return Index{i[0], i[1] * channel_step + pixel * pixel_step, i[2] / 2, i[3] / 2};
        });
    add_rearranged(
        table, "space_to_depth", {3, 4, 6}, [=](X x) { return space_to_depth(x, 2, order); },
        {12, 2, 3},
        [=](I i) {
          const int64_t pixel = i[0] / pixel_step % 4;
          return Index{i[0] / channel_step % 3, 2 * i[1] + pixel / 2, 2 * i[2] + pixel % 2};
        });
  }
  add_rearranged(
      table, "pixel_shuffle", {4, 2, 3}, [](X x) { return pixel_shuffle(x, 2); }, {1, 4, 6},
      [](I i) { return Index{i[1] % 2 * 2 + i[2] % 2, i[1] / 2, i[2] / 2}; });
  add_rearranged(
      table, "pixel_unshuffle", {1, 4, 6}, [](X x) { return pixel_unshuffle(x, 2); }, {4, 2, 3},
      [](I i) { return Index{0, 2 * i[1] + i[0] / 2, 2 * i[2] + i[0] % 2}; });
  add_rearranged(
      table, "space_to_batch", {2, 2, 3, 6},
      [](X x) { return space_to_batch(x, {2, 3}, {0, 0, 1, 0}); }, {12, 2, 2, 2},
      [](I i) {
        const int64_t row = 2 * i[2] + i[0] / 6 - 1;
        return row < 0 ? kNowhere : Index{i[0] % 2, i[1], row, 3 * i[3] + i[0] / 2 % 3};
      });
  add_rearranged(
      table, "batch_to_space", {12, 2, 2, 2},
      [](X x) { return batch_to_space(x, {2, 3}, {0, 2, 1, 0}); }, {2, 2, 3, 4},
      [](I i) {
        const int64_t row = i[2] + 1;
        return Index{row % 2 * 6 + i[3] % 3 * 2 + i[0], i[1], row / 2, i[3] / 3};
      });
  table.add_error("depth_to_space", [] { depth_to_space(ones({3, 2, 2}), 2); }, {"[3, 2, 2]"});
  table.add_error("space_to_depth", [] { space_to_depth(ones({1, 3, 2}), 2); }, {"[1, 3, 2]"});
  table.add_error("pixel_shuffle", [] { pixel_shuffle(ones({3, 2, 2}), 2); }, {"[3, 2, 2]"});
  table.add_error("pixel_unshuffle", [] { pixel_unshuffle(ones({1, 3, 2}), 2); }, {"[1, 3, 2]"});
  table.add_error("space_to_batch", [] { space_to_batch(ones({1, 3}), {2}); }, {"[1, 3]", "[2]"});
  table.add_error("batch_to_space", [] { batch_to_space(ones({3, 1}), {2}); }, {"[3, 1]", "[2]"});
}

void add_joins(OpTable& table) {
  add_rearranged(
      table, "unstack", {3, 4}, [](X x) { return unstack(x, -1).at(2); }, {3},
      [](I i) { return Index{i[0], 2}; });
  add_rearranged(
      table, "chunk", {7}, [](X x) { return chunk(x, 3).at(1); }, {3},
      [](I i) { return Index{i[0] + 3}; });
  add_rearranged(
      table, "tensor_split", {7}, [](X x) { return tensor_split(x, {2, -1}).at(1); }, {4},
      [](I i) { return Index{i[0] + 2}; });
  add_rearranged(
      table, "meshgrid", {3}, [](X x) { return meshgrid({x, ones({2}, x.dtype())})[0]; }, {3, 2},
      [](I i) { return Index{i[0]}; });
  add_rearranged(
      table, "meshgrid", {3}, [](X x) { return meshgrid({x, ones({2}, x.dtype())}, "xy")[0]; },
      {2, 3}, [](I i) { return Index{i[1]}; });
  table.add_error("meshgrid", [] { meshgrid({ones({2, 2})}); }, {"[2, 2]"});
  table.add_error("meshgrid", [] { meshgrid({ones({2})}, "yx"); }, {"yx"});
  table.add_error("unstack", [] { unstack(ones({})); }, {"axis 0"});
  table.add_error("chunk", [] { chunk(ones({2}), 0); }, {"not positive"});
  table.add_error("tensor_split", [] { tensor_split(ones({5}), {3, 1}); }, {"index 1"});
  table.add({"concat",
             "with an empty part",
             {{2, 3, 2, 2}, {2, 0, 2, 2}, {2, 4, 2, 2}},
             [](const Inputs& in) { return concat(in, 1); },
             [](const Refs& in) {
               return generate({2, 7, 2, 2}, [&](const Index& i) {
                 return i[1] < 3 ? in[0][i] : in[2][i.replaced(1, i[1] - 3)];
               });
             }});
  table.add({"concat",
             "a vector and a scalar",
             {{3}, kScalar},
             [](const Inputs& in) { return concat(in); },
             [](const Refs& in) {
               return generate({4}, [&](const Index& i) { return in[i[0] / 3][i]; });
             }});
  table.add({"stack",
             "on the last axis",
             {{2, 3}, {2, 3}},
             [](const Inputs& in) { return stack(in, -1); },
             [](const Refs& in) {
               return generate({2, 3, 2}, [&](const Index& i) { return in[i[2]][i.erased(2)]; });
             }});
  table.add_error("concat", [] { concat({ones({2, 3}), ones({3, 3})}, 1); }, {"[2, 3]", "[3, 3]"});
  table.add_error("stack", [] { stack({ones({2}), ones({3})}); }, {"[2]", "[3]"});
}

void add_writes(OpTable& table) {
  table.add({"copy",
             "into a column",
             {{3, 4}, {1}},
             [](const Inputs& in) {
               const Tensor y = clone(in[0]);
               copy(select(y, 1, 2), in[1]);
               return y * y;
             },
             [](const Refs& in) {
               return generate({3, 4}, [&](const Index& i) {
                 const double value = in[i[1] == 2 ? 1 : 0][i];
                 return value * value;
               });
             }});
  table.add({"operator*=",
             "one row by another",
             {{3, 4}},
             [](const Inputs& in) {
               const Tensor y = clone(in[0]);
               y[0] *= y[2];
               return y;
             },
             [](const Refs& in) {
               return generate({3, 4}, [&](const Index& i) {
                 return in[0][i] * (i[0] == 0 ? in[0][{2, i[1]}] : 1);
               });
             }});
  table.add({"fill",
             "under a mask",
             {{3, 4}, flags({3, 4}), kScalar},
             [](const Inputs& in) {
               const Tensor y = clone(in[0]);
               fill(y[in[1]], in[2]);
               return y;
             },
             [](const Refs& in) {
               return elementwise(in, [](const auto& x) { return x[1] != 0 ? x[2] : x[0]; });
             }});
  table.add_error("copy", [] { copy(ones({2, 3}), ones({4})); }, {"[4]", "[2, 3]"});
  table.add_error("fill", [] { fill(broadcast_to(ones({1}), {3}), 2); }, {"broadcast"});
  table.add_error("operator+=", [] { ones({2}).set_requires_grad() += 1; }, {"leaf", "NoGrad"});
  table.add_error("operator/=", [] { arange(3) /= 2; }, {"float32", "int64"});
}

const OpFamily family("shape", [](OpTable& table) {
  add_views(table);
  add_rearrangements(table);
  add_pads(table);
  add_blocks(table);
  add_joins(table);
  add_writes(table);
});

}  // namespace
}  // namespace spool::test
