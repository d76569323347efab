/* What one would write by hand for P/Invoke, with no checks. */
#include <stdint.h>

int64_t peer_add(int64_t a, int64_t b) { return a + b; }

float peer_first_sum(const float* a, const float* b, const float* c) { return a[0] + b[0] + c[0]; }
