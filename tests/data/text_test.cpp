#include <spool/data/data.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

using namespace spool;
using namespace spool::test;
using data::Vocabulary;

namespace {

using Names = std::vector<std::string>;

std::string text_of(const std::string& bytes, const data::TextOptions& options = {}) {
  const TempFolder folder;
  write_file(folder / "a.txt", bytes);
  return data::read_text(folder / "a.txt", options);
}

}  // namespace

TEST_CASE("a text reads the same however it was saved") {
  CHECK(text_of("\xEF\xBB\xBFé\r\n\r\nb\r") == "é\n\nb\n");
  CHECK(text_of("e\xCC\x81\nb") == "é\nb");
  CHECK(text_of(std::string("\xFE\xFF\0\xE9\0\n\0b", 8)) == "é\nb");
  CHECK(text_of("\xE9\n\x80", {.encoding = "windows-1252"}) == "é\n€");
  CHECK(text_of("").empty());
  check_error([] { text_of("a\rb\r\xE9"); }, {"a.txt", "line 3", "UTF-8"});
  check_error([] { text_of("a", {.encoding = "runes"}); }, {"no encoding 'runes'"});
  check_error([] { data::read_text("/"); }, {"directory"});
  std::string accents = "a";
  for (int i = 0; i < 300; ++i) accents += "\xCC\x81";
  check_error([&] { text_of(accents); }, {"accents"});
}

TEST_CASE("a vocabulary of characters gives the text back") {
  const Vocabulary vocabulary =
      Vocabulary::from_tensor(Vocabulary::characters("añ😀a\n").to_tensor());
  CHECK(vocabulary.tokens() == Names{"a", "ñ", "😀", "\n"});
  check_values(vocabulary.encode("😀n\xCC\x83\n"), {2, 1, 3});
  CHECK(vocabulary.decode(tensor({2, 0, 1})) == "😀añ");
  check_error([&] { vocabulary.encode("b"); }, {"no character 'b'"});
  check_error([&] { vocabulary.decode(tensor({4})); }, {"id 4", "4 tokens"});
  check_error([] { Vocabulary::from_tensor(tensor<uint8_t>({'9', ':'})); }, {"pack_strings"});
}

TEST_CASE("a vocabulary of words has the commonest first") {
  const std::string text = "The café isn’t THE 'end',\u00A0the café… 漢字";
  const Vocabulary all = Vocabulary::words(text);
  CHECK(all.tokens() ==
        Names{"<pad>", "<unk>", ".", "the", "'", "café", ",", "end", "isn't", "字", "漢"});
  const Vocabulary few =
      Vocabulary::from_tensor(Vocabulary::words(text, {.min_count = 3}).to_tensor());
  CHECK(few.decode(few.encode("The\nend.")) == "the <unk> .");
  CHECK(Vocabulary::words("b A b a", {.lowercase = false, .max_size = 4}).tokens() ==
        Names{"<pad>", "<unk>", "b", "A"});
}

TEST_CASE("windows on tokens have the next tokens as targets") {
  const data::TensorDataset apart = data::token_windows(arange(9), 3);
  check_values(apart.inputs(), {0, 1, 2, 3, 4, 5});
  check_values(apart.targets(), {1, 2, 3, 4, 5, 6});
  const data::TensorDataset sliding = data::token_windows(arange(9), 3, 1);
  CHECK(sliding.size() == 6);
  check_values(sliding.get_batch(std::vector<int64_t>{5, 0}).target, {6, 7, 8, 1, 2, 3});
  check_error([] { data::token_windows(arange(3), 3); }, {"[3]", "more than 3"});
}
