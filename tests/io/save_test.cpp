#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include <csignal>
#include <cstring>
#include <spool/core/core.hpp>
#include <spool/io/io.hpp>

#include "io/support.hpp"

using namespace spool;
using namespace spool::test;
namespace fs = std::filesystem;

namespace {

// What version1.spool holds. That file was written from docs/saving.md alone, and never changes.
StateDict version1_state() {
  return {{"bfloat16", cast(tensor({1.0, -2.5}), DType::BFloat16)},
          {"bool", tensor({true, false, true})},
          {"complex64", tensor({Complex64(1, -2)})},
          {"empty", zeros({0, 3})},
          {"float16", cast(tensor({1.0, -2.5}), DType::Float16)},
          {"float64", tensor({0.1, -1e300})},
          {"größe", tensor<int64_t>({7})},
          {"int32", tensor({-1, 70000})},
          {"layer.weight", tensor<float>({1, 2, 3, 4, 5, 6}, {2, 3})},
          {"scalar", tensor({-(int64_t{1} << 40)}, {})},
          {"uint8", tensor<uint8_t>({0, 255})}};
}

struct Holder {
  StateDict state_dict() const { return {{"value", value}}; }
  void load_state_dict(const StateDict& state) {
    if (!state.contains("value")) throw Error("missing: value");
    value = state.at("value");
  }
  Tensor value;
};

// Pieces of files whose checksums are right, whatever else is wrong with them.
std::string text(const std::string& value) { return number(std::ssize(value)) + value; }
std::string summed(const std::string& bytes) {
  const auto sum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return bytes + number(static_cast<int64_t>(sum), 4);
}
std::string file_index(int64_t count, const std::string& entries, int version = 1) {
  return summed("\x89SPOOL\r\n\x01" + number(version, 4) + number(count) + entries);
}
std::string vector_entry(const std::string& dtype, int64_t size) {
  return text("x") + text(dtype) + number(1) + number(size);
}

// Makes writes past `bytes` fail, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &previous_);
    const rlimit limit{bytes, previous_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &previous_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit previous_{};
};

}  // namespace

TEST_CASE("a version 1 file opens") {
  check_same(io::load(fixture("io/version1.spool")), version1_state());
}

TEST_CASE("save writes the bytes that the specification gives") {
  const TempFolder folder;
  io::save(version1_state(), folder / "a.spool");
  CHECK(read_file(folder / "a.spool") == read_file(fixture("io/version1.spool")));
  CHECK(folder.entries() == 1);
}

TEST_CASE("views, odd values and an empty state survive saving") {
  const TempFolder folder;
  const Tensor x = randn({3, 4, 5}).set_requires_grad();
  const StateDict state{{"", x},
                        {"permuted", permute(x, {2, 0, 1})},
                        {"sliced", slice(x, 2, 1, 5, 2)},
                        {"broadcast", broadcast_to(x[0][0], {2, 5})},
                        {"odd", tensor<float>({NAN, -INFINITY, -0.0F, 1e-42F})}};
  io::save(state, folder / "a.spool");
  check_same(io::load(folder / "a.spool"), state);
  io::save(StateDict{}, folder / "a.spool");
  CHECK(io::load(folder / "a.spool").empty());
}

TEST_CASE("saving a large view makes no whole copy of it") {
  const TempFolder folder;
  const StateDict state{{"x", permute(rand({1, 1001, 1500}), {0, 2, 1})}};
  for (const char* name : kStateFiles) {
    CHECK(peak_growth([&] { io::save(state, folder / name); }) <= 2 << 20);
    check_same(io::load(folder / name), state);
  }
}

TEST_CASE("an object is saved and loaded through its state, and errors name the file") {
  const TempFolder folder;
  io::save(Holder{ones({2})}, folder / "a.spool");
  Holder holder;
  io::load(holder, folder / "a.spool");
  check_values(holder.value, {1, 1});
  check_error([&] { io::load(holder, fixture("io/version1.spool")); },
              {"version1.spool", "missing: value"});
}

TEST_CASE("any truncation or flipped bit is an error") {
  const TempFolder folder;
  const std::string good = read_file(fixture("io/version1.spool"));
  const auto check_refused = [&](const std::string& bytes, std::string_view cause) {
    fs::remove(folder / "a.spool");  // Overwriting makes some file systems wait for the disk.
    write_file(folder / "a.spool", bytes);
    check_error([&] { io::load(folder / "a.spool"); }, {"a.spool", cause});
  };
  for (std::size_t at = 0; at < good.size(); ++at) {
    check_refused(good.substr(0, at), at == 0 ? "empty" : "truncated");
    for (int bit = 0; bit < 8; ++bit) {
      std::string bad = good;
      bad[at] = static_cast<char>(bad[at] ^ (1 << bit));
      check_refused(bad, at < 8 ? "not a .spool file" : "damaged");
    }
  }
  check_refused(good + "x", "1 bytes follow");
}

TEST_CASE("a file that lies is refused before anything is allocated") {
  const TempFolder folder;
  constexpr int64_t kTera = int64_t{1} << 40;
  const std::string empty_entry = vector_entry("uint8", 0);
  const std::pair<std::string, std::string_view> cases[] = {
      {file_index(1, vector_entry("float32", kTera)), "'x' of shape [1099511627776]"},
      {file_index(1, vector_entry("float32", INT64_MAX)), "too many elements"},
      {file_index(1, vector_entry("float32", -1)), "negative"},
      {file_index(1, number(kTera)), "a name claims"},
      {file_index(1, text("x") + text("bool") + number(kTera)), "axes"},
      {file_index(kTera, empty_entry), "ends too soon"},
      {file_index(2, empty_entry + empty_entry) + summed("") + summed(""), "repeated"},
      {file_index(1, vector_entry("float8", 1)) + summed("a"), "float8, which needs a newer"},
      {file_index(0, "", 2), "format version 2"},
      {"PK\x03\x04 and so on", "not a .spool file"}};
  for (const auto& [bytes, cause] : cases) {
    write_file(folder / "a.spool", bytes);
    const auto load = [&] { io::load(folder / "a.spool"); };
    const std::string_view expected = cause;
    CHECK(peak_growth([&] { check_error(load, {expected}); }) == 0);
  }
  write_file(folder / "a.spool", file_index(1, vector_entry("bool", 1)) + summed("\x02"));
  check_error([&] { io::load(folder / "a.spool"); }, {"zeros and ones"});
  check_error([&] { io::load(folder / "absent.spool"); }, {"absent.spool", "No such file"});
  check_error([&] { io::load(folder.path()); }, {"directory"});
}

TEST_CASE("a full disk keeps the old file and leaves nothing behind") {
  for (const char* name : {"a.spool", "a.safetensors", "a.npz", "a.npy"}) {
    const TempFolder folder;
    io::save(zeros({2}), folder / name);
    for (const int64_t size : {100, 100000}) {  // The small one fails only when it is flushed.
      check_error(
          [&] {
            const FileSizeLimit limit(64);
            io::save(ones({size}), folder / name);
          },
          {"cannot save", name, "too large"});
    }
    check_values(io::load_tensor(folder / name), {0, 0});
    CHECK(folder.entries() == 1);
  }
}

TEST_CASE("a save that is refused keeps the old file and leaves nothing behind") {
  const TempFolder folder;
  const fs::path path = folder / "a.spool";
  io::save(version1_state(), path);
  check_error([&] { io::save({{"x", Tensor()}}, path); }, {"'x' is undefined"});
  check_error([&] { io::save({{std::string(5000, 'x'), ones({1})}}, path); }, {"4096"});
  check_error([&] { io::save(StateDict{}, folder / "absent/a.spool"); },
              {"absent' does not exist"});
  check_error([&] { io::save(StateDict{}, folder.path()); }, {"not a file"});
  check_same(io::load(path), version1_state());
  CHECK(folder.entries() == 1);
}

TEST_CASE("saving keeps a file's permissions and the links to it, and spares what is no file") {
  const TempFolder folder;
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  for (const std::string name : kStateFiles) {
    const fs::path link = folder / ("link to " + name);
    write_file(folder / name, "old");
    fs::permissions(folder / name, owner_only);
    fs::create_symlink(name, link);
    io::save(ones({2}), link);
    CHECK(fs::is_symlink(link));
    CHECK(fs::status(folder / name).permissions() == owner_only);
    check_values(io::load_tensor(folder / name), {1, 1});
  }

  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  check_error([&] { io::save(StateDict{}, folder / "pipe"); }, {"not a file"});
  check_error([&] { io::load(folder / "pipe"); }, {"cannot load"});
}

TEST_CASE("a process that is killed while saving leaves the previous file whole, and no other") {
  const Tensor larger = ones({10'000});
  for (const char* name : kStateFiles) {
    const TempFolder folder;
    io::save(zeros({2}), folder / name);
    const pid_t child = fork();
    if (child == 0) {
      const FileSizeLimit limit(1000);
      std::signal(SIGXFSZ, [](int /*signal*/) { kill(getpid(), SIGKILL); });
      io::save(larger, folder / name);
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    CHECK(WTERMSIG(status) == SIGKILL);
    check_values(io::load_tensor(folder / name), {0, 0});
    const int nameless = open(folder.path().c_str(), O_TMPFILE | O_WRONLY, 0600);
    if (nameless < 0) continue;  // Not on this file system.
    close(nameless);
    CHECK(folder.entries() == 1);
  }
}
