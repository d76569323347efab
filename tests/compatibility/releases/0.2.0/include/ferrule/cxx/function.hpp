// Functions as values. Include <ferrule/ferrule.hpp> rather than this file.
#pragma once

#include <functional>

#include "options.hpp"
#include "stream.hpp"

namespace ferrule {
namespace detail {

/// The function type of a function pointer, a member function or a lambda.
template <typename F>
struct TypeOfCall : TypeOfCall<decltype(&F::operator())> {};
template <typename R, typename... A, bool NoThrow>
struct TypeOfCall<R (*)(A...) noexcept(NoThrow)> {
  using Type = R(A...);
};
template <typename R, typename C, typename... A, bool NoThrow>
struct TypeOfCall<R (C::*)(A...) noexcept(NoThrow)> {
  using Type = R(A...);
  template <typename Self>
  using WithSelf = R(Self&, A...);
};
template <typename R, typename C, typename... A, bool NoThrow>
struct TypeOfCall<R (C::*)(A...) const noexcept(NoThrow)> {
  using Type = R(A...);
  template <typename Self>
  using WithSelf = R(const Self&, A...);
};

/// A C++ callable in the one calling convention.
struct Callable {
  /// The result, then the parameters, then null.
  const TypeInfo* const* types;
  ferrule_packed call;
  void* context;
  ferrule_deleter deleter;
  /// That of the references in its result, if there are any.
  const char* lifetime;
};

/// A callable as a context.
template <typename F>
struct Boxed {
  static void* close(F&& function) { return new F(std::move(function)); }
  static F& open(void* context) { return *static_cast<F*>(context); }
  static constexpr ferrule_deleter kDeleter = destroy<F>;
};

inline void keep_context(void* /*context*/) {}

/// A function pointer is its own.
template <typename F>
struct Boxed<F*> {
  static void* close(F* function) { return reinterpret_cast<void*>(function); }
  static F* open(void* context) { return reinterpret_cast<F*>(context); }
  static constexpr ferrule_deleter kDeleter = keep_context;
};

/// An argument that a stream may refer to, and that therefore outlasts its call.
template <std::size_t I, typename A>
struct HeldArgument {
  static_assert(std::is_nothrow_destructible_v<Parameter<A>>,
                "Ferrule: a function that gives a stream cannot take this parameter");

  explicit HeldArgument(const ferrule_value& value)
      : owned(Converter<Plain<A>>::kBorrows && value.tag != FERRULE_ARRAY_VIEW
                  ? Value::retain(value)
                  : Value()),
        parameter(owned.handle() ? owned.raw() : value) {}

  Value owned;
  Parameter<A> parameter;
};

template <typename F, unsigned Policy, typename Indices, typename R, typename... A>
struct Thunk;

template <typename F, unsigned Policy, std::size_t... I, typename R, typename... A>
struct Thunk<F, Policy, std::index_sequence<I...>, R, A...> {
  /// The position of the StopToken, which has no argument, or else one past the last.
  static constexpr std::size_t kToken =
      sizeof...(A) - (0 + ... + (kIsStopToken<A> ? sizeof...(A) - I : 0));

  static const ferrule_value& argument(const ferrule_value* args, std::size_t parameter,
                                       int& stage) {
    static constexpr ferrule_value kNone{};
    stage = static_cast<int>(parameter - (parameter > kToken));
    return parameter == kToken ? kNone : args[stage];
  }

  struct Held : HeldArgument<I, A>... {
    Held([[maybe_unused]] const ferrule_value* args, [[maybe_unused]] int& stage)
        : HeldArgument<I, A>(argument(args, I, stage))... {}
  };

  // NOLINTNEXTLINE(performance-unnecessary-value-param): the author chose these types.
  static R invoke(F& function, int& stage, A... args) {
    stage = kRunning;
    if constexpr (std::is_member_pointer_v<F>) {
      return std::invoke(function, std::forward<A>(args)...);
    } else {
      return function(std::forward<A>(args)...);
    }
  }

  template <typename Source>
  static Value give(Source&& result, int& stage) {
    stage = kReturning;
    return Outgoing<R, Policy>::to(std::forward<Source>(result));
  }

  static ferrule_status call(void* context, [[maybe_unused]] const ferrule_value* args,
                             std::size_t /*count*/, ferrule_value* result) {
    auto&& function = Boxed<F>::open(context);
    int stage = kRunning;
    try {
      if constexpr (std::is_void_v<R>) {
        invoke(function, stage, Parameter<A>(argument(args, I, stage)).get()...);
      } else if constexpr (kIsStream<R>) {
        auto* held = new Held(args, stage);
        Value owner = checked(ferrule_instance_create, 0U, held, destroy<Held>);
        R stream =
            invoke(function, stage, static_cast<HeldArgument<I, A>*>(held)->parameter.get()...);
        store(Converter<R>::to(std::move(stream), std::move(owner)), *result);
      } else {
        store(give(invoke(function, stage, Parameter<A>(argument(args, I, stage)).get()...), stage),
              *result);
      }
      return FERRULE_OK;
    } catch (...) {
      return report_exception(result, stage);
    }
  }
};

template <typename Type>
struct Binder;

template <typename R, typename... A>
struct Binder<R(A...)> {
  static constexpr std::size_t kArity = (0 + ... + !kIsStopToken<A>);
  static_assert(kArity + 1 >= sizeof...(A), "Ferrule: a function takes one StopToken at most");

  template <unsigned Policy = 0, typename F>
  static Callable bind(F function) {
    using Result = Outgoing<R, Policy>;
    return {kTypeList<Result::info(), Parameter<A>::kInfo...>,
            Thunk<F, Policy, std::index_sequence_for<A...>, R, A...>::call,
            Boxed<F>::close(std::move(function)), Boxed<F>::kDeleter,
            (Policy & kStable) != 0 && (Result::kRefers || kIsStream<R>) ? "stable"
            : Result::kRefers                                            ? "borrowed"
                                                                         : nullptr};
  }
};

template <typename F>
using BinderOf = Binder<typename TypeOfCall<F>::Type>;

/// A function with the callable's signature, which owns its context.
inline Value create_function(const Callable& callable) {
  std::string signature;
  try {
    Json json;
    json.type({TypeInfo::kFunction, nullptr, callable.types});
    signature = json.finish();
  } catch (...) {
    callable.deleter(callable.context);
    throw;
  }
  return checked(ferrule_function_create, callable.call, callable.context, callable.deleter,
                 signature.c_str(), this_module);
}

/// An argument of a call whose types are not declared. A reference is copied where it can be.
template <typename A>
using Copied = std::conditional_t<std::is_class_v<Plain<A>> && !std::is_lvalue_reference_v<A>, A,
                                  const std::decay_t<A>&>;

/// Whether no argument by position follows one by name.
template <typename... A>
constexpr bool keywords_come_last() {
  bool named = false;
  for (const bool keyword : {kIsKeyword<A>...}) {
    if (named && !keyword) return false;
    named = keyword;
  }
  return true;
}

/// The token among a call's arguments, or else this thread's.
template <typename... A>
StopToken token_among(const A&... args) {
  StopToken token = StopToken::current();
  const auto take = [&]([[maybe_unused]] const auto& argument) {
    if constexpr (kIsStopToken<decltype(argument)>) token = argument;
  };
  (take(args), ...);
  return token;
}

template <typename A>
void add_argument(Collector& values, Collector& names, A&& argument) {
  if constexpr (kIsKeyword<A>) {
    names.add(Keyword::name(argument));
    values.add(Keyword::value(argument));
  } else if constexpr (!kIsStopToken<A>) {
    values.add(Value::of(std::forward<A>(argument)));
  }
}

}  // namespace detail

/// A function of any signature, from any language. It may be kept, and called from any thread.
class PackedFunc {
 public:
  /// No function. Calling it is an error.
  PackedFunc() = default;
  /// Takes a value whose tag is FERRULE_FUNCTION.
  explicit PackedFunc(Value function) noexcept : value_(std::move(function)) {}

  /// Wraps a function pointer or a lambda. Its calls are checked against its C++ types.
  template <typename F>
  static PackedFunc from(F function) {
    return PackedFunc(detail::create_function(detail::BinderOf<F>::bind(std::move(function))));
  }

  /// Calls it. The last arguments may go by name, as `fr::arg("factor") = 3`. A StopToken before
  /// those is no argument, and stops the call. Throws Error.
  template <typename... A>
  Value operator()(A&&... args) const {
    constexpr std::size_t kNamed = (0 + ... + detail::kIsKeyword<A>);
    if constexpr (kNamed == 0) {
      return detail::call_with(
          handle(), [](Value result) { return result; },
          detail::Loan<detail::Copied<A>, detail::kCopies>(std::forward<A>(args))...);
    } else {
      static_assert(detail::keywords_come_last<A...>(), "Ferrule: arguments by name come last");
      detail::Collector values(sizeof...(A));
      detail::Collector names(kNamed);
      const StopScope scope(detail::token_among(args...));
      (detail::add_argument(values, names, std::forward<A>(args)), ...);
      return detail::checked(ferrule_function_call_named, handle(), values.data(),
                             (0U + ... + !detail::kIsStopToken<A>), names.data(), kNamed);
    }
  }

  /// Calls it with arguments whose number or names are known only at run time. Throws Error.
  template <typename Args = std::vector<Value>,
            typename Named = std::vector<std::pair<std::string, Value>>>
  Value call(const Args& args, const Named& named = {}) const {
    detail::Collector values(args.size() + named.size());
    detail::Collector names(named.size());
    for (const Value& value : args) values.add(value);
    for (const auto& [name, value] : named) {
      names.add(Value::of(name));
      values.add(value);
    }
    return detail::checked(ferrule_function_call_named, handle(), values.data(),
                           args.size() + named.size(), names.data(), named.size());
  }

  /// Whether it holds a function.
  explicit operator bool() const noexcept { return handle() != nullptr; }
  /// The function for the C interface, borrowed from this one.
  ferrule_object* handle() const noexcept { return value_.handle(); }

 private:
  friend struct detail::Converter<PackedFunc>;

  Value value_;
};

/// Makes a function known to every module and language in the process. An empty one removes the
/// name.
inline void register_function(const std::string& name, const PackedFunc& function) {
  detail::checked(ferrule_function_register, detail::c_text(name), function.handle());
}

/// A registered function. Throws Error if there is none.
inline PackedFunc lookup_function(const std::string& name) {
  return PackedFunc(detail::checked(ferrule_function_lookup, detail::c_text(name)));
}

/// What try_call gives: a result or an error.
template <typename T>
class Result {
 public:
  /// Whether the call succeeded.
  explicit operator bool() const noexcept { return !error_; }
  /// The error of a call that failed.
  const Error& error() const { return error_.value(); }

  /// The result. For a call that failed it throws the error, so call it where that is safe.
  std::add_lvalue_reference_t<T> value() {
    if (error_) throw Error(*error_);
    if constexpr (!std::is_void_v<T>) return *value_;
  }

 private:
  template <typename F, typename... A>
  friend auto try_call(F&& function, A&&... args) noexcept;

  std::optional<std::conditional_t<std::is_void_v<T>, bool, T>> value_;
  std::optional<Error> error_;
};

/// Calls anything without throwing, as a worker thread or an OpenMP region must.
template <typename F, typename... A>
auto try_call(F&& function, A&&... args) noexcept {
  using T = std::decay_t<std::invoke_result_t<F, A...>>;
  Result<T> result;
  try {
    if constexpr (std::is_void_v<T>) {
      function(std::forward<A>(args)...);
    } else {
      result.value_.emplace(function(std::forward<A>(args)...));
    }
  } catch (...) {
    ferrule_value error;
    detail::report_exception(&error);
    result.error_.emplace(Value::adopt(error));
  }
  return result;
}

namespace detail {

template <>
struct Converter<PackedFunc> : Owning {
  static constexpr TypeInfo kInfo{TypeInfo::kSimple, R"({"kind":"function"})"};
  static PackedFunc from(const ferrule_value& value) { return PackedFunc(share(value)); }
  static Value to(PackedFunc function) { return std::move(function.value_); }
};

template <typename R, typename... A>
struct Converter<std::function<R(A...)>> : Owning {
  static constexpr TypeInfo kInfo{TypeInfo::kFunction, nullptr,
                                  kTypeList<&Converter<Plain<R>>::kInfo, Loan<A, 0>::kInfo...>};

  /// The runtime checks this function's results, so they are only read here.
  struct Call {
    R operator()(A&&... args) const {
      static_assert(!std::is_reference_v<R> && !Converter<Plain<R>>::kBorrows,
                    "Ferrule: a callback's result must own its contents");
      static_assert(
          ((!std::is_same_v<A, Plain<A>&> || kIsInstanceClass<Plain<A>> || kIsStopToken<A>) && ...),
          "Ferrule: a callback gets a copy of this parameter, so it cannot be a mutable reference");
      return call_with(function.handle(), read_guarded<Plain<R>>,
                       Loan<A, 0>(std::forward<A>(args))...);
    }

    PackedFunc function;
  };

  static std::function<R(A...)> from(const ferrule_value& value) {
    return Call{PackedFunc(share(value))};
  }

  static Value to(std::function<R(A...)> function) {
    if (!function) raise(FERRULE_KIND_VALUE, {"an empty std::function; use std::optional"});
    return create_function(Binder<R(A...)>::bind(std::move(function)));
  }
};

}  // namespace detail
}  // namespace ferrule
