#include <algorithm>
#include <cmath>
#include <spool/optim/internal/line_search.hpp>

namespace spool::optim {
namespace {

// The minimum of the cubic through `a` and `b`, within [low, high]. The middle if it has none.
double cubic_minimum(const Trial& a, const Trial& b, double low, double high) {
  if (a.distance > b.distance) return cubic_minimum(b, a, low, high);
  const double width = b.distance - a.distance;
  const double bend = a.slope + b.slope - 3 * (b.loss - a.loss) / width;
  const double root = std::sqrt(bend * bend - a.slope * b.slope);
  const double minimum =
      b.distance - width * ((b.slope + root - bend) / (b.slope - a.slope + 2 * root));
  return std::isnan(minimum) ? (low + high) / 2 : std::clamp(minimum, low, high);
}

class Search {
 public:
  Search(const Trial& origin, int64_t retries, FunctionRef<Trial(double)> evaluate)
      : origin_(origin), retries_(retries), evaluate_(evaluate) {}

  // Moves outwards until a point is good, or two points enclose a good one.
  Trial run(double distance, double resolution) {
    Trial previous = origin_;
    Trial trial = evaluate_(distance);
    while (taken_ < retries_) {
      const bool rose = !has_fallen(trial) || (taken_ > 1 && trial.loss >= previous.loss);
      if (!rose && is_flat(trial)) return trial;
      if (rose || trial.slope >= 0) return narrow(previous, trial, resolution);
      const double least = trial.distance + 0.01 * (trial.distance - previous.distance);
      const double next = cubic_minimum(previous, trial, least, 10 * trial.distance);
      previous = std::exchange(trial, retry(next));
    }
    return trial.loss < origin_.loss ? trial : origin_;
  }

 private:
  // False for NaN, so the search backs away from where the loss is undefined.
  bool has_fallen(const Trial& trial) const {
    return trial.loss <= origin_.loss + 1e-4 * trial.distance * origin_.slope;
  }
  bool is_flat(const Trial& trial) const { return std::abs(trial.slope) <= -0.9 * origin_.slope; }

  Trial retry(double distance) {
    ++taken_;
    return evaluate_(distance);
  }

  Trial narrow(Trial best, Trial other, double resolution) {
    bool hugged_an_end = false;
    while (true) {
      if (other.loss < best.loss) std::swap(best, other);
      const auto [low, high] = std::minmax(best.distance, other.distance);
      if (taken_ >= retries_ || high - low < resolution) return best;

      // A trial close to an end shrinks the interval little, so only one in a row is allowed.
      double distance = cubic_minimum(best, other, low, high);
      const double margin = 0.1 * (high - low);
      const double inside = std::clamp(distance, low + margin, high - margin);
      if (hugged_an_end || distance == low || distance == high) distance = inside;
      hugged_an_end = distance != inside;

      Trial trial = retry(distance);
      if (!has_fallen(trial) || trial.loss >= best.loss) {
        other = std::move(trial);
      } else if (is_flat(trial)) {
        return trial;
      } else {
        if (trial.slope * (other.distance - best.distance) >= 0) other = best;
        best = std::move(trial);
      }
    }
  }

  const Trial& origin_;
  int64_t retries_;
  int64_t taken_ = 0;
  FunctionRef<Trial(double)> evaluate_;
};

}  // namespace

Trial strong_wolfe_search(const Trial& origin, double distance, int64_t retries, double resolution,
                          FunctionRef<Trial(double)> evaluate) {
  return Search(origin, retries, evaluate).run(distance, resolution);
}

}  // namespace spool::optim
