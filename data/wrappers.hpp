#pragma once

#include <spool/core/generator.hpp>
#include <spool/data/collate.hpp>
#include <spool/data/dataset.hpp>
#include <spool/data/transform.hpp>
#include <vector>

// Datasets made of other datasets. Only cache() copies samples, and all pass on the class names.

namespace spool::data {

/// The samples of `dataset` at `indices`, in that order. An index may come twice.
AnyDataset subset(AnyDataset dataset, std::vector<int64_t> indices);

/// `dataset` in one random order. For a new order in each epoch, see DataLoaderOptions::shuffle.
AnyDataset shuffle(const AnyDataset& dataset, Generator* generator = nullptr);

/// Deals the samples at random into parts of these `lengths`: fractions that add up to 1, or counts
/// that add up to the dataset's size.
std::vector<AnyDataset> random_split(const AnyDataset& dataset, const std::vector<double>& lengths,
                                     Generator* generator = nullptr);

/// The samples of each of `datasets` in turn. Those that name their classes must name them alike.
AnyDataset chain(std::vector<AnyDataset> datasets);

/// `dataset` with `transform` applied to each sample whenever it is fetched.
AnyDataset map(AnyDataset dataset, Transform transform);

/// A dataset whose samples are batches of consecutive samples; the last may be smaller.
AnyDataset batch(AnyDataset dataset, int64_t batch_size, Collate collate = {});

/// Fetches each sample once, on all threads if the dataset is thread-safe, and keeps them in
/// memory. They must have one shape. Apply random transforms to the result, or they would be frozen
/// too.
TensorDataset cache(const AnyDataset& dataset);

}  // namespace spool::data
