#include "suite.h"

CASE(two_modules) {
  CHECK(
      is_text(call(function_of(load("fixture_peer"), "add"), VALUES(text("a"), text("b"))), "ab"));
  CHECK(is_integer(call(function_of(load("fixture_plain"), "add"), VALUES(integer(1))), 2));
  CHECK(is_real(call(function_of(load("fixture_plain"), "sum"), VALUES(CALL("ramp", integer(4)))),
                6));
  CHECK(is_integer(CALL("add", integer(1), integer(2)), 3));
  CHECK(load("fixture").as.object == fixture().as.object);
}

CASE(missing_file) { CHECK(is_error(load("nowhere"), "not_found", "libnowhere" LIBRARY_SUFFIX)); }

CASE(not_a_module) {
  CHECK(is_error(load("fixture_no_module"), "runtime", "not a Ferrule module"));
  CHECK(is_error(GET(ferrule_module_load, ".", NULL), "runtime", "not a regular file"));
}

CASE(newer_abi) {
  CHECK(is_error(load("fixture_future"), "runtime",
                 "ABI version 99, but this runtime has version 2"));
}

CASE(missing_dependency) {
  CHECK(is_error(load("fixture_orphan"), "runtime",
                 "lacks a dependency: libfixture_absent" LIBRARY_SUFFIX));
}

CASE(stale_wrapper) {
  ferrule_object* module = fixture().as.object;
  MUST(ferrule_module_function, module, "echo_peak",
       "echo_peak(value: fixture.Peak) -> fixture.Peak where fixture.Peak{row: int64, height: "
       "float64}");
  CHECK(is_error(GET(ferrule_module_function, module, "add", "add(a: int32) -> int32"), "runtime",
                 "it has: add(a: int64, b: int64) -> int64"));
  CHECK(is_error(GET(ferrule_module_function, module, "subtract", NULL), "lookup", "'subtract'"));
}

static ferrule_status seven(void* context, const value* args, size_t count, value* result) {
  (void)context;
  (void)args;
  (void)count;
  *result = integer(7);
  return FERRULE_OK;
}

static void count_call(void* counter) { ++*(int*)counter; }

static value create_module(const char* signature, int* deleted) {
  const ferrule_implementation code = {sizeof code, seven, deleted, count_call};
  const ferrule_implementation* functions[] = {&code};
  return GET(ferrule_module_create, signature, functions, 1);
}

CASE(module_dropped) {
  int deleted = 0;
  const value module = create_module(
      "{\"format\":1,\"name\":\"m\",\"functions\":[{\"name\":\"f\",\"result\":\"int8\"}]}",
      &deleted);
  const value function = function_of(module, "f");
  ferrule_object_retain(function.as.object);
  release_all();
  CHECK(is_integer(call(function, NULL, 0), 7) && deleted == 0);
  ferrule_object_release(function.as.object);
  CHECK(deleted == 1);
}

CASE(bad_signature) {
  const char* cases[][2] = {
      {"{\"format\":1", "invalid JSON"},
      {"{\"format\":2,\"name\":\"m\"}", "this runtime reads 1"},
      {"{\"format\":1,\"name\":\"m\"}", "declares 0 functions, but implements 1"},
      {"{\"format\":1,\"name\":\"m\",\"functions\":[{\"name\":\"f\",\"result\":\"int\"}]}",
       "function 'f': unknown type 'int'"},
      {"{\"format\":1,\"name\":\"m\",\"functions\":[{\"name\":\"f\"},{\"name\":\"f\"}]}", "twice"},
      {"{\"format\":1,\"name\":\"m\",\"functions\":[{\"name\":\"f\",\"params\":[{\"name\":\"a\","
       "\"type\":\"int8\",\"default\":300}]}]}",
       "the default of 'a'"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    int deleted = 0;
    CHECK(is_error(create_module(cases[i][0], &deleted), "runtime", cases[i][1]) && deleted == 1);
  }
}

CASE(no_leaks) {
  const value sum = function_of(fixture(), "sum");
  const value wrong = text("x");
  const int64_t before = live_objects();
  for (int i = 0; i < 100000; ++i) {
    value error;
    CHECK(ferrule_function_call(sum.as.object, &wrong, 1, &error) == FERRULE_FAILED);
    ferrule_value_release(&error);
  }
  CHECK(live_objects() == before);
  CALL("ramp", integer(1));
  CHECK(live_objects() == before + 1);
}
