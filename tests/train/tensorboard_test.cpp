#include <cmath>
#include <protozero/pbf_reader.hpp>
#include <set>
#include <spool/train/internal/event_file.hpp>
#include <sstream>

#include "train/toy.hpp"

using namespace spool;
using namespace spool::test;
namespace fs = std::filesystem;

namespace {

// A reader at the field with that number.
protozero::pbf_reader field(protozero::pbf_reader message, int number) {
  REQUIRE(message.next(number));
  return message;
}

// A Summary.Value of a folder's events.
struct Value {
  int64_t step;
  std::string bytes;

  protozero::pbf_reader at(int number) const { return field(protozero::pbf_reader(bytes), number); }
};

std::map<std::string, std::vector<Value>> values_by_tag(const fs::path& folder) {
  std::map<std::string, std::vector<Value>> values;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator{folder}, {})) {
    std::istringstream records(read_file(file));
    while (const auto event = detail::read_record(records)) {
      protozero::pbf_reader fields(*event);
      if (!fields.next(5)) continue;
      const Value value{detail::step_of(*event), field(fields.get_message(), 1).get_string()};
      values[value.at(1).get_string()].push_back(value);
    }
  }
  return values;
}

}  // namespace

TEST_CASE("a record has the bytes that TensorBoard's own writer gives it") {
  using namespace std::string_literals;
  const std::string record =
      "\x09\0\0\0\0\0\0\0"s + "\x37\xf9\x71\x39" + "123456789" + "\xe5\xb0\x8a\xc7";
  CHECK((detail::as_record("123456789") == record));
  for (std::size_t i = 0; i < record.size(); ++i) {
    std::istringstream cut(record.substr(0, i));
    std::istringstream changed(std::string(record).replace(i, 1, 1, ~record[i]));
    CHECK(!detail::read_record(cut));
    CHECK(!detail::read_record(changed));
  }
}

TEST_CASE("scalars, histograms and images hold their values") {
  const TempFolder folder;
  SummaryWriter writer(folder.path());
  writer.add_scalar("zero", 0, 3);
  writer.add_histogram("spread", tensor<float>({0, 0.5, 1.5, 64, NAN, INFINITY}), 0);
  writer.add_histogram("flat", ones({5}), 0);
  writer.add_image("image", tensor<float>({-1, 0, 0.5, 1, 2, 0.2}, {1, 2, 3}), 0);
  auto values = values_by_tag(folder.path());

  CHECK(values["zero"].at(0).step == 3);
  CHECK(values["zero"].at(0).at(2).get_float() == 0);
  const auto list = [&](const char* tag, int number) {
    const auto numbers = field(values[tag].at(0).at(5).get_message(), number).get_packed_double();
    return tensor(std::vector<double>(numbers.begin(), numbers.end()));
  };
  check_close(list("spread", 6), arange(1, 65));
  check_close(list("spread", 7), sum(one_hot(tensor({0, 0, 1, 63})), 0));
  CHECK(field(values["spread"].at(0).at(5).get_message(), 4).get_double() == 66);
  check_values(list("flat", 7), {5});
  const std::string png = field(values["image"].at(0).at(4).get_message(), 4).get_string();
  check_values(data::decode_image(png), {0, 0, 128, 255, 255, 51});
}

TEST_CASE("a resumed run's events are those of an unbroken one") {
  const auto run = [](const TempFolder& folder, int64_t crash_step) {
    Toy(true).fit({.epochs = 3,
                   .folder = folder.path(),
                   .resume = true,
                   .checkpoint_steps = 5,
                   .log_steps = 2},
                  [&](Trainer& trainer) {
                    trainer.on_step([&](const StepInfo& info) {
                      if (info.step == crash_step) throw Error("crash");
                    });
                  });
  };
  const TempFolder unbroken;
  run(unbroken, 0);
  const TempFolder broken;
  for (const int64_t step : {4, 9, 11, 20}) {
    CHECK_THROWS_AS(run(broken, step), Error);
    const fs::path last =
        *std::set<fs::path>(fs::directory_iterator{broken / "tensorboard"}, {}).rbegin();
    write_file(last, read_file(last) + detail::as_record("cut short by a kill").substr(0, 20));
  }
  run(broken, 0);
  run(broken, 0);

  auto expected = values_by_tag(unbroken / "tensorboard");
  auto actual = values_by_tag(broken / "tensorboard");
  CHECK(expected["step/loss"].size() == 10);
  CHECK(expected["epoch/val_accuracy"].size() == 3);
  CHECK(expected["weights/0.weight"].size() == 3);
  for (const auto& [tag, values] : expected) {
    const auto same = [&](const Value& a, const Value& b) {
      return a.step == b.step && (a.bytes == b.bytes || tag == "epoch/seconds");
    };
    CHECK_MESSAGE(std::ranges::equal(values, actual[tag], same), tag);
  }
}
