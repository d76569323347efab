"""The runtime's JNI library, built from its recipe."""

from __future__ import annotations

from ...native import libraries
from ...native.platforms import Platform
from ...support.console import Console
from ...support.errors import UserError
from ...support.files import Files
from .jdk import Jdk

#: A JDK has this header only for its own platform. JNI fixes the widths.
_JNI_MD = b"""\
#pragma once
#include <stdint.h>
#ifdef _WIN32
#define JNIEXPORT __declspec(dllexport)
#else
#define JNIEXPORT __attribute__((visibility("default")))
#endif
#define JNIIMPORT
#define JNICALL
typedef int8_t jbyte;
typedef int32_t jint;
typedef int64_t jlong;
"""


def require_tools(jdk: Jdk, platform: Platform) -> None:
    """Names what building the library lacks. Zig is asked for with the rest of its target."""
    if not (jdk.home / "include/jni.h").is_file():
        raise UserError(f"the JDK in {jdk.home} has no include/jni.h; install a whole one")
    if not platform.uses_zig:
        platform.toolchain.driver("C++")


def build(jdk: Jdk, platform: Platform, console: Console) -> Files:
    """libferrule_jni, for one target."""
    headers = {"jni.h": (jdk.home / "include/jni.h").read_bytes(), "jni_md.h": _JNI_MD}
    with console.step(f"Preparing the JNI library for {platform.target.name}"):
        library = libraries.build(platform.toolchain, "ferrule_jni", "java/jni", headers, console)
    return {platform.target.library("ferrule_jni"): library}
