#include <cmath>

#include "suite.hpp"

using namespace std::string_literals;

TEST_F(Suite, add) { EXPECT_EQ(call<int>("add", 40, 2), 42); }

TEST_F(Suite, integer_limits) {
  EXPECT_EQ(call<std::int8_t>("echo_int8", -128), -128);
  EXPECT_EQ(call<std::int64_t>("echo_int64", INT64_MIN), INT64_MIN);
  EXPECT_EQ(call<std::uint64_t>("echo_uint64", UINT64_MAX), UINT64_MAX);
}

TEST_F(Suite, integer_out_of_range) {
  EXPECT_FAILS(call("echo_int32", 4294967301), "overflow", "argument 'value'");
  EXPECT_FAILS(call("echo_uint8", -1), "overflow", "uint8");
  EXPECT_FAILS(call<std::uint8_t>("echo_int32", 256), "overflow", "uint8");
  EXPECT_FAILS(call<std::int64_t>("echo_uint64", UINT64_MAX), "overflow", "int64");
}

TEST_F(Suite, floats_round_trip) {
  EXPECT_EQ(call<double>("echo_float64", 0.1), 0.1);
  EXPECT_EQ(call<float>("echo_float64", 0.1), 0.1f);
  EXPECT_TRUE(std::isnan(call<float>("echo_float32", NAN)));
  EXPECT_TRUE(std::signbit(call<double>("echo_float64", -0.0)));
  EXPECT_FAILS(call<float>("echo_float64", 1e300), "overflow", "float32");
}

TEST_F(Suite, strings_round_trip) {
  for (const std::string& text : {""s, "a\0b"s, "\U0001F600"s})
    EXPECT_EQ(call<std::string>("echo_string", text), text);
}

TEST_F(Suite, invalid_utf8) {
  EXPECT_FAILS(call("echo_string", "\xFF"), "value", "UTF-8");
  EXPECT_FAILS(call("decode", fr::Bytes("\xFF")), "value", "UTF-8");
}

TEST_F(Suite, bytes_round_trip) {
  EXPECT_EQ(call<fr::Bytes>("echo_bytes", fr::Bytes("\0\xFF"s)).view(), "\0\xFF"s);
}

TEST_F(Suite, wrong_count) { EXPECT_FAILS(call("add", 1), "type", "'b' is missing"); }

TEST_F(Suite, wrong_type) {
  EXPECT_FAILS(call("add", 1, "2"), "type", "argument 'b': expected int64, got the string '2'");
  EXPECT_FAILS(call<std::string>("add", 1, 2), "type", "expected string");
  EXPECT_FAILS(call("add", std::string("a\0b", 3), 1), "type", R"(the string 'a\0b')");
}

TEST_F(Suite, defaults) {
  EXPECT_EQ(call<std::string>("greet", "C++", 2), "Hello, C++!Hello, C++!");
}

TEST_F(Suite, named_arguments) {
  const fr::Value greeting =
      fixture["greet"].call({fr::Value::of("C++")}, {{"greeting", fr::Value::of("Hi")}});
  EXPECT_EQ(greeting.as<std::string>(), "Hi, C++!");
  EXPECT_EQ(call<std::string>("greet", "C++", fr::arg("greeting") = "Hi"), "Hi, C++!");
  EXPECT_EQ(call<int>("add", fr::arg("b") = 1, fr::arg("a") = 2), 3);
  EXPECT_FAILS(call("add", 1, fr::arg("c") = 2), "type", "'c'");
  EXPECT_FAILS(call("add", 1, fr::arg("b")), "type", "'b' has no value");
}

TEST_F(Suite, items_of_a_value) {
  using Lists = std::map<std::string, std::vector<int>>;
  const auto lists = fr::Value::of(Lists{{"a", {1}}, {"b", {2, 3}}});
  EXPECT_EQ(lists["b"][1].as<int>(), 3);
  EXPECT_EQ(fr::Value::of(std::tuple(1, "x"))[1].as<std::string>(), "x");
  EXPECT_FAILS(lists["c"], "lookup", "no item 'c'; there are: a, b");
  EXPECT_FAILS(lists["a"][1], "index", "no such item");
  EXPECT_FAILS(lists[0], "type", "by position");
  EXPECT_FAILS(fr::Value()["a"], "type", "by name");
}

TEST_F(Suite, paths) {
  using Path = std::filesystem::path;
  const auto name_of = fr::PackedFunc::from([](const Path& path) { return path.filename(); });
  // Characters of one to four bytes.
  const std::string name = "m\xc3\xb6 \xe6\xa8\xa1\xf0\x9f\x99\x82";
  EXPECT_EQ(name_of("folder/" + name).as<std::string>(), name);
  EXPECT_EQ(name_of(Path("a") / "b").as<Path>(), "b");
  EXPECT_EQ(fr::detail::widen<std::u16string>(name), u"m\u00f6 \u6a21\U0001f642");
  EXPECT_FAILS(name_of(std::string("a\0b", 3)), "value", "NUL");

  const auto size_of = fr::PackedFunc::from([](const Path& path) { return file_size(path); });
  EXPECT_FAILS(size_of(folder / "absent"), "not_found", "absent");
  EXPECT_FAILS(size_of(folder), "runtime", "");
}

TEST_F(Suite, error_kinds) {
  EXPECT_FAILS(call("fail", "invalid_argument"), "value", "bad argument");
  EXPECT_FAILS(call("fail", "out_of_range"), "index", "bad index");
  EXPECT_FAILS(call("fail", "bad_alloc"), "memory", "memory");
  EXPECT_FAILS(call("fail", "custom"), "custom", "our own");
  EXPECT_THROW(call("fail", "boom"), fr::Error);
}

TEST_F(Suite, foreign_exception) {
  EXPECT_FAILS(call("fail", "integer"), "runtime", "no std::exception");
}

TEST_F(Suite, direct_entry) {
  const fr::PackedFunc add = fixture["add"];
  ferrule_function_info info{sizeof info, 0, 0, nullptr, nullptr};
  ASSERT_TRUE(ferrule_function_describe(add.handle(), &info));
  const ferrule_value args[] = {fr::Value::of(40).raw(), fr::Value::of(2).raw()};
  const auto enter = [&](std::size_t count) {
    return fr::detail::checked(info.call, info.context, +args, count);
  };
  EXPECT_EQ(enter(2).as<int>(), 42);
  EXPECT_FAILS(enter(1), "type", "add: argument 'b' is missing");

  ferrule_function_info shorter{offsetof(ferrule_function_info, call), 0, 0, nullptr, nullptr};
  ASSERT_TRUE(ferrule_function_describe(add.handle(), &shorter));
  EXPECT_EQ(shorter.flags, info.flags);
  EXPECT_EQ(shorter.call, nullptr);
  EXPECT_EQ(shorter.context, nullptr);
}

TEST_F(Suite, unknown_flags) {
  using fr::detail::checked;
  const auto array = fr::Array<float, 1>::zeros({1});
  const DLTensor& tensor = array.tensor();
  const std::string path = (folder / "array.npy").string();
  array.save(path);
  for (const std::uint32_t flag : {FERRULE_ARRAY_FOREIGN, 1U << 5, 1U << 31}) {
    EXPECT_FAILS(checked(ferrule_array_create, tensor.dtype, 1, tensor.shape, flag), "value",
                 "flag");
    EXPECT_FAILS(fr::NDArray::wrap(tensor, array, flag), "value", "flag");
    EXPECT_FAILS(
        checked(ferrule_array_view, array.handle(), 1, tensor.shape, tensor.strides, 0, flag),
        "value", "flag");
    EXPECT_FAILS(checked(ferrule_array_load, path.c_str(), flag), "value", "flag");
  }
}

TEST_F(Suite, dependency_exception) {
  // This style starts a process, whose first exception is then the library's.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto first = [&] { call("dependency_throw", "invalid_argument"); };
  EXPECT_EXIT(
      {
        TearDown();
        std::_Exit(fails(first, "value", "invalid_argument") ? 0 : 1);
      },
      testing::ExitedWithCode(0), "");
  EXPECT_FAILS(call("dependency_throw", "out_of_range"), "index", "out_of_range");
  EXPECT_FAILS(call("dependency_throw", "bad_alloc"), "memory", "");
  EXPECT_FAILS(call("dependency_throw", "its own"), "runtime", "its own");
  EXPECT_EQ(call<int>("dependency_code"), 7);
}
