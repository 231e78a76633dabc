// One thread passes N values to another through a ring of four.
#include "common.h"

enum { SLOTS = 4 };

static int slots[SLOTS];
static atomic_int written, taken;

static void* producer(void* unused) {
  for (int value = 0; value < N; ++value) {
    while (value - LOAD(taken, acquire) == SLOTS) {}
    slots[value % SLOTS] = value;
    STORE(written, value + 1, release);
  }
  return NULL;
}

static void* consumer(void* unused) {
  for (int value = 0; value < N; ++value) {
    while (LOAD(written, acquire) == value) {}
    assert(slots[value % SLOTS] == value);
    STORE(taken, value + 1, release);
  }
  return NULL;
}

int main(void) {
  start(producer, 0);
  start(consumer, 0);
  join_all();
}
