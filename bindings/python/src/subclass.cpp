#include "subclass.hpp"

#include "errors.hpp"
#include "function.hpp"

namespace ferrule::python {
namespace {

ferrule_status hold(void* /*context*/, const ferrule_value* args, std::size_t count,
                    ferrule_value* result) {
  const Attached attached;
  Ref host = attached && count == 1 ? find_host(args[0].as.object) : nullptr;
  return host ? ferrule_instance_create(0, host.release(), drop_python_owner, result) : FERRULE_OK;
}

}  // namespace

ferrule_value create_hold() {
  return checked(ferrule_function_create, hold, nullptr, nullptr, nullptr, nullptr);
}

void attach_host(Handle* host, PyObject* subclass) {
  try {
    PyObject* weak = own(PyWeakref_NewRef(&host->base, nullptr)).release();
    const Owned box(checked(ferrule_instance_create, 0, weak, drop_python_owner));
    call_builtin("ferrule.attach", {Use(host).value(), Use(subclass).value(), box.get()});
    host->is_host = true;
  } catch (...) {
    close_with_views(host);
    throw;
  }
}

ferrule_value retain_with_host(const ferrule_value& value) {
  if (value.tag == FERRULE_INSTANCE && find_host(value.as.object)) {
    return call_builtin("ferrule.hold", {value});
  }
  return checked(ferrule_value_retain, &value);
}

}  // namespace ferrule::python
