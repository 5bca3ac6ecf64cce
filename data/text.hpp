#pragma once

#include <filesystem>
#include <spool/data/dataset.hpp>
#include <string>
#include <unordered_map>
#include <vector>

namespace spool::data {

/// Options of read_text().
struct TextOptions {
  std::string encoding = "UTF-8";  ///< A name that iconv knows. A byte-order mark overrules it.
};

/// A file's text as UTF-8, with "\n" for every kind of line end and each accent joined to its
/// letter, and without a byte-order mark or NULs.
std::string read_text(const std::filesystem::path& path, const TextOptions& options = {});

/// Options of Vocabulary::words().
struct WordOptions {
  bool lowercase = true;         ///< Fold letter case, here and in encode().
  int64_t min_count = 1;         ///< Rarer words become "<unk>".
  int64_t max_size = INT64_MAX;  ///< So do the rarest, to keep to this many tokens.
};

/// Numbers the characters or the words of a text.
class Vocabulary {
 public:
  /// The characters of `text`, in the order in which they first come.
  static Vocabulary characters(std::string_view text);
  /// "<pad>", "<unk>", and then the words and punctuation marks of `text`, the commonest first.
  static Vocabulary words(std::string_view text, const WordOptions& options = {});

  /// The vocabulary that to_tensor() was called on.
  static Vocabulary from_tensor(const Tensor& saved);
  /// A uint8 vector, to be saved with a model as one of its buffers.
  Tensor to_tensor() const;

  /// Ids are below this, so it is the number of rows that an embedding needs.
  int64_t size() const { return std::ssize(tokens_); }
  /// Each token, by id.
  const std::vector<std::string>& tokens() const { return tokens_; }

  /// The int64 ids of `text`. An unknown word is "<unk>", and an unknown character an error.
  Tensor encode(std::string_view text) const;
  /// The text of integer `ids`. Words get a space between them.
  std::string decode(const Tensor& ids) const;

 private:
  Vocabulary(std::string unit, std::vector<std::string> tokens);

  std::string unit_;
  std::vector<std::string> tokens_;
  std::unordered_map<std::string, int64_t> ids_;
};

/// For predicting the next token: windows of `length` on the vector `tokens`, `stride` apart, whose
/// targets are the same windows one token later. The stride is by default the length.
TensorDataset token_windows(const Tensor& tokens, int64_t length, int64_t stride = 0);

}  // namespace spool::data
