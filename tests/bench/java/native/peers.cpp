// The plain functions, and hand-written JNI that checks nothing and takes arrays as addresses.
#include "peers.h"

#include <jni.h>

#include "counter.h"

namespace {

jmethodID apply_as_long;

float* floats(jlong address) { return reinterpret_cast<float*>(address); }

Counter* counter(jlong address) { return reinterpret_cast<Counter*>(address); }

/** Like a director of SWIG's, it finds its thread's environment on each call. */
struct JavaStep : Step {
  JavaStep(JNIEnv* env, jobject host) : host(env->NewGlobalRef(host)) { env->GetJavaVM(&vm); }
  std::int64_t next(std::int64_t x) const override {
    JNIEnv* env = nullptr;
    vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_1_8);
    return env->CallLongMethod(host, apply_as_long, x);
  }

  JavaVM* vm = nullptr;
  jobject host;
};

}  // namespace

extern "C" {

long long add(long long a, long long b) { return a + b; }

void add_first(const float* a, const float* b, float* out) { out[0] = a[0] + b[0]; }

JNIEXPORT void JNICALL Java_bench_Handwritten_prepare(JNIEnv* env, jclass, jclass callback) {
  apply_as_long = env->GetMethodID(callback, "applyAsLong", "(J)J");
}

JNIEXPORT jlong JNICALL Java_bench_Handwritten_address(JNIEnv* env, jclass, jobject buffer) {
  return reinterpret_cast<jlong>(env->GetDirectBufferAddress(buffer));
}

JNIEXPORT jlong JNICALL Java_bench_Handwritten_add(JNIEnv*, jclass, jlong a, jlong b) {
  return a + b;
}

JNIEXPORT void JNICALL Java_bench_Handwritten_addFirst(JNIEnv*, jclass, jlong a, jlong b,
                                                       jlong out) {
  *floats(out) = *floats(a) + *floats(b);
}

JNIEXPORT jlong JNICALL Java_bench_Handwritten_apply(JNIEnv* env, jclass, jobject f, jlong x) {
  return env->CallLongMethod(f, apply_as_long, x);
}

JNIEXPORT jlong JNICALL Java_bench_Handwritten_newCounter(JNIEnv*, jclass) {
  return reinterpret_cast<jlong>(new Counter);
}

JNIEXPORT void JNICALL Java_bench_Handwritten_deleteCounter(JNIEnv*, jclass, jlong self) {
  delete counter(self);
}

JNIEXPORT jlong JNICALL Java_bench_Handwritten_counterAdd(JNIEnv*, jclass, jlong self, jlong n) {
  return counter(self)->add(n);
}

JNIEXPORT jlong JNICALL Java_bench_Handwritten_counterPeek(JNIEnv*, jclass, jlong self, jlong n) {
  return counter(self)->peek(n);
}

JNIEXPORT jlong JNICALL Java_bench_Handwritten_counterTotal(JNIEnv*, jclass, jlong self) {
  return counter(self)->total;
}

JNIEXPORT jlong JNICALL Java_bench_Handwritten_newStep(JNIEnv* env, jclass, jobject host) {
  return reinterpret_cast<jlong>(static_cast<Step*>(new JavaStep(env, host)));
}

JNIEXPORT jlong JNICALL Java_bench_Handwritten_take(JNIEnv*, jclass, jlong step, jlong x) {
  return reinterpret_cast<const Step*>(step)->next(x);
}

}  // extern "C"
