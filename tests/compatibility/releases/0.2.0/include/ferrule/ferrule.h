/*
 * Ferrule's stable C interface. It is valid C99 and C++, and only ever grows.
 *
 * These rules hold for every function; each declaration adds what is particular to it.
 *
 * Status   A function that returns ferrule_status ends in a `result` slot, which it overwrites
 *          without reading. On FERRULE_OK the slot holds the result (FERRULE_NONE if there is
 *          none); otherwise it holds an error. The slot must not be one of the arguments.
 * Owners   Arguments are borrowed for the call. The caller owns what `result` holds, errors too,
 *          and ends that with ferrule_value_release.
 * Deleters A function that takes a context and its deleter owns the context from then on, and
 *          runs the deleter exactly once: at once if it fails, else on whichever thread drops the
 *          last reference. A deleter may be NULL.
 * Handles  A NULL handle, or one of the wrong kind, gives an error; from a function without a
 *          status it gives NULL or 0.
 * Flags    A bit that a function does not name is an error, so that it can gain a meaning later.
 * Text     Text is UTF-8, paths included. A `const char*` without a size ends in NUL.
 */
#ifndef FERRULE_FERRULE_H_
#define FERRULE_FERRULE_H_

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32)
#define FERRULE_EXPORT __declspec(dllexport)
#elif defined(__GNUC__)
#define FERRULE_EXPORT __attribute__((visibility("default")))
#else
#define FERRULE_EXPORT
#endif

#if defined(FERRULE_BUILDING_RUNTIME)
#define FERRULE_API FERRULE_EXPORT
#else
#define FERRULE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Versions and limits ------------------------------------------------------------------ */

/** Rises when this header gains something. A runtime runs modules of its version and older. */
#define FERRULE_ABI_VERSION 2

/** The most axes of an array. */
#define FERRULE_MAX_RANK 64
/** The most arguments of a call, and parameters of a function. */
#define FERRULE_MAX_ARGUMENTS 1024
/** The deepest nesting of lists and maps, and of types in a signature. */
#define FERRULE_MAX_NESTING 64
/** The most callbacks in progress on one thread. A small stack may allow fewer. */
#define FERRULE_MAX_CALL_DEPTH 200
/** The largest signature, in bytes of JSON. */
#define FERRULE_MAX_SIGNATURE_SIZE 16777216

/** The ABI version of the loaded runtime. Owns nothing. Thread-safe. */
FERRULE_API uint32_t ferrule_abi_version(void);

/* ---- Values ------------------------------------------------------------------------------- */

/** FERRULE_OK or FERRULE_FAILED. */
typedef int32_t ferrule_status;
enum { FERRULE_OK = 0, FERRULE_FAILED = 1 };

/** A reference-counted object. Only array elements and instances' data ever change. */
typedef struct ferrule_object ferrule_object;

/** Names an enum, record, class or other declared type within this process. 0 is no type. */
typedef uint32_t ferrule_type;

/** Frees a context. It may run on any thread, also while the process exits. */
typedef void (*ferrule_deleter)(void* context);

/**
 * What a ferrule_value holds. The set is open: a host reports a tag that it does not know as an
 * error, and releases the value like any other.
 */
enum {
  FERRULE_NONE = 0,
  FERRULE_BOOL = 1,     /**< as.integer is 0 or 1. */
  FERRULE_INT = 2,      /**< as.integer. */
  FERRULE_UINT = 3,     /**< as.unsigned_integer. Needed only above INT64_MAX. */
  FERRULE_FLOAT = 4,    /**< as.real. */
  FERRULE_ENUM = 5,     /**< as.integer; extra is its ferrule_type. */
  FERRULE_DURATION = 6, /**< as.real, in seconds. */

  /* Views point at the caller's memory. They are arguments, never results or items. */
  FERRULE_STRING_VIEW = 16, /**< as.data; extra is the size in bytes. */
  FERRULE_BYTES_VIEW = 17,  /**< as.data; extra is the size. */
  FERRULE_ARRAY_VIEW = 18,  /**< as.tensor; extra is 0 or FERRULE_ARRAY_READ_ONLY. */

  /* From here on, as.object is a handle. */
  FERRULE_FIRST_OBJECT = 32,
  FERRULE_STRING = 32,
  FERRULE_BYTES = 33,
  FERRULE_ARRAY = 34,
  FERRULE_LIST = 35,
  FERRULE_TUPLE = 36,  /**< A list object that a signature calls a tuple. */
  FERRULE_RECORD = 37, /**< A list object of fields in order; extra is its ferrule_type. */
  FERRULE_MAP = 38,
  FERRULE_FUNCTION = 39,
  FERRULE_MODULE = 40,
  FERRULE_INSTANCE = 41,
  FERRULE_ERROR = 42,
  FERRULE_VARIANT = 43, /**< A list object of one item; extra is its alternative's position. */
  FERRULE_STREAM = 44,  /**< A function object that gives a list of the next item, or of none. */
  FERRULE_SET = 45,     /**< A list object that a signature calls unique. */
  FERRULE_COMPLEX = 46, /**< A list object of a real and an imaginary part. */
  FERRULE_OPTIONS = 47  /**< A map object of fields by name; extra is its ferrule_type. */
};

/** An argument or a result: 16 bytes. All zeros is FERRULE_NONE. */
typedef struct ferrule_value {
  int32_t tag;
  uint32_t extra; /**< 0 unless the tag gives it a meaning. */
  union {
    int64_t integer;
    uint64_t unsigned_integer;
    double real;
    const char* data;
    const DLTensor* tensor;
    ferrule_object* object;
  } as;
} ferrule_value;

/** Adds a reference, which the caller owns. Thread-safe. */
FERRULE_API void ferrule_object_retain(ferrule_object* object);

/** Drops one of the caller's references; the last one runs deleters. Thread-safe. */
FERRULE_API void ferrule_object_release(ferrule_object* object);

/**
 * The context of a function, instance or wrapped array that was made with `deleter`, else NULL:
 * how a host knows its own objects. Borrowed from `object`. Thread-safe.
 */
FERRULE_API void* ferrule_object_context(const ferrule_object* object, ferrule_deleter deleter);

/** The type of an instance, or of an array that has a class, else 0. Owns nothing. Thread-safe. */
FERRULE_API ferrule_type ferrule_object_type(const ferrule_object* object);

/**
 * Gives an owned equal of a borrowed value: an object is retained, and a string or bytes view is
 * copied. An array view has no owner to retain, and is an error. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_value_retain(const ferrule_value* value, ferrule_value* result);

/** Drops what an owned value holds and sets it to FERRULE_NONE. One thread per slot. */
FERRULE_API void ferrule_value_release(ferrule_value* value);

/** Copies text into an owned string. It may hold NULs; invalid UTF-8 is an error. Thread-safe. */
FERRULE_API ferrule_status ferrule_string_create(const char* data, size_t size,
                                                 ferrule_value* result);

/** Copies memory into owned bytes. Thread-safe. */
FERRULE_API ferrule_status ferrule_bytes_create(const void* data, size_t size,
                                                ferrule_value* result);

/**
 * The contents of a string, bytes or a view of either, and their `size`. Borrowed from the value.
 * A NUL follows an object's contents, but not a view's. Thread-safe.
 */
FERRULE_API const char* ferrule_value_data(const ferrule_value* value, size_t* size);

/** Makes an owned list, keeping each item as ferrule_value_retain does. Thread-safe. */
FERRULE_API ferrule_status ferrule_list_create(const ferrule_value* items, size_t count,
                                               ferrule_value* result);

/**
 * Makes an owned list of `count` integers, float32 or float64 that lie in one block. It copies
 * `data`; if that is NULL, the caller fills the block before any other use. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_list_pack(DLDataType dtype, const void* data, size_t count,
                                             ferrule_value* result);

/**
 * The block of a list from ferrule_list_pack, with its `dtype` and `count`, else NULL. It is a
 * faster way to what ferrule_object_items gives for any list. Borrowed from `list`. Thread-safe.
 */
FERRULE_API void* ferrule_list_block(const ferrule_object* list, DLDataType* dtype, size_t* count);

/**
 * Makes an owned map from `count` values: key, value, key, value. It keeps their order, and keeps
 * each as ferrule_value_retain does. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_map_create(const ferrule_value* items, size_t count,
                                              ferrule_value* result);

/**
 * The values of a list or map object as they were given, and their `count`. Borrowed from
 * `object`. Thread-safe.
 */
FERRULE_API const ferrule_value* ferrule_object_items(const ferrule_object* object, size_t* count);

/* ---- Errors ------------------------------------------------------------------------------- */

/* The kinds of error that the runtime uses. The set is open: treat others as "runtime". */
#define FERRULE_KIND_TYPE "type"           /**< Wrong count, type, dtype, rank, layout or device. */
#define FERRULE_KIND_VALUE "value"         /**< Wrong extent, or another bad value. */
#define FERRULE_KIND_OVERFLOW "overflow"   /**< A number out of its type's range. */
#define FERRULE_KIND_INDEX "index"         /**< A bad index or axis. */
#define FERRULE_KIND_CLOSED "closed"       /**< Use after close. */
#define FERRULE_KIND_LOOKUP "lookup"       /**< No function or type has that name. */
#define FERRULE_KIND_NOT_FOUND "not_found" /**< A missing file. */
#define FERRULE_KIND_MEMORY "memory"       /**< A failed allocation. */
#define FERRULE_KIND_RUNTIME "runtime"     /**< Anything else. */

/**
 * Puts an owned error in `result` and returns FERRULE_FAILED, so that a function can end with
 * `return ferrule_fail(...)`. The text is copied, with invalid UTF-8 replaced. `cause` is retained:
 * NULL, another error, or an instance that holds a host's exception. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_fail(const char* kind, const char* message,
                                        ferrule_object* cause, ferrule_value* result);

/** An error's kind. Borrowed from `error`. Thread-safe. */
FERRULE_API const char* ferrule_error_kind(const ferrule_object* error);

/** An error's message. Borrowed from `error`. Thread-safe. */
FERRULE_API const char* ferrule_error_message(const ferrule_object* error);

/** An error's cause, or NULL. Borrowed from `error`. Thread-safe. */
FERRULE_API ferrule_object* ferrule_error_cause(const ferrule_object* error);

/* ---- Functions ---------------------------------------------------------------------------- */

/**
 * The one calling convention. `args` are borrowed. `result` arrives as FERRULE_NONE and leaves
 * holding an owned value or an error. Any number of threads may call at once. It must not unwind.
 */
typedef ferrule_status (*ferrule_packed)(void* context, const ferrule_value* args, size_t count,
                                         ferrule_value* result);

/**
 * Makes an owned function, which owns `context`. With a `signature` (one function's JSON), every
 * call is checked against it; with NULL, `call` gets the arguments as they come. `scope` is NULL or
 * the module whose types the signature names. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_function_create(ferrule_packed call, void* context,
                                                   ferrule_deleter deleter, const char* signature,
                                                   const ferrule_object* scope,
                                                   ferrule_value* result);

/**
 * Checks the borrowed arguments, fills in defaults and calls. The result is owned. The caller keeps
 * `function` and the arguments alive until it returns. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_function_call(ferrule_object* function,
                                                 const ferrule_value* args, size_t count,
                                                 ferrule_value* result);

/**
 * As ferrule_function_call, where the last `name_count` of the `count` arguments go to the
 * parameters in `names`, which are borrowed strings or string views. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_function_call_named(ferrule_object* function,
                                                       const ferrule_value* args, size_t count,
                                                       const ferrule_value* names,
                                                       size_t name_count, ferrule_value* result);

/** Set when a function is short and never blocks, so that a host may keep its global lock. */
#define FERRULE_FUNCTION_QUICK 1u

/** What a host needs in order to choose a call path. */
typedef struct ferrule_function_info {
  uint32_t size;  /**< The caller sets this to sizeof(ferrule_function_info). */
  uint32_t flags; /**< FERRULE_FUNCTION_QUICK. */
  /** Bit i is set if argument i is not kept, and so may be a FERRULE_ARRAY_VIEW. */
  uint64_t view_arguments;
  /**
   * While the function lives, call(context, args, count, result) is ferrule_function_call, less its
   * test of the handle and of the two pointers. A `size` that ends before these leaves them out.
   */
  ferrule_packed call;
  void* context;
} ferrule_function_info;

/** Fills the caller's `info` and returns 1, or returns 0. Owns nothing. Thread-safe. */
FERRULE_API int32_t ferrule_function_describe(const ferrule_object* function,
                                              ferrule_function_info* info);

/**
 * Retains `function` under a process-wide name, in place of any earlier one; NULL removes the name.
 * Names that start with "ferrule." are the runtime's own. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_function_register(const char* name, ferrule_object* function,
                                                     ferrule_value* result);

/** Gives an owned reference to a registered function, or to one of the runtime's. Thread-safe. */
FERRULE_API ferrule_status ferrule_function_lookup(const char* name, ferrule_value* result);

/* ---- Modules ------------------------------------------------------------------------------ */

/** What a module's shared library says of itself. It lives as long as the library. */
typedef struct ferrule_module_info {
  uint32_t size;        /**< sizeof(ferrule_module_info). */
  uint32_t abi_version; /**< FERRULE_ABI_VERSION. */
  /** Gives the owned module. It is not called again once it has succeeded. */
  ferrule_status (*create)(ferrule_value* result);
} ferrule_module_info;

/** The one symbol that a module's shared library exports. Owns nothing. Thread-safe. */
FERRULE_EXPORT const ferrule_module_info* ferrule_module_entry(void);

/** The code behind one function of a module. */
typedef struct ferrule_implementation {
  uint32_t size; /**< sizeof(ferrule_implementation). */
  ferrule_packed call;
  void* context;
  ferrule_deleter deleter;
} ferrule_implementation;

/**
 * Makes an owned module from its JSON `signature` and one implementation for each of its functions,
 * in order. It owns their contexts. A module that declares types is never freed. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_module_create(const char* signature,
                                                 const ferrule_implementation* const* functions,
                                                 size_t count, ferrule_value* result);

/**
 * Gives an owned reference to the module in a file. A shared library is loaded once and never
 * unloaded. Another file goes to the plug-in named by its extension. `options` is NULL or a
 * borrowed map from names to values: the plug-in's, or for a library "resources", the absolute path
 * of the folder that has its resources. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_module_load(const char* path, const ferrule_object* options,
                                               ferrule_value* result);

/**
 * Gives an owned function, which may outlive the module. With a NULL `prototype` it chooses among
 * the overloads on each call. Otherwise it is the overload with that prototype, and there being
 * none is an error that shows what the module has. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_module_function(const ferrule_object* module, const char* name,
                                                   const char* prototype, ferrule_value* result);

/** The type that a module declares under `key`, or 0. Owns nothing. Thread-safe. */
FERRULE_API ferrule_type ferrule_module_type(const ferrule_object* module, const char* key);

/**
 * Gives an owned string of JSON: a module's signature, or the list of a function's overloads, which
 * is empty if it has no signature. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_object_signature(const ferrule_object* object,
                                                    ferrule_value* result);

/* ---- Instances ---------------------------------------------------------------------------- */

/** Makes an owned instance of a class, which owns `data`. Type 0 is an opaque box. Thread-safe. */
FERRULE_API ferrule_status ferrule_instance_create(ferrule_type type, void* data,
                                                   ferrule_deleter deleter, ferrule_value* result);

/**
 * The data of an instance, or of an array with a class, if it is of `type`; else NULL. Borrowed
 * from `object`. Thread-safe, but only a checked call guards the data itself.
 */
FERRULE_API void* ferrule_instance_data(const ferrule_object* object, ferrule_type type);

/* ---- Arrays ------------------------------------------------------------------------------- */

/**
 * The DLDataType code of strings, with 64 bits and one lane. Their elements are private to the
 * runtime: reach them with ferrule_array_get and ferrule_array_set.
 */
#define FERRULE_DTYPE_STRING 255

/** The elements must not be written. Always set on a broadcast array. */
#define FERRULE_ARRAY_READ_ONLY 1u
/** The memory is the host's own, and counts as no native bytes. */
#define FERRULE_ARRAY_BORROWED 2u
/** For ferrule_array_create: the caller will write every element, so they need no zeroing. */
#define FERRULE_ARRAY_UNINITIALIZED 4u
/** Reported: the elements are dense and in row-major order. */
#define FERRULE_ARRAY_CONTIGUOUS 8u
/** Reported: the last release runs a deleter that is not the runtime's, and so might block. */
#define FERRULE_ARRAY_FOREIGN 16u

/** What there is to know about an array. Its pointers are borrowed from the array. */
typedef struct ferrule_array_info {
  uint32_t size;          /**< The caller sets this to sizeof(ferrule_array_info). */
  uint32_t flags;         /**< FERRULE_ARRAY_READ_ONLY, _BORROWED, _CONTIGUOUS and _FOREIGN. */
  const DLTensor* tensor; /**< As from ferrule_array_tensor. */
  void* stream;           /**< The device stream that its owner works on, or NULL. */
  uint64_t native_bytes;  /**< The memory that it keeps alive, for a garbage collector. */
  ferrule_type type;      /**< Its array class, or 0. */
} ferrule_array_info;

/**
 * Makes an owned, contiguous CPU array of zeros, aligned to 64 bytes. `flags` is 0 or
 * FERRULE_ARRAY_UNINITIALIZED. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_array_create(DLDataType dtype, int32_t rank,
                                                const int64_t* shape, uint32_t flags,
                                                ferrule_value* result);

/**
 * Makes an owned array over existing memory, and owns `owner`, which keeps that memory alive. The
 * tensor's shape and strides are copied; NULL strides mean contiguous. `flags` may hold
 * FERRULE_ARRAY_READ_ONLY and FERRULE_ARRAY_BORROWED. `stream` may be NULL. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_array_wrap(const DLTensor* tensor, uint32_t flags, void* stream,
                                              void* owner, ferrule_deleter deleter,
                                              ferrule_value* result);

/** Makes an owned view of all of `array` that has an array class and owns `data`. Thread-safe. */
FERRULE_API ferrule_status ferrule_array_extend(ferrule_object* array, ferrule_type type,
                                                void* data, ferrule_deleter deleter,
                                                ferrule_value* result);

/** Makes an owned array that owns `tensor`, whose deleter runs even on failure. Thread-safe. */
FERRULE_API ferrule_status ferrule_array_from_dlpack(DLManagedTensorVersioned* tensor,
                                                     ferrule_value* result);

/** Makes an owned array that owns `tensor`, the struct from before DLPack 1.0. Thread-safe. */
FERRULE_API ferrule_status ferrule_array_from_dlpack_legacy(DLManagedTensor* tensor,
                                                            ferrule_value* result);

/**
 * Shares an array as a DLPack 1.3 tensor. The caller owns `*tensor`, which is untouched on failure,
 * and calls its deleter once. A string array is refused. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_array_to_dlpack(ferrule_object* array,
                                                   DLManagedTensorVersioned** tensor,
                                                   ferrule_value* result);

/**
 * As ferrule_array_to_dlpack, with the same owner, for the struct from before DLPack 1.0. That has
 * no read-only flag, so a read-only array is refused. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_array_to_dlpack_legacy(ferrule_object* array,
                                                          DLManagedTensor** tensor,
                                                          ferrule_value* result);

/**
 * An array's layout. Its strides are never NULL. Its byte_offset is 0 wherever `data` is an
 * address: on the CPU, CUDA, ROCm and oneAPI. Borrowed from `array`. Thread-safe; access to the
 * elements is the caller's to order.
 */
FERRULE_API const DLTensor* ferrule_array_tensor(const ferrule_object* array);

/** Fills the caller's `info` and returns 1, or returns 0. Owns nothing. Thread-safe. */
FERRULE_API int32_t ferrule_array_describe(const ferrule_object* array, ferrule_array_info* info);

/**
 * Makes an owned view with any layout that stays within the memory that `array` spans. `strides`
 * and `offset` count elements, from the first element of `array`. `flags` is 0 or
 * FERRULE_ARRAY_READ_ONLY. Like every view, it keeps the memory alive. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_array_view(ferrule_object* array, int32_t rank,
                                              const int64_t* shape, const int64_t* strides,
                                              int64_t offset, uint32_t flags,
                                              ferrule_value* result);

/**
 * Makes an owned view of `start:stop:step` along an axis, by Python's rules: negative numbers count
 * from the end, and bounds are clamped, so INT64_MIN and INT64_MAX are open ends. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_array_slice(ferrule_object* array, int32_t axis, int64_t start,
                                               int64_t stop, int64_t step, ferrule_value* result);

/** Makes an owned view of one position along an axis, without that axis. Thread-safe. */
FERRULE_API ferrule_status ferrule_array_select(ferrule_object* array, int32_t axis, int64_t index,
                                                ferrule_value* result);

/**
 * Makes an owned view with another shape, in which one extent may be -1. A shape that would need a
 * copy is an error. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_array_reshape(ferrule_object* array, int32_t rank,
                                                 const int64_t* shape, ferrule_value* result);

/** Makes an owned view with its `count` axes in that order; NULL reverses them. Thread-safe. */
FERRULE_API ferrule_status ferrule_array_transpose(ferrule_object* array, int32_t count,
                                                   const int32_t* axes, ferrule_value* result);

/**
 * Makes an owned, contiguous, writable copy of a CPU array, cast to `dtype` unless that is NULL.
 * In a cast to an integer, integers wrap, floats truncate and saturate, and NaN is 0. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_array_copy(ferrule_object* array, const DLDataType* dtype,
                                              ferrule_value* result);

/**
 * Copies `source` into `target`, both borrowed CPU arrays of one dtype and shape. If they overlap,
 * it is as if the source were copied first. Thread-safe for other elements than these.
 */
FERRULE_API ferrule_status ferrule_array_assign(ferrule_object* target, ferrule_object* source,
                                                ferrule_value* result);

/**
 * Gives one element of a CPU array as an owned bool, number, string, or tuple of a complex number's
 * parts. `index` has `count` entries, one for each axis; negative ones count from the end.
 * Thread-safe.
 */
FERRULE_API ferrule_status ferrule_array_get(const ferrule_object* array, int32_t count,
                                             const int64_t* index, ferrule_value* result);

/** Sets one element from a borrowed value, which must fit the dtype. Thread-safe. */
FERRULE_API ferrule_status ferrule_array_set(ferrule_object* array, int32_t count,
                                             const int64_t* index, const ferrule_value* value,
                                             ferrule_value* result);

/** For ferrule_array_load: map the file, read-only, instead of reading it. */
#define FERRULE_LOAD_MAPPED 1u

/** Reads a .npy file as an owned array. `flags` is 0 or FERRULE_LOAD_MAPPED. Thread-safe. */
FERRULE_API ferrule_status ferrule_array_load(const char* path, uint32_t flags,
                                              ferrule_value* result);

/** Writes a borrowed array as a .npy file, which appears whole or not at all. Thread-safe. */
FERRULE_API ferrule_status ferrule_array_save(ferrule_object* array, const char* path,
                                              ferrule_value* result);

#ifdef __cplusplus
}
#endif

#endif /* FERRULE_FERRULE_H_ */
