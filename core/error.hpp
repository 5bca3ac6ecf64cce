#pragma once

#include <stdexcept>

namespace spool {

/// What Spool throws. The message names the op, layer or file at fault, and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace spool
