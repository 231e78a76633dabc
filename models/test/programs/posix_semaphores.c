#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <semaphore.h>
#include <stdlib.h>

#include "cases.h"
#include "together.h"

static sem_t permits;
static int data;

static void post(void) { sem_post(&permits); }
static void take(void) { sem_wait(&permits); }
static void write_and_post(void) {
  data = 1;
  post();
}
static void take_and_destroy(void) {
  take();
  assert(data == 1 && sem_destroy(&permits) == 0);
}

CASE(waiter_may_destroy_at_once) { // verified
  sem_init(&permits, 0, 0);
  run_together(write_and_post, take_and_destroy);
}

static void post_twice(void) {
  post();
  post();
}

CASE(every_post_admits_one) { // verified
  int count = -1;
  sem_init(&permits, 0, 1);
  const pthread_t third = start(take);
  run_together(post_twice, take);
  pthread_join(third, NULL);
  assert(sem_getvalue(&permits, &count) == 0 && count == 1);
}

CASE(one_post_for_two_waiters) { // no-deadlock
  sem_init(&permits, 0, 1);
  run_together(take, take);
}

CASE(semaphore_was_never_initialised) { // no-crash
  // says: a semaphore is used, and was never initialised
  sem_post(&permits); // here
}

CASE(semaphore_is_used_after_its_end) { // no-crash
  // says: a semaphore is used after it was destroyed
  sem_init(&permits, 0, 1);
  sem_destroy(&permits);
  sem_wait(&permits); // here
}

CASE(semaphore_is_destroyed_under_a_waiter) { // no-data-race
  sem_init(&permits, 0, 0);
  start(take);
  sem_destroy(&permits); // here
}

CASE(errors) { // verified
  const struct timespec late = {1, 1000000000};
  const struct timespec past = {0, 0};
  assert(sem_init(&permits, 0, SEM_VALUE_MAX + 1U) == -1 && errno == EINVAL);
  assert(sem_init(&permits, 0, SEM_VALUE_MAX) == 0);
  assert(sem_post(&permits) == -1 && errno == EOVERFLOW);
  assert(sem_timedwait(&permits, &past) == 0 && sem_destroy(&permits) == 0);
  sem_init(&permits, 0, 0);
  assert(sem_trywait(&permits) == -1 && errno == EAGAIN);
  assert(sem_timedwait(&permits, &late) == -1 && errno == EINVAL);
  assert(sem_timedwait(&permits, &past) == -1 && errno == ETIMEDOUT);
  assert(sem_clockwait(&permits, CLOCK_THREAD_CPUTIME_ID, &past) == -1 && errno == EINVAL);
}

static void read_if_posted(void) {
  int count = 0;
  sem_getvalue(&permits, &count);
  if (count == 1) assert(data == 1);
}

CASE(getvalue_orders_nothing) { // no-data-race
  sem_init(&permits, 0, 0);
  run_together(write_and_post, read_if_posted);
}

static void write_and_take(void) {
  data = 1;
  take();
}
static void read_if_taken(void) {
  if (sem_trywait(&permits) == 0) post();
  else assert(data == 1);
}

CASE(failed_try_orders_nothing) { // no-data-race
  sem_init(&permits, 0, 1);
  run_together(write_and_take, read_if_taken);
}

static void write_post_and_hint(void) {
  write_and_post();
  give_hint();
}
static void post_and_read(void) {
  if (!has_hint()) return;
  post();
  assert(data == 1);
}

CASE(posters_do_not_order_each_other) { // no-data-race
  sem_init(&permits, 0, 0);
  run_together(write_post_and_hint, post_and_read);
}
