// PackedFunc: plain functions, functions with a signature, and sets of overloads.
#pragma once

#include "call/check.h"
#include "call/plan.h"

namespace ferrule::runtime {

struct Module;

/// The arguments of a call. The last `name_count` of them go by name.
struct Arguments {
  size_t positional() const { return count - name_count; }

  const ferrule_value* values;
  size_t count;
  const ferrule_value* names = nullptr;
  size_t name_count = 0;
};

struct Function : ferrule_object {
  Function() : ferrule_object(FERRULE_FUNCTION) {}
  static constexpr const char* kNoun = "a function";
  static bool holds(int32_t tag) { return tag == FERRULE_FUNCTION; }

  /// A call by position, which never throws. `result` is not null, nor are `args` if there are any.
  ferrule_status call(const ferrule_value* args, size_t count, ferrule_value* result) {
    return entry(this, args, count, result);
  }
  /// Any call. It throws its error.
  virtual Value invoke(const Arguments& arguments) = 0;

  virtual std::vector<const Prototype*> prototypes() const { return {}; }
  /// Whether its calls already pass the checks of `prototype`.
  virtual bool is_checked_as(const Prototype& /*prototype*/) const { return false; }

  /// Its context is the Function.
  using Entry = ferrule_packed;
  /// The entry that any call can take. A faster one comes here with the calls that it cannot.
  static ferrule_status enter_slowly(void* self, const ferrule_value* args, size_t count,
                                     ferrule_value* result);

  Entry entry = enter_slowly;
  uint32_t flags = 0;
  uint64_t view_arguments = 0;
  /// The module that it belongs to, if that lives as long as it does.
  Module* module = nullptr;
};

/// Code with a signature.
class CheckedFunction : public Function {
 public:
  /// A callback counts towards the limit on nested calls; a module's own function does not.
  void initialize(std::shared_ptr<const Prototype> prototype, ferrule_packed code, Context context,
                  bool is_callback);

  Value invoke(const Arguments& arguments) override;
  std::vector<const Prototype*> prototypes() const override { return {prototype_.get()}; }
  bool is_checked_as(const Prototype& other) const override {
    return same_checks(*prototype_, other);
  }
  const Context* context() const override { return &context_; }
  void pin_contents() override;

  const Prototype& prototype() const { return *prototype_; }
  ferrule_packed code() const { return stoppable_code_ ? stoppable_code_ : code_; }
  const Plan& plan() const { return *plan_; }

  /// A call whose arguments have passed the Checker.
  class Call {
   public:
    /// Throws if the arguments do not fit.
    Call(const CheckedFunction& function, const Arguments& arguments, Effort effort);
    Value run();

   private:
    void bind_names(const Arguments& arguments);

    const CheckedFunction& function_;
    Checker checker_;
    Claims claims_;
    std::vector<ferrule_value> spilled_;
    ferrule_value local_[Plan::kCapacity];
    ferrule_value* ready_ = local_;
  };

 protected:
  /// `initialize`, but with no hints for hosts.
  void attach(std::shared_ptr<const Prototype> prototype, ferrule_packed code, Context context,
              bool is_callback);

 private:
  static ferrule_status enter_by_plan(void* self, const ferrule_value* args, size_t count,
                                      ferrule_value* result);
  /// The entry for an instance, and then parameters of one form.
  template <Plan::Form F>
  static ferrule_status enter_method(void* self, const ferrule_value* args, size_t count,
                                     ferrule_value* result);
  /// The entry for N parameters of one form.
  template <size_t N, Plan::Form F>
  static ferrule_status enter_unrolled(void* self, const ferrule_value* args, size_t count,
                                       ferrule_value* result);
  template <size_t N>
  static Entry unrolled_entry(Plan::Form form);
  Entry choose_entry() const;

  /// `run` for code that is no callback, without exceptions unless its result needs the Checker.
  template <Plan::Form F = Plan::kMixed>
  ferrule_status run_directly(const ferrule_value* ready, size_t count,
                              ferrule_value* result) const;
  /// `run` for arguments that the plan has accepted, from its callback number `next` on.
  Value run_with_callbacks(ferrule_value* ready, size_t next) const;
  /// The code of a stoppable function, around its own.
  static ferrule_status run_stoppable(void* self, const ferrule_value* args, size_t count,
                                      ferrule_value* result);
  /// Makes a failure an error, and names the argument that the code blames.
  ferrule_status explain(ferrule_value* result) const;
  ferrule_status finish_slowly(ferrule_status status, ferrule_value* result) const;
  /// Runs the code on checked arguments, and checks its result.
  Value run(const ferrule_value* ready) const;
  Value deliver(Value result) const;

  const Plan* plan_ = nullptr;
  ferrule_packed code_ = nullptr;
  void* code_context_ = nullptr;
  ferrule_packed stoppable_code_ = nullptr;
  Context context_;
  bool is_callback_ = false;
  /// It takes its instances' guards. A check around another function leaves that to the other.
  bool is_guarded_ = false;
  bool has_ties_ = false;
  std::shared_ptr<const Prototype> prototype_;
};

/// The Prepare of every prototype.
void prepare(Prototype& prototype);

/// Calls with `positional` arguments, and then those of a map, if there is one, by name.
Value call_by_name(Function& function, std::vector<ferrule_value> positional, const Items* named);

/// A function without a signature.
Value make_plain_function(ferrule_packed code, Context context);

/// Calls a function without arguments as a module's own code. That may take as long as it likes,
/// which a callback may not while others wait for its caller's guards.
Value call_module_code(Function& function);

/// A function that calls `inner`, with its arguments and result checked against `prototype`. Unless
/// that is `inner` itself, it counts its calls in `activity`, if there is one.
Value check_calls(Function& inner, const std::shared_ptr<const Prototype>& prototype,
                  std::shared_ptr<Activity> activity = nullptr);

/// The same, and always a new function.
Ref<CheckedFunction> make_typed(Function& inner, std::shared_ptr<const Prototype> prototype);

/// A function that chooses among two or more overloads.
Ref<Function> make_overloads(std::vector<Ref<CheckedFunction>> overloads);

}  // namespace ferrule::runtime
