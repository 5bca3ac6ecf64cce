#include <cmath>
#include <spool/nn/internal/options.hpp>
#include <spool/nn/upsample.hpp>

namespace spool::nn {

Upsample::Upsample(const InterpolateOptions& options) : OpLayer(interpolate, options) {
  check(options.size.empty() != options.scale_factor.empty(),
        "Upsample: needs either size or scale_factor");
  for (const int64_t size : options.size) detail::at_least(1, "Upsample", "size", size);
  for (const double factor : options.scale_factor) {
    check(factor > 0 && std::isfinite(factor),
          "Upsample: scale_factor is {}, but must be finite and above 0", factor);
  }
  check(!options.align_corners || options.mode == Interpolation::Linear,
        "Upsample: align_corners needs a linear mode");
}

}  // namespace spool::nn
