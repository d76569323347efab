#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <memory>
#include <thread>

#include "suite.hpp"

namespace {

using Unary = std::function<std::int64_t(std::int64_t)>;
using Action = std::function<void()>;

std::int64_t twice(std::int64_t value) { return 2 * value; }

void on_threads(int count, const Action& body) {
  std::vector<std::future<void>> threads(count);
  for (auto& thread : threads) thread = std::async(std::launch::async, body);
  for (auto& thread : threads) thread.get();
}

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

TEST_F(Suite, guarded_methods) {
  const fr::Value probe = call("Probe");
  on_threads(4, [&] { call("Probe.write", probe, 2); });
  EXPECT_EQ(call<int>("Probe.most_at_once", probe), 1);

  // Each waits inside its call for the other, which ends only if they run side by side.
  const auto meet = [&](const std::string& method, const fr::Value& object) {
    std::atomic<int> inside{0};
    on_threads(2, [&] {
      call(method, object, Action([&] {
             for (++inside; inside < 2;) std::this_thread::yield();
           }));
    });
  };
  meet("Probe.read_with", probe);
  meet("SharedProbe.write_with", call("SharedProbe"));
}

TEST_F(Suite, guards_do_not_deadlock) {
  const fr::Value trackers[] = {call("Tracker"), call("Tracker")};
  const fr::PackedFunc absorb = fixture["Tracker.absorb"];
  std::atomic<int> next{0};
  on_threads(4, [&] {
    const int mine = next++ % 2;
    for (int i = 0; i < 2000; ++i) absorb(trackers[mine], trackers[1 - mine]);
  });
  EXPECT_EQ(call<int>("Tracker.count", trackers[0]), 4000);
}

TEST_F(Suite, conflicting_reentry) {
  const fr::Value probe = call("Probe");
  const Action write = [&] { call("Probe.write", probe, 0); };
  EXPECT_FAILS(call("Probe.read_with", probe, write), "runtime", "re-entry");
  EXPECT_FAILS(call("Probe.write_on_thread", probe, write), "runtime", "waiting for this callback");
}

TEST_F(Suite, fork_while_guarded) {
  const fr::Value probe = call("Probe");
  std::promise<void> entered;
  std::promise<void> forked;
  std::thread holder([&] {
    call("Probe.write_with", probe, Action([&] {
           entered.set_value();
           forked.get_future().wait();
         }));
  });
  entered.get_future().wait();
  const pid_t child = fork();
  if (child == 0) _exit(fails([&] { call("Probe.read", probe, 0); }, "runtime", "forked") ? 0 : 1);
  forked.set_value();
  holder.join();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}
