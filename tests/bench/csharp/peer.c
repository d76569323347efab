/* What one would write by hand for P/Invoke, with no checks. */
#include <stdint.h>
#include <stdlib.h>

int64_t peer_add(int64_t a, int64_t b) { return a + b; }

float peer_first_sum(const float* a, const float* b, const float* c) { return a[0] + b[0] + c[0]; }

int64_t* peer_counter_new(int64_t value) {
  int64_t* counter = malloc(sizeof *counter);
  if (counter) *counter = value;
  return counter;
}

void peer_counter_free(int64_t* counter) { free(counter); }

int64_t peer_counter_plus(const int64_t* counter, int64_t other) { return *counter + other; }

int64_t peer_counter_value(const int64_t* counter) { return *counter; }

int64_t peer_sum_steps(int64_t (*apply)(void*, int64_t), void* self, int64_t n) {
  int64_t total = 0;
  for (int64_t i = 0; i < n; ++i) total += apply(self, i);
  return total;
}
