// N threads take a lock that they first watch, and then try to swap.
#include "common.h"

static atomic_int locked;
static int count;

static bool try_lock(void) {
  while (LOAD(locked, relaxed) != 0) {}
  int free = 0;
  return CAS(locked, free, 1, acquire, relaxed);
}

static void* work(void* unused) {
  while (!try_lock()) {}
  ++count;
  STORE(locked, 0, release);
  return NULL;
}

int main(void) {
  for (int thread = 0; thread < N; ++thread) start(work, 0);
  join_all();
  assert(count == N);
}
