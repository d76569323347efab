#include "buffer.hpp"

#include <algorithm>
#include <string_view>

namespace ferrule::python {
namespace {

struct Format {
  std::string_view text;
  std::uint8_t code;
  std::size_t size;
};

// An export takes the first match, and NumPy's int64 is `long` wherever that is wide enough.
constexpr Format kFormats[] = {
    {"?", kDLBool, 1},
    {"b", kDLInt, 1},
    {"B", kDLUInt, 1},
    {"c", kDLUInt, 1},
    {"h", kDLInt, 2},
    {"H", kDLUInt, 2},
    {"i", kDLInt, 4},
    {"I", kDLUInt, 4},
    {"l", kDLInt, sizeof(long)},
    {"L", kDLUInt, sizeof(long)},
    {"q", kDLInt, 8},
    {"Q", kDLUInt, 8},
    {"n", kDLInt, sizeof(void*)},
    {"N", kDLUInt, sizeof(void*)},
    {"e", kDLFloat, 2},
    {"f", kDLFloat, 4},
    {"d", kDLFloat, 8},
    {"Zf", kDLComplex, 8},
    {"Zd", kDLComplex, 16},
};

DLDataType dtype_of(const Py_buffer& buffer) {
  std::string_view text = buffer.format != nullptr ? buffer.format : "B";
  if (text.find_first_of("@=<>!") == 0) {
    const bool swapped = PY_LITTLE_ENDIAN ? text[0] == '>' || text[0] == '!' : text[0] == '<';
    if (swapped && buffer.itemsize > 1) {
      fail(PyExc_TypeError, "the buffer's byte order is not this machine's; convert it first");
    }
    text.remove_prefix(1);
  }
  for (const Format& format : kFormats) {
    if (format.text == text && buffer.itemsize > 0 && buffer.itemsize <= 16) {
      return {format.code, static_cast<std::uint8_t>(8 * buffer.itemsize), 1};
    }
  }
  fail(PyExc_TypeError, "a buffer of format '%s' is no array of numbers", buffer.format);
}

const Format& format_of(DLDataType dtype) {
  for (const Format& format : kFormats) {
    if (format.code == dtype.code && 8 * format.size == dtype.bits && dtype.lanes == 1) {
      return format;
    }
  }
  fail(PyExc_BufferError, "the buffer protocol has no format for this dtype; use numpy()");
}

// What a Py_buffer points into. It has its own reference, so the wrapper may be closed first.
struct Export {
  Export(const ferrule_value& value, int rank)
      : shape(rank), strides(rank), array(checked(ferrule_value_retain, &value)) {}

  Slots<Py_ssize_t> shape;
  Slots<Py_ssize_t> strides;
  Owned array;
};

bool wants(int flags, int request) { return (flags & request) == request; }

void require_order(const Py_buffer& buffer, int flags) {
  char order = 0;
  if (wants(flags, PyBUF_ANY_CONTIGUOUS)) order = 'A';
  if (wants(flags, PyBUF_F_CONTIGUOUS)) order = 'F';
  if (wants(flags, PyBUF_C_CONTIGUOUS) || !wants(flags, PyBUF_STRIDES)) order = 'C';
  if (order != 0 && PyBuffer_IsContiguous(&buffer, order) == 0) {
    fail(PyExc_BufferError, "the array is not contiguous; use copy()");
  }
}

// numpy.ndarray(buffer=x) asks in just this way, gives the buffer back at once, and goes on using
// the memory for as long as it holds x.
void retain_if_kept(const Use& array, int flags) {
  if ((flags & ~PyBUF_WRITABLE) != PyBUF_ANY_CONTIGUOUS) return;
  if (!array.handle()->kept.exchange(true)) ferrule_object_retain(array.object());
}

void export_buffer(PyObject* self, Py_buffer& buffer, int flags) {
  const Use array(self);
  const ferrule_array_info info = array.array();
  const DLTensor& tensor = *info.tensor;
  if (std::count(kHostDevices.begin(), kHostDevices.end(), tensor.device.device_type) == 0) {
    // The runtime's own refusal names the device.
    const Owned unreachable(checked(ferrule_array_copy, array.object(), nullptr));
    fail(PyExc_BufferError, "the array is not on the CPU");
  }
  const Format& format = format_of(tensor.dtype);
  buffer.readonly = (info.flags & FERRULE_ARRAY_READ_ONLY) != 0 ? 1 : 0;
  if (buffer.readonly != 0 && wants(flags, PyBUF_WRITABLE)) {
    fail(PyExc_BufferError, "the array is read-only");
  }

  auto exported = std::make_unique<Export>(array.value(), tensor.ndim);
  std::size_t length = format.size;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    exported->shape[axis] = tensor.shape[axis];
    exported->strides[axis] = static_cast<Py_ssize_t>(tensor.strides[axis] * format.size);
    length *= tensor.shape[axis];
  }
  // Consumers take a null pointer for an error, even when there is nothing to read.
  buffer.buf = tensor.data != nullptr ? tensor.data : exported.get();
  buffer.len = static_cast<Py_ssize_t>(length);
  buffer.itemsize = static_cast<Py_ssize_t>(format.size);
  buffer.format = wants(flags, PyBUF_FORMAT) ? const_cast<char*>(format.text.data()) : nullptr;
  buffer.ndim = tensor.ndim;
  buffer.shape = exported->shape.data();
  buffer.strides = exported->strides.data();
  buffer.suboffsets = nullptr;
  require_order(buffer, flags);
  if (!wants(flags, PyBUF_STRIDES)) buffer.strides = nullptr;
  if (!wants(flags, PyBUF_ND)) {
    buffer.ndim = 1;
    buffer.shape = nullptr;
  }
  retain_if_kept(array, flags);
  buffer.internal = exported.release();
  buffer.obj = Py_NewRef(self);
}

int get_buffer(PyObject* self, Py_buffer* buffer, int flags) {
  buffer->obj = nullptr;
  return catching(-1, [&] {
    export_buffer(self, *buffer, flags);
    return 0;
  });
}

void release_buffer(PyObject* /*self*/, Py_buffer* buffer) {
  delete static_cast<Export*>(buffer->internal);
}

}  // namespace

ferrule_value import_buffer(PyObject* object) {
  // Nobody else can reach this memoryview to release it, and it always has shape and strides.
  Ref view = own(PyMemoryView_FromObject(object));
  const Py_buffer& buffer = *PyMemoryView_GET_BUFFER(view.get());
  static_assert(PyBUF_MAX_NDIM <= FERRULE_MAX_RANK);
  if (buffer.suboffsets != nullptr) fail(PyExc_TypeError, "an indirect buffer is no array");

  Layout<FERRULE_MAX_RANK> layout;
  layout.start(buffer.buf, dtype_of(buffer), buffer.ndim);
  for (int axis = 0; axis < buffer.ndim; ++axis) {
    if (buffer.shape[axis] > 1 && buffer.strides[axis] % buffer.itemsize != 0) {
      fail(PyExc_TypeError, "the buffer's strides are not whole elements; copy it first");
    }
    layout.shape[axis] = buffer.shape[axis];
    layout.strides[axis] = buffer.strides[axis] / buffer.itemsize;
  }
  const std::uint32_t flags = buffer.readonly != 0 ? FERRULE_ARRAY_READ_ONLY : 0;
  return wrap_memory(layout.tensor, flags, std::move(view));
}

void create_array_type() {
  PyType_Slot slots[] = {{Py_tp_doc, const_cast<char*>("Owns a native array.")},
                         {Py_tp_dealloc, reinterpret_cast<void*>(handle_type->tp_dealloc)},
                         {Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
                         {Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
                         {}};
  PyType_Spec spec{"ferrule.NDArray", sizeof(Handle), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                   slots};
  array_type = create_handle_subtype(spec);
}

}  // namespace ferrule::python
