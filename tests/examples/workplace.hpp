#pragma once

#include "support/checks.hpp"
#include "support/files.hpp"

namespace spool::test {

/// A folder of its own, where an example runs.
class Workplace {
 public:
  /// `flags` go to every run.
  explicit Workplace(std::string example, std::string flags = "")
      : example_(std::move(example)), flags_(std::move(flags)) {}

  /// A shell command that becomes the example, which then prints to the file "log".
  std::string command(const std::string& flags) const;
  /// Runs the example, checks how it exits and returns all that it printed.
  std::string run(const std::string& flags, bool succeeds = true) const;
  /// Checks that the example fails, and names the `cause`.
  void check_refused(const std::string& flags, const std::string& cause) const;

  TempFolder folder;

 private:
  std::string example_;
  std::string flags_;
};

/// One with a small MNIST-style set in it. An image is noise with one bright stripe, whose place is
/// the class.
struct ImageWorkplace : Workplace {
  explicit ImageWorkplace(std::string example, int64_t height = 14, int64_t width = 16,
                          int64_t classes = 3);
};

std::string last_line(const std::string& text);

/// The number that follows the last `label` in `text`.
double number_after(const std::string& label, const std::string& text);

}  // namespace spool::test
