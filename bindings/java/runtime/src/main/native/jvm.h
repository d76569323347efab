// What this library's files share: the JVM, and how native code may enter it until it exits.
#pragma once

#include <jni.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <utility>

// Loader.bind finds these by name.
#define JAVA_METHOD(result, owner, name) JNIEXPORT result JNICALL Java_unbound_##owner##_##name

namespace ferrule::java {

constexpr jint kJniVersion = JNI_VERSION_1_8;

/** Set once, on load. */
inline JavaVM* vm;

inline std::atomic<bool> shut_down{false};
inline std::atomic<int> visitors{0};
inline std::atomic<int> late_calls{0};
inline thread_local bool in_late_call = false;

/** Says, while this lives, whether the thread runs a call that the process waits for at exit. */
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

// A native thread is attached on its first visit and stays so, since attaching takes microseconds.
enum class Attachment { none, lasting, ended };
inline thread_local Attachment attachment = Attachment::none;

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

inline void* to_pointer(jlong address) {
  return reinterpret_cast<void*>(static_cast<intptr_t>(address));
}

inline void throw_new(JNIEnv* env, const char* class_name, const char* message) {
  if (jclass type = env->FindClass(class_name)) env->ThrowNew(type, message);
}

/** Has an interrupt end a Java thread's wait for a guard. On failure, an exception is pending. */
bool poll_interrupts(JNIEnv* env);

}  // namespace ferrule::java
