#include "binding.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string_view>

namespace ferrule::java {
namespace {

Name root;

#ifdef _WIN32
HMODULE self;

/// Finds this library, and gives its path.
const char* find_self() {
  constexpr int kLongest = 32768;
  static wchar_t wide[kLongest];
  static char path[3 * kLongest];
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, wide,
                     &self);
  GetModuleFileNameW(self, wide, kLongest);
  WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, sizeof path, nullptr, nullptr);
  return path;
}

void* find_export(const char* name) { return reinterpret_cast<void*>(GetProcAddress(self, name)); }
#else
void* self;

/// Finds this library, and gives its path.
const char* find_self() {
  Dl_info info{};
  if (!dladdr(&self, &info)) return "";
  self = dlopen(info.dli_fname, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
  return info.dli_fname;
}

void* find_export(const char* name) { return self ? dlsym(self, name) : nullptr; }
#endif

bool fail(JNIEnv* env, const char* problem, const char* subject) {
  Name message;
  std::snprintf(message.data(), message.size(), "%s %s", problem, subject);
  if (jclass error = env->FindClass("java/lang/UnsatisfiedLinkError")) {
    env->ThrowNew(error, message.data());
  }
  return false;
}

Name text_of(JNIEnv* env, jstring string) {
  Name text{};
  // A character takes up to three bytes.
  const jsize length = std::min<jsize>(env->GetStringLength(string), (sizeof text - 1) / 3);
  env->GetStringUTFRegion(string, 0, length, text.data());
  return text;
}

bool register_method(JNIEnv* env, jclass owner, Name name, Name type, void* code) {
  const JNINativeMethod method{name.data(), type.data(), code};
  return env->RegisterNatives(owner, &method, 1) == JNI_OK;
}

void JNICALL register_export(JNIEnv* env, jclass /*loader*/, jclass owner, jstring name,
                             jstring type, jstring symbol) {
  const Name exported = text_of(env, symbol);
  if (void* code = find_export(exported.data())) {
    register_method(env, owner, text_of(env, name), text_of(env, type), code);
  } else {
    fail(env, "Ferrule's JNI library lacks", exported.data());
  }
}

}  // namespace

bool connect_loader(JNIEnv* env) {
  // Loader names each copy libferrule_jni-NUMBER-PACKAGE.EXTENSION.
  const char* path = find_self();
  const std::string_view stem = "libferrule_jni-";
  const size_t name = std::string_view(path).rfind(stem);
  const char* hyphen =
      name == std::string_view::npos ? nullptr : std::strchr(path + name + stem.size(), '-');
  const char* end = hyphen ? std::strrchr(hyphen, '.') : nullptr;
  if (!end || static_cast<size_t>(end - hyphen) > root.size()) {
    return fail(env, "only Ferrule's own loader can load", path);
  }
  std::replace_copy(hyphen + 1, end, root.begin(), '.', '/');
  jclass loader = env->FindClass(rooted("%s/internal/loading/Loader").data());
  const Name type{"(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;)V"};
  return loader &&
         register_method(env, loader, {"register"}, type, reinterpret_cast<void*>(register_export));
}

Name rooted(const char* pattern) {
  Name name;
  std::snprintf(name.data(), name.size(), pattern, root.data());
  return name;
}

}  // namespace ferrule::java
