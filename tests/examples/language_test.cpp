#include "examples/workplace.hpp"

using namespace spool;
using namespace spool::test;

TEST_CASE("sine continues waves that it has not seen") {
  // Predicting zero would be off by 0.64.
  CHECK(number_after("forecast error:", Workplace("sine").run("--quick")) < 0.3);
}

TEST_CASE("charlm learns a text with either model, and writes whole characters") {
  const Workplace place("charlm", "--quick");
  const std::string verse = "añ€😀 ña😀€\n";
  std::string text;
  for (int i = 0; i < 100; ++i) text += verse;
  write_file(place.folder / "verse.txt", text);
  for (const std::string model : {"gpt", "lstm"}) {
    const std::string output =
        place.run("verse.txt --lr 0.01 --sample 20 --temperature 0.1 --model " + model);
    CHECK_MESSAGE(output.contains(verse + verse + "\n\nvalidation"), output);
    // The last character alone would leave a loss of 0.55.
    CHECK(number_after("validation loss:", output) < 0.2);
  }
}

TEST_CASE("charlm explains what it cannot do") {
  const Workplace place("charlm", "--quick");
  write_file(place.folder / "short.txt", "Too short.");
  write_file(place.folder / "long.txt", std::string(100, 'a') + std::string(100, 'b'));
  place.check_refused("short.txt", "at least 128 characters");
  place.check_refused("missing.txt", "missing.txt");
  place.check_refused("long.txt --temperature 0", "--temperature");
  place.check_refused("long.txt --lr 1e30", "diverged");
}
