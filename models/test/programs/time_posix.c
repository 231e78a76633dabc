// Times in a timespec or a timeval.
#include <errno.h>
#include <pthread.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "cases.h"

enum { million = 1000000, billion = 1000000000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static struct timespec time_on(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time;
}

static struct timespec later_by(long milliseconds, clockid_t clock) {
  struct timespec time = time_on(clock);
  time.tv_nsec += milliseconds * million;
  time.tv_sec += time.tv_nsec / billion;
  time.tv_nsec %= billion;
  return time;
}

static int has_passed(struct timespec deadline, clockid_t clock) {
  const struct timespec now = time_on(clock);
  return now.tv_sec > deadline.tv_sec ||
         (now.tv_sec == deadline.tv_sec && now.tv_nsec >= deadline.tv_nsec);
}

static int wait_until(pthread_cond_t* condition, struct timespec deadline) {
  pthread_mutex_lock(&mutex);
  const int error = pthread_cond_timedwait(condition, &mutex, &deadline);
  pthread_mutex_unlock(&mutex);
  return error;
}

static long milliseconds_of_a_sleep(void) {
  const struct timespec start = time_on(CLOCK_MONOTONIC);
  usleep(5000);
  const struct timespec end = time_on(CLOCK_MONOTONIC);
  return (end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / million;
}

CASE(timespec_counts_a_sleep) { // verified
  assert(milliseconds_of_a_sleep() >= 5);
}

CASE(timespec_falls_into_a_window) { // assertions
  const long elapsed = milliseconds_of_a_sleep();
  assert(elapsed <= 10 || elapsed >= 20); // here
}

CASE(forgets_the_seconds) { // assertions
  const struct timespec start = time_on(CLOCK_MONOTONIC);
  assert(time_on(CLOCK_MONOTONIC).tv_nsec >= start.tv_nsec); // here
}

static struct timeval timeval_of_a_sleep(void) {
  struct timeval start;
  struct timeval end;
  gettimeofday(&start, NULL);
  nanosleep(&(struct timespec){1, 500 * million}, NULL);
  gettimeofday(&end, NULL);
  timersub(&end, &start, &end);
  return end;
}

CASE(timeval_counts_a_sleep) { // verified
  const struct timeval elapsed = timeval_of_a_sleep();
  assert(elapsed.tv_sec * million + elapsed.tv_usec >= 1500000);
  assert(elapsed.tv_sec + elapsed.tv_usec / 1e6 >= 1.5);
}

CASE(timeval_falls_into_a_window) { // assertions
  const struct timeval elapsed = timeval_of_a_sleep();
  assert(elapsed.tv_sec != 2 || elapsed.tv_usec < 900000); // here
}

CASE(seconds_count_a_sleep) { // verified
  const time_t start = time(NULL);
  sleep(2);
  assert(difftime(time(NULL), start) >= 2 && start > 1600000000);
}

CASE(nanoseconds_are_not_normalised) { // assertions
  struct timespec deadline = time_on(CLOCK_REALTIME);
  deadline.tv_nsec += million;
  assert(wait_until(&changed, deadline) != EINVAL); // here
}

CASE(normalised_deadline_passes) { // verified
  const struct timespec deadline = later_by(1500, CLOCK_REALTIME);
  while (wait_until(&changed, deadline) != ETIMEDOUT) {
  }
  assert(has_passed(deadline, CLOCK_REALTIME));
}

CASE(deadline_on_the_wrong_clock) { // assertions
  const struct timespec deadline = later_by(100, CLOCK_MONOTONIC);
  if (wait_until(&changed, deadline) == ETIMEDOUT)
    assert(has_passed(deadline, CLOCK_MONOTONIC)); // here
}

CASE(condition_keeps_its_clock) { // verified
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_t steady;
  pthread_cond_init(&steady, &attributes);
  const struct timespec deadline = later_by(100, CLOCK_MONOTONIC);
  if (wait_until(&steady, deadline) == ETIMEDOUT) assert(has_passed(deadline, CLOCK_MONOTONIC));
}

CASE(sleeps_until_a_deadline) { // verified
  const struct timespec deadline = later_by(10, CLOCK_MONOTONIC);
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
  assert(has_passed(deadline, CLOCK_MONOTONIC));
}

CASE(polls_a_timespec_for_an_hour) { // verified
  const struct timespec deadline = later_by(3600000, CLOCK_MONOTONIC);
  while (!has_passed(deadline, CLOCK_MONOTONIC)) usleep(1000);
}

CASE(compares_the_bytes_of_times) { // incomplete
  // says: the bytes of a time
  const struct timespec times[] = {time_on(CLOCK_MONOTONIC), time_on(CLOCK_MONOTONIC)};
  assert(memcmp(&times[0], &times[1], sizeof times[0]) != 0);
}

CASE(compares_processor_time) { // incomplete
  // says: cannot follow
  assert(time_on(CLOCK_THREAD_CPUTIME_ID).tv_sec < 5);
}
