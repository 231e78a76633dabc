// Mutexes, their attributes, and conditions.

#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "cases.h"
#include "together.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t other_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int data;
static int is_waiting;

static void init_as(int kind) {
  pthread_mutexattr_t attributes;
  int found = -1;
  pthread_mutexattr_init(&attributes);
  assert(pthread_mutexattr_settype(&attributes, kind) == 0);
  assert(pthread_mutexattr_settype(&attributes, 17) == EINVAL);
  assert(pthread_mutexattr_gettype(&attributes, &found) == 0 && found == kind);
  pthread_mutex_init(&mutex, &attributes);
  pthread_mutexattr_destroy(&attributes);
}

static void add(void) {
  pthread_mutex_lock(&mutex);
  ++data;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&mutex);
}

CASE(mutex_is_destroyed_between_phases) { // no-crash
  // says: a mutex is used after it was destroyed
  run_together(add, add);
  pthread_mutex_destroy(&mutex);
  run_together(add, add);
}

CASE(mutex_is_initialised_again) { // verified
  run_together(add, add);
  assert(pthread_mutex_destroy(&mutex) == 0 && pthread_mutex_init(&mutex, NULL) == 0);
  run_together(add, add);
  assert(data == 4);
}

CASE(mutex_is_destroyed_twice) { // no-crash
  pthread_mutex_destroy(&mutex);
  pthread_mutex_destroy(&mutex); // here
}

CASE(locked_mutex_is_destroyed) { // no-crash
  // says: destroyed while it is locked
  pthread_mutex_lock(&mutex);
  pthread_mutex_destroy(&mutex); // here
}

CASE(mutex_holds_rubbish) { // no-crash
  // says: never initialised
  memset(&mutex, 0xab, sizeof mutex);
  pthread_mutex_lock(&mutex); // here
}

CASE(attributes_were_never_initialised) { // no-crash
  // says: an attributes object is used, and was never initialised
  static pthread_mutexattr_t attributes;
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE); // here
}

CASE(default_mutex_is_locked_twice) { // no-deadlock
  pthread_mutex_lock(&mutex);
  pthread_mutex_lock(&mutex); // here
}

static void is_refused(void) {
  assert(pthread_mutex_unlock(&mutex) == EPERM && pthread_cond_wait(&changed, &mutex) == EPERM);
}

CASE(recursive_mutex_knows_its_owner) { // verified
  init_as(PTHREAD_MUTEX_RECURSIVE);
  assert(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_trylock(&mutex) == 0);
  pthread_join(start(is_refused), NULL);
  assert(pthread_mutex_unlock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
  is_refused();
}

static void wait_for_data(void) {
  pthread_mutex_lock(&mutex);
  is_waiting = 1;
  while (data == 0) pthread_cond_wait(&changed, &mutex);
  assert(pthread_mutex_unlock(&mutex) == 0);
}

CASE(checking_mutex_knows_its_owner) { // verified
  const struct timespec soon = {1, 0};
  init_as(PTHREAD_MUTEX_ERRORCHECK);
  pthread_mutex_lock(&mutex);
  assert(pthread_mutex_timedlock(&mutex, &soon) == EDEADLK);
  assert(pthread_mutex_trylock(&mutex) == EBUSY);
  pthread_mutex_unlock(&mutex);
  run_together(add, wait_for_data);
  run_together(add, is_refused);
}

CASE(trylock_takes_a_free_mutex) { // verified
  assert(pthread_mutex_trylock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
}

CASE(deadline_is_not_normalised) { // verified
  const struct timespec late = {1, 1500000000};
  const struct timespec negative = {1, -1};
  const struct timespec past = {-1, 0};
  assert(pthread_mutex_timedlock(&mutex, &late) == 0); // it need not wait
  assert(pthread_mutex_timedlock(&mutex, &late) == EINVAL);
  assert(pthread_mutex_timedlock(&mutex, &past) == ETIMEDOUT);
  assert(pthread_mutex_clocklock(&mutex, CLOCK_PROCESS_CPUTIME_ID, &past) == EINVAL);
  assert(pthread_cond_timedwait(&changed, &mutex, &late) == EINVAL);
  assert(pthread_cond_clockwait(&changed, &mutex, CLOCK_MONOTONIC, &negative) == EINVAL);
  assert(pthread_cond_clockwait(&changed, &mutex, CLOCK_PROCESS_CPUTIME_ID, &past) == EINVAL);
  assert(pthread_mutex_unlock(&mutex) == 0);
}

CASE(caller_expects_only_a_time_out) { // assertions
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_nsec += 1500 * 1000000L;
  pthread_mutex_lock(&mutex);
  const int error = pthread_cond_timedwait(&changed, &mutex, &deadline);
  assert(error == 0 || error == ETIMEDOUT); // here
}

CASE(condition_is_used_after_its_end) { // no-crash
  // says: a condition variable is used after it was destroyed
  pthread_cond_destroy(&changed);
  pthread_cond_signal(&changed); // here
}

/// Returns with the mutex held.
static pthread_t start_a_waiter(void) {
  const pthread_t waiter = start(wait_for_data);
  for (pthread_mutex_lock(&mutex); !is_waiting; pthread_mutex_lock(&mutex))
    pthread_mutex_unlock(&mutex);
  return waiter;
}

CASE(condition_is_destroyed_under_a_waiter) { // no-crash
  // says: destroyed while a thread waits on it
  start_a_waiter();
  pthread_cond_destroy(&changed); // here
}

CASE(condition_is_destroyed_after_a_broadcast) { // verified
  const pthread_t waiter = start_a_waiter();
  data = 1;
  pthread_cond_broadcast(&changed);
  pthread_cond_destroy(&changed);
  pthread_mutex_unlock(&mutex);
  pthread_join(waiter, NULL);
}

CASE(mutex_is_destroyed_under_a_waiter) { // no-crash --spurious-wakeups 0
  // says: while a thread waits on a condition with it
  start_a_waiter();
  pthread_mutex_unlock(&mutex);
  pthread_mutex_destroy(&mutex); // here
}

static void wait_with_the_other_mutex(void) {
  const struct timespec past = {0, 0};
  pthread_mutex_lock(&other_mutex);
  pthread_cond_timedwait(&changed, &other_mutex, &past);
  pthread_mutex_unlock(&other_mutex);
}

CASE(condition_has_two_mutexes_at_once) { // no-crash
  // says: with two mutexes at once
  const pthread_t waiter = start(wait_for_data);
  wait_with_the_other_mutex();
  add();
  pthread_join(waiter, NULL);
}

CASE(condition_has_two_mutexes_in_turn) { // verified
  run_together(add, wait_for_data);
  run_together(wait_with_the_other_mutex, wait_with_the_other_mutex);
}
