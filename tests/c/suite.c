#include "suite.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { kMaxCases = 256, kMaxValues = 4096, kMaxPath = 4096 };

static struct {
  const char* name;
  void (*body)(void);
} cases[kMaxCases];
static size_t case_count;
static jmp_buf case_end;
static value held[kMaxValues];
static size_t held_count;
static char scratch[] = "ferrule-c-XXXXXX";

value slot;
const DLDataType float32 = {kDLFloat, 32, 1};

void add_case(const char* name, void (*body)(void)) {
  if (case_count == kMaxCases) abort();
  cases[case_count].name = name;
  cases[case_count++].body = body;
}

void fail_case(const char* file, int line, const char* what) {
  printf("%s:%d: %s\n", file, line, what);
  longjmp(case_end, 1);
}

value settle(ferrule_status status) {
  CHECK(held_count < kMaxValues);
  held[held_count++] = slot;
  CHECK((status == FERRULE_FAILED) == (slot.tag == FERRULE_ERROR));
  return slot;
}

value succeeded(value result, const char* file, int line) {
  if (result.tag == FERRULE_ERROR) fail_case(file, line, ferrule_error_message(result.as.object));
  return result;
}

void release_all(void) {
  while (held_count > 0) ferrule_value_release(&held[--held_count]);
}

const char* fixture_path(const char* name) {
  static char path[kMaxPath];
  const char* folder = getenv("FERRULE_FIXTURES");
  CHECK(folder != NULL);
  snprintf(path, sizeof path, "%s/lib%s" LIBRARY_SUFFIX, folder, name);
  return path;
}

const char* scratch_path(const char* name) {
  static char path[kMaxPath];
  snprintf(path, sizeof path, "%s/%s", scratch, name);
  return path;
}

value load(const char* name) { return GET(ferrule_module_load, fixture_path(name), NULL); }

value fixture(void) { return succeeded(load("fixture"), __FILE__, __LINE__); }

value function_of(value module, const char* name) {
  return MUST(ferrule_module_function, module.as.object, name, NULL);
}

value call(value function, const value* args, size_t count) {
  return GET(ferrule_function_call, function.as.object, args, count);
}

int64_t live_objects(void) {
  value counts;
  CHECK(ferrule_function_call(MUST(ferrule_function_lookup, "ferrule.live").as.object, NULL, 0,
                              &counts) == FERRULE_OK);
  const int64_t objects = item(counts, 0).as.integer;
  ferrule_value_release(&counts);
  return objects;
}

value none(void) { return (value){FERRULE_NONE, 0, {0}}; }
value boolean(bool flag) { return (value){FERRULE_BOOL, 0, {flag}}; }
value integer(int64_t number) { return (value){FERRULE_INT, 0, {number}}; }
value unsigned_integer(uint64_t number) {
  return (value){FERRULE_UINT, 0, {.unsigned_integer = number}};
}
value real(double number) { return (value){FERRULE_FLOAT, 0, {.real = number}}; }
value sized(int32_t tag, const char* data, uint32_t size) {
  return (value){tag, size, {.data = data}};
}
value text(const char* characters) {
  return sized(FERRULE_STRING_VIEW, characters, (uint32_t)strlen(characters));
}

size_t item_count(value list) {
  size_t count = 0;
  CHECK(list.tag >= FERRULE_FIRST_OBJECT && ferrule_object_items(list.as.object, &count));
  return count;
}

value item(value list, size_t index) {
  CHECK(index < item_count(list));
  return ferrule_object_items(list.as.object, NULL)[index];
}

value floats(float* data, int32_t rank, const int64_t* shape) {
  const DLTensor tensor = {data, {kDLCPU, 0}, rank, float32, (int64_t*)shape, NULL, 0};
  return MUST(ferrule_array_wrap, &tensor, FERRULE_ARRAY_BORROWED, NULL, NULL, NULL);
}

const DLTensor* tensor_of(value array) {
  CHECK(array.tag == FERRULE_ARRAY);
  return ferrule_array_tensor(array.as.object);
}

static bool explain(bool matched, value found) {
  if (!matched && found.tag == FERRULE_ERROR) {
    printf("got %s: %s\n", ferrule_error_kind(found.as.object),
           ferrule_error_message(found.as.object));
  }
  return matched;
}

bool is_integer(value found, int64_t wanted) {
  return explain(found.tag == FERRULE_INT && found.as.integer == wanted, found);
}

bool is_real(value found, double wanted) {
  return explain(found.tag == FERRULE_FLOAT && found.as.real == wanted, found);
}

bool is_text(value found, const char* wanted) {
  size_t size = 0;
  const char* data = ferrule_value_data(&found, &size);
  if (found.tag != FERRULE_STRING) return explain(false, found);
  if (size == strlen(wanted) && memcmp(data, wanted, size) == 0) return true;
  printf("got %s\n", data);
  return false;
}

bool is_error(value found, const char* kind, const char* part) {
  return explain(found.tag == FERRULE_ERROR &&
                     strcmp(ferrule_error_kind(found.as.object), kind) == 0 &&
                     strstr(ferrule_error_message(found.as.object), part) != NULL,
                 found);
}

bool is_json(value found, const char* wanted) {
  return explain(found.tag != FERRULE_ERROR, found) &&
         is_text(call(MUST(ferrule_function_lookup, "ferrule.literal"), &found, 1), wanted);
}

bool has_elements(value array, const char* wanted) {
  return is_json(CALL("flatten", array), wanted);
}

static bool run_case(size_t index) {
  if (setjmp(case_end) != 0) {
    release_all();
    printf("FAILED %s\n", cases[index].name);
    return false;
  }
  cases[index].body();
  release_all();
  CHECK(live_objects() == 0);
  release_all();
  return true;
}

int main(void) {
  size_t passed = 0;
  if (!mkdtemp(scratch)) return 2;
  for (size_t i = 0; i < case_count; ++i) passed += run_case(i);
  rmdir(scratch);
  printf("%zu passed, %zu failed\n", passed, case_count - passed);
  return passed == case_count ? 0 : 1;
}
