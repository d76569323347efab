#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <thread>

#include "host.hpp"

namespace {

using Action = std::function<void()>;

std::future<void> start(const Action& body) { return std::async(std::launch::async, body); }

void on_threads(int count, const Action& body) {
  std::vector<std::future<void>> threads(count);
  for (auto& thread : threads) thread = start(body);
  for (auto& thread : threads) thread.get();
}

/// Calls `body` over and over on two threads, until it is destroyed.
class Traffic {
 public:
  explicit Traffic(const Action& body)
      : threads_(start([this, body] {
          on_threads(2, [&] {
            for (; !stopped_; ++calls) body();
          });
        })) {
    while (calls < 2) std::this_thread::yield();
  }
  Traffic(const Traffic&) = delete;
  Traffic& operator=(const Traffic&) = delete;
  ~Traffic() { stopped_ = true; }

  std::atomic<int> calls{0};

 private:
  std::atomic<bool> stopped_{false};
  std::future<void> threads_;
};

}  // namespace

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

TEST_F(Suite, writer_not_starved) {
  const fr::Value probe = call("Probe");
  const Action read = [&] { call("Probe.read", probe, 200); };
  const Action write = [&] { call("Probe.write", probe, 20); };
  const Action nested_read = [&] { call("SharedProbe.read_with", call("SharedProbe"), read); };
  const Action read_by_workers = [&] {
    call("Probe.read_with", probe, Action([&] { start(nested_read).get(); }));
  };
  for (const Action& loop : {read, write, nested_read, read_by_workers}) {
    const Traffic traffic(loop);
    const int before = traffic.calls;
    write();
    EXPECT_LE(traffic.calls - before, 16);
  }
}

TEST_F(Suite, crowded_readers_still_exclude_a_writer) {
  const fr::Value tracker = call("Tracker");
  const fr::PackedFunc count = fixture["Tracker.count"];
  const Action yield = std::this_thread::yield;
  const Traffic traffic([&] { EXPECT_EQ(count(tracker).as<int>() % 2, 0); });
  for (int round = 0; round < 20; ++round) {
    {
      // While this is held, every read meets another.
      const fr::Value held = fr::lookup_function("ferrule.guard")(tracker);
      for (int i = 0; i < 300; ++i) count(tracker);
    }
    call("Tracker.push_around", tracker, yield);
  }
}

TEST_F(Suite, reader_not_starved) {
  const fr::Value probe = call("Probe");
  const Traffic traffic([&] { call("Probe.write", probe, 20); });
  const int before = traffic.calls;
  call("Probe.read", probe, 0);
  EXPECT_LE(traffic.calls - before, 16);
}

TEST_F(Suite, waiting_writer_does_not_stop_the_reads_that_a_reader_needs) {
  const fr::Value probe = call("Probe");
  std::future<void> writer;
  call("Probe.read_with", probe, Action([&] {
         writer = start([&] { call("Probe.write", probe, 0); });
         EXPECT_EQ(writer.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
         call("Probe.read", probe, 0);
         for (int i = 0; i < 200; ++i) start([&] { call("Probe.read", probe, 0); }).get();
       }));
  writer.get();
}

// Each part takes the ten seconds of the limit, so they run side by side.
TEST_F(Suite, only_waits_that_look_endless_fail) {
  const auto by_pool = [&](const char* method) {
    return start([this, method] {
      const fr::Value probe = call("Probe");
      const auto hand_over = HostObject::plain([&](const auto& /*args*/) {
        start([&] { call("Probe.write", probe, 0); }).get();
        return fr::Value();
      });
      EXPECT_FAILS(call(method, probe, hand_over), "runtime", "waiting for this call");
      call("Probe.write", probe, 0);
    });
  };
  const auto behind = [&](const std::function<void(const fr::Value&)>& long_call) {
    return start([this, long_call] {
      const fr::Value probe = call("Probe");
      std::future<void> holder = start([&] { long_call(probe); });
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      call("Probe.write", probe, 0);
      holder.get();
    });
  };
  const Action nap = [] { std::this_thread::sleep_for(std::chrono::milliseconds(100)); };
  std::future<void> parts[] = {
      by_pool("Probe.write_with"), by_pool("Probe.read_with"), by_pool("Probe.write_on_thread"),
      behind([&](const fr::Value& probe) { call("Probe.write", probe, 10600); }),
      behind([&](const fr::Value& probe) { call("Probe.write_repeatedly", probe, nap, 106); })};
  const fr::Value probe = call("Probe");
  const Action write = [&] { call("Probe.write", probe, 0); };
  EXPECT_FAILS(call("Probe.write_on_thread", probe, write), "runtime", "callback");
  for (std::future<void>& part : parts) part.get();
}

TEST_F(Suite, guarded_copy) {
  const fr::Value tracker = call("Tracker");
  const auto give = fr::PackedFunc::from([&] { return fr::Value(tracker); });
  const auto count_of_copy = [&] {
    return call<int>("Tracker.count", call("copy_any", std::vector{tracker})[0]);
  };
  {
    const Action yield = std::this_thread::yield;
    const Traffic traffic([&] { call("Tracker.push_around", tracker, yield); });
    for (int i = 0; i < 200; ++i) {
      EXPECT_EQ(call<int>("copy_tracker", give) % 2, 0);
      EXPECT_EQ(count_of_copy() % 2, 0);
    }
  }
  // The thread that holds the guard may copy.
  call("Tracker.push_around", tracker, Action([&] { EXPECT_EQ(count_of_copy() % 2, 1); }));
}
