#pragma once

#include <filesystem>
#include <spool/data/dataset.hpp>
#include <spool/data/mnist.hpp>

namespace spool::data {

/// One split of CIFAR-10's binary version, from the folder that its archive unpacks to or the one
/// above it. Inputs are uint8 [N, 3, 32, 32], and targets are int64 [N].
TensorDataset read_cifar10(const std::filesystem::path& folder, Split split);

/// Options of read_cifar100().
struct Cifar100Options {
  bool coarse = false;  ///< Label by the 20 superclasses.
};

/// The same for CIFAR-100.
TensorDataset read_cifar100(const std::filesystem::path& folder, Split split,
                            const Cifar100Options& options = {});

}  // namespace spool::data
