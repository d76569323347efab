// The numbers of the fields that the loader reads, under the names that onnx.proto gives them.
#pragma once

#include <cstdint>

namespace ferrule::onnx {

struct ModelProto {
  enum : uint32_t {
    ir_version = 1,
    producer_name = 2,
    producer_version = 3,
    domain = 4,
    model_version = 5,
    doc_string = 6,
    graph = 7,
    opset_import = 8,
    metadata_props = 14,
    functions = 25,
  };
};

struct OperatorSetIdProto {
  enum : uint32_t { domain = 1, version = 2 };
};

/** StringStringEntryProto. */
struct EntryProto {
  enum : uint32_t { key = 1, value = 2 };
};

struct GraphProto {
  enum : uint32_t {
    node = 1,
    name = 2,
    initializer = 5,
    doc_string = 10,
    input = 11,
    output = 12,
    sparse_initializer = 15,
  };
};

struct FunctionProto {
  enum : uint32_t {
    name = 1,
    input = 4,
    output = 5,
    node = 7,
    opset_import = 9,
    domain = 10,
    attribute_proto = 11,
    overload = 13,
  };
};

struct NodeProto {
  enum : uint32_t {
    input = 1,
    output = 2,
    name = 3,
    op_type = 4,
    attribute = 5,
    domain = 7,
    overload = 8,
  };
};

struct AttributeProto {
  enum : uint32_t {
    name = 1,
    f = 2,
    i = 3,
    s = 4,
    t = 5,
    g = 6,
    floats = 7,
    ints = 8,
    strings = 9,
    type = 20,
    ref_attr_name = 21,
    sparse_tensor = 22,
  };

  /** The field that holds the value for an AttributeType, or 0 if the loader reads none. */
  static constexpr uint32_t field_of_type(int64_t type) {
    if (type == 11) return sparse_tensor;
    return type >= 1 && type <= 8 ? static_cast<uint32_t>(type + 1) : 0;
  }
};

struct TensorProto {
  enum : uint32_t {
    dims = 1,
    data_type = 2,
    segment = 3,
    float_data = 4,
    int32_data = 5,
    string_data = 6,
    int64_data = 7,
    name = 8,
    raw_data = 9,
    double_data = 10,
    uint64_data = 11,
    external_data = 13,
    data_location = 14,
  };
  static constexpr int64_t kExternal = 1;
};

struct SparseTensorProto {
  enum : uint32_t { values = 1, indices = 2, dims = 3 };
};

struct ValueInfoProto {
  enum : uint32_t { name = 1, type = 2 };
};

struct TypeProto {
  enum : uint32_t {
    tensor_type = 1,
    sequence_type = 4,
    map_type = 5,
    opaque_type = 7,
    sparse_tensor_type = 8,
    optional_type = 9,
  };
  /** Of the messages within it, and of TensorShapeProto and its Dimension. */
  enum : uint32_t { elem_type = 1, shape = 2, key_type = 1, value_type = 2 };
  enum : uint32_t { dim = 1, dim_value = 1, dim_param = 2 };
};

}  // namespace ferrule::onnx
