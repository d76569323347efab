// What JNI adds to the C header: references to Java objects, short calls, callbacks and raw memory.
#include <ferrule/ferrule.h>
#include <jni.h>

#include <atomic>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "binding.h"
#include "jvm.h"

using namespace ferrule::java;

namespace {

// Set once, on load. The global references also keep the class loader, and so this code, alive.
jclass callbacks_class;
jclass errors_class;
jobjectArray seats;
jmethodID dispatch_method;
jmethodID dispatch_seated_method;
jmethodID describe_method;
jmethodID raise_method;
jmethodID run_method;

struct EarlyCall {};

void drop(void* context) {
  const Visit visit;
  if (visit.env()) visit.env()->DeleteGlobalRef(static_cast<jobject>(context));
}

void leave_seat(void* seat) {
  const Visit visit;
  if (!visit.env()) return;
  visit.env()->SetObjectArrayElement(seats, static_cast<jsize>(to_address(seat)), nullptr);
}

void drop_weak(void* context) {
  const Visit visit;
  if (visit.env()) visit.env()->DeleteWeakGlobalRef(static_cast<jweak>(context));
}

// Gives a box that keeps the Java object behind a subclass's instance, unless that is gone.
ferrule_status hold_host(void*, const ferrule_value* args, size_t, ferrule_value* result) {
  const Visit visit;
  auto* weak = static_cast<jweak>(ferrule_object_context(args[0].as.object, drop_weak));
  jobject host = weak && visit.env() ? visit.env()->NewGlobalRef(weak) : nullptr;
  return host ? ferrule_instance_create(0, host, drop, result) : FERRULE_OK;
}

void run_and_drop(void* context) {
  const Visit visit;
  JNIEnv* env = visit.env();
  if (!env) return;
  env->CallVoidMethod(static_cast<jobject>(context), run_method);
  env->ExceptionClear();  // A deleter has nobody to report to.
  env->DeleteGlobalRef(static_cast<jobject>(context));
}

// Turns the pending exception into an error that carries it. The stack or the heap may be
// exhausted, so the exception gets through even if Java cannot describe it.
ferrule_status fail_with_exception(JNIEnv* env, ferrule_value* result) {
  jthrowable exception = env->ExceptionOccurred();
  env->ExceptionClear();
  ferrule_value_release(result);

  ferrule_value box{};
  if (jobject kept = env->NewGlobalRef(exception)) ferrule_instance_create(0, kept, drop, &box);

  auto description = static_cast<jbyteArray>(
      env->CallStaticObjectMethod(errors_class, describe_method, exception));
  env->ExceptionClear();
  jbyte* text = description ? env->GetByteArrayElements(description, nullptr) : nullptr;
  if (text) {
    const char* kind = reinterpret_cast<const char*>(text);
    ferrule_fail(kind, kind + std::strlen(kind) + 1, box.as.object, result);
    env->ReleaseByteArrayElements(description, text, JNI_ABORT);
  } else {
    env->ExceptionClear();
    ferrule_fail(FERRULE_KIND_RUNTIME, "a Java callback threw", box.as.object, result);
  }
  ferrule_value_release(&box);
  env->DeleteLocalRef(description);
  env->DeleteLocalRef(exception);
  return FERRULE_FAILED;
}

// Fills in the `first` and `second` of Callbacks.dispatch, and gives its `form`.
jint describe_arguments(const ferrule_value* args, size_t count, jvalue* out) {
  const ferrule_value first = count > 0 ? args[0] : ferrule_value{};
  const ferrule_value second = count > 1 ? args[1] : ferrule_value{};
  const bool simple = count <= 2 && first.tag <= FERRULE_FLOAT && second.tag <= FERRULE_FLOAT;
  out[0].j = simple ? first.as.integer : to_address(args);
  out[1].j = second.as.integer;
  const auto number = static_cast<jint>(count);
  return simple ? ~(number | first.tag << 8 | second.tag << 16) : number;
}

// Callbacks.MARK describes an answer.
void store_answer(jlong answer, ferrule_value* result) {
  const auto bits = static_cast<uint64_t>(answer);
  if (bits >> 48 != 0xFFFF) {
    *result = {FERRULE_FLOAT, 0, {answer}};
  } else if (const auto tag = static_cast<int32_t>(bits & 0xF)) {
    *result = {tag, 0, {static_cast<int64_t>(bits << 16) >> 20}};
  }
}

// Its context is a callback's seat, or else a reference to it.
template <bool kSeated>
ferrule_status call_java(void* context, const ferrule_value* args, size_t count,
                         ferrule_value* result) {
  const Visit visit;
  JNIEnv* env = visit.env();
  if (!env) {
    return ferrule_fail(FERRULE_KIND_RUNTIME,
                        shut_down.load() ? "cannot call a Java callback: the JVM has shut down"
                                         : "cannot call a Java callback: the JVM refused this "
                                           "thread, whose stack may be too small",
                        nullptr, result);
  }
  jvalue arguments[5];
  const jint form = describe_arguments(args, count, &arguments[2]);
  arguments[4].j = to_address(result);
  if constexpr (kSeated) {
    arguments[1].j = to_address(context) << 32 | static_cast<uint32_t>(form);
  } else {
    arguments[0].l = static_cast<jobject>(context);
    arguments[1].i = form;
  }
  const jlong answer = env->CallStaticLongMethodA(
      callbacks_class, kSeated ? dispatch_seated_method : dispatch_method, arguments + kSeated);
  if (env->ExceptionCheck()) return fail_with_exception(env, result);
  store_answer(answer, result);
  return FERRULE_OK;
}

/** What stays the same from one short call of a function to the next. */
struct ShortPlan {
  ferrule_function_info function;
  size_t count;
  /** Each argument, but for its payload. */
  ferrule_value blanks[4];
};

// Leaves an exception pending, for a short call that failed or gave an object.
[[gnu::cold, gnu::noinline]] jlong throw_result(ferrule_status status, ferrule_value result) {
  if (status == FERRULE_OK) {
    ferrule_value_release(&result);
    ferrule_fail(FERRULE_KIND_TYPE, "the function's result is not a scalar", nullptr, &result);
  }
  JNIEnv* env = nullptr;  // Found again, so that a call need not keep it.
  vm->GetEnv(reinterpret_cast<void**>(&env), kJniVersion);
  env->CallStaticObjectMethod(errors_class, raise_method, to_address(result.as.object));
  // Deleters may call into Java, which JNI forbids while an exception is pending.
  jthrowable exception = env->ExceptionOccurred();
  env->ExceptionClear();
  ferrule_value_release(&result);
  env->Throw(exception);
  return 0;
}

template <typename Call = EarlyCall, typename... Payload>
jlong call_short(jlong address, Payload... payloads) {
  const auto& plan = *static_cast<const ShortPlan*>(to_pointer(address));
  ferrule_value args[sizeof...(payloads)];
  size_t i = 0;
  // Half a value at a time: a load that spans two stores would stall the callee.
  const auto push = [&](jlong payload) {
    std::memcpy(&args[i], &plan.blanks[i], offsetof(ferrule_value, as));
    args[i++].as.integer = payload;
  };
  (push(payloads), ...);
  ferrule_value result;
  const ferrule_status status = [&] {
    [[maybe_unused]] const Call running{};
    return plan.function.call(plan.function.context, args, plan.count, &result);
  }();
  // So that a plain store can end the call's hazards: see Hazards.first.
  std::atomic_thread_fence(std::memory_order_release);
  return result.tag < FERRULE_FIRST_OBJECT ? result.as.integer : throw_result(status, result);
}

template <typename Array, typename Element>
void transfer(JNIEnv* env, jarray array, jlong address, bool back,
              void (JNIEnv::*get)(Array, jsize, jsize, Element*),
              void (JNIEnv::*set)(Array, jsize, jsize, const Element*)) {
  auto* elements = static_cast<Element*>(to_pointer(address));
  const jsize length = env->GetArrayLength(array);
  if (back) {
    (env->*set)(static_cast<Array>(array), 0, length, elements);
  } else {
    (env->*get)(static_cast<Array>(array), 0, length, elements);
  }
}

jclass find_class(JNIEnv* env, const char* name) {
  jclass found = env->FindClass(rooted(name).data());
  return found ? static_cast<jclass>(env->NewGlobalRef(found)) : nullptr;
}

bool find_methods(JNIEnv* env) {
  jclass runnable = env->FindClass("java/lang/Runnable");
  run_method = runnable ? env->GetMethodID(runnable, "run", "()V") : nullptr;
  callbacks_class = run_method ? find_class(env, "%s/internal/marshal/Callbacks") : nullptr;
  errors_class = callbacks_class ? find_class(env, "%s/internal/call/Errors") : nullptr;
  if (!errors_class) return false;
  dispatch_method =
      env->GetStaticMethodID(callbacks_class, "dispatch", "(Ljava/lang/Object;IJJJ)J");
  if (!dispatch_method) return false;
  dispatch_seated_method = env->GetStaticMethodID(callbacks_class, "dispatchSeated", "(JJJJ)J");
  if (!dispatch_seated_method) return false;
  jfieldID field = env->GetStaticFieldID(callbacks_class, "SEATS", "[Ljava/lang/Object;");
  if (!field) return false;
  jobject array = env->GetStaticObjectField(callbacks_class, field);
  seats = static_cast<jobjectArray>(env->NewGlobalRef(array));
  if (!seats) return false;
  describe_method = env->GetStaticMethodID(errors_class, "describe", "(Ljava/lang/Throwable;)[B");
  if (!describe_method) return false;
  raise_method = env->GetStaticMethodID(errors_class, "raise", "(J)Ljava/lang/RuntimeException;");
  return raise_method != nullptr;
}

// A process has one core, the first that was loaded, and another package may have brought it.
bool check_core(JNIEnv* env) {
  if (ferrule_abi_version() >= FERRULE_ABI_VERSION) return true;
  char message[160];
  std::snprintf(message, sizeof message,
                "this Ferrule jar needs ABI version %d, but the process has already loaded a "
                "runtime of version %u: use the newer runtime throughout",
                FERRULE_ABI_VERSION, ferrule_abi_version());
  throw_new(env, "java/lang/UnsatisfiedLinkError", message);
  return false;
}

}  // namespace

extern "C" {

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* loader, void*) {
  vm = loader;
  JNIEnv* env = nullptr;
  const bool ready = vm->GetEnv(reinterpret_cast<void**>(&env), kJniVersion) == JNI_OK &&
                     check_core(env) && connect_loader(env) && find_methods(env) &&
                     poll_interrupts(env);
  return ready ? kJniVersion : JNI_ERR;
}

JAVA_METHOD(jlong, Jni, plan)(JNIEnv* env, jclass, jlong function, jint count, jint tags) {
  auto* plan = static_cast<ShortPlan*>(std::calloc(1, sizeof(ShortPlan)));
  if (!plan) {
    throw_new(env, "java/lang/OutOfMemoryError", "no room to link a function");
    return 0;
  }
  plan->function.size = sizeof plan->function;
  ferrule_function_describe(static_cast<ferrule_object*>(to_pointer(function)), &plan->function);
  plan->count = static_cast<size_t>(count);
  for (jint i = 0; i < count; ++i) plan->blanks[i].tag = tags >> (8 * i) & 0xFF;
  return to_address(plan);
}

JAVA_METHOD(jlong, Calls, call2)(JNIEnv*, jclass, jlong plan, jlong a, jlong b) {
  return call_short(plan, a, b);
}

JAVA_METHOD(jlong, Calls, call3)(JNIEnv*, jclass, jlong plan, jlong a, jlong b, jlong c) {
  return call_short(plan, a, b, c);
}

JAVA_METHOD(jlong, Calls, call4)(JNIEnv*, jclass, jlong plan, jlong a, jlong b, jlong c, jlong d) {
  return call_short(plan, a, b, c, d);
}

JAVA_METHOD(jlong, Jni, reference)(JNIEnv* env, jclass, jobject object) {
  jobject kept = env->NewGlobalRef(object);
  if (!kept && !env->ExceptionCheck()) {
    throw_new(env, "java/lang/OutOfMemoryError", "no room for a JNI global reference");
  }
  return to_address(kept);
}

JAVA_METHOD(jint, Jni, function)(JNIEnv* env, jclass, jobject callback, jlong deleter,
                                 jlong result) {
  auto* slot = static_cast<ferrule_value*>(to_pointer(result));
  jobject kept = env->NewGlobalRef(callback);
  if (!kept) {
    return ferrule_fail(FERRULE_KIND_MEMORY, "no room for a JNI global reference", nullptr, slot);
  }
  return ferrule_function_create(call_java<false>, kept,
                                 reinterpret_cast<ferrule_deleter>(to_pointer(deleter)), nullptr,
                                 nullptr, slot);
}

JAVA_METHOD(jint, Jni, seatedFunction)(JNIEnv*, jclass, jint seat, jlong result) {
  return ferrule_function_create(call_java<true>, to_pointer(seat), leave_seat, nullptr, nullptr,
                                 static_cast<ferrule_value*>(to_pointer(result)));
}

JAVA_METHOD(jlong, Jni, weakReference)(JNIEnv* env, jclass, jobject object) {
  return to_address(env->NewWeakGlobalRef(object));
}

JAVA_METHOD(jobject, Jni, dereference)(JNIEnv* env, jclass, jlong context) {
  return env->NewLocalRef(static_cast<jobject>(to_pointer(context)));
}

JAVA_METHOD(jobject, Jni, buffer)(JNIEnv* env, jclass, jlong address, jint size) {
  return env->NewDirectByteBuffer(to_pointer(address), size);
}

JAVA_METHOD(jobject, Jni, allocate)(JNIEnv* env, jclass, jint size) {
  void* memory = std::malloc(static_cast<size_t>(size));
  if (!memory) {
    throw_new(env, "java/lang/OutOfMemoryError", "no room for a call's values");
    return nullptr;
  }
  jobject buffer = env->NewDirectByteBuffer(memory, size);
  if (!buffer) std::free(memory);
  return buffer;
}

JAVA_METHOD(void, Jni, free)(JNIEnv*, jclass, jlong address) { std::free(to_pointer(address)); }

JAVA_METHOD(jobject, Jni, meter)(JNIEnv* env, jclass) {
  ferrule_value function{};
  ferrule_value counters{};
  jobject buffer = nullptr;
  if (ferrule_function_lookup("ferrule.meter", &function) == FERRULE_OK &&
      ferrule_function_call(function.as.object, nullptr, 0, &counters) == FERRULE_OK) {
    const DLTensor* tensor = ferrule_array_tensor(counters.as.object);
    buffer = env->NewDirectByteBuffer(tensor->data, tensor->shape[0] * jlong{sizeof(int64_t)});
  } else {
    throw_new(env, "java/lang/OutOfMemoryError", "no room to read the runtime's meter");
  }
  ferrule_value_release(&counters);
  ferrule_value_release(&function);
  return buffer;
}

JAVA_METHOD(jlong, Jni, address)(JNIEnv* env, jclass, jobject buffer) {
  return to_address(env->GetDirectBufferAddress(buffer));
}

JAVA_METHOD(void, Jni, copy)(JNIEnv*, jclass, jlong source, jlong target, jlong size) {
  if (size > 0) std::memmove(to_pointer(target), to_pointer(source), static_cast<size_t>(size));
}

// It takes no critical region, during which the JVM would ignore a request to collect.
JAVA_METHOD(void, Jni, transfer)(JNIEnv* env, jclass, jarray array, jchar element, jlong address,
                                 jboolean back) {
  const auto copy = [&](auto get, auto set) { transfer(env, array, address, back, get, set); };
  switch (element) {
    case 'Z':
      return copy(&JNIEnv::GetBooleanArrayRegion, &JNIEnv::SetBooleanArrayRegion);
    case 'B':
      return copy(&JNIEnv::GetByteArrayRegion, &JNIEnv::SetByteArrayRegion);
    case 'S':
      return copy(&JNIEnv::GetShortArrayRegion, &JNIEnv::SetShortArrayRegion);
    case 'I':
      return copy(&JNIEnv::GetIntArrayRegion, &JNIEnv::SetIntArrayRegion);
    case 'J':
      return copy(&JNIEnv::GetLongArrayRegion, &JNIEnv::SetLongArrayRegion);
    case 'F':
      return copy(&JNIEnv::GetFloatArrayRegion, &JNIEnv::SetFloatArrayRegion);
    default:
      return copy(&JNIEnv::GetDoubleArrayRegion, &JNIEnv::SetDoubleArrayRegion);
  }
}

JAVA_METHOD(jlong, Shutdown, callShort)(JNIEnv*, jclass, jlong plan, jlong a, jlong b, jlong c,
                                        jlong d) {
  return call_short<LateCall>(plan, a, b, c, d);
}

JAVA_METHOD(jlong, Jni, dropDeleter)(JNIEnv*, jclass) { return to_address(drop); }

JAVA_METHOD(jlong, Jni, weakDeleter)(JNIEnv*, jclass) { return to_address(drop_weak); }

JAVA_METHOD(jlong, Jni, holder)(JNIEnv*, jclass) { return to_address(hold_host); }

JAVA_METHOD(jlong, Jni, runDeleter)(JNIEnv*, jclass) { return to_address(run_and_drop); }

}  // extern "C"
