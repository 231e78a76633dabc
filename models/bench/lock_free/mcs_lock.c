// N threads take Mellor-Crummey and Scott's queue lock.
#include "common.h"

struct Waiter {
  _Atomic(struct Waiter*) next;
  atomic_int waits;
};

static struct Waiter waiters[N];
static _Atomic(struct Waiter*) last;
static int count;

static void lock(struct Waiter* self) {
  STORE(self->waits, 1, relaxed);
  struct Waiter* const before = EXCHANGE(last, self, acq_rel);
  if (before == NULL) return;
  STORE(before->next, self, release);
  while (LOAD(self->waits, acquire) != 0) {}
}

static void unlock(struct Waiter* self) {
  struct Waiter* next = LOAD(self->next, acquire);
  if (next == NULL) {
    struct Waiter* seen = self;
    if (CAS(last, seen, NULL, release, relaxed)) return;
    while ((next = LOAD(self->next, acquire)) == NULL) {}
  }
  STORE(next->waits, 0, release);
}

static void* work(void* number) {
  lock(&waiters[(intptr_t)number]);
  ++count;
  unlock(&waiters[(intptr_t)number]);
  return NULL;
}

int main(void) {
  for (int thread = 0; thread < N; ++thread) start(work, thread);
  join_all();
  assert(count == N);
}
