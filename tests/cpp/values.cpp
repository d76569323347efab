#include <chrono>
#include <complex>
#include <deque>
#include <list>
#include <random>
#include <set>
#include <unordered_set>
#include <variant>

#include "suite.hpp"

using namespace std::chrono_literals;

namespace {

using Doubles = std::vector<double>;
using Fields = std::map<std::string, fr::Value>;

/// It refers to the string that it is converted from.
struct Initial {
  const char* letter;
};

}  // namespace

template <>
struct fr::Convert<Initial> {
  using As = std::string;
  static constexpr bool borrows = true;
  static Initial from(const As& text) { return {&text.at(0)}; }
};

TEST_F(Suite, converted_type) {
  using Rgb = std::array<int, 3>;
  const std::map<std::string, std::vector<Rgb>> colors{{"a", {{1, 2, 3}, {4, 5, 6}}}};
  EXPECT_EQ((call<std::map<std::string, std::vector<Rgb>>>("echo_rgbs", colors)), colors);
  const std::function<Rgb(Rgb)> swap = [](Rgb color) { return Rgb{color[2], color[1], color[0]}; };
  EXPECT_EQ(call<Rgb>("map_rgb", swap, Rgb{1, 2, 3}), (Rgb{3, 2, 1}));
  EXPECT_FAILS(call("echo_rgb", Rgb{1, 2, 256}), "overflow", "item 2");
  EXPECT_FAILS(call("echo_vector3", Doubles{1, 2}), "value", "of shape (3)");

  const auto join = fr::PackedFunc::from([](const std::vector<std::optional<Initial>>& words) {
    std::string letters;
    for (const auto& word : words) letters += word ? *word->letter : '-';
    return letters;
  });
  using Words = std::vector<std::optional<std::string>>;
  EXPECT_EQ(join(Words{std::string(99, 'a'), {}, "b"}).as<std::string>(), "a-b");
  EXPECT_FAILS(join(Words{""}), "index", "argument 'arg0'");
}

TEST_F(Suite, standard_containers) {
  using Words = std::unordered_set<std::string>;
  EXPECT_EQ(call<std::set<int>>("echo_set"), (std::set{1, 2}));
  EXPECT_EQ(call<Words>("echo_words", Words{"a", "b"}), (Words{"a", "b"}));
  EXPECT_EQ(call<std::list<std::string>>("echo_deque", std::deque<std::string>{"b", "a"}).back(),
            "a");
  EXPECT_EQ(call<Doubles>("echo_triple", std::array{1, 2, 3}), (Doubles{1, 2, 3}));
  EXPECT_FAILS(call("echo_triple", std::set{1, 2, 3}), "type", "got a set of 3");
  EXPECT_EQ(call<std::optional<std::string>>("echo_c_string"), std::nullopt);
  EXPECT_FAILS(call("echo_c_string", std::string("a\0b", 3)), "value", "argument 'value'");
}

TEST_F(Suite, complex_numbers) {
  using Numbers = std::vector<std::complex<float>>;
  EXPECT_EQ(call<std::complex<double>>("echo_complex"), std::complex<double>(0, 1));
  EXPECT_EQ(call<std::complex<double>>("echo_complex", 2), std::complex<double>(2, 0));
  EXPECT_EQ(call<fr::NDArray>("echo_array", std::complex<double>(0, 1)).dtype().bits, 128);
  const Numbers numbers{{1, 2}, {3, 4}};
  EXPECT_EQ(call<Numbers>("echo_complexes", fr::Array<std::complex<float>, 1>::adopt(numbers)),
            numbers);
  EXPECT_FAILS(call("echo_complexes", std::vector{std::complex<double>(0, 1e300)}), "overflow",
               "item 0");
}

TEST_F(Suite, durations) {
  using std::chrono::milliseconds;
  EXPECT_EQ(call<milliseconds>("echo_milliseconds"), 250ms);
  EXPECT_EQ(call<milliseconds>("echo_milliseconds", -2h), -2h);
  EXPECT_EQ(call<milliseconds>("echo_milliseconds", 0.1 + 0.2), 300ms);
  EXPECT_EQ(call<milliseconds>("echo_milliseconds", milliseconds::max()), milliseconds::max());
  EXPECT_FAILS(call("echo_milliseconds", 1500us), "value",
               "argument 'value': the duration is no whole");
  EXPECT_FAILS(call("echo_milliseconds", 1e17), "overflow", "range");
  EXPECT_FAILS(call("echo_milliseconds", NAN), "overflow", "range");
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): it is to repeat.
  for (int round = 0; round < 2000; ++round) {
    const std::chrono::nanoseconds time(static_cast<std::int64_t>(random()) >> (13 + round % 50));
    ASSERT_EQ(call<std::chrono::nanoseconds>("echo_seconds", time), time);
  }
}

TEST_F(Suite, variants) {
  using Some = std::variant<std::monostate, bool, std::int64_t, double, std::string, Doubles>;
  for (const Some& value :
       {Some(), Some(true), Some(2.0), Some(std::string("x")), Some(Doubles{1})}) {
    EXPECT_EQ(call<Some>("echo_setting", value), value);
  }
  EXPECT_EQ(call<int>("echo_setting"), 7);
  EXPECT_EQ(call("echo_setting", std::tuple(1, 2)).raw().extra, 5U);
  EXPECT_EQ(call("echo_setting", call("find_peaks", Doubles{0, 1, 0})[0]).raw().extra, 6U);
  EXPECT_EQ(call<int>("width_index", 127), 0);
  EXPECT_EQ(call<int>("width_index", 128), 1);
  EXPECT_EQ(call<int>("width_index", 0.5), 2);
  EXPECT_EQ(call<int>("width_index", 0.1), 3);
  EXPECT_FAILS(call("width_index", "x"), "type",
               "expected variant<int8, int64, float32, float64>, got the");
  EXPECT_FAILS(call("echo_setting", std::vector{"x"}), "type", "item 0: expected float64");
}

TEST_F(Suite, flags) {
  EXPECT_EQ(call<int>("mode_bits", call("echo_mode")), 9);
  EXPECT_EQ(call<int>("mode_bits", std::set<std::string>{"read_write", "execute"}), 11);
  EXPECT_EQ(call<int>("mode_bits", std::vector<int>()), 0);
  EXPECT_FAILS(call("mode_bits", "read|append"), "value", "'append'");
  EXPECT_FAILS(call("mode_of", 16), "value", "result: bit 4 (16)");
  EXPECT_FAILS(call("mode_bits", call("echo_border")), "type", "fixture.Border");
}

TEST_F(Suite, options) {
  const fr::Value config = call("echo_config", Fields{{"max_steps", fr::Value::of(3)}});
  EXPECT_EQ(config["max_steps"].as<int>(), 3);
  EXPECT_EQ(config["limits"]["depth"].as<int>(), 8);
  EXPECT_EQ(config["gravity"].as<Doubles>(), (Doubles{0, 0, -9.8}));
  EXPECT_EQ(config["threads"].as<std::string>(), "auto");
  EXPECT_EQ(call<double>("scaled_steps"), 200);
  EXPECT_EQ(call<double>("scaled_steps", config), 6);
  EXPECT_EQ(call("echo_limits")["depth"].as<int>(), 2);
  const Fields inner{{"depth", fr::Value::of("x")}};
  EXPECT_FAILS(call("echo_config", Fields{{"limits", fr::Value::of(inner)}}), "type",
               "option 'limits', option 'depth': expected int32");
  const fr::Value tracker = call("Tracker", 2);
  call("Tracker.push", call("echo_config", Fields{{"tracker", tracker}})["tracker"], 5);
  EXPECT_EQ(call<double>("Tracker.mean", tracker), 5);
}

TEST_F(Suite, number_lists) {
  // A block is accepted, converted or refused just as its numbers are one by one.
  std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed): it is to repeat.
  const auto outcome = [&](const char* function, const fr::Value& list) -> std::string {
    auto result =
        fr::try_call([&] { return fr::lookup_function("ferrule.literal")(call(function, list)); });
    return result ? result.value().as<std::string>() : result.error().what();
  };
  const auto compare = [&](const auto& numbers) {
    std::vector<fr::Value> each;
    each.reserve(numbers.size());
    for (const auto number : numbers) each.push_back(fr::Value::of(number));
    for (const char* function :
         {"echo_doubles", "echo_floats", "echo_longs", "echo_octets", "echo_set"}) {
      ASSERT_EQ(outcome(function, fr::Value::of(numbers)), outcome(function, fr::Value::of(each)));
    }
  };
  for (int round = 0; round < 130; ++round) {
    std::vector<std::int64_t> integers(random() % 300);
    for (std::int64_t& number : integers)
      number = static_cast<std::int64_t>(random() >> (round % 64));
    compare(integers);
    compare(std::vector<std::uint64_t>(integers.begin(), integers.end()));
    compare(Doubles(round % 3, std::ldexp(1.1, round)));
  }
}

TEST_F(Suite, array_for_list) {
  const auto numbers = fr::Array<std::int32_t, 1>::adopt({1, 2, 300});
  EXPECT_EQ(call<Doubles>("echo_longs", numbers.flip(0)), (Doubles{300, 2, 1}));
  EXPECT_FAILS(call("echo_octets", numbers), "overflow", "item 2");
  EXPECT_FAILS(call("echo_longs", numbers.cast(fr::dtype_of<float>)), "type", "item 0");
  EXPECT_EQ(call<int>("add", numbers.select(0, 1), 1), 3);
  EXPECT_FAILS(call("add", numbers, 1), "type", "expected int64, got an int32 array of shape (3)");
  EXPECT_EQ(call<Doubles>("column_sums", std::vector<fr::NDArray>(3, numbers)),
            (Doubles{3, 6, 900}));
  EXPECT_FAILS(call("column_sums", std::vector{numbers.flip(0), numbers.slice(0, 0, 1)}), "value",
               "ragged");
  EXPECT_EQ(call<Doubles>("echo_doubles", fr::Array<double, 1>::empty({0})), Doubles());
}

TEST_F(Suite, column_major_array) {
  const auto rows = fr::Array<double, 2>::zeros({2, 5});
  call("number_columns", rows.slice(1, 1, 4).transpose());
  EXPECT_EQ(elements(rows), (Doubles{0, 0, 1, 2, 0, 0, 3, 4, 5, 0}));
  EXPECT_EQ(call<Doubles>("column_sums", rows.slice(1, 1, 4).transpose().flip(1)),
            (Doubles{12, 3}));
  EXPECT_FAILS(call("number_columns", fr::Array<double, 2>::zeros({3, 2})), "type",
               "which is row-major");
  EXPECT_FAILS(call("column_sums", rows), "value", "of shape (3, any)");
}

TEST_F(Suite, named_callback) {
  const auto wrong = fr::PackedFunc::from([](int /*step*/, double loss) { return loss; });
  EXPECT_FAILS(call("train", 1, wrong), "type", "StepListener: result");
}

TEST_F(Suite, serialized_standard_types) {
  using Mixed = std::tuple<std::set<int>, std::complex<double>, std::chrono::seconds,
                           std::variant<int, long long>>;
  const Mixed value{{1, 2}, {3, 4}, 5s, 6LL};
  const auto data = fr::serialize(value);
  EXPECT_EQ(data(8), 2);
  EXPECT_EQ(fr::deserialize(data).as<Mixed>(), value);
  EXPECT_EQ(fr::serialize(Doubles{1})(8), 1);
}
