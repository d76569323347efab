// The calls that no Plan accepts: binding arguments to parameters, by position, name or default.
#include <algorithm>

#include "call/function.h"
#include "call/lifetimes.h"
#include "value/describe.h"

namespace ferrule::runtime {
namespace {

[[gnu::cold]] std::string parameter_names(const Prototype& prototype) {
  std::string names;
  for (const Parameter& param : prototype.params) {
    append(names, {names.empty() ? "" : ", ", param.name});
  }
  return cat({"(", names, ")"});
}

void require_argument_count(size_t count) {
  if (count <= FERRULE_MAX_ARGUMENTS) return;
  fail(FERRULE_KIND_TYPE, {"a call may have at most ", FERRULE_MAX_ARGUMENTS, " arguments"});
}

/// Whether each argument by name is where it would be by position.
bool is_in_order(const Arguments& arguments, const std::vector<Parameter>& params) {
  if (arguments.count > params.size()) return false;
  for (size_t i = 0; i < arguments.name_count; ++i) {
    if (contents(arguments.names[i]) != params[arguments.positional() + i].name) return false;
  }
  return true;
}

constexpr int32_t kUnbound = -1;

}  // namespace

ferrule_status Function::enter_slowly(void* self, const ferrule_value* args, size_t count,
                                      ferrule_value* result) {
  return answer(result, [&] {
    require_argument_count(count);
    return static_cast<Function*>(self)->invoke({args, count});
  });
}

Value CheckedFunction::invoke(const Arguments& arguments) {
  if (arguments.name_count > 0 && is_in_order(arguments, prototype_->params)) {
    ferrule_value result;
    return unwrap(call(arguments.values, arguments.count, &result), result);
  }
  return Call(*this, arguments, Effort::kUnpack).run();
}

CheckedFunction::Call::Call(const CheckedFunction& function, const Arguments& arguments,
                            Effort effort)
    : function_(function),
      checker_(function.prototype().label(), function.is_guarded_ ? &claims_ : nullptr, effort) {
  const Prototype& prototype = function.prototype();
  const size_t count = prototype.params.size();
  if (arguments.positional() > count) {
    fail(FERRULE_KIND_TYPE, {prototype.label(), ": expected at most ", count,
                             count == 1 ? " argument " : " arguments ", parameter_names(prototype),
                             ", got ", arguments.positional()});
  }
  if (count > Plan::kCapacity) {
    spilled_.resize(count);
    ready_ = spilled_.data();
  }
  // Until it is checked, each slot holds the position of its argument.
  for (size_t i = 0; i < count; ++i) {
    ready_[i].tag = i < arguments.positional() ? static_cast<int32_t>(i) : kUnbound;
  }
  if (arguments.name_count > 0) bind_names(arguments);
  for (size_t i = 0; i < count; ++i) {
    const Parameter& param = prototype.params[i];
    const int32_t position = ready_[i].tag;
    if (position == kUnbound && !param.default_value) {
      fail(FERRULE_KIND_TYPE, {prototype.label(), ": argument '", param.name, "' is missing"});
    }
    ready_[i] =
        checker_.lend(position == kUnbound ? **param.default_value : arguments.values[position],
                      param.type, {nullptr, "argument", param.name});
  }
}

[[gnu::cold]] void CheckedFunction::Call::bind_names(const Arguments& arguments) {
  const Prototype& prototype = function_.prototype();
  const std::vector<Parameter>& params = prototype.params;
  for (size_t i = 0; i < arguments.name_count; ++i) {
    const std::string_view name = contents(arguments.names[i]);
    const auto found = std::find_if(params.begin(), params.end(),
                                    [&](const Parameter& param) { return param.name == name; });
    if (found == params.end()) {
      fail(FERRULE_KIND_TYPE, {prototype.label(), ": there is no parameter '", name,
                               "'; the parameters are ", parameter_names(prototype)});
    }
    int32_t& position = ready_[found - params.begin()].tag;
    if (position != kUnbound) {
      fail(FERRULE_KIND_TYPE, {prototype.label(), ": argument '", name, "' is given twice"});
    }
    position = static_cast<int32_t>(arguments.positional() + i);
  }
}

Value CheckedFunction::Call::run() {
  claims_.enter(function_.prototype().label());
  if (!function_.has_ties_) return function_.run(ready_);
  return run_with_ties(function_.prototype(), ready_, [this] { return function_.run(ready_); });
}

[[gnu::cold]] Value call_by_name(Function& function, std::vector<ferrule_value> positional,
                                 const Items* named) {
  std::vector<ferrule_value> names;
  for (size_t i = 0; named && i < named->size; i += 2) {
    names.push_back((*named)[i]);
    positional.push_back((*named)[i + 1]);
  }
  ferrule_value result{};
  return unwrap(ferrule_function_call_named(&function, positional.data(), positional.size(),
                                            names.data(), names.size(), &result),
                result);
}

}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_function_call_named(ferrule_object* function, const ferrule_value* args,
                                           size_t count, const ferrule_value* names,
                                           size_t name_count, ferrule_value* result) {
  return answer(result, [&] {
    Function& callee = expect<Function>(function);
    if (count > 0) required(args, "args");
    require_argument_count(count);
    if (name_count > count) fail(FERRULE_KIND_VALUE, {"there are more names than arguments"});
    for (size_t i = 0; i < name_count; ++i) {
      if (is_well_formed(required(names, "names")[i]) && is_string(names[i])) continue;
      fail(FERRULE_KIND_TYPE, {"an argument's name must be a string, not ", describe(names[i])});
    }
    return callee.invoke({args, count, names, name_count});
  });
}
