// Ties this library to Java classes whose package it does not know: a standalone package, or Maven
// Shade, moves them. No export has a real class's name, so no other runtime's class binds to one.
#pragma once

#include <jni.h>

#include <array>

namespace ferrule::java {

using Name = std::array<char, 1024>;

/// Learns the package from this library's file name, and gives Loader its one native method.
bool connect_loader(JNIEnv* env);

/// A class's name or a descriptor, with what stands for dev/ferrule in place of its one "%s".
Name rooted(const char* pattern);

}  // namespace ferrule::java
