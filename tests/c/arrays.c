#include <stdio.h>

#include "suite.h"

static value flip(value array, int32_t axis) {
  return MUST(ferrule_array_slice, array.as.object, axis, INT64_MAX, INT64_MIN, -1);
}

static value grid(void) {
  return MUST(ferrule_array_reshape, CALL("ramp", integer(6)).as.object, SHAPE(2, 3));
}

static void count_call(void* counter) { ++*(int*)counter; }

CASE(array_is_shared) {
  float data[] = {1, 2, 3};
  int64_t size = 3;
  const DLTensor tensor = {data, {kDLCPU, 0}, 1, float32, &size, NULL, sizeof(float)};
  const value view = {FERRULE_ARRAY_VIEW, 0, {.tensor = &tensor}};
  CHECK(CALL("view_address", floats(data, SHAPE(3))).as.unsigned_integer == (uintptr_t)data);
  size = 2;
  CHECK(CALL("view_address", view).as.unsigned_integer == (uintptr_t)(data + 1));
  CHECK(is_error(CALL("keep", view), "type", "needs an owned array"));
}

CASE(array_result) {
  const DLTensor* ramp = tensor_of(CALL("ramp", integer(4)));
  CHECK(ramp->ndim == 1 && ramp->shape[0] == 4 && ((float*)ramp->data)[3] == 3);
  CHECK((uintptr_t)ramp->data % 64 == 0);
  CHECK(is_error(CALL("ramp", integer(-1)), "value", "negative"));
  CHECK(is_error(CALL("ramp", integer(INT64_MAX)), "value", "overflows"));
  CHECK(is_error(CALL("ramp", integer(INT64_MAX / 8)), "memory", "cannot allocate"));
}

CASE(array_written_in_place) {
  float data[] = {1, 2, 3, 4};
  CHECK(CALL("scale", floats(data, SHAPE(2, 2))).tag == FERRULE_NONE);
  CHECK(data[0] == 2 && data[3] == 8);
}

CASE(strided_array) {
  CHECK(has_elements(flip(grid(), 1), "[2.0,1.0,0.0,5.0,4.0,3.0]"));
  CHECK(is_real(CALL("sum", MUST(ferrule_array_select, grid().as.object, 1, -1)), 7));
  const value transposed = MUST(ferrule_array_transpose, grid().as.object, 0, NULL);
  CHECK(has_elements(transposed, "[0.0,3.0,1.0,4.0,2.0,5.0]"));
  CHECK(is_error(GET(ferrule_array_reshape, transposed.as.object, SHAPE(6)), "value", "copy it"));
  CHECK(is_error(GET(ferrule_array_view, grid().as.object, SHAPE(6), NULL, 1, 0), "index",
                 "outside"));
}

CASE(wrong_dtype) {
  const value integers = CALL("zeros", text("int64"), LIST(integer(2), integer(2)));
  CHECK(is_error(CALL("scale", integers), "type",
                 "scale: argument 'image': expected a writable float32 array of rank 2, got an "
                 "int64 array of shape (2, 2)"));
  CHECK(is_error(CALL("scale", LIST(LIST(real(1)))), "type", "got a list"));
}

CASE(wrong_rank) { CHECK(is_error(CALL("sum", grid()), "type", "rank 1")); }

CASE(named_extents) {
  CHECK(
      has_elements(CALL("matmul", grid(), MUST(ferrule_array_transpose, grid().as.object, 0, NULL)),
                   "[5.0,14.0,14.0,50.0]"));
  CHECK(is_error(CALL("matmul", grid(), grid()), "value", "k = 3 as in argument 'a'"));
  CHECK(is_error(CALL("first_of_three", CALL("ramp", integer(2))), "value", "shape (3)"));
}

CASE(contiguous_parameter) {
  float data[] = {3, 4, 0};
  const value dense = floats(data, SHAPE(2));
  const value misaligned = floats((float*)((uintptr_t)data + 1), SHAPE(2));
  CHECK(CALL("dense_address", dense).as.unsigned_integer == (uintptr_t)data);
  CHECK(is_real(CALL("norm", flip(dense, 0)), 5));
  CHECK(is_error(CALL("fill", flip(dense, 0), real(1)), "type", "strided"));
  CHECK(CALL("view_address", misaligned).as.unsigned_integer % sizeof(float) == 0);
  CHECK(is_error(CALL("fill", misaligned, real(1)), "type", "misaligned"));
}

CASE(read_only_array) {
  const value constant = CALL("constant_ramp", integer(4));
  DLManagedTensorVersioned* exported = NULL;
  DLManagedTensor* legacy = NULL;
  CHECK(is_real(CALL("sum", constant), 6));
  CHECK(is_error(CALL("fill", constant, real(1)), "type", "read-only"));
  CHECK(is_error(GET(ferrule_array_to_dlpack_legacy, constant.as.object, &legacy), "type",
                 "read-only"));
  MUST(ferrule_array_to_dlpack, flip(constant, 0).as.object, &exported);
  CHECK(exported->flags == DLPACK_FLAG_BITMASK_READ_ONLY && legacy == NULL);
  CHECK(is_error(CALL("fill", MUST(ferrule_array_from_dlpack, exported), real(1)), "type",
                 "read-only"));
  const value broadcast =
      MUST(ferrule_array_view, grid().as.object, SHAPE(2, 3), ((int64_t[]){0, 1}), 0, 0);
  CHECK(is_error(CALL("scale", broadcast), "type", "broadcast"));
}

CASE(every_dtype) {
  for (uint8_t code = kDLInt; code <= (uint8_t)kDLFloat4_e2m1fn; ++code) {
    const DLDataType dtype = {code,
                              code == kDLFloat4_e2m1fn   ? 4
                              : code >= kDLFloat6_e2m3fn ? 6
                              : code >= kDLBool          ? 8
                                                         : 64,
                              1};
    const value name = call(MUST(ferrule_function_lookup, "ferrule.dtype_name"),
                            VALUES(integer(code), integer(dtype.bits), integer(1)));
    DLManagedTensorVersioned* exported = NULL;
    MUST(ferrule_array_to_dlpack, CALL("zeros", name, LIST(integer(3))).as.object, &exported);
    const DLTensor* back = tensor_of(CALL("echo_array", MUST(ferrule_array_from_dlpack, exported)));
    CHECK(back->dtype.code == code && back->dtype.bits == dtype.bits && back->shape[0] == 3);
  }
  const value brain = CALL("zeros", text("bfloat16"), LIST(integer(1)));
  *(uint16_t*)tensor_of(brain)->data = 0x3FC0;
  CHECK(has_elements(brain, "[1.5]"));
}

static void count_legacy(DLManagedTensor* self) { count_call(self->manager_ctx); }
static void count_versioned(DLManagedTensorVersioned* self) { count_call(self->manager_ctx); }

CASE(dlpack_round_trip) {
  float data[] = {0, 1, 2, 3, 4, 5};
  int64_t shape[] = {2, 3};
  int deleted = 0;
  DLManagedTensor legacy = {
      {data, {kDLCPU, 0}, 2, float32, shape, NULL, 0}, &deleted, count_legacy};
  DLManagedTensorVersioned* exported = NULL;
  const value array = MUST(ferrule_array_from_dlpack_legacy, &legacy);
  CHECK(is_real(GET(ferrule_array_get, array.as.object, SHAPE(1, 2)), 5));
  MUST(ferrule_array_to_dlpack, array.as.object, &exported);
  release_all();
  CHECK(deleted == 0 && exported->dl_tensor.data == data && exported->version.minor == 3);
  exported->deleter(exported);
  CHECK(deleted == 1);

  DLManagedTensorVersioned future = {{2, 0}, &deleted, count_versioned, 0, legacy.dl_tensor};
  CHECK(is_error(GET(ferrule_array_from_dlpack, &future), "value", "version 2.0") && deleted == 2);
  shape[0] = -2;
  CHECK(is_error(GET(ferrule_array_from_dlpack_legacy, &legacy), "value", "negative") &&
        deleted == 3);
  shape[0] = 2;
  legacy.dl_tensor.strides = (int64_t[]){INT64_MAX, 1};
  CHECK(is_error(GET(ferrule_array_from_dlpack_legacy, &legacy), "value", "overflow") &&
        deleted == 4);
}

CASE(overlapping_assign) {
  const value ramp = CALL("ramp", integer(4));
  MUST(ferrule_array_assign, ramp.as.object, flip(ramp, 0).as.object);
  CHECK(has_elements(ramp, "[3.0,2.0,1.0,0.0]"));
  CHECK(is_error(GET(ferrule_array_assign, ramp.as.object, CALL("ramp", integer(3)).as.object),
                 "value", "(3)"));
}

CASE(string_array) {
  DLManagedTensorVersioned* exported = NULL;
  const value words = CALL("exclaim", LIST(text("a"), text("")));
  const value copy = MUST(ferrule_array_copy, flip(words, 0).as.object, NULL);
  const value replacement = text("b");
  MUST(ferrule_array_set, words.as.object, SHAPE(0), &replacement);
  CHECK(is_text(GET(ferrule_array_get, words.as.object, SHAPE(0)), "b"));
  CHECK(is_text(GET(ferrule_array_get, copy.as.object, SHAPE(1)), "a!"));
  CHECK(is_error(GET(ferrule_array_to_dlpack, words.as.object, &exported), "type", "string"));
}

CASE(device_array) {
  const value array = CALL("device_array", integer(4), integer(77));
  CHECK(is_json(CALL("device_info", CALL("echo_array", array)), "[4096,3,77]"));
  CHECK(is_error(CALL("sum", array), "type", "ext_dev:3"));
  CHECK(is_error(GET(ferrule_array_get, array.as.object, SHAPE(0)), "type", "ext_dev:3"));
  CHECK(is_error(CALL("device_info", grid()), "type", "on ext_dev"));
}

CASE(pinned_host_array) {
  float data[] = {1, 2};
  int64_t size = 2;
  const DLTensor tensor = {data, {kDLCUDAHost, 0}, 1, float32, &size, NULL, 0};
  const value array = MUST(ferrule_array_wrap, &tensor, 0, NULL, NULL, NULL);
  CHECK(is_real(CALL("sum", array), 3));
  CHECK(is_real(GET(ferrule_array_get, array.as.object, SHAPE(1)), 2));
}

CASE(kept_array) {
  float data[] = {1, 2};
  int64_t size = 2;
  int deleted = 0;
  const DLTensor tensor = {data, {kDLCPU, 0}, 1, float32, &size, NULL, 0};
  CALL("keep", MUST(ferrule_array_wrap, &tensor, 0, NULL, &deleted, count_call));
  release_all();
  CHECK(is_real(CALL0("kept_sum"), 3) && deleted == 0);
  CALL0("drop_kept_on_thread");
  CHECK(deleted == 1);
}

CASE(npy_round_trip) {
  const char* path = scratch_path("grid.npy");
  MUST(ferrule_array_save, flip(grid(), 1).as.object, path);
  CHECK(has_elements(MUST(ferrule_array_load, path, 0), "[2.0,1.0,0.0,5.0,4.0,3.0]"));
  CHECK(has_elements(MUST(ferrule_array_load, path, FERRULE_LOAD_MAPPED),
                     "[2.0,1.0,0.0,5.0,4.0,3.0]"));
  release_all(); /* Windows keeps a file for as long as it is mapped. */
  CHECK(remove(path) == 0);
  CHECK(is_error(GET(ferrule_array_load, path, 0), "not_found", "grid.npy"));
}
