#include "value/describe.h"

#include "base/dtype.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

std::string type_key(ferrule_type id) {
  const Named* type = find_named(id);
  return type ? type->key : "an unknown type";
}

}  // namespace

std::string describe_array(const DLTensor& tensor, bool read_only, const Named* type) {
  if (tensor.ndim < 0 || tensor.ndim > FERRULE_MAX_RANK || (tensor.ndim && !tensor.shape)) {
    return "a malformed array";
  }
  const std::string dtype = dtype_name(tensor.dtype);
  std::string out = read_only ? "a read-only " : dtype[0] == 'i' ? "an " : "a ";
  append(out, {dtype, " array of shape ", shape_text(tensor.ndim, tensor.shape)});
  if (type) append(out, {" and class ", type->key});
  if (tensor.device.device_type != kDLCPU) append(out, {" on ", device_text(tensor.device)});
  return out;
}

std::string describe(const ferrule_value& value) {
  if (!is_well_formed(value)) return cat({"a malformed value with tag ", value.tag});
  switch (value.tag) {
    case FERRULE_NONE:
      return "none";
    case FERRULE_BOOL:
      return "a bool";
    case FERRULE_INT:
      return cat({"the integer ", value.as.integer});
    case FERRULE_UINT:
      return cat({"the integer ", value.as.unsigned_integer});
    case FERRULE_FLOAT:
      return "the float " + real_text(value.as.real);
    case FERRULE_ENUM:
      return "a value of " + type_key(value.extra);
    case FERRULE_DURATION:
      return cat({"a duration of ", real_text(value.as.real), " s"});
    case FERRULE_STRING:
    case FERRULE_STRING_VIEW:
      return contents(value).size() > 40 ? "a string" : cat({"the string '", contents(value), "'"});
    case FERRULE_BYTES:
    case FERRULE_BYTES_VIEW:
      return "bytes";
    case FERRULE_ARRAY_VIEW:
      return describe_array(*value.as.tensor, value.extra & FERRULE_ARRAY_READ_ONLY, nullptr);
    case FERRULE_LIST:
      return cat({"a list of ", as<Items>(value)->size});
    case FERRULE_TUPLE:
      return cat({"a tuple of ", as<Items>(value)->size});
    case FERRULE_RECORD:
      return "a record of " + type_key(value.extra);
    case FERRULE_SET:
      return cat({"a set of ", as<Items>(value)->size});
    case FERRULE_COMPLEX:
      return "a complex number";
    case FERRULE_VARIANT:
      return describe((*as<Items>(value))[0]);
    case FERRULE_OPTIONS:
      return "options of " + type_key(value.extra);
    case FERRULE_STREAM:
      return "a stream";
    case FERRULE_MAP:
      return "a map";
    case FERRULE_FUNCTION:
      return "a function";
    case FERRULE_MODULE:
      return "a module";
    case FERRULE_ARRAY:
    case FERRULE_INSTANCE:
      return value.as.object->description();
    default:
      return "an error";
  }
}

}  // namespace ferrule::runtime
