// A module as it is being defined: the part of the builder that is no template. Nothing here is
// public.
#pragma once

#include "function.hpp"
#include "options.hpp"

namespace ferrule::detail {

/// A registered type's entry in the signature.
struct TypeEntry {
  Registration& registration;
  std::string name;
  Json heading;
  /// "values" or "fields", and those.
  const char* members_key;
  Json members;
  TypeEntry* next;
  /// A pointer, so that only modules that have fields compile it.
  void (*write_fields)(TypeEntry&) = nullptr;
};

/// How a function belongs to a class.
struct Role {
  const char* name = nullptr;
  const TypeEntry* owner = nullptr;
  bool has_self = false;
  /// "virtual" or "abstract".
  const char* dispatch = nullptr;
  const char* lifetime = nullptr;
};

/// A View that is kept arrives as an owned array. This lends it to a function as a view, which is
/// all that the function's own code reads.
struct KeptViews {
  KeptViews(const KeptViews&) = delete;
  KeptViews& operator=(const KeptViews&) = delete;
  KeptViews(const ferrule_implementation& inner, const TypeInfo* const* params)
      : inner(inner), params(params) {}
  ~KeptViews() { inner.deleter(inner.context); }

  FERRULE_COLD_ static ferrule_status call(void* self, const ferrule_value* args, std::size_t count,
                                           ferrule_value* result) {
    const KeptViews& function = *static_cast<KeptViews*>(self);
    auto* lent = new (std::nothrow) ferrule_value[count];
    if (!lent) return ferrule_fail(FERRULE_KIND_MEMORY, "out of memory", nullptr, result);
    const TypeInfo* const* param = function.params;
    for (std::size_t i = 0; i < count; ++i, ++param) {
      if ((*param)->kind == TypeInfo::kStopToken) ++param;
      lent[i] = args[i];
      if (args[i].tag != FERRULE_ARRAY || !((*param)->flags & TypeInfo::kView)) continue;
      lent[i].tag = FERRULE_ARRAY_VIEW;
      lent[i].as.tensor = ferrule_array_tensor(args[i].as.object);
    }
    const ferrule_status status = function.inner.call(function.inner.context, lent, count, result);
    delete[] lent;
    return status;
  }

  ferrule_implementation inner;
  const TypeInfo* const* params;
};

class Definition {
 public:
  explicit Definition(const char* name) : name_(name) {}
  Definition(const Definition&) = delete;
  Definition& operator=(const Definition&) = delete;

  FERRULE_COLD_ ~Definition() {
    while (code_) {
      if (!handed_over_) code_->implementation.deleter(code_->implementation.context);
      delete std::exchange(code_, code_->next);
    }
    while (types_) delete std::exchange(types_, types_->next);
  }

  FERRULE_COLD_ void set_doc(const char* doc) { doc_ = doc; }

  FERRULE_COLD_ void add_function(const char* name, Role role, const Callable& callable,
                                  Options options) {
    *code_end_ = new Code{
        {sizeof(ferrule_implementation), callable.call, callable.context, callable.deleter},
        nullptr};
    ferrule_implementation& code = (*code_end_)->implementation;
    code_end_ = &(*code_end_)->next;
    ++code_count_;

    std::string full_name = role.owner ? role.owner->name : "";
    if (name) full_name.append(role.owner ? "." : "").append(name);
    if (role.name && std::string_view(role.name) == "base") full_name.append(".base");
    if (!role.lifetime) role.lifetime = callable.lifetime;
    try {
      write_function(full_name.c_str(), role, callable.types, options);
    } catch (const Error& error) {
      raise(FERRULE_KIND_RUNTIME, {"function '", full_name, "': ", error.what()});
    }
    if (!std::exchange(keeps_view_, false)) return;
    code = {sizeof code, KeptViews::call, new KeptViews(code, callable.types + 1),
            destroy<KeptViews>};
  }

  FERRULE_COLD_ TypeEntry& add_type(Registration& type, const char* kind, const char* name,
                                    const char* members_key, Options options) {
    TypeEntry** end = &types_;
    for (; *end; end = &(*end)->next) {
      if (&(*end)->registration != &type) continue;
      raise(FERRULE_KIND_RUNTIME,
            {"the C++ type ", spelled_name(type.spelling()), " is registered twice"});
    }
    TypeEntry& entry = *(*end = new TypeEntry{type, name, {}, members_key, {}, nullptr});
    (entry.heading << "{").member("kind", kind).member("name", name);
    std::string key = name_;
    key.append(".").append(name);
    for (const Option& option : options) {
      entry.heading.member("doc", option.doc);
      if (option.key) key = option.key;
      if (option.flag) entry.heading << ",\"" << option.flag << "\":true";
    }
    entry.heading.member("key", key.c_str());
    // What an earlier, failed attempt to load the module left behind.
    while (type.fields) delete std::exchange(type.fields, type.fields->next);
    delete std::exchange(type.key, new std::string(key));
    return entry;
  }

  /// Another module may use a class only if it agrees on all this.
  FERRULE_COLD_ static void set_layout(TypeEntry& entry, std::size_t size, std::size_t alignment) {
#if defined(_LIBCPP_VERSION)
    constexpr const char* kLibrary = "libc++";
#elif defined(__GLIBCXX__)
    constexpr const char* kLibrary = "libstdc++";
#else
    constexpr const char* kLibrary = "msvc";
#endif
    (entry.heading << R"(,"layout":")" << kLibrary << " size ")
        .number(static_cast<std::int64_t>(size));
    (entry.heading << " align ").number(static_cast<std::int64_t>(alignment)) << "\"";
  }

  FERRULE_COLD_ static void add_value(TypeEntry& entry, const char* name, std::int64_t value,
                                      const char* doc) {
    (entry.members.comma() << "{").member("name", name).member("doc", doc) << R"(,"value":)";
    entry.members.number(value) << "}";
  }

  FERRULE_COLD_ static void add_field(TypeEntry& entry, const char* name, Field* field,
                                      const TypeInfo& type, const char* doc) {
    Field** end = &entry.registration.fields;
    while (*end) end = &(*end)->next;
    *end = field;
    field->name = name;
    field->doc = doc ? doc : "";
    field->type = &type;
    entry.write_fields = write_fields;
  }

  /// It waits for all the types, which the defaults of options may be of.
  FERRULE_COLD_ static void write_fields(TypeEntry& entry) {
    const Registration& type = entry.registration;
    void* defaults = type.destroy_options ? type.create() : nullptr;
    const Value owner = checked(ferrule_instance_create, 0U, defaults, type.destroy_options);
    for (const Field* field = type.fields; field; field = field->next) {
      Json& json = entry.members.comma() << "{";
      json.member("name", field->name.c_str()).member("doc", field->doc.c_str());
      (json << R"(,"type":)").type(*field->type);
      if (defaults && is_literal(*field, defaults)) {
        (json << R"(,"default":)").literal(field->get(defaults).raw());
      }
      json << "}";
    }
  }

  FERRULE_COLD_ Value finish() {
    Json json;
    (json << R"({"format":1)").member("name", name_).member("doc", doc_.c_str()) << R"(,"types":[)";
    for (TypeEntry* entry = types_; entry; entry = entry->next) {
      if (entry->write_fields) entry->write_fields(*entry);
      json.comma() << entry->heading;
      if (entry->registration.base) (json << R"(,"base":)").key(*entry->registration.base);
      if (entry->members_key)
        json << ",\"" << entry->members_key << "\":[" << entry->members << "]";
      json << "}";
    }
    const std::string signature = (json << R"(],"functions":[)" << functions_ << "]}").finish();

    auto** table = new const ferrule_implementation*[code_count_];
    auto** next = table;
    for (const Code* code = code_; code; code = code->next) *next++ = &code->implementation;
    ferrule_value module;
    const ferrule_status status =
        ferrule_module_create(signature.c_str(), table, code_count_, &module);
    handed_over_ = true;
    delete[] table;
    if (status != FERRULE_OK) raise(module);

    this_module = module.as.object;
    for (const TypeEntry* entry = types_; entry; entry = entry->next) {
      entry->registration.id = ferrule_module_type(this_module, entry->registration.key->c_str());
      const Registration& type = entry->registration;
      if (type.methods.size) checked(ferrule_class_define, type.id, &type.methods);
    }
    return Value::adopt(module);
  }

 private:
  struct Code {
    ferrule_implementation implementation;
    Code* next;
  };

  FERRULE_COLD_ void write_function(const char* name, Role role, const TypeInfo* const* types,
                                    Options options) {
    Json& json = functions_;
    (json.comma() << "{").member("name", name).member("role", role.name);
    if (role.owner) (json << R"(,"owner":)").key(role.owner->registration);
    for (const Option& option : options) {
      json.member("doc", option.doc);
      if (option.flag) json << ",\"" << option.flag << "\":true";
      if (option.lifetime) role.lifetime = option.lifetime;
    }
    json.member("dispatch", role.dispatch).member("lifetime", role.lifetime);
    TypeOptions result;
    result.dropped =
        TypeInfo::kView | TypeInfo::kContiguous | TypeInfo::kColumnMajor | TypeInfo::kPadded;
    (json << R"(,"result":)").type(*types[0], result);
    json.stoppable(types + 1);
    json << R"(,"params":[)";
    const bool streams = has(*types[0], TypeInfo::kStream, 0);
    const Option* option = options.begin();
    std::int64_t position = 0;
    for (const TypeInfo* const* next = types + 1; *next; ++next) {
      if ((*next)->kind == TypeInfo::kStopToken) continue;
      const bool is_self = role.has_self && position == 0;
      const std::string unnamed = (Json() << "arg").number(position++).finish();
      const arg fallback(is_self ? "self" : unnamed.c_str());
      while (option != options.end() && !option->parameter) ++option;
      const bool is_named = !is_self && option != options.end();
      write_parameter(is_named ? *option++->parameter : fallback, **next, role, streams);
    }
    json << "]}";
  }

  /// Whether a type, or one in its containers, is of this kind and has these flags.
  FERRULE_COLD_ static bool has(const TypeInfo& type, TypeInfo::Kind kind, int flags) {
    if (type.kind == kind && (type.flags & flags) == flags) return true;
    for (const TypeInfo* const* item = type.items; item && *item; ++item) {
      if (type.kind != TypeInfo::kFunction && has(**item, kind, flags)) return true;
    }
    return false;
  }

  /// Whether C++ could store a reference to what it gets as this type. A constructor of `owner` is
  /// taken to copy another of its own class.
  FERRULE_COLD_ static bool could_be_stored(const TypeInfo& type, const Registration* owner) {
    if (type.kind == TypeInfo::kArray) {
      return type.flags & TypeInfo::kView && !(type.flags & TypeInfo::kCopy);
    }
    if (type.kind == TypeInfo::kNamed) {
      return type.flags & TypeInfo::kReference &&
             (type.registration != owner || type.flags & TypeInfo::kPointer);
    }
    for (const TypeInfo* const* item = type.items; item && *item; ++item) {
      if (type.kind != TypeInfo::kFunction && could_be_stored(**item, owner)) return true;
    }
    return false;
  }

  FERRULE_COLD_ void write_parameter(const arg& parameter, const TypeInfo& declared, Role role,
                                     bool streams) {
    if (parameter.nullable_ && !(declared.flags & TypeInfo::kPointer)) {
      raise(FERRULE_KIND_RUNTIME, {"'", parameter.name_, "' is nullable, but is no pointer"});
    }
    const TypeInfo* const items[] = {&declared, nullptr};
    const TypeInfo optional{TypeInfo::kOptional, nullptr, items};
    const TypeInfo& type = parameter.nullable_ ? optional : declared;
    Json& json = functions_;
    TypeOptions options = parameter.type_;
    const bool constructs = role.name && std::string_view(role.name) == "constructor";
    const bool kept = parameter.kept_ || (constructs && !parameter.copied_ &&
                                          could_be_stored(type, &role.owner->registration));
    const bool streamed = streams && !parameter.copied_ && could_be_stored(type, nullptr);
    options.kept = kept || streamed;
    options.is_argument = true;
    keeps_view_ |= options.kept && type.flags & TypeInfo::kView;
    (json.comma() << "{").member("name", parameter.name_).member("doc", parameter.doc_);
    const int kinds = (json << R"(,"type":)").type(type, options);
    const bool for_array = options.shape || options.flags || options.device || options.dtype.bits;
    if (for_array && !(kinds & 1 << TypeInfo::kArray)) {
      raise(FERRULE_KIND_RUNTIME,
            {"'", parameter.name_, "' has options for an array, but is none"});
    }
    if (options.callback && !(kinds & 1 << TypeInfo::kFunction)) {
      raise(FERRULE_KIND_RUNTIME,
            {"'", parameter.name_, "' names a callback, but is no std::function"});
    }
    if (kept) json << R"(,"kept":true)";
    if (streamed) json << R"(,"streamed":true)";
    if (has(type, TypeInfo::kSimple, TypeInfo::kPath)) json << R"(,"path":true)";
    if (parameter.has_default_) (json << R"(,"default":)").literal(parameter.default_.raw());
    json << "}";
  }

  const char* name_;
  std::string doc_;
  Json functions_;
  TypeEntry* types_ = nullptr;
  Code* code_ = nullptr;
  Code** code_end_ = &code_;
  std::size_t code_count_ = 0;
  /// Of the function that is being written.
  bool keeps_view_ = false;
  /// The runtime owns the contexts.
  bool handed_over_ = false;
};

}  // namespace ferrule::detail
