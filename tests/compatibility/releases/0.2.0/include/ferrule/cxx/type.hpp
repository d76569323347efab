// C++ types as constant descriptions, and those as a signature's JSON. The templates only point at
// data, and one function writes it, so that modules build fast. Nothing here is public.
#pragma once

#include "value.hpp"

namespace ferrule::detail {

struct TypeInfo;

/// A field of a record or of options, with the conversions of its type.
struct Field {
  virtual ~Field() = default;
  virtual Value get(const void* record) const = 0;
  virtual void set(void* record, const ferrule_value& value) const = 0;

  std::string name;
  std::string doc;
  const TypeInfo* type = nullptr;
  Field* next = nullptr;
};

/// What a module's builder has registered for one C++ enum or class. It lasts as long as the
/// module.
struct Registration {
  /// A compiler's function signature that has the C++ name in it.
  const char* (*spelling)();
  const std::string* key = nullptr;
  ferrule_type id = 0;
  /// Set for a record or options only.
  void* (*create)() = nullptr;
  Field* fields = nullptr;
  /// Set for options only, whose fields cross by name.
  ferrule_deleter destroy_options = nullptr;
  /// Set for a class or an exception only.
  const Registration* base = nullptr;
  ferrule_class methods{};
};

template <typename T>
constexpr const char* spelling() {
#if defined(__GNUC__)
  return __PRETTY_FUNCTION__;
#else
  return __FUNCSIG__;
#endif
}

/// The name of T in a `spelling`.
constexpr std::string_view spelled_name(std::string_view spelling) {
  const std::size_t start = spelling.find("T = ");
  if (start == std::string_view::npos) return spelling;
  return spelling.substr(start + 4, spelling.size() - start - 5);
}

template <typename T>
FERRULE_PER_MODULE_ inline Registration registration{spelling<T>};

/// The module that this library defines, once it has been made.
FERRULE_PER_MODULE_ inline ferrule_object* this_module = nullptr;

struct TypeInfo {
  enum Kind : std::uint8_t {
    kSimple,
    kNumber,
    kOptional,
    kList,
    kMap,
    kTuple,
    kVariant,
    kStream,
    kFunction,
    kNamed,
    kArray,
    /// A parameter that the signature does not show.
    kStopToken
  };
  enum Flag : std::uint16_t {
    kWritable = 1,
    kView = 2,
    kContiguous = 4,
    kAnyDevice = 8,
    kShared = 16,
    /// A std::unique_ptr, or a list that is a set.
    kUnique = 32,
    /// A pointer of any sort, which may be declared nullable.
    kPointer = 64,
    /// The callee gets the instance itself, and no copy.
    kReference = 128,
    kColumnMajor = 256,
    kPadded = 512,
    /// An array of a Convert, and one of those that does not refer to what it was made from.
    kConverted = 1024,
    kCopy = 2048,
    kPath = 4096,
  };

  Kind kind;
  /// The JSON of a kSimple type.
  const char* json = nullptr;
  /// Ends in null. A function's result comes first.
  const TypeInfo* const* items = nullptr;
  Registration* registration = nullptr;
  /// With no bits, any dtype.
  DLDataType dtype{};
  /// -1 is any rank.
  int rank = -1;
  int flags = 0;
  /// An array's extents or a list's size, where -1 is any; or null.
  const std::int64_t* extents = nullptr;
};

template <const TypeInfo*... Items>
inline constexpr const TypeInfo* kTypeList[] = {Items..., nullptr};

/// What fr::arg, and the place where it stands, add to a type.
struct TypeOptions {
  const char* shape = nullptr;
  DLDataType dtype{};
  std::int32_t device = 0;
  int flags = 0;
  /// A View is kept, and so needs an owned array.
  bool kept = false;
  /// It is a parameter itself, so that a list of numbers can be read from the caller's array.
  bool is_argument = false;
  /// The flags that a Convert's array does not have here.
  int dropped = 0;
  /// A std::function's name, and those of its parameters.
  const char* callback = nullptr;
  const char* callback_params = nullptr;
};

/// Calls one of the runtime's own functions.
FERRULE_COLD_ inline Value call_runtime(const char* name,
                                        std::initializer_list<ferrule_value> args) {
  const Value function = checked(ferrule_function_lookup, name);
  return checked(ferrule_function_call, function.handle(), args.begin(), args.size());
}

inline ferrule_value integer(std::int64_t number, std::int32_t tag = FERRULE_INT,
                             std::uint32_t extra = 0) {
  return {tag, extra, {number}};
}

/// A signature's JSON, as it is written.
class Json {
 public:
  FERRULE_COLD_ Json() = default;
  Json(const Json&) = delete;
  Json& operator=(const Json&) = delete;
  FERRULE_COLD_ ~Json() = default;

  FERRULE_COLD_ Json& operator<<(std::string_view text) {
    text_ += text;
    return *this;
  }
  Json& operator<<(const char* text) { return *this << std::string_view(text); }
  FERRULE_COLD_ Json& operator<<(const Json& other) { return *this << other.text_; }

  /// A comma, unless this is the first item of a list or object.
  FERRULE_COLD_ Json& comma() {
    return text_.empty() || text_.back() == '[' || text_.back() == '{' ? *this : *this << ",";
  }

  FERRULE_COLD_ Json& literal(const ferrule_value& value) {
    return *this << contents(call_runtime("ferrule.literal", {value}).raw());
  }

  FERRULE_COLD_ Json& number(std::int64_t value) { return literal(integer(value)); }

  FERRULE_COLD_ Json& quoted(std::string_view text) {
    return literal(checked(ferrule_string_create, text.data(), text.size()).raw());
  }

  /// `"key":"text"`, after a comma if it needs one. Null text is left out.
  FERRULE_COLD_ Json& member(const char* key, const char* text) {
    return text ? (comma() << "\"" << key << "\":").quoted(text) : *this;
  }

  /// Writes a type, and returns a bit for each kind in it that `options` apply to.
  FERRULE_COLD_ int type(const TypeInfo& info, TypeOptions options = {}) {
    int kinds = 1 << info.kind;
    TypeOptions inner;
    inner.kept = options.kept;
    inner.dropped = options.dropped;
    const bool is_argument = std::exchange(options.is_argument, false);
    switch (info.kind) {
      case TypeInfo::kStopToken:
      case TypeInfo::kSimple:
        *this << info.json;
        return 0;
      case TypeInfo::kNumber:
        dtype(info.dtype);
        return 0;
      case TypeInfo::kOptional:
        options.is_argument = is_argument;
        kinds = (*this << R"({"kind":"optional","item":)").type(*info.items[0], options);
        break;
      case TypeInfo::kStream:
        options.kept = false;
        kinds = (*this << R"({"kind":"stream","item":)").type(*info.items[0], options);
        break;
      case TypeInfo::kList:
        kinds = (*this << R"({"kind":"list","item":)").type(*info.items[0], options);
        if (info.flags & TypeInfo::kUnique) *this << R"(,"unique":true)";
        if (info.extents && *info.extents >= 0) (*this << R"(,"size":)").number(*info.extents);
        if (is_argument && info.items[0]->kind == TypeInfo::kNumber) *this << R"(,"view":true)";
        break;
      case TypeInfo::kMap:
        (*this << R"({"kind":"map","key":)").type(*info.items[0]);
        kinds = (*this << R"(,"value":)").type(*info.items[1], options);
        break;
      case TypeInfo::kTuple:
      case TypeInfo::kVariant:
        *this << R"({"kind":")" << (info.kind == TypeInfo::kTuple ? "tuple" : "variant");
        (*this << R"(","items":)").types(info.items, inner);
        break;
      case TypeInfo::kFunction:
        function(info, options);
        break;
      case TypeInfo::kNamed:
        *this << (info.flags & TypeInfo::kWritable ? R"({"mutable":true,)" : "{");
        if (info.flags & TypeInfo::kShared) *this << R"("pass":"shared",)";
        if (info.flags & TypeInfo::kUnique) *this << R"("pass":"unique",)";
        *this << R"("kind":"named","key":)";
        key(*info.registration);
        break;
      case TypeInfo::kArray:
        array(info, options);
        break;
    }
    *this << "}";
    return kinds;
  }

  /// Says so if one of these parameters is a StopToken.
  FERRULE_COLD_ void stoppable(const TypeInfo* const* params) {
    while (*params && (*params)->kind != TypeInfo::kStopToken) ++params;
    if (*params) *this << R"(,"stoppable":true)";
  }

  /// A type may be used before it is registered, so its key is written as a mark and the address
  /// of its Registration. JSON has no control characters of its own.
  FERRULE_COLD_ Json& key(const Registration& type) {
    const auto address = reinterpret_cast<std::uintptr_t>(&type);
    return *this << std::string_view(&kMark, 1)
                 << std::string_view(reinterpret_cast<const char*>(&address), sizeof address);
  }

  /// The text, with each type's key filled in.
  FERRULE_COLD_ std::string finish() const {
    Json out;
    std::string_view rest = text_;
    for (std::size_t mark = 0; (mark = rest.find(kMark)) != std::string_view::npos;) {
      std::uintptr_t address = 0;
      rest.copy(reinterpret_cast<char*>(&address), sizeof address, mark + 1);
      (out << rest.substr(0, mark)).quoted(key_of(*reinterpret_cast<const Registration*>(address)));
      rest.remove_prefix(mark + 1 + sizeof address);
    }
    return (out << rest).text_;
  }

  FERRULE_COLD_ static const std::string& key_of(const Registration& type) {
    if (!type.key) {
      const std::string_view name = spelled_name(type.spelling());
      raise(FERRULE_KIND_RUNTIME,
            {"the C++ type ", name,
             " is not registered; use m.enum_, m.record, m.options or m.class_, or specialise "
             "fr::Convert for it",
             ", as <ferrule/eigen.hpp> and <ferrule/opencv.hpp> do for matrices"});
    }
    return *type.key;
  }

 private:
  static constexpr char kMark = '\x01';

  FERRULE_COLD_ void types(const TypeInfo* const* items, const TypeOptions& options) {
    for (*this << "["; *items; ++items) {
      if ((*items)->kind != TypeInfo::kStopToken) comma().type(**items, options);
    }
    *this << "]";
  }

  /// Takes the first word off a list such as "a, b". It is empty at the end.
  FERRULE_COLD_ static std::string_view next_word(const char*& list) {
    while (*list == ',' || *list == ' ') ++list;
    const char* start = list;
    while (*list && *list != ',' && *list != ' ') ++list;
    return {start, static_cast<std::size_t>(list - start)};
  }

  FERRULE_COLD_ void function(const TypeInfo& info, const TypeOptions& options) {
    TypeOptions inner;
    // A host's function may keep the arrays that it gets.
    inner.dropped = TypeInfo::kView;
    (*this << R"({"kind":"function","result":)").type(*info.items[0], inner);
    (*this << R"(,"params":)").types(info.items + 1, inner);
    stoppable(info.items + 1);
    if (!options.callback) return;
    member("name", options.callback) << R"(,"names":[)";
    const char* names = options.callback_params;
    for (std::string_view name; !(name = next_word(names)).empty();) comma().quoted(name);
    *this << "]";
  }

  FERRULE_COLD_ void dtype(DLDataType dtype) {
    literal(call_runtime("ferrule.dtype_name",
                         {integer(dtype.code), integer(dtype.bits), integer(dtype.lanes)})
                .raw());
  }

  FERRULE_COLD_ void array(const TypeInfo& info, const TypeOptions& options) {
    if (info.dtype.bits && (options.dtype.bits || options.flags & TypeInfo::kWritable)) {
      raise(FERRULE_KIND_RUNTIME, {"dtype() and writable() are for NDArray parameters only"});
    }
    int flags = info.flags;
    if (flags & TypeInfo::kConverted) flags &= ~options.dropped;
    // A dense array has no gaps.
    if (options.flags & TypeInfo::kContiguous) flags &= ~TypeInfo::kPadded;
    flags |= options.flags;
    *this << R"({"kind":"array")";
    if (flags & TypeInfo::kWritable) *this << R"(,"writable":true)";
    if (flags & TypeInfo::kContiguous) *this << R"(,"contiguous":true)";
    if (flags & TypeInfo::kColumnMajor) *this << R"(,"column_major":true)";
    if (flags & TypeInfo::kPadded) *this << R"(,"padded":true)";
    if (flags & TypeInfo::kView && !options.kept) *this << R"(,"view":true)";
    if (info.dtype.bits || options.dtype.bits) {
      (*this << R"(,"dtype":)").dtype(info.dtype.bits ? info.dtype : options.dtype);
    }
    if (options.device) {
      (*this << R"(,"device":)")
          .literal(call_runtime("ferrule.device_name", {integer(options.device)}).raw());
    } else if (flags & TypeInfo::kAnyDevice) {
      *this << R"(,"device":null)";
    }
    if (info.rank < 0 && !options.shape) return;
    *this << R"(,"shape":[)";
    if (extents(info, options.shape) != info.rank && info.rank >= 0) {
      raise(FERRULE_KIND_RUNTIME, {"the shape '", options.shape, "' is not of its array's rank"});
    }
    *this << "]";
  }

  /// Writes the extents of a type, with those of "m, 3, _" where it fixes none, and counts them.
  FERRULE_COLD_ int extents(const TypeInfo& info, const char* shape) {
    for (int axis = 0;; ++axis) {
      const std::string_view extent = shape ? next_word(shape) : axis < info.rank ? "_" : "";
      if (extent.empty()) return axis;
      if (info.extents && axis < info.rank && info.extents[axis] >= 0) {
        comma().number(info.extents[axis]);
      } else if (extent == "_") {
        comma() << "null";
      } else if (extent.find_first_not_of("-0123456789") == std::string_view::npos) {
        comma() << extent;
      } else {
        comma().quoted(extent);
      }
    }
  }

  std::string text_;
};

/// `value` after the runtime's check against a type.
FERRULE_COLD_ inline Value cast(const Value& value, const TypeInfo& info) {
  Json json;
  json.type(info);
  const std::string text = json.finish();
  ferrule_value scope{this_module ? FERRULE_MODULE : FERRULE_NONE, 0, {}};
  scope.as.object = this_module;
  return call_runtime(
      "ferrule.cast",
      {value.raw(), checked(ferrule_string_create, text.data(), text.size()).raw(), scope});
}

}  // namespace ferrule::detail
