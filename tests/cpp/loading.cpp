#include <fstream>

#include "suite.hpp"

namespace fs = std::filesystem;

TEST_F(Suite, two_modules) {
  EXPECT_EQ(fr::load(fixture_path("fixture_peer"))["add"]("a", "b").as<std::string>(), "ab");
  EXPECT_EQ(fr::load(fixture_path("fixture_plain"))["add"](1, 2).as<int>(), 3);
}

TEST_F(Suite, unusual_path) {
  const fs::path path = folder / "m\u00f6 del" / "\u6a21\u578b";
  fs::create_directories(path.parent_path());
  fs::copy(fixture_path("fixture_plain"), path);
  EXPECT_EQ(fr::load(path)["add"](1).as<int>(), 2);
}

TEST_F(Suite, missing_file) {
  EXPECT_FAILS(fr::load(folder / "absent.so"), "not_found", "absent.so");
  EXPECT_FAILS(fr::load(fixture_path("fixture") + '\0' + "x"), "value", "NUL");
}

TEST_F(Suite, not_a_module) {
  std::ofstream(folder / "notes.txt") << "text";
  std::ofstream(folder / "windows.dll") << "MZ..";
  EXPECT_FAILS(fr::load(folder / "notes.txt"), "runtime", "not a Ferrule module");
  EXPECT_FAILS(fr::load(folder / "windows.dll"), "runtime", "Windows");
  EXPECT_FAILS(fr::load(fixture_path("fixture_no_module")), "runtime", "not a Ferrule module");
}

TEST_F(Suite, damaged_library) {
  const fs::path path = folder / "damaged.so";
  fs::copy(fixture_path("fixture_plain"), path);
  fs::resize_file(path, 5000);
  EXPECT_FAILS(fr::load(path), "runtime", "cut off");
  std::fstream(path, std::ios::in | std::ios::out | std::ios::binary).seekp(18).put(3);
  EXPECT_FAILS(fr::load(path), "runtime", "another architecture: 32-bit x86");
}

TEST_F(Suite, newer_abi) {
  EXPECT_FAILS(fr::load(fixture_path("fixture_future")), "runtime", "version 99");
}

TEST_F(Suite, missing_dependency) {
  EXPECT_FAILS(fr::load(fixture_path("fixture_orphan")), "runtime", "libfixture_absent.so");
}

TEST_F(Suite, stale_wrapper) {
  ferrule_value result;
  ASSERT_EQ(ferrule_module_function(fixture.handle(), "gone", "gone() -> none", &result),
            FERRULE_FAILED);
  EXPECT_FAILS(throw fr::Error(fr::Value::adopt(result)), "runtime", "does not match its wrapper");
  EXPECT_NE(fixture.signature().find(R"j("prototype":"add(a: int64, b: int64) -> int64")j"),
            std::string::npos);
}

TEST_F(Suite, module_dropped) {
  const fr::Value array = fr::load(fixture_path("fixture"))["owned_zeros"](3);
  const auto adder = fr::load(fixture_path("fixture"))["make_adder"](1).as<fr::PackedFunc>();
  EXPECT_EQ(elements(array.as<fr::NDArray>()), std::vector<double>(3));
  EXPECT_EQ(adder(1).as<int>(), 2);
}

TEST_F(Suite, no_leaks) {
  const auto ramp = call<fr::NDArray>("ramp", 3);
  for (int i = 0; i < 1000000; ++i) ASSERT_EQ(ramp.get<float>({2}), 2);
  EXPECT_EQ(fr::live().objects, 1);
}

namespace {

struct Point {
  int x = 0;
};

testing::AssertionResult is_refused(void (*body)(fr::ModuleBuilder&), std::string_view part) {
  return fails([&] { fr::detail::checked(fr::detail::define_module, "faulty", body); }, "runtime",
               part);
}

}  // namespace

TEST_F(Suite, faulty_definitions) {
  EXPECT_TRUE(is_refused([](auto& m) { m.def("f", [](Point) {}); }, "Point is not registered"));
  EXPECT_TRUE(is_refused([](auto& m) { m.def("f", [](int) {}, fr::arg("a").contiguous()); },
                         "function 'f': 'a' has options for an array"));
  EXPECT_TRUE(
      is_refused([](auto& m) { m.def("f", [](fr::View<float, 1>) {}, fr::arg("a").shape("m,n")); },
                 "'m,n' is not of its array's rank"));
  EXPECT_TRUE(
      is_refused([](auto& m) { m.def("f", [](int) {}, fr::arg("a") = 0.5); }, "default of 'a'"));
  EXPECT_TRUE(is_refused([](auto& m) { m.def("f", [](int) {}).def("f", [](int) {}); }, "twice"));
  EXPECT_TRUE(is_refused(
      [](fr::ModuleBuilder& m) {
        m.def("f", [](Point&) {}).record<Point>("Point").field("x", &Point::x);
      },
      "would be lost"));
}
