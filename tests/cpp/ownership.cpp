#include <array>
#include <future>
#include <mutex>
#include <random>

#include "host.hpp"

using Action = std::function<void()>;

TEST_F(Suite, shared_argument) {
  const fr::Value scene = call("Scene");
  fr::Value circle = call("Circle", 1);
  call("Scene.observe", scene, circle);
  EXPECT_TRUE(is_same_object(call("Scene.observed", scene), circle));
  call("Scene.add", scene, call("Shape.share", circle));
  circle = {};
  EXPECT_EQ(call<double>("Scene.total", scene), 3);
  // Two arrivals of one object have one guard.
  const fr::Value again = call("Scene.observed", scene);
  fr::Value held = fr::lookup_function("ferrule.guard")(call("Scene.pop", scene));
  auto write = std::async(std::launch::async, [&] { call("Shape.size", again, 2); });
  EXPECT_EQ(write.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  held = {};
  write.get();
  EXPECT_EQ(
      call<double>("area_from", HostObject::plain([&](const auto&) { return fr::Value(again); })),
      12);
}

TEST_F(Suite, unique_argument) {
  const fr::Value scene = call("Scene");
  const fr::Value circle = call("Circle", 1);
  const fr::Value style = call("Shape.style", circle);
  call("Scene.add", scene, circle);
  EXPECT_FAILS(call("Scene.adopt", scene, circle), "runtime", "shared or kept");
  call("Scene.pop", scene);
  call("Scene.adopt", scene, circle);
  EXPECT_FAILS(call("area_of", circle), "runtime", "moved into a std::unique_ptr");
  EXPECT_FAILS(call("Style.level", style), "runtime", "can no longer be used");
  EXPECT_FAILS(call("Scene.adopt", call("Scene"), call("Scene.first", scene)), "runtime",
               "only a reference");
  const fr::Value back = call("Scene.disown", scene);
  call("Scene.watch", scene, back);
  EXPECT_FAILS(call("Scene.adopt", scene, back), "runtime", "shared or kept");
}

TEST_F(Suite, pointer_argument) {
  EXPECT_EQ(call<std::string>("name_of", nullptr), "nothing");
  EXPECT_FAILS(call("Scene.watch", call("Scene"), nullptr), "type", "got none");
  const fr::Value scene = call("Scene");
  EXPECT_EQ(call("Scene.table", scene).tag(), FERRULE_NONE);
  call("Scene.table", scene, call("Table", 3));
  EXPECT_FAILS(call("Table.append", call("Scene.table", scene), 1), "type", "is const");
  EXPECT_FAILS(call("scale_shape", call("unit_circle"), 2), "type", "is const");
}

TEST_F(Suite, kept_argument) {
  EXPECT_EQ(call<int>("Cursor.sum", call("Cursor", call("Table", 100))), 100);
  EXPECT_EQ(call<int>("Cursor.sum", call("Table.cursor", call("Table", 100))), 100);
  const fr::Value copy = call("Cursor.__copy__", call("Cursor", call("Table", 5)));
  EXPECT_EQ(call<int>("Cursor.sum", copy), 5);
  const fr::Value window = call("Window", std::vector{1.0, 2.0});
  EXPECT_EQ(call<double>("Window.last", window), 2);
  const fr::Value scene = call("Scene");
  call("Scene.adopt", scene, call("Circle", 1));
  EXPECT_FAILS(call("Scene.watch", call("Scene"), call("Scene.first", scene)), "value",
               "only borrowed");
}

TEST_F(Suite, kept_is_guarded_with_each_keeper) {
  const fr::Value table = call("Table", 1);
  for (const fr::Value& cursor : {call("Cursor", table), call("Cursor", table)}) {
    fr::Value held = fr::lookup_function("ferrule.guard")(cursor);
    auto write = std::async(std::launch::async, [&] { call("Table.append", table, 1); });
    EXPECT_EQ(write.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
    held = {};
  }
}

TEST_F(Suite, keeper_of_many) {
  const fr::Value scene = call("Scene");
  const fr::PackedFunc watch = fixture["Scene.watch"];
  const fr::PackedFunc circle = fixture["Circle"];
  for (int i = 0; i < 50000; ++i) watch(scene, circle(1));
  EXPECT_EQ(call<double>("Scene.total", scene), 150000);
}

TEST_F(Suite, borrowed_result) {
  fr::Value scene = call("Scene");
  call("Scene.add", scene, call("Ring", 2, 1));
  call("Scene.adopt", scene, call("Circle", 1));
  const fr::Value first = call("Scene.first", scene);
  const fr::Value largest = call("Scene.largest", scene);
  EXPECT_EQ(class_of(first.handle()), "Ring");
  call("Shape.scale", first, 2);
  EXPECT_EQ(call<double>("Circle.radius", first), 4);
  EXPECT_EQ(call<std::string>("Shape.name", largest), "circle");
  EXPECT_FAILS(call("Shape.scale", largest, 2), "type", "is const");
  EXPECT_EQ(call("Scene.find", scene, "other").tag(), FERRULE_NONE);
  const fr::Value style = call("Shape.style", first);
  EXPECT_TRUE(is_same_object(call("Scene.clear", scene), scene));
  EXPECT_FAILS(call("area_of", first), "runtime", "has changed since");
  EXPECT_FAILS(call("Style.level", style), "runtime", "has changed since");
  const fr::Value layer = call("Scene.add_layer", scene);
  scene = {};
  EXPECT_EQ(call<int>("Style.level", layer), 0);
}

TEST_F(Suite, change_through_a_parent_ends_its_children) {
  const fr::Value leaf = call("Node.add", call("Node.add", call("Node")));
  const fr::Value parent = call("Node.parent", leaf);
  call("Node.clear", parent);
  EXPECT_FAILS(call("Node.parent", leaf), "runtime", "has changed since");
  EXPECT_EQ(call("Node.parent", parent).tag(), FERRULE_INSTANCE);
}

TEST_F(Suite, live_member) {
  fr::Value scene = call("Scene");
  call("Style.level", call("Scene.style", scene), 5);
  const fr::Value style = call("Scene.style", scene);
  const fr::Value layer = call("Scene.add_layer", scene);
  EXPECT_EQ(call<int>("Style.level", style), 5);
  call("Style.level", style, 6);
  EXPECT_FAILS(call("Style.level", layer), "runtime", "has changed since");
  scene = {};
  EXPECT_EQ(call<int>("Style.level", style), 6);
  EXPECT_FAILS(call("Style.level", call("Shape.style", call("unit_circle")), 1), "type",
               "is const");
}

TEST_F(Suite, lent_argument) {
  fr::Value kept;
  const auto grow = HostObject::plain([&](const auto& args) {
    kept = args[0];
    return call("Shape.scale", kept, 2);
  });
  EXPECT_EQ(call<double>("lend_shape", grow), 12);
  EXPECT_FAILS(call("area_of", kept), "runtime", "lent to a callback");
  const auto fill = [](fr::View<double, 1> numbers) { numbers(0) = 10; };
  EXPECT_EQ(call<double>("lend_view", fr::PackedFunc::from(fill)), 15);
  const HostObject::Method restyle = [&](const auto& args) {
    return call("Style.level", args[1], 9);
  };
  EXPECT_EQ(call<int>("restyled_level",
                      HostObject::make(call("Circle", 1), {{"restyle", restyle}})->instance),
            9);
}

TEST_F(Suite, object_equality) {
  const fr::Value scene = call("Scene");
  const fr::Value ring = call("Ring", 2, 1);
  call("Scene.add", scene, ring);
  EXPECT_TRUE(is_same_object(call("Scene.first", scene), ring));
  EXPECT_TRUE(is_same_object(call("Scene.style", scene), call("Scene.style", scene)));
  EXPECT_FALSE(is_same_object(ring, call("Ring", 2, 1)));
}

namespace {

/// Objects of one kind, which any thread may take, replace or drop.
class Pool {
 public:
  fr::Value get(std::size_t index) {
    const std::lock_guard lock(mutex_);
    return slots_[index % std::size(slots_)];
  }
  void set(std::size_t index, fr::Value value) {
    const std::lock_guard lock(mutex_);
    std::swap(slots_[index % std::size(slots_)], value);
  }

 private:
  std::mutex mutex_;
  fr::Value slots_[6];
};

}  // namespace

TEST_F(Suite, object_graph_stress) {
  Pool scenes, shapes, styles, tables, cursors;
  std::atomic<int> succeeded{0};
  const auto work = [&](unsigned seed) {
    std::mt19937 random(seed);
    const auto any = [&](Pool& pool) { return pool.get(random()); };
    const auto put = [&](Pool& pool, const fr::Value& value) { pool.set(random(), value); };
    const auto host = [&] {
      const auto made = HostObject::make(call("Circle", 1), {{"area", giving(4)}});
      return fr::lookup_function("ferrule.hold")(made->instance);
    };
    const Action steps[] = {
        [&] { put(scenes, call("Scene")); },
        [&] { put(shapes, call("make_shape", "ring")); },
        [&] { put(shapes, call("Circle", 1)); },
        [&] { put(shapes, host()); },
        [&] { put(tables, call("Table", 3)); },
        [&] { put(*std::array{&scenes, &shapes, &styles, &tables, &cursors}[random() % 5], {}); },
        [&] { call("Scene.add", any(scenes), any(shapes)); },
        [&] { call("Scene.adopt", any(scenes), any(shapes)); },
        [&] { call("Scene.watch", any(scenes), any(shapes)); },
        [&] { call("Scene.table", any(scenes), any(tables)); },
        [&] { call("Scene.clear", any(scenes)); },
        [&] { call("Scene.total", any(scenes)); },
        [&] { put(shapes, call("Scene.pop", any(scenes))); },
        [&] { put(shapes, call("Scene.disown", any(scenes))); },
        [&] { put(shapes, call("Scene.first", any(scenes))); },
        [&] { put(styles, call("Scene.add_layer", any(scenes))); },
        [&] { put(styles, call("Scene.style", any(scenes))); },
        [&] { put(styles, call("Shape.style", any(shapes))); },
        [&] { call("Style.dashes", any(styles), std::vector<int>(random() % 9)); },
        [&] { call("Style.dashes", any(styles)); },
        [&] { call("area_of", any(shapes)); },
        [&] { put(cursors, call("Cursor", any(tables))); },
        [&] { put(cursors, call("Cursor.__copy__", any(cursors))); },
        [&] { call("Table.append", any(tables), 1); },
        [&] { call("Cursor.sum", any(cursors)); },
    };
    for (int i = 0; i < 5000; ++i) {
      const fr::Result<void> outcome = fr::try_call(steps[random() % std::size(steps)]);
      succeeded += static_cast<bool>(outcome);
      if (outcome) continue;
      EXPECT_EQ(std::string_view(outcome.error().what()).find("thread"), std::string_view::npos)
          << outcome.error().what();
    }
  };
  {
    std::vector<std::future<void>> threads;
    threads.reserve(8);
    for (unsigned seed = 0; seed < 8; ++seed)
      threads.push_back(std::async(std::launch::async, work, seed));
  }
  EXPECT_GT(succeeded, 20000);
}
