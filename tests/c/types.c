#include "suite.h"

CASE(optionals) {
  CHECK(CALL("echo_optional", none()).tag == FERRULE_NONE);
  CHECK(is_integer(CALL("echo_optional", integer(0)), 0));
  CHECK(is_integer(CALL0("optional_size"), -1));
  CHECK(is_integer(CALL("optional_size", CALL("ramp", integer(3))), 3));
}

CASE(lists) {
  CHECK(is_json(CALL("echo_list", LIST(integer(1), integer(2))), "[1,2]"));
  CHECK(is_json(CALL("echo_bools", LIST(boolean(true), boolean(false))), "[true,false]"));
  CHECK(is_json(CALL("echo_strings", MUST(ferrule_list_create, NULL, 0)), "[]"));
  CHECK(is_error(CALL("echo_list", LIST(integer(1), text("x"))), "type", "'value', item 1"));
  CHECK(is_real(CALL("sum", LIST(integer(1), real(2.5))), 3.5));
  CHECK(is_error(CALL("flatten", LIST(LIST(real(1)), real(2))), "value", "ragged"));
}

CASE(maps) {
  CHECK(is_json(CALL("echo_map", MAP(text("b"), integer(2), text("a"), real(1))),
                "[[\"a\",1.0],[\"b\",2.0]]"));
  CHECK(is_error(CALL("echo_map", MAP(text("a"), real(1), text("a"), real(2))), "value", "equal"));
  CHECK(is_error(GET(ferrule_map_create, VALUES(text("a"))), "value", "pairs"));
}

CASE(tuples) {
  const value tuple = CALL("echo_tuple", LIST(integer(1), text("x"), real(0.5)));
  CHECK(tuple.tag == FERRULE_TUPLE && is_json(tuple, "[1,\"x\",0.5]"));
  CHECK(is_error(CALL("echo_tuple", LIST(integer(1))), "type", "3 items"));
}

CASE(enums) {
  const value wrap = CALL("echo_border", integer(-5));
  CHECK(wrap.tag == FERRULE_ENUM && wrap.as.integer == -5);
  CHECK(wrap.extra == ferrule_module_type(fixture().as.object, "fixture.Border"));
  CHECK(is_json(CALL("echo_border", text("zero")), "\"zero\""));
  CHECK(is_error(CALL("echo_border", integer(9)), "value", "mirror = 1"));
  CHECK(is_error(CALL0("undeclared_border"), "value", "result"));
  CHECK(is_error(CALL("Image", integer(1), integer(1), wrap), "type", "fixture.Border"));
}

CASE(records) {
  const value peak = CALL("echo_peak", MAP(text("height"), real(0.5), text("row"), integer(2)));
  CHECK(peak.tag == FERRULE_RECORD && is_json(CALL("echo_peak", peak), "[2,0.5]"));
  CHECK(is_error(CALL("echo_peak", MAP(text("row"), integer(2))), "type", "'height' is missing"));
  CHECK(is_error(CALL("echo_peak", LIST(real(1), real(1))), "type", "field 'row'"));
  CHECK(is_error(CALL("tree_sum", peak), "type", "a record of fixture.Peak"));
}

CASE(nested_values) {
  const value row = LIST(integer(1), real(2), text("x"));
  CHECK(is_json(CALL("echo_nested", MAP(text("k"), LIST(none(), row))),
                "[[\"k\",[null,[1,2.0,\"x\"]]]]"));
  value nested = none();
  for (int depth = 0; depth < FERRULE_MAX_NESTING; ++depth) nested = LIST(nested);
  CHECK(is_error(GET(ferrule_list_create, &nested, 1), "value", "nested at most 64"));
}

CASE(overloads) {
  const value vector = CALL("ramp", integer(2));
  CHECK(is_text(CALL("which", vector), "float32 vector"));
  CHECK(is_text(CALL("which", MUST(ferrule_array_reshape, vector.as.object, SHAPE(1, 2))),
                "float32 matrix"));
  CHECK(is_text(CALL("which", LIST(real(0.1))), "float64 vector"));
  CHECK(is_text(CALL("which", vector, integer(1)), "two arguments"));
  CHECK(is_error(CALL("which", vector, integer(INT64_MAX)), "overflow", "'n'"));
  CHECK(is_error(CALL("which", text("x")), "type", "which(x: array<float64, 1>) -> string"));
}

CASE(class_members) {
  const value tracker = CALL("Tracker", integer(2));
  CALL("Tracker.push", tracker, CALL("ramp", integer(3)));
  CALL("Tracker.push", tracker, real(6));
  CHECK(is_real(CALL("Tracker.mean", tracker), 4));
  CALL("Tracker.window", tracker, integer(1));
  CALL("Tracker.absorb", tracker, tracker);
  CHECK(is_integer(CALL("Tracker.count", tracker), 5) && is_real(CALL("Tracker.mean", tracker), 6));
  CHECK(is_real(CALL("Tracker.mean", CALL("Tracker.of", LIST(real(1), real(2)))), 1.5));
  CHECK(is_error(CALL("Tracker", integer(0)), "value", "positive"));
  CHECK(is_error(CALL("Tracker.mean", CALL0("Probe")), "type", "an instance of fixture.Probe"));
}

CASE(object_across_modules) {
  const value peer = load("fixture_peer");
  const value tracker = call(function_of(peer, "new_tracker"), VALUES(integer(3)));
  call(function_of(peer, "push_twice"), VALUES(tracker, real(1)));
  CHECK(is_integer(CALL("tracker_count", tracker), 2));
  CHECK(ferrule_object_type(tracker.as.object) ==
        ferrule_module_type(fixture().as.object, "fixture.Tracker"));
}

CASE(array_subclass) {
  const value image = CALL("Image", integer(2), integer(2), text("bgr"));
  CALL("Image.paint", image, integer(2));
  CHECK(is_integer(CALL("pixel_sum", image), 24));
  CHECK(is_json(CALL("Image.space", CALL("echo_image", CALL("echo_array", image))), "\"bgr\""));
  CHECK(is_error(CALL("echo_image", MUST(ferrule_array_copy, image.as.object, NULL)), "type",
                 "vision.Image"));
  const value signal =
      call(function_of(load("fixture_peer"), "Signal"), VALUES(integer(2), integer(8000)));
  CHECK(is_real(CALL("sum", signal), 0));
  CHECK(is_error(CALL("echo_image", signal), "type", "audio.Signal"));
}

CASE(array_subclass_clash) {
  fixture();
  CHECK(is_error(load("fixture_clash"), "runtime", "'vision.Image', which module 'fixture'"));
}
