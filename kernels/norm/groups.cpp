#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/norm/norm.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/norm/groups.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/row_sum.hpp>
#include <spool/kernels/simd/streaming.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

// The fewest whole groups that lie together in memory: one if row-major, a sample's if
// channels-last. Callbacks get `(element, lanes, own)`, where `own(values)` is what the per-channel
// `values` hold for those elements, and from there on the layout no longer matters.
template <class T>
struct Block {
  int64_t groups, group_size, channels, positions;
  bool channels_last;
  int64_t index = 0;

  static Block of(const Norm& norm) {
    const Array& x = norm.x;
    const bool last = x.has_strides(channels_last_strides(x.shape()));
    const int64_t groups = last ? norm.statistics.size(1) : 1;
    const int64_t group_size = x.size(1) / norm.statistics.size(1);
    return {groups, group_size, groups * group_size, x.numel() / x.size(0) / x.size(1), last};
  }

  // Where the layout allows it, for sums that need not tell a group's channels apart.
  Block with_groups_as_channels() const {
    return channels_last ? *this : Block{1, 1, 1, size(), false, index};
  }

  int64_t size() const { return channels * positions; }
  double share() const { return 1 / static_cast<double>(group_size * positions); }
  T* elements(const Array& array) const { return array.data<T>() + index * size(); }
  T* per_channel(const Array& array) const {
    return array.data<T>() + index * channels % array.numel();
  }
  Standardizer<T>* statistics(const Norm& norm) const {
    return norm.statistics.data<Standardizer<T>>() + index * groups;
  }
  // Gives all channels of `group` one value.
  void spread(T* values, int64_t group, double value) const {
    std::fill_n(values + group * group_size, group_size, static_cast<T>(value));
  }

  template <class Visit>
  HWY_FLATTEN void for_each(Visit visit) const {
    const int64_t rows = channels_last ? positions : channels;
    const int64_t length = channels_last ? channels : positions;
    for (int64_t row = 0; row < rows; ++row) {
      if (channels_last) {
        for_lanes<T>(length, [&](int64_t c, auto lanes) {
          visit(row * length + c, lanes, [&](const T* values) { return load(values + c, lanes); });
        });
      } else {
        for_lanes<T>(length, [&](int64_t i, auto lanes) {
          visit(row * length + i, lanes, [&](const T* values) { return splat(values[row]); });
        });
      }
    }
  }

  // Each channel's sums of the WeightedTerm that `term` gives.
  template <class Term>
  HWY_FLATTEN void sum(RowSums* sums, Term term) const {
    if (!channels_last) {
      for (int64_t c = 0; c < channels; ++c) {
        sums[c] = sums_over_row<T>(positions, [&](int64_t i, auto lanes) {
          return term(c * positions + i, lanes, [&](const T* values) { return splat(values[c]); });
        });
      }
      return;
    }
    constexpr int64_t kRows = 32;
    const Scratch<T> partial(2 * channels);
    std::fill_n(sums, channels, RowSums());
    for (int64_t first = 0; first < positions; first += kRows) {
      for_lanes<T>(channels, [&](int64_t c, auto lanes) {
        Vec<T> plain = splat<T>(0);
        Vec<T> weighted = plain;
        for (int64_t row = first; row < std::min(positions, first + kRows); ++row) {
          const WeightedTerm<T> next = term(
              row * channels + c, lanes, [&](const T* values) { return load(values + c, lanes); });
          plain = plain + next.value;
          weighted = hn::MulAdd(next.value, next.factor, weighted);
        }
        store(plain, &partial[c], lanes);
        store(weighted, &partial[channels + c], lanes);
      });
      for (int64_t c = 0; c < channels; ++c) {
        sums[c].plain += partial[c];
        sums[c].weighted += partial[channels + c];
      }
    }
  }

  // The means over `group` of what sum() added up, with each channel's times `factor(channel)`.
  template <class Factor>
  RowSums means(const RowSums* sums, int64_t group, Factor factor) const {
    RowSums total;
    for (int64_t c = group * group_size; c < (group + 1) * group_size; ++c) {
      total.plain += sums[c].plain * factor(c);
      total.weighted += sums[c].weighted * factor(c);
    }
    return {total.plain * share(), total.weighted * share()};
  }
};

// Calls `body(block, sums, values)` with room for one RowSums and four numbers per channel.
template <class T, class Body>
void for_each_block(const Norm& norm, const Body& body) {
  const Block<T> model = Block<T>::of(norm);
  const int64_t grain = grain_for(model.size() + 32 * model.channels);
  parallel_for(norm.x.numel() / model.size(), grain, [&](int64_t begin, int64_t end) {
    const Scratch<RowSums> sums(model.channels);
    const Scratch<T> values(4 * model.channels);
    Block<T> block = model;
    for (block.index = begin; block.index < end; ++block.index) {
      body(block, sums.data(), values.data());
    }
  });
}

// One pass gives both moments, but loses digits when a mean dwarfs the spread. Only then does a
// second pass, about the means from the first, follow.
template <class T>
void measure_groups(Standardizer<T>* statistics, const Block<T> block, const T* x, double eps,
                    RowSums* sums, T* center) {
  std::fill_n(center, block.channels, 0);
  bool accurate = false;
  for (int pass = 0; pass < 2 && !accurate; ++pass) {
    block.sum(sums, [=](int64_t i, auto lanes, auto own) {
      const Vec<T> deviation = load_ahead(x + i, lanes) - own(center);
      return WeightedTerm<T>{deviation, deviation};
    });
    accurate = true;
    for (int64_t group = 0; group < block.groups; ++group) {
      const auto [mean, square] = block.means(sums, group, [](int64_t /*channel*/) { return 1.0; });
      statistics[group] =
          Standardizer<T>::from(center[group * block.group_size], mean, square, eps);
      block.spread(center, group, mean);
      accurate = accurate && mean * mean <= 0.75 * square && std::isfinite(square);
    }
  }
}

}  // namespace

template <class T>
void normalize_groups(const Array& y, const Norm& norm, const Array& bias, double eps) {
  for_each_block<T>(norm, [&](const Block<T> block, RowSums* sums, T* center) {
    T* scale = center + block.channels;
    T* shift = scale + block.channels;
    const T* x = block.elements(norm.x);
    Standardizer<T>* statistics = block.statistics(norm);
    measure_groups(statistics, block.with_groups_as_channels(), x, eps, sums, center);
    for (int64_t group = 0; group < block.groups; ++group) {
      block.spread(center, group, statistics[group].center);
      block.spread(scale, group, statistics[group].scale);
      block.spread(shift, group, -statistics[group].residual);
    }
    const T* weights = block.per_channel(norm.weight);
    const T* biases = block.per_channel(bias);
    for (int64_t c = 0; c < block.channels; ++c) {
      scale[c] *= weights[c];
      shift[c] = shift[c] * scale[c] + biases[c];
    }
    block.for_each([=, to = block.elements(y)](int64_t i, auto lanes, auto own) {
      store_ahead(hn::MulAdd(load_ahead(x + i, lanes) - own(center), own(scale), own(shift)),
                  to + i, lanes);
    });
  });
}

template <class T>
Array normalize_groups_backward(const Array& grad_x, const Array& grad_y, const Norm& norm) {
  const Array parts = Array::empty({2, norm.x.size(0), norm.x.size(1)}, dtype_of<T>);
  for_each_block<T>(norm, [&](const Block<T> block, RowSums* sums, T* center) {
    T* scale = center + block.channels;
    T* slope = scale + block.channels;
    T* offset = slope + block.channels;
    const T* x = block.elements(norm.x);
    const T* from = block.elements(grad_y);
    const T* weights = block.per_channel(norm.weight);
    const Standardizer<T>* statistics = block.statistics(norm);
    T* grad_weight = parts.data<T>() + block.index * block.channels;
    T* grad_bias = grad_weight + parts.stride(0);
    for (int64_t group = 0; group < block.groups; ++group) {
      block.spread(center, group, statistics[group].center);
    }
    block.sum(sums, [=](int64_t i, auto lanes, auto own) {
      return WeightedTerm<T>{load_ahead(from + i, lanes), load_ahead(x + i, lanes) - own(center)};
    });
    for (int64_t group = 0; group < block.groups; ++group) {
      const Standardizer<T> by = statistics[group];
      for (int64_t c = group * block.group_size; c < (group + 1) * block.group_size; ++c) {
        sums[c].weighted = (sums[c].weighted - sums[c].plain * by.residual) * by.scale;
        grad_weight[c] = static_cast<T>(sums[c].weighted);
        grad_bias[c] = static_cast<T>(sums[c].plain);
        scale[c] = weights[c] * by.scale;
      }
      // x also acts through the mean and the variance.
      const RowSums means = block.means(sums, group, [=](int64_t c) { return scale[c]; });
      block.spread(slope, group, -means.weighted * by.scale);
      block.spread(offset, group, means.weighted * by.scale * by.residual - means.plain);
    }
    block.for_each([=, to = block.elements(grad_x)](int64_t i, auto lanes, auto own) {
      const Vec<T> indirect =
          hn::MulAdd(load_ahead(x + i, lanes) - own(center), own(slope), own(offset));
      store_ahead(hn::MulAdd(load_ahead(from + i, lanes), own(scale), indirect), to + i, lanes);
    });
  });
  return parts.transposed(0, 1);
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

void normalize_groups(const Array& y, const Norm& norm, const Array& bias, double eps) {
  SPOOL_DISPATCH_REAL(y.dtype(), normalize_groups)(y, norm, bias, eps);
}

Array normalize_groups_backward(const Array& grad_x, const Array& grad_y, const Norm& norm) {
  return SPOOL_DISPATCH_REAL(grad_x.dtype(), normalize_groups_backward)(grad_x, grad_y, norm);
}

}  // namespace spool::kernels
#endif
