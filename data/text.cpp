#include <utf8proc.h>

#include <spool/core/internal/check.hpp>
#include <spool/core/internal/files.hpp>
#include <spool/data/internal/unicode.hpp>
#include <spool/data/strings.hpp>
#include <spool/data/text.hpp>
#include <spool/ops/create.hpp>
#include <unordered_set>

namespace spool::data {
namespace {

constexpr std::string_view kCharacters = "characters";
constexpr std::string_view kWords = "words";
constexpr std::string_view kLowercaseWords = "lowercase words";
constexpr int64_t kUnknown = 1;

// Line by line, since most lines of most texts need no change.
void for_each_line(std::string_view text, FunctionRef<void(std::string_view)> visit) {
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    visit(text.substr(0, length));
    text.remove_prefix(length);
  }
}

enum class Role : std::uint8_t { Space, Letter, Accent, Alone };

Role role_of(std::int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  // Chinese and Japanese put no spaces between words, so each sign is a token.
  if (category == UTF8PROC_CATEGORY_LO &&
      ((code >= 0x3040 && code <= 0x9FFF) || (code >= 0x20000 && code <= 0x3FFFF))) {
    return Role::Alone;
  }
  if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) return Role::Accent;
  if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO) return Role::Letter;
  if (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CF) return Role::Space;
  return Role::Alone;
}

// Takes the rest of a token off `text`. An apostrophe between letters is part of a word.
void take_rest_of_token(std::string_view& text, Role first) {
  while (!text.empty()) {
    std::string_view rest = text;
    if (first == Role::Letter && rest.size() > 1 && rest.front() == '\'') rest.remove_prefix(1);
    const Role next = role_of(take_character(rest));
    if (next != Role::Accent && (next != Role::Letter || first != Role::Letter)) return;
    text = rest;
  }
}

std::string with_straight_apostrophes(std::string_view text) {
  constexpr std::string_view kCurly = "’";
  std::string result;
  for (std::size_t at = 0; (at = text.find(kCurly)) != std::string_view::npos;) {
    result.append(text.substr(0, at)) += '\'';
    text.remove_prefix(at + kCurly.size());
  }
  return result.append(text);
}

void for_each_token(std::string_view text, std::string_view unit,
                    FunctionRef<void(const std::string&)> visit) {
  for_each_line(text, [&](std::string_view raw) {
    const bool is_words = unit != kCharacters;
    const std::string line =
        !is_words ? composed(raw)
                  : with_straight_apostrophes(unit == kWords ? plain_form(raw) : case_folded(raw));
    for (std::string_view rest = line; !rest.empty();) {
      const char* start = rest.data();
      const std::int32_t code = take_character(rest);
      if (is_words && role_of(code) == Role::Space) continue;
      if (is_words) take_rest_of_token(rest, role_of(code));
      visit(std::string(start, rest.begin()));
    }
  });
}

}  // namespace

std::string read_text(const std::filesystem::path& path, const TextOptions& options) {
  std::string text;
  naming_file("cannot read", path, [&] {
    std::string raw = read_as_utf8(path, options.encoding);
    if (raw.starts_with(kByteOrderMark)) raw.erase(0, kByteOrderMark.size());
    for (std::size_t at = 0; (at = raw.find('\r', at)) != std::string::npos; ++at) {
      raw[at] = raw[at + 1] == '\n' ? '\0' : '\n';
    }
    std::erase(raw, '\0');
    check_utf8(raw);
    text.reserve(raw.size());
    for_each_line(raw, [&](std::string_view line) { text += composed(line); });
  });
  return text;
}

Vocabulary::Vocabulary(std::string unit, std::vector<std::string> tokens)
    : unit_(std::move(unit)), tokens_(std::move(tokens)) {
  for (int64_t id = 0; id < size(); ++id) ids_.emplace(tokens_[id], id);
}

Vocabulary Vocabulary::characters(std::string_view text) {
  std::unordered_set<std::string> seen;
  std::vector<std::string> tokens;
  for_each_token(text, kCharacters, [&](const std::string& token) {
    if (seen.insert(token).second) tokens.push_back(token);
  });
  return {std::string(kCharacters), std::move(tokens)};
}

Vocabulary Vocabulary::words(std::string_view text, const WordOptions& options) {
  check(options.max_size >= 2, "Vocabulary: max_size {} leaves no room for <pad> and <unk>",
        options.max_size);
  const std::string_view unit = options.lowercase ? kLowercaseWords : kWords;
  std::unordered_map<std::string, int64_t> counts;
  for_each_token(text, unit, [&](const std::string& token) { ++counts[token]; });
  std::vector<std::pair<int64_t, std::string_view>> ranked;
  for (const auto& [token, count] : counts) {
    if (count >= options.min_count) ranked.emplace_back(-count, token);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(std::ssize(ranked), options.max_size - 2));
  std::vector<std::string> tokens{"<pad>", "<unk>"};
  for (const auto& [rank, token] : ranked) tokens.emplace_back(token);
  return {std::string(unit), std::move(tokens)};
}

Vocabulary Vocabulary::from_tensor(const Tensor& saved) {
  const std::vector<std::string> strings = unpack_strings(saved);
  const std::string unit = strings.empty() ? "" : strings[0];
  check(unit == kCharacters || ((unit == kWords || unit == kLowercaseWords) && strings.size() > 2),
        "Vocabulary: the tensor is no saved vocabulary");
  return {unit, {strings.begin() + 1, strings.end()}};
}

Tensor Vocabulary::to_tensor() const {
  std::vector<std::string> strings{unit_};
  strings.append_range(tokens_);
  return pack_strings(strings);
}

Tensor Vocabulary::encode(std::string_view text) const {
  std::vector<int64_t> ids;
  for_each_token(text, unit_, [&](const std::string& token) {
    const auto found = ids_.find(token);
    check(found != ids_.end() || unit_ != kCharacters, "Vocabulary: it has no character '{}'",
          token);
    ids.push_back(found != ids_.end() ? found->second : kUnknown);
  });
  return tensor(ids);
}

std::string Vocabulary::decode(const Tensor& ids) const {
  check(is_integer(ids.dtype()), "Vocabulary: the ids are {}, not integers", ids.dtype());
  std::string text;
  for (const int64_t id : ids.to_vector<int64_t>()) {
    check(id >= 0 && id < size(), "Vocabulary: id {} is out of range for {} tokens", id, size());
    if (unit_ != kCharacters && !text.empty()) text += ' ';
    text += tokens_[id];
  }
  return text;
}

TensorDataset token_windows(const Tensor& tokens, int64_t length, int64_t stride) {
  check(length > 0 && stride >= 0, "token_windows: the length {} or the stride {} is not positive",
        length, stride);
  check(tokens.dim() == 1 && tokens.numel() > length,
        "token_windows: the tokens {} are no vector of more than {}", tokens.shape(), length);
  stride = std::min(stride == 0 ? length : stride, tokens.numel());
  const Array& all = tokens.array();
  const Shape shape{(all.numel() - length - 1) / stride + 1, length};
  const Strides strides{stride * all.stride(0), all.stride(0)};
  return TensorDataset(Tensor(all.view(shape, strides)),
                       Tensor(all.view(shape, strides, all.stride(0))));
}

}  // namespace spool::data
