#include <random>
#include <unordered_map>

#include "suite.hpp"

namespace {

using Peak = std::tuple<std::int64_t, double>;

/// A record's fields, read as a tuple.
template <typename Tuple>
Tuple fields(fr::Value record) {
  ferrule_value raw = record.release();
  EXPECT_EQ(raw.tag, FERRULE_RECORD);
  raw.tag = FERRULE_TUPLE;
  return fr::Value::adopt(raw).as<Tuple>();
}

}  // namespace

TEST_F(Suite, optionals) {
  EXPECT_EQ(call<std::optional<int>>("echo_optional", std::optional<int>(0)), 0);
  EXPECT_EQ(call<std::optional<int>>("echo_optional", std::nullopt), std::nullopt);
}

TEST_F(Suite, lists) {
  const std::vector<bool> flags{true, false};
  EXPECT_EQ(call<std::vector<bool>>("echo_bools", flags), flags);
  EXPECT_FAILS(call("echo_list", std::vector<double>{0.5}), "type", "item 0");
}

TEST_F(Suite, maps) {
  using Map = std::unordered_map<std::int64_t, std::string>;
  const Map map{{-1, "a"}, {2, ""}};
  EXPECT_EQ(call<Map>("echo_int_map", map), map);
}

TEST_F(Suite, tuples) {
  using Tuple = std::tuple<int, std::string, double>;
  EXPECT_EQ(call<Tuple>("echo_tuple", Tuple{1, "x", 0.5}), (Tuple{1, "x", 0.5}));
}

TEST_F(Suite, enums) {
  EXPECT_EQ(call("echo_border", "wrap").raw().as.integer, -5);
  EXPECT_FAILS(call("echo_border", "edge"), "value", "zero = 0");
}

TEST_F(Suite, records) {
  EXPECT_EQ(fields<Peak>(call("echo_peak", Peak{2, 0.5})), (Peak{2, 0.5}));
  const auto peaks = call<std::vector<fr::Value>>("find_peaks", std::vector<float>{0, 3, 1});
  ASSERT_EQ(peaks.size(), 1U);
  EXPECT_EQ(fields<Peak>(peaks[0]), (Peak{1, 3}));
}

TEST_F(Suite, nested_values) {
  using Row = std::tuple<std::int64_t, double, std::string>;
  using Nested = std::map<std::string, std::vector<std::optional<Row>>>;
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const auto word = [&] {
      return std::string(random() % 20, static_cast<char>(random() % 128)) + "\U0001F600";
    };
    Nested nested;
    for (auto keys = random() % 4; keys-- > 0;) {
      auto& rows = nested[word()];
      rows.resize(random() % 5);
      for (auto& row : rows) {
        if (random() % 3)
          row = Row{static_cast<std::int64_t>(random()), static_cast<double>(random()) / 7, word()};
      }
    }
    ASSERT_EQ(call<Nested>("echo_nested", nested), nested) << seed;
  }
}

TEST_F(Suite, overloads) {
  EXPECT_EQ(call<std::string>("which", fr::Array<double, 1>::zeros({1})), "float64 vector");
  EXPECT_EQ(call<std::string>("which", fr::Array<float, 2>::zeros({1, 1})), "float32 matrix");
  EXPECT_FAILS(call("which", fr::Array<int, 1>::zeros({1})), "type", "no overload");
}

TEST_F(Suite, class_members) {
  const fr::Value tracker = call("Tracker");
  call("Tracker.push", tracker, 3);
  call("Tracker.label", tracker, "first");
  const auto copies = call<std::vector<fr::Value>>("echo_trackers", std::vector{tracker});
  call("Tracker.push", tracker, 5);
  EXPECT_EQ(call<double>("Tracker.mean", tracker), 4);
  EXPECT_EQ(call<double>("Tracker.mean", copies[0]), 3);
  EXPECT_EQ(call<std::string>("Tracker.label", copies[0]), "first");
}

TEST_F(Suite, object_across_modules) {
  const fr::Value tracker = call("Tracker");
  fr::load(fixture_path("fixture_peer"))["push_twice"](tracker, 1);
  EXPECT_EQ(call<int>("Tracker.count", tracker), 2);
}

TEST_F(Suite, array_subclass) {
  const auto image = call<fr::NDArray>("Image", 1, 2, "gray");
  call("Image.caption", image, "cat");
  EXPECT_EQ(call<std::string>("Image.caption", call("echo_array", image)), "cat");
  EXPECT_EQ(fr::NDArray::from_dlpack(image.to_dlpack()).size(), 2);
  EXPECT_FAILS(call("echo_image", image.flip(0)), "type", "vision.Image");
}

TEST_F(Suite, array_subclass_clash) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_FAILS(fr::load(fixture_path("fixture_clash")), "runtime", "'vision.Image'");
  }
}

TEST_F(Suite, members_of_another_build_cross_by_name) {
  const auto build = [](const std::string& values, const std::string& fields) {
    const std::string json =
        R"({"format":1,"name":"rebuilt","types":[{"kind":"enum","name":"E","values":[)" + values +
        R"(]},{"kind":"record","name":"R","fields":[)" + fields + "]}]}";
    ferrule_value made;
    EXPECT_EQ(ferrule_module_create(json.c_str(), nullptr, 0, &made), FERRULE_OK);
    return fr::Module(fr::Value::adopt(made));
  };
  const std::string x = R"({"name":"x","type":"int8"})";
  const std::string y = R"({"name":"y","type":"int8"})";
  const fr::Module before = build(R"({"name":"a","value":0},{"name":"b","value":1})", x + "," + y);
  const fr::Module after = build(R"({"name":"c","value":1},{"name":"a","value":2})", y + "," + x);
  const fr::Module shorter = build("", x);
  const auto cast = [](const auto& value, const std::string& name, const fr::Module& scope) {
    const std::string type = R"({"kind":"named","key":"rebuilt.)" + name + R"("})";
    return fr::lookup_function("ferrule.cast")(value, type, scope);
  };
  EXPECT_EQ(cast(cast("a", "E", before), "E", after).raw().as.integer, 2);
  EXPECT_FAILS(cast(cast("b", "E", before), "E", after), "value", "got the string 'b'");
  const fr::Value record = cast(std::vector{1, 2}, "R", before);
  EXPECT_EQ(cast(record, "R", after)[0].as<int>(), 2);
  EXPECT_FAILS(cast(record, "R", shorter), "type", "as this module was built");
}
