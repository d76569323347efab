// What the C++ suite's files share.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <ferrule/ferrule.hpp>
#include <filesystem>

namespace fr = ferrule;

inline std::string fixture_path(const std::string& name) {
  const char* folder = std::getenv("FERRULE_FIXTURES");
  if (!folder) throw std::runtime_error("FERRULE_FIXTURES is not set");
  return std::string(folder) + "/lib" + name + ".so";
}

/// Gives each case the fixture and a folder, and checks that the case leaves nothing alive.
class Suite : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "ferrule-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
  }

  void TearDown() override {
    std::filesystem::remove_all(folder);
    EXPECT_EQ(fr::live().objects, 0);
    EXPECT_EQ(fr::live().bytes, 0);
    EXPECT_EQ(call<int>("objects_alive"), 0);
  }

  template <typename R = fr::Value, typename... A>
  R call(const std::string& name, A&&... args) const {
    return fixture[name](std::forward<A>(args)...).template as<R>();
  }

  std::vector<double> elements(const fr::NDArray& array) const {
    return call<std::vector<double>>("flatten", array);
  }

  const fr::Module fixture = fr::load(fixture_path("fixture"));
  std::filesystem::path folder;
};

inline testing::AssertionResult fails(const std::function<void()>& body, std::string_view kind,
                                      std::string_view part) {
  const fr::Result<void> result = fr::try_call(body);
  if (result) return testing::AssertionFailure() << "it did not fail";
  const fr::Error& error = result.error();
  if (error.kind() == kind && std::string_view(error.what()).find(part) != std::string_view::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "it failed with " << error.kind() << ": " << error.what();
}

/// Expects an error of this kind, with `part` in its message.
#define EXPECT_FAILS(expression, kind, part) \
  EXPECT_TRUE(fails([&] { (void)(expression); }, kind, part))
