#include <spool/data/image.hpp>

#include "examples/workplace.hpp"

using namespace spool;
using namespace spool::test;

namespace {

// Rooms cost 50,000 each, and the sea 100,000. A house with more than 3 is large.
std::string houses() {
  std::string text = "House prices;;;\n\nRooms;Place;Price;Kind\n";
  for (int i = 0; i < 600; ++i) {
    const int rooms = 1 + i % 7;
    const bool by_sea = i % 3 == 0;
    text += std::to_string(rooms) + (by_sea ? ";Sea;" : ";Town;") +
            std::to_string(50'000 * rooms + (by_sea ? 100'000 : 0)) + ",5" +
            (rooms > 3 ? ";large\r\n" : ";small\r\n");
  }
  return text;
}

// Noise in one of the three colours, in any size.
void write_picture(const std::filesystem::path& path, int64_t colour, int64_t side) {
  const Tensor picture = rand({3, side, 20}) * 100 + reshape(arange(3) == colour, {3, 1, 1}) * 150;
  std::filesystem::create_directories(path.parent_path());
  data::write_png(cast(picture, DType::UInt8), path);
}

}  // namespace

TEST_CASE("tabular learns classes and numbers, and predicts them for another file") {
  const Workplace place("tabular", "--quick");
  write_file(place.folder / "houses.csv", houses());
  write_file(place.folder / "new.csv", "place,rooms,kind\nsea,6,\nTown,1,large\n");
  place.check_refused("--predict new.csv", "train with --data first");

  CHECK(number_after("accuracy:", place.run("--data houses.csv --target kind --ignore price")) >
        0.98);
  const std::string kinds = place.run("--predict new.csv");
  CHECK_MESSAGE(kinds.starts_with("line 2: large ("), kinds);
  CHECK(last_line(kinds).starts_with("line 3: small ("));

  // Always answering the mean would be off by 90,000.
  CHECK(number_after("mean error:", place.run("--data houses.csv --target price --ignore kind")) <
        5000);
  CHECK(std::abs(number_after("line 2:", place.run("--predict new.csv")) - 400'000) < 15'000);

  place.check_refused("--data houses.csv --target cost", "'Rooms', 'Place', 'Price', 'Kind'");
  place.check_refused("--data houses.csv", "--target");
}

TEST_CASE("images learns a folder, and names a new picture's class") {
  const Workplace place("images", "--quick");
  manual_seed(0);
  for (int i = 0; i < 40; ++i) {
    write_picture(place.folder / "all/red" / (std::to_string(i) + ".png"), 0, 10 + i);
    write_picture(place.folder / "all/sky blue" / (std::to_string(i) + ".PNG"), 2, 10 + i);
  }
  write_file(place.folder / "all/red/notes.txt", "Not a picture.");
  write_picture(place.folder / "more/sky blue/new.png", 2, 33);

  CHECK(number_after("accuracy:", place.run("--data all --epochs 12")) == 1);
  CHECK(place.run("--predict 'more/sky blue/new.png'")
            .starts_with("more/sky blue/new.png: sky blue ("));
  CHECK(number_after("accuracy:", place.run("--data all --validation more --epochs 12")) == 1);
  place.check_refused("--predict all/red/notes.txt", "neither a PNG nor a JPEG");
  place.check_refused("--data more", "at least 2 classes");
}
