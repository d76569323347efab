#include "suite.h"

static const DLDataType float64 = {kDLFloat, 64, 1};

static value tagged(value list, int32_t tag, uint32_t extra) {
  list.tag = tag;
  list.extra = extra;
  return list;
}

static value seconds(double count) { return tagged(real(count), FERRULE_DURATION, 0); }

static value doubles(double* data, int32_t rank, int64_t* shape, int64_t* strides) {
  const DLTensor tensor = {data, {kDLCPU, 0}, rank, float64, shape, strides, 0};
  return MUST(ferrule_array_wrap, &tensor, 0, NULL, NULL, NULL);
}

CASE(converted_type) {
  CHECK(is_json(CALL0("echo_rgb"), "[255,128,0]"));
  CHECK(is_error(CALL("echo_rgb", LIST(integer(1))), "value", "a list of 3, got a list of 1"));
  CHECK(is_error(CALL("echo_even", integer(3)), "value", "echo_even: argument 'value': 3 is odd"));
  CHECK(has_elements(CALL0("echo_vector3"), "[0.0,0.0,1.0]"));
}

CASE(standard_containers) {
  const value set = CALL("echo_set", LIST(integer(2), integer(1), integer(2)));
  CHECK(set.tag == FERRULE_SET && is_json(set, "[1,2]"));
  CHECK(CALL("echo_list", set).tag == FERRULE_LIST);
  CHECK(is_json(CALL("echo_deque", LIST(text("a"))), "[\"a\"]"));
  CHECK(is_text(CALL("echo_c_string", sized(FERRULE_STRING_VIEW, "abc", 2)), "ab"));
  CHECK(is_error(CALL0("null_c_string"), "value", "null_c_string: result: a null pointer"));
}

CASE(complex_numbers) {
  const value number = CALL("echo_complex", LIST(real(1), integer(-2)));
  CHECK(number.tag == FERRULE_COMPLEX && is_json(CALL("echo_complex", number), "[1.0,-2.0]"));
  CHECK(is_error(CALL("echo_doubles", number), "type", "got a complex number"));
  CHECK(is_error(CALL("echo_complex", tagged(LIST(real(1)), FERRULE_COMPLEX, 0)), "type",
                 "malformed"));
}

CASE(durations) {
  const value time = CALL("echo_milliseconds", seconds(0.007));
  CHECK(time.tag == FERRULE_DURATION && time.as.real == 0.007);
  CHECK(is_error(CALL("echo_milliseconds", seconds(0.0075)), "value", "1/1000 s"));
  CHECK(is_error(CALL("echo_doubles", LIST(time)), "type", "a duration of 0.007 s"));
}

CASE(variants) {
  const value word = CALL("echo_setting", text("x"));
  CHECK(word.tag == FERRULE_VARIANT && word.extra == 4 && is_text(item(word, 0), "x"));
  CHECK(is_integer(CALL("width_index", tagged(LIST(integer(1)), FERRULE_VARIANT, 1)), 1));
  CHECK(is_error(CALL("width_index", tagged(LIST(integer(1)), FERRULE_VARIANT, 4)), "type",
                 "no alternative 4"));
}

CASE(flags) {
  const value mode = CALL("echo_mode", text("read | execute"));
  CHECK(mode.tag == FERRULE_ENUM && mode.as.integer == 9);
  CHECK(is_json(mode, "[\"read\",\"execute\"]"));
  CHECK(is_error(CALL("echo_mode", integer(5)), "value", "bit 2 (4) of 5"));
}

CASE(options) {
  const value limits = CALL("echo_limits", MAP(text("timeout"), integer(2)));
  CHECK(limits.tag == FERRULE_OPTIONS);
  CHECK(is_json(CALL("echo_limits", limits), "[[\"depth\",4],[\"timeout\",2.0]]"));
  CHECK(is_error(CALL("echo_limits", MAP(text("deep"), integer(2))), "type", "no option 'deep'"));
  CHECK(is_error(CALL("echo_config", limits), "type", "options of fixture.Limits"));
}

CASE(number_lists) {
  const double numbers[] = {1, 2.5};
  const value list = CALL("echo_floats", MUST(ferrule_list_pack, float64, numbers, 2));
  DLDataType dtype = float64;
  size_t count = 0;
  const float* block = ferrule_list_block(list.as.object, &dtype, &count);
  CHECK(block && dtype.bits == 32 && count == 2 && block[1] == 2.5F);
  CHECK(list.tag == FERRULE_LIST && is_real(item(list, 1), 2.5));
  CHECK(!ferrule_list_block(LIST(real(1)).as.object, NULL, NULL));
  CHECK(is_error(CALL("echo_list", list), "type", "item 0"));
  CHECK(is_error(GET(ferrule_list_pack, (DLDataType){kDLBool, 8, 1}, NULL, 1), "type", "bool"));
  CHECK(is_error(GET(ferrule_list_pack, float64, NULL, SIZE_MAX / 8), "memory", ""));
}

CASE(array_for_list) {
  double numbers[] = {1, 2, 3, 4};
  const value matrix = doubles(numbers, SHAPE(2, 2), NULL);
  CHECK(is_json(CALL("echo_rows", matrix), "[[1.0,2.0],[3.0,4.0]]"));
  value view = {FERRULE_ARRAY_VIEW, 0, {0}};
  view.as.tensor = tensor_of(doubles(numbers, SHAPE(4), NULL));
  CHECK(is_json(CALL("echo_doubles", view), "[1.0,2.0,3.0,4.0]"));
  CHECK(is_error(CALL("echo_triple", view), "value", "a list of 3"));
  CHECK(is_error(CALL("echo_doubles", matrix), "type", "item 0"));
}

CASE(column_major_array) {
  double numbers[8] = {0};
  CALL("number_columns", doubles(numbers, SHAPE(3, 2), (int64_t[]){1, 4}));
  CHECK(numbers[2] == 2 && numbers[3] == 0 && numbers[4] == 3);
  const value rows = doubles(numbers, SHAPE(3, 2), NULL);
  CHECK(is_json(CALL("column_sums", rows), "[5.0,5.0]"));
  CHECK(is_error(CALL("number_columns", rows), "type", "column-major"));
}

static ferrule_status until_third(void* context, const value* args, size_t count, value* result) {
  (void)context;
  *result = count == 2 ? boolean(args[0].as.integer < 3) : none();
  return FERRULE_OK;
}

CASE(named_callback) {
  const value listener = MUST(ferrule_function_create, until_third, NULL, NULL, NULL, NULL);
  CHECK(is_integer(CALL("train", integer(9), listener), 3));
  const value signature = MUST(ferrule_object_signature, function_of(fixture(), "train").as.object);
  CHECK(strstr(ferrule_value_data(&signature, NULL), "\"names\":[\"step\",\"loss\"]"));
}

CASE(paths) { CHECK(is_text(CALL("file_name", text("a/\xC3\xA9.txt")), "\xC3\xA9.txt")); }

CASE(grown_function) {
  const char* earlier = "sum_to(count: int64) -> int64";
  const value sum_to = MUST(ferrule_module_function, fixture().as.object, "sum_to", earlier);
  CHECK(is_integer(call(sum_to, VALUES(integer(4))), 6));
  CHECK(is_error(GET(ferrule_module_function, fixture().as.object, "sum_to", "sum_to() -> int64"),
                 "runtime", "does not match"));
}
