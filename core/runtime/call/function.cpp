#include "call/function.h"

#include <algorithm>
#include <set>
#include <typeinfo>

#include "call/lifetimes.h"
#include "instance/defer.h"
#include "instance/stop.h"
#include "value/describe.h"

namespace ferrule::runtime {
namespace {

[[gnu::cold]] ferrule_status refuse_callback(const char* refusal, int depth,
                                             ferrule_value* result) {
  return answer(result, [&]() -> Value {
    if (refusal) fail(FERRULE_KIND_RUNTIME, {"the callback cannot run: ", refusal});
    fail(FERRULE_KIND_RUNTIME, {"callbacks are nested too deeply: ", depth,
                                " are in progress on this thread; is the recursion endless?"});
  });
}

/// Runs code that a host may have supplied.
inline ferrule_status run_callback(ferrule_packed code, void* context, ferrule_deleter deleter,
                                   const ferrule_value* args, size_t count, ferrule_value* result) {
  const CallbackFrame frame;
  const Host* host = find_host(deleter);
  const char* refusal = host ? host->refusal() : nullptr;
  if (refusal || !frame.fits()) return refuse_callback(refusal, frame.outer(), result);
  *result = {};
  const ferrule_status status = code(context, args, count, result);
  if (host) Host::note_entry();
  return status;
}

/// Code without a signature.
struct PlainFunction final : Function {
  const Context* context() const override { return &owned; }

  Value invoke(const Arguments& arguments) override {
    if (arguments.name_count > 0) {
      fail(FERRULE_KIND_TYPE, {"a function without a signature takes no named arguments"});
    }
    for (size_t i = 0; i < arguments.count; ++i) {
      if (is_well_formed(arguments.values[i])) continue;
      fail(FERRULE_KIND_TYPE, {"argument ", i, " is ", describe(arguments.values[i])});
    }
    ferrule_value slot;
    Value result = unwrap(run(this, arguments.values, arguments.count, &slot), slot);
    return is_view(*result) ? Value::share(*result) : std::move(result);
  }

  /// For a caller that has checked the arguments, and will check the result.
  static ferrule_status run(void* self, const ferrule_value* args, size_t count,
                            ferrule_value* result) {
    const auto& function = *static_cast<PlainFunction*>(self);
    return run_callback(function.code, function.owned.data(), function.owned.deleter(), args, count,
                        result);
  }

  ferrule_packed code = nullptr;
  Context owned;
};

/// Another function, seen through the type that a signature gives it.
class TypedFunction final : public CheckedFunction {
 public:
  void wrap(Function& inner, std::shared_ptr<const Prototype> prototype,
            std::shared_ptr<Activity> activity) {
    inner_ = Ref<Function>::share(&inner);
    origin_ = inner.context();
    run_inner_ = typeid(inner) == typeid(PlainFunction) ? PlainFunction::run : call_inner;
    activity_ = std::move(activity);
    // A host's function counts itself. Counting wrappers of others bounds a long chain of them.
    attach(std::move(prototype), activity_ ? run_counted : run_inner_,
           Context(activity_ ? this : &inner, nullptr), typeid(inner) == typeid(TypedFunction));
  }

  const Context* context() const override { return origin_; }

 private:
  friend class CheckedForCall;

  static ferrule_status call_inner(void* inner, const ferrule_value* args, size_t count,
                                   ferrule_value* result) {
    return static_cast<Function*>(inner)->call(args, count, result);
  }

  static ferrule_status run_plain(void* self, const ferrule_value* args, size_t count,
                                  ferrule_value* result) {
    return PlainFunction::run(static_cast<TypedFunction*>(self)->inner_.get(), args, count, result);
  }

  static ferrule_status run_counted(void* self, const ferrule_value* args, size_t count,
                                    ferrule_value* result) {
    const auto& typed = static_cast<TypedFunction&>(*static_cast<Function*>(self));
    *typed.activity_ += kCallbackBegins;
    const ferrule_status status = typed.run_inner_(typed.inner_.get(), args, count, result);
    *typed.activity_ += kCallbackEnds;
    return status;
  }

  Ref<Function> inner_;
  ferrule_packed run_inner_ = nullptr;
  std::shared_ptr<Activity> activity_;
  const Context* origin_ = nullptr;
};

/// check_calls for a host's function and one call. Most callees keep no callback, so the wrapper
/// borrows its function, counts as no object, and is used again, unless it turns out to be kept.
class CheckedForCall {
 public:
  CheckedForCall(PlainFunction& inner, const std::shared_ptr<const Prototype>& prototype)
      : typed_(spare.exchange(nullptr)) {
    if (!typed_) {
      typed_ = make<TypedFunction>().detach();
      --meter.objects;
    }
    if (!typed_->origin_ || &typed_->prototype() != prototype.get()) {
      typed_->attach(prototype, TypedFunction::run_plain, Context(typed_, nullptr), false);
    }
    typed_->origin_ = &inner.owned;
    typed_->inner_ = Ref<Function>::adopt(&inner);
  }
  CheckedForCall(const CheckedForCall&) = delete;
  CheckedForCall& operator=(const CheckedForCall&) = delete;
  ~CheckedForCall() {
    if (typed_->references.load(std::memory_order_acquire) == 1) {
      typed_->inner_.detach();
      typed_ = spare.exchange(typed_);
      if (!typed_) return;
    } else {
      retain(typed_->inner_.get());
    }
    ++meter.objects;
    release(typed_);
  }

  ferrule_object* get() const { return typed_; }

 private:
  static inline std::atomic<TypedFunction*> spare{nullptr};

  TypedFunction* typed_;
};

[[gnu::cold]] bool takes_guard(const Type& type, std::set<const Declared*>& seen) {
  // A worklist, since records may refer to each other in a chain of any length.
  for (std::vector<const Type*> pending{&type}; !pending.empty();) {
    const Type& next = *pending.back();
    pending.pop_back();
    for (const Type& item : next.items) pending.push_back(&item);
    if (!next.declared || !seen.insert(next.declared).second) continue;
    if (next.declared->has_instances() && !next.declared->thread_safe) return true;
    for (const Member& member : next.declared->members) pending.push_back(&member.type);
  }
  return false;
}

/// Whether an argument that is itself an array must be an owned one.
[[gnu::cold]] bool may_keep_array(const Type& type) {
  switch (type.kind) {
    case Kind::kOptional:
      return may_keep_array(type.items[0]);
    case Kind::kArray:
      return !type.array.view;
    case Kind::kAny:
    case Kind::kVariant:
      return true;
    case Kind::kNone:
    case Kind::kScalar:
    case Kind::kDuration:
    case Kind::kStream:
    case Kind::kString:
    case Kind::kBytes:
    case Kind::kList:
    case Kind::kMap:
    case Kind::kTuple:
    case Kind::kResults:
    case Kind::kNamed:
    case Kind::kFunction:
    case Kind::kModule:
      break;
  }
  return false;
}

}  // namespace

[[gnu::cold]] void prepare(Prototype& prototype) {
  for (Parameter& param : prototype.params) {
    if (!param.default_value) continue;
    const Place place{nullptr, "the default of", param.name};
    param.default_value = Checker("").own_default(**param.default_value, param.type, place);
  }
  prototype.plan = std::make_shared<Plan>(prototype);
}

void CheckedFunction::attach(std::shared_ptr<const Prototype> prototype, ferrule_packed code,
                             Context context, bool is_callback) {
  context_ = std::move(context);
  prototype_ = std::move(prototype);
  plan_ = prototype_->plan.get();
  code_ = code;
  code_context_ = context_.data();
  is_callback_ = is_callback;
  entry = choose_entry();
}

[[gnu::cold]] void CheckedFunction::initialize(std::shared_ptr<const Prototype> prototype,
                                               ferrule_packed code, Context context,
                                               bool is_callback) {
  is_guarded_ = true;
  has_ties_ = has_ties(*prototype);
  attach(std::move(prototype), code, std::move(context), is_callback);
  if (prototype_->stoppable) {
    stoppable_code_ = std::exchange(code_, run_stoppable);
    code_context_ = this;
  }
  view_arguments = UINT64_MAX;
  // Waiting for a guard blocks, so a function that takes one is not quick.
  const bool quick_if_free = prototype_->quick && !prototype_->stoppable;
  bool quick = quick_if_free;
  std::set<const Declared*> seen;
  for (size_t i = 0; i < prototype_->params.size(); ++i) {
    const Type& type = prototype_->params[i].type;
    quick = quick && !takes_guard(type, seen);
    if (may_keep_array(type)) view_arguments &= ~(uint64_t{1} << std::min<size_t>(i, 63));
  }
  flags = (quick ? FERRULE_FUNCTION_QUICK : 0) |
          (quick_if_free ? FERRULE_FUNCTION_QUICK_IF_FREE : 0) |
          (prototype_->stoppable ? FERRULE_FUNCTION_STOPPABLE : 0);
}

ferrule_status CheckedFunction::run_stoppable(void* self, const ferrule_value* args, size_t count,
                                              ferrule_value* result) {
  const auto& function = *static_cast<const CheckedFunction*>(self);
  const ferrule_object* token = thread_state.stop;
  ferrule_status status = FERRULE_OK;
  if (!ferrule_stop_requested(token)) {
    const ferrule_packed code = function.stoppable_code_;
    const Frame* frame = thread_state.innermost;
    // A stream goes on with the token that it was made with.
    const bool defers = frame && frame->has_ties() && !has_stream(function.prototype_->result);
    status = defers ? run_deferring(code, function.context_.data(), args, count, result)
                    : code(function.context_.data(), args, count, result);
  }
  if (likely(!ferrule_stop_requested(token))) return status;
  return report_stop(function.prototype_->label(), status, result);
}

[[gnu::cold]] void CheckedFunction::pin_contents() {
  for (const Parameter& param : prototype_->params) {
    if (param.default_value && is_object(**param.default_value)) {
      pin((*param.default_value)->as.object);
    }
  }
}

[[gnu::cold]] ferrule_status CheckedFunction::explain(ferrule_value* result) const {
  settle_failure(result);
  const int32_t blamed = as<Error>(*result)->blamed;
  if (blamed == Error::kNowhere) return FERRULE_FAILED;
  const Failure failure(Ref<Error>::adopt(as<Error>(*result)));
  return answer(result, [&]() -> Value {
    const std::vector<Parameter>& params = prototype_->params;
    const Place place = static_cast<size_t>(blamed) < params.size()
                            ? Place{nullptr, "argument", params[blamed].name}
                            : Place{nullptr, "result"};
    fail_within({prototype_->label(), ": ", place.text(), ": "}, failure);
  });
}

[[gnu::noinline]] ferrule_status CheckedFunction::finish_slowly(ferrule_status status,
                                                                ferrule_value* result) const {
  if (status != FERRULE_OK) return explain(result);
  return answer(result, [&] { return deliver(Value::adopt(*result)); });
}

template <Plan::Form F>
[[gnu::always_inline]] inline ferrule_status CheckedFunction::run_directly(
    const ferrule_value* ready, size_t count, ferrule_value* result) const {
  *result = {};
  const ferrule_status status = code_(code_context_, ready, count, result);
  if (likely(status == FERRULE_OK) && plan_->accept_result<F>(*result)) return FERRULE_OK;
  return finish_slowly(status, result);
}

[[gnu::noinline]] ferrule_status CheckedFunction::enter_by_plan(void* self,
                                                                const ferrule_value* args,
                                                                size_t count,
                                                                ferrule_value* result) {
  const auto& function = static_cast<const CheckedFunction&>(*static_cast<Function*>(self));
  ferrule_value ready[Plan::kCapacity];
  if (!function.plan_->accept(args, count, ready)) return enter_slowly(self, args, count, result);
  if (!function.is_callback_ && function.plan_->callbacks().empty())
    return function.run_directly(ready, count, result);
  return answer(result, [&] { return function.run_with_callbacks(ready, 0); });
}

Value CheckedFunction::run_with_callbacks(ferrule_value* ready, size_t next) const {
  if (next == plan_->callbacks().size()) return run(ready);
  const auto& [argument, prototype] = plan_->callbacks()[next];
  Function* given = as<Function>(ready[argument]);
  if (given && typeid(*given) == typeid(PlainFunction)) {
    const CheckedForCall checked(static_cast<PlainFunction&>(*given), prototype);
    ready[argument].as.object = checked.get();
    return next + 1 < plan_->callbacks().size() ? run_with_callbacks(ready, next + 1) : run(ready);
  }
  const Value typed = given ? check_calls(*given, prototype) : Value();
  ready[argument].as.object = typed->as.object;
  return run_with_callbacks(ready, next + 1);
}

template <size_t N, Plan::Form F>
ferrule_status CheckedFunction::enter_unrolled(void* self, const ferrule_value* args, size_t count,
                                               ferrule_value* result) {
  const auto& function = static_cast<const CheckedFunction&>(*static_cast<Function*>(self));
  if (!likely(count == N)) return enter_by_plan(self, args, count, result);
  if constexpr (F >= Plan::kScalars || N == 0) {
    if (likely(function.plan_->accept_scalars<N, F>(args)))
      return function.run_directly<F>(args, N, result);
  } else {
    ferrule_value ready[N];
    if (likely(function.plan_->accept_objects<N, F>(args, ready)))
      return function.run_directly(ready, N, result);
  }
  return enter_by_plan(self, args, N, result);
}

template <Plan::Form F>
ferrule_status CheckedFunction::enter_method(void* self, const ferrule_value* args, size_t count,
                                             ferrule_value* result) {
  const auto& function = static_cast<const CheckedFunction&>(*static_cast<Function*>(self));
  const Type& wanted = function.prototype_->params[0].type;
  const Plan& rest = *function.plan_->after_self();
  const Instance* instance = likely(count > 0) && likely(args[0].tag == FERRULE_INSTANCE)
                                 ? as<Instance>(args[0].as.object)
                                 : nullptr;
  const Named* type = instance ? instance->shown->type : nullptr;
  while (!likely(type == wanted.declared) && type) type = type->base;
  ferrule_value converted[Plan::kCapacity];
  const ferrule_value* ready = args;
  if constexpr (F == Plan::kScalars) {
    if (!likely(type && rest.accept_scalars(args + 1, count - 1))) {
      return enter_slowly(self, args, count, result);
    }
  } else {
    if (!likely(type && rest.accept(args + 1, count - 1, converted + 1))) {
      return enter_slowly(self, args, count, result);
    }
    converted[0] = args[0];
    ready = converted;
  }
  if (!function.is_guarded_) return function.run_directly(ready, count, result);
  SoleClaim claim(*instance->shown, wanted.is_mutable);
  if (!likely(claim.try_enter())) return enter_slowly(self, args, count, result);
  const ferrule_status status = function.run_directly(ready, count, result);
  claim.leave();
  return status;
}

template <size_t N>
Function::Entry CheckedFunction::unrolled_entry(Plan::Form form) {
  static constexpr Entry kByForm[] = {
      enter_unrolled<N, Plan::kMixed>, enter_unrolled<N, Plan::kViews>,
      enter_unrolled<N, Plan::kScalars>, enter_unrolled<N, Plan::kTags>};
  return kByForm[form];
}

Function::Entry CheckedFunction::choose_entry() const {
  static constexpr Entry (*kByCount[])(Plan::Form) = {unrolled_entry<0>, unrolled_entry<1>,
                                                      unrolled_entry<2>, unrolled_entry<3>,
                                                      unrolled_entry<4>};
  const size_t count = prototype_->params.size();
  if (const Plan* rest = plan_->after_self(); rest && !is_callback_) {
    return rest->form() >= Plan::kScalars ? enter_method<Plan::kScalars>
                                          : enter_method<Plan::kMixed>;
  }
  if (is_callback_ || has_ties_ || count >= std::size(kByCount)) return enter_by_plan;
  return kByCount[count](plan_->form());
}

Value CheckedFunction::run(const ferrule_value* ready) const {
  const size_t count = prototype_->params.size();
  ferrule_value result{};
  const ferrule_status status =
      is_callback_ ? run_callback(code_, code_context_, context_.deleter(), ready, count, &result)
                   : code_(code_context_, ready, count, &result);
  return deliver(unwrap(status == FERRULE_OK ? status : explain(&result), result));
}

Value CheckedFunction::deliver(Value result) const {
  if (plan_->accept_result(*result)) return result;
  // A host's lambda may return something where nothing is wanted.
  if (prototype_->result.kind == Kind::kNone) return {};
  return Checker(prototype_->label()).own(*result, prototype_->result, {nullptr, "result"});
}

Value check_calls(Function& inner, const std::shared_ptr<const Prototype>& prototype,
                  std::shared_ptr<Activity> activity) {
  if (inner.is_checked_as(*prototype)) return Ref<Function>::share(&inner);
  Ref<TypedFunction> typed = make<TypedFunction>();
  typed->wrap(inner, prototype, std::move(activity));
  return typed;
}

[[gnu::cold]] Ref<CheckedFunction> make_typed(Function& inner,
                                              std::shared_ptr<const Prototype> prototype) {
  Ref<TypedFunction> typed = make<TypedFunction>();
  typed->wrap(inner, std::move(prototype), nullptr);
  return Ref<CheckedFunction>::adopt(typed.detach());
}

Value call_module_code(Function& function) {
  const auto* plain = dynamic_cast<const PlainFunction*>(&function);
  if (!plain || find_host(plain->owned.deleter())) return function.invoke({nullptr, 0});
  ferrule_value result{};
  return unwrap(plain->code(plain->owned.data(), nullptr, 0, &result), result);
}

Value make_plain_function(ferrule_packed code, Context context) {
  Ref<PlainFunction> function = make<PlainFunction>();
  function->code = code;
  function->owned = std::move(context);
  return function;
}

}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_function_call(ferrule_object* function, const ferrule_value* args,
                                     size_t count, ferrule_value* result) {
  if (likely(function) && likely(Function::holds(function->tag)) && likely(result) &&
      (likely(args) || count == 0)) {
    return static_cast<Function*>(function)->call(args, count, result);
  }
  return ferrule_function_call_named(function, args, count, nullptr, 0, result);
}

int32_t ferrule_function_describe(const ferrule_object* function, ferrule_function_info* info) {
  Function* found = as<Function>(function);
  if (!found || !info || info->size < offsetof(ferrule_function_info, call)) return 0;
  info->flags = found->flags;
  info->view_arguments = found->view_arguments;
  if (info->size >= sizeof *info) {
    info->call = found->entry;
    info->context = found;
  }
  return 1;
}
