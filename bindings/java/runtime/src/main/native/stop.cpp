// How calls end early: by a token, by an interrupt while they wait, and when the process exits.
#include <ferrule/stop.h>

#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "jvm.h"

namespace ferrule::java {
namespace {

jclass thread_class;
jmethodID current_thread_method;
jmethodID is_interrupted_method;

int32_t is_interrupted() {
  JNIEnv* env = nullptr;
  // A thread that is not Java's has no interrupts, and is not attached for them.
  if (vm->GetEnv(reinterpret_cast<void**>(&env), kJniVersion) != JNI_OK) return 0;
  const Visit visit;
  if (!visit.env() || env->ExceptionCheck()) return 0;
  jobject thread = env->CallStaticObjectMethod(thread_class, current_thread_method);
  const bool interrupted =
      !env->ExceptionCheck() && env->CallBooleanMethod(thread, is_interrupted_method);
  env->ExceptionClear();  // The stack may be exhausted.
  env->DeleteLocalRef(thread);
  return interrupted;
}

/** Makes a token the thread's own while this lives, and lists it for the exit. */
class StoppableCall {
 public:
  explicit StoppableCall(ferrule_object* token) : token_(token), outer_(ferrule_stop_swap(token)) {
    const std::lock_guard lock(mutex());
    next_ = std::exchange(first, this);
    if (next_) next_->link_ = &next_;
  }
  StoppableCall(const StoppableCall&) = delete;
  StoppableCall& operator=(const StoppableCall&) = delete;
  ~StoppableCall() {
    ferrule_stop_swap(outer_);
    const std::lock_guard lock(mutex());
    *link_ = next_;
    if (next_) next_->link_ = link_;
  }

  static void stop_all() {
    while (ferrule_object* token = find_unstopped()) {
      ferrule_stop_request(token);
      ferrule_object_release(token);
    }
  }

 private:
  /** Never destroyed, since calls go on during the exit. */
  static std::mutex& mutex() {
    static auto* lasting = new std::mutex;
    return *lasting;
  }

  static ferrule_object* find_unstopped() {
    const std::lock_guard lock(mutex());
    const StoppableCall* call = first;
    while (call && ferrule_stop_requested(call->token_)) call = call->next_;
    if (call) ferrule_object_retain(call->token_);
    return call ? call->token_ : nullptr;
  }

  static inline StoppableCall* first = nullptr;

  const LateCall counted_;
  ferrule_object* token_;
  ferrule_object* outer_;
  StoppableCall* next_;
  /** What points at this. */
  StoppableCall** link_ = &first;
};

// Windows ends the other threads before it destroys a library's static objects.
void wait_at_exit([[maybe_unused]] std::chrono::milliseconds patience) {
#ifndef _WIN32
  static const std::chrono::milliseconds limit = patience;
  // Registered after the modules' destructors, and so run before them.
  std::atexit([] {
    if (late_calls.load() == 0) return;
    // Only now, since a shutdown hook may have wanted their results. A listener may never return.
    std::thread(StoppableCall::stop_all).detach();
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (late_calls.load() != 0 && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
#endif
}

jint call(jlong function, jlong values, jint count, jlong names, jint named, jlong result) {
  auto* callee = static_cast<ferrule_object*>(to_pointer(function));
  const auto* args = static_cast<const ferrule_value*>(to_pointer(values));
  auto* slot = static_cast<ferrule_value*>(to_pointer(result));
  if (named == 0) return ferrule_function_call(callee, args, count, slot);
  return ferrule_function_call_named(
      callee, args, count, static_cast<const ferrule_value*>(to_pointer(names)), named, slot);
}

}  // namespace

bool poll_interrupts(JNIEnv* env) {
  jclass found = env->FindClass("java/lang/Thread");
  thread_class = found ? static_cast<jclass>(env->NewGlobalRef(found)) : nullptr;
  if (!thread_class) return false;
  current_thread_method = env->GetStaticMethodID(found, "currentThread", "()Ljava/lang/Thread;");
  if (!current_thread_method) return false;
  is_interrupted_method = env->GetMethodID(found, "isInterrupted", "()Z");
  if (!is_interrupted_method) return false;

  ferrule_value poll{FERRULE_UINT, 0, {to_address(is_interrupted)}};
  ferrule_value function{};
  ferrule_value result{};
  const bool done = ferrule_function_lookup("ferrule.poll_waits", &function) == FERRULE_OK &&
                    ferrule_function_call(function.as.object, &poll, 1, &result) == FERRULE_OK;
  ferrule_value_release(&result);
  ferrule_value_release(&function);
  if (!done) throw_new(env, "java/lang/UnsatisfiedLinkError", "the runtime cannot stop its waits");
  return done;
}

}  // namespace ferrule::java

using namespace ferrule::java;

extern "C" {

JAVA_METHOD(jlong, Jni, stopToken)(JNIEnv* env, jclass) {
  ferrule_value token;
  if (ferrule_stop_create(&token) == FERRULE_OK) return to_address(token.as.object);
  ferrule_value_release(&token);
  throw_new(env, "java/lang/OutOfMemoryError", "no room for a stop token");
  return 0;
}

JAVA_METHOD(jint, Jni, callStoppable)(JNIEnv*, jclass, jlong token, jlong function, jlong values,
                                      jint count, jlong names, jint named, jlong result) {
  const StoppableCall running(static_cast<ferrule_object*>(to_pointer(token)));
  return call(function, values, count, names, named, result);
}

JAVA_METHOD(void, Shutdown, begin)(JNIEnv*, jclass, jlong patience) {
  shut_down.store(true);
  wait_at_exit(std::chrono::milliseconds(patience));
}

JAVA_METHOD(jboolean, Shutdown, hasVisitors)(JNIEnv*, jclass) { return visitors.load() != 0; }

JAVA_METHOD(jint, Shutdown, call)(JNIEnv*, jclass, jlong function, jlong values, jint count,
                                  jlong names, jint named, jlong result) {
  const LateCall running;
  return call(function, values, count, names, named, result);
}

JAVA_METHOD(void, Shutdown, release)(JNIEnv*, jclass, jlong object) {
  const LateCall running;
  ferrule_object_release(static_cast<ferrule_object*>(to_pointer(object)));
}

}  // extern "C"
