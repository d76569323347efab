#include "suite.h"

/* It comes first, so that the library's exception is the first in the process. */
CASE(dependency_exception) {
  CHECK(is_error(CALL("dependency_throw", text("invalid_argument")), "value", "invalid_argument"));
  CHECK(is_error(CALL("dependency_throw", text("out_of_range")), "index", "out_of_range"));
  CHECK(is_error(CALL("dependency_throw", text("its own")), "runtime", "its own"));
  CHECK(is_integer(CALL0("dependency_code"), 7));
}

CASE(add) { CHECK(is_integer(CALL("add", integer(40), integer(2)), 42)); }

CASE(integer_limits) {
  CHECK(is_integer(CALL("echo_int8", integer(-128)), -128));
  CHECK(is_integer(CALL("echo_uint32", unsigned_integer(UINT32_MAX)), UINT32_MAX));
  CHECK(is_integer(CALL("echo_int64", integer(INT64_MIN)), INT64_MIN));
  CHECK(is_json(CALL("echo_uint64", unsigned_integer(UINT64_MAX)), "18446744073709551615"));
  CHECK(CALL("echo_uint64", integer(1)).tag == FERRULE_UINT);
}

CASE(integer_out_of_range) {
  CHECK(is_error(CALL("echo_int32", integer(4294967301)), "overflow", "argument 'value'"));
  CHECK(
      is_error(CALL("echo_uint8", integer(-1)), "overflow", "expected uint8, got the integer -1"));
  CHECK(is_error(CALL("echo_uint64", integer(-1)), "overflow", "uint64"));
  CHECK(is_error(CALL("echo_int64", unsigned_integer(UINT64_MAX)), "overflow", "int64"));
}

CASE(floats_round_trip) {
  CHECK(is_real(CALL("echo_float64", real(0.1)), 0.1));
  CHECK(is_real(CALL("echo_float32", real(0.1)), 0.1f));
  CHECK(is_real(CALL("echo_float32", real(-INFINITY)), -INFINITY));
  CHECK(is_json(CALL("echo_float32", real(NAN)), "\"nan\""));
  CHECK(is_real(CALL("echo_float32", integer(16777216)), 16777216));
  CHECK(is_error(CALL("echo_float32", integer(16777217)), "overflow", "exactly"));
  CHECK(is_error(CALL("echo_float32", real(1e39)), "overflow", "out of range"));
}

CASE(strings_round_trip) {
  CHECK(is_text(CALL("echo_string", text("")), ""));
  CHECK(is_text(CALL("echo_string", sized(FERRULE_STRING_VIEW, NULL, 0)), ""));
  CHECK(is_text(CALL("echo_string", text("caf\xC3\xA9 \xF0\x9F\x98\x80")),
                "caf\xC3\xA9 \xF0\x9F\x98\x80"));
  CHECK(is_json(CALL("echo_string", MUST(ferrule_string_create, "a\0b", 3)), "\"a\\u0000b\""));
}

CASE(invalid_utf8) {
  const char* invalid[] = {
      "\xFF", "\x80", "\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "12345678\xE2\x82"};
  for (size_t i = 0; i < sizeof invalid / sizeof *invalid; ++i) {
    const value bytes = sized(FERRULE_BYTES_VIEW, invalid[i], (uint32_t)strlen(invalid[i]));
    CHECK(is_error(CALL("byte_count", text(invalid[i])), "value", "UTF-8"));
    CHECK(is_error(CALL("decode", bytes), "value", "UTF-8"));
  }
  CHECK(is_error(GET(ferrule_fail, "value", "a\xFF", NULL), "value", "a\xEF\xBF\xBD"));
}

CASE(bytes_round_trip) {
  CHECK(is_json(CALL("echo_bytes", sized(FERRULE_BYTES_VIEW, "\0\xFF", 2)), "[0,255]"));
  CHECK(is_integer(CALL("last_byte", sized(FERRULE_BYTES_VIEW, "\1\7", 2)), 7));
}

CASE(wrong_count) {
  CHECK(is_error(CALL("add", integer(1)), "type", "add: argument 'b' is missing"));
  CHECK(is_error(CALL("add", integer(1), integer(2), integer(3)), "type", "at most 2 arguments"));
}

CASE(wrong_type) {
  CHECK(is_error(CALL("add", integer(1), real(2)), "type",
                 "add: argument 'b': expected int64, got the float 2.0"));
  CHECK(is_error(CALL("echo_bool", integer(1)), "type", "expected bool"));
  CHECK(is_error(CALL("echo_string", none()), "type", "expected string, got none"));
}

CASE(defaults) {
  CHECK(is_text(CALL("greet", text("C")), "Hello, C!"));
  CHECK(is_real(CALL("clamp", real(1e300)), 1e300));
  CHECK(is_real(CALL0("weigh"), 3));
}

static value greet_named(const value* args, size_t count, value name) {
  return GET(ferrule_function_call_named, function_of(fixture(), "greet").as.object, args, count,
             &name, 1);
}

CASE(named_arguments) {
  CHECK(is_text(greet_named(VALUES(text("C"), text("Hi")), text("greeting")), "Hi, C!"));
  CHECK(is_error(greet_named(VALUES(text("C"), text("Hi")), text("name")), "type", "twice"));
  CHECK(is_error(greet_named(VALUES(text("C")), text("nom")), "type", "(name, times, greeting)"));
}

CASE(error_kinds) {
  CHECK(is_error(CALL("fail", text("invalid_argument")), FERRULE_KIND_VALUE, "bad argument"));
  CHECK(is_error(CALL("fail", text("out_of_range")), FERRULE_KIND_INDEX, "bad index"));
  CHECK(is_error(CALL("fail", text("bad_alloc")), FERRULE_KIND_MEMORY, "memory"));
  CHECK(is_error(CALL("fail", text("custom")), "custom", "our own"));
  CHECK(is_error(CALL("fail", text("boom")), FERRULE_KIND_RUNTIME, "boom"));
}

CASE(foreign_exception) {
  CHECK(is_error(CALL("fail", text("integer")), "runtime", "no std::exception"));
}
