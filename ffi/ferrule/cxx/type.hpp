// C++ types as constant descriptions, and those as a signature's JSON. The templates only point at
// data, and one function writes it, so that modules build fast. Nothing here is public.
#pragma once

#include "value.hpp"

namespace ferrule::detail {

/// A record's field, with the conversions of its type.
struct Field {
  virtual ~Field() = default;
  virtual Value get(const void* record) const = 0;
  virtual void set(void* record, const ferrule_value& value) const = 0;

  Field* next = nullptr;
};

/// What a module's builder has registered for one C++ enum or class. It lasts as long as the
/// module.
struct Registration {
  /// A compiler's function signature that has the C++ name in it.
  const char* (*spelling)();
  const std::string* key = nullptr;
  ferrule_type id = 0;
  /// Set for a record only.
  void* (*create)() = nullptr;
  Field* fields = nullptr;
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
    kFunction,
    kNamed,
    kArray
  };
  enum Flag : std::uint8_t {
    kWritable = 1,
    kView = 2,
    kContiguous = 4,
    kAnyDevice = 8,
    kShared = 16,
    kUnique = 32,
    /// A pointer of any sort, which may be declared nullable.
    kPointer = 64,
    /// The callee gets the instance itself, and no copy.
    kReference = 128,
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
  std::uint8_t flags = 0;
};

template <const TypeInfo*... Items>
inline constexpr const TypeInfo* kTypeList[] = {Items..., nullptr};

/// What fr::arg adds to the arrays of a parameter.
struct ArrayOptions {
  const char* shape = nullptr;
  DLDataType dtype{};
  std::int32_t device = 0;
  std::uint8_t flags = 0;
  /// A View is kept, and so needs an owned array.
  bool kept = false;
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

  FERRULE_COLD_ Json& quoted(std::string_view text) {
    return literal(checked(ferrule_string_create, text.data(), text.size()).raw());
  }

  /// `"key":"text"`, after a comma if it needs one. Null text is left out.
  FERRULE_COLD_ Json& member(const char* key, const char* text) {
    return text ? (comma() << "\"" << key << "\":").quoted(text) : *this;
  }

  /// Writes a type, and returns whether it has an array for `options` to apply to.
  FERRULE_COLD_ bool type(const TypeInfo& info, const ArrayOptions& options = {}) {
    bool has_array = false;
    switch (info.kind) {
      case TypeInfo::kSimple:
        *this << info.json;
        return false;
      case TypeInfo::kNumber:
        dtype(info.dtype);
        return false;
      case TypeInfo::kOptional:
      case TypeInfo::kList:
        *this << R"({"kind":")" << (info.kind == TypeInfo::kList ? "list" : "optional")
              << R"(","item":)";
        has_array = type(*info.items[0], options);
        break;
      case TypeInfo::kMap:
        (*this << R"({"kind":"map","key":)").type(*info.items[0]);
        has_array = (*this << R"(,"value":)").type(*info.items[1], options);
        break;
      case TypeInfo::kTuple:
        (*this << R"({"kind":"tuple","items":)").types(info.items, options.kept);
        break;
      case TypeInfo::kFunction:
        (*this << R"({"kind":"function","result":)").type(*info.items[0]);
        (*this << R"(,"params":)").types(info.items + 1);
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
        has_array = true;
        break;
    }
    *this << "}";
    return has_array;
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
      raise(FERRULE_KIND_RUNTIME, {"the C++ type ", spelled_name(type.spelling()),
                                   " is not registered; use m.enum_, m.record or m.class_"});
    }
    return *type.key;
  }

 private:
  static constexpr char kMark = '\x01';

  FERRULE_COLD_ void types(const TypeInfo* const* items, bool kept = false) {
    for (*this << "["; *items; ++items) comma().type(**items, {nullptr, {}, 0, 0, kept});
    *this << "]";
  }

  FERRULE_COLD_ void dtype(DLDataType dtype) {
    literal(call_runtime("ferrule.dtype_name",
                         {integer(dtype.code), integer(dtype.bits), integer(dtype.lanes)})
                .raw());
  }

  FERRULE_COLD_ void array(const TypeInfo& info, const ArrayOptions& options) {
    if (info.dtype.bits && (options.dtype.bits || options.flags & TypeInfo::kWritable)) {
      raise(FERRULE_KIND_RUNTIME, {"dtype() and writable() are for NDArray parameters only"});
    }
    const int flags = info.flags | options.flags;
    *this << R"({"kind":"array")";
    if (flags & TypeInfo::kWritable) *this << R"(,"writable":true)";
    if (flags & TypeInfo::kContiguous) *this << R"(,"contiguous":true)";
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
    if (!options.shape) {
      for (int axis = 0; axis < info.rank; ++axis) comma() << "null";
    } else if (extents(options.shape) != info.rank && info.rank >= 0) {
      raise(FERRULE_KIND_RUNTIME, {"the shape '", options.shape, "' is not of its array's rank"});
    }
    *this << "]";
  }

  /// Writes the extents of "m, 3, _" and counts them.
  FERRULE_COLD_ int extents(const char* shape) {
    int rank = 0;
    for (const char* end = shape; *end;) {
      const char* start = end;
      while (*end && *end != ',' && *end != ' ') ++end;
      const std::string_view extent(start, static_cast<std::size_t>(end - start));
      if (*end) ++end;
      if (extent.empty()) continue;
      ++rank;
      if (extent == "_") {
        comma() << "null";
      } else if (extent.find_first_not_of("-0123456789") == std::string_view::npos) {
        comma() << extent;
      } else {
        comma().quoted(extent);
      }
    }
    return rank;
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
