#include <cstring>
#include <fstream>
#include <random>

#include "suite.hpp"

namespace fs = std::filesystem;
using namespace std::string_literals;

namespace {

template <typename T>
std::string store(const T& value) {
  const auto data = fr::serialize(value);
  return {data.data(), data.data() + data.size()};
}

fr::Value restore(const std::string& data) { return fr::deserialize(fr::Bytes(data)); }

template <typename T>
T round_trip(const T& value) {
  return restore(store(value)).template as<T>();
}

std::string replaced(std::string text, const std::string& part, const std::string& by) {
  return text.replace(text.find(part), part.size(), by);
}

}  // namespace

TEST_F(Suite, serialized_layout) {
  const std::string header = "\211FERRULE\1\0\0\0"s;
  EXPECT_EQ(store(-2), header + "\2\376\377\377\377\377\377\377\377");
  EXPECT_EQ(store(fr::Array<std::int16_t, 1>::adopt({1, 258})),
            header + "\42\0\20\1\0\0\1\2\0\0\0\0\0\0\0\4\0\0\0\0\0\0\0\1\0\2\1"s);
}

TEST_F(Suite, serialized_values) {
  const std::map<std::string, std::vector<std::tuple<bool, double, std::uint64_t>>> nested{
      {"a\0\u6a21"s, {{true, -0.5, UINT64_MAX}, {false, 1e300, 0}}}, {"", {}}};
  EXPECT_EQ(round_trip(nested), nested);
  EXPECT_EQ(round_trip(std::optional<int>()), std::nullopt);
  EXPECT_EQ(round_trip(fr::Bytes("\377\0"s)).view(), "\377\0"s);
}

TEST_F(Suite, serialized_arrays) {
  const fr::NDArray view = call<fr::NDArray>("ramp", 6).reshape({2, 3}).flip(1).transpose();
  for (const DLDataType dtype : {DLDataType{kDLFloat, 64, 1}, {kDLBfloat, 16, 1}, {kDLInt, 8, 1}}) {
    const fr::NDArray copy = round_trip(view.cast(dtype).flip(0).read_only());
    EXPECT_EQ(copy.dtype().code, dtype.code);
    EXPECT_EQ(copy.shape(0), 3);
    EXPECT_TRUE(copy.is_contiguous() && !copy.is_read_only());
    EXPECT_EQ(elements(copy), (std::vector<double>{0, 3, 1, 4, 2, 5}));
  }
  EXPECT_EQ(round_trip(view.select(0, 0).select(0, 1)).get<float>({}), 5);
  EXPECT_EQ(round_trip(fr::NDArray::zeros({0, 1LL << 40}, view.dtype())).shape(1), 1LL << 40);

  const auto words = fr::NDArray::zeros({3}, {FERRULE_DTYPE_STRING, 64, 1});
  words.set({0}, "\U0001F600\0"s);
  const fr::NDArray copy = round_trip(words.flip(0));
  EXPECT_EQ(copy.get<std::string>({2}), "\U0001F600\0"s);
  EXPECT_EQ(copy.get<std::string>({0}), "");
}

TEST_F(Suite, serialized_modules_and_functions) {
  EXPECT_EQ(round_trip(fixture).handle(), fixture.handle());
  EXPECT_EQ(round_trip(fixture["add"])(2, 3).as<int>(), 5);
  EXPECT_EQ(round_trip(fixture["norm"]).handle(), fixture["norm"].handle());
  EXPECT_FAILS(restore(replaced(store(fixture["add"]), "a: int64", "a: int32")), "runtime",
               "a: int32");
}

TEST_F(Suite, serialized_library_has_moved) {
  const std::string moved = replaced(store(fixture), "libfixture.", "libmissing.");
  EXPECT_EQ(restore(moved).as<fr::Module>().handle(), fixture.handle());
  EXPECT_FAILS(restore(replaced(moved, "fixture", "unknown")), "not_found", "libmissing");
  EXPECT_FAILS(restore(replaced(store(fixture), "fixture", "unknown")), "runtime", "now holds");
}

TEST_F(Suite, serialized_library_cannot_be_loaded) {
  const std::string path = (folder / "foreign.so").string();
  std::ofstream(path) << "no library";
  const std::uint64_t size = path.size();
  std::string data = store(fixture);
  data.resize(data.find("fixture") + std::strlen("fixture"));
  data += std::string(reinterpret_cast<const char*>(&size), sizeof size) + path;
  EXPECT_EQ(restore(data).as<fr::Module>().handle(), fixture.handle());
  EXPECT_FAILS(restore(replaced(data, "fixture", "unknown")), "runtime", "is no library");
}

TEST_F(Suite, serialized_library_is_provided) {
  const fs::path path = folder / "copy.so";
  fs::copy(fixture_path("fixture_plain"), path);
  const fr::Module copy = fr::load(path);
  const fr::Module original = fr::load(fixture_path("fixture_plain"));
  const fr::Bytes data(store(copy));
  const fr::PackedFunc deserialize = fr::lookup_function("ferrule.deserialize");
  EXPECT_EQ(deserialize(data).handle(), copy.handle());
  EXPECT_EQ(deserialize(data, fixture).handle(), copy.handle());
  EXPECT_EQ(deserialize(data, original).handle(), original.handle());
  fs::remove(path);
  EXPECT_EQ(deserialize(data).handle(), copy.handle());
}

TEST_F(Suite, not_serializable) {
  EXPECT_FAILS(store(call("make_adder", 1)), "type", "closure");
  EXPECT_FAILS(store(std::vector{call("Tracker", 3)}), "type", "an instance of fixture.Tracker");
  EXPECT_FAILS(store(fr::lookup_function("ferrule.live")), "type", "neither a library nor a model");
}

TEST_F(Suite, serialized_data_is_damaged) {
  const std::string data = store(std::tuple(call("ramp", 3), "text"s, std::vector{true}));
  for (std::size_t size = 0; size < data.size(); ++size) {
    EXPECT_FAILS(restore(data.substr(0, size)), "value", size < 8 ? "not a serial" : "cut off");
  }
  EXPECT_FAILS(restore(data + "x"), "value", "1 bytes follow");
  EXPECT_FAILS(restore(replaced(data, "E\1", "E\3")), "runtime", "format 3");

  // Whatever is accepted was read exactly.
  std::mt19937 random(7);  // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed)
  for (int round = 0; round < 2000; ++round) {
    std::string changed = data;
    changed[random() % data.size()] = static_cast<char>(random());
    if (auto value = fr::try_call(restore, changed)) {
      EXPECT_EQ(store(value.value()), changed);
    }
  }
}
