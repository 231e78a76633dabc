// Read-write locks and spin locks.

#define _GNU_SOURCE
#include <errno.h>

#include "cases.h"
#include "together.h"

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static int data;

static void write_once(void) {
  pthread_rwlock_wrlock(&lock);
  data += 2;
  pthread_rwlock_unlock(&lock);
}

static void read_once(void) {
  pthread_rwlock_rdlock(&lock);
  assert(data % 2 == 0);
  pthread_rwlock_unlock(&lock);
}

static void read_nested(void) {
  pthread_rwlock_rdlock(&lock);
  read_once();
  pthread_rwlock_unlock(&lock);
}

static void prefer_writers(void) {
  pthread_rwlockattr_t attributes;
  pthread_rwlockattr_init(&attributes);
  pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
  pthread_rwlock_init(&lock, &attributes);
}

static void read_and_write(void) {
  read_once();
  write_once();
}

CASE(readers_pass_a_waiting_writer) { // verified
  run_together(write_once, read_nested);
}

CASE(nested_read_behind_a_preferred_writer) { // no-deadlock
  prefer_writers();
  run_together(write_once, read_nested);
}

CASE(initialiser_prefers_writers) { // no-deadlock
  lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  run_together(write_once, read_nested);
}

CASE(preferred_writers_and_plain_readers) { // verified
  prefer_writers();
  const pthread_t third = start(read_once);
  run_together(read_and_write, read_and_write);
  pthread_join(third, NULL);
  assert(data == 4 && pthread_rwlock_destroy(&lock) == 0);
}

static void give_up_writing(void) {
  const struct timespec soon = {1, 0};
  assert(pthread_rwlock_timedwrlock(&lock, &soon) == ETIMEDOUT);
}

CASE(writer_that_times_out_lets_readers_in) { // verified
  prefer_writers();
  pthread_rwlock_rdlock(&lock);
  run_together(give_up_writing, read_once);
  pthread_rwlock_unlock(&lock);
}

static void write_as_a_reader(void) {
  pthread_rwlock_rdlock(&lock);
  data = 2;
  pthread_rwlock_unlock(&lock);
  give_hint();
}
static void read_after_the_hint(void) {
  if (has_hint()) read_once();
}

CASE(readers_do_not_order_each_other) { // no-data-race
  run_together(write_as_a_reader, read_after_the_hint);
}

static void write_then_hold(void) {
  data = 1;
  pthread_rwlock_wrlock(&lock);
}
static void read_if_busy(void) {
  if (pthread_rwlock_tryrdlock(&lock) == 0) pthread_rwlock_unlock(&lock);
  else assert(data == 1);
}

CASE(failed_try_orders_nothing) { // no-data-race
  run_together(read_if_busy, write_then_hold);
}

static void unlock(void) { pthread_rwlock_unlock(&lock); }

CASE(unlocks_for_another_reader) { // no-crash
  // says: unlocks a lock that it does not hold
  pthread_rwlock_rdlock(&lock);
  pthread_join(start(unlock), NULL);
}

CASE(reader_upgrades) { // no-deadlock
  pthread_rwlock_rdlock(&lock);
  pthread_rwlock_wrlock(&lock); // here
}

CASE(held_lock_is_destroyed) { // no-crash
  // says: destroyed while it is locked
  pthread_rwlock_rdlock(&lock);
  pthread_rwlock_destroy(&lock); // here
}

CASE(destroyed_lock_is_used) { // no-crash
  // says: a read-write lock is used after it was destroyed
  pthread_rwlock_destroy(&lock);
  read_once();
}

CASE(invalid_deadline_on_a_held_lock) { // verified
  const struct timespec late = {1, 1000000000};
  pthread_rwlock_rdlock(&lock);
  assert(pthread_rwlock_timedwrlock(&lock, &late) == EINVAL);
  assert(pthread_rwlock_trywrlock(&lock) == EBUSY && pthread_rwlock_tryrdlock(&lock) == 0);
}

CASE(invalid_deadline_on_a_free_lock) { // assertions
  const struct timespec late = {1, 1000000000};
  assert(pthread_rwlock_timedrdlock(&lock, &late) == 0); // here
}

static pthread_spinlock_t spin;

static void add_spinning(void) {
  if (pthread_spin_trylock(&spin) != 0) pthread_spin_lock(&spin);
  ++data;
  pthread_spin_unlock(&spin);
}

CASE(spin_lock_excludes) { // verified
  pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
  run_together(add_spinning, add_spinning);
  assert(data == 2 && pthread_spin_destroy(&spin) == 0);
}

CASE(spin_lock_was_never_initialised) { // no-crash
  // says: a spin lock is used, and was never initialised
  pthread_spin_lock(&spin); // here
}

CASE(free_spin_lock_is_unlocked) { // no-crash
  pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
  pthread_spin_unlock(&spin); // here
}

CASE(held_spin_lock_is_destroyed) { // no-crash
  pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
  pthread_spin_lock(&spin);
  pthread_spin_destroy(&spin); // here
}

static void write_then_spin(void) {
  data = 1;
  pthread_spin_lock(&spin);
}
static void read_if_spun(void) {
  if (pthread_spin_trylock(&spin) == 0) pthread_spin_unlock(&spin);
  else assert(data == 1);
}

CASE(failed_spin_try_orders_nothing) { // no-data-race
  pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
  run_together(read_if_spun, write_then_spin);
}
