#pragma once

// What the manual's code blocks use without declaring it. The blocks of NAME.md are compiled in the
// namespace manual::NAME_page.

#include <cmath>
#include <iostream>
#include <spool/spool.hpp>

#include "support/op_table.hpp"

#ifdef SPOOL_HAS_ONNX
#include <spool/io/onnx.hpp>
#endif

namespace manual {

using namespace spool;

struct Net : nn::Layer {
  Tensor forward(const Tensor& x) override;
};

struct NetOfTwo : nn::Callable<NetOfTwo> {
  Tensor forward(const Tensor& a, const Tensor& b);
};

extern Tensor x, y, weight, mask, images, labels, logits, tokens;
extern nn::Sequential model;
extern NetOfTwo net;
extern optim::Adam adam, optimizer;
extern data::DataLoader loader, batches, validation;
extern data::TensorDataset pictures;

namespace autograd_page {
extern Net block, critic;
extern NetOfTwo attend;
extern Tensor real_batch, fake_batch;
}  // namespace autograd_page

namespace contributing_page {
extern test::OpTable table;
}  // namespace contributing_page

namespace losses_page {
extern Tensor class_weights;
}  // namespace losses_page

namespace modules_page {
extern Tensor features;
}  // namespace modules_page

namespace onnx_page {
extern Tensor example_batch;
}  // namespace onnx_page

namespace optimizers_page {
extern Net encoder, decoder;
extern std::vector<Tensor> matrices, biases;
extern std::vector<data::Batch> parts;
}  // namespace optimizers_page

namespace saving_page {
extern Tensor mean, deviation;
}  // namespace saving_page

namespace training_page {
extern data::TensorDataset train_set, validation_set;
extern Trainer trainer;
extern int64_t padding;
}  // namespace training_page

}  // namespace manual
