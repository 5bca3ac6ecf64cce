#pragma once

#include <functional>
#include <limits>
#include <spool/autograd/state_dict.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace spool::optim {

/// The values that a setting may take, both ends included.
struct Range {
  double lowest = -std::numeric_limits<double>::infinity();  ///< The smallest allowed.
  double highest = std::numeric_limits<double>::infinity();  ///< The largest allowed.
  std::string_view in_words = "a number";                    ///< Follows "must be" in an error.
};
/// The ranges that most options have.
inline constexpr Range kNotNegative{0, std::numeric_limits<double>::max(), "finite and at least 0"};
inline constexpr Range kPositive{std::numeric_limits<double>::min(),
                                 std::numeric_limits<double>::max(), "finite and above 0"};
inline constexpr Range kFraction{0, 1, "between 0 and 1"};
inline constexpr Range kBelowOne{0, 1 - std::numeric_limits<double>::epsilon() / 2,
                                 "at least 0 and below 1"};

/// The options and counters of an optimizer or a schedule. Listing them once, with their ranges,
/// serves to check them, to save them and to load them.
class Settings {
 public:
  /// Errors name `owner`.
  explicit Settings(std::string_view owner) : owner_(owner) {}

  /// Lists a number, a flag or an enum. Throws if it is out of `range`.
  template <class T>
  void add(std::string_view name, T& value, const Range& range = {}) {
    using Stored = std::conditional_t<std::is_enum_v<T>, uint8_t, T>;
    static_assert(sizeof(Stored) == sizeof(T));
    add_elements(name, &value, {}, dtype_of<Stored>, range);
  }
  /// The same for several numbers. Their count is not loaded, and must match.
  template <class T>
  void add(std::string_view name, std::vector<T>& values, const Range& range = {}) {
    add_elements(name, values.data(), {std::ssize(values)}, dtype_of<T>, range);
  }
  /// Throws `complaint` unless `condition` holds.
  void require(bool condition, std::string_view complaint) const;

  /// Puts `prefix` before the saved names of the settings that follow.
  void set_prefix(std::string prefix) { prefix_ = std::move(prefix); }
  /// Copies of the listed values.
  StateDict values() const;
  /// Overwrites the listed values from `state`, and runs `finish`, which should check them. If
  /// either throws, they are put back. `state` may hold other names too.
  void load(const StateDict& state, const std::function<void()>& finish) const;

 private:
  void add_elements(std::string_view name, void* data, const Shape& shape, DType dtype,
                    const Range& range);

  std::string_view owner_;
  std::string prefix_;
  StateDict views_;
};

}  // namespace spool::optim
