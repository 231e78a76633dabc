// Each of N threads sets its cell to one more than its neighbour's, while another looks for the last
// cell that is still zero. Each cell has few users, which suits a partial-order reduction.
#include "common.h"

static atomic_int cells[N + 1];

static void* raise_own(void* number) {
  const intptr_t own = (intptr_t)number;
  STORE(cells[own], LOAD(cells[own - 1], acquire) + 1, release);
  return NULL;
}

static void* look(void* unused) {
  int place = N;
  while (LOAD(cells[place], acquire) != 0) assert(--place >= 0);
  return NULL;
}

int main(void) {
  start(look, 0);
  for (int thread = 1; thread <= N; ++thread) start(raise_own, thread);
  join_all();
}
