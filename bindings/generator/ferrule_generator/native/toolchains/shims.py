"""Short sources that the command's builds need beside the installed ones."""

#: No exception leaves these libraries, so none needs the demangler that would report it.
NO_DEMANGLER = b"""\
#include <cstddef>
#ifdef _LIBCPP_VERSION
extern "C" char* __cxa_demangle(const char*, char*, std::size_t*, int*) { return nullptr; }
#endif
"""

#: The unwinder's interface. Only the names are used.
UNWINDER = b"""\
#define F(name) void _Unwind_##name(void) {}
F(Backtrace) F(DeleteException) F(FindEnclosingFunction) F(Find_FDE) F(ForcedUnwind) F(GetCFA)
F(GetDataRelBase) F(GetGR) F(GetIP) F(GetIPInfo) F(GetLanguageSpecificData) F(GetRegionStart)
F(GetTextRelBase) F(RaiseException) F(Resume) F(Resume_or_Rethrow) F(SetGR) F(SetIP)
"""

#: libc++'s operators are weak and exported, so macOS would replace them with another library's,
#: whose std::bad_alloc this one's C++ runtime could not catch.
ALLOCATOR = b"""\
#include <stdlib.h>
#include <new>
using std::align_val_t;
using Quiet = const std::nothrow_t&;
static void* allocate(size_t size, size_t alignment) {
  for (void* memory = nullptr;;) {
    if (alignment <= 16) memory = malloc(size ? size : 1);
    else if (posix_memalign(&memory, alignment, size ? size : 1) != 0) memory = nullptr;
    if (memory) return memory;
    const std::new_handler handler = std::get_new_handler();
    if (!handler) throw std::bad_alloc();
    handler();
  }
}
static void* attempt(size_t size, size_t alignment) noexcept {
  try { return allocate(size, alignment); } catch (...) { return nullptr; }
}
#define OPERATORS(NEW, DELETE) \\
  void* NEW(size_t n) { return allocate(n, 1); } \\
  void* NEW(size_t n, align_val_t a) { return allocate(n, size_t(a)); } \\
  void* NEW(size_t n, Quiet) noexcept { return attempt(n, 1); } \\
  void* NEW(size_t n, align_val_t a, Quiet) noexcept { return attempt(n, size_t(a)); } \\
  void DELETE(void* p) noexcept { free(p); } \\
  void DELETE(void* p, size_t) noexcept { free(p); } \\
  void DELETE(void* p, align_val_t) noexcept { free(p); } \\
  void DELETE(void* p, size_t, align_val_t) noexcept { free(p); } \\
  void DELETE(void* p, Quiet) noexcept { free(p); } \\
  void DELETE(void* p, align_val_t, Quiet) noexcept { free(p); }
OPERATORS(operator new, operator delete)
OPERATORS(operator new[], operator delete[])
"""
