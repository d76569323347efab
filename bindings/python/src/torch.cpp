#include "torch.hpp"

#include <cstring>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace ferrule::python {
namespace {

// A function of the torch that owns the table, or null. Python never unloads an extension.
template <class Function>
Function* find_function([[maybe_unused]] const DLPackExchangeAPI& table, const char* name) {
#ifdef _WIN32
  const HMODULE library = GetModuleHandleW(L"torch_cpu.dll");
  if (library == nullptr) return nullptr;
  return reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(library, name)));
#else
  Dl_info owner;
  auto* code = reinterpret_cast<void*>(table.managed_tensor_from_py_object_no_sync);
  if (dladdr(code, &owner) == 0) return nullptr;
  void* library = dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  void* function = dlsym(library, name);
  dlclose(library);
  return reinterpret_cast<Function*>(function);
#endif
}

}  // namespace

TorchReader TorchReader::find(PyObject* tensor, const DLPackExchangeAPI& table) {
  auto* create = find_function<std::int32_t(void*, void**)>(table, "torch_tensor_from_pyobject");
  auto* destroy = find_function<std::int32_t(void*)>(table, "aoti_torch_delete_tensor_object");
  void* handle = nullptr;
  if (create == nullptr || destroy == nullptr || create(tensor, &handle) != 0) return {};

  // Making a handle for each call would cost as much as the method. This one shows whether the
  // object's own can stand in for it.
  TorchReader reader;
  if (std::memcmp(handle, handle_of(tensor), sizeof(void*)) == 0) {
    reader.is_neg_ = find_function<Getter<bool>>(table, "torch_is_neg");
    reader.storage_offset_ =
        find_function<Getter<std::int64_t>>(table, "aoti_torch_get_storage_offset");
  }
  destroy(handle);
  return reader;
}

}  // namespace ferrule::python
