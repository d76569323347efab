// Stopping a long call. Include <ferrule/ferrule.hpp> rather than this file.
#pragma once

#include <ferrule/stop.h>

#include "convert.hpp"

namespace ferrule {

class StopListener;

namespace detail {

/// A default argument, which ends with its caller's statement. A listener that is discarded ends
/// before that, and one that has a name ends later.
struct Statement {
  Statement() = default;
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() {
    if (watcher) *watcher = nullptr;
  }

  Statement** watcher = nullptr;
};

}  // namespace detail

/// Says whether a caller wants its call to stop. As a parameter it is hidden from callers, and
/// takes no fr::arg. Any thread may use it, and a copy may outlive the call.
class StopToken {
 public:
  /// One that never stops.
  StopToken() = default;
  /// A copy has the same requests, and none of the functions of on_stop.
  StopToken(const StopToken& other) noexcept : token_(other.token_) {}
  StopToken& operator=(const StopToken& other) noexcept {
    if (this != &other) token_ = other.token_;
    return *this;
  }
  ~StopToken() {
    while (listeners_) delete std::exchange(listeners_, listeners_->next);
  }

  /// The token of the call that this thread is in.
  static StopToken current() noexcept {
    ferrule_value token{FERRULE_INSTANCE, 0, {}};
    token.as.object = ferrule_stop_current();
    return token.as.object ? StopToken(detail::share(token)) : StopToken();
  }

  /// Whether a stop has been requested. It takes no lock.
  bool requested() const noexcept { return ferrule_stop_requested(handle()) != 0; }

  /// Throws an Error of the kind "cancelled" if a stop has been requested.
  void check() const {
    if (requested()) detail::raise(FERRULE_KIND_CANCELLED, {"the call was stopped"});
  }

  /// Runs `function` once, on the thread that requests a stop, or now if one has. Its exceptions
  /// are ignored. It listens as long as the result lives, or if that is discarded, as long as this
  /// token.
  template <typename F>
  StopListener on_stop(F function, detail::Statement&& statement = {}) const;

  /// The token for the C interface, borrowed from this one; or null.
  ferrule_object* handle() const noexcept { return token_.handle(); }

 private:
  friend class StopSource;
  friend class StopListener;
  struct Listening {
    Value listener;
    Listening* next;
  };

  explicit StopToken(Value token) noexcept : token_(std::move(token)) {}

  Value token_;
  mutable Listening* listeners_ = nullptr;
};

/// What StopToken::on_stop gives. Its end waits for the function, if another thread is running
/// that.
class StopListener {
 public:
  StopListener(const StopListener&) = delete;
  StopListener& operator=(const StopListener&) = delete;
  ~StopListener() {
    if (statement_) {
      statement_->watcher = nullptr;
      listening_->next = __atomic_exchange_n(&token_.listeners_, listening_, __ATOMIC_ACQ_REL);
    } else {
      delete listening_;
    }
  }

 private:
  friend class StopToken;

  StopListener(const StopToken& token, Value listener, detail::Statement& statement)
      : token_(token),
        listening_(new StopToken::Listening{std::move(listener), nullptr}),
        statement_(&statement) {
    statement.watcher = &statement_;
  }

  const StopToken& token_;
  StopToken::Listening* listening_;
  /// Null once the statement that made it has ended.
  detail::Statement* statement_;
};

template <typename F>
StopListener StopToken::on_stop(F function, detail::Statement&& statement) const {
  const auto call = [](void* context) noexcept {
    try {
      (*static_cast<F*>(context))();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the thread that asked has no use for it.
    }
  };
  return {*this,
          detail::checked(ferrule_stop_listen, handle(), +call, new F(std::move(function)),
                          detail::destroy<F>),
          statement};
}

/// Lets a C++ caller stop its calls. Pass `token()` among a call's arguments, or to a StopScope.
class StopSource {
 public:
  StopSource() : token_(detail::checked(ferrule_stop_create)) {}

  /// Stops every call that has the token, now or later. Any thread may call it.
  void request() const noexcept { ferrule_stop_request(token_.handle()); }
  /// The token that it stops.
  StopToken token() const noexcept { return StopToken(token_); }

 private:
  Value token_;
};

/// While it lives, this thread's calls have a token.
class StopScope {
 public:
  explicit StopScope(const StopToken& token) noexcept
      : token_(token), outer_(ferrule_stop_swap(token_.handle())) {}
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope() { ferrule_stop_swap(outer_); }

 private:
  StopToken token_;
  ferrule_object* outer_;
};

namespace detail {

template <typename T>
constexpr bool kIsStopToken = std::is_same_v<Plain<T>, StopToken>;

template <>
struct Converter<StopToken> : Owning {
  static constexpr TypeInfo kInfo{TypeInfo::kStopToken, R"("StopToken")"};
  static StopToken from(const ferrule_value& /*none*/) { return StopToken::current(); }
};

}  // namespace detail
}  // namespace ferrule
