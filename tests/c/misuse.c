/* Every function, given a null handle, one of the wrong kind, or no result slot. */
#include "suite.h"

#define REFUSED(...) CHECK(GET(__VA_ARGS__).tag == FERRULE_ERROR)

static void count_call(void* counter) { ++*(int*)counter; }

static void check_handle(ferrule_object* bad) {
  ferrule_object* array = CALL("ramp", integer(1)).as.object;
  const ferrule_type image = ferrule_module_type(fixture().as.object, "vision.Image");
  const value one = integer(1);
  ferrule_function_info function_info = {sizeof function_info, 0, 0};
  ferrule_array_info array_info = {sizeof array_info, 0, NULL, NULL, 0, 0};
  DLManagedTensorVersioned* versioned = NULL;
  DLManagedTensor* legacy = NULL;
  int deleted = 0;

  REFUSED(ferrule_function_call, bad, NULL, 0);
  REFUSED(ferrule_function_call_named, bad, NULL, 0, NULL, 0);
  REFUSED(ferrule_module_function, bad, "add", NULL);
  REFUSED(ferrule_object_signature, bad);
  REFUSED(ferrule_array_extend, bad, image, &deleted, count_call);
  REFUSED(ferrule_array_to_dlpack, bad, &versioned);
  REFUSED(ferrule_array_to_dlpack_legacy, bad, &legacy);
  REFUSED(ferrule_array_view, bad, 0, NULL, NULL, 0, 0);
  REFUSED(ferrule_array_slice, bad, 0, 0, 1, 1);
  REFUSED(ferrule_array_select, bad, 0, 0);
  REFUSED(ferrule_array_reshape, bad, 0, NULL);
  REFUSED(ferrule_array_transpose, bad, 0, NULL);
  REFUSED(ferrule_array_copy, bad, NULL);
  REFUSED(ferrule_array_assign, bad, array);
  REFUSED(ferrule_array_assign, array, bad);
  REFUSED(ferrule_array_get, bad, 0, NULL);
  REFUSED(ferrule_array_set, bad, 0, NULL, &one);
  REFUSED(ferrule_array_save, bad, scratch_path("never.npy"));
  CHECK(deleted == 1 && !versioned && !legacy);

  CHECK(!ferrule_object_context(bad, count_call) && !ferrule_object_type(bad));
  CHECK(!ferrule_object_items(bad, NULL) && !ferrule_instance_data(bad, 0));
  CHECK(!ferrule_error_kind(bad) && !ferrule_error_message(bad) && !ferrule_error_cause(bad));
  CHECK(!ferrule_function_describe(bad, &function_info) && !ferrule_module_type(bad, "x"));
  CHECK(!ferrule_array_tensor(bad) && !ferrule_array_describe(bad, &array_info));

  for (int32_t tag = FERRULE_ARRAY; tag <= FERRULE_ERROR + 1; ++tag) {
    const value forged = {tag, 0, {.object = bad}};
    REFUSED(ferrule_list_create, &forged, 1);
    CHECK(is_error(CALL("sum", forged), "type", "malformed"));
    CHECK(is_error(CALL("which", forged), "type", "malformed"));
    CHECK(is_error(CALL("echo_any", forged), "type", "malformed"));
  }
}

CASE(null_handle) {
  check_handle(NULL);
  ferrule_object_retain(NULL);
  ferrule_object_release(NULL);
  ferrule_value_release(NULL);
}

CASE(wrong_kind_of_handle) {
  ferrule_object* string = MUST(ferrule_string_create, "x", 1).as.object;
  check_handle(string);
  REFUSED(ferrule_function_register, "name", string);
  REFUSED(ferrule_module_load, fixture_path("fixture"), string);
}

CASE(null_pointer) {
  ferrule_object* array = CALL("ramp", integer(1)).as.object;
  ferrule_object* add = function_of(fixture(), "add").as.object;
  int deleted = 0;
  REFUSED(ferrule_value_retain, NULL);
  REFUSED(ferrule_string_create, NULL, 1);
  REFUSED(ferrule_bytes_create, NULL, 1);
  REFUSED(ferrule_list_create, NULL, 1);
  REFUSED(ferrule_function_call, add, NULL, 2);
  REFUSED(ferrule_function_call_named, add, VALUES(integer(1), integer(2)), NULL, 1);
  REFUSED(ferrule_function_lookup, NULL);
  REFUSED(ferrule_function_register, NULL, add);
  REFUSED(ferrule_module_load, NULL, NULL);
  REFUSED(ferrule_module_create, NULL, NULL, 1);
  REFUSED(ferrule_array_create, float32, 1, NULL, 0);
  REFUSED(ferrule_array_from_dlpack, NULL);
  REFUSED(ferrule_array_from_dlpack_legacy, NULL);
  REFUSED(ferrule_array_to_dlpack, array, NULL);
  REFUSED(ferrule_array_get, array, 1, NULL);
  REFUSED(ferrule_array_set, array, SHAPE(0), NULL);
  REFUSED(ferrule_array_load, NULL, 0);
  REFUSED(ferrule_array_save, array, NULL);
  REFUSED(ferrule_function_create, NULL, &deleted, count_call, NULL, NULL);
  REFUSED(ferrule_array_wrap, NULL, 0, NULL, &deleted, count_call);
  REFUSED(ferrule_instance_create, UINT32_MAX, &deleted, count_call);
  CHECK(ferrule_instance_create(0, &deleted, count_call, NULL) == FERRULE_FAILED && deleted == 4);
  CHECK(ferrule_function_call(add, VALUES(integer(1), integer(2)), NULL) == FERRULE_FAILED);
  CHECK(!ferrule_value_data(NULL, NULL));
}

CASE(limits) {
  static const value many[FERRULE_MAX_ARGUMENTS + 1];
  int64_t ones[FERRULE_MAX_RANK + 1];
  for (size_t i = 0; i <= FERRULE_MAX_RANK; ++i) ones[i] = 1;
  MUST(ferrule_array_create, float32, FERRULE_MAX_RANK, ones, 0);
  CHECK(is_error(GET(ferrule_array_create, float32, FERRULE_MAX_RANK + 1, ones, 0), "value",
                 "0 to 64"));
  CHECK(is_error(call(function_of(fixture(), "add"), many, FERRULE_MAX_ARGUMENTS + 1), "type",
                 "1024"));
}

CASE(long_chain_is_freed) {
  value error = none();
  for (int i = 0; i < 200000; ++i) {
    value cause = error;
    ferrule_fail("runtime", "", cause.as.object, &error);
    ferrule_value_release(&cause);
  }
  CHECK(live_objects() == 200000);
  ferrule_value_release(&error);
}
