// JSON to signatures. Whatever passes here is safe to check calls against.
#include <algorithm>
#include <set>

#include "array/array.h"
#include "signature/fields.h"
#include "signature/literal.h"
#include "value/json.h"

namespace ferrule::runtime {
namespace {

constexpr std::string_view kRoles[] = {"function",      "constant",      "static", "constructor",
                                       "static_getter", "static_setter", "method", "getter",
                                       "setter",        "base"};
constexpr size_t kFirstRoleWithSelf = 6;

/// The Kind or Form of this name.
template <typename Enum>
Enum choose(std::string_view name, const char* what) {
  for (uint8_t number = 0;; ++number) {
    const std::string_view known = name_of(static_cast<Enum>(number));
    if (known.empty()) refuse({"unknown ", what, " '", name, "'"});
    if (known == name) return static_cast<Enum>(number);
  }
}

[[noreturn]] void refuse_twice(const std::string& name, const char* what) {
  refuse({"the ", what, " '", name, "' is declared twice"});
}

void require_new(std::set<std::string>& seen, const std::string& name, const char* what) {
  if (!seen.insert(name).second) refuse_twice(name, what);
}

Extent read_extent(const ferrule_value& json) {
  if (json.tag == FERRULE_NONE) return {};
  if (json.tag == FERRULE_STRING) return {-1, std::string(contents(json))};
  if (json.tag != FERRULE_INT || json.as.integer < 0) {
    refuse({"an extent cannot be ", describe(json)});
  }
  return {json.as.integer, ""};
}

ArraySpec read_array(const Fields& json, bool advisory_shape) {
  ArraySpec spec;
  const auto want = [&](uint64_t mask, uint64_t value) {
    spec.mask |= mask;
    spec.wanted |= value;
  };
  if (const std::string name = json.text("dtype"); !name.empty()) {
    spec.dtype = find_dtype(name);
    if (!spec.dtype) refuse({"unknown dtype '", name, "'"});
    want(traits::kDType, dtype_bits(*spec.dtype));
  }
  if (json.get("shape", FERRULE_LIST)) {
    std::vector<Extent>& shape = spec.shape.emplace();
    for (const ferrule_value& extent : json.list("shape")) shape.push_back(read_extent(extent));
    if (shape.size() > FERRULE_MAX_RANK) refuse({"a rank may be at most ", FERRULE_MAX_RANK});
    if (!advisory_shape) want(traits::kRank, shape.size() << traits::kRankShift);
  }
  if (const std::string name = json.has("device") ? json.text("device") : "cpu"; !name.empty()) {
    const std::optional<int32_t> device = find_device(name);
    if (!device) refuse({"unknown device '", name, "'"});
    spec.device = device_class({static_cast<DLDeviceType>(*device), 0});
    want(traits::kDevice, static_cast<uint64_t>(*spec.device) << traits::kDeviceShift);
  }
  spec.advisory_shape = advisory_shape;
  spec.advice = json.text("advice");
  spec.view = json.flag("view");
  spec.writable = json.flag("writable");
  spec.contiguous = json.flag("contiguous");
  if (spec.writable) want(traits::kWritable, traits::kWritable);
  spec.column_major = spec.contiguous && json.flag("column_major");
  spec.padded = spec.contiguous && json.flag("padded");
  if (spec.contiguous && !spec.column_major && !spec.padded)
    want(traits::kContiguous, traits::kContiguous);
  // Only a callee that knows the dtype reads elements in place; others pass the array on.
  if (spec.dtype && spec.device == kDLCPU) want(traits::kAligned, traits::kAligned);
  return spec;
}

/// The dtype of a scalar type of this name, if there is one.
std::optional<DLDataType> find_scalar(std::string_view name) {
  const std::optional<DLDataType> dtype = find_dtype(name);
  const bool other = name == "bool" || name == "complex64" || name == "complex128";
  return dtype && (is_block_dtype(*dtype) || other) ? dtype : std::nullopt;
}

class Reader {
 public:
  Reader(const Signature* scope, Prepare prepare) : scope_(scope), prepare_(prepare) {}

  Type type(const ferrule_value& value, bool advisory_shapes = false) const {
    const bool bare = value.tag == FERRULE_STRING;
    const std::string name = bare ? std::string(contents(value)) : Fields(value).name("kind");
    Type made;
    if (const std::optional<DLDataType> dtype = bare ? find_scalar(name) : std::nullopt) {
      made.kind = Kind::kScalar;
      made.dtype = *dtype;
      return made;
    }
    made.kind = choose<Kind>(name, bare ? "type" : "kind of type");
    const auto json = [&] {
      if (bare) refuse({"the type '", name, "' must be an object with a 'kind'"});
      return Fields(value);
    };
    const auto add = [&](const ferrule_value& item) {
      made.items.push_back(type(item, advisory_shapes || made.kind == Kind::kResults));
    };
    std::set<std::string> seen;
    switch (made.kind) {
      case Kind::kOptional:
        add(json().need("item"));
        break;
      case Kind::kList:
        add(json().need("item"));
        made.unique = json().flag("unique");
        made.array.view = json().flag("view");
        if (const ferrule_value* size = json().get("size", FERRULE_INT)) {
          made.size = read_extent(*size).size;
        }
        break;
      case Kind::kStream:
        add(json().need("item"));
        made.callback = pull_of(made.items[0]);
        break;
      case Kind::kMap:
        add(json().need("key"));
        add(json().need("value"));
        break;
      case Kind::kTuple:
      case Kind::kVariant:
        for (const ferrule_value& item : json().list("items")) add(item);
        if (made.kind == Kind::kVariant && made.items.empty()) refuse({"a variant needs 'items'"});
        break;
      case Kind::kResults:
        for (const ferrule_value& field : json().list("fields")) {
          require_new(seen, made.names.emplace_back(Fields(field).name()), "result");
          add(Fields(field).need("type"));
        }
        break;
      case Kind::kFunction:
        if (json().get("params", FERRULE_LIST)) made.callback = callback(json());
        break;
      case Kind::kNamed:
        made.declared = &declared(json().name("key"));
        made.is_mutable = json().flag("mutable");
        made.pass = json().choice<Pass>("pass", kPassNames);
        if (made.declared->form == Named::kException) {
          refuse({made.declared->name, " is an exception, and no type of a value"});
        }
        // A smart pointer to a record holds a copy.
        if (made.pass != Pass::kReference && !made.declared->has_instances()) {
          made.pass = Pass::kReference;
          made.is_mutable = false;
        }
        if (made.is_mutable && !made.declared->has_instances()) {
          refuse({made.declared->name, " is passed by value, so a change to it would be lost"});
        }
        break;
      case Kind::kArray:
        made.array = read_array(json(), advisory_shapes);
        break;
      case Kind::kScalar:
        refuse({"a scalar type goes by its dtype's name, such as 'int32'"});
      case Kind::kNone:
      case Kind::kDuration:
      case Kind::kString:
      case Kind::kBytes:
      case Kind::kModule:
      case Kind::kAny:
        break;
    }
    return made;
  }

  std::shared_ptr<const Prototype> function(const Fields& json) const {
    auto made = std::make_shared<Prototype>();
    made->name = json.text("name");
    try {
      made->doc = json.text("doc");
      made->quick = json.flag("quick");
      made->stoppable = json.flag("stoppable");
      made->async = json.flag("async");
      std::set<std::string> seen;
      for (const ferrule_value& entry : parameters(json)) {
        made->params.push_back(parameter(entry, made->params.size()));
        require_new(seen, made->params.back().name, "parameter");
      }
      if (json.has("result")) made->result = type(json.need("result"));
      read_role(json, *made);
      read_lifetimes(json, *made);
      prepare_(*made);
    } catch (const Failure& failure) {
      fail_within({"function '", made->name, "': "}, failure);
    }
    return made;
  }

  void body(const Fields& json, Declared& declared) const {
    switch (declared.form) {
      case Named::kEnum:
        declared.flags = json.flag("flags");
        return members(json.list("values"), declared, "value");
      case Named::kRecord:
      case Named::kOptions:
        return members(json.list("fields"), declared, "field");
      case Named::kArrayClass:
        declared.array = read_array(Fields(json.need("array")), false);
        break;
      case Named::kException:
        declared.error = json.text("error", FERRULE_KIND_RUNTIME);
        [[fallthrough]];
      case Named::kClass:
        declared.abstract = json.flag("abstract");
        declared.subclassable = json.flag("subclassable");
        if (json.get("base", FERRULE_STRING)) declared.base = &this->declared(json.name("base"));
        if (declared.base && (declared.base->form != declared.form || declared.external)) {
          refuse({"it cannot have the base '", declared.base->key, "'"});
        }
        break;
    }
  }

  /// Reads the defaults of options, and checks them as a function's are.
  void defaults(const Fields& json, Declared& options) const {
    Prototype checked;
    for (const ferrule_value& entry : json.list("fields")) {
      const Member& field = options.members[checked.params.size()];
      Parameter& param = checked.params.emplace_back(Parameter{field.name, "", field.type});
      if (const ferrule_value* value = Fields(entry).has("default")) {
        param.default_value = read_literal(*value, field.type);
      }
    }
    prepare_(checked);
    for (size_t i = 0; i < checked.params.size(); ++i) {
      options.members[i].default_value = std::move(checked.params[i].default_value);
    }
  }

 private:
  static std::shared_ptr<const Prototype> pull_of(const Type& item) {
    auto pull = std::make_shared<Prototype>();
    pull->result = item;
    return pull;
  }

  void members(const std::vector<ferrule_value>& entries, Declared& declared,
               const char* what) const {
    // The indexes point into the members, which therefore never move.
    declared.members.reserve(entries.size());
    for (const ferrule_value& entry : entries) {
      const Fields fields(entry);
      Member& member = declared.members.emplace_back();
      member.name = fields.name();
      member.doc = fields.text("doc");
      if (!declared.by_name.emplace(member.name, &member).second) refuse_twice(member.name, what);
      if (declared.form != Named::kEnum) {
        member.type = type(fields.need("type"));
      } else if (fields.need("value").tag == FERRULE_INT) {
        member.value = fields.need("value").as.integer;
        declared.by_value.emplace(member.value, &member);
      } else {
        refuse({"the value '", member.name, "' must be an int64"});
      }
    }
  }

  static std::vector<ferrule_value> parameters(const Fields& json) {
    std::vector<ferrule_value> entries = json.list("params");
    if (entries.size() > FERRULE_MAX_ARGUMENTS) {
      refuse({"a function may have at most ", FERRULE_MAX_ARGUMENTS, " parameters"});
    }
    return entries;
  }

  const Declared& declared(const std::string& key) const {
    const Declared* found = scope_ ? scope_->find_type(key) : nullptr;
    if (!found) refuse({"the type '", key, "' is not declared"});
    return *found;
  }

  // A function type lists bare types, where a function lists objects with names.
  Parameter parameter(const ferrule_value& entry, size_t position) const {
    Parameter made;
    if (!as_map(entry) || Fields(entry).has("kind")) {
      made.name = cat({"arg", position});
      made.type = type(entry);
      return made;
    }
    const Fields json(entry);
    made.name = json.name();
    made.doc = json.text("doc");
    made.kept = json.flag("kept");
    made.streamed = json.flag("streamed");
    made.path = json.flag("path");
    made.type = type(json.need("type"));
    if (const ferrule_value* value = json.has("default")) {
      made.default_value = read_literal(*value, made.type);
    }
    return made;
  }

  std::shared_ptr<const Prototype> callback(const Fields& json) const {
    auto made = std::make_shared<Prototype>();
    for (const ferrule_value& entry : parameters(json)) {
      made->params.push_back({cat({"arg", made->params.size()}), "", type(entry), std::nullopt});
    }
    made->name = json.text("name");
    const std::vector<ferrule_value> names = json.list("names");
    if (names.size() != (made->name.empty() ? 0 : made->params.size())) {
      refuse({"the callback '", made->name, "' needs one name for each of its parameters"});
    }
    std::set<std::string> seen;
    for (size_t i = 0; i < names.size(); ++i) {
      if (!is_string(names[i]) || contents(names[i]).empty()) {
        refuse({"a parameter's name cannot be ", describe(names[i])});
      }
      require_new(seen, made->params[i].name = contents(names[i]), "parameter");
    }
    if (json.has("result")) made->result = type(json.need("result"));
    prepare_(*made);
    return made;
  }

  void read_role(const Fields& json, Prototype& made) const {
    made.role = json.text("role", made.role);
    made.has_self = json.choice<size_t>("role", kRoles, "function") >= kFirstRoleWithSelf;
    made.dispatch = json.choice<Dispatch>("dispatch", kDispatchNames);
    if (made.dispatch != Dispatch::kFinal && made.role != "method") {
      refuse({"only a method can be overridden"});
    }
    if (made.async && made.role != "function" && made.role != "method" && made.role != "static" &&
        made.role != "base") {
      refuse({"only a function or a method can have an async form"});
    }
    if (made.role == "function" || (made.role == "constant" && !json.has("owner"))) return;
    made.owner = &declared(json.name("owner"));
    if (!made.owner->has_instances()) refuse({"its owner is not a class"});
    const Declared* first = made.params.empty() ? nullptr : made.params[0].type.declared;
    if (made.has_self && !(first && made.owner->is_a(*first))) {
      refuse({"a ", made.role, " must take its ", made.owner->name, " first"});
    }
  }

  static void read_lifetimes(const Fields& json, Prototype& made) {
    for (Parameter& param : made.params) {
      param.streamed &= has_stream(made.result) && can_be_kept(param.type);
      if (!param.kept || can_be_kept(param.type)) continue;
      // A constructor keeps what it refers to unasked, before records are known from classes.
      if (made.role != "constructor") {
        refuse({"'", param.name, "' is a copy, or a view for the call, so it cannot be kept"});
      }
      param.kept = false;
    }
    made.lifetime = json.choice<Lifetime>("lifetime", kLifetimeNames);
    const bool has_owner = !made.params.empty() && made.params[0].type.declared &&
                           made.params[0].type.declared->has_instances();
    if (!class_within(made.result) && !has_stream(made.result)) {
      if (made.lifetime == Lifetime::kKeepsSelf) refuse({"its result is no instance to keep one"});
      made.lifetime = Lifetime::kOwn;
    }
    if (made.lifetime != Lifetime::kOwn && made.lifetime != Lifetime::kStable && !has_owner) {
      refuse({"its result depends on its first parameter, which must be an instance"});
    }
  }

  static bool can_be_kept(const Type& type) {
    return class_within(type) || (type.kind == Kind::kArray && !type.array.view) ||
           std::any_of(type.items.begin(), type.items.end(), can_be_kept);
  }

  const Signature* scope_;
  Prepare prepare_;
};

std::unique_ptr<Declared> read_heading(const Fields& json, const std::string& module) {
  auto type = std::make_unique<Declared>();
  type->form = choose<Named::Form>(json.name("kind"), "kind");
  type->id = next_type_id();
  type->name = json.name();
  type->module_name = module;
  type->doc = json.text("doc");
  type->key = json.text("key");
  if (type->key.empty()) type->key = cat({module, ".", type->name});
  if (type->has_instances()) {
    type->thread_safe = json.flag("thread_safe");
    type->external = json.flag("external");
    type->layout = json.text("layout");
  }
  return type;
}

void read_types(const Fields& json, Signature& signature, Prepare prepare) {
  const std::vector<ferrule_value> entries = json.list("types");
  std::set<std::string> keys;
  std::set<std::string> names;
  for (const ferrule_value& entry : entries) {
    const Declared& type =
        *signature.types.emplace_back(read_heading(Fields(entry), signature.name));
    require_new(keys, type.key, "type key");
    if (!type.external) require_new(names, type.name, "type");
    signature.types_by_key[type.key] = &type;
  }
  // Fields come second, since they may name any of the types, and their defaults third.
  const Reader reader(&signature, prepare);
  for (const bool defaults : {false, true}) {
    for (size_t i = 0; i < entries.size(); ++i) {
      Declared& type = *signature.types[i];
      try {
        if (!defaults) reader.body(Fields(entries[i]), type);
        if (defaults && type.form == Named::kOptions) reader.defaults(Fields(entries[i]), type);
      } catch (const Failure& failure) {
        fail_within({"type '", type.name, "': "}, failure);
      }
    }
  }
  for (const auto& type : signature.types) {
    int depth = 0;
    for (const Named* base = type->base; base; base = base->base) {
      if (++depth < FERRULE_MAX_NESTING) continue;
      refuse({"the bases of '", type->name, "' form a circle, or are too many"});
    }
  }
}

}  // namespace

Signature read_signature(std::string_view text, Prepare prepare) {
  const Value document = parse_json(text);
  const Fields json(*document);
  const ferrule_value& format = json.need("format");
  if (format.tag != FERRULE_INT || format.as.integer < 1 || format.as.integer > kSignatureFormat) {
    refuse({"its format is ", describe(format), ", but this runtime reads ", kSignatureFormat});
  }
  Signature signature;
  signature.name = json.name();
  signature.doc = json.text("doc");
  if (const ferrule_value* metadata = json.get("metadata", FERRULE_MAP)) {
    const Items& pairs = Fields(*metadata).pairs();
    for (size_t i = 0; i < pairs.size; i += 2) {
      if (!is_string(pairs[i + 1])) refuse({"metadata cannot be ", describe(pairs[i + 1])});
      signature.metadata.emplace_back(contents(pairs[i]), contents(pairs[i + 1]));
    }
  }
  read_types(json, signature, prepare);
  std::set<std::string> overloads;
  for (const ferrule_value& entry : json.list("functions")) {
    std::string call = Fields(entry).name() + "(";
    const Prototype& made =
        *signature.functions.emplace_back(Reader(&signature, prepare).function(Fields(entry)));
    for (const Parameter& param : made.params) {
      append(call, {&param == made.params.data() ? "" : ", ", type_text(param.type)});
    }
    require_new(overloads, call + ")", "function");
    if (made.dispatch == Dispatch::kFinal) continue;
    // The signature owns its types, and is still being made.
    const_cast<Declared*>(made.owner)->virtuals.push_back(signature.functions.back());
  }
  return signature;
}

std::shared_ptr<const Prototype> read_prototype(std::string_view json, const Signature* scope,
                                                Prepare prepare) {
  return Reader(scope, prepare).function(Fields(*parse_json(json)));
}

Type read_type(std::string_view json, const Signature* scope, Prepare prepare) {
  return Reader(scope, prepare).type(*parse_json(json));
}

}  // namespace ferrule::runtime
