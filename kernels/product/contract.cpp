#include <optional>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/float_mode.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/core/threads.hpp>
#include <spool/kernels/plane.hpp>
#include <spool/kernels/product/contract.hpp>
#include <spool/kernels/product/micro_kernel.hpp>
#include <spool/kernels/product/pairs.hpp>
#include <spool/kernels/product/sparse.hpp>

namespace spool::kernels {
namespace {

// A packed panel this deep stays in the second-level cache.
constexpr int64_t kMaxDepthBlock = 512;
// Over this many rows, packing a panel costs a few percent of using it.
constexpr int64_t kMaxRowBlock = 16 * kRowMultiple;
// The same for turning a block of A, over this many columns.
constexpr int64_t kMaxStrip = 256;
constexpr int64_t kMinStrip = 80;  // Fewer do not repay the copy.
// Fewer tasks than this are split along the depth as well, to keep many cores busy.
constexpr int64_t kEnoughTasks = 16;
constexpr int64_t kMinSplitDepth = 1024;

// The size of the fewest equal blocks, none above `limit`, that cover `size`.
int64_t even_block(int64_t size, int64_t limit, int64_t multiple) {
  return round_up(ceil_div(size, ceil_div(size, limit)), multiple);
}

// A task is one strip of columns, usually a single panel, for one block of rows and one split of
// the depth. It packs its own part of B, so no thread waits for another or reads from another's
// cache.
template <class T>
class BlockedProduct {
 public:
  explicit BlockedProduct(const Contraction& job)
      : kernel_(job.unpaired_depth > 0 ? MicroKernel<T>::current(true)
                                       : kernel_for_values(static_cast<const T*>(job.a.data),
                                                           job.a.rows, job.a.depth, job.c.cols)),
        job_(job),
        rows_(job.a.rows.size()),
        cols_(job.c.cols),
        depth_(job.a.depth.size()),
        by_rows_(rows_ > std::min(cols_, depth_)),
        turns_a_(turning_pays_off()),
        strip_(choose_strip()),
        strips_(ceil_div(cols_, strip_)),
        splits_(choose_splits()),
        row_block_(std::min(choose_row_block(), rows_per_thread())),
        row_blocks_(ceil_div(rows_, row_block_)),
        blocks_(job.a.batch.size() * row_blocks_ * strips_) {
    if (splits_ == 1) return;
    partials_ = Array::empty({splits_ * job.a.batch.size() * rows_ * padded_cols()}, dtype_of<T>);
  }

  int64_t tasks() const { return blocks_ * splits_; }
  int64_t task_cost() const {
    return std::min(rows_, row_block_) * (depth_ / splits_ + 8) * std::min(padded_cols(), strip_) /
           kMultiplyAddsPerElementwiseOp;
  }
  void run_tasks(int64_t begin, int64_t end) const {
    for (int64_t task = begin; task < end; ++task) {
      multiply(block_at(task % blocks_), task / blocks_);
    }
  }
  // By rows, which is also how the optimizer will share out a gradient.
  void finish() const {
    if (splits_ == 1) return;
    constexpr int64_t kCallCost = 64;
    parallel_evenly(job_.a.batch.size() * rows_, splits_ * (cols_ + kCallCost),
                    [&](int64_t begin, int64_t end) {
                      for (int64_t row = begin, count = 0; row < end; row += count) {
                        count = std::min({end - row, rows_ - row % rows_, kMaxRowBlock});
                        add_partials({row / rows_, row % rows_, count, 0, cols_});
                      }
                    });
  }

 private:
  static constexpr int64_t kLine = 64 / sizeof(T);

  struct Block {
    int64_t batch, row, rows, col, cols;
  };

  // A transposed A costs a cache line at each step of the depth. A wide panel has enough to do
  // meanwhile, but a narrow one waits for it.
  bool waits_for_a() const {
    return MicroKernel<T>::current().panel_width <= kLine && job_.unpaired_depth == 0 &&
           job_.a.rows.contiguous_run() >= kLine && depth_ >= 2 * kLine &&
           job_.a.depth.offset(1) >= kLine;
  }

  // Several such panels share a copy of A whose rows are contiguous.
  bool turning_pays_off() const {
    return cols_ >= kMinStrip && !kernel_.skips_zeros && waits_for_a();
  }

  // One or two panels take so little depth at once that the lines stay cached for the next tile.
  int64_t most_depth() const {
    return cols_ <= 2 * kLine && waits_for_a() ? kMaxDepthBlock / 4 : kMaxDepthBlock;
  }

  int64_t choose_strip() const {
    if (!turns_a_) return kernel_.panel_width;
    // An even number, which threads can share, and more if the rows are too few for them all.
    const int64_t fewest = cols_ <= kMaxStrip ? 1 : round_up(ceil_div(cols_, kMaxStrip), 2);
    const int64_t threads = is_inside_piece() ? 1 : get_num_threads();
    const int64_t strips = std::max(fewest, threads / ceil_div(rows_, kRowMultiple));
    return round_up(ceil_div(cols_, strips), kernel_.panel_width);
  }

  int64_t choose_row_block() const {
    // Panels that skip zeros are twice as wide, which can leave too few to share.
    const bool lacks_panels = kernel_.skips_zeros && !is_inside_piece() &&
                              cols_ <= kernel_.panel_width && depth_ < 2 * kMinSplitDepth;
    return lacks_panels && rows_ <= kMaxRowBlock ? ceil_div(rows_, 2) : usual_row_block();
  }

  // No sum crosses a cut between rows, so these cuts may follow the number of threads.
  int64_t rows_per_thread() const {
    const int64_t cost = rows_ * depth_ * cols_ / kMultiplyAddsPerElementwiseOp;
    if (cost < 4 * grain_for(1) || is_inside_piece()) return kMaxRowBlock;
    const int64_t threads = std::min<int64_t>(get_num_threads(), cost / grain_for(1));
    const int64_t cuts = ceil_div(threads, job_.a.batch.size() * strips_ * splits_);
    return round_up(std::max(ceil_div(rows_, cuts), kRowMultiple), 2);
  }

  int64_t usual_row_block() const {
    if (!by_rows_ || rows_ < 4 * kRowMultiple) return even_block(rows_, kMaxRowBlock, 2);
    return round_up(ceil_div(rows_, round_up(ceil_div(rows_, kMaxRowBlock), 2)), 2);
  }

  int64_t choose_splits() const {
    if (is_inside_piece()) return 1;
    // In a parameter's gradient the depth is the batch, which threads have shared out until now. If
    // the result is small, exchanging that costs less than reading each other's operands.
    // Along the batch, A has a stride of its width, or of zero for a bias's row of ones.
    const bool runs_over_batch =
        depth_ >= kMaxDepthBlock && job_.b.col_stride == 1 && job_.a.depth.offset(1) != 1;
    const int64_t fewest = runs_over_batch && 4 * rows_ * cols_ <= depth_ * (rows_ + cols_) ? 2 : 1;
    // As for the plain kernel, so that the values, which choose the kernel, change no rounding.
    const int64_t blocks = job_.a.batch.size() * ceil_div(rows_, usual_row_block()) *
                           ceil_div(cols_, MicroKernel<T>::current().panel_width);
    return std::max(fewest, std::min(kEnoughTasks / blocks, depth_ / kMinSplitDepth));
  }

  Block block_at(int64_t index) const {
    const int64_t within = index % (row_blocks_ * strips_);
    const int64_t row = (by_rows_ ? within / strips_ : within % row_blocks_) * row_block_;
    const int64_t col = (by_rows_ ? within % strips_ : within / row_blocks_) * strip_;
    return {index / (row_blocks_ * strips_), row, std::min(row_block_, rows_ - row), col,
            std::min(strip_, cols_ - col)};
  }

  const T* left_operand(const Block& block) const {
    return static_cast<const T*>(job_.a.data) + job_.a.batch.offset(block.batch);
  }

  T* output(const Block& block) const {
    return static_cast<T*>(job_.c.data) + job_.c.batch.offset(block.batch) + block.col;
  }

  Epilogue<T> epilogue(const Block& block) const {
    const T* bias = static_cast<const T*>(job_.bias);
    return {.accumulate = job_.accumulate,
            .bias = bias != nullptr ? bias + block.batch * cols_ + block.col : nullptr,
            .relu = job_.relu};
  }

  int64_t padded_cols() const { return round_up(cols_, kernel_.lanes); }

  // Partial sums are [splits, batch, rows, padded columns].
  T* partial(const Block& block, int64_t split) const {
    const int64_t row = (split * job_.a.batch.size() + block.batch) * rows_ + block.row;
    return partials_.data<T>() + row * padded_cols() + block.col;
  }

  void multiply(const Block& block, int64_t split) const {
    const int64_t first = depth_ * split / splits_;
    const int64_t last = depth_ * (split + 1) / splits_;
    const int64_t depth_block = even_block(std::max<int64_t>(last - first, 1), most_depth(), 16);
    const Scratch<T> packed(depth_block * kernel_.panel_width + kernel_.lanes);
    const int64_t turned_stride = turns_a_ ? odd_stride(depth_block, kLine) : 0;
    const Scratch<T> turned(block.rows * turned_stride);
    int64_t a_rows[kMaxRowBlock];
    int64_t c_rows[kMaxRowBlock];
    int64_t a_depth[kMaxDepthBlock];
    if (turns_a_) {
      IndexSpace(block.rows, turned_stride).offsets(0, block.rows, a_rows);
      IndexSpace(depth_block, 1).offsets(0, depth_block, a_depth);
    } else {
      job_.a.rows.offsets(block.row, block.rows, a_rows);
    }
    if (splits_ == 1) {
      job_.c.rows.offsets(block.row, block.rows, c_rows);
    } else {
      IndexSpace(block.rows, padded_cols()).offsets(0, block.rows, c_rows);
    }
    const T* a = left_operand(block);
    int64_t k = first;
    do {  // Once even without depth, to write the zeros.
      const int64_t depth = std::min(depth_block, last - k);
      if (turns_a_) {
        turn(Plane::of(turned.data(), turned_stride), block, k, depth);
      } else {
        job_.a.depth.offsets(k, depth, a_depth);
      }
      const int64_t end = block.col + block.cols;
      for (Block panel = block; panel.col < end; panel.col += panel.cols) {
        panel.cols = std::min(kernel_.panel_width, end - panel.col);
        Product<T> product{.a = turns_a_ ? turned.data() : a,
                           .a_rows = a_rows,
                           .a_depth = a_depth,
                           .b = nullptr,
                           .b_stride = 0,
                           .c = splits_ == 1 ? output(panel) : partial(panel, split),
                           .c_rows = c_rows,
                           .rows = panel.rows,
                           .cols = panel.cols,
                           .depth = depth};
        provide_panel(product, panel, k, packed.data());
        if (splits_ == 1 && k + depth == last) product.epilogue = epilogue(panel);
        product.epilogue.accumulate = k > first || (splits_ == 1 && job_.accumulate);
        kernel_.multiply(product);
      }
      k += depth;
    } while (k < last);
  }

  // Copies the block's rows of A, from place `first` of the depth on.
  void turn(const Plane& to, const Block& block, int64_t first, int64_t depth) const {
    const T* a = left_operand(block);
    const int64_t run = job_.a.rows.contiguous_run();
    const int64_t stride = odd_stride(block.rows, kLine);
    const Scratch<T> columns(kLine * stride);
    for (int64_t k = 0; k < depth; k += kLine) {
      const int64_t count = std::min(kLine, depth - k);
      int64_t offsets[kLine];
      job_.a.depth.offsets(first + k, count, offsets);
      for (int64_t row = 0, rows = 0; row < block.rows; row += rows) {
        rows = std::min(run - (block.row + row) % run, block.rows - row);
        const T* from = a + job_.a.rows.offset(block.row + row);
        for (int64_t i = 0; i < count; ++i) {
          std::copy_n(from + offsets[i], rows, &columns[i * stride + row]);
        }
      }
      copy_plane(Plane::of(to.row<T>(0) + k, to.row_stride), Plane::of(columns.data(), 1, stride),
                 block.rows, count);
    }
  }

  // Points `product` at B where it lies if that is as good as packed, and packs it otherwise.
  void provide_panel(Product<T>& product, const Block& block, int64_t k, T* packed) const {
    if (product.depth == 0) return;
    const int64_t stride = job_.b.depth_stride;
    const T* b = static_cast<const T*>(job_.b.data) + job_.b.batch.offset(block.batch) +
                 k * stride + block.col * job_.b.col_stride;
    if constexpr (std::is_same_v<T, float>) {
      if (job_.unpaired_depth > 0) return pair_panel(product, b, k, packed);
    }
    const bool worth_packing = !kernel_.skips_zeros && stride > 2 * kernel_.panel_width &&
                               block.rows > (stride % 256 == 0 ? 8 : 128);
    const bool has_whole_vectors =
        block.cols % kernel_.lanes == 0 || (depth_ - k - product.depth) * stride >= kernel_.lanes;
    if (job_.b.col_stride == 1 && has_whole_vectors && !worth_packing) {
      product.b = b;
      product.b_stride = stride;
      return;
    }
    // Lanes past a row's end read the next row's start, and their sums are never stored.
    const int64_t width =
        block.cols < kernel_.lanes ? block.cols : round_up(block.cols, kernel_.lanes);
    copy_plane(Plane::of(packed, width), Plane::of(b, stride, job_.b.col_stride), product.depth,
               block.cols);
    product.b = packed;
    product.b_stride = width;
  }

  // Packs rows from `k` on, which start at `b`, each paired with the one a whole depth further.
  void pair_panel(Product<T>& product, const T* b, int64_t k, T* packed) const {
    const int64_t stride = job_.b.depth_stride;
    product.b = packed;
    product.b_stride = round_up(product.cols, kernel_.lanes);
    const auto pair = [&](int64_t first, int64_t rows, bool has_partner) {
      const Plane to = Plane::of(packed + first * product.b_stride, product.b_stride);
      const Plane low = Plane::of(b + first * stride, stride, job_.b.col_stride);
      const T* high = has_partner ? b + (first + depth_) * stride : nullptr;
      if (low.col_stride == 1) return pair_plane(to, low, high, rows, product.cols);
      const Scratch<T> columns(product.cols * rows);
      pair_plane(Plane::of(columns.data(), rows), low.transposed(), high, product.cols, rows);
      copy_plane(to, Plane::of(columns.data(), 1, rows), rows, product.cols);
    };
    const int64_t partners =
        std::clamp<int64_t>(job_.unpaired_depth - depth_ - k, 0, product.depth);
    if (partners > 0) pair(0, partners, true);
    if (partners < product.depth) pair(partners, product.depth - partners, false);
  }

  // Each row's sum over the splits is the product of ones with them, which brings the epilogue too.
  void add_partials(const Block& block) const {
    const auto multiply = MicroKernel<T>::current().multiply;
    const T one = 1;
    const int64_t zeros[kEnoughTasks] = {};
    int64_t c_rows[kMaxRowBlock];
    job_.c.rows.offsets(block.row, block.rows, c_rows);
    Product<T> row{&one,           zeros,  zeros, partial(block, 0), partials_.numel() / splits_,
                   output(block),  c_rows, 1,     block.cols,        splits_,
                   epilogue(block)};
    for (int64_t i = 0; i < block.rows; ++i, ++row.c_rows, row.b += padded_cols()) multiply(row);
  }

  const MicroKernel<T> kernel_;
  const Contraction& job_;
  int64_t rows_, cols_, depth_;
  // Threads divide the rows unless B is the largest of the three matrices, when they divide its
  // columns. The largest is thus not shared, and often stays in one core's cache between kernels.
  bool by_rows_;
  bool turns_a_;
  int64_t strip_, strips_, splits_, row_block_, row_blocks_, blocks_;
  Array partials_;
};

// Each piece is the same share of every product, so a thread keeps to its part of the operands.
template <class T>
void run_side_by_side(std::span<const Contraction> jobs) {
  std::array<std::optional<BlockedProduct<T>>, kMostAtOnce> room;
  std::array<const BlockedProduct<T>*, kMostAtOnce> list{};
  std::size_t count = 0;
  int64_t most_tasks = 1;
  int64_t cost = 0;
  for (const Contraction& job : jobs) {
    if (job.a.batch.size() * job.a.rows.size() * job.c.cols == 0) continue;
    const BlockedProduct<T>& product = room[count].emplace(job);
    list[count++] = &product;
    most_tasks = std::max(most_tasks, product.tasks());
    cost += product.tasks() * product.task_cost();
  }
  const std::span products(list.data(), count);
  const int64_t worthwhile = ceil_div(cost, grain_for(1));
  const int64_t pieces = std::min(most_tasks, worthwhile > 1 ? round_up(worthwhile, 2) : 1);
  parallel_for(pieces, 1, [&](int64_t piece, int64_t /*end*/) {
    for (const BlockedProduct<T>* product : products) {
      product->run_tasks(ceil_div(product->tasks() * piece, pieces),
                         ceil_div(product->tasks() * (piece + 1), pieces));
    }
  });
  for (const BlockedProduct<T>* product : products) product->finish();
}

}  // namespace

void contract(std::span<const Contraction> contractions) {
  if (contractions.empty()) return;
  const FlushDenormals flush;
  if (contractions[0].dtype == DType::Float64) return run_side_by_side<double>(contractions);
  run_side_by_side<float>(contractions);
}

}  // namespace spool::kernels
