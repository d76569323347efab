#include "call.hpp"

#include <algorithm>

#include "callback.hpp"
#include "function.hpp"
#include "numpy.hpp"
#include "signals.hpp"

namespace ferrule::python {
namespace {

// Adds the function and the parameter to the exception from marshalling an argument.
Py_NO_INLINE void blame(const Target& target, const Call& call, std::size_t index) {
  Ref exception = take_exception();
  const Ref signature = take(checked(ferrule_object_signature, target.function));
  const Ref which = index < call.count ? own(PyLong_FromSize_t(index))
                                       : share(PyTuple_GET_ITEM(call.keywords, index - call.count));
  invoke(hooks.blame_argument, exception.get(), signature.get(), which.get());
  restore_exception(std::move(exception));
}

// The arguments that need none of Values' books: scalars, NumPy views and Python functions.
class SimpleValues {
 public:
  static constexpr std::size_t kCapacity = Lender::kCapacity;

  SimpleValues() = default;
  SimpleValues(const SimpleValues&) = delete;
  SimpleValues& operator=(const SimpleValues&) = delete;
  ~SimpleValues() {
    for (const ferrule_value* value = values_; owned_ != 0; ++value, owned_ >>= 1U) {
      if ((owned_ & 1U) != 0) release_inert(value->as.object);
    }
  }

  bool set(std::size_t i, PyObject* object, const Target& target) {
    if (is_exact_numpy_array(object))
      return target.takes_view(i) && lend_numpy(object, lender_, values_[i]);
    if (!PyFunction_Check(object)) return marshal_scalar(object, values_[i]);
    values_[i] = create_callback(object, target.style);
    owned_ |= 1U << i;
    return true;
  }

  const ferrule_value* data() const { return values_; }

 private:
  ferrule_value values_[kCapacity];
  Lender lender_{false};
  unsigned owned_ = 0;
};

}  // namespace

void take_part_in_waits() {
  // Not on import, which the first use of a built-in would slow. Telling it twice does no harm.
  static std::atomic<bool> told{false};
  if (told.load()) return;
  const auto address = [](auto* function) {
    ferrule_value value{FERRULE_UINT, 0, {}};
    value.as.unsigned_integer = reinterpret_cast<std::uintptr_t>(function);
    return value;
  };
  call_builtin("ferrule.on_wait", {address(Detached::pause), address(Detached::resume)});
  call_builtin("ferrule.poll_waits", {address(poll_signals)});
  told = true;
}

ferrule_status enter_stoppable(const Target& target, const ferrule_value* values, std::size_t count,
                               std::size_t name_count, ferrule_value& result) {
  const auto run = [&] {
    const Detached detached;
    return enter(target, values, count, name_count, result);
  };
  // A call from a callback shares the token of the call around it.
  if (!is_main_thread() || ferrule_stop_current() != nullptr) return run();

  const Owned token(checked(ferrule_stop_create));
  ferrule_status status = FERRULE_OK;
  {
    const InterruptWatch watch(token.get().as.object);
    const TokenScope scope(token.get().as.object);
    // A signal from before the watch went unheard.
    if (PyErr_CheckSignals() != 0) throw Raised{};
    status = run();
  }
  if (status == FERRULE_OK || PyErr_CheckSignals() == 0) return status;
  release(result);
  throw Raised{};
}

Py_NO_INLINE bool call_general(const Target& target, const Call& call, ferrule_value& result) {
  const std::size_t keyword_count = call.keyword_count();
  const std::size_t total = call.count + keyword_count;
  const auto is_callable = [](PyObject* object) { return Py_TYPE(object)->tp_call != nullptr; };
  Lender lender(target.is_quick() && std::none_of(call.args, call.args + total, is_callable));
  const std::uint64_t views = target.info.view_arguments;

  Values values(total + keyword_count, target.style);
  try {
    for (std::size_t i = 0; i < call.count; ++i) {
      values.push(call.args[i], target.takes_view(i) ? &lender : nullptr);
    }
    // A keyword may stand for any of the parameters that are left.
    const bool none_kept = total <= 64 && (call.count == 64 || ~views >> call.count == 0);
    for (std::size_t i = call.count; i < total; ++i) {
      values.push(call.args[i], none_kept ? &lender : nullptr);
    }
  } catch (const Raised&) {
    blame(target, call, values.size());
    return false;
  }
  for (std::size_t i = 0; i < keyword_count; ++i) values.push(PyTuple_GET_ITEM(call.keywords, i));
  return run_ready(target, values.data(), total, result, keyword_count);
}

PyObject* call_with_objects(const Target& target, const Call& call) {
  if (call.keywords == nullptr && call.count <= SimpleValues::kCapacity) {
    SimpleValues values;
    std::size_t i = 0;
    while (i < call.count && values.set(i, call.args[i], target)) ++i;
    if (i == call.count) return call_ready(target, values.data(), i);
  }
  if (PyObject* returned = nullptr; try_call_method(target, call, returned)) return returned;
  ferrule_value result;
  return call_general(target, call, result) ? take(result, target.style).release() : nullptr;
}

}  // namespace ferrule::python
