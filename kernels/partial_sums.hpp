#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// An array that is a sum over tasks. Each task fills a part of its own, and the parts are added in
/// a fixed order.
class PartialSums {
 public:
  /// The parts have `total`'s shape and the dense `strides`. If `total` is undefined, so are they.
  PartialSums(Array total, const Strides& strides, int64_t tasks);

  Array part(int64_t task) const;
  /// Sets the total.
  void add_up() const;

 private:
  Array total_;
  Strides strides_;
  Array parts_;  // [tasks, elements]. Undefined if the only task can fill the total itself.
};

}  // namespace spool::kernels
