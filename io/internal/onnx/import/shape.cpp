#include <spool/core/internal/arithmetic.hpp>
#include <spool/io/internal/onnx/import/operator.hpp>

namespace spool::io::onnx {
namespace {

Kernel map_shape(Setup& node) {
  return [start = node.integer("start", 0), end = node.integer("end", kMaxRank)](In in) {
    return slice(tensor(to_list(in[0].shape())), 0, start, end);
  };
}

Kernel map_reshape(Setup& node) {
  return [zero_copies = !node.flag("allowzero")](In in) {
    Shape shape = in.list(1);
    for (int64_t i = 0; zero_copies && i < shape.size(); ++i) {
      if (shape[i] == 0) shape[i] = in[0].size(i);
    }
    return reshape(in[0], shape);
  };
}

Kernel map_flatten(Setup& node) {
  return [axis = node.integer("axis", 1)](In in) { return as_matrix(in[0], axis); };
}

Kernel map_squeeze(Setup& node) {
  return [fixed = node.list("axes")](In in) {
    const Dims axes = in.list(1, fixed);
    for (const int64_t axis : axes) {
      check(in[0].size(axis) == 1, "axis {} of {} does not have size 1", axis, in[0].shape());
    }
    return squeeze(in[0], axes);
  };
}

Kernel map_unsqueeze(Setup& node) {
  return [fixed = node.has_input(1) ? List() : node.need<List>("axes")](In in) {
    Dims axes = in.list(1, fixed);
    axes = normalize_axes("axes", axes, in[0].dim() + axes.size());
    std::ranges::sort(axes);
    Shape shape = in[0].shape();
    for (const int64_t axis : axes) shape = shape.inserted(axis, 1);
    return reshape(in[0], shape);
  };
}

Kernel map_transpose(Setup& node) {
  return [order = Dims(node.list("perm"))](In in) {
    return order.empty() ? transpose(in[0]) : permute(in[0], order);
  };
}

Kernel map_expand(Setup& /*node*/) {
  return [](In in) {
    return broadcast_to(in[0], broadcast_shapes("shape", in[0].shape(), in.list(1)));
  };
}

Kernel map_concat(Setup& node) {
  return [axis = node.need<int64_t>("axis")](In in) { return concat(in.tensors, axis); };
}

Kernel map_split(Setup& node) {
  const int64_t count = std::ssize(node.node.outputs);
  node.only("num_outputs", count);
  return [count, fixed = node.list("split"), axis = node.integer("axis", 0)](In in) {
    List sizes = in.list(1, fixed);
    const int64_t length = in[0].size(axis);
    const int64_t piece = ceil_div(length, count);
    for (int64_t i = sizes.empty() ? 0 : count; i < count; ++i) {
      sizes.push_back(std::clamp<int64_t>(length - i * piece, 0, piece));
    }
    return split(in[0], sizes, axis);
  };
}

Kernel map_slice(Setup& node) {
  const bool has_inputs = node.has_input(1) && node.has_input(2);
  return [fixed_starts = has_inputs ? List() : node.need<List>("starts"),
          fixed_ends = has_inputs ? List() : node.need<List>("ends"),
          fixed_axes = node.find<List>("axes")](In in) {
    const Dims starts = in.list(1, fixed_starts);
    const Dims ends = in.list(2, fixed_ends);
    const Dims axes = in.list(3, fixed_axes.value_or(to_list(Dims::iota(starts.size()))));
    const Dims steps = in.list(4, List(starts.size(), 1));
    check(ends.size() == starts.size() && axes.size() == starts.size() &&
              steps.size() == starts.size(),
          "starts {}, ends {}, axes {} and steps {} differ in length", starts, ends, axes, steps);
    Tensor part = in[0];
    for (int64_t i = 0; i < axes.size(); ++i) {
      // Unlike in Python, a backward slice that starts before the axis starts at its first element.
      const int64_t size = part.size(axes[i]);
      part = slice(part, axes[i], steps[i] < 0 ? std::max(starts[i], -size) : starts[i], ends[i],
                   std::clamp(steps[i], -size - 1, size + 1));
    }
    return part;
  };
}

// Borders that go round the axis more than once are beyond pad().
Tensor pad_by_index(const Tensor& x, int64_t axis, int64_t before, int64_t after, PadMode mode) {
  const int64_t size = x.size(axis);
  check(size > 0 && std::max(before, after) <= INT32_MAX,
        "borders of {} and {} do not fit axis {} of {}", before, after, axis, x.shape());
  const int64_t period = mode == PadMode::Circular ? size : std::max<int64_t>(2 * size - 2, 1);
  const Tensor phase = arange(-before, size + after) % period;
  return index_select(x, axis, mode == PadMode::Circular ? phase : minimum(phase, period - phase));
}

// Negative sizes crop first, so that no border repeats what they remove. pad() crops last.
Tensor pad_by_repeating(const Tensor& whole, const Dims& front, const Dims& back, PadMode mode) {
  Dims before = at_least_zero(front);
  Dims after = at_least_zero(back);
  Tensor x = pad_by_difference(whole, padding_of(front, back), padding_of(before, after));
  for (int64_t axis = 0; axis < x.dim() && mode != PadMode::Replicate; ++axis) {
    if (std::max(before[axis], after[axis]) < std::max<int64_t>(x.size(axis), 1)) continue;
    x = pad_by_index(x, axis, std::exchange(before[axis], 0), std::exchange(after[axis], 0), mode);
  }
  return pad(x, padding_of(before, after), mode);
}

Kernel map_pad(Setup& node) {
  const auto mode =
      static_cast<PadMode>(node.choice("mode", {"constant", "reflect", "edge", "wrap"}));
  return [mode, fixed = node.has_input(1) ? List() : node.need<List>("pads"),
          fixed_value = node.number("value", 0)](In in) {
    const Tensor& x = in[0];
    const List pads = in.list(1, fixed);
    const Dims axes = normalize_axes("axes", in.list(3, to_list(Dims::iota(x.dim()))), x.dim());
    check(std::ssize(pads) == 2 * axes.size(), "{} pads do not fit the axes {}", pads.size(), axes);
    Dims before = Dims::filled(x.dim(), 0);
    Dims after = before;
    for (int64_t i = 0; i < axes.size(); ++i) {
      before[axes[i]] = pads[i];
      after[axes[i]] = pads[i + axes.size()];
    }
    if (mode != PadMode::Constant) return pad_by_repeating(x, before, after, mode);
    const bool has_value = in[2].defined() && in[2].numel() > 0;
    return pad(x, padding_of(before, after), mode,
               has_value ? Operand(reshape(in[2], {})) : Operand(fixed_value));
  };
}

Kernel map_center_crop_pad(Setup& node) {
  return [fixed = node.find<List>("axes")](In in) {
    const Tensor& x = in[0];
    const Dims axes = normalize_axes("axes", fixed ? Dims(*fixed) : Dims::iota(x.dim()), x.dim());
    const Shape sizes = in.list(1);
    check(sizes.size() == axes.size(), "the shape {} does not fit the axes {}", sizes, axes);
    check_shape(sizes);
    Dims before = Dims::filled(x.dim(), 0);
    Dims after = before;
    for (int64_t i = 0; i < axes.size(); ++i) {
      const int64_t growth = sizes[i] - x.size(axes[i]);
      before[axes[i]] = growth / 2;
      after[axes[i]] = growth - growth / 2;
    }
    return pad(x, padding_of(before, after));
  };
}

Kernel map_depth_to_space(Setup& node) {
  const auto order =
      node.choice("mode", {"DCR", "CRD"}) == 0 ? BlockOrder::BlockMajor : BlockOrder::DepthMajor;
  return [order, block = node.need<int64_t>("blocksize")](In in) {
    return depth_to_space(in[0], block, order);
  };
}

Kernel map_space_to_depth(Setup& node) {
  return [block = node.need<int64_t>("blocksize")](In in) {
    return space_to_depth(in[0], block, BlockOrder::BlockMajor);
  };
}

Kernel map_trilu(Setup& node) {
  return [op = node.flag("upper", true) ? triu : tril](In in) {
    return op(in[0], in[1].defined() ? in[1].item<int64_t>() : 0);
  };
}

constexpr Operator kOperators[] = {
    {"CenterCropPad", "XS", map_center_crop_pad},
    {"Concat", "X*", map_concat},
    {"DepthToSpace", "X", map_depth_to_space},
    {"Expand", "XS", map_expand},
    {"Flatten", "X", map_flatten},
    {"Pad", "Xsss", map_pad},
    {"Reshape", "XS", map_reshape},
    {"Shape", "S", map_shape},
    {"Size", "S", [](Setup&) -> Kernel { return [](In in) { return full({}, in[0].numel()); }; }},
    {"Slice", "Xssss", map_slice},
    {"SpaceToDepth", "X", map_space_to_depth},
    {"Split", "Xs", map_split, SIZE_MAX},
    {"Squeeze", "Xs", map_squeeze},
    {"Tile", "XS",
     [](Setup&) -> Kernel { return [](In in) { return tile(in[0], Dims(in.list(1))); }; }},
    {"Transpose", "X", map_transpose},
    {"Trilu", "Xs", map_trilu},
    {"Unsqueeze", "Xs", map_unsqueeze},
};

}  // namespace

Operators shape_operators() { return kOperators; }

}  // namespace spool::io::onnx
