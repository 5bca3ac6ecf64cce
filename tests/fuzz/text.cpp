#include <fstream>
#include <spool/data/table_encoding.hpp>
#include <spool/data/text.hpp>
#include <spool/ops/create.hpp>
#include <stdexcept>

#include "target.hpp"

namespace spool::fuzz {

const char* const kFileName = "input.txt";

void write_seeds(const std::filesystem::path& folder) {
  std::ofstream(folder / "utf8") << "\xEF\xBB\xBFIt’s cafe\xCC\x81, isn't it?\r\n漢字 ①\r😀\n";
  std::ofstream(folder / "utf16") << std::string("\xFF\xFEh\0i\0\n\0", 8);
  const data::TableEncoding encoding{{{"age"}, {"city", {"Oslo"}}}, {{"price"}}};
  for (const Tensor& saved : {encoding.to_tensor(), data::Vocabulary::words("a b").to_tensor()}) {
    std::ofstream(folder / std::to_string(saved.numel()))
        .write(saved.array().data<char>(), saved.numel());
  }
}

void read(const std::filesystem::path& file) {
  const std::string text = data::read_text(file);
  const auto characters = data::Vocabulary::characters(text);
  const auto restored = data::Vocabulary::from_tensor(characters.to_tensor());
  if (restored.decode(characters.encode(text)) != text) throw std::logic_error("the text changed");
  data::Vocabulary::words(text).encode(text);

  // The same bytes, as what a model has saved.
  const Tensor saved = tensor(std::vector<uint8_t>(text.begin(), text.end()));
  if (text.contains("table")) {
    data::TableEncoding::from_tensor(saved).feature_names();
  } else {
    const auto vocabulary = data::Vocabulary::from_tensor(saved);
    vocabulary.decode(vocabulary.encode(text));
  }
}

}  // namespace spool::fuzz
