/* A small test runner, and shorthand for the C interface. A case's values are released after it. */
#ifndef FERRULE_TESTS_SUITE_H_
#define FERRULE_TESTS_SUITE_H_

#include <ferrule/ferrule.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#if defined(_WIN32)
#define LIBRARY_SUFFIX ".dll"
#elif defined(__APPLE__)
#define LIBRARY_SUFFIX ".dylib"
#else
#define LIBRARY_SUFFIX ".so"
#endif

typedef ferrule_value value;

/* Defines a case. Files register theirs in the order written. */
#define CASE(name)                                                                                 \
  static void case_##name(void);                                                                   \
  __attribute__((constructor)) static void register_##name(void) { add_case(#name, case_##name); } \
  static void case_##name(void)

void add_case(const char* name, void (*body)(void));

/* Ends the case as failed unless the condition holds. */
#define CHECK(condition) ((condition) ? (void)0 : fail_case(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void fail_case(const char* file, int line, const char* what);

/* Runs a C function that ends in a result slot, and gives what the slot holds, errors too. */
#define GET(function, ...) settle(function(__VA_ARGS__, &slot))
/* As GET, for a call that must succeed. */
#define MUST(function, ...) succeeded(GET(function, __VA_ARGS__), __FILE__, __LINE__)
extern value slot;
value settle(ferrule_status status);
value succeeded(value result, const char* file, int line);

#define COUNT(type, ...) (sizeof((type[]){__VA_ARGS__}) / sizeof(type))
#define VALUES(...) (value[]){__VA_ARGS__}, COUNT(value, __VA_ARGS__)
#define SHAPE(...) (int32_t)COUNT(int64_t, __VA_ARGS__), ((int64_t[]){__VA_ARGS__})

/* Calls a function of the fixture. */
#define CALL(name, ...) call(function_of(fixture(), name), VALUES(__VA_ARGS__))
#define CALL0(name) call(function_of(fixture(), name), NULL, 0)
#define LIST(...) MUST(ferrule_list_create, VALUES(__VA_ARGS__))
#define MAP(...) MUST(ferrule_map_create, VALUES(__VA_ARGS__))

const char* fixture_path(const char* name);
/* A path in a folder of this run's own. */
const char* scratch_path(const char* name);
value load(const char* name);
value fixture(void);
value function_of(value module, const char* name);
value call(value function, const value* args, size_t count);
int64_t live_objects(void);
/* Releases the values that the case has so far. */
void release_all(void);

value none(void);
value boolean(bool flag);
value integer(int64_t number);
value unsigned_integer(uint64_t number);
value real(double number);
value text(const char* characters);
value sized(int32_t tag, const char* data, uint32_t size);
value item(value list, size_t index);
size_t item_count(value list);

extern const DLDataType float32;
/* An array over the caller's floats. */
value floats(float* data, int32_t rank, const int64_t* shape);
const DLTensor* tensor_of(value array);

bool is_integer(value found, int64_t wanted);
bool is_real(value found, double wanted);
bool is_text(value found, const char* wanted);
/* Whether it is an error of this kind whose message has `part` in it. */
bool is_error(value found, const char* kind, const char* part);
/* Whether the value, as JSON, is `wanted`. */
bool is_json(value found, const char* wanted);
/* Whether C++ reads these elements from the array. */
bool has_elements(value array, const char* wanted);

#endif
