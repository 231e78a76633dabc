// N threads, of which two write, share a sequence lock.
#include "common.h"

static atomic_int version, left, right;

static bool try_to_write(int* seen) {
  *seen = LOAD(version, relaxed);
  return *seen % 2 == 0 && CAS(version, *seen, *seen + 1, acquire, relaxed);
}

static void* writer(void* unused) {
  int seen = 0;
  while (!try_to_write(&seen)) {}
  FENCE(release);
  STORE(left, seen + 1, relaxed);
  STORE(right, seen + 1, relaxed);
  STORE(version, seen + 2, release);
  return NULL;
}

static void* reader(void* unused) {
  for (;;) {
    const int before = LOAD(version, acquire);
    if (before % 2 != 0) continue;
    const int one = LOAD(left, relaxed);
    const int other = LOAD(right, relaxed);
    FENCE(acquire);
    if (LOAD(version, relaxed) != before) continue;
    assert(one == other);
    return NULL;
  }
}

int main(void) {
  for (int thread = 0; thread < N; ++thread) start(thread < 2 ? writer : reader, 0);
  join_all();
}
