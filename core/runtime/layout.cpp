// Every layout that crosses the C interface. Built modules and hosts depend on these numbers.
#include <ferrule/ferrule.h>

#include <cstddef>

#define FERRULE_PIN(type, member, offset, size) \
  static_assert(offsetof(type, member) == (offset) && sizeof(type::member) == (size))

static_assert(DLPACK_MAJOR_VERSION == 1 && DLPACK_MINOR_VERSION >= 3);

// NOLINTBEGIN(bugprone-sizeof-expression): the sizes of pointers are meant.
static_assert(sizeof(ferrule_value) == 16 && alignof(ferrule_value) == 8);
FERRULE_PIN(ferrule_value, tag, 0, 4);
FERRULE_PIN(ferrule_value, extra, 4, 4);
FERRULE_PIN(ferrule_value, as, 8, 8);

static_assert(sizeof(ferrule_function_info) == 32);
FERRULE_PIN(ferrule_function_info, size, 0, 4);
FERRULE_PIN(ferrule_function_info, flags, 4, 4);
FERRULE_PIN(ferrule_function_info, view_arguments, 8, 8);
FERRULE_PIN(ferrule_function_info, call, 16, 8);
FERRULE_PIN(ferrule_function_info, context, 24, 8);

static_assert(sizeof(ferrule_module_info) == 16);
FERRULE_PIN(ferrule_module_info, size, 0, 4);
FERRULE_PIN(ferrule_module_info, abi_version, 4, 4);
FERRULE_PIN(ferrule_module_info, create, 8, 8);

static_assert(sizeof(ferrule_implementation) == 32);
FERRULE_PIN(ferrule_implementation, size, 0, 4);
FERRULE_PIN(ferrule_implementation, call, 8, 8);
FERRULE_PIN(ferrule_implementation, context, 16, 8);
FERRULE_PIN(ferrule_implementation, deleter, 24, 8);

static_assert(sizeof(ferrule_array_info) == 40);
FERRULE_PIN(ferrule_array_info, size, 0, 4);
FERRULE_PIN(ferrule_array_info, flags, 4, 4);
FERRULE_PIN(ferrule_array_info, tensor, 8, 8);
FERRULE_PIN(ferrule_array_info, stream, 16, 8);
FERRULE_PIN(ferrule_array_info, native_bytes, 24, 8);
FERRULE_PIN(ferrule_array_info, type, 32, 4);

static_assert(sizeof(DLTensor) == 48);
FERRULE_PIN(DLTensor, data, 0, 8);
FERRULE_PIN(DLTensor, device, 8, 8);
FERRULE_PIN(DLTensor, ndim, 16, 4);
FERRULE_PIN(DLTensor, dtype, 20, 4);
FERRULE_PIN(DLTensor, shape, 24, 8);
FERRULE_PIN(DLTensor, strides, 32, 8);
FERRULE_PIN(DLTensor, byte_offset, 40, 8);

static_assert(sizeof(DLManagedTensor) == 64);
FERRULE_PIN(DLManagedTensor, manager_ctx, 48, 8);
FERRULE_PIN(DLManagedTensor, deleter, 56, 8);

static_assert(sizeof(DLManagedTensorVersioned) == 80);
FERRULE_PIN(DLManagedTensorVersioned, manager_ctx, 8, 8);
FERRULE_PIN(DLManagedTensorVersioned, deleter, 16, 8);
FERRULE_PIN(DLManagedTensorVersioned, flags, 24, 8);
FERRULE_PIN(DLManagedTensorVersioned, dl_tensor, 32, 48);
// NOLINTEND(bugprone-sizeof-expression)

// A tag is an enumerator that no exported type mentions, so the ABI baseline does not see it.
static_assert(FERRULE_NONE == 0 && FERRULE_BOOL == 1 && FERRULE_INT == 2 && FERRULE_UINT == 3 &&
              FERRULE_FLOAT == 4 && FERRULE_ENUM == 5);
static_assert(FERRULE_STRING_VIEW == 16 && FERRULE_BYTES_VIEW == 17 && FERRULE_ARRAY_VIEW == 18);
static_assert(FERRULE_STRING == 32 && FERRULE_BYTES == 33 && FERRULE_ARRAY == 34 &&
              FERRULE_LIST == 35 && FERRULE_TUPLE == 36 && FERRULE_RECORD == 37 &&
              FERRULE_MAP == 38 && FERRULE_FUNCTION == 39 && FERRULE_MODULE == 40 &&
              FERRULE_INSTANCE == 41 && FERRULE_ERROR == 42);
