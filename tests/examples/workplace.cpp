#include "examples/workplace.hpp"

#include <sys/wait.h>

#include <cstdlib>

namespace spool::test {

std::string Workplace::command(const std::string& flags) const {
  return "cd '" + folder.path().string() + "' && exec '" SPOOL_EXAMPLES_DIR "/" + example_ + "' " +
         flags_ + " " + flags + " >log 2>&1";
}

std::string Workplace::run(const std::string& flags, bool succeeds) const {
  const int status = std::system(command(flags).c_str());  // NOLINT(bugprone-command-processor)
  std::string output = read_file(folder / "log");
  REQUIRE_MESSAGE(WIFEXITED(status), output);
  CHECK_MESSAGE((WEXITSTATUS(status) == 0) == succeeds, flags, ": ", output);
  return output;
}

void Workplace::check_refused(const std::string& flags, const std::string& cause) const {
  const std::string output = run(flags, false);
  CHECK_MESSAGE(output.contains(cause), output);
}

ImageWorkplace::ImageWorkplace(std::string example, int64_t height, int64_t width, int64_t classes)
    : Workplace(std::move(example), "--data .") {
  manual_seed(0);
  for (const std::string split : {"train", "t10k"}) {
    const int64_t count = split == "train" ? 300 : 70;
    const Tensor labels = randint(0, classes, {count});
    const Tensor stripe = reshape(labels, {count, 1, 1}) * (width / classes) == arange(width);
    const Tensor images = randint(0, 100, {count, height, width}) + stripe * 150;
    write_file(folder / (split + "-images-idx3-ubyte.gz"), idx_bytes(images));
    write_file(folder / (split + "-labels-idx1-ubyte"), idx_bytes(labels));
  }
}

std::string last_line(const std::string& text) {
  return text.substr(text.rfind('\n', text.size() - 2) + 1);
}

double number_after(const std::string& label, const std::string& text) {
  const std::size_t at = text.rfind(label);
  REQUIRE_MESSAGE(at != std::string::npos, "no '", label, "' in ", text);
  return std::stod(text.substr(at + label.size()));
}

}  // namespace spool::test
