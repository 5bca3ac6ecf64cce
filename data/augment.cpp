#include <cmath>
#include <random>
#include <spool/core/internal/check.hpp>
#include <spool/data/augment.hpp>
#include <spool/data/internal/resample.hpp>
#include <spool/data/internal/samples.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/ops/binary.hpp>
#include <spool/ops/create.hpp>
#include <spool/ops/join.hpp>
#include <spool/ops/rearrange.hpp>

namespace spool::data {
namespace {

// A few numbers from one stream of the default generator, for less than a tensor of them costs.
class Dice {
 public:
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(derive_seed(seed_, count_++) >> 11) * 0x1p-53;
  }
  int64_t up_to(int64_t last) { return static_cast<int64_t>(uniform() * (last + 1)); }

 private:
  RandomStream stream_ = default_generator().next();
  std::uint64_t seed_ = derive_seed(stream_.seed, stream_.index);
  std::uint64_t count_ = 0;
};

// Makes a transform of `change`, which takes and gives one picture.
template <class Change>
Transform for_pictures(const char* name, Change change) {
  const auto apply = [name, change = std::move(change)](const Tensor& x) {
    check((x.dim() == 3 || x.dim() == 4) && x.numel() > 0 && x.dtype() != DType::String,
          "{}: the input {} {} is no picture [C, H, W] nor a batch of them", name, x.dtype(),
          x.shape());
    if (x.dim() == 3) return Tensor(change(x.array()));
    std::vector<Tensor> pictures(x.size(0));
    for (int64_t i = 0; i < x.size(0); ++i) pictures[i] = Tensor(change(x.array().selected(0, i)));
    return stack(pictures);
  };
  return {apply, ThreadSafe::Yes};
}

Array window(const Array& picture, int64_t top, int64_t left, const Dims& size) {
  return picture.sliced(1, top, size[0]).sliced(2, left, size[1]);
}

// How far a window of `size` can move down and to the right.
Dims room_for(const char* name, const Dims& size, const Array& picture, int64_t padding = 0) {
  const Dims room{picture.size(1) + 2 * padding - size[0], picture.size(2) + 2 * padding - size[1]};
  check(room[0] >= 0 && room[1] >= 0, "{}: {} does not fit into the picture {}", name, size,
        picture.shape());
  return room;
}

void check_probability(const char* name, double p) {
  check(p >= 0 && p <= 1, "{}: the probability {} is not between 0 and 1", name, p);
}

Transform random_flip(const char* name, double p, int64_t axis) {
  check_probability(name, p);
  return for_pictures(name, [p, axis](const Array& picture) {
    return Dice().uniform() < p ? mirrored(picture, axis) : picture;
  });
}

template <class T>
void scale_and_shift(float* out, const T* in, int64_t count, double scale, double shift) {
  const auto a = static_cast<float>(scale);
  const auto b = static_cast<float>(shift);
  for (int64_t i = 0; i < count; ++i) out[i] = static_cast<float>(in[i]) * a + b;
}

double draw_beta(double alpha) {
  std::mt19937_64 bits(Dice().up_to(int64_t{1} << 52));
  std::gamma_distribution<double> gamma(alpha);
  const double x = gamma(bits);
  const double y = gamma(bits);
  return x + y > 0 ? x / (x + y) : 1;  // Both underflow when alpha is tiny.
}

}  // namespace

Transform compose(std::vector<Transform> transforms) {
  const bool is_safe = std::ranges::all_of(transforms, &Transform::is_thread_safe);
  const auto apply = [transforms = std::move(transforms)](Sample sample) {
    for (const Transform& transform : transforms) sample = transform(sample);
    return sample;
  };
  return {apply, is_safe ? ThreadSafe::Yes : ThreadSafe::No};
}

Transform normalize(std::vector<double> mean, std::vector<double> std) {
  check(!mean.empty() && mean.size() == std.size(), "normalize: {} means do not go with {} stds",
        mean.size(), std.size());
  for (const double value : std) check(value > 0, "normalize: the std {} is not positive", value);
  return for_pictures(
      "normalize", [mean = std::move(mean), std = std::move(std)](const Array& picture) {
        check(mean.size() == 1 || std::ssize(mean) == picture.size(0),
              "normalize: there are {} means for the picture {}", mean.size(), picture.shape());
        const bool is_bytes = picture.dtype() == DType::UInt8;
        const Array in = kernels::with_layout(picture, contiguous_strides(picture.shape()),
                                              is_bytes ? DType::UInt8 : DType::Float32);
        Array out = Array::empty(in.shape(), DType::Float32);
        const int64_t area = in.size(1) * in.size(2);
        for (int64_t channel = 0; channel < in.size(0); ++channel) {
          const double scale = 1 / std[channel % std.size()];
          const double shift = -mean[channel % mean.size()] * scale;
          float* to = out.data<float>() + channel * area;
          if (is_bytes) {
            scale_and_shift(to, in.data<uint8_t>() + channel * area, area, scale / 255, shift);
          } else {
            scale_and_shift(to, in.data<float>() + channel * area, area, scale, shift);
          }
        }
        return out;
      });
}

Transform resize(const Ints& size) {
  return for_pictures("resize", [size = height_and_width("resize", size)](const Array& picture) {
    check(picture.dtype() == DType::UInt8 || is_floating(picture.dtype()),
          "resize: the picture is {}, not uint8 or floating-point", picture.dtype());
    return resample(picture, size);
  });
}

Transform center_crop(const Ints& size) {
  return for_pictures(
      "center_crop", [size = height_and_width("center_crop", size)](const Array& picture) {
        const Dims room = room_for("center_crop", size, picture);
        // Halves go to the even side, as in torchvision.
        return window(picture, std::lrint(room[0] * 0.5), std::lrint(room[1] * 0.5), size);
      });
}

Transform random_crop(const Ints& size, const CropOptions& options) {
  check(options.padding >= 0, "random_crop: the padding {} is negative", options.padding);
  const auto crop = [size = height_and_width("random_crop", size), options](const Array& picture) {
    const Dims room = room_for("random_crop", size, picture, options.padding);
    Dice dice;
    const int64_t top = dice.up_to(room[0]) - options.padding;
    const int64_t left = dice.up_to(room[1]) - options.padding;
    const int64_t y = std::max<int64_t>(top, 0);
    const int64_t x = std::max<int64_t>(left, 0);
    const Dims inside{std::min(top + size[0], picture.size(1)) - y,
                      std::min(left + size[1], picture.size(2)) - x};
    if (inside == size) return window(picture, top, left, size);
    Array out = kernels::full(size.inserted(0, picture.size(0)), options.fill, picture.dtype());
    if (inside[0] > 0 && inside[1] > 0) {
      kernels::copy(window(out, y - top, x - left, inside), window(picture, y, x, inside));
    }
    return out;
  };
  return for_pictures("random_crop", crop);
}

Transform random_horizontal_flip(double p) { return random_flip("random_horizontal_flip", p, 2); }

Transform random_vertical_flip(double p) { return random_flip("random_vertical_flip", p, 1); }

Transform random_erasing(const ErasingOptions& options) {
  check_probability("random_erasing", options.p);
  check(options.scale[0] >= 0 && options.scale[0] <= options.scale[1] && options.scale[1] <= 1 &&
            options.ratio[0] > 0 && options.ratio[0] <= options.ratio[1],
        "random_erasing: scale must be a range within [0, 1], and ratio a positive range");
  return for_pictures("random_erasing", [options](const Array& picture) {
    Dice dice;
    if (dice.uniform() >= options.p) return picture;
    for (int attempt = 0; attempt < 10; ++attempt) {
      const double area =
          dice.uniform(options.scale[0], options.scale[1]) * picture.size(1) * picture.size(2);
      const double ratio =
          std::exp(dice.uniform(std::log(options.ratio[0]), std::log(options.ratio[1])));
      const Dims size{std::lround(std::sqrt(area * ratio)), std::lround(std::sqrt(area / ratio))};
      if (size[0] >= picture.size(1) || size[1] >= picture.size(2)) continue;
      const int64_t top = dice.up_to(picture.size(1) - size[0]);
      const int64_t left = dice.up_to(picture.size(2) - size[1]);
      Array out = kernels::clone(picture);
      kernels::fill(window(out, top, left, size), options.value);
      return out;
    }
    return picture;
  });
}

Transform mixup(int64_t num_classes, double alpha) {
  check(num_classes > 0 && alpha > 0 && std::isfinite(alpha),
        "mixup: num_classes {} and alpha {} must be positive", num_classes, alpha);
  const auto mix = [=](const Batch& batch) {
    const auto& [inputs, labels] = batch;
    check(labels.defined() && labels.dim() == 1 && is_integer(labels.dtype()) && inputs.dim() > 0 &&
              inputs.size(0) == labels.size(0),
          "mixup: it takes a batch with integer labels [N]; give it to the loader as .transform");
    const double weight = draw_beta(alpha);
    const auto blend = [&](const Tensor& x) { return x * weight + roll(x, 1, 0) * (1 - weight); };
    return Batch{blend(inputs), blend(one_hot(labels, num_classes))};
  };
  return {mix, ThreadSafe::Yes};
}

}  // namespace spool::data
