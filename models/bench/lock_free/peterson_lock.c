// Two threads each take Peterson's lock N times.
#include "common.h"

static atomic_int wants[2], yielder;
static int count;

static void* work(void* number) {
  const int self = (int)(intptr_t)number;
  for (int round = 0; round < N; ++round) {
    STORE(wants[self], 1, relaxed);
    EXCHANGE(yielder, self, acq_rel);
    while (LOAD(wants[1 - self], acquire) != 0 && LOAD(yielder, acquire) == self) {}
    ++count;
    STORE(wants[self], 0, release);
  }
  return NULL;
}

int main(void) {
  start(work, 0);
  start(work, 1);
  join_all();
  assert(count == 2 * N);
}
