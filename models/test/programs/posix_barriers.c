#include <errno.h>
#include <stdlib.h>

#include "cases.h"
#include "together.h"

static pthread_barrier_t barrier;
static atomic_int serial_threads;
static int data;

static int is_serial(pthread_barrier_t* met) {
  return pthread_barrier_wait(met) == PTHREAD_BARRIER_SERIAL_THREAD;
}

static void meet(void) { serial_threads += is_serial(&barrier); }

CASE(barrier_was_never_initialised) { // no-crash
  // says: a barrier is used, and was never initialised
  pthread_barrier_wait(&barrier); // here
}

CASE(barrier_for_nobody) { // no-crash
  assert(pthread_barrier_init(&barrier, NULL, 0) == EINVAL);
  pthread_barrier_wait(&barrier); // here
}

CASE(barrier_is_used_after_its_end) { // no-crash
  // says: a barrier is used after it was destroyed
  pthread_barrier_init(&barrier, NULL, 1);
  pthread_barrier_destroy(&barrier);
  pthread_barrier_wait(&barrier); // here
}

CASE(barrier_is_destroyed_under_a_waiter) { // no-data-race
  pthread_barrier_init(&barrier, NULL, 2);
  start(meet);
  pthread_barrier_destroy(&barrier); // here
}

static pthread_barrier_t* on_the_heap;

static void meet_and_clean_up(void) {
  if (!is_serial(on_the_heap)) return;
  pthread_barrier_destroy(on_the_heap);
  free(on_the_heap);
}

CASE(serial_thread_frees_the_barrier) { // verified
  on_the_heap = malloc(sizeof *on_the_heap);
  pthread_barrier_init(on_the_heap, NULL, 2);
  run_together(meet_and_clean_up, meet_and_clean_up);
}

static void meet_beside_another(void) { run_together(meet, meet); }

CASE(four_threads_pass_in_pairs) { // verified
  pthread_barrier_init(&barrier, NULL, 2);
  run_together(meet_beside_another, meet_beside_another);
  assert(serial_threads == 2);
}

static void take_turns(void) {
  for (int round = 0; round < 3; ++round) {
    if (is_serial(&barrier)) ++data;
    pthread_barrier_wait(&barrier);
    assert(data == round + 1);
  }
}

CASE(each_phase_has_one_serial_thread) { // verified
  pthread_barrier_init(&barrier, NULL, 2);
  run_together(take_turns, take_turns);
}

CASE(one_thread_too_few) { // no-deadlock
  pthread_barrier_init(&barrier, NULL, 3);
  run_together(meet, meet);
}

static atomic_int passed;

static void meet_and_count(void) {
  pthread_barrier_wait(&barrier);
  ++passed;
}

CASE(any_thread_may_be_the_serial_one) { // assertions
  pthread_barrier_init(&barrier, NULL, 2);
  const pthread_t other = start(meet_and_count);
  assert(is_serial(&barrier)); // here
  pthread_join(other, NULL);
}

static void write_and_meet(void) {
  data = 1;
  pthread_barrier_wait(&barrier);
  give_hint();
}
static void wait_only(void) { pthread_barrier_wait(&barrier); }
static void meet_and_read(void) {
  pthread_barrier_wait(&barrier);
  assert(data == 1);
}
static void first_pair(void) { run_together(write_and_meet, meet_and_read); }
static void second_pair(void) {
  if (has_hint()) run_together(wait_only, meet_and_read);
}

CASE(one_pair_is_ordered) { // verified
  pthread_barrier_init(&barrier, NULL, 2);
  first_pair();
}

CASE(later_pair_is_not_ordered_after_an_earlier_one) { // no-data-race
  pthread_barrier_init(&barrier, NULL, 2);
  run_together(first_pair, second_pair);
}
