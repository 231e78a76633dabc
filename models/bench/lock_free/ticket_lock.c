// N threads take a ticket lock.
#include "common.h"

static atomic_int next_ticket, serving;
static int count;

static void* work(void* unused) {
  const int ticket = ADD(next_ticket, 1, relaxed);
  while (LOAD(serving, acquire) != ticket) {}
  ++count;
  STORE(serving, ticket + 1, release);
  return NULL;
}

int main(void) {
  for (int thread = 0; thread < N; ++thread) start(work, 0);
  join_all();
  assert(count == N);
}
