#include <atomic>
#include <future>
#include <random>
#include <thread>

#include "suite.hpp"

namespace {

using Numbers = fr::Stream<std::int64_t>;

template <typename F>
auto in_background(F function) {
  return std::async(std::launch::async, std::move(function));
}

}  // namespace

TEST_F(Suite, stopped_call) {
  for (const char* name : {"spin", "spin_on_thread", "wait_for_stop"}) {
    const fr::StopSource source;
    const fr::Value gate = call("Gate");
    auto running = in_background([&] { call(name, source.token(), fr::arg("gate") = gate); });
    call("Gate.wait_for", gate, 1);
    source.request();
    EXPECT_FAILS(running.get(), "cancelled", name);
    EXPECT_FAILS(call(name, gate, source.token()), "cancelled", name);
    EXPECT_EQ(call<int>("Gate.arrivals", gate), 1);
    EXPECT_EQ(call<int>("add", 1, 2, source.token()), 3);
  }
  EXPECT_FAILS(call("sum_to", -1, fr::StopSource().token()), "value", "negative");
}

TEST_F(Suite, a_callback_has_its_callers_token) {
  const fr::StopSource source;
  const std::function<std::int64_t()> inner = [&] {
    source.request();
    return call<std::int64_t>("sum_to", 1);
  };
  const fr::StopScope scope(source.token());
  EXPECT_FAILS(call("call_back", inner), "cancelled", "sum_to");
}

TEST_F(Suite, stop_listener) {
  const fr::StopSource source;
  std::string heard;
  const fr::StopToken token = source.token();
  token.on_stop([&] { heard += "discarded "; });
  source.token().on_stop([&] { heard += "of a token that has gone "; });
  {
    const auto listener = token.on_stop([&] { heard += "ended "; });
  }
  const auto listener = token.on_stop([&] {
    heard += "named ";
    throw std::runtime_error("ignored");
  });
  fr::StopToken().on_stop([&] { heard += "never "; });
  source.request();
  token.on_stop([&] { heard += "late"; });
  EXPECT_EQ(heard, "discarded named late");
}

TEST_F(Suite, stopped_wait) {
  const fr::Value worker = call("Worker");
  const fr::Value gate = call("Gate");
  auto holder = in_background([&] { call("Worker.hold", worker, gate); });
  call("Gate.wait_for", gate, 1);
  const fr::StopSource source;
  auto reader = in_background([&] { call("Worker.count", worker, source.token()); });
  auto writer = in_background([&] { call("Worker.add", worker, 1, source.token()); });
  auto patient = in_background([&] { call("Worker.add", worker, 2); });
  source.request();
  EXPECT_FAILS(reader.get(), "cancelled", "Worker.count: this Worker was in use");
  EXPECT_FAILS(writer.get(), "cancelled", "Worker.add");
  call("Gate.open", gate);
  holder.get();
  patient.get();
  EXPECT_EQ(call<int>("Worker.count", worker), 1);
}

TEST_F(Suite, a_stopped_waiter_passes_up_a_guard_that_comes_free) {
  const fr::Value worker = call("Worker");
  const fr::Value gate = call("Gate");
  auto holder = in_background([&] { call("Worker.hold", worker, gate); });
  call("Gate.wait_for", gate, 1);
  // A wait first says so to this hook, which stops it and lets the holder go.
  static std::function<void()> on_wait;
  const fr::StopSource source;
  on_wait = [&] {
    source.request();
    call("Gate.open", gate);
    holder.get();
  };
  void* (*pause)() = []() -> void* {
    if (on_wait) std::exchange(on_wait, nullptr)();
    return nullptr;
  };
  fr::lookup_function("ferrule.on_wait")(reinterpret_cast<std::uintptr_t>(pause), 0);
  EXPECT_FAILS(call("Worker.add", worker, 1, source.token()), "cancelled", "Worker.add");
  EXPECT_EQ(call<int>("Worker.count", worker), 0);
}

TEST_F(Suite, stream_items) {
  std::vector<double> tops;
  for (const auto& row : call<fr::Stream<fr::Array<float, 1>>>(
           "stream_rows", std::vector<std::vector<float>>{{1, 2}, {3, 4}})) {
    tops.push_back(row(0));
  }
  EXPECT_EQ(tops, (std::vector<double>{1, 3}));
  auto peaks = call<fr::Stream<fr::Value>>("stream_peaks", std::vector<fr::Value>(1));
  EXPECT_EQ(peaks.next().value().tag(), FERRULE_NONE);
  EXPECT_FALSE(peaks.next());
}

TEST_F(Suite, stream_left_early) {
  EXPECT_EQ(call<int>("sum_stream", call("squares", call("count_up", -1)), 3), 5);
  EXPECT_EQ(call<int>("sources_alive"), 0);
}

TEST_F(Suite, stream_error) {
  auto numbers = call<Numbers>("squares", call("count_up", 9, 2));
  EXPECT_EQ(numbers.next(), 0);
  EXPECT_EQ(numbers.next(), 1);
  EXPECT_FAILS(numbers.next(), "value", "no item 2");
  EXPECT_EQ(call<int>("sources_alive"), 0);
}

TEST_F(Suite, stream_keeps_source) {
  fr::Value worker = call("Worker");
  for (const int entry : {1, 2, 3}) call("Worker.add", worker, entry);
  auto entries = call<Numbers>("Worker.entries", worker);
  auto drain = call<Numbers>("Worker.drain", worker);
  EXPECT_FAILS(entries.next(), "runtime", "has changed since");
  entries = call<Numbers>("Worker.entries", worker);
  EXPECT_EQ(entries.next(), 1);
  worker = {};
  EXPECT_EQ(drain.next(), 3);
  EXPECT_FAILS(entries.next(), "runtime", "has changed since");
  EXPECT_EQ(drain.next(), 2);
}

TEST_F(Suite, stream_stopped) {
  const fr::Value gate = call("Gate");
  const fr::StopSource source;
  auto numbers = call<Numbers>("stall", gate, 1);
  EXPECT_EQ(numbers.next(), 0);
  auto pull = in_background([&] {
    const fr::StopScope scope(source.token());
    numbers.next();
  });
  call("Gate.wait_for", gate, 1);
  source.request();
  EXPECT_FAILS(pull.get(), "cancelled", "a stream");
  EXPECT_EQ(call<int>("sources_alive"), 0);
}

TEST_F(Suite, stream_parameter) {
  EXPECT_EQ(call<int>("sum_stream", Numbers(std::vector{1, 2})), 3);
  EXPECT_EQ(call<int>("sum_stream", fr::Array<std::int8_t, 1>::adopt({4, 5})), 9);
  const std::function<std::int64_t(Numbers)> second = [](Numbers items) {
    items.next();
    return items.next().value();
  };
  EXPECT_EQ(call<int>("lend_stream", 5, second), 1);
  fr::Value chain = call("count_up", 1);
  for (int link = 0; link < 5000; ++link) chain = call("squares", chain);
  EXPECT_FAILS(call("sum_stream", chain), "runtime", "nested too deeply");
}

TEST_F(Suite, long_stream) {
  auto numbers = call<Numbers>("count_up", 100'000);
  const std::int64_t objects = fr::live().objects;
  std::int64_t count = 0;
  for (const std::int64_t number : numbers) {
    ASSERT_EQ(number, count++);
    ASSERT_TRUE(count % 10'000 || fr::live().objects == objects);
  }
  EXPECT_EQ(count, 100'000);
}

TEST_F(Suite, stops_at_random_moments) {
  const fr::Value worker = call("Worker");
  const fr::Value gate = call("Gate");
  std::atomic<int> added{0};
  const auto act = [&](std::uint64_t choice) {
    switch (choice % 5) {
      case 0:
        return void(call("Worker.work", worker, gate));
      case 1:
        return void(call("wait_for_stop", call("Gate")));
      case 2:
        call("Worker.add", worker, 1);
        return void(++added);
      case 3:
        return void(call("sum_stream", call("stall", gate, 3)));
      default:
        call("sum_stream", call("Worker.entries", worker));
    }
  };
  std::vector<std::future<void>> threads(4);
  for (auto& thread : threads) {
    thread = in_background([&, seed = &thread - threads.data()] {
      std::mt19937_64 random(seed);
      for (int round = 0; round < 150; ++round) {
        const fr::StopSource source;
        const auto stopper = in_background([&, delay = random() % 300] {
          std::this_thread::sleep_for(std::chrono::microseconds(delay));
          source.request();
        });
        const fr::StopScope scope(source.token());
        const auto result = fr::try_call(act, random());
        stopper.wait();
        if (result || result.error().kind() == "cancelled") continue;
        ASSERT_NE(std::string(result.error().what()).find("has changed"), std::string::npos);
      }
    });
  }
  for (auto& thread : threads) thread.get();
  EXPECT_EQ(call<int>("Worker.count", worker), added);
  EXPECT_EQ(call<int>("sources_alive"), 0);
}
