// N threads put four keys each into a hash table with open addressing. Few of the keys collide.
#include "common.h"

enum { SLOTS = 128, KEYS_EACH = 4 };

static atomic_int table[SLOTS];

static void* work(void* number) {
  for (int round = 1; round <= KEYS_EACH; ++round) {
    const int key = round * 11 + (int)(intptr_t)number;
    int slot = key * 7 % SLOTS;
    for (int seen = 0; !CAS(table[slot], seen, key, relaxed, relaxed); seen = 0)
      slot = (slot + 1) % SLOTS;
  }
  return NULL;
}

int main(void) {
  for (int thread = 0; thread < N; ++thread) start(work, thread);
  join_all();
  int filled = 0;
  for (int slot = 0; slot < SLOTS; ++slot) filled += LOAD(table[slot], relaxed) != 0;
  assert(filled == N * KEYS_EACH);
}
