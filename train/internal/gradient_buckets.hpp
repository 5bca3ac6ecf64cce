#pragma once

#include <spool/autograd/tensor.hpp>
#include <unordered_map>
#include <vector>

namespace spool::distributed {

/// Sums one backward's gradients over the ranks. They are packed into buckets, last parameter
/// first, and a bucket sets off as soon as it and all before it are complete. A gradient that a
/// parameter had before is averaged in.
class GradientBuckets {
 public:
  /// `parameters` are distinct, and require gradients.
  explicit GradientBuckets(const std::vector<Tensor>& parameters);

  /// Says that backward will reach `leaf`, and returns whether that is one of the parameters.
  bool expect(const Function& leaf);
  /// Takes an expected gradient, which may be undefined.
  void add(const Function& leaf, const Tensor& grad);
  /// Sends off the buckets that are complete, and moves the others along.
  void advance();
  /// Waits for the sums, and gives them to the parameters that any rank has used.
  void deliver();

 private:
  struct Slot {
    Tensor parameter;
    std::size_t bucket = 0;
    int64_t offset = 0;
    Tensor grad = {};
  };
  struct Bucket {
    DType dtype;
    std::size_t first;  // Its slots are [first, last).
    std::size_t last = first;
    int64_t elements = 0;
    int64_t awaited = 0;
    Array sum = {};
  };

  static Array place_of(const Slot& slot, const Array& bucket);
  Array pack(const Bucket& bucket) const;

  std::vector<Slot> slots_;
  std::vector<Bucket> buckets_;
  std::unordered_map<const Function*, std::size_t> slot_of_;
  std::size_t sent_ = 0;
  Array users_;  // By slot: whether it has a gradient here, and once sent, on how many ranks.
};

}  // namespace spool::distributed
