#include <atomic>
#include <future>
#include <memory>
#include <thread>

#include "suite.hpp"

namespace {

using Unary = std::function<std::int64_t(std::int64_t)>;
using Action = std::function<void()>;

std::int64_t twice(std::int64_t value) { return 2 * value; }

}  // namespace

TEST_F(Suite, callback) {
  EXPECT_EQ(call<int>("apply", Unary(twice), 21), 42);
  EXPECT_EQ(call<int>("apply_packed", fr::PackedFunc::from(twice), 2), 4);
  EXPECT_FAILS(call("apply_packed", fr::PackedFunc::from(twice), "x"), "type", "expected int64");
  EXPECT_FAILS(call("apply", Unary(), 1), "value", "empty");
}

TEST_F(Suite, callback_error) {
  const fr::Error mine("mine", "refused");
  const auto result =
      fr::try_call(fixture["apply_witnessed"],
                   Unary([&](std::int64_t) -> std::int64_t { throw fr::Error(mine); }));
  ASSERT_FALSE(result);
  EXPECT_EQ(result.error().value().handle(), mine.value().handle());
}

TEST_F(Suite, callback_on_threads) {
  std::atomic<int> calls{0};
  call("call_on_threads", Unary([&](std::int64_t) { return ++calls; }), 4, 1000);
  EXPECT_EQ(calls, 4000);
}

TEST_F(Suite, stored_callback) {
  const auto state = std::make_shared<std::int64_t>(5);
  call("store", Unary([state](std::int64_t value) { return *state + value; }));
  EXPECT_EQ(call<int>("call_stored", 1), 6);
  call("drop_stored");
  EXPECT_EQ(state.use_count(), 1);
}

TEST_F(Suite, returned_function) { EXPECT_EQ(call<Unary>("make_adder", 5)(1), 6); }

TEST_F(Suite, nested_callbacks) {
  const Unary descend = [&](std::int64_t n) {
    return n ? 1 + call<int>("apply", descend, n - 1) : 0;
  };
  EXPECT_EQ(descend(100), 100);
}

TEST_F(Suite, endless_recursion) {
  const Unary again = [&](std::int64_t n) { return call<int>("apply", again, n); };
  EXPECT_FAILS(again(0), "runtime", "nested too deeply");
}

TEST_F(Suite, long_chain_of_closures) {
  fr::Value chain = call("make_adder", 1);
  const fr::Value link = chain;
  const fr::PackedFunc compose = fixture["compose"];
  for (int i = 0; i < 30000; ++i) chain = compose(link, chain);
  EXPECT_FAILS(chain.as<Unary>()(0), "runtime", "nested too deeply");
}

TEST_F(Suite, registered_function) {
  fr::register_function("cpp.twice", fr::PackedFunc::from(twice));
  EXPECT_EQ(call<int>("call_registered", "cpp.twice", 4), 8);
  fr::register_function("cpp.twice", {});
  EXPECT_FAILS(fr::lookup_function("cpp.twice"), "lookup", "cpp.twice");
}

TEST_F(Suite, thread_local_callback) {
  const auto seen = std::make_shared<std::atomic<std::int64_t>>(0);
  call("keep_on_threads", Unary([seen](std::int64_t number) { return *seen += number; }), 16);
  EXPECT_EQ(*seen, 120);
  call("keep_results_on_threads",
       std::function<Unary()>([seen] { return [seen](std::int64_t) { return seen->load(); }; }),
       16);
  EXPECT_EQ(seen.use_count(), 1);
}

TEST_F(Suite, dependency_callback) {
  EXPECT_EQ(call<int>("dependency_apply", Unary(twice), 21), 42);
  const Unary refuse = [](std::int64_t) -> std::int64_t { throw std::out_of_range("mine"); };
  EXPECT_FAILS(call("dependency_apply", refuse, 1), "index", "mine");
  EXPECT_EQ((call<std::tuple<int, int>>("uncaught")), std::make_tuple(0, 0));
}
