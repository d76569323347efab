// A differential fuzzer: whatever a call's Plan accepts, the Checker accepts with the same result.
//
// The input chooses a signature and values that nearly fit it. A call takes the Checker's path when
// it leaves out an argument that has a default, or gives one by name to an overloaded function.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <ferrule/ferrule.hpp>
#include <sstream>

namespace {

namespace fr = ferrule;
using Make = std::function<ferrule_value()>;

/// A type's JSON, and a way to make values that mostly fit it.
struct Type {
  std::string json;
  Make make;
};

struct NamedDType {
  const char* name;
  DLDataType dtype;
};

ferrule_status do_nothing(void*, const ferrule_value*, size_t, ferrule_value*) {
  return FERRULE_OK;
}

ferrule_value scalar(int32_t tag, int64_t bits, uint32_t extra = 0) { return {tag, extra, {bits}}; }

/// Draws types and values from the input, and owns what they point at.
class Source {
 public:
  Source(const uint8_t* data, size_t size) : data_(data), end_(data + size) {}

  size_t below(size_t limit) { return data_ == end_ ? 0 : *data_++ % limit; }
  bool rarely() { return below(16) == 15; }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  Type type(int depth = 0) {
    Type made = exact_type(depth);
    made.make = [this, fitting = made.make] { return rarely() ? stray() : fitting(); };
    return made;
  }

 private:
  Type exact_type(int depth) {
    const auto quoted = [](const std::string& name) { return '"' + name + '"'; };
    switch (below(depth < 2 ? 18 : 12)) {
      case 0:
      case 1:
        return {quoted(among({"int64", "int32", "int16", "int8", "uint64", "uint32", "uint8"})),
                [this] { return integer(); }};
      case 2:
        return {quoted(among({"float64", "float32"})), [this] { return real(); }};
      case 3:
        return {quoted("bool"), [this] { return scalar(FERRULE_BOOL, among({0, 1, 0, 1, 2})); }};
      case 4:
        return {quoted("string"), [this] { return blob(FERRULE_STRING_VIEW); }};
      case 5:
        return {quoted("bytes"), [this] { return blob(FERRULE_BYTES_VIEW); }};
      case 6:
        return {quoted(among({"any", "none"})), [] { return ferrule_value{}; }};
      case 7:
        return {among({R"({"kind":"function"})", R"({"kind":"function","params":["int8"]})"}),
                [this] { return function(); }};
      case 12: {
        const Type item = type(depth + 1);
        return {R"({"kind":"optional","item":)" + item.json + "}",
                [this, item] { return below(3) ? item.make() : ferrule_value{}; }};
      }
      case 13:
        return {R"({"kind":"list","item":"int8"})", [this] { return list(); }};
      case 14:
        return {quoted(among({"duration", "complex64"})), [this] { return stray(); }};
      case 15: {
        const Type first = type(depth + 1);
        const Type second = type(depth + 1);
        return {R"({"kind":"variant","items":[)" + first.json + "," + second.json + "]}",
                [this, first, second] {
                  const ferrule_value item = (below(2) ? first : second).make();
                  return below(2) ? item : list_of(item, FERRULE_VARIANT);
                }};
      }
      case 16:
      case 17: {
        const Type item = type(depth + 1);
        const char* form = among({R"("list")", R"("list","view":true)", R"("list","size":1)",
                                  R"("list","unique":true)", R"("stream")"});
        return {R"({"item":)" + item.json + R"(,"kind":)" + form + "}", [this, item] {
                  if (below(2)) return list_of(item.make(), FERRULE_LIST);
                  return below(2) ? block() : array(dtype().dtype, among({1, 2, 0}));
                }};
      }
      default:
        return array_type();
    }
  }

  Type array_type() {
    const NamedDType element = dtype();
    const int32_t rank = static_cast<int32_t>(below(4));
    std::string json = R"({"kind":"array")";
    if (below(4)) json += std::string(R"(,"dtype":")") + element.name + '"';
    if (below(4)) {
      json += R"(,"shape":[)";
      for (int32_t axis = 0; axis < rank; ++axis) {
        json.append(axis ? "," : "").append(among({"null", "null", R"("n")", R"("m")", "2"}));
      }
      json += ']';
    }
    if (below(4)) json += R"(,"view":true)";
    if (!below(3)) json += R"(,"writable":true)";
    if (!below(3)) json += R"(,"contiguous":true)";
    if (rarely()) json += among({R"(,"column_major":true)", R"(,"padded":true)"});
    if (rarely()) json += among({R"(,"device":null)", R"(,"device":"cuda")"});
    return {json + "}", [this, element, rank] { return array(element.dtype, rank); }};
  }

  NamedDType dtype() {
    return among<NamedDType>({{"float32", {kDLFloat, 32, 1}},
                              {"uint8", {kDLUInt, 8, 1}},
                              {"complex128", {kDLComplex, 128, 1}}});
  }

  ferrule_value stray() {
    switch (below(8)) {
      case 0:
        return integer();
      case 1:
        return real();
      case 2:
        return blob(among<int32_t>({FERRULE_STRING_VIEW, FERRULE_BYTES_VIEW}));
      case 3:
        return array(dtype().dtype, 1);
      case 4:
        return below(2) ? list() : block();
      case 5:
        return below(2)
                   ? ferrule_value{}
                   : list_of(real(), among<int32_t>({FERRULE_VARIANT, FERRULE_SET, FERRULE_COMPLEX,
                                                     FERRULE_STREAM, FERRULE_OPTIONS}));
      case 6: {  // An object under another kind's tag.
        ferrule_value value = list();
        value.tag = among<int32_t>({FERRULE_ARRAY, FERRULE_FUNCTION, FERRULE_STRING});
        return value;
      }
      default:  // A null pointer, or no tag at all.
        return scalar(among<int32_t>({-1, INT32_MIN, 6, 7, 31, 43, 48, 64, FERRULE_STRING_VIEW,
                                      FERRULE_BYTES_VIEW, FERRULE_ARRAY_VIEW, FERRULE_ARRAY,
                                      FERRULE_FUNCTION}),
                      0, among({0U, 1U}));
    }
  }

  ferrule_value integer() {
    const uint64_t edge = uint64_t{1} << among({0, 1, 7, 8, 15, 31, 32, 63});
    const uint64_t near = (below(3) ? edge : -edge) - below(2);
    return scalar(below(4) ? FERRULE_INT : FERRULE_UINT, static_cast<int64_t>(near));
  }

  ferrule_value real() {
    // Zero, one, where float32 overflows, and infinity. Their neighbours include NaNs.
    const auto edge =
        among<uint64_t>({0, 0x3FF0000000000000, 0x47EFFFFFF0000000, 0x7FF0000000000000});
    const uint64_t near = edge + below(3) - 1;
    return scalar(FERRULE_FLOAT, static_cast<int64_t>(near ^ uint64_t{below(2)} << 63));
  }

  ferrule_value blob(int32_t view_tag) {
    const std::string_view text = among<std::string_view>({"a", "", "\xC3\xA9", "\xC3"});
    ferrule_value view = scalar(view_tag, 0, static_cast<uint32_t>(text.size()));
    view.as.data = text.data();
    return below(4) ? view : made(ferrule_value_retain, &view);
  }

  ferrule_value list() {
    const ferrule_value item = integer();
    return made(ferrule_list_create, &item, below(2));
  }

  /// A list of one item, under any tag.
  ferrule_value list_of(const ferrule_value& item, int32_t tag) {
    ferrule_value value = made(ferrule_list_create, &item, 1U);
    if (value.tag == FERRULE_LIST)
      value = scalar(tag, value.as.integer, tag == FERRULE_VARIANT ? among({0U, 1U, 2U}) : 0);
    return value;
  }

  ferrule_value block() {
    const int64_t numbers[] = {integer().as.integer, real().as.integer};
    const auto dtype = among<DLDataType>({{kDLInt, 64, 1}, {kDLFloat, 64, 1}, {kDLUInt, 8, 1}});
    return made(ferrule_list_pack, dtype, +numbers, below(3));
  }

  ferrule_value function() {
    return made(ferrule_function_create, do_nothing, nullptr, nullptr, nullptr, nullptr);
  }

  ferrule_value array(DLDataType dtype, int32_t rank) {
    alignas(64) static char memory[1 << 14];
    Tensor& held = tensors_.emplace_back();
    DLTensor& tensor = held.tensor;
    tensor = {memory + sizeof memory / 2, {kDLCPU, 0}, rank, dtype, held.shape, held.strides, 0};
    int64_t dense = 1;
    for (int32_t axis = rank; axis-- > 0; dense *= std::max<int64_t>(held.shape[axis], 1)) {
      held.shape[axis] = among({2, 2, 2, 2, 1, 3, 0});
      held.strides[axis] = dense * (below(4) ? 1 : among({0, -1, 2}));
    }
    if (!below(4)) spoil(held);
    const uint32_t flags = below(4) ? 0 : FERRULE_ARRAY_READ_ONLY;
    if (below(2)) return made(ferrule_array_wrap, &tensor, flags, nullptr, nullptr, nullptr);
    ferrule_value view = scalar(FERRULE_ARRAY_VIEW, 0, rarely() ? flags | 64 : flags);
    view.as.tensor = &tensor;
    return view;
  }

  struct Tensor {
    DLTensor tensor;
    int64_t shape[3];
    int64_t strides[3];
  };

  /// Makes a tensor unusual or invalid, but never one that is valid and reaches past its memory.
  void spoil(Tensor& held) {
    DLTensor& tensor = held.tensor;
    switch (below(10)) {
      case 0:
        tensor.data = below(2) ? nullptr : static_cast<char*>(tensor.data) + 1;
        break;
      case 1:
        tensor.byte_offset = among({1, 16});
        break;
      case 2:
        (below(2) ? tensor.strides : tensor.shape) = nullptr;
        break;
      case 3:
        tensor.device.device_type = among({kDLCUDA, kDLCUDAHost});
        break;
      case 4:
        tensor.ndim = among({-1, 65, 256});
        break;
      case 5:
        held.shape[0] = -1;
        break;
      case 6:
        if (tensor.ndim > 1) held.shape[0] = held.shape[1] = int64_t{1} << 32;
        break;
      case 7:
        held.shape[0] = 3;
        held.strides[0] = among({INT64_MAX, INT64_MIN});
        break;
      default:
        tensor.dtype = among<DLDataType>(
            {{kDLFloat, 0, 1}, {kDLFloat, 32, 0}, {kDLInt, 4, 1}, {FERRULE_DTYPE_STRING, 64, 1}});
    }
  }

  /// The result of a C function, which is an error if it fails.
  template <typename F, typename... A>
  ferrule_value made(F function, A... args) {
    ferrule_value result;
    function(args..., &result);
    return owned_.emplace_back(fr::Value::adopt(result)).raw();
  }

  const uint8_t* data_;
  const uint8_t* end_;
  std::deque<Tensor> tensors_;
  std::deque<fr::Value> owned_;
};

/// All that a callee may rely on. A stride that is never stepped along may be anything.
void print(std::ostream& out, const ferrule_value& value) {
  out << " tag " << value.tag << ":";
  size_t size = 0;
  if (value.tag == FERRULE_ARRAY_VIEW) {
    const DLTensor& tensor = *value.as.tensor;
    const bool empty = std::count(tensor.shape, tensor.shape + tensor.ndim, 0) > 0;
    out << value.extra << " " << +tensor.dtype.code << "/" << +tensor.dtype.bits << "/"
        << tensor.dtype.lanes << " on " << tensor.device.device_type;
    // A copy lies elsewhere each time, but is always read-only.
    if (!value.extra && !empty) out << " at " << tensor.data << "+" << tensor.byte_offset;
    for (int32_t axis = 0; axis < tensor.ndim; ++axis) {
      out << " " << tensor.shape[axis];
      if (!empty && tensor.shape[axis] > 1) out << "/" << tensor.strides[axis];
    }
  } else if (value.tag == FERRULE_ARRAY) {
    ferrule_value view =
        scalar(FERRULE_ARRAY_VIEW, 0, fr::Value::retain(value).as<fr::NDArray>().is_read_only());
    view.as.tensor = ferrule_array_tensor(value.as.object);
    print(out, view);
  } else if (const char* text = ferrule_value_data(&value, &size)) {
    out << std::string_view(text, size);
  } else if (value.tag == FERRULE_STREAM) {
    ferrule_value batch;
    ferrule_function_call(value.as.object, nullptr, 0, &batch);
    print(out, fr::Value::adopt(batch).raw());
  } else if (const ferrule_value* items = value.tag >= FERRULE_FIRST_OBJECT
                                              ? ferrule_object_items(value.as.object, &size)
                                              : nullptr) {
    out << value.extra;
    for (size_t i = 0; i < size; ++i) print(out, items[i]);
  } else if (value.tag == FERRULE_FUNCTION) {
    ferrule_value signature;
    ferrule_object_signature(value.as.object, &signature);
    print(out, fr::Value::adopt(signature).raw());
  } else if (value.tag == FERRULE_ERROR) {
    out << ferrule_error_kind(value.as.object);
  } else if (value.tag != FERRULE_NONE) {
    out << value.as.integer;
  }
}

/// A function's code, which notes what it gets.
struct Callee {
  static ferrule_status call(void* self, const ferrule_value* args, size_t, ferrule_value* result) {
    const Callee& callee = *static_cast<Callee*>(self);
    *callee.notes << callee.label;
    for (size_t i = 0; i < callee.count; ++i) print(*callee.notes, args[i]);
    return ferrule_value_retain(&callee.result, result);
  }

  std::ostream* notes;
  const char* label;
  size_t count;
  ferrule_value result;
};

class Trial {
 public:
  void declare(const char* name, const std::vector<Type>& params, bool spare, const char* label,
               const std::string& result_type = R"("none")", ferrule_value result = {}) {
    std::string list;
    for (size_t i = 0; i < params.size(); ++i) {
      list += R"(,{"name":"p)" + std::to_string(i) + R"(","type":)" + params[i].json + "}";
    }
    if (spare) list += R"(,{"name":"spare","type":"bool","default":false})";
    json_ += R"(,{"name":")" + std::string(name) + R"(","result":)" + result_type +
             R"(,"params":[)" + list.erase(0, 1) + "]}";
    Callee& callee = callees_.emplace_back(Callee{&notes_, label, params.size(), result});
    code_.push_back({sizeof(ferrule_implementation), Callee::call, &callee, nullptr});
  }

  /// Whether the functions make a module. Two overloads that are alike do not.
  bool create() {
    std::vector<const ferrule_implementation*> code;
    code.reserve(code_.size());
    for (const ferrule_implementation& each : code_) code.push_back(&each);
    const std::string json = R"({"format":1,"name":"m","functions":[)" + json_.substr(1) + "]}";
    ferrule_value result;
    ferrule_module_create(json.c_str(), code.data(), code.size(), &result);
    module_ = fr::Value::adopt(result);
    if (result.tag == FERRULE_MODULE) return true;
    agree(ferrule_error_message(result.as.object), "twice", true);
    return false;
  }

  /// What the callee got, and then the result or the kind of error.
  std::string call(const char* name, const std::vector<ferrule_value>& args, bool by_name = false) {
    const fr::PackedFunc function = fr::Module(module_)[name];
    const fr::Value last = fr::Value::of("p" + std::to_string(args.size() - 1));
    ferrule_value result;
    by_name ? ferrule_function_call_named(function.handle(), args.data(), args.size(), &last.raw(),
                                          1, &result)
            : ferrule_function_call(function.handle(), args.data(), args.size(), &result);
    print(notes_, fr::Value::adopt(result).raw());
    return std::exchange(notes_, {}).str();
  }

  void agree(const std::string& fast, const std::string& checked, bool in_part = false) const {
    if (in_part ? fast.find(checked) != std::string::npos : fast == checked) return;
    std::fprintf(stderr, "%s\nby plan:    %s\nby checker: %s\n", json_.c_str(), fast.c_str(),
                 checked.c_str());
    std::abort();
  }

 private:
  std::string json_;
  std::ostringstream notes_;
  std::deque<Callee> callees_;
  std::vector<ferrule_implementation> code_;
  fr::Value module_;
};

std::vector<Type> parameters(Source& source, size_t count) {
  std::vector<Type> types;
  // Functions whose parameters are alike have paths of their own.
  const bool alike = source.below(2);
  while (types.size() < count) types.push_back(alike && !types.empty() ? types[0] : source.type());
  return types;
}

std::vector<ferrule_value> arguments(const std::vector<Type>& params) {
  std::vector<ferrule_value> values;
  values.reserve(params.size());
  for (const Type& param : params) values.push_back(param.make());
  return values;
}

void compare_calls(Source& source) {
  const std::vector<Type> params = parameters(source, source.among({1, 1, 2, 2, 3, 4, 5, 16, 17}));
  Trial trial;
  trial.declare("planned", params, false, "");
  trial.declare("checked", params, true, "");
  trial.create();
  for (int round = 0; round < 8; ++round) {
    const std::vector<ferrule_value> args = arguments(params);
    trial.agree(trial.call("planned", args), trial.call("checked", args));
  }
}

void compare_overloads(Source& source) {
  const size_t count = 1 + source.below(2);
  const std::vector<Type> params[] = {parameters(source, count), parameters(source, count)};
  Trial trial;
  trial.declare("either", params[0], source.rarely(), "first");
  trial.declare("either", params[1], false, "second");
  if (!trial.create()) return;
  for (int round = 0; round < 8; ++round) {
    const std::vector<ferrule_value> args = arguments(params[round % 2]);
    const std::string fast = trial.call("either", args);
    const std::string checked = trial.call("either", args, true);
    // Which refusal is the closest may differ, but not that there is one.
    const std::string refusal = " tag " + std::to_string(FERRULE_ERROR);
    trial.agree(fast, checked.find(refusal) == 0 ? refusal : checked, true);
  }
}

void compare_results(Source& source) {
  const Type type = source.type();
  // Any result will do where none is wanted.
  if (type.json == R"("none")") return;
  const ferrule_value drawn = type.make();
  ferrule_value result;
  ferrule_value_retain(&drawn, &result);
  const fr::Value given = fr::Value::adopt(result);
  Trial trial;
  trial.declare("give", {}, false, "", type.json, given.raw());
  trial.create();
  const fr::Value json = fr::Value::of(type.json);
  const ferrule_value args[] = {given.raw(), json.raw()};
  ferrule_function_call(fr::lookup_function("ferrule.cast").handle(), args, 2, &result);
  std::ostringstream checked;
  print(checked, fr::Value::adopt(result).raw());
  trial.agree(trial.call("give", {}), checked.str());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Source source(data, size);
  source.among({compare_calls, compare_calls, compare_overloads, compare_results})(source);
  return 0;
}
