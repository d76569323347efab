/*
 * ONNX models from C and C++: inline helpers over the plug-in's packed functions. They follow the
 * rules at the top of ferrule.h, and add nothing to the runtime's ABI.
 *
 * A model is a module: ferrule_module_load("model.onnx", options, &model) gives one, and its
 * function "run" takes the inputs and gives a map of the outputs.
 *
 * That function, ferrule_onnx_run and ferrule_onnx_profile heed the thread's token of stop.h.
 *
 * A `key` chooses an input or output: ferrule_onnx_index(0) or ferrule_onnx_name("pixels").
 */
#ifndef FERRULE_ONNX_H_
#define FERRULE_ONNX_H_

#include <ferrule/ferrule.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-nullptr): this is C as well. */

/** The plug-in, in a program that links ferrule::onnx_static. Owns nothing. Thread-safe. */
const ferrule_module_info* ferrule_onnx_entry(void);

/** The positions of the fields of the records that describe inputs and outputs. */
enum {
  FERRULE_ONNX_NAME = 0,  /**< A string. */
  FERRULE_ONNX_TYPE = 1,  /**< A string for people to read, such as "float32[N, 3]". */
  FERRULE_ONNX_DTYPE = 2, /**< A tensor's dtype as a string, or none. */
  FERRULE_ONNX_SHAPE = 3  /**< None, or a list with an integer, a name or none for each axis. */
};

/** The positions of the fields of the records of a profile. */
enum {
  FERRULE_ONNX_NODE = 0,     /**< The node's name, as a string. */
  FERRULE_ONNX_OPERATOR = 1, /**< Its operator after optimisation, as a string. */
  FERRULE_ONNX_SECONDS = 2   /**< Its mean time, as a float. */
};

/** A key that is a position. Owns nothing. Thread-safe. */
static inline ferrule_value ferrule_onnx_index(int64_t index) {
  ferrule_value key = {FERRULE_INT, 0, {0}};
  key.as.integer = index;
  return key;
}

/** A key that is a name, and that borrows it. A NULL name is none. Thread-safe. */
static inline ferrule_value ferrule_onnx_name(const char* name) {
  ferrule_value key = {FERRULE_NONE, 0, {0}};
  if (name == NULL) return key;
  key.tag = FERRULE_STRING_VIEW;
  key.extra = (uint32_t)strlen(name);
  key.as.data = name;
  return key;
}

/* The helpers below are built from these three, which are not for other use. */
static inline ferrule_value ferrule_onnx_object_(int32_t tag, ferrule_object* object) {
  ferrule_value value = {FERRULE_NONE, 0, {0}};
  if (object != NULL) value.tag = tag;
  value.as.object = object;
  return value;
}

/* Calls the function in `result`, if `found` says that there is one, and releases it. */
static inline ferrule_status ferrule_onnx_apply_(ferrule_status found, const ferrule_value* args,
                                                 size_t count, ferrule_value* result) {
  ferrule_value function;
  ferrule_status status;
  if (found != FERRULE_OK) return found;
  function = *result;
  status = ferrule_function_call(function.as.object, args, count, result);
  ferrule_value_release(&function);
  return status;
}

/* Gives an owned reference to one of the plug-in's functions. */
static inline ferrule_status ferrule_onnx_function_(const char* name, ferrule_value* result) {
  const ferrule_value format = ferrule_onnx_name("onnx");
  ferrule_value plugin;
  ferrule_status status = ferrule_function_lookup("ferrule.plugin", result);
  if (ferrule_onnx_apply_(status, &format, 1, result) != FERRULE_OK) return FERRULE_FAILED;
  plugin = *result;
  status = ferrule_module_function(plugin.as.object, name, NULL, result);
  ferrule_value_release(&plugin);
  return status;
}

/** Calls any of the plug-in's functions with borrowed arguments; the result is owned. Thread-safe.
 */
static inline ferrule_status ferrule_onnx_call(const char* name, const ferrule_value* args,
                                               size_t count, ferrule_value* result) {
  return ferrule_onnx_apply_(ferrule_onnx_function_(name, result), args, count, result);
}

/**
 * Makes the statically linked plug-in the one that loads models. Call it once, before the first
 * load, with ferrule_onnx_entry(). Owns nothing. Thread-safe.
 */
static inline ferrule_status ferrule_onnx_install(const ferrule_module_info* entry,
                                                  ferrule_value* result) {
  ferrule_value args[2];
  ferrule_status status;
  if (entry->create(result) != FERRULE_OK) return FERRULE_FAILED;
  args[0] = ferrule_onnx_name("onnx");
  args[1] = *result;
  status = ferrule_function_lookup("ferrule.add_plugin", result);
  status = ferrule_onnx_apply_(status, args, 2, result);
  ferrule_value_release(&args[1]);
  return status;
}

/**
 * Gives an owned model from the bytes of its file, which are copied. `options` is NULL or a
 * borrowed map, as for ferrule_module_load. Thread-safe.
 */
static inline ferrule_status ferrule_onnx_load_bytes(const void* data, size_t size,
                                                     const ferrule_object* options,
                                                     ferrule_value* result) {
  enum { MOST = 16 };
  ferrule_value args[MOST + 1] = {{FERRULE_BYTES_VIEW, 0, {0}}};
  ferrule_value names[MOST] = {{FERRULE_NONE, 0, {0}}};
  ferrule_value load;
  ferrule_status status;
  size_t count = 0;
  size_t i;
  const ferrule_value* items = options != NULL ? ferrule_object_items(options, &count) : NULL;
  if (size > UINT32_MAX || count / 2 > MOST) {
    return ferrule_fail(FERRULE_KIND_VALUE, "over 4 GiB of bytes, or over 16 options", NULL,
                        result);
  }
  args[0].extra = (uint32_t)size;
  args[0].as.data = (const char*)data;
  for (i = 0; i < count / 2; ++i) {
    names[i] = items[2 * i];
    args[i + 1] = items[2 * i + 1];
  }
  if (ferrule_onnx_function_("load_bytes", result) != FERRULE_OK) return FERRULE_FAILED;
  load = *result;
  status = ferrule_function_call_named(load.as.object, args, i + 1, names, i, result);
  ferrule_value_release(&load);
  return status;
}

/** Gives an owned list with a record for each input, in the file's order. Thread-safe. */
static inline ferrule_status ferrule_onnx_inputs(ferrule_object* model, ferrule_value* result) {
  const ferrule_value arg = ferrule_onnx_object_(FERRULE_MODULE, model);
  return ferrule_onnx_call("inputs", &arg, 1, result);
}

/** As ferrule_onnx_inputs, for the outputs. The list is owned. Thread-safe. */
static inline ferrule_status ferrule_onnx_outputs(ferrule_object* model, ferrule_value* result) {
  const ferrule_value arg = ferrule_onnx_object_(FERRULE_MODULE, model);
  return ferrule_onnx_call("outputs", &arg, 1, result);
}

/** The number of records in such a list, or in a profile. Owns nothing. Thread-safe. */
static inline size_t ferrule_onnx_count(const ferrule_object* ports) {
  size_t count = 0;
  ferrule_object_items(ports, &count);
  return count;
}

/**
 * One field, such as FERRULE_ONNX_NAME, of one record in such a list, or NULL if either is out of
 * range. Borrowed from `ports`. Thread-safe.
 */
static inline const ferrule_value* ferrule_onnx_field(const ferrule_object* ports, size_t index,
                                                      size_t field) {
  size_t count = 0;
  const ferrule_value* items = ferrule_object_items(ports, &count);
  if (index >= count || items[index].tag != FERRULE_RECORD) return NULL;
  items = ferrule_object_items(items[index].as.object, &count);
  return field < count ? &items[field] : NULL;
}

/** Gives the position of the earliest input with that name. Owns nothing. Thread-safe. */
static inline ferrule_status ferrule_onnx_input_index(ferrule_object* model, const char* name,
                                                      ferrule_value* result) {
  const ferrule_value args[] = {ferrule_onnx_object_(FERRULE_MODULE, model),
                                ferrule_onnx_name(name)};
  return ferrule_onnx_call("input_index", args, 2, result);
}

/** Gives the position of the earliest output with that name. Owns nothing. Thread-safe. */
static inline ferrule_status ferrule_onnx_output_index(ferrule_object* model, const char* name,
                                                       ferrule_value* result) {
  const ferrule_value args[] = {ferrule_onnx_object_(FERRULE_MODULE, model),
                                ferrule_onnx_name(name)};
  return ferrule_onnx_call("output_index", args, 2, result);
}

/** Gives an owned map of strings with all that a model says of itself. Thread-safe. */
static inline ferrule_status ferrule_onnx_metadata(ferrule_object* model, ferrule_value* result) {
  const ferrule_value arg = ferrule_onnx_object_(FERRULE_MODULE, model);
  return ferrule_onnx_call("metadata", &arg, 1, result);
}

/**
 * Gives an owned model that shares the weights of `model`, and computes only the outputs in
 * `outputs`, a borrowed list of strings. Thread-safe.
 */
static inline ferrule_status ferrule_onnx_select(ferrule_object* model, ferrule_object* outputs,
                                                 ferrule_value* result) {
  const ferrule_value args[] = {ferrule_onnx_object_(FERRULE_MODULE, model),
                                ferrule_onnx_object_(FERRULE_LIST, outputs)};
  return ferrule_onnx_call("select", args, 2, result);
}

/**
 * Runs a model `repeat` times after a warm-up, on `inputs`, a borrowed map by name. Gives an owned
 * list with a record for each node, in running order, for ferrule_onnx_field. Thread-safe.
 */
static inline ferrule_status ferrule_onnx_profile(ferrule_object* model, ferrule_object* inputs,
                                                  int32_t repeat, ferrule_value* result) {
  const ferrule_value args[] = {ferrule_onnx_object_(FERRULE_MODULE, model),
                                ferrule_onnx_object_(FERRULE_MAP, inputs),
                                ferrule_onnx_index(repeat)};
  return ferrule_onnx_call("profile", args, 3, result);
}

/** Makes an owned runner, which keeps its model alive and serves one thread at a time. */
static inline ferrule_status ferrule_onnx_runner(ferrule_object* model, ferrule_value* result) {
  const ferrule_value arg = ferrule_onnx_object_(FERRULE_MODULE, model);
  return ferrule_onnx_call("Runner", &arg, 1, result);
}

/** Binds an input, which the runner retains and every run reads anew. One thread per runner. */
static inline ferrule_status ferrule_onnx_set_input(ferrule_object* runner, ferrule_value key,
                                                    ferrule_value value, ferrule_value* result) {
  const ferrule_value args[] = {ferrule_onnx_object_(FERRULE_INSTANCE, runner), key, value};
  return ferrule_onnx_call("Runner.set_input", args, 3, result);
}

/** Retains an array for an output to be written to; NULL unbinds it. One thread per runner. */
static inline ferrule_status ferrule_onnx_set_output(ferrule_object* runner, ferrule_value key,
                                                     ferrule_object* buffer,
                                                     ferrule_value* result) {
  const ferrule_value args[] = {ferrule_onnx_object_(FERRULE_INSTANCE, runner), key,
                                ferrule_onnx_object_(FERRULE_ARRAY, buffer)};
  return ferrule_onnx_call("Runner.set_output", args, 3, result);
}

/** Runs the model. The runner owns the outputs that have no buffer. One thread per runner. */
static inline ferrule_status ferrule_onnx_run(ferrule_object* runner, ferrule_value* result) {
  const ferrule_value arg = ferrule_onnx_object_(FERRULE_INSTANCE, runner);
  return ferrule_onnx_call("Runner.run", &arg, 1, result);
}

/** Gives an owned reference to an output of the last run. One thread per runner. */
static inline ferrule_status ferrule_onnx_output(ferrule_object* runner, ferrule_value key,
                                                 ferrule_value* result) {
  const ferrule_value args[] = {ferrule_onnx_object_(FERRULE_INSTANCE, runner), key};
  return ferrule_onnx_call("Runner.output", args, 2, result);
}

/* NOLINTEND(modernize-use-nullptr) */

#ifdef __cplusplus
}
#endif

#endif /* FERRULE_ONNX_H_ */
