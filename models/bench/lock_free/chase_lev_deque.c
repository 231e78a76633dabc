// The owner of Chase and Lev's deque pushes and takes, while N thieves each try to steal.
#include "common.h"

enum { ITEMS = 3, NONE = -1 };

static atomic_int items[ITEMS], top, bottom;
static int is_done[ITEMS];

static void push(int item) {
  const int end = LOAD(bottom, relaxed);
  STORE(items[end], item, relaxed);
  FENCE(release);
  STORE(bottom, end + 1, relaxed);
}

static int take(void) {
  const int last = LOAD(bottom, relaxed) - 1;
  STORE(bottom, last, relaxed);
  FENCE(seq_cst);
  int first = LOAD(top, relaxed);
  if (first < last) return LOAD(items[last], relaxed);
  const bool wins = first == last && CAS(top, first, first + 1, seq_cst, relaxed);
  STORE(bottom, last + 1, relaxed);
  return wins ? LOAD(items[last], relaxed) : NONE;
}

static int steal(void) {
  int first = LOAD(top, acquire);
  FENCE(seq_cst);
  if (first >= LOAD(bottom, acquire)) return NONE;
  const int item = LOAD(items[first], relaxed);
  return CAS(top, first, first + 1, seq_cst, relaxed) ? item : NONE;
}

static void run(int item) {
  if (item != NONE) assert(is_done[item]++ == 0);
}

static void* owner(void* unused) {
  push(0);
  push(1);
  run(take());
  push(2);
  run(take());
  run(take());
  return NULL;
}

static void* thief(void* unused) {
  run(steal());
  return NULL;
}

int main(void) {
  start(owner, 0);
  for (int thread = 0; thread < N; ++thread) start(thief, 0);
  join_all();
  for (int item = 0; item < ITEMS; ++item) assert(is_done[item] == 1);
}
