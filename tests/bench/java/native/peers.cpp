// The plain functions, and hand-written JNI that checks nothing and takes arrays as addresses.
#include "peers.h"

#include <jni.h>

namespace {

jmethodID apply_as_long;

float* floats(jlong address) { return reinterpret_cast<float*>(address); }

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

}  // extern "C"
