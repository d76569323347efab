/*
 * Maps the C header to static methods of dev.ferrule.internal.jni.Native. Only primitives and their
 * arrays cross, so there are no proxy classes, and a call allocates nothing.
 */
%module(jniclassname="Native") Abi

%{
#include <ferrule/ferrule.h>
#include <ferrule/stop.h>

#include <cstring>

static_assert(sizeof(jlong) == sizeof(int64_t) && sizeof(DLDataType) == sizeof(jint));

static DLDataType unpack_dtype(jint packed) {
  return {uint8_t(packed), uint8_t(packed >> 8), uint16_t(packed >> 16)};
}
%}

%pragma(java) jniclassclassmodifiers="public final class"
%pragma(java) constantsmodifiers="public interface"
%pragma(java) jniclassimports="import dev.ferrule.internal.loading.Loader;"
%pragma(java) jniclasscode=%{
  static {
    Loader.bind(Native.class);
  }

  private Native() {}
%}

%define %java_type(CTYPE, JNI, JAVA)
%typemap(jni) CTYPE #JNI
%typemap(jtype) CTYPE #JAVA
%typemap(jstype) CTYPE #JAVA
%typemap(javain) CTYPE "$javainput"
%typemap(javaout) CTYPE { return $jnicall; }
%enddef

%apply int { int32_t, uint32_t, unsigned int };
%apply long long { int64_t, size_t };

/* A pointer is a long. */
%define %address(CTYPE)
%java_type(CTYPE, jlong, long)
%typemap(in) CTYPE "$1 = ($1_ltype)(intptr_t)$input;"
%typemap(out) CTYPE "$result = (jlong)(intptr_t)$1;"
%enddef
%address(SWIGTYPE*)
%address(void*)
%address(const char* ferrule_value_data)

/* A dtype is an int: code | bits << 8 | lanes << 16. Where it is optional, 0 is none. */
typedef struct DLDataType DLDataType;
%java_type(DLDataType, jint, int)
%typemap(in) DLDataType "$1 = unpack_dtype($input);"
%java_type(const DLDataType*, jint, int)
%typemap(in) const DLDataType* (DLDataType dtype) {
  dtype = unpack_dtype($input);
  $1 = $input ? &dtype : nullptr;
}

/* An input sequence is a Java array or null, which also gives the count that goes with it. */
%define %elements(PATTERN, POINTER, TYPE, JAVA, KIND, SET_COUNT)
%java_type(PATTERN, j##JAVA##Array, JAVA[])
%typemap(in) PATTERN {
  POINTER = $input ? (TYPE*)jenv->Get##KIND##ArrayElements($input, nullptr) : nullptr;
  if ($input && !POINTER) return $null;
  SET_COUNT;
}
%typemap(freearg) PATTERN {
  if (POINTER) jenv->Release##KIND##ArrayElements($input, (j##JAVA*)POINTER, JNI_ABORT);
}
%enddef
#define LENGTH $input ? jenv->GetArrayLength($input) : 0
%elements(const int64_t* strides, $1, int64_t, long, Long, )
%elements((int32_t rank, const int64_t* shape), $2, int64_t, long, Long, $1 = LENGTH)
%elements((int32_t count, const int64_t* index), $2, int64_t, long, Long, $1 = LENGTH)
%elements((int32_t count, const int32_t* axes), $2, int32_t, int, Int, $1 = LENGTH)
%elements((const char* data, size_t size), $1, char, byte, Byte, $2 = LENGTH)
%elements((const void* data, size_t size), $1, char, byte, Byte, $2 = LENGTH)
#undef LENGTH

/* Text is bytes, from Utf8: JNI's own strings are in a modified UTF-8 that corrupts emoji. */
%elements(const char*, $1, char, byte, Byte, )
%typemap(out) const char* {
  const jsize size = $1 ? jsize(std::strlen($1)) : 0;
  $result = jenv->NewByteArray(size);
  if ($result) jenv->SetByteArrayRegion($result, 0, size, (const jbyte*)$1);
}

/* Constants are Java's own, but for the unsigned ones, which are read from the library. */
%typemap(jstype) const char* "String"
%include "enumsimple.swg"
%javaconst(1);
%javaconst(0) FERRULE_FUNCTION_QUICK;
%javaconst(0) FERRULE_FUNCTION_STOPPABLE;
%javaconst(0) FERRULE_ARRAY_READ_ONLY;
%javaconst(0) FERRULE_ARRAY_BORROWED;
%javaconst(0) FERRULE_ARRAY_UNINITIALIZED;
%javaconst(0) FERRULE_ARRAY_CONTIGUOUS;
%javaconst(0) FERRULE_ARRAY_FOREIGN;
%javaconst(0) FERRULE_LOAD_MAPPED;

/* Structs are read and written in a Frame's memory. */
%rename("$ignore", %$isclass) "";
%ignore ferrule_module_entry;
/* A virtual thread may change carriers between two native calls, so only stop.cpp may use these. */
%ignore ferrule_stop_swap;
%ignore ferrule_stop_current;
%ignore ferrule_stop_listen;

%include <ferrule/ferrule.h>
%include <ferrule/stop.h>
