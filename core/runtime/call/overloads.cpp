// Choosing among overloads: the first that takes the arguments as they are, else the first that can
// convert them.
#include "call/function.h"
#include "instance/stop.h"
#include "value/describe.h"

namespace ferrule::runtime {
namespace {

struct Overloads final : Function {
  Overloads() { entry = enter; }

  static ferrule_status enter(void* self, const ferrule_value* args, size_t count,
                              ferrule_value* result) {
    const auto& set = static_cast<Overloads&>(*static_cast<Function*>(self));
    for (const Ref<CheckedFunction>& candidate : set.candidates) {
      if (candidate->plan().rules_out(args, count)) continue;
      ferrule_value ready[Plan::kCapacity];
      if (!candidate->plan().accept(args, count, ready)) break;
      return candidate->call(args, count, result);
    }
    return enter_slowly(self, args, count, result);
  }

  Value invoke(const Arguments& arguments) override {
    // A wrong extent or range says more than that no overload has the right types.
    Ref<Error> closest;
    for (const Effort effort : {Effort::kExact, Effort::kConvert, Effort::kUnpack}) {
      for (const Ref<CheckedFunction>& candidate : candidates) {
        if (arguments.name_count == 0 && effort != Effort::kUnpack &&
            candidate->plan().rules_out(arguments.values, arguments.count)) {
          continue;
        }
        std::optional<CheckedFunction::Call> call;
        try {
          call.emplace(*candidate, arguments, effort);
        } catch (const Failure& failure) {
          if (!closest && failure.error->kind != FERRULE_KIND_TYPE) closest = failure.error;
          continue;
        }
        return call->run();
      }
    }
    if (closest) throw Failure(closest);
    refuse(arguments);
  }

  [[noreturn]] void refuse(const Arguments& arguments) const {
    std::string message = candidates[0]->prototype().name + ": no overload takes (";
    for (size_t i = 0; i < arguments.count; ++i) {
      if (i > 0) message += ", ";
      if (i >= arguments.positional()) {
        append(message, {contents(arguments.names[i - arguments.positional()]), " = "});
      }
      message += describe(arguments.values[i]);
    }
    message += "); there are:";
    for (const Prototype* prototype : prototypes())
      append(message, {"\n  ", call_text(*prototype)});
    fail(FERRULE_KIND_TYPE, {message});
  }

  std::vector<const Prototype*> prototypes() const override {
    std::vector<const Prototype*> all;
    all.reserve(candidates.size());
    for (const Ref<CheckedFunction>& candidate : candidates) all.push_back(&candidate->prototype());
    return all;
  }

  std::vector<Ref<CheckedFunction>> candidates;
};

/// An overload for a derived class comes before one for its base.
int count_bases(const Prototype& prototype) {
  int bases = 0;
  for (const Parameter& param : prototype.params) {
    const Type* type = class_within(param.type);
    for (const Named* base = type ? type->declared->base : nullptr; base; base = base->base)
      ++bases;
  }
  return bases;
}

}  // namespace

Ref<Function> make_overloads(std::vector<Ref<CheckedFunction>> overloads) {
  Ref<Overloads> set = make<Overloads>();
  set->flags = FERRULE_FUNCTION_QUICK | FERRULE_FUNCTION_QUICK_IF_FREE;
  set->view_arguments = UINT64_MAX;
  for (const Ref<CheckedFunction>& overload : overloads) {
    set->flags = (set->flags & overload->flags) |
                 ((set->flags | overload->flags) & FERRULE_FUNCTION_STOPPABLE);
    set->view_arguments &= overload->view_arguments;
  }
  std::multimap<int, Ref<CheckedFunction>, std::greater<>> ordered;
  for (Ref<CheckedFunction>& overload : overloads) {
    const int bases = count_bases(overload->prototype());
    ordered.emplace(bases, std::move(overload));
  }
  for (const auto& [bases, overload] : ordered) set->candidates.push_back(overload);
  return Ref<Function>::adopt(set.detach());
}

}  // namespace ferrule::runtime
