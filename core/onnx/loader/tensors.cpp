#include "loader/tensors.h"

#include <bit>
#include <charconv>
#include <cstring>

#include "kernel/arena.h"
#include "loader/fields.h"

namespace ferrule::onnx {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX stores tensors little-endian");

Field::Encoding encoding_of(DType dtype) {
  switch (dtype) {
    case DType::string:
      return Field::kBytes;
    case DType::float32:
    case DType::complex64:
      return Field::kFixed32;
    case DType::float64:
    case DType::complex128:
      return Field::kFixed64;
    default:
      return Field::kVarint;
  }
}

uint32_t data_field_of(DType dtype) {
  switch (encoding_of(dtype)) {
    case Field::kBytes:
      return TensorProto::string_data;
    case Field::kFixed32:
      return TensorProto::float_data;
    case Field::kFixed64:
      return TensorProto::double_data;
    default:
      if (dtype == DType::int64) return TensorProto::int64_data;
      return dtype == DType::uint32 || dtype == DType::uint64 ? TensorProto::uint64_data
                                                              : TensorProto::int32_data;
  }
}

// The bytes that one field of a repeated value decodes to.
size_t decoded_size(const Field& field, Field::Encoding encoding, size_t item) {
  if (encoding == Field::kBytes) return item;
  const std::string_view items = field.items(encoding);
  if (encoding != Field::kVarint) return items.size();
  if (!field.is_packed()) return item;
  const auto ends_one = [](char byte) { return static_cast<uint8_t>(byte) < 0x80; };
  return item * std::count_if(items.begin(), items.end(), ends_one);
}

size_t decoded_size(std::string_view message, uint32_t number, DType dtype) {
  const Field::Encoding encoding = encoding_of(dtype);
  const size_t item = size_of(dtype);
  size_t size = 0;
  for (Field field(message); field.next();) {
    if (field.number() == number) size += decoded_size(field, encoding, item);
  }
  return size;
}

// The dtype of an attribute's field of numbers or strings.
DType dtype_of_field(uint32_t number) {
  using Proto = AttributeProto;
  if (number == Proto::i || number == Proto::ints) return DType::int64;
  if (number == Proto::f || number == Proto::floats) return DType::float32;
  return number == Proto::s || number == Proto::strings ? DType::string : DType::undefined;
}

Dims read_dims(std::string_view message, uint32_t number) {
  Dims dims;
  for (Field field(message); field.next();) {
    if (field.number() != number) continue;
    for (std::string_view items = field.items(Field::kVarint); !items.empty();) {
      require(dims.size() < 64, "a tensor has more than 64 axes");
      dims.push_back(static_cast<int64_t>(take_varint(items)));
    }
  }
  return dims;
}

// Checked before anything is allocated, so that a small file cannot claim a large tensor.
void require_size(size_t size, DType dtype, const Dims& shape) {
  const int64_t needed = checked_multiply(shape.product(), static_cast<int64_t>(size_of(dtype)));
  require(needed == static_cast<int64_t>(size), "a ", dtype, " tensor of shape ", shape,
          " has data for ", size / size_of(dtype), " elements");
}

size_t parse_size(std::string_view digits) {
  size_t value = 0;
  const char* end = std::to_address(digits.end());
  const auto parsed = std::from_chars(std::to_address(digits.begin()), end, value);
  require(parsed.ec == std::errc() && parsed.ptr == end, "'", digits, "' is not a size");
  return value;
}

}  // namespace

void TensorReader::charge(size_t bytes) {
  // Two bytes on the wire can make a string of 32, so no honest encoding expands further.
  const size_t limit = kLoadAllowance + 32 * source_.total_size();
  if (bytes > limit - spent_) throw Damaged(text("it expands to more than ", limit, " bytes"));
  spent_ += bytes;
}

std::string_view TensorReader::merged(std::string_view message, uint32_t number) {
  const size_t before = merger_.size();
  const std::string_view found = merger_.find(message, number);
  charge(merger_.size() - before);
  return found;
}

Tensor TensorReader::allocate(DType dtype, const Dims& shape) {
  charge(checked_byte_count(dtype, shape));
  return {dtype, shape};
}

Tensor TensorReader::from_raw(std::string_view raw, DType dtype, const Dims& shape) {
  require(dtype != DType::string, "strings cannot be stored as raw data");
  require_size(raw.size(), dtype, shape);
  Tensor result = allocate(dtype, shape);
  source_.copy(raw, result.raw());
  if (dtype == DType::boolean) {
    for (uint8_t& byte : std::span(static_cast<uint8_t*>(result.raw()), raw.size())) {
      byte = byte != 0 ? 1 : 0;
    }
  }
  return result;
}

[[gnu::flatten]] Tensor TensorReader::from_fields(std::string_view message, uint32_t number,
                                                  DType dtype, const Dims& shape) {
  Tensor result = allocate(dtype, shape);
  const Field::Encoding encoding = encoding_of(dtype);
  const size_t item = size_of(dtype);
  if (dtype == DType::string) charge(message.size());
  char* out = static_cast<char*>(result.raw());
  for (Field field(message); field.next();) {
    if (field.number() != number) continue;
    if (encoding == Field::kBytes) {
      *reinterpret_cast<std::string*>(out) = field.bytes();
      out += item;
    } else if (dtype == DType::int64 && !field.is_packed()) {
      *reinterpret_cast<int64_t*>(out) = field.integer();
      out += sizeof(int64_t);
    } else if (encoding == Field::kFixed32 && !field.is_packed()) {
      std::memcpy(out, field.items(encoding).data(), sizeof(float));
      out += sizeof(float);
    } else if (encoding == Field::kVarint) {
      for (std::string_view items = field.items(encoding); !items.empty(); out += item) {
        uint64_t value = take_varint(items);
        if (dtype == DType::boolean) value = value != 0 ? 1 : 0;
        std::memcpy(out, &value, item);
      }
    } else {
      const std::string_view items = field.items(encoding);
      source_.copy(items, out);
      out += items.size();
    }
  }
  return result;
}

std::string_view TensorReader::external_bytes(std::string_view message, size_t size) {
  std::string_view location;
  size_t offset = 0;
  for (Field field(message); field.next();) {
    if (field.number() != TensorProto::external_data) continue;
    const std::string_view key = find_bytes(field.bytes(), EntryProto::key);
    const std::string_view value = find_bytes(field.bytes(), EntryProto::value);
    if (key == "location") location = value;
    if (key == "offset") offset = parse_size(value);
    if (key == "length" && parse_size(value) != 0) size = parse_size(value);
  }
  require(!location.empty(), "external data has no location");
  const std::string_view file = source_.external(location);
  require(offset <= file.size() && size <= file.size() - offset, "external data '", location,
          "' is cut off or is not this model's: it has only ", file.size(), " bytes");
  return file.substr(offset, size);
}

Tensor TensorReader::tensor(std::string_view message) {
  const DType dtype = dtype_from_onnx(find_integer(message, TensorProto::data_type));
  const Dims shape = read_dims(message, TensorProto::dims);
  dtypes_ |= 1U << static_cast<int>(dtype);
  if (find_bytes(message, TensorProto::segment).data() != nullptr) unsupported("a tensor segment");
  if (find_integer(message, TensorProto::data_location) == TensorProto::kExternal) {
    return from_raw(external_bytes(message, checked_byte_count(dtype, shape)), dtype, shape);
  }
  const std::string_view raw = find_bytes(message, TensorProto::raw_data);
  if (!raw.empty()) return from_raw(raw, dtype, shape);
  require_size(decoded_size(message, data_field_of(dtype), dtype), dtype, shape);
  return from_fields(message, data_field_of(dtype), dtype, shape);
}

Tensor TensorReader::sparse_tensor(std::string_view message) {
  const Tensor values = tensor(merged(message, SparseTensorProto::values));
  Tensor dense = allocate(values.dtype(), read_dims(message, SparseTensorProto::dims));
  dense.zero();
  if (values.size() == 0) return dense;

  // An index is either a position among all elements, or one coordinate for each axis.
  const Tensor indices = tensor(merged(message, SparseTensorProto::indices));
  const Dims extents = indices.rank() == 2 ? dense.shape() : Dims{dense.size()};
  require(indices.size() == values.size() * extents.size(), "a sparse tensor has ", values.size(),
          " values, and indices of shape ", indices.shape());
  const auto* index = indices.data<int64_t>();
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t position = 0;
    for (const int64_t extent : extents) {
      require(*index >= 0 && *index < extent, "sparse index ", *index, " is out of range");
      position = position * extent + *index++;
    }
    dense.copy_from(position, values, i, 1);
  }
  return dense;
}

[[gnu::flatten]] AttributeSummary summarize_attribute(std::string_view message) {
  using Proto = AttributeProto;
  AttributeSummary summary;
  summary.message = message;
  size_t counts[Proto::strings + 1] = {};
  int64_t type = 0;
  for (Field field(message); field.next();) {
    const uint32_t number = field.number();
    if (const DType dtype = dtype_of_field(number); dtype != DType::undefined) {
      counts[number] += decoded_size(field, encoding_of(dtype), 1);
      summary.field = number;
    } else if (number == Proto::t || number == Proto::g || number == Proto::sparse_tensor) {
      summary.field = number;
    } else if (number == Proto::name) {
      summary.name = field.bytes();
    } else if (number == Proto::ref_attr_name) {
      summary.reference = field.bytes();
    } else if (number == Proto::type) {
      type = field.integer();
    }
  }
  // The oldest files have no type, and proto3 writers leave out a value that is zero or empty.
  if (type != 0) summary.field = Proto::field_of_type(type);
  if (const DType dtype = dtype_of_field(summary.field); dtype != DType::undefined) {
    const size_t count = counts[summary.field];
    summary.count = static_cast<int64_t>(dtype == DType::float32 ? count / sizeof(float) : count);
  }
  return summary;
}

Tensor TensorReader::attribute(const AttributeSummary& summary) {
  if (summary.field == AttributeProto::t) return tensor(merged(summary.message, summary.field));
  if (summary.field == AttributeProto::sparse_tensor) {
    return sparse_tensor(merged(summary.message, summary.field));
  }
  const DType dtype = dtype_of_field(summary.field);
  if (dtype == DType::undefined) return {};
  if (summary.field >= AttributeProto::floats) {
    return from_fields(summary.message, summary.field, dtype, {summary.count});
  }
  // Of a single value that is given twice, the last counts.
  const int64_t count = std::max<int64_t>(summary.count, 1);
  Tensor values = from_fields(summary.message, summary.field, dtype, {count});
  if (summary.count == 0) values.zero();
  return values.part(count - 1, {});
}

}  // namespace ferrule::onnx
