#include <ostream>
#include <spool/ops/internal/element_text.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

constexpr int64_t kMostInFull = 1000;
constexpr int64_t kEdgeItems = 3;
constexpr int64_t kLineWidth = 75;

// The characters in UTF-8 `text`.
int64_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](uint8_t byte) { return (byte & 0xC0U) != 0x80U; });
}

class Printer {
 public:
  explicit Printer(const Array& x) : shape_(x.shape()), elide_(x.numel() > kMostInFull) {
    std::vector<Tensor> runs;
    collect(x, runs);
    words_ = column_texts(concat(runs));
  }

  // The next block of elements that spans the axes from `axis` on.
  std::string block(int64_t axis) {
    const int64_t inner_axes = shape_.size() - 1 - axis;
    const std::string indent(axis + 1, ' ');
    const int64_t count = is_elided(shape_[axis]) ? 2 * kEdgeItems + 1 : shape_[axis];
    std::string text = "[";
    int64_t column = axis + 1;
    for (int64_t i = 0; i < count; ++i) {
      const bool is_gap = i == kEdgeItems && is_elided(shape_[axis]);
      const std::string item = is_gap ? "..." : inner_axes > 0 ? block(axis + 1) : words_[next_++];
      // Every line leaves room for the brackets that may close it.
      const bool fits = inner_axes == 0 && column + 1 + width_of(item) <= kLineWidth - axis - 1;
      if (i > 0 && fits) {
        text += ' ';
        ++column;
      } else if (i > 0) {
        text.erase(text.find_last_not_of(' ') + 1);
        text += std::string(std::max<int64_t>(inner_axes, 1), '\n') + indent;
        column = axis + 1;
      }
      text += item;
      column += width_of(item);
    }
    return text + ']';
  }

 private:
  bool is_elided(int64_t size) const { return elide_ && size > 2 * kEdgeItems; }

  // The elements that show, in order. They alone decide the format.
  void collect(const Array& x, std::vector<Tensor>& runs) const {
    const int64_t size = x.size(0);
    if (is_elided(size)) {
      collect(x.sliced(0, 0, kEdgeItems), runs);
      collect(x.sliced(0, size - kEdgeItems, kEdgeItems), runs);
    } else if (x.dim() == 1) {
      runs.emplace_back(x);
    } else {
      for (int64_t i = 0; i < size; ++i) collect(x.selected(0, i), runs);
    }
  }

  Shape shape_;
  bool elide_;
  std::vector<std::string> words_;
  std::size_t next_ = 0;
};

}  // namespace

std::string detail::printed(const Tensor& x) {
  if (!x.defined()) return "undefined";
  if (x.numel() == 0) return "[]";
  return x.dim() == 0 ? scalar_text(x) : Printer(x.array()).block(0);
}

std::ostream& operator<<(std::ostream& stream, const Tensor& x) {
  return stream << detail::printed(x);
}

}  // namespace spool
