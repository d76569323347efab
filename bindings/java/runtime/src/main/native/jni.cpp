// What JNI adds to the C header: references to Java objects, callbacks, raw memory and shutdown.
#include <ferrule/ferrule.h>
#include <jni.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <thread>
#include <utility>

#include "binding.h"

namespace {

constexpr jint kJniVersion = JNI_VERSION_1_8;

// Set once, on load. The global references also keep the class loader, and so this code, alive.
JavaVM* vm;
jclass callbacks_class;
jclass errors_class;
jmethodID dispatch_method;
jmethodID describe_method;
jmethodID raise_method;
jmethodID run_method;

std::atomic<bool> shut_down{false};
std::atomic<int> visitors{0};
std::atomic<int> late_calls{0};
thread_local bool in_late_call = false;

/** Says, while this lives, whether the thread runs a call that began during the JVM's shutdown. */
class LateCall {
 public:
  explicit LateCall(bool running = true) : outer_(set(running)) {}
  LateCall(const LateCall&) = delete;
  LateCall& operator=(const LateCall&) = delete;
  ~LateCall() { set(outer_); }

 private:
  static bool set(bool running) {
    late_calls.fetch_add(int{running} - int{in_late_call});
    return std::exchange(in_late_call, running);
  }

  bool outer_;
};

struct EarlyCall {};

// Windows ends the other threads before it destroys a library's static objects.
void wait_at_exit([[maybe_unused]] std::chrono::milliseconds patience) {
#ifndef _WIN32
  static const std::chrono::milliseconds limit = patience;
  // Registered after the modules' destructors, and so run before them.
  std::atexit([] {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (late_calls.load() != 0 && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
#endif
}

// A native thread is attached on its first visit and stays so, since attaching takes microseconds.
enum class Attachment { none, lasting, ended };
thread_local Attachment attachment = Attachment::none;

/** Lets the current thread run Java code while this lives, unless the JVM is going away. */
class Visit {
 public:
  Visit() {
    // A thread that the stopped JVM holds for good is not worth waiting for.
    if (shut_down.load()) paused_.emplace(false);
    const bool attached = vm->GetEnv(reinterpret_cast<void**>(&env_), kJniVersion) == JNI_OK;
    if (attached && attachment != Attachment::lasting) return;

    // Counted before the check, so that the shutdown either waits for this visit or is seen by it.
    counted_ = true;
    visitors.fetch_add(1);
    if (shut_down.load() || !(attached || attach())) env_ = nullptr;
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    if (detach_) vm->DetachCurrentThread();
    if (counted_) visitors.fetch_sub(1);
  }

  /** Null if Java is out of reach. */
  JNIEnv* env() const { return env_; }

 private:
  struct Detacher {
    ~Detacher() {
      Visit last;
      last.detach_ = last.env_ != nullptr;
      attachment = Attachment::ended;
    }
  };

  bool attach() {
    char name[] = "ferrule-native";
    JavaVMAttachArgs arguments{kJniVersion, name, nullptr};
    if (vm->AttachCurrentThreadAsDaemon(reinterpret_cast<void**>(&env_), &arguments) != JNI_OK) {
      return false;
    }
    if (attachment == Attachment::ended) {
      detach_ = true;  // Another thread-local's destructor is calling, after the Detacher's.
    } else {
      attachment = Attachment::lasting;
      thread_local Detacher detacher;
    }
    return true;
  }

  std::optional<LateCall> paused_;
  JNIEnv* env_ = nullptr;
  bool counted_ = false;
  bool detach_ = false;
};

template <typename T>
jlong to_address(T* pointer) {
  return static_cast<jlong>(reinterpret_cast<intptr_t>(pointer));
}

void* to_pointer(jlong address) { return reinterpret_cast<void*>(static_cast<intptr_t>(address)); }

void drop(void* context) {
  const Visit visit;
  if (visit.env()) visit.env()->DeleteGlobalRef(static_cast<jobject>(context));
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
  jvalue arguments[4];
  arguments[0].l = static_cast<jobject>(context);
  arguments[1].j = to_address(args);
  arguments[2].i = static_cast<jint>(count);
  arguments[3].j = to_address(result);
  env->CallStaticVoidMethodA(callbacks_class, dispatch_method, arguments);
  return env->ExceptionCheck() ? fail_with_exception(env, result) : FERRULE_OK;
}

void throw_new(JNIEnv* env, const char* class_name, const char* message) {
  if (jclass type = env->FindClass(class_name)) env->ThrowNew(type, message);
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

jclass find_class(JNIEnv* env, const char* name) {
  jclass found = env->FindClass(ferrule::java::rooted(name).data());
  return found ? static_cast<jclass>(env->NewGlobalRef(found)) : nullptr;
}

bool find_methods(JNIEnv* env) {
  jclass runnable = env->FindClass("java/lang/Runnable");
  run_method = runnable ? env->GetMethodID(runnable, "run", "()V") : nullptr;
  callbacks_class = run_method ? find_class(env, "%s/internal/marshal/Callbacks") : nullptr;
  errors_class = callbacks_class ? find_class(env, "%s/internal/call/Errors") : nullptr;
  if (!errors_class) return false;
  dispatch_method = env->GetStaticMethodID(callbacks_class, "dispatch",
                                           ferrule::java::rooted("(L%s/Callback;JIJ)V").data());
  if (!dispatch_method) return false;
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

// Loader.bind finds these by name.
#define JAVA_METHOD(result, owner, name) JNIEXPORT result JNICALL Java_unbound_##owner##_##name

extern "C" {

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* loader, void*) {
  vm = loader;
  JNIEnv* env = nullptr;
  const bool ready = vm->GetEnv(reinterpret_cast<void**>(&env), kJniVersion) == JNI_OK &&
                     check_core(env) && ferrule::java::connect_loader(env) && find_methods(env);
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

// These take no critical region, during which the JVM would ignore a request to collect.
JAVA_METHOD(void, Jni, readBytes)(JNIEnv* env, jclass, jlong source, jbyteArray target) {
  const auto* bytes = static_cast<const jbyte*>(to_pointer(source));
  env->SetByteArrayRegion(target, 0, env->GetArrayLength(target), bytes);
}

JAVA_METHOD(void, Jni, readLongs)(JNIEnv* env, jclass, jlong source, jlongArray target) {
  const auto* longs = static_cast<const jlong*>(to_pointer(source));
  env->SetLongArrayRegion(target, 0, env->GetArrayLength(target), longs);
}

JAVA_METHOD(void, Shutdown, begin)(JNIEnv*, jclass, jlong patience) {
  shut_down.store(true);
  wait_at_exit(std::chrono::milliseconds(patience));
}

JAVA_METHOD(jboolean, Shutdown, hasVisitors)(JNIEnv*, jclass) { return visitors.load() != 0; }

JAVA_METHOD(jlong, Shutdown, callShort)(JNIEnv*, jclass, jlong plan, jlong a, jlong b, jlong c,
                                        jlong d) {
  return call_short<LateCall>(plan, a, b, c, d);
}

JAVA_METHOD(jint, Shutdown, call)(JNIEnv*, jclass, jlong function, jlong values, jint count,
                                  jlong names, jint named, jlong result) {
  const LateCall running;
  auto* callee = static_cast<ferrule_object*>(to_pointer(function));
  const auto* args = static_cast<const ferrule_value*>(to_pointer(values));
  auto* slot = static_cast<ferrule_value*>(to_pointer(result));
  if (named == 0) return ferrule_function_call(callee, args, count, slot);
  return ferrule_function_call_named(
      callee, args, count, static_cast<const ferrule_value*>(to_pointer(names)), named, slot);
}

JAVA_METHOD(void, Shutdown, release)(JNIEnv*, jclass, jlong object) {
  const LateCall running;
  ferrule_object_release(static_cast<ferrule_object*>(to_pointer(object)));
}

JAVA_METHOD(jlong, Jni, dropDeleter)(JNIEnv*, jclass) { return to_address(drop); }

JAVA_METHOD(jlong, Jni, weakDeleter)(JNIEnv*, jclass) { return to_address(drop_weak); }

JAVA_METHOD(jlong, Jni, holder)(JNIEnv*, jclass) { return to_address(hold_host); }

JAVA_METHOD(jlong, Jni, runDeleter)(JNIEnv*, jclass) { return to_address(run_and_drop); }

JAVA_METHOD(jlong, Jni, callback)(JNIEnv*, jclass) { return to_address(call_java); }

}  // extern "C"
