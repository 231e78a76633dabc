// N threads, half producers and half consumers, share Vyukov's bounded queue.
#include "common.h"

enum { SLOTS = 2 };

static struct {
  atomic_int turn;
  int value;
} slots[SLOTS] = {{0, 0}, {1, 0}};
static atomic_int put_at, take_at;

/// Returns the place that it has claimed, once that place's turn is `ahead` of it.
static int claim(atomic_int* next, int ahead) {
  for (;;) {
    int place = LOAD(*next, relaxed);
    if (LOAD(slots[place % SLOTS].turn, acquire) != place + ahead) continue;
    if (CAS(*next, place, place + 1, relaxed, relaxed)) return place;
  }
}

static void* producer(void* unused) {
  const int place = claim(&put_at, 0);
  slots[place % SLOTS].value = place + 1;
  STORE(slots[place % SLOTS].turn, place + 1, release);
  return NULL;
}

static void* consumer(void* unused) {
  const int place = claim(&take_at, 1);
  assert(slots[place % SLOTS].value == place + 1);
  STORE(slots[place % SLOTS].turn, place + SLOTS, release);
  return NULL;
}

int main(void) {
  for (int thread = 0; thread < N; ++thread) start(thread < (N + 1) / 2 ? producer : consumer, 0);
  join_all();
}
