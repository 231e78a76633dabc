// Runs whichever litmus test its host has, so that thousands of them take one build.
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include "instruction.h"

int ctlpool_litmus_threads(void);
/// The last of a script is END.
const struct Instruction* ctlpool_litmus_script(int thread);
void ctlpool_litmus_record(int result, int value);

static int globals[PLACES - 1];
static int* on_the_heap;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static const int orders[] = {__ATOMIC_RELAXED, __ATOMIC_ACQUIRE, __ATOMIC_RELEASE, __ATOMIC_ACQ_REL,
                             __ATOMIC_SEQ_CST};

static int* address_of(int place) { return place < PLACES - 1 ? &globals[place] : on_the_heap; }

static __attribute__((noinline)) int poll(int* first, int* second, int value, int order) {
  for (int round = 0; round < ROUNDS; ++round) {
    if (__atomic_load_n(first, order) == value) return 1;
    if (second != NULL && __atomic_load_n(second, order) == value) return 1;
  }
  return 0;
}

/// Returns what it gives, or -1.
static int perform(const struct Instruction* instruction) {
  int* const place = address_of(instruction->place);
  const int order = orders[instruction->order];
  const int value = instruction->value;
  int seen = instruction->expected;
  switch (instruction->kind) {
  case LOAD: return __atomic_load_n(place, order);
  case STORE: __atomic_store_n(place, value, order); break;
  case ADD: return __atomic_fetch_add(place, value, order);
  case COUNT: __atomic_fetch_add(place, value, order); break;
  case EXCHANGE: return __atomic_exchange_n(place, value, order);
  case COMPARE_EXCHANGE:
    __atomic_compare_exchange_n(place, &seen, value, 0, order, orders[instruction->failure_order]);
    return seen;
  case FENCE: __atomic_thread_fence(order); break;
  case READ: return *place;
  case WRITE: *place = value; break;
  case FREE: free(place); break;
  case AWAIT:
    while (__atomic_load_n(place, order) != value) {}
    break;
  case SPIN_LOCK:
    while (__atomic_exchange_n(place, 1, order) != 0) {}
    break;
  case POLL: return poll(place, NULL, value, order);
  case POLL_TWO: return poll(place, address_of((instruction->place + 1) % PLACES), value, order);
  case LOCK: pthread_mutex_lock(&mutex); break;
  case UNLOCK: pthread_mutex_unlock(&mutex); break;
  case END: break;
  }
  return -1;
}

static void* run(void* thread) {
  int latest = 0;
  for (const struct Instruction* next = ctlpool_litmus_script((int)(intptr_t)thread);
       next->kind != END; ++next) {
    if (next->needs != ALWAYS && next->needs != latest) continue;
    const int result = perform(next);
    if (result < 0) continue;
    ctlpool_litmus_record(next->result, result);
    latest = next[1].needs != ALWAYS ? result : 0; // so that more states fall together
  }
  return NULL;
}

static int frees(void) {
  for (int thread = 0; thread < ctlpool_litmus_threads(); ++thread) {
    for (const struct Instruction* next = ctlpool_litmus_script(thread); next->kind != END; ++next) {
      if (next->kind == FREE) return 1;
    }
  }
  return 0;
}

int main(void) {
  const int count = ctlpool_litmus_threads();
  pthread_t threads[MOST_THREADS];
  on_the_heap = calloc(1, sizeof *on_the_heap);
  for (int thread = 1; thread < count; ++thread)
    pthread_create(&threads[thread], NULL, run, (void*)(intptr_t)thread);
  run(NULL);
  for (int thread = 1; thread < count; ++thread) pthread_join(threads[thread], NULL);
  for (int place = 0; place < PLACES - frees(); ++place)
    ctlpool_litmus_record(MOST_RESULTS + place, *address_of(place));
}
