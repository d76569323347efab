#include "host.hpp"

using Items = std::vector<std::int64_t>;

TEST_F(Suite, protocols) {
  const fr::Value series = call("Series", Items{1, 2});
  auto items = call<fr::Stream<std::int64_t>>("Series.__iter__", series);
  EXPECT_EQ(items.next(), 1);
  EXPECT_EQ(items.next(), 2);
  EXPECT_EQ(items.next(), std::nullopt);
  EXPECT_EQ(items.next(), std::nullopt);
  EXPECT_EQ(call<int>("Series.__len__", call("Series.__add__", series, series)), 4);
}

TEST_F(Suite, changed_while_iterating) {
  const fr::Value scene = call("Scene");
  call("Scene.add_layer", scene);
  call("Scene.add_layer", scene);
  auto layers = call<fr::Stream<fr::Value>>("Scene.layers", scene);
  const fr::Value first = layers.next().value();
  call("Style.level", first, 1);
  call("Style.level", layers.next().value(), 2);
  EXPECT_EQ(call<int>("Style.level", first), 1);
  call("Scene.add_layer", scene);
  EXPECT_FAILS(layers.next(), "runtime", "has changed since");
  EXPECT_FAILS(call("Style.level", first), "runtime", "has changed since");
}

TEST_F(Suite, typed_exceptions) {
  const auto thrown = [&](const char* kind) {
    const fr::Error error = fr::try_call([&] { call("fail_typed", kind); }).error();
    return class_of(ferrule_error_cause(error.value().handle())) + " " + std::string(error.kind());
  };
  EXPECT_EQ(thrown("parse"), "ParseError value");
  EXPECT_EQ(thrown("syntax"), "SyntaxFault value");
  EXPECT_EQ(thrown("bracket"), "SyntaxFault value");
  EXPECT_EQ(thrown("device"), "DeviceFault runtime");
}

TEST_F(Suite, constants) {
  EXPECT_EQ(call<int>("max_layers"), 64);
  EXPECT_EQ(call<std::string>("Series.unit"), "metre");
  call("Series.precision", 5);
  EXPECT_EQ(call<int>("Series.precision"), 5);
}

TEST_F(Suite, native_size) {
  const fr::Value series = call("Series", Items{1, 2});
  EXPECT_EQ(fr::live().bytes, 16);
  call("Series.resize", series, 1000);
  EXPECT_EQ(fr::live().bytes, 8000);
  call("Series.resize", series, fr::arg("count") = 1U);
  EXPECT_EQ(fr::live().bytes, 8);
}

TEST_F(Suite, copied_object) {
  const fr::Value circle = call("Circle", 1);
  call("Shape.scale", call("Circle.__copy__", circle), 2);
  EXPECT_EQ(call<double>("Circle.radius", circle), 1);
  EXPECT_FAILS(call("Circle.__copy__", call("Ring", 2, 1)), "type", "derives from");
  EXPECT_FAILS(call("Circle.__copy__", HostObject::make(call("Circle", 1), {})->instance), "type",
               "derives from");
}

TEST_F(Suite, serialized_object) {
  const auto data = fr::serialize(std::vector{call("Series", Items{1, 2})});
  EXPECT_EQ(data(8), 2);
  EXPECT_EQ(call<std::string>("Series.__str__", fr::deserialize(data)[0]), "1 2");
  EXPECT_FAILS(fr::serialize(call("Circle", 1)), "type", "no .serial()");
}

TEST_F(Suite, serialized_hierarchy) {
  const auto data = fr::serialize(std::vector{call("AddRule", 5), call("NextRule")});
  const fr::Value rules = fr::deserialize(data);
  EXPECT_EQ(call<std::int64_t>("Rule.apply", rules[0], 1), 6);
  EXPECT_EQ(call<std::int64_t>("Rule.apply", rules[1], 1), 2);
}
