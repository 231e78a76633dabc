#include <threads.h>

#include "cases.h"

static mtx_t mutex;
static cnd_t changed;
static tss_t key;
static int data;

CASE(mutex_was_never_initialised) { // no-crash
  // says: a mutex is used, and was never initialised
  mtx_lock(&mutex); // here
}

CASE(condition_was_never_initialised) { // no-crash
  cnd_signal(&changed);                 // here
}

CASE(plain_mutex_is_timed) { // no-crash
  // says: without mtx_timed
  mtx_init(&mutex, mtx_plain);
  mtx_timedlock(&mutex, &(struct timespec){1, 0}); // here
}

CASE(try_may_fail_for_no_reason) { // assertions
  mtx_init(&mutex, mtx_plain);
  assert(mtx_trylock(&mutex) == thrd_success); // here
}

CASE(recursive_mutex_is_unlocked_too_often) { // no-crash
  mtx_init(&mutex, mtx_plain | mtx_recursive);
  mtx_lock(&mutex);
  mtx_unlock(&mutex);
  mtx_unlock(&mutex); // here
}

CASE(invalid_times) { // verified
  const struct timespec late = {1, 1000000000};
  mtx_init(&mutex, mtx_timed);
  cnd_init(&changed);
  assert(mtx_timedlock(&mutex, &late) == thrd_success);
  assert(cnd_timedwait(&changed, &mutex, &late) == thrd_error);
  assert(thrd_sleep(&late, NULL) < -1);
}

static void announce(void* amount) {
  while (mtx_trylock(&mutex) != thrd_success) thrd_yield();
  data += *(int*)amount;
  cnd_signal(&changed);
  mtx_unlock(&mutex);
}

static int keep_and_exit(void* amount) {
  assert(tss_get(key) == NULL && tss_set(key, amount) == thrd_success);
  thrd_exit(7);
}

CASE(all_together) { // verified
  thrd_t other;
  int amount = 2;
  int result = 0;
  mtx_init(&mutex, mtx_plain);
  cnd_init(&changed);
  tss_create(&key, announce);
  thrd_create(&other, keep_and_exit, &amount);
  mtx_lock(&mutex);
  while (data != 2) cnd_wait(&changed, &mutex);
  mtx_unlock(&mutex);
  assert(thrd_join(other, &result) == thrd_success && result == 7);
  tss_delete(key);
  cnd_destroy(&changed);
  mtx_destroy(&mutex);
}
