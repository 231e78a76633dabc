// N threads take a test-and-set lock.
#include "common.h"

static atomic_int locked;
static int count;

static void* work(void* unused) {
  while (EXCHANGE(locked, 1, acquire) != 0) {}
  ++count;
  STORE(locked, 0, release);
  return NULL;
}

int main(void) {
  for (int thread = 0; thread < N; ++thread) start(work, 0);
  join_all();
  assert(count == N);
}
