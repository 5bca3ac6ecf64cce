// Safetensors and NumPy's formats, as really written. python/make_files.py made the fixtures.

#include <spool/core/core.hpp>
#include <spool/io/io.hpp>

#include "io/support.hpp"

using namespace spool;
using namespace spool::test;

namespace {

Tensor cube() { return reshape(cast(arange(24), DType::Float32), {2, 3, 4}); }

StateDict python_state() {
  const Tensor reals = tensor({1.0, -2.5, 0.125});
  return {{"i1", tensor({-128, 1, 127})},
          {"i2", tensor({-32768, 1, 32767})},
          {"i4", tensor({INT32_MIN, 1, INT32_MAX})},
          {"i8", tensor<int64_t>({INT64_MIN, 1, INT64_MAX})},
          {"u1", tensor<uint8_t>({0, 1, 255})},
          {"u2", tensor({0, 1, 65535})},
          {"u4", tensor<int64_t>({0, 1, UINT32_MAX})},
          {"u8", tensor<int64_t>({0, 1, INT64_MAX})},
          {"f2", cast(reals, DType::Float16)},
          {"f4", cast(reals, DType::Float32)},
          {"f8", reals},
          {"b1", tensor({true, false, true})},
          {"c8", tensor({Complex64(1, -2)})},
          {"scalar", tensor<float>({7}, {})},
          {"empty", zeros({0, 3})},
          {"größe/cube.0", cube()}};
}

std::string safetensors(const std::string& header, const std::string& data = "") {
  return number(std::ssize(header)) + header + data;
}

std::string described(const std::string& name, const std::string& dtype, const std::string& shape,
                      const std::string& offsets) {
  return '"' + name + R"(":{"dtype":")" + dtype + R"(","shape":[)" + shape +
         R"(],"data_offsets":[)" + offsets + "]}";
}

std::string npy(const std::string& header, const std::string& data = "") {
  return "\x93NUMPY\x01" + number(0, 1) + number(std::ssize(header), 2) + header + data;
}

std::string npy_of(const std::string& descr, const std::string& shape, const std::string& data) {
  return npy("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n", data);
}

StateDict loaded(const std::string& name, const std::string& bytes) {
  const TempFolder folder;
  write_file(folder / name, bytes);
  return io::load(folder / name);
}

void check_refused(const std::string& name, const std::string& bytes, std::string_view cause) {
  const int64_t peak =
      peak_growth([&] { check_error([&] { loaded(name, bytes); }, {name, cause}); });
  CHECK(peak < 1000);
}

std::string replaced(std::string text, const std::string& old, const std::string& by) {
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + by.size())) {
    text.replace(at, old.size(), by);
  }
  return text;
}

}  // namespace

TEST_CASE("NumPy's files load: every version, byte order, memory order and compression") {
  check_same(io::load(fixture("io/python/stored.npz")), python_state());
  const StateDict odd = io::load(fixture("io/python/big_endian_fortran_deflated.npz"));
  check_same(odd, python_state());
  CHECK(odd.at("größe/cube.0").is_contiguous());
  for (const std::string version : {"1", "2", "3"}) {
    CHECK(identical(io::load_tensor(fixture("io/python/version" + version + ".npy")), cube()));
  }
}

TEST_CASE("a .npy file has the bytes that NumPy writes") {
  const TempFolder folder;
  io::save(cube(), folder / "a.npy");
  CHECK(read_file(folder / "a.npy") == read_file(fixture("io/python/version1.npy")));
  io::save(ones({3}), folder / "a.npy");
  CHECK(read_file(folder / "a.npy").contains("'shape': (3,)"));
  io::save(ones({}), folder / "a.npy");
  CHECK(read_file(folder / "a.npy").contains("'shape': ()"));
}

TEST_CASE("a .npy header may be spelt as other writers spell it") {
  const std::string header = R"({ "shape":(2L,1L) ,"fortran_order":True,"descr":"u1"})";
  check_same(loaded("a.npy", npy(header, "\1\2")), {{"arr_0", tensor<uint8_t>({1, 2}, {2, 1})}});
}

TEST_CASE("a .npy file that is wrong is refused before anything is allocated") {
  const std::pair<std::string, std::string_view> cases[] = {
      {npy_of("'|O'", "(1,)", "pickle"), "pickled"},
      {npy_of("[('a', '<f4')]", "(1,)", "abcd"), "records"},
      {npy_of("'<U1'", "(1,)", "abcd"), "no dtype for NumPy's '<U1'"},
      {npy_of("'<c16'", "(0,)", ""), "'<c16'"},
      {npy_of("'<f4'", "(1099511627776,)", "abcd"), "truncated"},
      {npy_of("'<f4'", "(4294967296, 4294967296)", ""), "too many elements"},
      {npy_of("'<f4'", "(99999999999999999999,)", ""), "not NumPy's"},
      {npy_of("'<f4'", "(-1,)", ""), "negative"},
      {npy_of("'|u1'", "(1,1,1,1,1,1,1,1,1)", "a"), "at most 8 axes"},
      {npy_of("'|u1'", "(1,)", "ab"), "1 bytes follow"},
      {npy_of("'|b1'", "(1,)", "\2"), "zeros and ones"},
      {npy_of("'<u8'", "(1,)", number(-1)), "too large for int64"},
      {npy("{'descr': '|u1', 'shape': ()}", "a"), "not NumPy's"},
      {"\x93NUMPY\x02" + number(0, 1) + number(UINT32_MAX, 4), "claims 4294967295 bytes"},
      {"\x93NUMPY\x04" + number(0), "version 4.0"},
      {"1,2,3\n4,5,6\n", "not a .npy file"}};
  for (const auto& [bytes, cause] : cases) check_refused("a.npy", bytes, cause);
}

TEST_CASE("a .npz file that is wrong is refused before anything is allocated") {
  check_refused("a.npz", read_file(fixture("io/python/pickled.npz")),
                "'bad.npy': it holds pickled");
  const std::string good = read_file(fixture("io/python/stored.npz"));
  check_refused("a.npz", replaced(good, "(2, 3, 4), }         ", "(1099511627776,), }  "),
                "do not fit its shape [1099511627776]");
  check_refused("a.npz", replaced(good, "i2.npy", "i1.npy"), "repeated");
  check_refused("a.npz", replaced(good, "i2.npy", "i2.pkl"), "'i2.pkl': it is not a .npy");
  check_refused("a.npz", "some text that is long enough to be an archive", "not a .npz file");
  check_error(
      [] {
        io::load(fixture("io/python/big_endian_fortran_deflated.npz"), {.max_inflated_bytes = 100});
      },
      {"raise max_inflated_bytes"});
}

TEST_CASE("Python's safetensors files load") {
  StateDict expected = python_state();
  expected["bf16"] = cast(expected.at("f4"), DType::BFloat16);
  check_same(io::load(fixture("io/python/all.safetensors")), expected);

  const StateDict tied = io::load(fixture("io/python/tied.safetensors"));
  check_values(tied.at("1.weight"), {1, 2, 3, 4});
  CHECK(tied.at("1.weight").is_same(tied.at("0.weight")));
}

TEST_CASE("a safetensors header may have spaces, any order, unknown fields and unaligned data") {
  const std::string header =
      "  {" + described("b", "I32", "", "1,5") + R"(,"__metadata__":null,)" +
      R"("a":{"data_offsets":[0,1],"later":{"shape":[[-1]]},"shape":[1],"dtype":"U8"},)" +
      described("none", "F64", "2,0", "1,1") + "}   ";
  check_same(loaded("a.safetensors", safetensors(header, "\7" + number(-3, 4))),
             {{"a", tensor<uint8_t>({7})},
              {"b", tensor({-3}, {})},
              {"none", zeros({2, 0}, DType::Float64)}});
}

TEST_CASE("saved safetensors are aligned") {
  const TempFolder folder;
  io::save({{"a", tensor({true})}, {"b", tensor<int64_t>({5})}}, folder / "a.safetensors");
  const std::string bytes = read_file(folder / "a.safetensors");
  CHECK(bytes.ends_with(number(5) + "\1"));
  CHECK(bytes.size() % 8 == 1);
}

TEST_CASE("a safetensors file that is wrong is refused before anything is allocated") {
  const std::string first = described("a", "U8", "2", "0,2");
  const auto file = [](const std::string& entries, const std::string& data) {
    return safetensors("{" + entries + "}", data);
  };
  const std::pair<std::string, std::string_view> cases[] = {
      {file(first + "," + described("b", "U8", "1", "3,4"), "abcd"), "'b' overlaps another or"},
      {file(first + "," + described("b", "U8", "2", "1,3"), "abc"), "'b' overlaps"},
      {file(first + "," + described("a", "U8", "1", "2,3"), "abc"), "'a' is repeated"},
      {file(first, "abc"), "1 bytes follow"},
      {file(described("a", "U8", "1099511627776", "0,1099511627776"), "a"), "truncated"},
      {file(described("a", "F32", "1", "0,2"), "ab"), "does not fit its data_offsets"},
      {file(described("a", "U8", "4294967296,4294967296", "0,0"), ""), "too many elements"},
      {file(described("a", "U8", "-1", "0,1"), "a"), "invalid shape"},
      {file(described("a", "U8", "1.5", "0,1"), "a"), "invalid shape"},
      {file(described("a", "U8", "[1]", "0,1"), "a"), "invalid shape"},
      {file(described("a", "U8", "1", "0"), "a"), "two data_offsets"},
      {file(described("a", "F8_E4M3", "1", "0,1"), "a"), "F8_E4M3, for which Spool has no dtype"},
      {file(R"("a":{"dtype":"U8","dtype":"I8"})", ""), "invalid dtype"},
      {file(R"("a":{"x":)" + std::string(100'000, '['), ""), "nested too deeply"},
      {file(R"("a":1)", ""), "object of objects"},
      {safetensors("[]"), "object of objects"},
      {safetensors("{} x"), "stops being JSON"},
      {number(100'000'001) + "{}", "limit is 100000000"},
      {number(100'000'000) + "{}", "ends within its header"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"}};
  for (const auto& [bytes, cause] : cases) check_refused("a.safetensors", bytes, cause);
}

TEST_CASE("a cut file is an error, and a changed byte never passes a checksum") {
  const TempFolder folder;
  const StateDict state{{"arr_0", cube()}};
  for (const std::string name : {"a.safetensors", "a.npy", "a.npz"}) {
    io::save(state, folder / name);
    const std::string good = read_file(folder / name);
    for (std::size_t at = 0; at < good.size(); ++at) {
      check_error([&] { loaded(name, good.substr(0, at)); }, {at == 0 ? "empty" : "truncated"});
      std::string bad = good;
      bad[at] = static_cast<char>(bad[at] ^ (1 << at % 8));
      try {
        const StateDict result = loaded(name, bad);
        CAPTURE(at);
        if (name == "a.npz") check_same(result, state);  // ZIP has bytes that mean nothing here.
      } catch (const Error& error) {
        CHECK(std::string_view(error.what()).starts_with("cannot load"));
      }
    }
  }
}

TEST_CASE("random tensors of any dtype and strides survive every format") {
  const TempFolder folder;
  manual_seed(3);
  const auto below = [](int64_t bound) { return randint(0, bound, {}).item<int64_t>(); };
  StateDict state;
  for (int i = 0; i < 90; ++i) {
    Shape shape;
    for (int64_t rank = below(5); rank > 0; --rank) shape.push_back(below(5));
    Tensor x = cast(rand(shape) * 100, static_cast<DType>(i % 9));
    if (x.dim() > 1) x = transpose(x, 0, below(x.dim()));
    if (x.dim() > 0 && i % 2 == 0) x = slice(x, 0, 0, x.size(0), 2);
    state["layer " + std::to_string(i) + "/\"é\".npy"] = x;
  }
  for (const std::string name : {"a.spool", "a.safetensors", "a.NPZ"}) {
    io::save(state, folder / name);
    const std::string bytes = read_file(folder / name);
    StateDict expected = state;
    for (auto& [key, x] : expected) {
      if (name == "a.NPZ" && x.dtype() == DType::BFloat16) x = cast(x, DType::Float32);
    }
    check_same(io::load(folder / name), expected);
    io::save(io::load(folder / name), folder / name);
    CHECK(read_file(folder / name) == bytes);
    io::save(StateDict{}, folder / name);
    CHECK(io::load(folder / name).empty());
  }
  CHECK(read_file(folder / "a.NPZ").starts_with("PK"));
}

TEST_CASE("a .spool file loads under any name") {
  const TempFolder folder;
  io::save(cube(), folder / "a.bin");
  std::filesystem::rename(folder / "a.bin", folder / "a.npz");
  CHECK(identical(io::load_tensor(folder / "a.npz"), cube()));
}

TEST_CASE("what a format cannot hold is refused") {
  const TempFolder folder;
  const Tensor x = ones({1});
  check_error([&] { io::save({{"a", x}, {"b", x}}, folder / "a.npy"); }, {"one tensor, not 2"});
  check_error([&] { io::save({{"__metadata__", x}}, folder / "a.safetensors"); }, {"reserves"});
  check_error([&] { io::save({{"\xff", x}}, folder / "a.safetensors"); }, {"UTF-8"});
  check_error([&] { io::save({{"\xff", x}}, folder / "a.npz"); }, {"UTF-8"});
  check_error([&] { io::save({{std::string(1, '\0'), x}}, folder / "a.npz"); },
              {"control character"});
  check_error([&] { io::save(Operand("text"), folder / "a.npy"); }, {"strings"});
  CHECK(folder.entries() == 0);
  check_error([] { io::load_tensor(fixture("io/python/stored.npz")); }, {"it holds 16"});
}
