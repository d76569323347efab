#include "loader/types.h"

#include <algorithm>

#include "loader/fields.h"
#include "loader/wire.h"

namespace ferrule::onnx {
namespace {

Extent read_extent(std::string_view message) {
  Extent extent;
  for (Field field(message); field.next();) {
    if (field.number() == TypeProto::dim_value)
      extent = {std::max<int64_t>(field.integer(), -1), ""};
    if (field.number() == TypeProto::dim_param) extent = {-1, std::string(field.bytes())};
  }
  // Exporters write these for "any extent", not to say that all such axes are equal.
  for (const char* placeholder : {"?", "*", "-1", "None", "unk", "unknown", "dynamic"}) {
    if (extent.name == placeholder) extent.name.clear();
  }
  if (!is_utf8(extent.name) || extent.name.find('\0') != std::string::npos) extent.name.clear();
  return extent;
}

void read_tensor_type(std::string_view message, Type& type) {
  const int64_t number = find_integer(message, TypeProto::elem_type);
  if (number != 0) type.dtype = dtype_from_onnx(number);
  Merger merger;
  const std::string_view shape = merger.find(message, TypeProto::shape);
  if (shape.data() == nullptr) return;
  type.shape.emplace();
  for (Field field(shape); field.next();) {
    if (field.number() != TypeProto::dim) continue;
    require(type.shape->size() < 64, "it has more than 64 axes");
    type.shape->push_back(read_extent(field.bytes()));
  }
}

// A type is of one kind, so a field of another kind replaces all that came before it.
std::string_view last_kind(std::string_view type) {
  std::string_view rest = type;
  std::string_view previous;
  uint32_t kind = 0;
  for (Field field(type); field.next();) {
    const uint32_t number = field.number();
    if (number != TypeProto::tensor_type && number != TypeProto::sequence_type &&
        number != TypeProto::map_type &&
        (number < TypeProto::opaque_type || number > TypeProto::optional_type)) {
      continue;
    }
    if (kind != 0 && number != kind)
      rest = type.substr(previous.data() - type.data() + previous.size());
    kind = number;
    previous = field.bytes();
  }
  return rest;
}

}  // namespace

Dims Type::dims(int64_t unknown) const {
  Dims result;
  if (!shape) return result;
  for (const Extent& extent : *shape) result.push_back(extent.size < 0 ? unknown : extent.size);
  return result;
}

Type read_type(std::string_view message) {
  Type type;
  Merger merger;
  const auto enter = [&](uint32_t number) {
    const std::string_view inner = merger.find(last_kind(message), number);
    if (inner.data() != nullptr) message = inner;
    type.is_declared |= inner.data() != nullptr;
    return inner.data() != nullptr;
  };
  type.is_optional = enter(TypeProto::optional_type);
  if (type.is_optional) message = merger.find(message, TypeProto::elem_type);
  type.is_sequence = enter(TypeProto::sequence_type);
  if (type.is_sequence) message = merger.find(message, TypeProto::elem_type);
  if (enter(TypeProto::map_type)) {
    type.key = dtype_from_onnx(find_integer(message, TypeProto::key_type));
    if (type.key != DType::int64 && type.key != DType::string) {
      unsupported("a map with keys of ", type.key);
    }
    message = merger.find(message, TypeProto::value_type);
  }
  if (enter(TypeProto::tensor_type)) {
    read_tensor_type(message, type);
  } else if (enter(TypeProto::sparse_tensor_type) || enter(TypeProto::opaque_type)) {
    unsupported("a sparse or opaque type");
  } else if (enter(TypeProto::sequence_type) || enter(TypeProto::map_type) ||
             enter(TypeProto::optional_type)) {
    unsupported("this nesting of sequences, maps and optionals");
  }
  const bool has_scalars = type.dtype == DType::float32 || type.dtype == DType::float64 ||
                           type.dtype == DType::int64 || type.dtype == DType::string;
  if (type.is_map() && !has_scalars) unsupported("a map with values of ", type.dtype);
  return type;
}

}  // namespace ferrule::onnx
