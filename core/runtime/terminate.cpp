// No exception leaves the shared runtime, so it needs none of the 35 KB with which libstdc++'s own
// handler would name one. The static runtime leaves its program's handler alone.
#include <cstdlib>
#include <exception>

#ifdef __GLIBCXX__
void __gnu_cxx::__verbose_terminate_handler() { std::abort(); }
#endif
