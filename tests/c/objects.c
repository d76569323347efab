/* Inheritance, ownership and protocols, as a C caller reaches them. */
#include <ferrule/objects.h>

#include "suite.h"

#define BUILTIN(name, ...) call(MUST(ferrule_function_lookup, "ferrule." name), VALUES(__VA_ARGS__))

static value circle(double radius) { return CALL("Circle", real(radius)); }

static bool is_of(value object, const char* key) {
  return ferrule_object_type(object.as.object) == ferrule_module_type(fixture().as.object, key);
}

static bool is_same(value a, value b) {
  const ferrule_type type = ferrule_object_type(a.as.object);
  return ferrule_instance_data(a.as.object, type) == ferrule_instance_data(b.as.object, type);
}

static value function(ferrule_packed code, void* context) {
  return MUST(ferrule_function_create, code, context, NULL, NULL, NULL);
}

static void count_down(void* counter) { --*(int*)counter; }

/* The host's object: a count of the boxes that refer to it. */
static int boxes;

static ferrule_status hold(void* context, const value* args, size_t count, value* result) {
  int* object = ferrule_object_context(args[0].as.object, count_down);
  (void)context;
  (void)count;
  ++*object;
  return ferrule_instance_create(0, object, count_down, result);
}

/* Makes a new instance a host's object, with one override. */
static value derive(value instance, const char* method, value code) {
  const value type = integer(ferrule_object_type(instance.as.object));
  const value subclass = BUILTIN("subclass", type, function(hold, NULL), MAP(text(method), code));
  if (subclass.tag == FERRULE_ERROR) return subclass;
  boxes = 1;
  BUILTIN("attach", instance, subclass, MUST(ferrule_instance_create, 0, &boxes, count_down));
  return instance;
}

static ferrule_status four(void* context, const value* args, size_t count, value* result) {
  (void)args;
  (void)count;
  *result = real(4);
  return context ? ferrule_fail("mine", "refused", NULL, result) : FERRULE_OK;
}

/* The context is a function, and the argument that follows the callback's last. */
static ferrule_status pass_on(void* context, const value* args, size_t count, value* result) {
  value* next = context;
  const value pair[] = {args[count - 1], next[1]};
  ferrule_value_retain(pair, next + 2);
  return ferrule_function_call(next[0].as.object, pair, 2, result);
}

static ferrule_status fill(void* context, const value* args, size_t count, value* result) {
  (void)context;
  (void)result;
  *(float*)tensor_of(args[count - 1])->data = 5;
  return FERRULE_OK;
}

CASE(derived_for_base) {
  const value ring = CALL("Ring", real(2), real(1));
  CHECK(is_real(CALL("total_area", LIST(ring, circle(1))), 12));
  CHECK(is_error(CALL("Ring.hole", circle(1)), "type", "fixture.Ring"));
}

CASE(most_derived_class) { CHECK(is_of(CALL("make_shape", text("ring")), "fixture.Ring")); }

CASE(abstract_class) { CHECK(is_error(CALL("area_of", CALL0("Shape")), "type", "abstract")); }

CASE(base_from_another_module) {
  const value triangle = call(function_of(load("fixture_peer"), "Triangle"), VALUES(real(4)));
  CHECK(is_real(CALL("area_of", triangle), 8));
}

CASE(host_subclass) {
  const value mine = derive(circle(1), "area", function(four, NULL));
  CHECK(is_real(CALL("area_of", mine), 4) && is_real(CALL("Shape.area.base", mine), 3));
}

CASE(missing_override) {
  CHECK(is_error(derive(CALL0("Shape"), "name", function(four, NULL)), "type", "'area'"));
}

CASE(override_error) {
  const value mine = derive(circle(1), "area", function(four, &boxes));
  CHECK(is_error(CALL("area_of", mine), "mine", "refused"));
}

CASE(override_on_thread) {
  CHECK(is_real(CALL("area_on_thread", derive(circle(1), "area", function(four, NULL))), 4));
}

CASE(deferred_error) {
  const value scene = CALL0("Scene");
  CALL("Scene.watch", scene, derive(circle(1), "area", function(four, &boxes)));
  CHECK(is_error(CALL("Scene.wait_for", scene, real(4)), "mine", "refused"));
}

CASE(adapted_override) {
  const value mine = derive(circle(1), "sample", function(fill, NULL));
  CHECK(is_real(CALL("sample_sum", mine, integer(3)), 5));
}

CASE(host_object_lifetime) {
  const value scene = CALL0("Scene");
  CALL("Scene.add", scene, derive(circle(1), "area", function(four, NULL)));
  CHECK(boxes == 2);
  CALL("Scene.clear", scene);
  CHECK(boxes == 1);
}

CASE(shared_argument) {
  const value scene = CALL0("Scene");
  ferrule_object_retain(scene.as.object);
  CALL("Scene.add", scene, circle(1));
  release_all();
  CHECK(is_real(CALL("Scene.total", scene), 3));
  ferrule_object_release(scene.as.object);
}

CASE(unique_argument) {
  const value shape = circle(1);
  CHECK(CALL("Scene.adopt", CALL0("Scene"), shape).tag == FERRULE_NONE);
  CHECK(is_error(CALL("area_of", shape), "runtime", "moved"));
}

CASE(pointer_argument) {
  CHECK(is_text(CALL("name_of", none()), "nothing") &&
        is_text(CALL("name_of", circle(1)), "circle"));
}

CASE(kept_argument) {
  const value cursor = CALL("Cursor", CALL("Table", integer(100)));
  ferrule_object_retain(cursor.as.object);
  release_all();
  CHECK(is_integer(CALL("Cursor.sum", cursor), 100));
  ferrule_object_release(cursor.as.object);
}

CASE(borrowed_result) {
  const value scene = CALL0("Scene");
  const value layer = CALL("Scene.add_layer", scene);
  CHECK(is_integer(CALL("Style.level", layer), 0));
  CALL("Scene.add_layer", scene);
  CHECK(is_error(CALL("Style.level", layer), "runtime", "changed"));
}

CASE(live_member) {
  const value scene = CALL0("Scene");
  CALL("Style.level", CALL("Scene.style", scene), integer(5));
  CHECK(is_integer(CALL("Style.level", CALL("Scene.style", scene)), 5));
}

CASE(lent_argument) {
  value next[] = {function_of(fixture(), "Shape.scale"), real(2), none()};
  CHECK(is_real(CALL("lend_shape", function(pass_on, next)), 12));
  CHECK(is_error(CALL("area_of", next[2]), "runtime", "lent"));
  ferrule_value_release(next + 2);
}

CASE(object_equality) {
  const value shape = circle(1);
  CHECK(is_same(CALL("Shape.share", shape), shape) && !is_same(circle(1), shape));
}

CASE(protocols) {
  const value next = CALL("Series.__iter__", CALL("Series", LIST(integer(7))));
  CHECK(is_json(call(next, NULL, 0), "[7]") && is_json(call(next, NULL, 0), "[]"));
}

CASE(changed_while_iterating) {
  const value series = CALL("Series", LIST(integer(7)));
  const value next = CALL("Series.__iter__", series);
  CALL("Series.append", series, integer(8));
  CHECK(is_error(call(next, NULL, 0), "runtime", "changed"));
}

CASE(typed_exceptions) {
  const value error = CALL("fail_typed", text("syntax"));
  CHECK(is_error(error, "value", "a syntax fault"));
  CHECK(ferrule_object_type(ferrule_error_cause(error.as.object)) ==
        ferrule_module_type(fixture().as.object, "fixture.SyntaxFault"));
}

CASE(constants) {
  CHECK(is_integer(CALL0("max_layers"), 64) && is_text(CALL0("Series.unit"), "metre"));
}

CASE(native_size) {
  CALL("Series.resize", CALL("Series", LIST(integer(7))), integer(100));
  CHECK(is_integer(item(call(MUST(ferrule_function_lookup, "ferrule.live"), NULL, 0), 1), 800));
}

CASE(copied_object) {
  const value shape = circle(2);
  const value copy = CALL("Circle.__copy__", shape);
  CHECK(!is_same(copy, shape) && is_real(CALL("Circle.radius", copy), 2));
}

CASE(serialized_object) {
  const value data = BUILTIN("serialize", CALL("Series", LIST(integer(7))));
  CHECK(is_text(CALL("Series.__str__", BUILTIN("deserialize", data)), "7"));
}

CASE(serialized_hierarchy) {
  const value data = BUILTIN("serialize", CALL("AddRule", integer(5)));
  CHECK(CALL("Rule.apply", BUILTIN("deserialize", data), integer(1)).as.integer == 6);
}

CASE(object_misuse) {
  const ferrule_class methods = {sizeof methods, NULL, NULL, NULL, NULL};
  const ferrule_type shape = ferrule_module_type(fixture().as.object, "fixture.Shape");
  CHECK(is_error(GET(ferrule_class_define, shape, &methods), "type", "no class that is still"));
  CHECK(is_error(GET(ferrule_instance_refer, shape, NULL, 0), "value", "null"));
  CHECK(is_error(GET(ferrule_instance_refer, 0, &boxes, 0), "type", "no class"));
  CHECK(is_error(GET(ferrule_instance_take, NULL), "type", "null handle"));
  CHECK(is_error(GET(ferrule_instance_share, circle(1).as.object, NULL, 0, NULL), "value", "null"));
  CHECK(is_error(BUILTIN("attach", circle(1), none(), none()), "type", "a subclass"));
  CHECK(ferrule_instance_override(NULL, "area") == NULL);
  ferrule_instance_end(NULL);
}
