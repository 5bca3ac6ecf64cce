#pragma once

#include <spool/nn/module.hpp>
#include <spool/train/distributed.hpp>

namespace spool::distributed {

/// Options of DataParallel.
struct DataParallelOptions {
  /// In training, batch norm takes its statistics over all ranks rather than over this one's share.
  bool sync_batch_norm = false;
  std::vector<Tensor> other_parameters = {};  ///< Trained too, though they are not the model's.
};

/// Trains one model on all ranks, each with a share of every batch. With one rank it changes
/// nothing.
class DataParallel {
 public:
  /// Gives `model`, which must outlive this, rank 0's weights. Throws unless it is built alike on
  /// all ranks. While this exists, each rank's default generator draws numbers of its own.
  explicit DataParallel(nn::Module& model, DataParallelOptions options = {});
  DataParallel(const DataParallel&) = delete;
  DataParallel& operator=(const DataParallel&) = delete;
  /// Gives all ranks one stream of random numbers again, and stops sharing batch norm.
  ~DataParallel();

  /// Takes the place of `loss.backward()`, where `loss` is the mean over this rank's `samples`:
  /// their number, or the sum of their class weights. Every rank gets the gradients of the mean
  /// over all ranks' samples, and rank 0's buffers. That mean is returned. A rank without samples
  /// calls this too, and its loss may be undefined.
  double backward(const Tensor& loss, double samples);

  /// The same, except that the gradients stay on this rank until the next backward().
  double accumulate(const Tensor& loss, double samples);

 private:
  std::vector<Tensor> parameters() const;
  bool needs_backward(const Tensor& loss, double samples) const;
  void sync_batch_norm(bool sync);

  nn::Module* model_;
  DataParallelOptions options_;
  std::uint64_t common_seed_ = 0;
};

}  // namespace spool::distributed
