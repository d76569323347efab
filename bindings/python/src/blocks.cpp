#include "blocks.hpp"

#include <limits>

#include "errors.hpp"
#include "values.hpp"

namespace ferrule::python {
namespace {

// Fewer numbers are likely a point or a shape, which the runtime would only unpack again.
constexpr Py_ssize_t kShortestBlock = 8;

// Nothing here runs Python code, so the container cannot change while it is read in place.
bool marshal_flat(PyObject* object, ferrule_value& value) {
  if (!PyUnicode_CheckExact(object)) return marshal_scalar(object, value);
  Py_ssize_t size = PyUnicode_GET_LENGTH(object);
  value.as.data = PyUnicode_IS_COMPACT_ASCII(object)
                      ? static_cast<const char*>(PyUnicode_DATA(object))
                      : PyUnicode_AsUTF8AndSize(object, &size);
  if (value.as.data == nullptr) throw Raised{};
  set_tag(value, FERRULE_STRING_VIEW, static_cast<std::uint32_t>(size));
  return static_cast<std::size_t>(size) <= std::numeric_limits<std::uint32_t>::max();
}

bool read_number(PyObject* object, double& number) {
  if (!PyFloat_CheckExact(object)) return false;
  number = PyFloat_AS_DOUBLE(object);
  return true;
}

bool read_number(PyObject* object, std::int64_t& number) {
  ferrule_value value;
  if (!PyLong_CheckExact(object) || !marshal_scalar(object, value)) return false;
  number = value.as.integer;
  return true;
}

template <class Number>
bool pack_block(PyObject* const* items, Py_ssize_t count, ferrule_value& value) {
  if (Number first; !read_number(*items, first)) return false;
  const DLDataType dtype{std::is_same_v<Number, double> ? kDLFloat : kDLInt, 64, 1};
  Owned list(checked(ferrule_list_pack, dtype, nullptr, count));
  auto* block = static_cast<Number*>(ferrule_list_block(list.get().as.object, nullptr, nullptr));
  for (Py_ssize_t i = 0; i < count; ++i) {
    if (!read_number(items[i], block[i])) return false;
  }
  value = list.take();
  return true;
}

bool pack_sequence(PyObject* sequence, ferrule_value& value) {
  PyObject* const* items = PySequence_Fast_ITEMS(sequence);
  const Py_ssize_t count = PySequence_Fast_GET_SIZE(sequence);
  if (count >= kShortestBlock &&
      (pack_block<double>(items, count, value) || pack_block<std::int64_t>(items, count, value))) {
    return true;
  }
  const Slots<ferrule_value> values(count);
  for (Py_ssize_t i = 0; i < count; ++i) {
    if (!marshal_flat(items[i], values[i])) return false;
  }
  value = checked(ferrule_list_create, values.data(), count);
  return true;
}

bool pack_dict(PyObject* dict, ferrule_value& value) {
  const Py_ssize_t count = 2 * PyDict_GET_SIZE(dict);
  const Slots<ferrule_value> values(count);
  PyObject* key = nullptr;
  PyObject* item = nullptr;
  for (Py_ssize_t position = 0, i = 0; PyDict_Next(dict, &position, &key, &item) != 0; i += 2) {
    if (!marshal_flat(key, values[i]) || !marshal_flat(item, values[i + 1])) return false;
  }
  value = checked(ferrule_map_create, values.data(), count);
  return true;
}

template <class Number, class Create>
Ref unpack(const void* block, std::size_t count, Create create) {
  Ref list = own(PyList_New(static_cast<Py_ssize_t>(count)));
  PyObject** items = PySequence_Fast_ITEMS(list.get());
  for (std::size_t i = 0; i < count; ++i) {
    items[i] = own(create(static_cast<const Number*>(block)[i])).release();
  }
  return list;
}

template <class Signed>
Ref unpack_integers(const void* block, std::size_t count, DLDataType dtype) {
  return dtype.code == kDLInt
             ? unpack<Signed>(block, count, PyLong_FromLongLong)
             : unpack<std::make_unsigned_t<Signed>>(block, count, PyLong_FromUnsignedLongLong);
}

}  // namespace

bool pack_flat(PyObject* container, ferrule_value& value) {
  const bool is_dict = PyDict_Check(container);
  // An OrderedDict has an order of its own.
  if (is_dict && !PyDict_CheckExact(container)) return false;
#ifdef Py_GIL_DISABLED
  const Ref copy = own(is_dict                   ? PyDict_Copy(container)
                       : PyList_Check(container) ? PyList_AsTuple(container)
                                                 : Py_NewRef(container));
  container = copy.get();
#endif
  return is_dict ? pack_dict(container, value) : pack_sequence(container, value);
}

Ref unpack_block(const ferrule_object* list) {
  DLDataType dtype;
  std::size_t count = 0;
  const void* block = ferrule_list_block(list, &dtype, &count);
  if (block == nullptr) return nullptr;
  if (dtype.code == kDLFloat) {
    return dtype.bits == 64 ? unpack<double>(block, count, PyFloat_FromDouble)
                            : unpack<float>(block, count, PyFloat_FromDouble);
  }
  return dtype.bits == 64   ? unpack_integers<std::int64_t>(block, count, dtype)
         : dtype.bits == 32 ? unpack_integers<std::int32_t>(block, count, dtype)
         : dtype.bits == 16 ? unpack_integers<std::int16_t>(block, count, dtype)
                            : unpack_integers<std::int8_t>(block, count, dtype);
}

}  // namespace ferrule::python
