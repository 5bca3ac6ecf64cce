#pragma once

#include <filesystem>
#include <spool/data/dataset.hpp>
#include <spool/data/idx.hpp>

namespace spool::data {

/// A part of a published dataset.
enum class Split : std::uint8_t { Train, Test };

/// One split of the MNIST-style IDX files in `folder`, as MNIST, Fashion-MNIST, KMNIST and EMNIST
/// come. Inputs are [N, 1, H, W] with the file's values and dtype, and targets are int64 [N].
TensorDataset read_mnist(const std::filesystem::path& folder, Split split,
                         const IdxOptions& options = {});

}  // namespace spool::data
