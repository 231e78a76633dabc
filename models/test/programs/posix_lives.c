// Objects that are initialised twice, copied, or put where an earlier one was.

#include <semaphore.h>
#include <stdlib.h>
#include <threads.h>

#include "cases.h"
#include "together.h"

struct objects {
  pthread_mutex_t mutex;
  pthread_cond_t condition;
  pthread_rwlock_t lock;
  sem_t permits;
  pthread_barrier_t barrier;
};

static struct objects original;
static struct objects copy;

static void init(struct objects* all) {
  pthread_mutex_init(&all->mutex, NULL);
  pthread_cond_init(&all->condition, NULL);
  pthread_rwlock_init(&all->lock, NULL);
  sem_init(&all->permits, 0, 0);
  pthread_barrier_init(&all->barrier, NULL, 1);
}

static void use_the_locks(struct objects* all) {
  pthread_mutex_lock(&all->mutex);
  pthread_cond_signal(&all->condition);
  pthread_mutex_unlock(&all->mutex);
  pthread_rwlock_rdlock(&all->lock);
  pthread_rwlock_unlock(&all->lock);
}

static void init_and_use(struct objects* all) {
  init(all);
  use_the_locks(all);
  sem_post(&all->permits);
  pthread_barrier_wait(&all->barrier);
}

CASE(mutex_is_initialised_twice) { // no-crash
  // says: a mutex is initialised again
  init(&original);
  pthread_mutex_init(&original.mutex, NULL); // here
}

CASE(condition_is_initialised_twice) { // no-crash
  init(&original);
  pthread_cond_init(&original.condition, NULL); // here
}

CASE(read_write_lock_is_initialised_twice) { // no-crash
  init(&original);
  pthread_rwlock_init(&original.lock, NULL); // here
}

CASE(semaphore_is_reset_by_an_init) { // no-crash
  init(&original);
  sem_init(&original.permits, 0, 1); // here
}

CASE(barrier_is_resized_by_an_init) { // no-crash
  init(&original);
  pthread_barrier_init(&original.barrier, NULL, 2); // here
}

CASE(c11_mutex_is_initialised_twice) { // no-crash
  mtx_t mutex;
  mtx_init(&mutex, mtx_plain);
  mtx_init(&mutex, mtx_plain); // here
}

CASE(held_spin_lock_is_initialised_again) { // no-crash
  pthread_spinlock_t lock;
  pthread_spin_init(&lock, 0);
  pthread_spin_lock(&lock);
  pthread_spin_init(&lock, 0); // here
}

CASE(static_mutex_is_initialised_after_its_use) { // no-crash
  use_the_locks(&original);
  pthread_mutex_init(&original.mutex, NULL); // here
}

static void init_and_copy(void) {
  init(&original);
  copy = original;
}

CASE(copy_of_a_mutex) { // no-crash
  // says: a mutex is used, and is only a copy
  init_and_copy();
  pthread_mutex_lock(&copy.mutex); // here
}

CASE(copy_of_a_read_write_lock) { // no-crash
  init_and_copy();
  pthread_rwlock_wrlock(&copy.lock); // here
}

CASE(copy_of_a_barrier) { // no-crash
  init_and_copy();
  pthread_barrier_wait(&copy.barrier); // here
}

CASE(copy_of_a_static_condition_that_was_used) { // no-crash
  // says: only a copy
  use_the_locks(&original);
  copy = original;
  pthread_cond_broadcast(&copy.condition); // here
}

CASE(realloc_moves_a_semaphore) { // no-crash
  sem_t* permits = malloc(sizeof *permits);
  sem_init(permits, 0, 0);
  permits = realloc(permits, 2 * sizeof *permits);
  sem_post(permits); // here
}

CASE(copy_is_initialised_before_its_use) { // verified
  init_and_copy();
  init_and_use(&copy);
  use_the_locks(&original);
}

CASE(memory_is_reused_with_no_destroy) { // verified
  for (int round = 0; round < 2; ++round) {
    struct objects local;
    init_and_use(&local);
    struct objects* const block = malloc(sizeof *block);
    init_and_use(block);
    free(block);
    memset(&original, 0, sizeof original);
    init_and_use(&original);
  }
}

static struct {
  _Alignas(struct objects) char bytes[1024];
  size_t used;
} arena;

CASE(arena_is_reused_with_no_destroy) { // incomplete
  // says: a second init
  for (int round = 0; round < 2; ++round) init_and_use((struct objects*)&arena.bytes[arena.used]);
}

CASE(arena_is_cleared_for_its_next_use) { // verified
  for (int round = 0; round < 2; ++round) {
    init_and_use((struct objects*)&arena.bytes[arena.used]);
    memset(&arena, 0, sizeof arena);
  }
}

CASE(locked_mutex_in_an_arena_is_initialised_again) { // no-crash
  // says: a mutex is initialised again
  pthread_mutex_t* const mutex = (pthread_mutex_t*)&arena.bytes[arena.used];
  pthread_mutex_init(mutex, NULL);
  pthread_mutex_lock(mutex);
  pthread_mutex_init(mutex, NULL); // here
}

CASE(buffer_beside_a_mutex_excuses_nothing) { // no-crash
  static struct {
    char name[64];
    pthread_mutex_t mutex;
  } account;
  pthread_mutex_init(&account.mutex, NULL);
  pthread_mutex_init(&account.mutex, NULL); // here
}

static void use_the_zeros(void) { use_the_locks(&original); }

CASE(zeros_are_the_static_initialisers) { // verified
  const struct objects fresh = {.mutex = PTHREAD_MUTEX_INITIALIZER,
                                .condition = PTHREAD_COND_INITIALIZER,
                                .lock = PTHREAD_RWLOCK_INITIALIZER};
  assert(memcmp(&fresh, &original, sizeof fresh) == 0);
  run_together(use_the_zeros, use_the_zeros);
  original = fresh;
  init_and_use(&original);
}

/// A free list keeps its node alive, and so the mutex in it.
static void recycle_a_node(int destroys) {
  struct node {
    struct node* next_free;
    pthread_mutex_t mutex;
  };
  static struct node* free_nodes;
  struct node* const node = free_nodes != NULL ? free_nodes : malloc(sizeof *node);
  pthread_mutex_init(&node->mutex, NULL);
  if (destroys) pthread_mutex_destroy(&node->mutex);
  node->next_free = NULL;
  free_nodes = node;
}

CASE(free_list_initialises_again) { // no-crash
  // says: a mutex is initialised again
  recycle_a_node(0);
  recycle_a_node(0); // here
}

CASE(free_list_destroys_first) { // verified
  recycle_a_node(1);
  recycle_a_node(1);
}
