#include <atomic>
#include <future>
#include <thread>

#include "host.hpp"

TEST_F(Suite, derived_for_base) {
  const fr::Value ring = call("Ring", 2, 1);
  EXPECT_EQ(call<double>("area_of", ring), 9);
  EXPECT_EQ(call<double>("Circle.radius", ring), 2);
  EXPECT_EQ(call<double>("total_area", std::vector{ring, call("Circle", 1)}), 12);
  EXPECT_EQ(call<std::string>("classify", ring), "circle");
  EXPECT_FAILS(call("Ring.hole", call("Circle", 1)), "type", "self: fixture.Ring");
}

TEST_F(Suite, most_derived_class) {
  EXPECT_EQ(class_of(call("make_shape", "ring").handle()), "Ring");
  EXPECT_EQ(call<double>("Ring.hole", call("parse_shape", "ring")), 1);
  const fr::Value disc = call("make_shape", "disc");
  EXPECT_EQ(class_of(disc.handle()), "Circle");
  EXPECT_EQ(call<std::string>("Shape.name", disc), "disc");
  EXPECT_EQ(call("make_shape", "other").tag(), FERRULE_NONE);
  EXPECT_FAILS(call("parse_shape", "other"), "value", "fr::nullable()");
}

TEST_F(Suite, abstract_class) {
  EXPECT_FAILS(call("area_of", call("Shape")), "type", "'area' is abstract");
}

TEST_F(Suite, base_from_another_module) {
  const fr::Module peer = fr::load(fixture_path("fixture_peer"));
  const fr::Value scene = call("Scene");
  call("Scene.add", scene, peer["Triangle"](4));
  EXPECT_EQ(call<double>("Scene.total", scene), 8);
  EXPECT_EQ(peer["Triangle.side"](call("Scene.pop", scene)).as<double>(), 4);
}

TEST_F(Suite, host_subclass) {
  const HostObject::Method twice = [&](const auto& args) {
    return call("Shape.scale.base", args[0], 2 * args[1].template as<double>());
  };
  const auto square = HostObject::make(call("Shape"), {{"area", giving(4)}, {"scale", twice}});
  EXPECT_EQ(call<double>("area_of", square->instance), 4);
  EXPECT_EQ(call<std::string>("name_of", square->instance), "shape");
  call("scale_shape", square->instance, 3);
  call("Shape.scale", square->instance, 5);
  EXPECT_EQ(call<double>("Shape.size", square->instance), 60);
  EXPECT_FAILS(HostObject::make(call("Ring", 2, 1), {}), "type", "no trampoline");
  EXPECT_FAILS(HostObject::make(call("make_shape", "circle"), {}), "type", "a new object");
}

TEST_F(Suite, missing_override) {
  EXPECT_FAILS(HostObject::make(call("Shape"), {}), "type", "the abstract method 'area'");
  EXPECT_EQ(call<double>("area_of", HostObject::make(call("Circle", 1), {})->instance), 3);
}

TEST_F(Suite, override_error) {
  const fr::Error mine("mine", "refused");
  const auto square = HostObject::make(
      call("Shape"),
      {{"area", [&](const auto&) -> fr::Value { throw fr::Error(mine); }}, {"name", giving(1)}});
  const auto outcome = fr::try_call([&] { call("area_on_thread", square->instance); });
  EXPECT_EQ(outcome.error().value().handle(), mine.value().handle());
  EXPECT_FAILS(call("name_of", square->instance), "type", "expected string");
}

TEST_F(Suite, override_on_thread) {
  // The caller holds the guard for reading, on another thread.
  const HostObject::Method grow = [&](const auto& args) {
    call("Shape.size", args[0], 7);
    return call("Shape.size", args[0]);
  };
  EXPECT_EQ(
      call<double>("area_on_thread", HostObject::make(call("Shape"), {{"area", grow}})->instance),
      7);
}

TEST_F(Suite, deferred_error) {
  const fr::Error mine("mine", "refused");
  std::atomic<int> failures{2};
  const HostObject::Method area = [&](const auto&) {
    if (failures-- > 0) throw fr::Error(mine);
    return fr::Value::of(4.0);
  };
  const auto square = HostObject::make(call("Shape"), {{"area", area}});
  const fr::StopSource source;
  const std::array scenes{call("Scene"), call("Scene")};
  // The first keeper stands for what it keeps, and the second takes that one's guard too.
  for (const fr::Value& scene : scenes) call("Scene.watch", scene, square->instance);
  for (const fr::Value& scene : scenes) {
    auto outcome = fr::try_call([&] { call("Scene.wait_for", scene, 4, source.token()); });
    EXPECT_EQ(outcome.error().value().handle(), mine.value().handle());
  }
  EXPECT_EQ(failures, 0);
  EXPECT_FALSE(source.token().requested());
  call("Scene.wait_for", scenes[0], 4, source.token());
}

TEST_F(Suite, a_deferred_error_spares_other_calls) {
  const fr::Value idle = call("Scene");
  std::atomic<bool> began{false};
  const HostObject::Method area = [&](const auto&) {
    began = true;
    return fr::Value::of(1.0);
  };
  call("Scene.watch", idle, HostObject::make(call("Shape"), {{"area", area}})->instance);
  const fr::StopSource source;
  auto waiting =
      std::async(std::launch::async, [&] { call("Scene.wait_for", idle, 4, source.token()); });
  while (!began) std::this_thread::yield();

  const fr::Value scene = call("Scene");
  const HostObject::Method text = [](const auto&) { return fr::Value::of("four"); };
  const auto broken = HostObject::make(call("Shape"), {{"area", text}});
  call("Scene.watch", scene, broken->instance);
  EXPECT_FAILS(call("Scene.wait_for", scene, 4), "type", "expected float64");
  EXPECT_FAILS(call("Scene.total", scene), "type", "expected float64");
  EXPECT_FAILS(call("area_on_thread", broken->instance), "type", "expected float64");
  source.request();
  EXPECT_FAILS(waiting.get(), "cancelled", "wait_for");
}

TEST_F(Suite, adapted_override) {
  fr::Value kept;
  const HostObject::Method fill = [&](const auto& args) {
    kept = args[1];
    kept.as<fr::Array<float, 1>>()(1) = 5;
    return fr::Value();
  };
  EXPECT_EQ(call<double>("sample_sum",
                         HostObject::make(call("Circle", 2), {{"sample", fill}})->instance, 3),
            5);
  EXPECT_EQ(elements(kept.as<fr::NDArray>()), (std::vector<double>{0, 5, 0}));
  EXPECT_EQ(call<double>("sample_sum", call("Circle", 2), 3), 6);
}

TEST_F(Suite, host_object_lifetime) {
  for (const auto& [give, take] : {std::pair{"add", "pop"}, {"adopt", "disown"}, {"watch", ""}}) {
    fr::Value scene = call("Scene");
    auto square = HostObject::make(call("Shape"), {{"area", giving(4)}});
    const std::weak_ptr<HostObject> weak = square;
    call(std::string("Scene.") + give, scene, square->instance);
    square = nullptr;
    EXPECT_EQ(call<double>("Scene.total", scene), 4) << give;
    if (*take) {
      square = HostObject::of(call(std::string("Scene.") + take, scene));
      ASSERT_TRUE(square) << give;
      EXPECT_EQ(call<double>("area_of", call("Shape.share", square->instance)), 4);
      call(std::string("Scene.") + give, scene, std::exchange(square, nullptr)->instance);
    }
    EXPECT_FALSE(weak.expired()) << give;
    scene = {};
    EXPECT_TRUE(weak.expired()) << give;
  }
}

TEST_F(Suite, host_object_is_given_back_and_taken_again_at_once) {
  const auto square = HostObject::make(call("Shape"), {{"area", giving(4)}});
  const auto pass_around = [&] {
    const fr::Value scene = call("Scene");
    const fr::PackedFunc adopt = fixture["Scene.adopt"];
    const fr::PackedFunc disown = fixture["Scene.disown"];
    for (int i = 0; i < 10000; ++i) {
      if (fr::try_call(adopt, scene, square->instance)) disown(scene);
    }
  };
  std::future<void> others[3];
  for (auto& other : others) other = std::async(std::launch::async, pass_around);
  for (auto& other : others) other.get();
  EXPECT_EQ(call<double>("area_of", square->instance), 4);
}
