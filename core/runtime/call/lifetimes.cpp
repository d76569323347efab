#include "call/lifetimes.h"

#include <algorithm>

#include "call/stream.h"
#include "instance/stop.h"
#include "instance/ties.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

bool takes(const Parameter& param) {
  const Type* inner = class_within(param.type);
  return inner && inner->pass == Pass::kUnique;
}

bool may_change(const Parameter& param) {
  const Type* inner = class_within(param.type);
  return inner && inner->is_mutable;
}

void keep_arguments(const Prototype& prototype, const ferrule_value* args, Payload* keeper) {
  for (size_t i = 0; i < prototype.params.size(); ++i) {
    if (prototype.params[i].kept) keep(keeper, args[i], may_change(prototype.params[i]));
  }
}

/// The new owner of an object uses whatever that keeps.
void inherit_kept(const Prototype& prototype, const ferrule_value* args, Payload& owner) {
  for (size_t i = 0; i < prototype.params.size(); ++i) {
    if (!takes(prototype.params[i])) continue;
    for_each_object(args[i], [&](const ferrule_value& item) {
      if (Payload* taken = payload_of(item)) keep_as(owner, *taken);
    });
  }
}

Value tie_result(const Prototype& prototype, const ferrule_value* args, Value result) {
  Payload* first = prototype.params.empty() ? nullptr : payload_of(args[0]);
  const auto each_instance = [&](const auto& tie) {
    for_each_object(*result, [&](const ferrule_value& item) {
      if (Payload* made = payload_of(item)) tie(*made);
    });
  };
  switch (prototype.lifetime) {
    case Lifetime::kOwn:
      break;
    case Lifetime::kBorrowed:
    case Lifetime::kStable:
      tie_references(*result, first, prototype.lifetime == Lifetime::kStable);
      break;
    case Lifetime::kKeepsSelf:
      each_instance([&](Payload& made) { keep(&made, args[0], may_change(prototype.params[0])); });
      break;
    case Lifetime::kCopy:
      each_instance([&](Payload& made) { keep_as(made, *first); });
      break;
  }
  return result;
}

}  // namespace

bool has_ties(const Prototype& prototype) {
  const auto is_tied = [](const Parameter& param) {
    return param.kept || param.streamed || takes(param);
  };
  return prototype.lifetime != Lifetime::kOwn || prototype.role == "base" ||
         (prototype.stoppable && has_stream(prototype.result)) ||
         std::any_of(prototype.params.begin(), prototype.params.end(), is_tied);
}

Value run_with_ties(const Prototype& prototype, const ferrule_value* args,
                    const std::function<Value()>& run) {
  for (size_t i = 0; i < prototype.params.size(); ++i) {
    if (!prototype.params[i].kept && (i > 0 || prototype.lifetime != Lifetime::kKeepsSelf))
      continue;
    require_lasting(args[i], prototype.label(),
                    "kept; pass a copy, or have the module mark the result that gave it "
                    "fr::stable(), or a constructor's parameter .copied()");
  }
  Payload* self = prototype.has_self ? payload_of(args[0]) : nullptr;
  const bool result_keeps = !self && class_within(prototype.result);
  // Before the call, which may store an argument and then fail.
  if (!result_keeps) keep_arguments(prototype, args, self);

  BaseCall& base_call = thread_state.base_call;
  if (prototype.role == "base") base_call = {self, prototype.member_name()};
  const Context forget(&base_call, [](void* call) { *static_cast<BaseCall*>(call) = {}; });
  // A stream may go on with its function's token, which therefore outlasts the caller's.
  const bool streams = has_stream(prototype.result);
  const Value token = streams && prototype.stoppable ? make_stop_token() : Value();
  const StopScope scope(is_object(*token) ? token->as.object : nullptr);
  Value result = tie_result(prototype, args, run());
  if (streams) tie_streams(*result, prototype, args, token);

  if (self) inherit_kept(prototype, args, *self);
  if (!result_keeps) return result;
  for_each_object(*result, [&](const ferrule_value& item) {
    Payload* made = payload_of(item);
    if (!made) return;
    keep_arguments(prototype, args, made);
    inherit_kept(prototype, args, *made);
  });
  return result;
}

}  // namespace ferrule::runtime
